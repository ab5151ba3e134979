"""Stored results as the tables that the API gives to other programs."""

from collections.abc import Iterable, Sequence
from datetime import date

import pandas as pd

from sk_dss.reports.views import PlantFacts
from sk_dss.store import few_or_all, listing, plants, shown
from sk_dss.store.series import Series
from sk_dss.workspace.access import Access
from sk_dss.workspace.exports import suspect_values
from sk_dss.workspace.folder import Workspace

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
        on_record = plants.read_plants(connection, few_or_all(chosen))
    stored = (on_record.get(key, plants.StoredPlant(key)) for key in chosen)
    table = plant_rows(workspace, access, stored)
    return table.assign(compliance_summary=table["compliance_summary"].map(str, na_action="ignore"))


def plant_rows(workspace: Workspace, access: Access, known: Iterable[plants.StoredPlant | PlantFacts]) -> pd.DataFrame:
    """What ``plant_table`` gives, with the permit's verdict as a message that can be translated."""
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
