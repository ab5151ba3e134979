"""Actions, changes that were tried out, and the energy by stage, as the frames that users get."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from sk_dss.advice.balance import StageEnergy, meter_to_fit
from sk_dss.advice.what_if import Effect
from sk_dss.chain.actions import Action, Worth
from sk_dss.findings import Message
from sk_dss.kpi.ranged import as_cells, with_ends

_WORTH = {"saving_kwh_per_year": "kwh", "saving_money_per_year": "money", "saving_kg_co2_per_year": "kg_co2"}
_RETURN = ("payback_years", "net_present_value")
_INVESTMENT = ("cost", "lifetime_years", "discount_rate_pct")

_TEXTS = ("plant", "name", "action", "scenario", "fault", "evidence", "solution", "remedy", "basis", "status", "owner")
_ACTION_TYPES = {
    **dict.fromkeys(_TEXTS, "str"),
    "since": "datetime64[s]",
    **dict.fromkeys([*with_ends(*_WORTH), *_INVESTMENT, *with_ends(*_RETURN)], "float"),
    "done_on": "datetime64[s]",
    **dict.fromkeys(with_ends("proved_kwh_per_year"), "float"),
    "proof": "str",
    "as_of": "datetime64[s]",
}


def action_frame(actions: Sequence[Action], words: Callable[[Message], str] = str) -> pd.DataFrame:
    """A row for each action, with its messages put into ``words``."""
    rows = []
    for each in actions:
        loss, plan, remedy = each.loss, each.plan, each.remedies[0] if each.remedies else None
        cells = {
            "plant": each.plant,
            "name": each.name,
            "action": loss.action,
            "scenario": loss.scenario,
            "fault": words(each.title),
            "evidence": words(loss.evidence),
            "solution": remedy and remedy.id,
            "remedy": remedy and remedy.title,
            "basis": loss.basis,
            "status": plan.status,
            "owner": plan.owner,
            "since": loss.since,
            "done_on": plan.done_on,
            "as_of": each.as_of,
            "proof": each.proof and words(each.proof.note),
        }
        terms = {name: getattr(plan.investment, name, None) for name in _INVESTMENT}
        proved = as_cells(proved_kwh_per_year=each.proved.kwh if each.proved else None)
        rows.append(cells | terms | _savings(each.worth) | _returns(each.proved or each.worth) | proved)
    return pd.DataFrame(rows, columns=list(_ACTION_TYPES)).astype(_ACTION_TYPES)


def effect_frame(effects: Sequence[tuple[Effect, Worth]]) -> pd.DataFrame:
    """A row for each change that was tried out."""
    rows = [
        {"change": effect.change, "text": str(effect.note), "basis": "modelled" if effect.is_modelled else "metered"}
        | _savings(worth)
        | _returns(worth)
        for effect, worth in effects
    ]
    return pd.DataFrame(rows, columns=["change", "text", "basis", *with_ends(*_WORTH, *_RETURN)])


def stage_frame(balances: Mapping[str, tuple[StageEnergy, ...]]) -> pd.DataFrame:
    """A row for each stage of each plant."""
    columns = ["plant", "stage", *with_ends("expected_kwh_d"), "metered_kwh_d", "meters", "verdict"]
    columns += [*with_ends("oxygen_kg_d", "kg_o2_per_kwh"), "meter_next"]
    rows = [
        {
            "plant": plant,
            "stage": each.stage,
            "metered_kwh_d": np.nan if each.metered is None else each.metered,
            "meters": " ".join(each.meters),
            "verdict": each.verdict,
            "meter_next": each.stage == meter_to_fit(stages),
        }
        | as_cells(expected_kwh_d=each.expected, oxygen_kg_d=each.oxygen_kg_d, kg_o2_per_kwh=each.kg_o2_per_kwh)
        for plant, stages in balances.items()
        for each in stages
    ]
    return pd.DataFrame(rows, columns=columns)


def _savings(worth: Worth | None) -> dict[str, float]:
    return as_cells(**{column: getattr(worth, field, None) for column, field in _WORTH.items()})


def _returns(worth: Worth | None) -> dict[str, float]:
    return as_cells(**{name: getattr(worth, name, None) for name in _RETURN})
