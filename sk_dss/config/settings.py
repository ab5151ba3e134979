"""A workspace's settings: ``sk-dss.toml``. Every default here is a product default."""

from pydantic import Field

from sk_dss.config.alerts import AlertSettings
from sk_dss.config.base import Language, Model, TimeZone
from sk_dss.config.estimation import EstimationSettings
from sk_dss.config.gases import Choice, FactorName
from sk_dss.config.planning import Budget, Year
from sk_dss.config.plant import Pollutant
from sk_dss.config.prices import Prices
from sk_dss.config.reporting import MailSettings, ReportSettings


class Tolerance(Model):
    """The standard deviation of the lasting error of a meter or a laboratory, as a share. Rank ranges allow for it."""

    flow: float = Field(default=0.02, ge=0, lt=1)
    energy: float = Field(default=0.01, ge=0, lt=1)
    lab: float = Field(default=0.04, ge=0, lt=1)


class Settings(Prices):
    """What holds for the whole fleet. A plant inherits ``timezone``, ``language``, prices and ``gas_factors``."""

    timezone: TimeZone = "UTC"
    language: Language = "en"
    pe_basis: Pollutant = "cod"
    benchmarks: str = "published"
    currency: str = Field(default="EUR", max_length=10)
    year_starts: int = Field(default=1, ge=1, le=12)
    gas_factors: dict[FactorName, Choice] = Field(default_factory=dict)
    silent_after_days: int = Field(default=7, ge=1)
    budget: dict[Year, Budget] = Field(default_factory=dict)
    tolerance: Tolerance = Field(default_factory=Tolerance)
    estimation: EstimationSettings = Field(default_factory=EstimationSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    reports: ReportSettings = Field(default_factory=ReportSettings)
    mail: MailSettings = Field(default_factory=MailSettings)
