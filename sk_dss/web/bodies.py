"""The bodies of the API's requests and answers."""

from datetime import date
from typing import Annotated, Any, Literal

import pandas as pd
from fastapi import Query, Response
from pydantic import BaseModel, ConfigDict, Field, StrictFloat

from sk_dss.reports.files import XLSX
from sk_dss.reports.tables import as_text
from sk_dss.serial import to_json
from sk_dss.store.listing import column_types
from sk_dss.store.shown import Slice

Style = Annotated[Literal["json", "csv"], Query(alias="format")]
Day = Annotated[date, Field(ge=date(1900, 1, 1), le=date(2999, 12, 31))]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]*$")]

_TYPES: dict[object, dict[str, str]] = {
    float: {"type": "number"},
    int: {"type": "integer"},
    bool: {"type": "boolean"},
    date: {"type": "string", "format": "date"},
}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class LabResult(_Body):
    """A result for the ``day`` on which the sample was taken, in the unit that the variable's name gives.

    With ``below_limit``, the value is a detection limit. A ``confirmed`` result is never set aside as suspect.
    """

    day: Day
    variable: Name = Field(examples=["cod_in_mg_l"])
    value: float
    below_limit: bool = False
    confirmed: bool = False


class Sheet(_Body):
    """A day's lab results and meter values by variable, each a number or text such as "<3". All are saved, or none.

    With ``counters``, the meters' values are running counts. Without ``replace``, a variable for which another value
    was entered that day gets the answer 409. ``confirmed`` values are never set aside as suspect.
    """

    day: Day
    values: dict[Name, StrictFloat | Name] = Field(examples=[{"cod_in_mg_l": 612.5, "bod_out_mg_l": "<3"}])
    counters: bool = False
    replace: bool = False
    confirmed: bool = False


class Exclusion(_Body):
    """That a variable's values from the ``first`` day to the ``last`` are wrong, and why."""

    variable: Name = Field(examples=["energy_kwh"])
    first: Day
    last: Day
    reason: str


class Confirmation(_Body):
    """That the suspect values of a variable, in the spell that holds ``day``, are true."""

    variable: Name = Field(examples=["energy_kwh"])
    day: Day


class NewSolution(_Body):
    """Something that helped. Every plant in one of its ``scenarios`` will see its title and text."""

    title: str
    text: str
    scenarios: list[Name] = Field(min_length=1, max_length=50, examples=[["over_aerating"]])


class Application(_Body):
    """That a plant applied a solution on a day, perhaps ``instead_of`` one that was recorded by mistake."""

    solution: Name
    day: Day
    instead_of: Day | None = None


class Saving(BaseModel):
    """What a solution has saved so far, with its 90 % range. It is ``claimed`` only if that range is above zero."""

    model_config = ConfigDict(from_attributes=True)

    message: str
    claimed: bool
    days: int
    share: float | None
    share_low: float | None
    share_high: float | None
    kwh_per_year: float | None
    kwh_per_year_low: float | None
    kwh_per_year_high: float | None
    stage: str | None
    stage_share: float | None
    stage_share_low: float | None
    stage_share_high: float | None


def table_response(table: pd.DataFrame, style: str, headers: dict[str, str] | None = None) -> Response:
    """A table as an array of JSON objects or as CSV, just as the commands print it."""
    return Response(as_text(table, style), 200, headers, "text/csv" if style == "csv" else "application/json")


def slice_response(found: Slice, style: str, headers: dict[str, str]) -> Response:
    """Like ``table_response``, for a page of rows."""
    if style == "csv":
        return table_response(pd.DataFrame(found.cells), style, headers)
    rows = [dict(zip(found.cells, row, strict=True)) for row in zip(*found.cells.values(), strict=True)]
    return Response(to_json(rows), 200, headers, "application/json")


def workbook_response(book: bytes, label: object) -> Response:
    """A workbook to download, with a ``label`` such as its day in its name."""
    return Response(book, 200, {"Content-Disposition": f'attachment; filename="sk-dss-{label}.xlsx"'}, XLSX)


def rows_like(table: str, *without: str) -> dict[int | str, dict[str, Any]]:
    """OpenAPI's description of an answer with a stored table's columns."""
    properties = {}
    for name, python_type in column_types(table).items():
        if name not in without:
            kind = _TYPES.get(python_type, {"type": "string"})
            properties[name] = kind | {"type": [kind["type"], "null"]}
    rows = {"type": "array", "items": {"type": "object", "properties": properties}}
    return {200: {"content": {"application/json": {"schema": rows}, "text/csv": {}}}}
