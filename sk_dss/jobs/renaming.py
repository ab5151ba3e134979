"""Giving a plant another id."""

from sk_dss.config.base import unknown
from sk_dss.config.plant import require_id
from sk_dss.findings import ConfigError
from sk_dss.jobs.daily import RunResult, run
from sk_dss.jobs.workspace import Workspace
from sk_dss.store import plants
from sk_dss.store.lock import run_lock


def rename_plant(workspace: Workspace, old: str, new: str) -> RunResult:
    """Move a plant's definition, history, models and rankings to a new id, and bring the reports up to date.

    It also mends a definition that was renamed by hand, as long as nothing has been stored under the new id.
    """
    require_id(new)
    before, after = (workspace.root / "plants" / f"{plant}.toml" for plant in (old, new))
    with run_lock(workspace.database), workspace.database.writing() as connection:
        stored = plants.plant_rows(connection)
        if old not in workspace.definitions and not (old in stored and new in workspace.definitions):
            raise ConfigError(unknown("plant", old, list(workspace.definitions)))
        if new in stored or (old in workspace.definitions and new in workspace.definitions):
            raise ConfigError(f"a plant called '{new}' exists already, or has stored results")
        if old in workspace.definitions and after.exists() and not after.samefile(before):
            raise ConfigError(f"{after} exists already")  # in other capitals, which Windows and macOS ignore
        plants.rename(connection, old, new)
        if old in workspace.definitions:
            before.rename(after)
    return run(Workspace(workspace.root, workspace.database_url), [new])
