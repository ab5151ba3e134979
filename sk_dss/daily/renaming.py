"""Giving a plant another id."""

from sk_dss import intake
from sk_dss.config.base import unknown
from sk_dss.config.plant import require_id
from sk_dss.daily.job import RunResult, run
from sk_dss.findings import ConfigError
from sk_dss.store import identities, plants
from sk_dss.store.lock import run_lock
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.identity import reconcile


def rename_plant(workspace: Workspace, old: str, new: str) -> RunResult:
    """Move a plant's definition, history, models and rankings to a new id, and bring the reports up to date.

    It also joins a stored plant that has no definition, ``old``, to the defined plant ``new``. That mends a definition
    that was renamed by hand, and a backup from before a renaming.
    """
    require_id(new)
    before, after = (workspace.root / "plants" / f"{plant}.toml" for plant in (old, new))
    with run_lock(workspace.database):
        if old in workspace.definitions:
            if new in workspace.definitions or (after.exists() and not after.samefile(before)):
                raise ConfigError(f"a plant called '{new}' exists already")  # Windows and macOS ignore capitals
            reconcile(workspace)
        with workspace.database.writing() as connection:
            stored = plants.read_plants(connection)
            if old in workspace.definitions:
                if new in stored:
                    raise ConfigError(f"a removed plant called '{new}' has stored results; choose another id")
                identities.rename(connection, old, new)
                _pass_on_prices(workspace, old, new)
                before.rename(after)
            elif old in stored and new in workspace.definitions:
                identities.merge(connection, old, new, intake.joined_states)
                identities.register(connection, list(workspace.definitions), {new: workspace.plant(new).added})
                _pass_on_prices(workspace, old, new)
            else:
                raise ConfigError(unknown("plant", old, [*workspace.definitions, *stored]))
    return run(Workspace(workspace.root, workspace.database_url), [new])


def _pass_on_prices(workspace: Workspace, old: str, new: str) -> None:
    """Both ids have the past prices until the next run, so a renaming that is cut short loses none."""
    if old in (noted := workspace.price_history).plants:
        noted.model_copy(update={"plants": noted.plants | {new: noted.plants[old]}}).write(workspace.root)
