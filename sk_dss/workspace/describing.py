"""Setting the region, the tariff and the like in plants' definitions."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from sk_dss import intake
from sk_dss.config.base import read_toml, unknown, validate
from sk_dss.config.gases import factors_for
from sk_dss.config.plant import Plant, id_for
from sk_dss.config.prices import PRICES, Prices, changed
from sk_dss.config.sources import FileSource
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.glossary import lookup, metered_pumps
from sk_dss.reports.files import write_atomically
from sk_dss.workspace.definitions import with_keys, with_values
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.price_history import as_written, with_past
from sk_dss.workspace.remapping import read_sources

_TEXTS = ("name", "region", "process", "permit")


@dataclass(frozen=True)
class Described:
    """The keys set, by plant; the table's rows that fit no single plant; and what was left unread in it."""

    keys: dict[str, dict[str, Any]]
    unmatched: list[str]
    findings: tuple[Finding, ...]


def describe_plants(
    workspace: Workspace,
    table: Path | None = None,
    for_all: Mapping[str, Any] | None = None,
    columns: Mapping[str, Any] | None = None,
    source: Mapping[str, Any] | None = None,
    since: date | None = None,
) -> Described:
    """Write the keys ``for_all`` into every definition, and over them those of a ``table`` with a row for each plant.

    A row finds its plant by id or by name, and a blank cell sets nothing. If any value is wrong, no file is changed.
    A new price holds ``since`` a day, as in ``set_keys``.
    """
    keys = {plant: _typed(for_all or {}) for plant in workspace.definitions}
    unmatched, findings = [], tuple[Finding, ...]()
    if table:
        rows, findings = intake.read_plants(table, columns, source)
        rows = rows.set_index("plant").filter(list(Plant.model_fields))
        if rows.columns.empty:
            raise DataError(f"{table}: has no column for a name, region, process, treatment, capacity or tariff")
        called: dict[str, set[str]] = {}
        for plant in workspace.plants.values():
            for name in (plant.id, plant.name):
                called.setdefault(id_for(name), set()).add(plant.id)
        for label, row in rows.astype(object).iterrows():
            if len(found := {label} if label in keys else called.get(id_for(label), set())) == 1:
                keys[min(found)] |= row.dropna().to_dict()
            else:
                unmatched.append(f"several plants are called '{label}'" if found else unknown("plant", label, [*keys]))
    keys = {plant: own for plant, own in keys.items() if own}
    return Described(_write(workspace, keys, since), unmatched, findings)


def set_keys(
    workspace: Workspace, plants: Sequence[str], keys: Mapping[str, Any], since: date | None = None
) -> dict[str, dict[str, Any]]:
    """Write the keys into these plants' definitions, or into none if any is wrong. Returns what each plant got.

    A key may lead into a table, as ``pumps.inlet.head_m`` does, and ``pumps.*.head_m`` is for each pump. An empty
    text removes a key. A price that replaces another holds ``since`` a day, by default today. A plant's first price
    holds on all days.
    """
    for plant in plants:
        if plant not in workspace.definitions:
            raise ConfigError(unknown("plant", plant, list(workspace.definitions)))
    return _write(workspace, dict.fromkeys(plants, _typed(keys)), since)


def _typed(keys: Mapping[str, Any]) -> dict[str, Any]:
    """The keys as a definition needs them. On a command line, 12 may be a region, and a list may lack its brackets."""
    typed: dict[str, Any] = {}
    for key, value in keys.items():
        top = key.partition(".")[0]
        if top == "id":
            raise ConfigError("a plant's id is the name of its file: `sk-dss plant rename` changes it")
        if top not in Plant.model_fields and lookup(top):
            raise ConfigError(f"{key} is a variable: set the columns of one plant at a time, and apart from other keys")
        if top not in Plant.model_fields and top in ("source", *FileSource.model_fields):
            raise ConfigError(
                f"{key} belongs to a source. Edit the definition, or give --source to "
                "`sk-dss plant add FILE --to ID --replace`"
            )
        if top not in Plant.model_fields:
            raise ConfigError(unknown("key", top, list(Plant.model_fields)))
        if top == "added":
            raise ConfigError("added is the time at which `sk-dss plant add` wrote the definition, and is not set")
        if isinstance(value, str) and re.fullmatch(r"\d+,\d+", value) and key not in _TEXTS:
            raise ConfigError(
                f"{key}: write {value} with a decimal point and no mark for thousands, like 0.21 or 12000"
            )
        if value == "":
            typed[key] = None
        elif key in _TEXTS and type(value) in (int, float):
            typed[key] = str(value)
        elif key in ("recipients", "stage_meters") and isinstance(value, str):
            typed[key] = [each.strip() for each in value.split(",")]
        else:
            typed[key] = value
    return typed


def _write(
    workspace: Workspace, keys: Mapping[str, Mapping[str, Any]], since: date | None
) -> dict[str, dict[str, Any]]:
    """Set each plant's keys, and return them as written. A definition that is wrong now will do, if they mend it."""
    if since and not any(name in PRICES and _is_number(value) for own in keys.values() for name, value in own.items()):
        raise ConfigError("--from gives the first day of a price or a grid factor, such as tariff_per_kwh=0.25")
    texts, written = {}, {}
    for key, own in keys.items():
        path = workspace.root / "plants" / f"{key}.toml"
        former = read_toml(path)
        own = _for_each_pump(workspace, key, own)
        wanted = with_values(former, own)
        plant = validate(Plant, {"id": key, "name": key} | wanted, f"cannot set for {key}")
        if plant.permit not in workspace.permits:
            raise ConfigError(unknown("permit", plant.permit, list(workspace.permits)))
        factors_for(workspace.listed_factors, plant.gas_factors, f"cannot set for {key}")
        prices = [name for name in own if name in PRICES and _is_number(own[name])]
        written[key] = {**own, **{name: _dated(workspace, key, name, former, own[name], since) for name in prices}}
        texts[path] = with_keys(path, path.read_text(encoding="utf-8-sig"), written[key])
    for path, text in texts.items():
        write_atomically(path, text.encode())
    return written


def _for_each_pump(workspace: Workspace, plant: str, keys: Mapping[str, Any]) -> Mapping[str, Any]:
    """The keys, with one for each metered pump in place of such as ``pumps.*.head_m``."""
    if not any(key.startswith("pumps.*.") for key in keys):
        return keys
    pumps, spelt_out = metered_pumps(read_sources(workspace, workspace.plant(plant)).records.days.columns), {}
    for key, value in keys.items():
        if not key.startswith("pumps.*."):
            spelt_out[key] = value
        elif pumps:
            spelt_out |= {key.replace("*", pump, 1): value for pump in pumps}
        else:
            raise ConfigError(f"{plant} has no pump with a meter, such as pump_p1_kwh")
    return spelt_out


def _is_number(value: object) -> bool:
    return isinstance(value, int | float)


def _dated(
    workspace: Workspace, plant: str, key: str, definition: Mapping[str, Any], value: float, since: date | None
) -> Any:
    """What to write for a new price, so that the days before it keep the price that they had."""
    noted, today = workspace.price_history.plants.get(plant), workspace.today()
    try:
        written = validate(Prices, {key: definition.get(key)}, key)
        former = getattr(with_past(written, noted, today, workspace.settings), key)
    except ConfigError:  # a wrong value has priced no day
        former = getattr(noted, key, None)
    if since is None and (former == value or (former is None and getattr(workspace.settings, key) is None)):
        return value
    return as_written(changed(former, value, since or today))
