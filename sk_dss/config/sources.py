"""Where a plant's records are, how their columns map to the glossary, and which periods are true or false."""

from datetime import date
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, StrictInt, field_validator, model_validator

from sk_dss.config.base import Model, TimeZone, unknown
from sk_dss.glossary import BILLED, VARIABLES, lookup

DateOrder = Literal["dmy", "mdy", "ymd"]
Kind = Literal["total", "counter", "bill", "month"]
Reference = str | Annotated[StrictInt, Field(ge=1)]
"""A column's header, or its position from 1."""

ROLES = ("date", "start", "parameter", "value", "unit")
"""Columns that arrange a table: the day, a bill's first day, and the three of the long format."""

PLANT_FIELDS = ("plant", "name", "region", "process", "treatment", "capacity_m3_d", "tariff_per_kwh")
"""Columns that describe a plant, in a table with a row for each."""


def _is_web_address(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https")
    except ValueError:  # whose text would quote the address
        return False


class Column(Model):
    """Where one variable is. Several columns are summed; with none, the header is recognised as usual."""

    column: tuple[Reference, ...] = ()
    unit: str | None = None
    factor: float = 1.0
    kind: Kind | None = None
    start: date | None = Field(None, alias="from")
    until: date | None = None

    @field_validator("column", mode="before")
    @classmethod
    def _several(cls, value: Any) -> Any:
        if value == []:
            raise ValueError("name a column, or leave the key out")
        return value if isinstance(value, list | tuple) else (value,)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.start and self.until and self.until < self.start:
            raise ValueError("until is before from")
        if self.factor == 0:
            raise ValueError("factor must not be 0")
        return self


class Source(Model):
    """A file or glob, a web address or a query, with what is needed to read it. See docs/connecting.md."""

    path: str | None = Field(None, min_length=1)
    url: str | None = Field(None, repr=False)
    query: str | None = Field(None, repr=False)
    name: str | None = Field(None, min_length=1, max_length=200)
    forget: tuple[str, ...] = ()

    database: str | None = Field(None, repr=False)
    database_env: str | None = Field(None, repr=False)
    look_back_days: int = Field(60, ge=0, le=36_500)
    token_env: str | None = Field(None, repr=False)
    timeout_s: float = Field(30, gt=0, le=3_600)

    sheet: Reference | None = None
    records: str | None = None
    encoding: str | None = None
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    header_row: int | None = Field(None, ge=0, le=1_000)
    decimal: Literal[".", ","] | None = None
    date_order: DateOrder | None = None
    timezone: TimeZone | None = None
    stamp: Literal["start", "end"] = "start"
    where: dict[str, str | int] = Field(default_factory=dict)

    columns: dict[str, tuple[Column, ...]] = Field(default_factory=dict)
    ignore: tuple[Reference, ...] = ()

    @field_validator("columns", mode="before")
    @classmethod
    def _spelt_out(cls, columns: Any) -> Any:
        """Expand the short forms: a header, a position or a list of them, and a single table."""
        if not isinstance(columns, dict):
            return columns

        def expand(value: Any) -> Any:
            if isinstance(value, dict | Column):
                return [value]
            if isinstance(value, list | tuple) and any(isinstance(item, dict | Column) for item in value):
                return value
            return [{"column": value}]

        return {name: expand(value) for name, value in columns.items()}

    @field_validator("columns")
    @classmethod
    def _known_variables(cls, columns: dict[str, tuple[Column, ...]]) -> dict[str, tuple[Column, ...]]:
        for name, entries in columns.items():
            variable = lookup(name)
            if variable is None and name not in ROLES + PLANT_FIELDS:
                raise ValueError(unknown("variable", name, [*VARIABLES, *ROLES]))
            if name in ROLES and not entries[0].column:
                raise ValueError(f"{name} needs a column")
            for kind in {entry.kind for entry in entries} - {None}:
                if variable is None or variable.daily != "total" or (kind in ("bill", "month") and name not in BILLED):
                    raise ValueError(f"{name} cannot be of the kind '{kind}'")
        return columns

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"unknown encoding '{encoding}'; write it like cp1250 or gbk") from None
        return encoding

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(place is not None for place in (self.path, self.url, self.query)) > 1:
            raise ValueError("give only one of path, url and query")
        if (self.query is not None) != ((self.database is None) != (self.database_env is None)):
            raise ValueError("a query goes with one of database and database_env")
        if self.url is not None and not _is_web_address(self.url):
            raise ValueError("url must start with https:// or http://, and be well formed")
        if self.path is not None and "://" in self.path:
            raise ValueError("an address goes under url or database, not under path")
        return self

    def entry(self, role: str) -> Column:
        """What the definition says of a column such as the ``date`` or the ``capacity_m3_d``, which may be nothing."""
        return (self.columns.get(role) or [Column()])[0]

    def references(self, role: str) -> tuple[Reference, ...]:
        """The columns named for a role such as ``date``; none if the definition leaves it to the headers."""
        return self.entry(role).column if role in self.columns else ()


class _Period(Model):
    """The days from ``start`` to ``until`` inclusive, for the named variables or else for all."""

    start: date = Field(alias="from")
    until: date
    variables: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.until < self.start:
            raise ValueError("until is before from")
        for name in self.variables:
            if lookup(name) is None:
                raise ValueError(unknown("variable", name, list(VARIABLES)))
        return self

    def covers(self, variable: str) -> bool:
        """Whether the period is about this variable."""
        return not self.variables or variable in self.variables

    def touches(self, variable: str, first: date, last: date) -> bool:
        """Whether the period is about this variable, and has a day from ``first`` to ``last``."""
        return self.covers(variable) and self.start <= last and first <= self.until


class Exclusion(_Period):
    """A period to disregard."""

    reason: str = Field(min_length=1)


class Confirmation(_Period):
    """A period whose values are true. A suspect spell that it touches counts as a whole, also as it goes on."""

    reason: str = ""
