"""Stored results for other programs: in slices, and as a workbook."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import pandas as pd

from sk_dss.findings import ConfigError
from sk_dss.reports.files import write_atomically
from sk_dss.store import plants, schema, shown
from sk_dss.store.slices import Slice, read_slice
from sk_dss.workspace import pages
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.exports import suspect_values
from sk_dss.workspace.folder import Workspace

_MOST_ROWS = 1_048_575  # of a sheet in Excel, beneath the header
_DEFINED = ("name", "region", "process", "treatment", "capacity_m3_d", "simulated", "retired")
_STORED = ("first_day", "last_day", "last_energy_day", "model_status", "compliance", "compliance_summary", "error")


def visible(workspace: Workspace, access: Access) -> list[str]:
    """The ids of the plants that a reader may see, in order."""
    return [plant for plant in workspace.definitions if access.sees(plant)]


def series_slice(
    workspace: Workspace, table: str, chosen: Sequence[str], span: tuple[date, date], offset: int, limit: int
) -> Slice:
    """A page of the plants' ``daily`` or ``monthly`` results."""
    with workspace.database.reading() as connection:
        return read_slice(connection, schema.metadata.tables[table], chosen, span, offset, limit)


def plant_table(workspace: Workspace, access: Access, chosen: Sequence[str]) -> pd.DataFrame:
    """A row for each plant: what it is, how far its records reach, and how its last run went."""
    with workspace.database.reading() as connection:
        stored = plants.plant_rows(connection, chosen[0] if len(chosen) == 1 else None)
    rows = [
        [key, *(getattr(workspace.plants.get(key), name, None) for name in _DEFINED)]
        + [stored.get(key, {}).get(name) for name in _STORED]
        for key in chosen
    ]
    table = pd.DataFrame(rows, columns=["plant", *_DEFINED, *_STORED])
    table["error"] = table["error"].map(access.error, na_action="ignore")
    return table.astype(dict.fromkeys(["retired", "first_day", "last_day", "last_energy_day"], "datetime64[s]"))


def plant_items(workspace: Workspace, table: str, chosen: Sequence[str]) -> pd.DataFrame:
    """The plants' rows of ``alert``, ``finding``, ``scenario``, ``application``, ``entry`` or ``confirmation``.

    Ids are left out: they count across the fleet, and so tell of other plants.
    """
    stored, wanted = schema.metadata.tables[table], set(chosen)
    with workspace.database.reading() as connection:
        rows = plants.rows_of(connection, stored, chosen[0] if len(chosen) == 1 else None)
    kept = sorted((row for row in rows if row["plant"] in wanted), key=lambda row: row["plant"])
    types = schema.frame_types(schema.shown_columns(stored))
    return pd.DataFrame(kept, columns=list(types)).astype(types)


def suspect_table(workspace: Workspace, chosen: Sequence[str]) -> pd.DataFrame:
    """The plants' suspect values."""
    with workspace.database.reading() as connection:
        return suspect_values(connection, chosen).astype(
            dict.fromkeys(["date", "first_day", "last_day"], "datetime64[s]")
        )


def workbook(workspace: Workspace, access: Access = EVERYTHING, days_from: date | None = None) -> bytes:
    """The rankings, plants, months, diagnoses, alerts and findings as an Excel file; if asked, the days too."""
    from sk_dss.reports.workbook import as_workbook, where_to_act

    chosen = visible(workspace, access)
    with workspace.database.reading() as connection:
        standings = pages.reported_standings(connection, workspace.today())
        months = shown.read_table(connection, schema.monthly, chosen, names=shown.column_names(schema.monthly, ()))
    year = access.ranking(standings.year)
    sheets = {
        "Where to act": where_to_act(year, workspace.settings.currency),
        "Ranking": year,
        "Ranking, 30 days": access.ranking(standings.month),
        "Plants": plant_table(workspace, access, chosen),
        "Months": months.assign(month=pd.to_datetime(months["month"], format="%Y-%m")),
        **{f"{name.capitalize()}s": plant_items(workspace, name, chosen) for name in ("scenario", "alert", "finding")},
    }
    if days_from:
        days = series_slice(workspace, "daily", chosen, (days_from, date.max), 0, 0).total
        if days > _MOST_ROWS:
            raise ConfigError(f"{days:,} days are more than a sheet's {_MOST_ROWS:,}: choose fewer plants or days")
        with workspace.database.reading() as connection:
            sheets["Days"] = shown.read_table(connection, schema.daily, chosen, (days_from, date.max))
    return as_workbook(sheets)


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
    write_atomically(path, workbook(workspace, access, days_from))
    return path
