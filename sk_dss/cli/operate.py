"""Commands for running unattended: schedule, status and db."""

import signal
from pathlib import Path

import click

from sk_dss.cli.common import FILE, OUTPUT, format_option, open_workspace, progress, show, tell, tell_findings


@click.command()
@click.pass_context
def schedule(ctx: click.Context) -> None:
    """Run, retrain, back up and report at the scheduled times, first catching up, until stopped."""
    # Being told to stop is no failure, even while starting up.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from sk_dss.service.schedule import run_schedule

        run_schedule(ctx.obj, json_logs=ctx.find_root().params["log_format"] == "json")
    except KeyboardInterrupt:
        pass
    finally:
        signal.signal(signal.SIGTERM, previous)


@click.command()
@format_option
def status(style: str) -> None:
    """Show the last runs, what needs attention, and each plant's freshness, model and open findings.

    Exits with 0 if all is well, 1 if a run failed or a job is overdue, and 3 if some plants need action.
    """
    from sk_dss.reports.status import as_json, as_page
    from sk_dss.service.status import status

    found = status(open_workspace())
    if style == "csv":
        show(found.plants, style)
    else:
        click.echo(as_json(found) if style == "json" else as_page(found))
    tell_findings(found.problems)
    raise click.exceptions.Exit(found.exit_code)


@click.group()
def db() -> None:
    """Back up, restore, upgrade or move the database."""


@db.command()
@click.argument("file", type=OUTPUT, required=False)
def backup(file: Path | None) -> None:
    """Write the database to a new SQLite FILE, by default in backups/, and print its path."""
    from sk_dss.service.backups import back_up

    click.echo(back_up(open_workspace(), file))


@db.command()
@click.argument("file", type=FILE)
def restore(file: Path) -> None:
    """Put a backup FILE in place of the database, which is backed up first."""
    from sk_dss.service.backups import RESTORE_STEPS, restore

    with progress("Restoring", "step", total=RESTORE_STEPS) as bar:
        saved = restore(open_workspace(), file, bar.update)
    if saved:
        tell(f"What the database held is now in {saved}")
    tell(f"{file} is restored. `sk-dss run` brings it and the reports up to date.")


@db.command()
def upgrade() -> None:
    """Bring the tables up to this release, as any other command would."""
    from sk_dss.service.backups import upgrade_database
    from sk_dss.store.upgrading import newest_revision

    before, saved = upgrade_database(open_workspace())
    if saved:
        tell(f"The database as it was is in {saved}")
    newest = newest_revision()
    tell(f"The tables are {'already' if before == newest else 'now'} at revision {newest}.")


@db.command()
def copy() -> None:
    """Copy the workspace's SQLite file to the empty database that SK_DSS_DATABASE_URL names."""
    from sk_dss.service.backups import COPY_STEPS, copy_database

    with progress("Copying", "step", total=COPY_STEPS) as bar:
        target = copy_database(open_workspace(), bar.update)
    tell(f"Copied to {target}. The SQLite file was left as it is.")
