"""The groundwork for a plant's energy audit: what its records say of one year."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from sk_dss import advice, kpi
from sk_dss.accounts import directive
from sk_dss.accounts.baseline_year import MONTHS_NEEDED, Comparison, Fit, by_month, compare, judge
from sk_dss.accounts.biogas import WATER_KWH_PER_M3_K, GasPotential, gas_potential
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.regression import EnergyLine, EnergyReadings, fit_line
from sk_dss.accounts.totals import COSTS
from sk_dss.advice.balance import StageEnergy
from sk_dss.chain.actions import Action
from sk_dss.chain.days import between
from sk_dss.chain.energy_review import Flow, RecordCount, energy_flows, gas_energy_kwh, record_counts, stages_in
from sk_dss.chain.inputs import Share, energy_uses
from sk_dss.chain.models import ModelVersion
from sk_dss.chain.period_results import PeriodResult, period_result
from sk_dss.chain.results import GradedPlant
from sk_dss.config.planning import FrozenBaseline
from sk_dss.findings import Finding
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Bill, Columns


@dataclass(frozen=True)
class BaselineYear:
    """A ``year``, and the ``fit`` of its line if it has enough readings. The line may have been ``frozen`` on a day."""

    year: Period
    fit: Fit | None
    frozen: date | None = None

    @classmethod
    def of(cls, readings: EnergyReadings, year: Period, frozen: FrozenBaseline | None) -> "BaselineYear":
        """With the frozen line if that is this year's, and else with one that is fitted now."""
        own = readings.between(year.first, year.last)
        if frozen and frozen.year == int(year.label):
            slopes = {str(name): slope for name, slope in frozen.slopes.items()}
            return cls(year, judge(EnergyLine(frozen.constant_kwh_d, slopes), own), frozen.frozen)
        line = fit_line(own)
        return cls(year, judge(line, own) if line else None)


@dataclass(frozen=True)
class Audit:
    """What a plant's stored results say of one ``year``.

    ``totals`` has the accounts of that year and a few before it, as ``accounts.totals.table`` gives them, and
    ``biogas_m3`` the year's gas. ``baseline_year`` is the one that was asked for, if any. ``actions`` are today's,
    and so is the audit that is ``next_due``.
    """

    stored: GradedPlant
    scheme: kpi.Scheme
    year: Period
    totals: pd.DataFrame
    biogas_m3: float
    baseline_year: Period | None
    actions: Sequence[Action]
    model: ModelVersion | None
    recorded_years: Sequence[str]
    next_due: directive.AuditDue | None

    @cached_property
    def days(self) -> Columns:
        """The year's stored days."""
        return between(self.stored.days, self.year.first, self.year.last)

    @cached_property
    def bills(self) -> list[Bill]:
        """The bills that reach into the year."""
        return [each for each in self.stored.bills if each.end >= self.year.first and each.start <= self.year.last]

    @cached_property
    def account(self) -> pd.Series:
        """The year's row of the totals."""
        return self.totals.iloc[-1]

    @property
    def length(self) -> int:
        """The days that the totals are for, which are fewer than a year's while it lasts."""
        return int((self.account["last_day"] - self.account["first_day"]).days) + 1

    @property
    def is_cost_partial(self) -> bool:
        """Whether the year has a cost that lacks a part, for want of a price."""
        missing = set(str(self.account["missing"]).split())
        return bool(np.isfinite(self.account["cost"])) and not missing.isdisjoint([*COSTS, "export_income"])

    @cached_property
    def years(self) -> dict[str, PeriodResult]:
        """The KPIs of each year in the totals."""
        ends = zip(self.totals["period"], self.totals["first_day"], self.totals["last_day"], strict=True)
        days, bills = self.stored.days, self.stored.bills
        return {
            label: period_result(days, bills, self.scheme, last.date(), max((last - first).days + 1, 2))
            for label, first, last in ends
        }

    @property
    def kpis(self) -> Mapping[str, Ranged]:
        """The year's KPIs."""
        return self.years[self.year.label].kpis

    @cached_property
    def compliance(self) -> advice.Compliance | None:
        """The permit's verdict on the twelve months to the year's last record."""
        own, last = self.stored, min(self.year.last, self.stored.summary.last_day)
        if own.records is None or own.permit is None:
            return None
        return advice.compliance(advice.each_sample(own.records), own.permit, last, own.plant.legal_pe)

    @cached_property
    def stages(self) -> tuple[StageEnergy, ...]:
        """What each stage should have taken on a mean day, beside its meters."""
        return stages_in(self.days, self.account["energy_kwh"] / self.length, self.stored.plant, self.stored.summary)

    @cached_property
    def flows(self) -> list[Flow]:
        """The year's balance."""
        return energy_flows(self.account.to_dict(), self.stages, self.length, self.gas_kwh)

    @cached_property
    def meters(self) -> list[Share]:
        """Each stage meter's mean day, as a share of the consumption that the accounts give."""
        used = np.full(len(self.days["date"]), self.account["energy_kwh"] / self.length)
        return energy_uses(self.days | {"energy_kwh": used})

    @cached_property
    def _readings(self) -> EnergyReadings:
        return EnergyReadings.of(self.stored.days, self.stored.bills)

    @cached_property
    def baseline(self) -> BaselineYear:
        """The year that was asked for; else the year before, if it has twelve months; else the audited year itself."""
        frozen = self.stored.plant.baseline
        found = BaselineYear.of(self._readings, self.baseline_year or self.year.year_before(), frozen)
        if self.baseline_year or (found.fit and found.fit.months >= MONTHS_NEEDED):
            return found
        return BaselineYear.of(self._readings, self.year, frozen)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The year against the baseline; None if it is the baseline itself."""
        if self.baseline.fit is None or self.baseline.year.label == self.year.label:
            return None
        return compare(self.baseline.fit, self._readings.between(self.year.first, self.year.last))

    @cached_property
    def months(self) -> Columns:
        """``by_month``, from the start of the baseline year to the end of the audited one; empty with no baseline."""
        fit, first = self.baseline.fit, self.baseline.year.first
        return by_month(fit.line, self._readings.between(first, self.year.last)) if fit else {}

    @property
    def gas_kwh(self) -> float:
        """The energy in the year's gas; NaN if that is not measured."""
        return gas_energy_kwh(self.biogas_m3, self.days)

    @cached_property
    def gas(self) -> tuple[GasPotential, GasPotential | None] | None:
        """``gas_potential``; None for a plant with no load."""
        return gas_potential(self.kpis["pe"].value, self.length, self.gas_kwh) if "pe" in self.kpis else None

    @property
    def effluent_heat_kwh(self) -> float:
        """The heat that cooling the year's flow by one degree would give."""
        return float(WATER_KWH_PER_M3_K * self.account["flow_m3"])

    @cached_property
    def counts(self) -> list[RecordCount]:
        """What the year's records hold."""
        return record_counts(self.days, self.bills, self.stored.summary.derived)

    @property
    def disputed_flow_days(self) -> int:
        """The days whose measured inflow has a range, because the outflow meter disagrees."""
        if "flow_m3_low" not in self.days:
            return 0
        has_range = self.days["flow_m3_low"] < self.days["flow_m3_high"]
        return int(np.count_nonzero(has_range & (self.days["flow_origin"] == "measured")))

    @cached_property
    def findings(self) -> list[Finding]:
        """The warnings that reach into the year, and those about the plant as a whole."""
        return [
            each
            for each in self.stored.findings
            if each.severity != "info"
            and (each.start or date.min) <= self.year.last
            and (each.end or date.max) >= self.year.first
        ]
