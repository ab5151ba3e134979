"""An exchange file in words, for the person who is about to send it."""

from collections.abc import Mapping, Sequence
from textwrap import indent

import pandas as pd

from sk_dss.kpi import RANKED_KPI
from sk_dss.reports.tables import as_text

_HEADINGS = {RANKED_KPI: "kWh/PE/y", f"{RANKED_KPI}_low": "low", f"{RANKED_KPI}_high": "high"}


def sent_text(plants: pd.DataFrame, solutions: pd.DataFrame, savings: pd.DataFrame) -> str:
    """Every value in the file's three lists."""
    parts = [as_text(plants.rename(columns=_HEADINGS), "table")]
    for each in solutions.itertuples():
        parts.append(f"The solution {each.id}, for {', '.join(each.scenarios)}:\n")
        parts[-1] += indent(f"{each.title}\n{each.text}\n", "  ")
    parts.append("No measured savings.\n" if savings.empty else as_text(savings, "table"))
    return "\n" + "\n".join(parts)


def notes_on_sending(
    plants: pd.DataFrame, pseudonyms: Mapping[str, str], left_out: Mapping[str, str], unshared: Sequence[str]
) -> str:
    """What stays at home, and how a plant could be known despite its pseudonym."""
    ids = {code: key for key, code in pseudonyms.items()}
    largest = plants.loc[plants["flow_m3_d"].idxmax()]
    lines = ["For you alone, and not in the file:"]
    lines += [f"  {key} is {code}" for key, code in pseudonyms.items()]
    lines += [f"  {key} is left out ({reason})" for key, reason in left_out.items()]
    lines += [f"  your solution is not shared without --solution {key}" for key in unshared]
    lines += [
        "",
        "A very large plant can be known by its size.",
        f"Your largest is {ids[largest['pseudonym']]}, with {largest['flow_m3_d']:,.0f} m3/d.",
        "Whoever knows that the file is yours may tell all of your plants apart by their sizes.",
        "With --plant, only those that you name are shared. Nothing has been sent: pass the file on yourself.",
    ]
    return "\n".join(lines)
