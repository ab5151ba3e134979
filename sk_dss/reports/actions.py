"""Actions, changes that were tried out, and the energy by stage, as the frames that users get."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from sk_dss.advice.balance import StageEnergy, meter_to_fit
from sk_dss.advice.what_if import Effect
from sk_dss.chain.actions import Action, Worth
from sk_dss.findings import Message
from sk_dss.kpi import ENDS
from sk_dss.kpi.ranged import Ranged

_WORTH = {"saving_kwh_per_year": "kwh", "saving_money_per_year": "money", "saving_kg_co2_per_year": "kg_co2"}
_RETURN = ("payback_years", "net_present_value")
_INVESTMENT = ("cost", "lifetime_years", "discount_rate_pct")


def _ends(name: str, ranged: Ranged | None) -> dict[str, float]:
    """An endless end, as of a payback that may never come, is left blank."""
    values = [np.nan] * 3 if ranged is None else [each if np.isfinite(each) else np.nan for each in ranged]
    return {name + end: value for end, value in zip(ENDS, values, strict=True)}


def _named(*names: str) -> list[str]:
    return [name + end for name in names for end in ENDS]


def _cells(worth: Worth | None, names: Mapping[str, str]) -> dict[str, float]:
    return {
        key: value for name, field in names.items() for key, value in _ends(name, getattr(worth, field, None)).items()
    }


_TEXTS = ("plant", "name", "action", "scenario", "fault", "evidence", "solution", "remedy", "basis", "status", "owner")
_ACTION_TYPES = {
    **dict.fromkeys(_TEXTS, "str"),
    "since": "datetime64[s]",
    **dict.fromkeys([*_named(*_WORTH), *_INVESTMENT, *_named(*_RETURN)], "float"),
    "done_on": "datetime64[s]",
    **dict.fromkeys(_named("proved_kwh_per_year"), "float"),
    "proof": "str",
}


def action_frame(actions: Sequence[Action], words: Callable[[Message], str] = str) -> pd.DataFrame:
    """A row for each action, with its messages put into ``words``."""
    rows = []
    for each in actions:
        loss, plan, remedy = each.loss, each.plan, each.remedies[0] if each.remedies else None
        texts = (each.plant, each.name, loss.action, loss.scenario, words(each.title), words(loss.evidence))
        texts_of_plan = (remedy and remedy.id, remedy and remedy.title, loss.basis, plan.status, plan.owner)
        rows.append(
            dict(zip(_TEXTS, (*texts, *texts_of_plan), strict=True))
            | {"since": loss.since, "done_on": plan.done_on, "proof": each.proof and words(each.proof.note)}
            | {name: getattr(plan.investment, name, None) for name in _INVESTMENT}
            | _cells(each.worth, _WORTH)
            | _cells(each.proved or each.worth, {name: name for name in _RETURN})
            | _cells(each.proved, {"proved_kwh_per_year": "kwh"})
        )
    return pd.DataFrame(rows, columns=list(_ACTION_TYPES)).astype(_ACTION_TYPES)


def effect_frame(effects: Sequence[tuple[Effect, Worth]]) -> pd.DataFrame:
    """A row for each change that was tried out."""
    rows = [
        {"change": effect.change, "text": str(effect.note), "basis": "modelled" if effect.is_modelled else "metered"}
        | _cells(worth, _WORTH | {name: name for name in _RETURN})
        for effect, worth in effects
    ]
    return pd.DataFrame(rows, columns=["change", "text", "basis", *_named(*_WORTH, *_RETURN)])


def stage_frame(balances: Mapping[str, tuple[StageEnergy, ...]]) -> pd.DataFrame:
    """A row for each stage of each plant."""
    columns = ["plant", "stage", *_named("expected_kwh_d"), "metered_kwh_d", "meters", "verdict"]
    columns += [*_named("oxygen_kg_d", "kg_o2_per_kwh"), "meter_next"]
    rows = [
        [
            *(plant, each.stage, *each.expected),
            *(np.nan if each.metered is None else each.metered, " ".join(each.meters), each.verdict),
            *(each.oxygen_kg_d or [np.nan] * 3),
            *(each.kg_o2_per_kwh or [np.nan] * 3),
            each.stage == meter_to_fit(stages),
        ]
        for plant, stages in balances.items()
        for each in stages
    ]
    return pd.DataFrame(rows, columns=columns)
