"""The recast directive, as tables."""

from collections.abc import Callable
from textwrap import fill

import pandas as pd

from sk_dss.chain.directive import FleetDuties
from sk_dss.findings import Message
from sk_dss.kpi.ranged import as_cells, with_ends
from sk_dss.reports.tables import as_text
from sk_dss.reports.terminal import with_ranges

_SHARE = "renewable_share_pct"


def how_known(known: str) -> Message:
    """How a figure of the directive is known, in words."""
    return Message("directive_known", {"known": known})


def milestone_frame(duties: FleetDuties, words: Callable[[Message], str] = str) -> pd.DataFrame:
    """A row for each milestone, with its messages put into ``words``."""
    rows = [
        {
            "by": each.target.by,
            "from_pe": each.target.from_pe,
            "target_pct": each.target.renewable_share_pct,
            **as_cells(renewable_share_pct=each.share),
            "short_kwh_per_year": each.short_kwh,
            "plants": each.plants,
            "plants_unknown": each.unknown,
            "known": words(how_known(each.target.known)),
            "source": each.target.source,
        }
        for each in duties.milestones
    ]
    names = ["by", "from_pe", "target_pct", *with_ends(_SHARE), "short_kwh_per_year"]
    names += ["plants", "plants_unknown", "known", "source"]
    return pd.DataFrame(rows, columns=names).astype({"by": "datetime64[s]", "short_kwh_per_year": float})


def duty_frame(duties: FleetDuties, words: Callable[[Message], str] = str) -> pd.DataFrame:
    """A row for each plant, with its messages put into ``words``."""
    rows = [
        {
            "plant": each.plant.id,
            "name": each.plant.name,
            "as_of": each.year.last,
            "in_eu": each.plant.is_in_eu,
            "legal_pe": each.pe,
            **as_cells(renewable_share_pct=each.share),
            "audit_due": each.audit.due if each.audit else None,
            "audit_known": words(how_known(each.audit.known)) if each.audit else None,
            "nutrient_limits": each.nutrients.status if each.nutrients else None,
            "nutrient_summary": words(each.nutrients.note) if each.nutrients else None,
            "recast_limits_from": each.plant.recast_limits_from,
        }
        for each in duties.plants
    ]
    names = ["plant", "name", "as_of", "in_eu", "legal_pe", *with_ends(_SHARE), "audit_due", "audit_known"]
    names += ["nutrient_limits", "nutrient_summary", "recast_limits_from"]
    days = dict.fromkeys(["as_of", "audit_due", "recast_limits_from"], "datetime64[s]")
    return pd.DataFrame(rows, columns=names).astype(days | {"in_eu": bool, "legal_pe": float})


def directive_text(milestones: pd.DataFrame, plants: pd.DataFrame) -> str:
    """Both tables for a terminal, and the grounds of each plant that would fail."""
    fleet = milestones[["by", "from_pe"]].assign(
        **{"target, %": milestones["target_pct"], "reached, %": with_ranges(milestones, _SHARE)},
        **{"short, MWh/y": milestones["short_kwh_per_year"] / 1000},
        **milestones[["plants", "plants_unknown", "known"]],
    )
    outside, plants = plants["plant"][~plants["in_eu"]], plants[plants["in_eu"]]
    each = plants[["plant", "as_of", "legal_pe"]].assign(
        **{"renewable, %": with_ranges(plants, _SHARE), "N and P": plants["nutrient_limits"]},
        **plants[["audit_due", "audit_known"]],
    )
    failing = plants[plants["nutrient_limits"] == "failed"]
    grounds = [
        fill(f"{row.plant}: {row.nutrient_summary}", 110, subsequent_indent="  ") for row in failing.itertuples()
    ]
    if len(outside):
        grounds.append(fill(f"Left out, as outside the EU by their time zone or `in_eu`: {', '.join(outside)}.", 110))
    heading = "Own renewable electricity over the electricity used. The targets are national, and bind no single plant."
    limits = "Each plant. The limits on N and P are those of the permit eu_2024, known at second hand."
    return "\n".join([heading, as_text(fleet, "table"), limits, as_text(each, "table"), *grounds]).rstrip()
