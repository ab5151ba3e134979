"""The shared knowledge: solutions, the plants that they suit, and what they saved."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from itertools import count

import pandas as pd

from sk_dss import advice
from sk_dss.advice.measurement import PERIOD
from sk_dss.chain.actions import plant_actions
from sk_dss.chain.measuring import measurements
from sk_dss.chain.pricing import application, stages_of
from sk_dss.chain.results import Application
from sk_dss.chain.solutions import TriedSolution, counted_once, known_scenarios, suitable, tried_solutions
from sk_dss.config.base import listed, load_rules, unknown, validate
from sk_dss.config.solutions import Solution
from sk_dss.findings import ConfigError, Message
from sk_dss.kpi import Rulebook
from sk_dss.records import Applied
from sk_dss.reports.results import solution_frame
from sk_dss.store import Connection, actions, entries, exchange, items, plants
from sk_dss.workspace.access import Access
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace, load_rulebook
from sk_dss.workspace.refusals import FieldError, NotOnRecordError, one_line, require_recorded_day, several_lines

_LONGEST_ID = 60


def read_solutions(workspace: Workspace | None, scenario: str | None = None) -> list[TriedSolution]:
    """The solutions, for one scenario or all, best first. With no workspace, they are the shipped ones."""
    if scenario is not None:
        require_scenarios(workspace.rulebook if workspace else load_rulebook(), [scenario])
    solutions, applications = load_rules(Solution, "solutions", workspace.root if workspace else None), []
    pooled = exchange.Pooled({}, {})
    if workspace:
        with workspace.database.reading() as connection:
            pooled, contributed = exchange.read_pooled(connection), entries.read_solutions(connection)
            solutions = solutions | contributed
            solutions |= {key: each for key, each in pooled.solutions.items() if key not in solutions}
            applications = [each for own in items.read_applications(connection).values() for each in own]
    tried = tried_solutions(solutions, applications, pooled.savings)
    return tried if scenario is None else suitable(tried, [scenario])


@public
def solution_table(workspace: Workspace | None, scenario: str | None = None) -> pd.DataFrame:
    """The solutions, those that saved most across the fleet first.

    Solutions whose range is above zero come first, then the untried and the doubtful, then those that raised energy
    use.

    Parameters
    ----------
    workspace
        With None, the solutions are the shipped ones.
    scenario
        Only the solutions for this scenario. By default, all.

    Returns
    -------
    pandas.DataFrame
        ``applied`` counts a solution's applications, ``measured`` those old enough to judge, and ``claimed`` those that
        saved beyond doubt. ``saving_share`` is the mean share of energy that the measured ones saved, with its 90 %
        range. These include the results of other utilities, which ``from_peers`` counts.
    """
    return solution_frame(read_solutions(workspace, scenario))


def solutions_for_plant(workspace: Workspace, plant: str, scenario: str | None = None) -> pd.DataFrame:
    """Like ``solution_table``, with only the remedies for a plant's actions, in the order of those."""
    solutions, definition = read_solutions(workspace, scenario), workspace.plant(plant)
    with workspace.database.reading() as connection:
        summary, losses = plants.read_summary(connection, plant), actions.read_losses(connection, plant)[plant]
    rates = definition.rates_on(workspace.today())
    found = plant_actions(definition, summary, losses, solutions, (), rates) if summary else []
    return solution_frame(
        list({each.id: each for action in found if action.is_found for each in action.remedies}.values())
    )


@public
def add_solution(
    workspace: Workspace, title: str, text: str, scenarios: Sequence[str], source: str = "this fleet"
) -> str:
    """Contribute a solution. Contributing the same again does no harm.

    Parameters
    ----------
    workspace
        The workspace.
    title, text
        What it is called, and what to do.
    scenarios
        The scenarios that it suits, such as ``over_aerating``.
    source
        Who or what it comes from.

    Returns
    -------
    str
        The solution's id.
    """
    solution = _checked(workspace, title, text, scenarios, source)
    written = load_rules(Solution, "solutions", workspace.root)
    with workspace.database.writing() as connection:
        contributed = entries.read_solutions(connection)
        if same := [key for key, other in contributed.items() if other == solution]:
            return same[0]
        _require_free_title(solution, contributed)
        key = _free_id(solution.title, {*written, *contributed})
        entries.add_solution(connection, key, solution, datetime.now(UTC))
    return key


@public
def change_solution(workspace: Workspace, solution: str, title: str, text: str, scenarios: Sequence[str]) -> None:
    """Correct a contributed solution. It keeps its id, its source and its applications.

    Parameters
    ----------
    workspace
        The workspace.
    solution
        The solution's id.
    title, text
        What it is called, and what to do.
    scenarios
        The scenarios that it suits, such as ``over_aerating``.
    """
    with workspace.database.writing() as connection:
        others = _contributed_with(connection, solution)
        changed = _checked(workspace, title, text, scenarios, others.pop(solution).source)
        _require_free_title(changed, others)
        entries.change_solution(connection, solution, changed)


@public
def remove_solution(workspace: Workspace, solution: str) -> None:
    """Take back a contributed solution that no plant has applied.

    Parameters
    ----------
    workspace
        The workspace.
    solution
        The solution's id.
    """
    with workspace.database.writing() as connection:
        _contributed_with(connection, solution)
        if any(each.solution == solution for own in items.read_applications(connection).values() for each in own):
            raise ConfigError(Message("solution_in_use"))
        entries.remove_solution(connection, solution)


def changeable(workspace: Workspace, access: Access) -> dict[str, bool]:
    """For each contributed solution, whether a reader may change it. A token for some plants may change its own."""
    with workspace.database.reading() as connection:
        contributed = entries.read_solutions(connection)
    return {key: access.plants is None or each.source == access.name for key, each in contributed.items()}


def _contributed_with(connection: Connection, solution: str) -> dict[str, Solution]:
    """The contributed solutions, among which this one must be."""
    if solution not in (contributed := entries.read_solutions(connection)):
        raise NotOnRecordError(Message("solution_not_found", {"solution": solution}))
    return contributed


def _checked(workspace: Workspace, title: str, text: str, scenarios: Sequence[str], source: str) -> Solution:
    fields = {"title": one_line(title, "title"), "text": several_lines(text, "text"), "source": source}
    if not (scenarios := listed(scenarios)):
        raise FieldError(Message("solution_no_scenario"), "scenarios")
    require_scenarios(workspace.rulebook, scenarios)
    return validate(Solution, fields | {"scenarios": scenarios}, "the solution")


def _require_free_title(solution: Solution, others: Mapping[str, Solution]) -> None:
    for key, other in others.items():
        if other.title.casefold() == solution.title.casefold():
            raise FieldError(Message("solution_title_taken", {"solution": key}), "title")


def _free_id(title: str, taken: set[str]) -> str:
    key = "-".join(re.findall(r"\w+", title.lower()))[:_LONGEST_ID].rstrip("-") or "solution"
    numbered = (f"{key}-{number}" for number in count(2))
    return next(each for each in numbered if each not in taken) if key in taken else key


@public
def apply_solution(
    workspace: Workspace, plant: str, solution: str, day: date | str, instead_of: date | str | None = None
) -> advice.Saving:
    """Record that a plant applied a solution, and measure the saving so far. Each run measures it again.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    solution
        The solution's id.
    day
        The day on which it was applied. It must be 120 days from any other on which the plant applied this solution,
        since a saving is measured over that long.
    instead_of
        A day that was recorded by mistake, and that ``day`` corrects.

    Returns
    -------
    advice.Saving
        As a share of the energy and in kWh a year. It is measured on the meter of the solution's stage, where the plant
        has one. ``advice.proof`` tells the method.
    """
    if solution not in (known := {each.id: each for each in read_solutions(workspace)}):
        raise ConfigError(unknown("solution", solution, list(known)))
    day, mistaken = as_day(day), as_day(instead_of or day)
    measured = measured_application(workspace, plant, Applied(solution, day, known[solution].stage))
    with workspace.database.writing() as connection:
        items.remove_application(connection, plant, solution, mistaken)
        others = items.read_applications(connection, plant)[plant]
        for other in others:
            if other.solution == solution and 0 < abs((other.applied - day).days) < PERIOD:
                raise FieldError(Message("application_twin", {"day": other.applied, "days": PERIOD}), "day")
        measured = counted_once([*(each for each in others if each.solution != solution), measured])[-1]
        items.add_application(connection, plant, measured)
    return measured.saving


def measured_application(workspace: Workspace, plant: str, applied: Applied) -> Application:
    """What a solution has saved so far, by the plant's stored records."""
    definition, records = workspace.plant(plant), workspace.records(plant)
    require_recorded_day(workspace, plant, applied.day)
    with workspace.database.reading() as connection:
        summary = plants.read_summary(connection, plant)
    stages = stages_of(measurements(records, definition), definition, summary.guessed if summary else ())
    return application(stages, applied)


@public
def withdraw_application(workspace: Workspace, plant: str, solution: str, day: date | str) -> None:
    """Take back an application that was recorded by mistake.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    solution
        The solution's id.
    day
        The day for which it is on record.
    """
    day = as_day(day)
    with workspace.database.writing() as connection:
        if not items.remove_application(connection, plant, solution, day):
            values = {"plant": plant, "solution": solution}
            raise NotOnRecordError(Message("application_not_found", {"day": day, **values}))


def require_scenarios(rulebook: Rulebook, scenarios: Iterable[str]) -> None:
    """Raise a ConfigError for a scenario that no plant can be found in."""
    known = known_scenarios(rulebook)
    for scenario in scenarios:
        if scenario not in known:
            raise ConfigError(f"{unknown('scenario', scenario, known)} (there are {', '.join(known)})")
