"""The list of what to do, and what people decide about it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any, get_args

import pandas as pd
from pydantic import Field, ValidationError

from sk_dss.advice.economics import Investment
from sk_dss.chain.actions import Action, Plan, Status, TrackedLoss, by_value, plant_actions, remedies_for
from sk_dss.chain.solutions import TriedSolution
from sk_dss.config.base import Model, unknown, validate
from sk_dss.findings import ConfigError, Message
from sk_dss.records import Applied
from sk_dss.reports.actions import action_frame
from sk_dss.store import actions as stored_actions
from sk_dss.store import few_or_all, items, plants
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.refusals import FieldError, NotOnRecordError, one_line, typed_amount, typed_day
from sk_dss.workspace.solutions import measured_application, read_solutions


class Terms(Model):
    """What an investment costs, how long it lasts, and the rate at which later savings are discounted."""

    cost: float | None = Field(default=None, ge=0, le=1e12)
    lifetime_years: float | None = Field(default=None, ge=1, le=100)
    discount_rate_pct: float | None = Field(default=None, ge=0, le=100)

    def investment(self, former: Investment | None = None) -> Investment | None:
        """The investment on these terms. Those that are not given stay as they were, and a cost of None ends it."""
        given = {name: value for name in Terms.model_fields if (value := getattr(self, name)) is not None}
        if self.cost is None and ("cost" in self.model_fields_set or former is None):
            if given:
                raise FieldError(Message("action_needs_cost"), "cost")
            return None
        return replace(former, **given) if former else Investment(**given)


class Decision(Terms):
    """Changes to an action. What is left out stays as it is."""

    status: Status | None = None
    owner: str | None = None
    solution: str | None = None
    done_on: date | None = None


def read_actions(workspace: Workspace, chosen: Sequence[str], status: str | None = None) -> list[Action]:
    """The actions of some plants that still operate, in order; all, or those with a ``status``."""
    solutions, only, today = read_solutions(workspace), few_or_all(chosen), workspace.today()
    with workspace.database.reading() as connection:
        on_record, losses = plants.read_plants(connection, only), stored_actions.read_losses(connection, only)
        applications = items.read_applications(connection, only)
    found = []
    for key in chosen:
        plant, summary = workspace.plants.get(key), on_record[key].summary if key in on_record else None
        if plant and summary and plant.is_active(today):
            found += plant_actions(plant, summary, losses[key], solutions, applications[key], plant.rates_on(today))
    return by_value(each for each in found if status in (None, each.plan.status))


@public
def actions(workspace: Workspace, only: Sequence[str] = (), status: str | None = None) -> pd.DataFrame:
    """What to do: the open and planned actions, the most valuable first, and then those done and dismissed.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.
    status
        Only the actions that are "open", "planned", "done" or "dismissed".

    Returns
    -------
    pandas.DataFrame
        Each action's ``fault``, its ``evidence``, ``since`` when it has lasted, and the ``solution`` that answers it.
        Savings are for a year at today's rate, with their 90 % range, and no kWh counts twice. ``action`` names it
        within its plant. ``advice.losses`` tells the method.
    """
    if status is not None and status not in get_args(Status):
        raise ConfigError(unknown("status", status, list(get_args(Status))))
    return action_frame(read_actions(workspace, workspace.chosen(only), status))


@public
def update_action(workspace: Workspace, plant: str, action: str, **changes: Any) -> pd.Series:
    """Give an action an owner, a status, a remedy or a cost. Marking it done measures its saving, as each run will.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    action
        Its name in ``actions``, such as "aeration" or "pump_p1".
    **changes
        Any of ``status`` ("open", "planned", "done" or "dismissed"), ``owner``, ``solution``, ``cost``,
        ``lifetime_years`` (10 at first), ``discount_rate_pct`` (4 at first) and ``done_on`` (by default today). None
        clears an owner, a solution or a cost.

    Returns
    -------
    pandas.Series
        The action's row in ``actions``; empty if its fault has gone, and it is neither planned nor done.
    """
    decide(workspace, plant, action, validate(Decision, changes, "the action"))
    rows = action_frame([each for each in read_actions(workspace, [plant]) if each.loss.action == action])
    return rows.sort_values("done_on", na_position="last").iloc[-1] if len(rows) else pd.Series()


def decide(workspace: Workspace, plant: str, action: str, decision: Decision) -> None:
    """Record a decision about the latest of a plant's faults of this name, whether or not it is still found."""
    workspace.plant(plant)
    solutions = read_solutions(workspace)
    with workspace.database.reading() as connection:
        latest = {each.loss.action: each for each in stored_actions.read_losses(connection, plant)[plant]}
        summary = plants.read_summary(connection, plant)
    if action not in latest or summary is None:
        current = [name for name, each in latest.items() if each.ended is None]
        raise NotOnRecordError(Message("action_not_found", {"plant": plant, "action": action, "actions": current}))
    tracked, former = latest[action], latest[action].plan
    plan = _changed(tracked, decision, solutions, workspace.today())
    if plan.status == "done" and plan.solution is None:
        plan = replace(plan, solution=next((each.id for each in remedies_for(tracked, summary, solutions)), None))
    application = None
    if plan.solution and plan.done_on:
        applied = Applied(plan.solution, plan.done_on, action, tracked.loss.baseline_from(plan.done_on))
        application = measured_application(workspace, plant, applied)
    with workspace.database.writing() as connection:
        if former.solution and former.done_on:
            items.remove_application(connection, plant, former.solution, former.done_on)
        if application:
            items.add_application(connection, plant, application)
        stored_actions.write_plan(connection, plant, action, plan)


def typed_decision(typed: Mapping[str, str]) -> Decision:
    """The decision in a form's fields. A blank cost is none, and the day counts only if the action is done."""
    fields: dict[str, object] = {name: typed[name] for name in ("status", "owner", "solution") if name in typed}
    fields |= {name: typed_amount(typed.get(name, ""), name) for name in Terms.model_fields}
    if fields["cost"] is None:
        fields |= dict.fromkeys(Terms.model_fields)
    if typed.get("status") == "done" and typed.get("done_on", "").strip():
        fields["done_on"] = typed_day(typed["done_on"], "done_on")
    try:
        return Decision.model_validate(fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise FieldError(Message("action_out_of_range", {"typed": typed[name][:30]}), name) from None


def _changed(tracked: TrackedLoss, decision: Decision, solutions: Sequence[TriedSolution], today: date) -> Plan:
    former, given, since = tracked.plan, decision.model_fields_set, tracked.loss.since
    status = decision.status or ("done" if decision.done_on else former.status)
    if decision.done_on and status != "done":
        raise FieldError(Message("action_day_needs_done"), "done_on")
    done_on = (decision.done_on or former.done_on or today) if status == "done" else None
    if done_on and done_on > today:
        raise FieldError(Message("day_in_future", {"day": done_on}), "done_on")
    if done_on and since and done_on < since:
        raise FieldError(Message("action_before_fault", {"since": since, "day": done_on}), "done_on")
    if decision.solution and decision.solution not in (known := [each.id for each in solutions]):
        raise ConfigError(unknown("solution", decision.solution, known))
    owner = one_line(decision.owner, "owner") if decision.owner and decision.owner.strip() else None
    return Plan(
        status=status,
        owner=owner if "owner" in given else former.owner,
        solution=(decision.solution or None) if "solution" in given else former.solution,
        investment=decision.investment(former.investment),
        done_on=done_on,
    )
