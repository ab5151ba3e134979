"""Wide result tables cut down to what fits a terminal."""

from collections.abc import Sequence
from datetime import date
from textwrap import fill

import pandas as pd

from sk_dss.config.plant import id_for
from sk_dss.kpi.ranged import with_ends
from sk_dss.reports.numbers import with_range

_WHEN = ["plant", "date", "month", "first_day", "last_day"]
_FIGURES = {"PE": "pe", "kWh/PE/y": "energy_kwh_per_pe_year", "kWh/m3": "energy_kwh_per_m3", "score": "score"}
_REMARKS = ["cod_in_origin", "bod_in_origin", "coverage", "model_status", "not_graded"]
BRIEF_COLUMNS = frozenset([*_WHEN, *with_ends(*_FIGURES.values()), *_REMARKS])
"""All that ``brief_results`` needs."""


def with_ranges(table: pd.DataFrame, name: str, per: float | pd.Series = 1) -> list[str]:
    """Each value of a column with its range, such as "36.5 (35.9–37.2)", in units of ``per``."""
    value, low, high = ((table[column].astype(float) / per).tolist() for column in with_ends(name))
    return list(map(with_range, value, low, high))


def _without_empty_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table.notna() & (table != "")).any() | table.empty]


def brief_ranking(table: pd.DataFrame) -> pd.DataFrame:
    """Rank, score, kWh/PE/y and savings with their ranges, and a note on what qualifies them."""
    ranks = table[["rank", "rank_low", "rank_high"]].itertuples(index=False)
    pairs = table[["plant", "name"]].dropna().to_numpy()
    named = any(not f"{id_for(name)}-".startswith(f"{id_for(plant)}-") for plant, name in pairs)  # else the id says it
    brief = {
        "rank": ["" if pd.isna(r) else f"{r}" if low == high else f"{r} ({low}–{high})" for r, low, high in ranks],
        "plant": table["plant"].to_numpy(),
        "name": table["name"].to_numpy() if named else "",
        "year": table["year"].astype(str).to_numpy() if "year" in table else "",
        "score": with_ranges(table, "score"),
        "kWh/PE/y": with_ranges(table, "energy_kwh_per_pe_year"),
        "PE": with_ranges(table, "pe"),
        "above good, kWh/y": with_ranges(table, "saving_kwh_per_year"),
        "worth a year": with_ranges(table, "saving_money_per_year"),
        "permit": table["compliance"].to_numpy() if table["compliance"].isin(["met", "failed"]).any() else "",
        "note": [_ranking_note(row) for _, row in table.iterrows()],
    }
    return _without_empty_columns(pd.DataFrame(brief))


def _ranking_note(row: pd.Series) -> str:
    """Why a plant has no rank, or else what qualifies its rank."""
    if pd.notna(row["last_score"]):
        return f"{row['reason']}; last score {row['last_score']:.0f} on {row['last_score_date']:%Y-%m-%d}"
    if pd.notna(row["reason"]):
        return str(row["reason"])
    notes = {
        "another utility's": row.get("peer", False),
        "provisional load model": row["model_status"] == "provisional",
        "on bought power": row["energy_basis"] == "bought",
        f"{str(row['outside_fit']).replace(' ', ' and ')} outside the fit": pd.notna(row["outside_fit"]),
    }
    return "; ".join(text for text, holds in notes.items() if holds)


def brief_results(table: pd.DataFrame) -> pd.DataFrame:
    """Days or periods by their main figures. Any other table stays as it is."""
    if "pe_low" not in table:
        return table
    figures = {label: with_ranges(table, name) for label, name in _FIGURES.items() if name in table}
    return _without_empty_columns(table.filter(_WHEN).assign(**figures).join(table.filter(_REMARKS)))


def brief_solutions(table: pd.DataFrame) -> pd.DataFrame:
    """Solutions without their text, and with the saving in per cent."""
    percent = 100 * table.filter(like="saving_share")
    counts = ["applied", "from_peers"] if table["from_peers"].any() else ["applied"]
    return table[["id", "title", "scenarios", *counts]].assign(**{"saved, %": with_ranges(percent, "saving_share")})


def solutions_text(table: pd.DataFrame) -> str:
    """What each solution says to do."""
    texts = (fill(text, 100, initial_indent="  ", subsequent_indent="  ") for text in table["text"])
    return "".join(f"\n{title}\n{text}\n" for title, text in zip(table["title"], texts, strict=True))


def actions_text(table: pd.DataFrame, currency: str, today: date) -> str:
    """A paragraph for each action."""
    in_months = table["payback_years_high"] < 1
    units = {"saving_kwh_per_year": "kWh", "saving_money_per_year": currency, "saving_kg_co2_per_year": "kg CO2"}
    texts = {name: with_ranges(table, name) for name in (*units, "net_present_value")}
    texts["payback"] = with_ranges(table, "payback_years", in_months.map({True: 1 / 12, False: 1}))
    paragraphs = []
    for position, row in enumerate(table.itertuples()):
        own = {name: column[position] for name, column in texts.items()}
        status = ", ".join(str(each) for each in (row.status, row.owner) if pd.notna(each))
        worth = "; ".join(f"{own[name]} {unit}" for name, unit in units.items() if own[name])
        returns = f"net present value {own['net_present_value']} {currency}" if own["net_present_value"] else ""
        payback = (
            own["payback"] and f"pays back in {own['payback']} {'months' if in_months.iloc[position] else 'years'}"
        )
        is_old = pd.Timestamp(today) - row.as_of > pd.Timedelta(days=31)
        parts = {
            "Why": row.evidence,
            "Do": f"{row.remedy} ({row.solution})" if pd.notna(row.solution) else None,
            "Worth": worth and f"{worth} a year" + (", modelled" if row.basis == "modelled" else ""),
            "Cost": "; ".join(filter(None, [f"{row.cost:,.0f} {currency}", payback, returns]))
            if pd.notna(row.cost)
            else None,
            "Proof": row.proof,
            "Note": f"The plant's records end on {row.as_of:%Y-%m-%d}, so this may be out of date." if is_old else None,
        }
        lines = (
            fill(str(text), 110, initial_indent=f"  {label:6}", subsequent_indent=" " * 8)
            for label, text in parts.items()
            if pd.notna(text) and text
        )
        paragraphs.append("\n".join([f"{row.plant} {row.action}: {row.fault} [{status}]", *lines]))
    return "\n\n".join(paragraphs)


def brief_stages(table: pd.DataFrame) -> pd.DataFrame:
    """Each stage's expected and metered energy, and the meter that would settle most."""
    brief = table[["plant", "stage"]].assign(
        **{"expected, kWh/d": with_ranges(table, "expected_kwh_d"), "metered": table["metered_kwh_d"]},
        verdict=table["verdict"],
        **{"kg O2/kWh": with_ranges(table, "kg_o2_per_kwh")},
        note=["a meter here would settle most" if is_next else "" for is_next in table["meter_next"]],
    )
    return _without_empty_columns(brief)


def brief_effects(table: pd.DataFrame) -> pd.DataFrame:
    """What each change would save."""
    labels = {
        "saves, kWh": "saving_kwh_per_year",
        "worth": "saving_money_per_year",
        "kg CO2": "saving_kg_co2_per_year",
        "payback, years": "payback_years",
        "net present value": "net_present_value",
    }
    figures = {label: with_ranges(table, name) for label, name in labels.items()}
    return _without_empty_columns(pd.DataFrame({"change": table["text"], **figures, "basis": table["basis"]}))


def tallied(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """The rows of one plant's table, or the distinct rows of several, with the number of ``plants`` that have each."""
    if len(tables) == 1:
        return tables[0]
    rows = pd.concat([table.drop_duplicates() for table in tables])
    return rows.groupby(list(rows), sort=False).size().reset_index(name="plants")
