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
    """Of the inflow's meter."""
    energy: float = Field(default=0.01, ge=0, lt=1)
    """Of the electricity's meter."""
    lab: float = Field(default=0.04, ge=0, lt=1)
    """Of the laboratory."""


class Settings(Prices):
    """What holds for the whole fleet. A plant inherits ``timezone``, ``language``, prices and ``gas_factors``."""

    timezone: TimeZone = "UTC"
    """Where the plants' days begin and end, such as "Europe/Berlin"."""
    language: Language = "en"
    """The language of the written pages and the mail."""
    pe_basis: Pollutant = "cod"
    """The pollutant on which the whole fleet's PE is ranked."""
    benchmarks: str = "published"
    """The set of benchmarks: ``published``, ``fleet``, ``size_only`` or your own."""
    currency: str = Field(default="EUR", max_length=10)
    """The currency of all prices."""
    year_starts: int = Field(default=1, ge=1, le=12)
    """The month with which the financial year starts."""
    gas_factors: dict[FactorName, Choice] = Field(default_factory=dict)
    """Measured factors, or the names of others in ``kpi_rules/gases.toml`` to use in their place."""
    silent_after_days: int = Field(default=7, ge=1)
    """A plant with no newer record is reported as not updated."""
    budget: dict[Year, Budget] = Field(default_factory=dict)
    """The whole fleet's budget for each year."""
    tolerance: Tolerance = Field(default_factory=Tolerance)
    """The standard deviation of a lasting error, as a share. Rank ranges allow for it."""
    estimation: EstimationSettings = Field(default_factory=EstimationSettings)
    """How loads are estimated."""
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    """When a rise in energy use opens an alert."""
    reports: ReportSettings = Field(default_factory=ReportSettings)
    """The written reports."""
    mail: MailSettings = Field(default_factory=MailSettings)
    """The mail server and the recipients."""
