"""The shared knowledge: solutions, the plants that they suit, and what they saved."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd

from sk_dss import advice
from sk_dss.chain import days as chain
from sk_dss.config.base import listed, load_rules, unknown, validate
from sk_dss.config.solutions import Solution
from sk_dss.findings import ConfigError
from sk_dss.kpi import Rulebook
from sk_dss.store import plants, rankings, schema
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace, load_rulebook

ALERT_SCENARIO = "energy_rise"
"""The scenario of a plant with an open alert."""

SAVING_SCENARIO = "energy_high"
"""The scenario whose solutions also suit a plant that is above its target beyond doubt, whatever its grade."""

_SHARES = ["saving_share", "saving_share_low", "saving_share_high"]


def known_scenarios(workspace: Workspace) -> list[str]:
    """The scenarios that the rule blocks and the alerts can find."""
    return _scenarios(workspace.rulebook)


def _scenarios(rulebook: Rulebook) -> list[str]:
    named = {rule.scenario for block in rulebook.blocks.values() for rule in block.rules if rule.scenario}
    return sorted({*named, ALERT_SCENARIO})


@public
def solution_table(workspace: Workspace | None, scenario: str | None = None) -> pd.DataFrame:
    """The solutions, for one scenario or all, those that saved most across the fleet first.

    ``applied`` counts their applications, ``measured`` those old enough to judge, and ``claimed`` those that saved
    beyond doubt. ``saving_share`` is the mean over all the measured ones, with its 90 % range. Solutions whose range is
    above zero come first, then the untried and the doubtful, then those that raised energy use. With no workspace,
    they are the shipped ones.
    """
    if scenario is not None:
        require_scenarios(workspace.rulebook if workspace else load_rulebook(), [scenario])
    written = load_rules(Solution, "solutions", workspace.root if workspace else None)
    contributed, applications = [], []
    if workspace:
        with workspace.database.reading() as connection:
            contributed = plants.rows_of(connection, schema.solution)
            applications = plants.rows_of(connection, schema.application)
    rows = [
        {name: row[name] for name in ("id", "title", "text", "source")}
        | {"scenarios": tuple(row["scenarios"])}
        | _record([each for each in applications if each["solution"] == row["id"]])
        for row in [*({"id": key, **vars(each)} for key, each in written.items()), *contributed]
    ]
    table = pd.DataFrame(rows)[
        ["id", "title", "text", "scenarios", "source", "applied", "measured", "claimed", *_SHARES]
    ]
    proven = table["saving_share"].where((table["saving_share_low"] > 0) | (table["saving_share_high"] < 0), 0)
    table = table.iloc[np.argsort(-proven.to_numpy(), kind="stable")].reset_index(drop=True)
    return table if scenario is None else suggestions(table, [scenario])


def suggestions(table: pd.DataFrame, scenarios: Iterable[str]) -> pd.DataFrame:
    """The rows of a solution table that suit any of the scenarios."""
    wanted = set(scenarios)
    return table[[not wanted.isdisjoint(each) for each in table["scenarios"]]]


def plant_scenarios(workspace: Workspace, plant: str) -> list[str]:
    """The scenarios that a plant is in."""
    workspace.plant(plant)
    with workspace.database.reading() as connection:
        found = [row["scenario"] for row in plants.rows_of(connection, schema.scenario, plant)]
        alerted = any(row["closed"] is None for row in plants.rows_of(connection, schema.alert, plant))
        year = rankings.read_ranking(connection, 365, date.max)
    saving = None if year is None else year.loc[year["plant"] == plant, "saving_kwh_per_year_low"].max()
    return scenarios_to_solve(found, alerted, saving)


def scenarios_to_solve(found: Iterable[str], alerted: bool, least_saving_kwh: float | None) -> list[str]:
    """The scenarios whose solutions suit a plant, by its diagnoses, an open alert and its least potential."""
    could_save = least_saving_kwh is not None and bool(least_saving_kwh > 0)
    return list(dict.fromkeys([*found, *[ALERT_SCENARIO] * alerted, *[SAVING_SCENARIO] * could_save]))


@public
def add_solution(
    workspace: Workspace, title: str, text: str, scenarios: Sequence[str], source: str = "this fleet"
) -> str:
    """Contribute a solution, and return its id."""
    fields = {"title": title.strip(), "text": text.strip(), "scenarios": listed(scenarios), "source": source}
    solution = validate(Solution, fields, "the solution")
    require_scenarios(workspace.rulebook, solution.scenarios)
    key = "-".join(re.findall(r"\w+", solution.title.lower()))[:60].rstrip("-") or "solution"
    taken = set(load_rules(Solution, "solutions", workspace.root))
    with workspace.database.writing() as connection:
        contributed = plants.rows_of(connection, schema.solution)
        for row in contributed:
            if row["title"].casefold() == solution.title.casefold():
                raise ConfigError(f"the solution '{row['id']}' has this title already")
        taken |= {row["id"] for row in contributed}
        key = next(each for each in (key, *(f"{key}-{n}" for n in range(2, len(taken) + 3))) if each not in taken)
        connection.execute(schema.solution.insert(), {"id": key, "added": datetime.now(UTC), **solution.model_dump()})
    return key


@public
def apply_solution(workspace: Workspace, plant: str, solution: str, day: date | str) -> advice.Saving:
    """Record that a plant applied a solution on ``day``, and measure the saving so far. Each run measures it again."""
    if solution not in (known := solution_table(workspace)["id"].tolist()):
        raise ConfigError(unknown("solution", solution, known))
    day = as_day(day)
    if day > workspace.today():
        raise ConfigError(f"{day} is in the future: record a solution once it has been applied")
    days = chain.measurements(workspace.records(plant), workspace.plant(plant)).frame()
    saving = advice.measure_saving(days, day)
    key = {"plant": plant, "solution": solution, "applied": day}
    with workspace.database.writing() as connection:
        connection.execute(schema.application.delete().filter_by(**key))
        connection.execute(schema.application.insert(), key | asdict(saving))
    return saving


def withdraw_application(workspace: Workspace, plant: str, solution: str, day: date) -> None:
    """Take back an application that was recorded by mistake."""
    with workspace.database.writing() as connection:
        if not connection.execute(
            schema.application.delete().filter_by(plant=plant, solution=solution, applied=day)
        ).rowcount:
            raise ConfigError(f"it is not on record that {plant} applied '{solution}' on {day}")


def require_scenarios(rulebook: Rulebook, scenarios: Iterable[str]) -> None:
    """Raise a ConfigError for a scenario that no plant can be found in."""
    known = _scenarios(rulebook)
    for scenario in scenarios:
        if scenario not in known:
            raise ConfigError(f"{unknown('scenario', scenario, known)} (there are {', '.join(known)})")


def _record(applications: list[plants.Row]) -> dict[str, float]:
    """A solution's counts, and its mean saving. The applications' errors are taken as independent."""
    measured = [[row["share"], row["share_low"], row["share_high"]] for row in applications if row["share"] is not None]
    counts = {
        "applied": len(applications),
        "measured": len(measured),
        "claimed": sum(bool(row["claimed"]) for row in applications),
    }
    if not measured:
        return counts | dict.fromkeys(_SHARES, np.nan)
    share, low, high = np.array(measured).T
    below, above = (np.linalg.norm(gap) / len(share) for gap in (share - low, high - share))
    return counts | dict(zip(_SHARES, (share.mean(), share.mean() - below, share.mean() + above), strict=True))
