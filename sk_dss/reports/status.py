"""A workspace's status, and its text."""

from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from sk_dss.findings import Finding
from sk_dss.reports.tables import as_records, as_text
from sk_dss.serial import to_json


@dataclass(frozen=True)
class Status:
    """The last runs, a row for each plant, the open findings, what needs ``attention``, and the ``problems``.

    A plant's ``state`` is ok, new (not yet run), silent, failed or retired. A problem of the whole workspace has the
    severity "error", and one of a plant "warning".
    """

    runs: pd.DataFrame
    plants: pd.DataFrame
    findings: pd.DataFrame
    problems: tuple[Finding, ...]
    last_backup: datetime | None
    attention: pd.DataFrame

    @property
    def exit_code(self) -> int:
        """0 if all is well, 1 if the workspace has a problem, and 3 if only some plants have."""
        return 1 if any(problem.severity == "error" for problem in self.problems) else 3 if self.problems else 0


def as_page(status: Status) -> str:
    """For a terminal. Errors are left to the problems, which quote them."""
    times = {name: status.runs[name].dt.strftime("%Y-%m-%d %H:%M:%S") for name in ("started", "finished")}
    tables = {
        "Runs (times in UTC)": status.runs.assign(**times).drop(columns="error"),
        "Plants": status.plants.drop(columns="error"),
        "Attention (`sk-dss attention` says what to check)": status.attention.drop(columns="message"),
        "Open findings": status.findings[["plant", "message"]],
    }
    parts = [
        f"{title}: none\n" if table.empty else f"{title}\n{as_text(table, 'table')}" for title, table in tables.items()
    ]
    backup = f"{status.last_backup:%Y-%m-%d %H:%M} UTC" if status.last_backup else "none"
    return "\n".join([*parts, f"Last scheduled backup: {backup}"])


def as_json(status: Status) -> bytes:
    """One object in UTF-8, for monitoring."""
    tables = {"runs": status.runs, "plants": status.plants, "findings": status.findings, "attention": status.attention}
    summary = {
        "exit_code": status.exit_code,
        "problems": [
            {"code": each.code, "severity": each.severity, "message": each.message} for each in status.problems
        ],
        "last_backup": status.last_backup and f"{status.last_backup:%Y-%m-%dT%H:%M:%SZ}",
    }
    return to_json(summary | {name: as_records(table) for name, table in tables.items()})
