"""What people have entered: lab results, meters' values, confirmations, exclusions and solutions."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from datetime import date, datetime

import sqlalchemy as sa

from sk_dss.config.solutions import Solution
from sk_dss.records import Applied, ConfirmedSpell, Entered, Entry, ExcludedSpell
from sk_dss.store import schema
from sk_dss.store.rows import Only, Row, by_plant, insert, rows_of

_SOLUTION = {"title", "text", "scenarios", "source"}


def read_entered(connection: sa.Connection, plant: str) -> Entered:
    """All that was entered for a plant."""
    return read_all_entered(connection, [plant])[plant]


def read_all_entered(connection: sa.Connection, plants: Sequence[str]) -> dict[str, Entered]:
    """The same for a batch of plants, by id."""

    def application(row: Row) -> Applied:
        return Applied(row["solution"], row["applied"], row["action"], row["since"])

    results, confirmed = read_results(connection, plants), read_confirmations(connection, plants)
    applied = by_plant(connection, schema.application, plants, application)
    excluded = read_exclusions(connection, plants)
    return {plant: Entered(results[plant], confirmed[plant], applied[plant], excluded[plant]) for plant in plants}


def read_results(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[Entry, ...]]:
    """The entries by plant, for all plants or ``only`` some, in the order of their entry."""

    def entry(row: Row) -> Entry:
        return Entry(**{each.name: row[each.name] for each in fields(Entry)})

    return by_plant(connection, schema.entry, only, entry)


def add_result(connection: sa.Connection, plant: str, entry: Entry) -> None:
    """Record an entry, in place of any for the same day and variable."""
    remove_result(connection, plant, entry.day, entry.variable)
    insert(connection, schema.entry, [vars(entry)], plant=plant)


def remove_result(connection: sa.Connection, plant: str, day: date, variable: str) -> bool:
    """Take back an entry, and say whether there was one."""
    return bool(connection.execute(schema.entry.delete().filter_by(plant=plant, day=day, variable=variable)).rowcount)


def read_confirmations(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[ConfirmedSpell, ...]]:
    """The confirmed spells by plant, for all plants or ``only`` some."""

    def spell(row: Row) -> ConfirmedSpell:
        return ConfirmedSpell(row["variable"], row["first_day"], row["last_day"], row["confirmed_by"], row["confirmed"])

    return by_plant(connection, schema.confirmation, only, spell)


def add_confirmation(connection: sa.Connection, plant: str, spell: ConfirmedSpell) -> None:
    """Record a confirmation, in place of any of the same spell."""
    key = {"plant": plant, "variable": spell.variable, "first_day": spell.start, "last_day": spell.end}
    connection.execute(schema.confirmation.delete().filter_by(**key))
    insert(connection, schema.confirmation, [key], confirmed=spell.confirmed, confirmed_by=spell.confirmed_by)


def remove_confirmation(connection: sa.Connection, plant: str, variable: str, day: date) -> bool:
    """Take back the confirmations that hold a day, and say whether there was one."""
    stored = schema.confirmation.c
    removing = schema.confirmation.delete().filter_by(plant=plant, variable=variable)
    return bool(connection.execute(removing.where(stored.first_day <= day, day <= stored.last_day)).rowcount)


def read_exclusions(connection: sa.Connection, only: Only = None) -> Mapping[str, tuple[ExcludedSpell, ...]]:
    """The excluded spells by plant, for all plants or ``only`` some."""

    def spell(row: Row) -> ExcludedSpell:
        who = row["excluded_by"], row["excluded"]
        return ExcludedSpell(row["variable"], row["first_day"], row["last_day"], row["reason"], *who)

    return by_plant(connection, schema.exclusion, only, spell)


def add_exclusion(connection: sa.Connection, plant: str, spell: ExcludedSpell) -> None:
    """Record an exclusion, in place of any of the same variable and first day."""
    remove_exclusion(connection, plant, spell.variable, spell.start)
    cells = {"variable": spell.variable, "first_day": spell.start, "last_day": spell.end, "reason": spell.reason}
    insert(connection, schema.exclusion, [cells], plant=plant, excluded=spell.excluded, excluded_by=spell.excluded_by)


def remove_exclusion(connection: sa.Connection, plant: str, variable: str, first: date) -> bool:
    """Take back the exclusion that begins on a day, and say whether there was one."""
    removing = schema.exclusion.delete().filter_by(plant=plant, variable=variable, first_day=first)
    return bool(connection.execute(removing).rowcount)


def read_solutions(connection: sa.Connection) -> dict[str, Solution]:
    """The contributed solutions, by id."""
    rows = rows_of(connection, schema.solution)
    return {row["id"]: Solution(**{name: row[name] for name in _SOLUTION}) for row in rows}


def add_solution(connection: sa.Connection, key: str, solution: Solution, now: datetime) -> None:
    """Record a contributed solution."""
    insert(connection, schema.solution, [solution.model_dump(include=_SOLUTION)], id=key, added=now)


def change_solution(connection: sa.Connection, key: str, solution: Solution) -> None:
    """Put a corrected text in place of a contributed solution's."""
    connection.execute(schema.solution.update().filter_by(id=key), solution.model_dump(include=_SOLUTION))


def remove_solution(connection: sa.Connection, key: str) -> None:
    """Take back a contributed solution."""
    connection.execute(schema.solution.delete().filter_by(id=key))
