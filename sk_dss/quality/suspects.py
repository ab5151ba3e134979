"""Finding the values that a plant's other records or its whole past contradict, and setting them aside."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np

from sk_dss import spells
from sk_dss.config.sources import Confirmation
from sk_dss.flagged_days import Rows
from sk_dss.glossary import GENERATED, SUPPLIES, is_stage_meter, lookup
from sk_dss.metrics import Floats
from sk_dss.quality.criteria import BALANCE, BEYOND_BELIEF, STAGES, Criterion, criterion_for
from sk_dss.quality.evidence import HINDSIGHT_DAYS, Evidence
from sk_dss.quality.old_days import OldDays
from sk_dss.records import Bill, Columns, Reason, Suspect, Verdicts
from sk_dss.screening import median

# Product defaults.
STUCK_DAYS = 7
FEWEST_VALUES = 5  # fewer have no usual level
_UNIT_FACTOR = 7  # a change this large is one of unit, or of decimal point
_LASTING_VALUES = 3
_SETTLED_DAYS = 14  # a first level that lasted for fewer days proves nothing
_USUAL_KWH_PER_M3 = (0.15, 3.0)
_USUAL_COD_MG_L = (100.0, 3000.0)
_USUAL_BOD_MG_L = (40.0, 1500.0)
_SET_BY_HAND = ("rain_mm", "digester_feed_m3", *SUPPLIES)  # totals that may well be the same each day


@dataclass(frozen=True)
class _Series:
    """Positive ``values``, each of the plant's days from one of the ``firsts`` to one of the ``lasts``."""

    name: str
    values: Floats
    firsts: Rows
    lasts: Rows

    def count_before(self, day: int) -> int:
        """How many of the values begin before one of the plant's days."""
        return int(np.searchsorted(self.firsts, day))

    def in_hindsight(self, spell: spells.Spell) -> slice:
        """The values that a verdict on a spell may rest on."""
        return slice(self.count_before(self.lasts[spell.stop - 1] + 1 + HINDSIGHT_DAYS))


class _Step(NamedTuple):
    """A spell that a search ``found``, and the ``faulty`` one that this showed, if any: itself, or all before it."""

    found: spells.Spell | None
    faulty: spells.Spell | None
    is_suspect: bool


class Screening:
    """Sets a plant's suspect values aside, in the ``columns`` that it is given, whose first day is ``first``.

    What it has set aside is in ``suspects``. A spell that one of the ``confirmed`` periods touches counts as a whole.
    It leaves ``verdicts`` on the old days. Given as ``earlier``, they spare a later screening the search of those days.
    """

    def __init__(
        self, columns: Columns, first: date, confirmed: Sequence[Confirmation], earlier: Mapping[str, Verdicts]
    ) -> None:
        self.columns, self.first, self.confirmed = columns, first, confirmed
        self.suspects: list[Suspect] = []
        self.verdicts: dict[str, Verdicts] = {}
        self._records, self._earlier = _with_sums(columns), earlier
        self._old = OldDays(columns, first, confirmed, earlier.values())

    def screen_days(self) -> None:
        """Look for stuck meters, and then for spells. Flow comes first, since all else is held against it."""
        for name in self.columns:
            variable = lookup(name)
            if variable and variable.daily == "total" and name not in _SET_BY_HAND:
                self._screen_standstills(name)
        sums = [name for name in (BALANCE, STAGES) if name in self._records]
        if "energy_kwh" in self.columns and "energy_generated_kwh" not in self.columns:
            sums = []  # the main meter is used; and an engine that nobody meters would move what is bought
        for name in [*self.columns, *sums[:1]]:
            if criterion := criterion_for(name):
                self._screen_spells(name, criterion)

    def screen_bills(self, bills: Sequence[Bill]) -> tuple[Bill, ...]:
        """The bills without the suspect ones. Each is judged on its kWh a day."""
        billed = {bill.variable for bill in bills}
        has_engine = bool({*GENERATED, "biogas_m3"} & {*billed, *self.columns})
        wrong: set[Bill] = set()
        for name in ["energy_kwh", "energy_generated_kwh" if has_engine else "energy_bought_kwh"]:
            own = [bill for bill in bills if bill.variable == name and bill.value > 0]
            criterion = criterion_for("energy_kwh" if name == "energy_bought_kwh" else name)
            if not own or criterion is None:
                continue
            firsts, lasts = np.array([[(day - self.first).days for day in (b.start, b.end)] for b in own]).T
            lengths = lasts - firsts + 1
            series = _Series(name, np.array([bill.value for bill in own]) / lengths, firsts, lasts)
            for spell in _suspect(self._search(series, criterion)):
                found = own[spell.start : spell.stop]
                wrong.update(found)
                usual = float(np.exp(spell.usual) * lengths[spell.start : spell.stop].mean())
                values = {bill.end: bill.value for bill in found}
                self.suspects.append(Suspect(name, _reason(spell), found[0].start, found[-1].end, usual, values))
        return tuple(bill for bill in bills if bill not in wrong)

    def _screen_standstills(self, name: str) -> None:
        rows = np.flatnonzero(~np.isnan(self.columns[name]))
        values = self.columns[name][rows]
        for start, stop in spells.standstills(values, STUCK_DAYS):
            if not self._is_confirmed([name], rows[start], rows[stop - 1]):
                self._set_aside(name, rows[start:stop], "stuck")

    def _screen_spells(self, name: str, criterion: Criterion) -> None:
        rows = np.flatnonzero(self._records[name] > 0)
        series, earlier = _Series(name, self._records[name][rows], rows, rows), self._earlier.get(name)
        if earlier and not self._old.still_hold(earlier, self.suspects):
            earlier = None
        checksum, steps = self._old.checksum(self.suspects, self._old.count), []
        for step in self._search(series, criterion, earlier):
            steps.append(step)
            for spell in _suspect([step]):
                days = rows[spell.start : spell.stop]
                culprit = name if name in self.columns else self._part_that_moved(name, days, spell.shift)
                usual = float(np.exp(spell.usual)) if culprit == name else None
                self._set_aside(culprit, days, self._effluent_or(_reason(spell), name, days), usual)
        self.verdicts[name] = self._final(series, criterion, steps, checksum)

    def _search(self, series: _Series, criterion: Criterion, earlier: Verdicts | None = None) -> Iterator[_Step]:
        """In order of time. Each faulty spell is put at the usual level, so that it never becomes the yardstick."""
        if len(series.values) < FEWEST_VALUES:
            return
        logs, position, is_first = np.log(series.values), earlier.position if earlier else 0, True
        for start, stop, usual, shift, is_suspect in earlier.spells if earlier else ():
            yield _Step(None, spells.Spell(start, stop, usual, shift), is_suspect)
            logs[start:stop], is_first = usual, False
        candidates = spells.find_spells(logs, position, criterion.falls, criterion.rises)
        while found := next(candidates, None):
            if not self._is_suspect(series, criterion, logs, found):
                yield _Step(found, None, False)
                continue
            faulty, is_suspect = found, True
            if is_first and self._start_was_wrong(series, criterion, found):
                faulty = spells.Spell(0, found.start, found.usual + found.shift, -found.shift)
                is_suspect = self._is_suspect(series, criterion, logs, faulty)
            yield _Step(found, faulty, is_suspect)
            logs[faulty.start : faulty.stop], is_first = faulty.usual, False
            candidates = spells.find_spells(logs, found.start + 1, criterion.falls, criterion.rises)

    def _final(self, series: _Series, criterion: Criterion, steps: Sequence[_Step], checksum: int) -> Verdicts:
        """The verdicts of the ``steps`` before the first one that has looked, or may yet look, beyond the old days."""
        old_values = series.count_before(self._old.count)
        position, final = max(old_values - max(*criterion.falls, *criterion.rises), 0), []
        for found, faulty, is_suspect in steps:
            if found:
                has_ended = max(found.found_at, found.stop) <= position and found.read_to <= old_values
                if not has_ended or series.lasts[found.stop - 1] + HINDSIGHT_DAYS >= self._old.count:
                    position = min(found.found_at, position)
                    break
            if faulty:
                final.append((faulty.start, faulty.stop, faulty.usual, faulty.shift, is_suspect))
        return Verdicts(position, final, self._old.count, checksum)

    def _is_suspect(self, series: _Series, criterion: Criterion, logs: Floats, spell: spells.Spell) -> bool:
        first, last = int(series.firsts[spell.start]), int(series.lasts[spell.stop - 1])
        evidence = Evidence(spell, logs[series.in_hindsight(spell)], first, last + 1, self._records)
        if evidence.factor < criterion.limit(evidence):
            return False
        is_absurd = criterion.flatters != 0 and evidence.exceeds(BEYOND_BELIEF)
        if not (is_absurd or criterion.is_suspect(evidence, series.name)):
            return False
        return not self._is_confirmed(self._parts(series.name), first, last)

    def _start_was_wrong(self, series: _Series, criterion: Criterion, spell: spells.Spell) -> bool:
        """Whether the values before a spell, rather than the spell, are the faulty ones.

        The level that is nearer to those of real plants is right. If both are ordinary, the earlier one is, however
        long the fault lasts; unless most values are at the later one, and it was brief, or short and flattering.
        """
        if spell.start == 0:
            return False
        before = self._oddness(series, slice(0, spell.start))
        during = self._oddness(series, slice(spell.start, spell.stop))
        if abs(before - during) > np.log(2):
            return before > during
        stayed = (median(np.log(series.values[series.in_hindsight(spell)])) - spell.usual) / spell.shift > 0.5
        flattered = criterion.flatters * spell.shift < 0 and spell.start < len(series.values) / 3
        was_brief = spell.start < _LASTING_VALUES or series.lasts[spell.start - 1] - series.firsts[0] < _SETTLED_DAYS
        return bool(stayed and len(spell) > spell.start and (flattered or was_brief))

    def _oddness(self, series: _Series, part: slice) -> float:
        """How far a level lies outside those of real plants, as a logarithm; 0 inside, or if there is no telling."""
        level, days = median(series.values[part]), slice(max(series.firsts[part][0], 0), series.lasts[part][-1] + 1)
        if series.name in ("cod_in_mg_l", "bod_in_mg_l"):
            low, high = _USUAL_COD_MG_L if series.name == "cod_in_mg_l" else _USUAL_BOD_MG_L
        elif series.name == "flow_m3":
            energy = next((name for name in ("energy_kwh", BALANCE, STAGES) if name in self._records), "")
            level, (low, high) = self._median_on(energy, days) / level, _USUAL_KWH_PER_M3
        elif series.name in ("energy_kwh", "energy_bought_kwh", BALANCE, STAGES):
            level, (low, high) = level / self._median_on("flow_m3", days), _USUAL_KWH_PER_M3
        else:
            return 0.0
        return float(np.fmax(np.fmax(np.log(low / level), np.log(level / high)), 0))

    def _median_on(self, name: str, days: slice | Rows) -> float:
        values = self._records[name][days] if name in self._records else np.empty(0)
        return median(values[values > 0]) if (values > 0).any() else np.nan

    def _effluent_or(self, reason: Reason, name: str, days: Rows) -> Reason:
        """An influent value within a factor of two of the usual effluent was probably typed into the wrong column."""
        if not name.endswith("_in_mg_l"):
            return reason
        ratio = self._median_on(name, days) / self._median_on(name.replace("_in_", "_out_"), slice(None))
        return "effluent" if 0.5 < ratio < 2 else reason

    def _parts(self, name: str) -> list[str]:
        """The meters of a sum, or else the variable itself."""
        return list(_meters_of(name, self.columns)) or [name]

    def _part_that_moved(self, name: str, days: Rows, shift: float) -> str:
        """The meter of a sum that accounts for most of its change on these days."""
        others = np.setdiff1d(np.flatnonzero(self._records[name] > 0), days)
        nearest = others[np.argsort(np.abs(others - days[0]), kind="stable")[: spells.RECENT]]
        moves = {
            part: sign * np.sign(shift) * (median(self.columns[part][days]) - median(self.columns[part][nearest]))
            for part, sign in _meters_of(name, self.columns).items()
        }
        return max(moves, key=lambda part: moves[part])

    def _is_confirmed(self, names: Sequence[str], first: int, last: int) -> bool:
        return any(each.touches(name, self._day(first), self._day(last)) for each in self.confirmed for name in names)

    def _set_aside(self, name: str, rows: Rows, reason: Reason, usual: float | None = None) -> None:
        column = self.columns[name]
        values = {self._day(row): float(column[row]) for row in rows}
        self.suspects.append(Suspect(name, reason, self._day(rows[0]), self._day(rows[-1]), usual, values))
        column[rows] = np.nan
        self._records = _with_sums(self.columns)

    def _day(self, row: int) -> date:
        return self.first + timedelta(int(row))


def _suspect(steps: Iterable[_Step]) -> Iterator[spells.Spell]:
    return (step.faulty for step in steps if step.faulty and step.is_suspect)


def _reason(spell: spells.Spell) -> Reason:
    if abs(spell.shift) >= np.log(_UNIT_FACTOR):
        return "unit" if len(spell) >= _LASTING_VALUES else "decimal_point"
    return "fall" if spell.shift < 0 else "rise"


def _meters_of(total: str, columns: Columns) -> dict[str, int]:
    """The meters that make up a sum, each with its sign; none if the plant lacks that sum."""
    if total == BALANCE and "energy_bought_kwh" in columns:
        signs = {"energy_bought_kwh": 1, **dict.fromkeys(GENERATED, 1), "energy_exported_kwh": -1}
        unmetered_engine = "biogas_m3" in columns and "energy_generated_kwh" not in columns
        return {} if unmetered_engine else {name: sign for name, sign in signs.items() if name in columns}
    if total == STAGES and any(name.startswith("submeter_") for name in columns):
        return {name: 1 for name in columns if is_stage_meter(name)}
    return {}


def _with_sums(columns: Columns) -> Columns:
    """The columns, with the sums and the loads that they allow."""
    records = dict(columns)
    for total in (BALANCE, STAGES):
        if meters := _meters_of(total, columns):
            records[total] = np.sum([sign * columns[name] for name, sign in meters.items()], axis=0)
    for pollutant in ("cod", "bod"):
        if "flow_m3" in columns and f"{pollutant}_in_mg_l" in columns:
            records[f"{pollutant}_load"] = columns["flow_m3"] * columns[f"{pollutant}_in_mg_l"]
    return records
