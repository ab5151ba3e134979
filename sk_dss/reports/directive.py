"""The recast directive, as tables."""

from collections.abc import Callable
from textwrap import fill

import pandas as pd

from sk_dss.chain.directive import FleetDuties
from sk_dss.findings import Message
from sk_dss.kpi import ENDS
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.numbers import with_range
from sk_dss.reports.tables import as_text

_SHARE = [f"renewable_share_pct{end}" for end in ENDS]
_UNKNOWN = Ranged(float("nan"), float("nan"), float("nan"))


def how_known(known: str) -> Message:
    """How a figure of the directive is known, in words."""
    return Message("directive_known", {"known": known})


def milestone_frame(duties: FleetDuties, say: Callable[[Message], str] = str) -> pd.DataFrame:
    """A row for each milestone."""
    rows = [
        [
            *(each.target.by, each.target.from_pe, each.target.renewable_share_pct, *(each.share or _UNKNOWN)),
            *(each.short_kwh, each.plants, each.unknown, say(how_known(each.target.known)), each.target.source),
        ]
        for each in duties.milestones
    ]
    names = [
        "by",
        "from_pe",
        "target_pct",
        *_SHARE,
        "short_kwh_per_year",
        "plants",
        "plants_unknown",
        "known",
        "source",
    ]
    return pd.DataFrame(rows, columns=names).astype({"by": "datetime64[s]", "short_kwh_per_year": float})


def duty_frame(duties: FleetDuties, say: Callable[[Message], str] = str) -> pd.DataFrame:
    """A row for each plant."""
    rows = []
    for each, share in zip(duties.plants, duties.shares, strict=True):
        audit = (each.audit.due, say(how_known(each.audit.known))) if each.audit else (None, None)
        limits = (each.nutrients.status, say(each.nutrients.note)) if each.nutrients else (None, None)
        plant = each.plant
        rows.append(
            [
                plant.id,
                plant.name,
                each.year.last,
                each.pe,
                *(share or _UNKNOWN),
                *audit,
                *limits,
                plant.recast_limits_from,
            ]
        )
    names = ["plant", "name", "as_of", "legal_pe", *_SHARE, "audit_due", "audit_known"]
    names += ["nutrient_limits", "nutrient_summary", "recast_limits_from"]
    days = dict.fromkeys(["as_of", "audit_due", "recast_limits_from"], "datetime64[s]")
    return pd.DataFrame(rows, columns=names).astype(days | {"legal_pe": float})


def directive_text(milestones: pd.DataFrame, plants: pd.DataFrame) -> str:
    """Both tables for a terminal, and the grounds of each plant that would fail."""

    def shares(table: pd.DataFrame) -> list[str]:
        return list(map(with_range, *(table[name].astype(float) for name in _SHARE)))

    fleet = milestones[["by", "from_pe"]].assign(
        **{"target, %": milestones["target_pct"], "reached, %": shares(milestones)},
        **{"short, MWh/y": milestones["short_kwh_per_year"] / 1000},
        **milestones[["plants", "plants_unknown", "known"]],
    )
    each = plants[["plant", "as_of", "legal_pe"]].assign(
        **{"renewable, %": shares(plants), "N and P": plants["nutrient_limits"]}, **plants[["audit_due", "audit_known"]]
    )
    failing = plants[plants["nutrient_limits"] == "failed"]
    grounds = [
        fill(f"{row.plant}: {row.nutrient_summary}", 110, subsequent_indent="  ") for row in failing.itertuples()
    ]
    heading = "Own renewable electricity over the electricity used. The targets are national, and bind no single plant."
    limits = "Each plant. The limits on N and P are those of the permit eu_2024, known at second hand."
    return "\n".join([heading, as_text(fleet, "table"), limits, as_text(each, "table"), *grounds]).rstrip()
