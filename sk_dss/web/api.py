"""The JSON API, version 1: reading."""

from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

import pandas as pd
from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from sk_dss.chain.fleet import MONTH, YEAR
from sk_dss.records import as_rows
from sk_dss.reports.results import solution_frame
from sk_dss.web.bodies import (
    Day,
    Name,
    Style,
    rows_like,
    slice_response,
    table_response,
)
from sk_dss.web.guards import Chosen, Reader, Served, open_plant
from sk_dss.workspace import entries, solutions, tables
from sk_dss.workspace.attention import attention_table, read_plants
from sk_dss.workspace.explain import explain

router = APIRouter(prefix="/api/v1")

_LARGEST_PAGE = 20_000
Offset = Annotated[int, Query(ge=0, le=10**12)]


class Window(IntEnum):
    """The days that a ranking covers."""

    YEAR = YEAR
    MONTH = MONTH


@dataclass
class _Paging:
    request: Request
    live: Served
    first: Annotated[date | None, Query(alias="from")] = None
    last: Annotated[date | None, Query(alias="until")] = None
    offset: Offset = 0
    limit: Annotated[int, Query(ge=1, le=_LARGEST_PAGE)] = 2000
    style: Style = "json"

    def answer(self, table: Literal["daily", "monthly"], chosen: list[str]) -> Response:
        span = self.first or date.min, self.last or date.max
        found = tables.series_slice(self.live.workspace, table, chosen, span, self.offset, self.limit)
        return slice_response(found, self.style, _page_headers(self.request, found.total, self.offset + self.limit))


def _page_headers(request: Request, total: int, following: int) -> dict[str, str]:
    """The number of all rows and, if there is a ``following`` one, the link to its page."""
    headers = {"X-Total-Count": str(total)}
    if following < total:
        query = [item for item in request.query_params.multi_items() if item[0] != "offset"]
        headers["Link"] = f'<?{urlencode([*query, ("offset", following)])}>; rel="next"'
    return headers


Paging = Annotated[_Paging, Depends()]


@router.get("/ranking", tags=["results"], responses=rows_like("ranking", "run", "window_days"))
def ranking(
    request: Request,
    live: Served,
    access: Reader,
    window: Window = Window.YEAR,
    as_of: Annotated[Day | None, Query(description="Rank the window up to this day, from today's records.")] = None,
    reported: Annotated[Day | None, Query(description="The ranking as it was reported on this day.")] = None,
    offset: Offset = 0,
    limit: Annotated[int | None, Query(ge=1, le=_LARGEST_PAGE, description="By default, all rows.")] = None,
    style: Style = "json",
) -> Response:
    """The plants in order of rank, then the unranked. A plant that is closed to the token has only rank and score.

    With a `limit`, `X-Total-Count` has the number of all rows, and `Link` the next page.
    """
    if as_of and reported:
        raise HTTPException(422, "Give either as_of or reported.")
    table = live.ranking(access, int(window), as_of, reported)
    following = offset + (limit or len(table))
    return table_response(table.iloc[offset:following], style, _page_headers(request, len(table), following))


@router.get("/attention", tags=["results"])
def attention(
    live: Served,
    access: Reader,
    chosen: Chosen,
    on: Annotated[Day | None, Query(description="A past day, judged on the records up to it.")] = None,
    style: Style = "json",
) -> Response:
    """What needs a person, the most urgent first: `plant`, `kind`, `since`, `message` and `urgent`."""
    day = on or live.workspace.today()
    if on is None and len(chosen) > 1:
        seen = live.fleet(access).plants
        return table_response(attention_table([seen[key] for key in chosen if key in seen], day), style)
    plants = read_plants(live.workspace, day, chosen)
    return table_response(attention_table([access.facts(plant) for plant in plants], day), style)


@router.get("/plants", tags=["plants"])
def plants(live: Served, access: Reader, chosen: Chosen, style: Style = "json") -> Response:
    """What each plant is, how far its records reach, and how its last run went."""
    return table_response(tables.plant_table(live.workspace, access, chosen), style)


@router.get("/plants/{plant}", tags=["plants"])
def plant(live: Served, access: Reader, plant: str) -> dict[str, Any]:
    """One row of the plants."""
    return as_rows(tables.plant_table(live.workspace, access, [open_plant(live, access, plant)]))[0]


@router.get("/daily", tags=["results"], responses=rows_like("daily"))
def daily(paging: Paging, chosen: Chosen) -> Response:
    """Days, by plant and date. `X-Total-Count` has their number, and `Link` the next page."""
    return paging.answer("daily", chosen)


@router.get("/monthly", tags=["results"], responses=rows_like("monthly"))
def monthly(paging: Paging, chosen: Chosen) -> Response:
    """Months, paged like the days."""
    return paging.answer("monthly", chosen)


@router.get("/plants/{plant}/daily", tags=["plants"], responses=rows_like("daily"))
def plant_daily(paging: Paging, access: Reader, plant: str) -> Response:
    """One plant's days."""
    return paging.answer("daily", [open_plant(paging.live, access, plant)])


@router.get("/plants/{plant}/monthly", tags=["plants"], responses=rows_like("monthly"))
def plant_monthly(paging: Paging, access: Reader, plant: str) -> Response:
    """One plant's months."""
    return paging.answer("monthly", [open_plant(paging.live, access, plant)])


@router.get("/plants/{plant}/explanation", tags=["plants"])
def explanation(
    live: Served, access: Reader, plant: str, day: Day | None = None, window: Annotated[int, Query(ge=1)] = 1
) -> dict[str, Any]:
    """The rules, KPIs, benchmarks, model and source values behind the grades of a day, or of the window up to it."""
    found = explain(live.workspace, open_plant(live, access, plant), day, window)
    return {name: as_rows(part) if isinstance(part, pd.DataFrame) else part for name, part in vars(found).items()}


def _list_items(path: str, table: str, description: str) -> None:
    def items(live: Served, chosen: Chosen, style: Style = "json") -> Response:
        return table_response(tables.plant_items(live.workspace, table, chosen), style)

    responses = rows_like(table)
    router.add_api_route(f"/{path}", items, name=path, description=description, tags=["results"], responses=responses)


_list_items("alerts", "alert", "Lasting rises in energy use. An open one has no `closed` day.")
_list_items("findings", "finding", "What the checks found in each plant's data.")
_list_items("scenarios", "scenario", "The faults that the rules diagnose at present.")
_list_items("applications", "application", "The solutions that were applied, and what they saved.")
_list_items("exclusions", "exclusion", "The periods that someone has excluded as wrong.")
_list_items("confirmations", "confirmation", "The suspect spells that someone has confirmed as true.")


@router.get("/lab-results", tags=["results"], name="lab-results", description="The same as `entries`.")
@router.get("/entries", tags=["results"], name="entries")
def list_entries(live: Served, chosen: Chosen, style: Style = "json") -> Response:
    """The lab results and meter values that operators entered, and whether each counts."""
    return table_response(entries.list_entries(live.workspace.limited_to(chosen)), style)


@router.get("/suspect", tags=["results"])
def suspect(live: Served, chosen: Chosen, style: Style = "json") -> Response:
    """The values that are set aside, each with its reason."""
    return table_response(tables.suspect_table(live.workspace, chosen), style)


@router.get("/solutions", tags=["results"], name="solutions")
def list_solutions(live: Served, access: Reader, scenario: Name | None = None, style: Style = "json") -> Response:
    """The solutions, for one scenario or all; those that saved most come first."""
    table = solution_frame(access.solutions(solutions.read_solutions(live.workspace, scenario)))
    return table_response(table.assign(scenarios=table["scenarios"].map(" ".join)) if style == "csv" else table, style)
