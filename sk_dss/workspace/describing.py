"""Setting the region, the tariff and the like in many plants' definitions at once."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from sk_dss import intake
from sk_dss.config.base import unknown, validate
from sk_dss.config.plant import Plant, id_for
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.reports.files import write_atomically
from sk_dss.workspace.folder import Workspace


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
) -> Described:
    """Write the keys ``for_all`` into every definition, and over them those of a ``table`` with a row for each plant.

    A row finds its plant by id or by name, and a blank cell sets nothing. If any value is wrong, no file is changed.
    """
    if "id" in (for_all or {}):
        raise ConfigError("a plant's id is the name of its file: `sk-dss plant rename` changes it")
    keys = {plant: dict(for_all or {}) for plant in workspace.definitions}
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
    paths = {plant: workspace.root / "plants" / f"{plant}.toml" for plant in keys}
    texts = {path: _with_keys(workspace, path, keys[plant]) for plant, path in paths.items()}
    for path, text in texts.items():
        write_atomically(path, text.encode())
    return Described(keys, unmatched, findings)


def _with_keys(workspace: Workspace, path: Path, keys: dict[str, Any]) -> str:
    """A definition's text with these top-level keys, and all else as its author wrote it."""
    workspace.plant(path.stem)
    text = path.read_text(encoding="utf-8-sig")
    wanted = tomllib.loads(text) | keys
    plant = validate(Plant, {"id": path.stem, "name": path.stem} | wanted, f"cannot set for {path.stem}")
    if plant.permit not in workspace.permits:
        raise ConfigError(unknown("permit", plant.permit, list(workspace.permits)))
    # tomlkit would put a new key between the first table and the comments that lead to it, so it gets the head alone.
    end = re.search(r"(?m)(?:^[ \t]*(?:#.*)?\n)*^[ \t]*\[", text)
    head, tables = (text[: end.start()], text[end.start() :]) if end else (text, "")
    with suppress(ValueError):  # as both libraries' errors of syntax are
        document = tomlkit.parse(head)
        document.update(keys)
        if tomllib.loads(edited := document.as_string() + tables) == wanted:
            return edited
    raise ConfigError(f"{path}: {', '.join(keys)} cannot be set without disturbing the rest; edit this file by hand")
