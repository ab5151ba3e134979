"""Settings of the energy alerts."""

from pydantic import Field

from sk_dss.config.base import Model


class AlertSettings(Model):
    """When a rise in energy use deserves an alert. The defaults are product defaults."""

    smallest_rise: float = Field(default=0.08, gt=0, lt=1)
    """The share below which a rise is not worth an alert, however steady the plant."""
    threshold: float = Field(default=2.55, ge=1)
    """The evidence needed, in standard errors of the plant's daily noise or of its wandering over weeks."""
    accept_after_days: int = Field(default=730, ge=90)
    """The age at which an open alert closes, and the higher use becomes the plant's normal."""
