"""What operators enter by hand: lab results, and that they have seen an alert."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np

from sk_dss import intake
from sk_dss.chain.inputs import usual_level_if_far
from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError
from sk_dss.glossary import Variable
from sk_dss.records import Entry
from sk_dss.reports.pages import LAB_VARIABLES
from sk_dss.store import entries, items, plants, series
from sk_dss.workspace.folder import Workspace, today_in

_USUAL_DAYS = 730  # on either side of a result; product default


def lab_variable(name: str) -> Variable:
    """The variable of this name, if an operator may enter it."""
    if name not in LAB_VARIABLES:
        raise ConfigError(unknown("lab variable", name, list(LAB_VARIABLES)))
    return LAB_VARIABLES[name]


def read_result(day: date, variable: str, typed: str) -> list[Entry]:
    """What a typed result such as ``612,5`` or ``<3`` means: one entry, two if it is like ``1,250``, or none."""
    known, number = lab_variable(variable), intake.parse_number(typed)
    if number is None or number.limit in (">", "≥"):
        return []
    if number.unit and getattr(intake.conversion(number.unit, known), "scale", None) != 1:
        return []
    values = sorted({value for value in (number.point, number.comma) if np.isfinite(value)})
    return [Entry(day, variable, value, below_limit=number.limit is not None) for value in values]


def usual_if_far(workspace: Workspace, plant: str, entry: Entry) -> float | None:
    """The median of the plant's results within two years, if an entry is far from it and beyond nearly all."""
    with workspace.database.reading() as connection:
        days = series.read_days(
            connection, plant, entry.day - timedelta(_USUAL_DAYS), entry.day + timedelta(_USUAL_DAYS)
        )
    return usual_level_if_far(days, entry)


def check_result(workspace: Workspace, plant: str, entry: Entry) -> None:
    """Raise a ConfigError for a value that is impossible, or a day that is still to come."""
    known = lab_variable(entry.variable)
    if not known.low <= entry.value <= known.high or (entry.value == 0 and known.zero_is_missing):
        lowest = f"{'above' if known.zero_is_missing else 'at least'} {known.low:,g}"
        raise ConfigError(f"{known.label} must be {lowest} and at most {known.high:,g}, not {entry.value:g}")
    if entry.day > today_in(workspace.plant(plant).timezone):
        raise ConfigError(f"{entry.day} is in the future: give the day on which the sample was taken")


def enter_result(workspace: Workspace, plant: str, entry: Entry, by: str | None) -> None:
    """Record a lab result, in place of any entered for that day before. It counts from the plant's next run."""
    check_result(workspace, plant, entry)
    with workspace.database.writing() as connection:
        summary = plants.read_summary(connection, plant)
        if summary is None:
            raise ConfigError("the plant has no records yet")
        if entry.day < summary.first_day:
            raise ConfigError(f"the plant's records start on {summary.first_day}")
        entries.add_result(connection, plant, replace(entry, entered_by=by, entered=datetime.now(UTC)))


def withdraw_result(workspace: Workspace, plant: str, day: date, variable: str) -> None:
    """Take back an entered result, so that the sources count again from the next run."""
    with workspace.database.writing() as connection:
        if not entries.remove_result(connection, plant, day, variable):
            raise ConfigError(f"no such result was entered for {day}")


def acknowledge_alert(workspace: Workspace, plant: str, opened: date, by: str | None) -> None:
    """Note that someone has seen the alert that ``opened`` on a day. It stays open, but calls for attention no more."""
    with workspace.database.writing() as connection:
        alert = next((each for each in items.read_alerts(connection, plant)[plant] if each.opened == opened), None)
        if alert is None:
            raise ConfigError(f"no alert of this plant opened on {opened}")
        items.acknowledge_alert(connection, alert, by, datetime.now(UTC))
