"""The scheduled report: that of the month before, and of the year too if that has just ended."""

from datetime import date, timedelta
from pathlib import Path

from sk_dss.accounts.calendar import Period, month_of, year_of
from sk_dss.daily.mailing import report_readers, send_report
from sk_dss.store import plants
from sk_dss.workspace.board import NoRecordsError, folder_of, period_report
from sk_dss.workspace.folder import Workspace


def outstanding(workspace: Workspace, today: date) -> list[Period]:
    """Of the periods that ended with last month and have records, those that are not yet issued or not yet mailed."""
    month = month_of(today.replace(day=1) - timedelta(1))
    year = year_of(month.last, workspace.settings.year_starts)
    with workspace.database.reading() as connection:
        summaries = [
            each.summary for key, each in plants.read_plants(connection).items() if key in workspace.definitions
        ]
    return [
        period
        for period in ([month, year] if year.last == month.last else [month])
        if any(each and each.first_day <= period.last and each.last_day >= period.first for each in summaries)
        and (not (folder_of(workspace) / f"{period.label}.html").exists() or report_readers(workspace, period))
    ]


def issue_and_send(workspace: Workspace) -> tuple[list[Path], bool]:
    """Issue and mail what is outstanding. Returns the pages, and whether every reader now has them."""
    pages, is_sent = [], True
    for period in outstanding(workspace, workspace.today()):
        try:
            report = period_report(workspace, period.label)
        except NoRecordsError:  # the plants with records had retired
            continue
        pages.append(report.page)
        is_sent &= send_report(workspace, period, [report.page, report.workbook])
    return pages, is_sent
