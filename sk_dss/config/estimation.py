"""Settings for estimating loads between laboratory samples."""

from typing import Literal

from pydantic import Field

from sk_dss.config.base import Model

Method = Literal["default", "thesis", "neural"]


class EstimationSettings(Model):
    """The estimator, the gate that a validated model passes, and when a model is trained again.

    The gate is that of Torregrossa's thesis, section 4.3.2. The other figures are product defaults.
    """

    method: Method = "default"
    """The method for plants that name no ``estimator``."""
    gate_samples: int = Field(100, ge=6)
    """The lab days that a validated model needs."""
    gate_relative_mae: float = Field(0.2, gt=0)
    """A validated model's relative error is under this."""
    max_age_days: int = Field(180, ge=1)
    """The days of new records after which a challenger is trained."""
