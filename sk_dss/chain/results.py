"""What is known of a plant once it has been assessed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime

import pandas as pd

from sk_dss import advice, estimation, kpi
from sk_dss.advice.balance import StageEnergy
from sk_dss.advice.case import Loss
from sk_dss.advice.diagnosis import Scenario
from sk_dss.chain.models import ModelState, ModelVersion
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.findings import Finding, Message
from sk_dss.records import Bill, Columns, Records, Suspect, Verdicts


@dataclass(frozen=True)
class PlantSummary:
    """The plant as a whole: how far its records reach, what its grades rest on, and how it keeps its permit.

    ``guessed`` names the variables whose unit nothing states, and ``derived`` those that no source gave. ``variables``
    names all that it has, with the ends of a range where two meters give one.
    ``compliance`` is "met", "failed" or "unknown" in the year to ``last_day``, and the plant ``treats_too_little`` if
    it failed by the count of samples or by the mean. ``detectable_step`` is the least lasting rise in energy use that
    an alert would show, as a share. ``balance`` says where the energy of its last year should have gone.
    """

    first_day: date
    last_day: date
    last_energy_day: date | None
    basis: kpi.Basis
    guessed: tuple[str, ...]
    derived: tuple[str, ...]
    model: int | None
    model_status: str | None
    compliance: str | None
    compliance_summary: Message | None
    treats_too_little: bool
    legal_pe: float | None
    detectable_step: float | None
    balance: tuple[StageEnergy, ...] = ()
    variables: tuple[str, ...] = ()

    def among(self, names: Iterable[str]) -> list[str]:
        """Those of some variables that the plant may have. Release 0.2.0 did not store which it has."""
        return [name for name in names if name in self.variables or not self.variables]

    def scheme(self, rulebook: kpi.Rulebook, plant: Plant) -> kpi.Scheme:
        """How the plant is assessed."""
        return kpi.scheme_for(rulebook, plant, self.basis, self.guessed)


@dataclass(frozen=True)
class GradedPlant:
    """A plant with some or all of its graded ``days``, fresh from ``run_plant`` or read from a store.

    ``records`` are its cleaned records. A ranking needs them only for a day other than the plant's last.
    """

    plant: Plant
    permit: Permit | None = field(repr=False)
    summary: PlantSummary
    days: Columns = field(repr=False)
    bills: tuple[Bill, ...] = field(repr=False)
    suspects: tuple[Suspect, ...] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    records: Records | None = field(repr=False)


@dataclass(frozen=True)
class Application:
    """A solution that a plant ``applied`` on a day, and what it has saved. The rest is as in ``Applied``."""

    solution: str
    applied: date
    saving: advice.Saving
    action: str | None = None
    since: date | None = None


@dataclass(frozen=True)
class LoggedAlert(advice.Alert):
    """An alert on record, and when and by whom it was acknowledged."""

    id: int
    acknowledged: datetime | None
    acknowledged_by: str | None


@dataclass(frozen=True)
class Checkpoint:
    """What a result leaves for the next, so that only what has changed is worked out again.

    ``digests`` has a checksum of each month's values, and ``verdicts`` what the quality checks found in the old days.
    """

    summary: PlantSummary
    model: ModelState
    digests: Mapping[str, int]
    alerts: tuple[advice.Alert, ...]
    findings: tuple[Finding, ...]
    verdicts: Mapping[str, Verdicts]


@dataclass(frozen=True)
class PlantResult(GradedPlant):
    """All that follows from a plant's records.

    Unless the result ``is_whole``, ``days`` and ``months`` start with the first month that may differ from the
    checkpoint's, and no day before ``changed_from`` does. ``trained`` is set if the ``model`` is new, and
    ``comparison`` if a challenger was tried.
    ``is_corrected`` says that records which were too old for late results have changed. ``losses`` are the
    faults that cost energy, each with its worth.
    """

    months: Columns = field(repr=False)
    is_whole: bool
    changed_from: date
    is_corrected: bool
    scenarios: tuple[Scenario, ...]
    losses: tuple[Loss, ...] = field(repr=False)
    alerts: tuple[advice.Alert, ...] = field(repr=False)
    applications: tuple[Application, ...] = field(repr=False)
    model_state: ModelState = field(repr=False)
    trained: ModelVersion | None = field(repr=False)
    comparison: estimation.Comparison | None
    digests: Mapping[str, int] = field(repr=False)
    verdicts: Mapping[str, Verdicts] = field(repr=False)

    @property
    def daily(self) -> pd.DataFrame:
        """The days as a frame, by date."""
        return _as_frame(self.days).set_index("date")

    @property
    def monthly(self) -> pd.DataFrame:
        """The months as a frame, by texts such as 2024-02."""
        return _as_frame(self.months).set_index("month")

    @property
    def model(self) -> estimation.LoadModel | None:
        """The model that made the estimates; None if the plant has too few samples."""
        return None if self.model_state.data is None else estimation.LoadModel.from_bytes(self.model_state.data)

    @property
    def checkpoint(self) -> Checkpoint:
        """What to give ``run_plant`` as ``previous`` when there are more records."""
        return Checkpoint(self.summary, self.model_state, self.digests, self.alerts, self.findings, self.verdicts)


def _as_frame(columns: Columns) -> pd.DataFrame:
    """A column has the same type whether or not it holds any value."""
    types = {name: "Int64" if name == "model" else "str" for name, column in columns.items() if column.dtype == object}
    return pd.DataFrame(columns).astype(types)
