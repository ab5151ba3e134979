"""Where a plant's energy goes, and what a change to one of its stages would save."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import pandas as pd

from sk_dss.advice.what_if import Changes, Effect, effects
from sk_dss.chain.actions import Worth
from sk_dss.chain.measuring import measurements
from sk_dss.chain.pricing import case_of
from sk_dss.config.base import validate
from sk_dss.findings import ConfigError, Message
from sk_dss.kpi.ranged import Ranged
from sk_dss.reports.actions import effect_frame, stage_frame
from sk_dss.store import few_or_all, plants
from sk_dss.workspace.actions import Terms
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace


class Trial(Changes, Terms):
    """Changes to try, and what they would cost."""


@public
def energy_by_stage(workspace: Workspace, only: Sequence[str] = ()) -> pd.DataFrame:
    """The energy that aeration, pumping and the sludge line should take, beside what their meters show.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.

    Returns
    -------
    pandas.DataFrame
        In kWh on a mean day of each plant's last year, with the 90 % range. A stage's ``verdict`` is "low", "usual"
        or "high", or "modelled" if it has no meter. ``meter_next`` marks the stage whose meter would settle most.
        ``advice.balance`` tells the method.
    """
    chosen = workspace.chosen(only)
    with workspace.database.reading() as connection:
        stored = plants.read_plants(connection, few_or_all(chosen))
    return stage_frame({key: summary.balance for key in chosen if key in stored and (summary := stored[key].summary)})


@public
def what_if(workspace: Workspace, plant: str, **changes: Any) -> pd.DataFrame:
    """Price changes to a plant. Nothing is stored.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    **changes
        Any of ``oxygen_mg_l`` (a new set point, with ``oxygen_now_mg_l`` if the plant does not record it),
        ``blower_saving_pct``, ``pump_efficiency_pct`` (by pump, as in ``{"p1": 75}``), ``engine_efficiency_pct``,
        ``load_pct`` and ``flow_pct`` (changes in per cent). With a ``cost``, and perhaps ``lifetime_years`` and
        ``discount_rate_pct``, the last row has the payback and the net present value.

    Returns
    -------
    pandas.DataFrame
        A row for each change and, if there are several, one for them all. Savings are for a year, with their 90 %
        range, and negative where energy use would rise. ``advice.what_if`` tells the method.
    """
    return try_out(workspace, plant, validate(Trial, changes, "what-if"))


def try_out(workspace: Workspace, plant: str, trial: Trial) -> pd.DataFrame:
    """What ``what_if`` gives."""
    definition, records = workspace.plant(plant), workspace.records(plant)
    with workspace.database.reading() as connection:
        summary = plants.read_summary(connection, plant)
    assert summary is not None  # since it has records
    case = case_of(measurements(records, definition), definition, summary.scheme(workspace.rulebook, definition))
    if not (found := effects(case, trial)):
        return effect_frame([])
    if summary.treats_too_little and any(each.change == "oxygen" and each.kwh.value > 0 for each in found):
        raise ConfigError(Message("what_if_treats_too_little"))
    if len(found) > 1:
        together = reduce(Ranged.plus, (each.kwh for each in found))
        found.append(Effect("total", Message("what_if_total"), together, any(each.is_modelled for each in found)))
    investments = [*[None] * (len(found) - 1), trial.investment()]
    rates = definition.rates_on(workspace.today())
    return effect_frame(
        [(each, Worth.of(each.kwh, rates, cost)) for each, cost in zip(found, investments, strict=True)]
    )
