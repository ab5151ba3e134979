"""What users do to a tiny simulated fleet, for the trials that interrupt it."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from click.testing import CliRunner
from fleets import add_plant, records
from mishaps import copy_as_released, small_fleet

import sk_dss
from sk_dss.cli import main
from sk_dss.service.backups import back_up_and_prune
from sk_dss.store import sqlite_url
from sk_dss.workers import pool


@dataclass(frozen=True)
class Scene:
    """``prepare`` and the ``commands`` are called in the workspace's folder, and find the database by the environment.

    A command may store one plant after another, unless the scene is ``indivisible``. A file that it writes
    ``twice`` is compared only at the end.
    """

    prepare: Callable[[], object]
    commands: tuple[Callable[[], object], ...]
    indivisible: bool = False
    twice: tuple[str, ...] = ()


def typed(line):
    def command():
        result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
        if result.exit_code:
            raise sk_dss.SkDssError(f"sk-dss {line}: {result.output}")

    return command


run = typed("run --workers 1")


def run_with_workers():
    pool.LEAST_WORK_S["fork"] = 0.001  # or so small a fleet would get none
    typed("run --workers 2")()


def enter(day, **values):
    return lambda: sk_dss.enter(sk_dss.Workspace(), "a", day, values, by="Ann")


def regrade():
    sk_dss.regrade(sk_dss.Workspace(), "a")


def scheduled_backup():
    back_up_and_prune(sk_dss.Workspace(), keep=1)


def new_fleet():
    small_fleet(Path(), days=slice(-3))
    add_plant(Path(), "a", records("a", 40.0, days=230)[:-3], tariff_per_kwh=0.2)


def yesterday():
    """A fleet that has been run, with things that no run could bring back: an entry and a token."""
    new_fleet()
    run()
    enter("2024-12-20", cod_out_mg_l=61.5)()
    regrade()
    typed("tokens create Ann --plant a")()


def morning():
    """New days, a correction, a new price and a new plant are waiting."""
    yesterday()
    corrected = records("a", 40.0, days=230)
    corrected.iloc[100, 0] *= 1.1
    add_plant(small_fleet(Path(), ("B", "c")), "a", corrected, tariff_per_kwh=0.3)


def noon():
    """The morning's run is done, and there is a backup from before it."""
    morning()
    typed("db backup saved.sqlite")()
    run()


def new_files():
    yesterday()
    Path("inbox").mkdir()
    for name in ("d", "e"):
        records(name, days=40).to_csv(f"inbox/{name}.csv")


def second_edition():
    """Another utility's first file has been imported, and its second has a further plant."""
    yesterday()
    for edition, names in enumerate([("x",), ("x", "y")], 1):
        other = sk_dss.Workspace(small_fleet(Path("../other"), names), sqlite_url(Path("../other")))
        sk_dss.run(other)
        sk_dss.export_exchange(other, f"edition-{edition}.json")
    typed("exchange import edition-1.json")()


def released():
    """The workspace that release 0.2.0 wrote, without the plants that need a server."""
    for folder in (".", "../released"):
        shutil.unpack_archive(Path(__file__).parent / "store/released/0.2.0.zip", folder)
    for plant in ("remote", "locked"):
        Path(f"plants/{plant}.toml").unlink()
    if not str(url := sk_dss.Workspace().database_url).startswith("sqlite"):
        Path("sk-dss.sqlite").unlink()
        copy_as_released(Path("../released/sk-dss.sqlite"), url)


def backed_up():
    yesterday()
    scheduled_backup()
    enter("2024-12-21", cod_out_mg_l=58)()


ENTRIES = (enter("2024-12-22", cod_in_mg_l=640, energy_kwh=3900), enter("2024-12-23", cod_out_mg_l="<30"), regrade)
SCENES = {
    "first run": Scene(new_fleet, (run,)),
    "daily run": Scene(morning, (run,)),
    "run with workers": Scene(morning, (run_with_workers,)),
    "entries": Scene(yesterday, ENTRIES),
    "new files": Scene(new_files, (typed("plant add inbox"), typed("plant set a tariff_per_kwh=0.25"), run)),
    "renaming": Scene(noon, (typed("plant rename a z"), run), twice=("price-history.toml",)),
    "exchange file": Scene(second_edition, (typed("exchange import edition-2.json"),), indivisible=True),
    "migration": Scene(released, (typed("db upgrade"),), indivisible=True),
    "backup": Scene(backed_up, (scheduled_backup, typed("db backup")), indivisible=True),
    "restore": Scene(noon, (typed("db restore saved.sqlite"),), indivisible=True),
}
