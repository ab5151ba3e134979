"""A workspace: a folder of plant definitions, with its settings, rules and database."""

import os
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo

from sk_dss import intake
from sk_dss.chain.measuring import cleaned
from sk_dss.config.base import listed, load, load_rules, read_toml, unknown, validate
from sk_dss.config.directive import Obligation
from sk_dss.config.gases import Factor, factors_for
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant
from sk_dss.config.rules import Benchmark, Block, Kpi
from sk_dss.config.settings import Settings
from sk_dss.findings import ConfigError, DataError
from sk_dss.kpi import Rulebook, compile_rulebook
from sk_dss.progress import Progress
from sk_dss.records import Records
from sk_dss.store import URL, Connection, entries, plants, rankings, sqlite_url
from sk_dss.store.database import Database
from sk_dss.store.upgrading import upgrade
from sk_dss.workspace.price_history import PriceHistory, with_past

DATABASE_VARIABLE = "SK_DSS_DATABASE_URL"


def load_settings(root: Path) -> Settings:
    """The settings of ``sk-dss.toml`` in ``root``, or the defaults."""
    path = root / "sk-dss.toml"
    return load(Settings, path) if path.exists() else Settings()


def load_rulebook(root: str | Path | None = None, benchmarks: str = "published") -> Rulebook:
    """The KPIs, benchmarks and rule blocks, checked.

    Parameters
    ----------
    root
        A workspace's folder, whose ``kpi_rules/`` add to the shipped rules or replace them.
    benchmarks
        The name of the set of benchmarks.

    Returns
    -------
    kpi.Rulebook
        Each benchmark names its source.
    """
    root = None if root is None else Path(root)
    kpis, blocks = load_rules(Kpi, "kpis", root), load_rules(Block, "blocks", root)
    return compile_rulebook(kpis, load_rules(Benchmark, "benchmarks", root), blocks, benchmarks)


def today_in(timezone: str) -> date:
    """The date in a time zone."""
    return datetime.now(ZoneInfo(timezone)).date()


def stored_records(connection: Connection, plant: Plant) -> Records:
    """A plant's records as the store has them, after the quality checks."""
    sources = plants.read_sources(connection, plant.id)
    read = intake.ingest(plant.sources, [], sources, timezone=plant.timezone, today=today_in(plant.timezone))
    return cleaned(read.records, plant, entries.read_entered(connection, plant.id))[0]


class Workspace:
    """A folder with ``plants/*.toml``. Each file is read when first needed, and once; ``reread`` sees edits.

    The database is that of ``database_url``, else that of SK_DSS_DATABASE_URL, else a SQLite file in the folder.
    Long queries, such as ``totals``, go through the plants by ``progress``: set it to ``tqdm`` to see a bar.
    """

    def __init__(self, root: str | Path = ".", database_url: str | URL | None = None) -> None:
        self.root = Path(root).resolve()
        self.database_url = database_url or os.environ.get(DATABASE_VARIABLE) or sqlite_url(self.root)
        self.progress: Progress = iter
        if not (self.root / "plants").is_dir():
            raise ConfigError(f"{self.root} is not a workspace: it has no folder plants/. `sk-dss init` makes one.")

    def __repr__(self) -> str:
        return f"Workspace({str(self.root)!r})"

    def reread(self) -> None:
        """Take up edits to the settings, rules and definitions."""
        for name, member in vars(Workspace).items():
            if isinstance(member, cached_property) and name != "database":
                vars(self).pop(name, None)

    @cached_property
    def settings(self) -> Settings:
        """Those of ``sk-dss.toml``, or the defaults."""
        return load_settings(self.root)

    @cached_property
    def rulebook(self) -> Rulebook:
        """KPIs, benchmarks and rule blocks, as the files have them."""
        return load_rulebook(self.root, self.settings.benchmarks)

    @cached_property
    def permits(self) -> dict[str, Permit]:
        """The effluent permits, by name."""
        return load_rules(Permit, "permits", self.root)

    @cached_property
    def obligations(self) -> tuple[Obligation, ...]:
        """The recast directive's milestones and audit dates."""
        return tuple(load_rules(Obligation, "directive", self.root).values())

    @cached_property
    def listed_factors(self) -> dict[str, Factor]:
        """The factors for greenhouse gases, by name, with those that the settings choose in their place."""
        listed_ones = load_rules(Factor, "gases", self.root)
        return factors_for(listed_ones, self.settings.gas_factors, self.root / "sk-dss.toml")

    def gas_factors(self, plant: Plant) -> dict[str, Factor]:
        """A plant's factors for greenhouse gases, by name."""
        return factors_for(self.listed_factors, plant.gas_factors, self.root / "plants" / f"{plant.id}.toml")

    @cached_property
    def definitions(self) -> dict[str, Plant | ConfigError]:
        """By id, each plant or what is wrong with its definition."""
        history, today = self.price_history, self.today()
        shared = with_past(self.settings, history.workspace, today)
        return {
            key: with_past(plant, history.plants.get(key), today, shared).inheriting(shared)
            if isinstance(plant, Plant)
            else plant
            for key, plant in self._written.items()
        }

    @cached_property
    def _written(self) -> dict[str, Plant | ConfigError]:
        """The definitions with only the prices that their own files give."""
        paths = sorted(path for path in self.root.glob("plants/*.toml") if not path.name.startswith("."))
        return {path.stem: self._define(path) for path in paths}

    @cached_property
    def price_history(self) -> PriceHistory:
        """The plain prices as the last run noted them."""
        return PriceHistory.read(self.root)

    def note_prices(self) -> None:
        """Note today's plain prices, so that the days up to now keep them when they are changed."""
        renewed = self.price_history.renewed(self.settings, self._written, self.today())
        if (renewed.workspace, renewed.plants) != (self.price_history.workspace, self.price_history.plants):
            renewed.write(self.root)
            self.price_history = renewed

    @cached_property
    def plants(self) -> dict[str, Plant]:
        """The plants whose definitions are valid, by id."""
        return {key: plant for key, plant in self.definitions.items() if isinstance(plant, Plant)}

    @cached_property
    def database(self) -> Database:
        """The database, made or migrated if need be."""
        database = Database(self.database_url)
        upgrade(database)
        return database

    def has_database(self) -> bool:
        """Whether there is a database already, which using it would otherwise make."""
        path = Database(self.database_url).path
        return path is None or path.exists()

    def today(self) -> date:
        """The date in the workspace's time zone."""
        return today_in(self.settings.timezone)

    def plant(self, plant: str) -> Plant:
        """The plant with this id."""
        if not isinstance(plant, str):
            raise ConfigError(f"a plant is named by its id, as text, not by a {type(plant).__name__}")
        if plant not in self.definitions:
            raise ConfigError(unknown("plant", plant, list(self.definitions)))
        if isinstance(definition := self.definitions[plant], ConfigError):
            raise definition
        return definition

    def chosen(self, only: Iterable[str] = ()) -> list[str]:
        """The ids of ``only`` some plants, or of one, checked; by default those of all."""
        return list(dict.fromkeys(self.plant(plant).id for plant in listed(only))) or list(self.definitions)

    def limited_to(self, plants: Iterable[str]) -> "Workspace":
        """The workspace with these plants alone, for reading. Whatever it is asked, it knows of no other plant."""
        limited = copy(self)
        limited.definitions = {key: self.definitions[key] for key in plants}
        limited.plants = {key: self.plants[key] for key in limited.definitions if key in self.plants}
        limited.database = self.database
        return limited

    def shared_sources(self, chosen: Iterable[str]) -> intake.SharedSources:
        """For one pass over these plants' sources."""
        return intake.SharedSources(each for key in chosen if key in self.plants for each in self.plants[key].sources)

    def records(self, plant: str) -> Records:
        """A plant's measured values as the last run stored them, without those set aside. ``.days`` is the frame."""
        definition = self.plant(plant)
        with self.database.reading() as connection:
            if plants.read_summary(connection, plant) is None:
                raise DataError(f"{plant} has no stored records yet: `sk-dss run` reads them")
            return stored_records(connection, definition)

    def rules_in_force(self, connection: Connection) -> Rulebook:
        """The rulebook, with the fleet's frozen quartiles where the settings choose them."""
        frozen = rankings.read_fleet_benchmark(connection) if self.settings.benchmarks == "fleet" else None
        if frozen is None:
            return self.rulebook
        return replace(self.rulebook, benchmarks=(*self.rulebook.benchmarks, frozen))

    def _define(self, path: Path) -> Plant | ConfigError:
        defaults = {"name": path.stem, "timezone": self.settings.timezone, "language": self.settings.language}
        permits = list(self.permits)
        try:
            written = read_toml(path)
            if "id" in written:
                raise ConfigError(f"{path}: id: a plant's id is the name of its file; remove this key")
            plant = validate(Plant, defaults | written | {"id": path.stem}, path)
            if not (plant.sources or plant.by_hand):
                raise ConfigError(
                    f"{path}: source: add a [[source]] table that says where the records are, or by_hand = true"
                )
            if plant.permit not in permits:
                raise ConfigError(f"{path}: permit: {unknown('permit', plant.permit, permits)}")
            if plant.gas_factors:
                self.gas_factors(plant)
        except ConfigError as error:
            return error
        return plant
