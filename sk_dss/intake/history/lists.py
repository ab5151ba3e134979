"""What the entries of a list make together, when one table has the columns of several."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.findings import Finding, Message
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.history.values import Values, in_force
from sk_dss.intake.tables.matching import Match
from sk_dss.intake.tables.units import PER_VOLUME

Read = tuple[Match, Values]


def combined(read: Sequence[Read], block: Block) -> list[Values]:
    """A table's variables, with columns that run side by side added up, and energy for each m3 made a total."""
    listed: dict[str, list[Read]] = {}
    for match, values in read:
        listed.setdefault(values.variable, []).append((match, values))
    flows = [values for _, values in _as_one(listed.get("flow_m3", []), block)]
    flow = np.full(block.count, np.nan)
    for values in flows:
        np.copyto(flow, values.days, where=~np.isnan(values.days))
    results = []
    for own in listed.values():
        totals = [
            (match, _times_flow(values, flow) if match.variable.unit == PER_VOLUME else values) for match, values in own
        ]
        results += [values for _, values in _as_one(totals, block)]
    return results


def _times_flow(values: Values, flow: np.ndarray) -> Values:
    findings = [Finding("per_volume_without_flow", variable=values.variable)] if np.isnan(flow).all() else []
    return replace(values, days=values.days * flow, findings=values.findings + findings)


def _as_one(own: list[Read], block: Block) -> list[Read]:
    """The entries as one sum if they are meters of the same days. Those that take turns, as after a renaming, stay."""
    if len(own) < 2 or len({id(match.entry) for match, _ in own}) < len(own) or not _run_side_by_side(own):
        return own
    (match, first), labels = own[0], [block.headings[each.terms[0].index].label for each, _ in own]
    is_total = match.variable.daily == "total" or match.variable.unit == PER_VOLUME
    finding = Finding("columns_listed", {"columns": labels, "is_sum": is_total}, "warning", first.variable)
    findings = [*(each for _, values in own for each in values.findings), finding]
    if not is_total:
        return [(match, replace(first, findings=findings)), *own[1:]]
    counts = np.array([in_force(each.entry, block) for each, _ in own])
    days = np.where(counts, [values.days for _, values in own], 0).sum(axis=0)
    periods = [{(bill.start, bill.end): bill.value for bill in values.bills} for _, values in own]
    bills = [
        replace(bill, value=sum(each[bill.start, bill.end] for each in periods))
        for bill in first.bills
        if all((bill.start, bill.end) in each for each in periods)
    ]
    for _, values in own:
        values.how.append(Message("read_summed"))
    return [(match, replace(first, days=np.where(counts.any(axis=0), days, np.nan), bills=bills, findings=findings))]


def _run_side_by_side(own: Sequence[Read]) -> bool:
    """Whether each entry has other values than the first on most of the days that the rarer of the two has."""
    if len({match.terms[0].index for match, _ in own}) < len(own):
        return False
    first, *others = (values.with_bills().days for _, values in own)
    counts = [min(np.count_nonzero(~np.isnan(days)) for days in (first, other)) for other in others]
    shared = [np.count_nonzero(np.abs(first - other) > 0) for other in others]
    return all(both > count / 2 for both, count in zip(shared, counts, strict=True))
