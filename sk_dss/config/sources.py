"""Where a plant's records are, how their columns map to the glossary, and which periods are true or false.

A ``[[source]]`` table is of one kind, which the key ``path``, ``url`` or ``query`` tells.
"""

from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self, TypeAlias
from urllib.parse import urlsplit

from pydantic import Discriminator, Field, StrictInt, Tag, field_validator, model_validator

from sk_dss.config.base import Model, TimeZone, unknown, validate
from sk_dss.glossary import BILLED, VARIABLES, lookup

DateOrder = Literal["dmy", "mdy", "ymd"]
Kind = Literal["total", "counter", "bill", "month"]
Reference = str | Annotated[StrictInt, Field(ge=1)]
"""A column's header, or its position from 1."""

ROLES = ("date", "start", "parameter", "value", "unit")
"""Columns that arrange a table: the day, a bill's first day, and the three of the long format."""

PLANT_FIELDS = ("plant", "name", "region", "process", "treatment", "capacity_m3_d", "lift_m", "tariff_per_kwh")
"""Columns that describe a plant, in a table with a row for each."""


def _is_web_address(url: str) -> bool:
    try:
        return urlsplit(url).scheme in ("http", "https")
    except ValueError:  # whose text would quote the address
        return False


class Column(Model):
    """Where one variable is. A header, a position or a list of them may stand for the whole table."""

    column: tuple[Reference, ...] = ()
    """A header or a position from 1. Several are added up. With none, the header is recognised as usual."""
    unit: str | None = None
    """The column's unit. It outranks the one in the file."""
    instead_of: str | None = None
    """The wrong unit that the file states. With it, there is no warning that ``unit`` overrules that one."""
    factor: float = 1.0
    """Multiplies the values, on top of the unit."""
    kind: Kind | None = None
    """Each row's own amount or rate (the default), a running count, a period's total, or a calendar month's."""
    start: date | None = Field(None, alias="from")
    """The first day on which this entry holds."""
    until: date | None = None
    """The last day on which it holds."""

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
        if self.instead_of and not self.unit:
            raise ValueError("instead_of needs the true unit beside it")
        if self.factor == 0:
            raise ValueError("factor must not be 0")
        return self


class ReadingOptions(Model):
    """How to read a table, wherever it is. Each kind of source adds the keys that say where."""

    place_key: ClassVar[str] = ""
    """The key that says where a source of this kind is, and so tells the kind."""

    name: str | None = Field(None, min_length=1, max_length=200)
    """The name under which its history is kept. By default its place."""
    forget: tuple[str, ...] = ()
    """Former sources whose stored days are not to be used."""

    sheet: Reference | None = None
    """A name, a position from 1, or "*" for all. By default the first with a table, or all that belong together."""
    records: str | None = None
    """Where the rows are in JSON, such as "data.rows"."""
    encoding: str | None = None
    """Overrules the encoding that is detected, as in "cp1250"."""
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """Overrules the mark between cells."""
    header_row: int | None = Field(None, ge=0, le=1_000)
    """The header's row, counted from 1. With 0 there is none."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    date_order: DateOrder | None = None
    """The order of day, month and year."""
    timezone: TimeZone | None = None
    """The logger's clock, if it is not the plant's."""
    stamp: Literal["start", "end"] = "start"
    """Whether a time opens or closes its interval. By default it opens it, unless the file shows otherwise."""
    where: dict[str, str | int] = Field(default_factory=dict)
    """Keeps only the rows with these values, as in ``{ Plant = "Riverside" }``."""

    columns: dict[str, tuple[Column, ...]] = Field(default_factory=dict)
    """Where each variable is. So too for the columns ``date``, ``start``, ``parameter``, ``value`` and ``unit``."""
    ignore: tuple[Reference, ...] = ()
    """Columns not to recognise."""

    @field_validator("columns", mode="before")
    @classmethod
    def _written_out(cls, columns: Any) -> Any:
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

    @model_validator(mode="before")
    @classmethod
    def _keys_of_one_kind(cls, keys: Any) -> Any:
        """Refuse the keys of another kind of source, and say which kind they belong to."""
        if not isinstance(keys, dict):
            return keys
        places = [kind.place_key for kind in _KINDS]
        if sum(keys.get(place) is not None for place in places) > 1:
            raise ValueError(f"give only one of {', '.join(places[:-1])} and {places[-1]}")
        for key in keys:
            if key in cls.model_fields:
                continue
            owners = [kind.place_key for kind in _KINDS if key in kind.model_fields]
            if not owners:
                raise ValueError(unknown("key", key, [name for kind in _KINDS for name in kind.model_fields]))
            if keys[key] is not None:
                raise ValueError(f"{key} goes with {' or '.join(owners)}")
        return {key: value for key, value in keys.items() if key in cls.model_fields}

    def entry(self, role: str) -> Column:
        """What the definition says of a column such as the ``date`` or the ``capacity_m3_d``, which may be nothing."""
        return (self.columns.get(role) or [Column()])[0]

    def references(self, role: str) -> tuple[Reference, ...]:
        """The columns named for a role such as ``date``; none if the definition leaves it to the headers."""
        return self.entry(role).column if role in self.columns else ()


class FileSource(ReadingOptions):
    """A file, or the files that match a glob."""

    place_key = "path"

    path: str = Field(min_length=1)
    """A file or a glob, relative to the workspace."""
    timeout_s: float = Field(30.0, gt=0, le=3_600)
    """The time for reading all its files, which a network share that hangs would otherwise take for ever."""

    @model_validator(mode="after")
    def _not_an_address(self) -> Self:
        if "://" in self.path:
            raise ValueError("an address goes under url or database, not under path")
        return self


class RemoteSource(ReadingOptions):
    """What the sources on other machines share: they are asked for recent days only, and may be slow to answer."""

    look_back_days: int = Field(60, ge=0, le=36_500)
    """Later runs ask from this many days before the last known day, so that late results arrive."""
    timeout_s: float = Field(30.0, gt=0, le=3_600)
    """The time for the whole fetch: connecting, the query, all pages and all tries."""


class WebSource(RemoteSource):
    """A file or JSON at a web address."""

    place_key = "url"

    url: str = Field(repr=False)
    """The address. ``{since}`` and ``{today}`` are filled in as 2024-03-14."""
    token_env: str | None = Field(None, repr=False)
    """The name of the environment variable that holds a bearer token."""

    @model_validator(mode="after")
    def _well_formed(self) -> Self:
        if not _is_web_address(self.url):
            raise ValueError("url must start with https:// or http://, and be well formed")
        return self


class QuerySource(RemoteSource):
    """The rows that a query gives on a database."""

    place_key = "query"

    query: str = Field(repr=False)
    """A SELECT or a WITH, in which ``:since`` is the first day wanted."""
    database: str | None = Field(None, repr=False)
    """The database's URL, if it has no password."""
    database_env: str | None = Field(None, repr=False)
    """The name of the environment variable that holds the database's URL."""

    @model_validator(mode="after")
    def _one_database(self) -> Self:
        if (self.database is None) == (self.database_env is None):
            raise ValueError("a query goes with one of database and database_env")
        return self


def _kind_of(source: object) -> type[ReadingOptions]:
    """The kind of a source, or of the one that a ``[[source]]`` table describes."""
    for kind in _KINDS:
        if isinstance(source, kind) or (isinstance(source, dict) and source.get(kind.place_key) is not None):
            return kind
    return ReadingOptions


def _tag_of(source: object) -> str:
    return f"<{_kind_of(source).__name__}>"  # in angle brackets, so that `validate` leaves it out of its messages


_KINDS = (FileSource, WebSource, QuerySource)
Source: TypeAlias = Annotated[
    Annotated[FileSource, Tag("<FileSource>")]
    | Annotated[WebSource, Tag("<WebSource>")]
    | Annotated[QuerySource, Tag("<QuerySource>")]
    | Annotated[ReadingOptions, Tag("<ReadingOptions>")],
    Discriminator(_tag_of),
]
"""A source of any kind. With no place, it is only the options for a table that is handed over, as to ``assess``."""


def parse_source(keys: object, where: object = "source") -> Source:
    """The source that the keys of a ``[[source]]`` table describe, or a ConfigError that starts with ``where``."""
    return validate(_kind_of(keys), keys, where)


class _Period(Model):
    """The days from ``start`` to ``until`` inclusive, for the named variables or else for all."""

    start: date = Field(alias="from")
    """The first day."""
    until: date
    """The last day."""
    variables: tuple[str, ...] = ()
    """The variables concerned. By default all."""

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
    """A period to disregard. A bill that touches it is left out whole."""

    reason: str = Field(min_length=1)
    """Why its values are wrong."""


class Confirmation(_Period):
    """A period whose values are true. A suspect spell that it touches counts as a whole, also as it goes on."""

    reason: str = ""
    """Why they are true."""
