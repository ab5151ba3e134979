"""Adding a plant to a workspace that is open."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sk_dss.findings import ConfigError
from sk_dss.jobs import connect
from sk_dss.jobs.workspace import Workspace


def add_plant(
    workspace: Workspace,
    file: str | Path,
    *,
    plant_id: str | None = None,
    name: str | None = None,
    timezone: str | None = None,
    source: Mapping[str, Any] | None = None,
) -> connect.AddedPlant:
    """Define a plant from its export, which stays where it is and is read again by each run.

    The id is by default made from the name, or from the file's. ``source`` holds further keys of the ``[[source]]``
    table, such as ``{"columns": {"flow_m3": "Q"}}``. A definition that exists is never replaced.
    """
    if not isinstance(file, str | Path):
        raise ConfigError(f"each run reads a plant's file again, so save the {type(file).__name__} and give its path")
    added = connect.add_plant(
        workspace.root, Path(file).expanduser(), plant_id=plant_id, name=name, timezone=timezone, source=source
    )
    workspace.reread()
    return added
