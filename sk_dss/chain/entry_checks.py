"""Whether an entry can be true, what speaks against it, and whether it counts."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from sk_dss.chain.entering import Amount, amounts, is_metered
from sk_dss.chain.inputs import usual_level_if_far
from sk_dss.config.sources import Exclusion
from sk_dss.findings import Message
from sk_dss.glossary import Variable
from sk_dss.metrics import significant
from sk_dss.records import Columns, Entry, Suspect

_HIGHEST_COUNT = 1e12  # more digits than any counter has
_SAME = 1e-6  # the share by which two values may differ through rounding


def quoted(entry: Entry) -> Message:
    """An entry's value with its unit, such as "below 3 mg/L"."""
    code = "entered_count" if entry.counter else "entered_limit" if entry.below_limit else "entered_value"
    return Message(code, {"variable": entry.variable, "value": entry.value})


def is_same(one: Entry, other: Entry) -> bool:
    """Whether two entries say the same, whoever made them."""
    names = ("day", "variable", "value", "below_limit", "counter")
    return all(getattr(one, name) == getattr(other, name) for name in names)


def objection(entry: Entry, variable: Variable, today: date) -> Message | None:
    """Why an entry cannot be true, if it cannot."""
    low, high = (0, _HIGHEST_COUNT) if entry.counter else (variable.low, variable.high)
    above_low = variable.zero_is_missing and low == 0 and not entry.counter
    if not low <= entry.value <= high or (above_low and entry.value == 0):
        values = {"low": low, "high": high, "value": entry.value}
        return Message("entry_not_above" if above_low else "entry_not_within", {"variable": entry.variable, **values})
    if entry.below_limit and is_metered(entry.variable):
        return Message("entry_limit_of_meter", {"variable": entry.variable})
    if is_metered(entry.variable) and not entry.counter and entry.day == today:
        return Message("entry_day_not_over", {"variable": entry.variable})
    return None


def surprises(entry: Entry, others: Sequence[Entry], days: Columns) -> list[Message]:
    """What makes an entry look like a slip, beside the plant's ``others`` and its graded ``days``."""
    if not entry.counter:
        usual = usual_level_if_far(days, entry)
        if usual is None:
            return []
        return [Message("entry_far", {"usual": _rounded(entry, usual)})]
    counts = [each for each in others if each.counter and each.variable == entry.variable and each.day != entry.day]
    before = max((each for each in counts if each.day < entry.day), key=lambda each: each.day, default=None)
    after = min((each for each in counts if each.day > entry.day), key=lambda each: each.day, default=None)
    if before and entry.value < before.value:
        return [Message("count_lower", {"day": before.day, "count": before.value})]
    if after and entry.value > after.value:
        return [Message("count_higher", {"day": after.day, "count": after.value})]
    for amount in amounts([before, entry] if before else []):
        daily = replace(entry, value=amount.value / amount.days)
        if (usual := usual_level_if_far(days, daily)) is not None:
            values = {"daily": _rounded(entry, daily.value), "usual": _rounded(entry, usual)}
            return [Message("count_far", {"day": amount.start, **values})]
    return []


def _rounded(entry: Entry, value: float) -> Message:
    return quoted(Entry(entry.day, entry.variable, significant(value, 3)))


def delivered_otherwise(entry: Entry, others: Sequence[Entry], days: Columns) -> Message | None:
    """That a source gave another value for the day that an entry settles, if the graded ``days`` have one."""
    settled = {(each.entry.variable, each.start) for each in amounts(others)}
    given = next((each for each in amounts([*others, entry]) if each.entry == entry and each.days == 1), None)
    if given is None or (entry.variable, given.start) in settled or entry.variable not in days:
        return None
    if not (row := days["date"] == np.datetime64(given.start)).any():
        return None
    origins = days.get(entry.variable.removesuffix("_mg_l").removesuffix("_m3") + "_origin")
    value, typed = float(days[entry.variable][row][0]), given.value / 2 if entry.below_limit else given.value
    if np.isnan(value) or (origins is not None and origins[row][0] != "measured") or np.isclose(value, typed, _SAME):
        return None
    known = Entry(entry.day, entry.variable, significant(value, 6))
    return Message("entry_replaces_record", {"day": given.start, "value": quoted(known)})


def effects(
    entries: Sequence[Entry], excluded: Sequence[Exclusion], suspects: Sequence[Suspect], last_day: date, today: date
) -> dict[Entry, tuple[bool, Message | None]]:
    """For each entry, whether it counts in a plant's records up to ``last_day``, and what there is to say about it."""
    given = {amount.entry: amount for amount in amounts(entries)}
    return {
        entry: _effect(given[entry], excluded, suspects, last_day, today)
        if entry in given
        else (True, Message("effect_first_count"))
        for entry in entries
    }


def _effect(
    amount: Amount, excluded: Sequence[Exclusion], suspects: Sequence[Suspect], last_day: date, today: date
) -> tuple[bool, Message | None]:
    entry, start, end = amount.entry, amount.start, amount.end
    for each in excluded:
        if each.touches(entry.variable, start, end):
            return False, Message("effect_excluded", {"start": each.start, "end": each.until, "reason": each.reason})
    if not amount.is_usable:
        return False, Message("effect_days_apart", {"days": amount.days})
    if end > last_day and entry.variable.endswith("_out_mg_l"):
        return True, Message("effect_tested")
    if end == today:
        return False, Message("effect_today")
    if end > last_day and not is_metered(entry.variable):
        return False, Message("effect_beyond_records", {"last": last_day})
    if any(each.variable == entry.variable and end in each.values for each in suspects):
        return False, Message("effect_suspect")
    if entry.counter:
        total = quoted(Entry(start, entry.variable, amount.value))
        return True, Message("effect_count", {"total": total, "start": start, "end": end, "days": amount.days})
    return True, None
