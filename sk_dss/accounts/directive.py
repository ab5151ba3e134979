"""How plants stand to the recast directive: its renewable shares, its audits, and its limits on N and P."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from sk_dss import advice
from sk_dss.accounts.totals import renewable_share
from sk_dss.config.directive import Known, Obligation
from sk_dss.config.permits import Permit
from sk_dss.kpi.ranged import Ranged
from sk_dss.records import Columns

RECAST_PERMIT = "eu_2024"
NUTRIENT_COLUMNS = ("flow_m3", "flow_out_m3", "tin_out_mg_l", "tn_in_mg_l", "tn_out_mg_l", "tp_in_mg_l", "tp_out_mg_l")
"""The daily columns that ``nutrient_verdict`` needs."""


@dataclass(frozen=True)
class AuditDue:
    """The day by which a plant's next energy audit is ``due``, and how that rule is ``known``."""

    due: date
    known: Known


@dataclass(frozen=True)
class Milestone:
    """A target, and the ``share`` in per cent that the ``plants`` of its size reach together.

    ``short_kwh`` is the renewable power that they lack for it. ``unknown`` counts the further plants of that size whose
    share is not known.
    """

    target: Obligation
    share: Ranged | None
    short_kwh: float | None
    plants: int
    unknown: int


def next_audit(obligations: Iterable[Obligation], pe: float, last_audit: date | None = None) -> AuditDue | None:
    """When a plant's next energy audit is due.

    Parameters
    ----------
    obligations : iterable of Obligation
        Those of ``kpi_rules/directive.toml``.
    pe : float
        The plant's size.
    last_audit : datetime.date, optional
        The next is due some years after it, but never before the first date for a plant of this size.

    Returns
    -------
    AuditDue or None
        None if the plant is too small to owe one.
    """
    audits = []
    for each in obligations:
        if each.audit_every_years and pe >= each.from_pe:
            again = (last_audit + pd.DateOffset(years=each.audit_every_years)).date() if last_audit else date.min
            audits.append(AuditDue(max(each.by, again), each.known))
    return min(audits, key=lambda audit: audit.due, default=None)


def nutrient_verdict(days: Columns, permit: Permit, end: date, pe: float) -> advice.Compliance | None:
    """Whether a year's samples would meet a permit's limits on total nitrogen and phosphorus.

    Parameters
    ----------
    days : dict of numpy.ndarray
        The plant's stored days, with their ``date``.
    permit : Permit
        Its other limits are left out.
    end : datetime.date
        The last of the 365 days that count.
    pe : float
        The plant's size.

    Returns
    -------
    advice.Compliance or None
        None if the permit sets no such limit for a plant of this size.
    """
    nutrients = tuple(limit for limit in permit.limits_at(pe) if limit.pollutant in ("tn", "tp"))
    if not nutrients:
        return None
    wanted = {name: days[name] for name in NUTRIENT_COLUMNS if name in days}
    samples = pd.DataFrame(wanted, pd.DatetimeIndex(days["date"]))
    return advice.compliance(samples, permit.model_copy(update={"limits": nutrients}), end, pe)


def milestones(obligations: Iterable[Obligation], plants: Sequence[tuple[float, Columns]]) -> list[Milestone]:
    """Each renewable share that is asked for, beside that of the plants which it concerns.

    Parameters
    ----------
    obligations : iterable of Obligation
        Those of ``kpi_rules/directive.toml``.
    plants : sequence of tuple
        Each plant's size in PE, and the ``totals.renewable_parts`` of one year.

    Returns
    -------
    list of Milestone
        The earliest first. The share is of electricity alone, and counts what the plants make on their own sites.
    """
    targets = sorted((each for each in obligations if each.renewable_share_pct is not None), key=lambda each: each.by)
    found = []
    for target in targets:
        concerned = [parts for pe, parts in plants if pe >= target.from_pe]
        known = [parts for parts in concerned if parts["renewable_of_kwh"][0] > 0]
        short = None
        if share := renewable_share(known):
            used = sum(float(parts["renewable_of_kwh"][0]) for parts in known)
            short = max((target.renewable_share_pct or 0) - share.value, 0) / 100 * used
        found.append(Milestone(target, share, short, len(known), len(concerned) - len(known)))
    return found
