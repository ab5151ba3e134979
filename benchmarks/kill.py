"""Kill runs, entries, imports, migrations, backups and restores with SIGKILL, and check that nothing is lost.

Usage: .ci/postgres python -m benchmarks.kill [KILLS for each scene and database, default 50] [SEED] [SCENE...]

The scenes are in tests/scenes.py. After each kill, every plant's results, page, definition and backup must be as it was
before the command or as it is after it. The command is then given again, and all must end as it does without a kill.
Without .ci/postgres, only SQLite is tried. It exits with 1 if any kill shows a fault.
"""

import os
import sys
from pathlib import Path

import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from killing import kill_at_random
from scenes import SCENES


def main(count="50", seed="0", *scenes):
    servers = {"SQLite": None}
    if url := os.environ.get("SK_DSS_TEST_POSTGRES_URL"):
        servers["PostgreSQL"] = url
    rows = []
    for scene in scenes or SCENES:
        for database, server in servers.items():
            kills = kill_at_random(scene, server, int(count), seed, also_within_steps=True)
            rows += [vars(kill) | {"database": database} for kill in kills]
            faults = [kill for kill in kills if kill.fault]
            print(f"{scene} on {database}: {len(kills)} kills, {len(faults)} faults", flush=True)
            for kill in faults:
                print(f"  step {kill.step} of {kill.steps} ({kill.kind}): {kill.fault}", flush=True)
    table = pd.DataFrame(rows)
    fifth = ((table["step"] - 1) * 5 // table["steps"]).clip(upper=4).rename("fifth") + 1
    print("\nKills in each fifth of the steps", pd.crosstab(table["scene"], fifth, margins=True), sep="\n")
    print("\nKills by the step begun last", pd.crosstab(table["kind"], table["database"], margins=True), sep="\n")
    hit = table.groupby(["scene", "database"]).agg(steps=("steps", "max"), hit=("step", "nunique"))
    print("\nSteps, and how many of them were hit", hit.unstack(), sep="\n")
    return int(table["fault"].notna().any())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
