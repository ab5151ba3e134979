"""Stored results for other programs: in slices, and as a workbook."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from sk_dss.chain.actions import by_value
from sk_dss.chain.fleet import MONTH, YEAR, as_frame
from sk_dss.findings import ConfigError
from sk_dss.reports.files import write_atomically
from sk_dss.reports.language import _, in_language, term
from sk_dss.reports.views import PlantFacts
from sk_dss.store import listing, plants, shown, sole
from sk_dss.store.series import Series
from sk_dss.workspace import pages
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.exports import suspect_values
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.selecting import EVERYTHING_TODAY, Selection, rankings_on
from sk_dss.workspace.solutions import read_solutions

_MOST_ROWS = 1_048_575  # of a sheet in Excel, beneath the header
_DEFINED = ("name", "region", "process", "treatment", "capacity_m3_d", "simulated", "retired")
_SUMMED_UP = ("first_day", "last_day", "last_energy_day", "model_status", "compliance", "compliance_summary")


def visible(workspace: Workspace, access: Access) -> list[str]:
    """The ids of the plants that a reader may see, in order."""
    return [plant for plant in workspace.definitions if access.sees(plant)]


def series_slice(
    workspace: Workspace, table: Series, chosen: Sequence[str], span: tuple[date, date], offset: int, limit: int
) -> shown.Slice:
    """A page of the plants' ``daily`` or ``monthly`` results."""
    with workspace.database.reading() as connection:
        return shown.read_slice(connection, table, chosen, span, offset, limit)


def plant_table(workspace: Workspace, access: Access, chosen: Sequence[str]) -> pd.DataFrame:
    """A row for each plant: what it is, how far its records reach, and how its last run went."""
    with workspace.database.reading() as connection:
        on_record = plants.read_plants(connection, sole(chosen))
    stored = (on_record.get(key, plants.StoredPlant(key)) for key in chosen)
    table = _plants(workspace, access, stored)
    return table.assign(compliance_summary=table["compliance_summary"].map(str, na_action="ignore"))


def _plants(workspace: Workspace, access: Access, known: Iterable[plants.StoredPlant | PlantFacts]) -> pd.DataFrame:
    rows = []
    for each in known:
        defined = [getattr(workspace.plants.get(each.id), name, None) for name in _DEFINED]
        summed_up = [getattr(each.summary, name, None) for name in _SUMMED_UP]
        rows.append([each.id, *defined, *summed_up, each.error and access.error(each.error)])
    table = pd.DataFrame(rows, columns=["plant", *_DEFINED, *_SUMMED_UP, "error"])
    return table.astype(dict.fromkeys(["retired", "first_day", "last_day", "last_energy_day"], "datetime64[s]"))


def plant_items(workspace: Workspace, table: str, chosen: Sequence[str]) -> pd.DataFrame:
    """The plants' rows of ``alert``, ``finding``, ``scenario``, ``application``, ``exclusion`` or ``confirmation``.

    Ids are left out: they count across the fleet, and so tell of other plants.
    """
    with workspace.database.reading() as connection:
        return listing.read_typed(connection, table, sorted(chosen))


def suspect_table(workspace: Workspace, chosen: Sequence[str]) -> pd.DataFrame:
    """The plants' suspect values."""
    with workspace.database.reading() as connection:
        return suspect_values(connection, chosen).astype(
            dict.fromkeys(["date", "first_day", "last_day"], "datetime64[s]")
        )


def workbook(
    workspace: Workspace,
    access: Access = EVERYTHING,
    days_from: date | None = None,
    selection: Selection = EVERYTHING_TODAY,
) -> bytes:
    """The actions, rankings, plants, months, diagnoses, alerts and findings as an Excel file; if asked, the days too.

    It is in the current language, and keeps to the ``selection``. For a past day it has the months that had ended.
    """
    from sk_dss.reports.workbook import as_workbook, for_readers, where_to_act

    on, ranked = selection.on, rankings_on(workspace, selection.on)
    standings = selection.of(ranked, access)
    picked = {row.plant for row in standings[YEAR]}
    chosen = [plant for plant in visible(workspace, access) if plant in picked or not selection.filter.strip()]
    span = date.min, (on + timedelta(1)).replace(day=1) - timedelta(1) if on else date.max
    with workspace.database.reading() as connection:
        known = pages.read_facts(workspace, connection, ranked, on or workspace.today())
        facts = [pages.as_it_stood(workspace, connection, known[key], on) if on else known[key] for key in chosen]
        months = shown.read_table(connection, "monthly", chosen, span, shown.column_names("monthly"))
        kpis = workspace.rules_in_force(connection).kpis
    scenarios, alerts, findings = _diagnoses(facts)
    solutions = read_solutions(workspace)
    actions = by_value(action for plant in facts for action in plant.actions(solutions))
    year, month = (as_frame(standings[window]) for window in (YEAR, MONTH))
    sheets = {
        _("Where to act"): where_to_act(selection.of_actions(actions, known), workspace.settings.currency),
        _("Ranking"): year,
        _("Ranking, 30 days"): month,
        _("Plants"): _plants(workspace, access, facts),
        _("Months"): months.assign(month=pd.to_datetime(months["month"], format="%Y-%m")),
        _("Scenarios"): scenarios,
        _("Alerts"): alerts,
        _("Findings"): findings,
    }
    filters = {_("Filter"): selection.filter, _("Filter of the actions"): selection.action_filter}
    if on or any(map(str.strip, filters.values())):
        chose = [{_("Day"): on or workspace.today()} | {name: text for name, text in filters.items() if text}]
        sheets[_("Selection")] = pd.DataFrame(chose)
    if days_from:
        days = series_slice(workspace, "daily", chosen, (days_from, date.max), 0, 0).total
        if days > _MOST_ROWS:
            raise ConfigError(f"{days:,} days are more than a sheet's {_MOST_ROWS:,}: choose fewer plants or days")
        with workspace.database.reading() as connection:
            sheets[_("Days")] = shown.read_table(connection, "daily", chosen, (days_from, date.max))
    return as_workbook({title: for_readers(table, kpis) for title, table in sheets.items()})


def _diagnoses(facts: Sequence[PlantFacts]) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The scenarios, alerts and findings in the columns of their tables, with words that can be translated."""
    scenarios, alerts, findings = [], [], []
    for plant in facts:
        scenarios += [vars(each) | {"plant": plant.id, "name": term(each.name)} for each in plant.scenarios]
        alerts += [vars(each) | {"plant": plant.id, "message": each.note} for each in plant.alerts]
        findings += [
            vars(each) | {"plant": plant.id, "message": each, "first_day": each.start, "last_day": each.end}
            for each in plant.findings
        ]
    return _like("scenario", scenarios), _like("alert", alerts), _like("finding", findings)


def _like(table: str, rows: Sequence[dict[str, object]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(listing.column_types(table)))


def write_workbook(
    workspace: Workspace, path: Path | None = None, only: Sequence[str] = (), days_from: date | None = None
) -> Path:
    """Write the workbook, for all plants or as a reader of ``only`` some may see it, and return its path."""
    from sk_dss.reports.workbook import is_our_workbook

    path = path or workspace.root / "reports" / "results.xlsx"
    if path.suffix.lower() != ".xlsx":
        raise ConfigError(f"{path}: a workbook's name must end in .xlsx")
    if path.exists() and path.stat().st_size and not is_our_workbook(path):
        raise ConfigError(f"{path} exists and is not a workbook of results; choose another name")
    access = Access(plants=frozenset(workspace.plant(plant).id for plant in only) or None)
    language = workspace.plant(only[0]).language if len(only) == 1 else workspace.settings.language
    with in_language(language):
        write_atomically(path, workbook(workspace, access, days_from))
    return path
