"""Sources that a definition no longer lists, as when a file is named by its year."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sk_dss.config.sources import Source
from sk_dss.findings import Finding
from sk_dss.intake.history import comparing, merging
from sk_dss.intake.history.clock import as_date, day_number
from sk_dss.intake.history.mapping import map_history
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.history.values import Values
from sk_dss.intake.sources.readers import place
from sk_dss.intake.tables.formats import about
from sk_dss.intake.tables.snippets import as_toml
from sk_dss.records import SourceState
from sk_dss.screening import median

# Product defaults.
_OTHER_SIZE = 3
_OTHER_DAYS = 7


def former_sources(
    listed: Mapping[str, Source], known: Mapping[str, SourceState], present: Sequence[Values], today: int
) -> tuple[list[Values], list[Finding]]:
    """What the former sources gave before the present ones begin, unless they were another plant's."""
    forgotten = {_without_path(key) for source in listed.values() for key in source.forget}
    values: list[Values] = []
    findings = []
    for key in sorted(known.keys() - listed.keys()):
        if _without_path(key) in forgotten:
            continue
        history = SourceHistory.from_state(known[key])
        with about(key):
            own = map_history(key, history, history.source).values
        if not (earlier := _preceding(own, present)):
            continue
        other_rows = any(key.startswith(place(each)) and each.where != history.source.where for each in listed.values())
        is_used = not other_rows and not _is_other_plant(own, present, today)
        if is_used:
            values += earlier
        findings.append(
            Finding("former_source", {"source": key, "source_toml": as_toml(key), "is_used": is_used}, "info")
        )
    return values, findings


def _without_path(key: str) -> str:
    """An address is known by its host and its digest, whatever of its path is written between them."""
    return re.sub(r"^([\w.:-]+)/.* (?=[0-9a-f]{6}\b)", r"\1 ", key)


def _is_other_plant(former: Sequence[Values], present: Sequence[Values], today: int) -> bool:
    """Whether the two have other values on the same days, samples on other days, or flows of quite another size."""
    days = merging.span([*former, *present], today)
    old, new = (merging.overlaid(map(Values.with_bills, each), days) for each in (former, present))
    if comparing.is_other_plant(old, new):
        return True
    if comparing.agrees(old, new):
        return False
    for name in old.keys() & new.keys():
        known = np.flatnonzero(~np.isnan(new[name]))
        during = slice(known[0], known[-1] + 1) if len(known) else slice(0)
        had = ~np.isnan(old[name][during])
        if np.count_nonzero(had & np.isnan(new[name][during])) >= max(_OTHER_DAYS, np.count_nonzero(had) / 2):
            return True
    flows = [each["flow_m3"][each["flow_m3"] > 0] for each in (old, new) if "flow_m3" in each]
    sizes = [median(flow) for flow in flows if len(flow) >= _OTHER_DAYS]
    return len(sizes) == 2 and max(sizes) > _OTHER_SIZE * min(sizes)


def _preceding(former: Sequence[Values], present: Sequence[Values]) -> list[Values]:
    """What ``former`` has of each variable from before the first value or bill in ``present``."""
    begins: dict[str, int] = {}
    for each in present:
        firsts = [each.first + int(row) for row in np.flatnonzero(~np.isnan(each.days))[:1]]
        for first in firsts + [day_number(bill.start) for bill in each.bills[:1]]:
            begins[each.variable] = min(first, begins.get(each.variable, first))
    kept = []
    for each in former:
        if (begin := begins.get(each.variable)) is not None:
            bills = [bill for bill in each.bills if bill.end < as_date(begin)]
            each = replace(each, days=each.days[: max(begin - each.first, 0)], bills=bills)
        if each.bills or not np.isnan(each.days).all():
            kept.append(each)
    return kept
