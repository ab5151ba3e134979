"""A plant's energy audit, worked out from what is stored when it is asked for."""

from datetime import timedelta
from pathlib import Path

from sk_dss.accounts import calendar
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.directive import next_audit
from sk_dss.accounts.quantities import rows_of
from sk_dss.accounts.totals import joined, table
from sk_dss.chain.audit import Audit
from sk_dss.chain.directive import legal_size
from sk_dss.findings import ConfigError, Message
from sk_dss.metrics import significant
from sk_dss.reports.audit import audit_page
from sk_dss.reports.audit_tables import AuditTables, audit_tables
from sk_dss.reports.files import write_html
from sk_dss.reports.language import in_language
from sk_dss.store import models, series
from sk_dss.workspace.accounts import Account, parts_of, read_accounts, year_named
from sk_dss.workspace.actions import read_actions
from sk_dss.workspace.arguments import public
from sk_dss.workspace.describing import set_keys
from sk_dss.workspace.folder import Workspace

_YEARS_SHOWN = 5
_NEARLY_OVER = timedelta(7)


def audited_years(workspace: Workspace, account: Account) -> list[Period]:
    """The years from a plant's first record to its last day with energy."""
    last, starts = account.summary.last_energy_day, workspace.settings.year_starts
    return (
        [each for each in calendar.years(account.recorded[0], last, starts) if account.own_part(each)] if last else []
    )


def read_audit(workspace: Workspace, plant: str, year: int | str | None, baseline: int | str | None) -> Audit:
    """The audit of a year; by default of the last whole one, against the frozen baseline if there is one."""
    definition, actions = workspace.plant(plant), read_actions(workspace, [plant])
    with workspace.database.reading() as connection:
        account = next(iter(read_accounts(workspace, connection, [plant])), None)
        if account is None or not (years := audited_years(workspace, account)):
            raise ConfigError(Message("audit_no_energy", {"plant": plant}))
        whole = [each for each in years if each.last - _NEARLY_OVER <= account.recorded[1]]
        audited = (whole or years)[-1] if year is None else _among(years, year_named(workspace, year))
        if baseline is None and definition.baseline and definition.baseline.year <= int(audited.label):
            baseline = definition.baseline.year
        base = None if baseline is None else _among(years, year_named(workspace, baseline))
        if base and base.first > audited.first:
            raise ConfigError(Message("audit_baseline_later", {"baseline": base.label, "year": audited.label}))
        shown = list(filter(None, map(account.own_part, years[: years.index(audited) + 1][-_YEARS_SHOWN:])))
        book = account.ledger(connection, shown)
        stored = account.graded(workspace, connection, series.read_days(connection, plant))
        scheme = account.summary.scheme(workspace.rules_in_force(connection), definition)
        model = models.read_active(connection, plant).get(plant)
    totals = table(joined([parts_of(workspace, account, book, shown)]), ["period"])
    if not totals["energy_kwh"].iloc[-1] > 0:
        raise ConfigError(Message("audit_year_without_energy", {"year": audited.label}))
    biogas_m3 = float(book.total("biogas_m3", rows_of(book.dates, shown[-1:])).value[0])
    is_concerned = workspace.settings.reports.directive and definition.is_in_eu
    size = legal_size(definition, account.summary) if is_concerned else None
    due = next_audit(workspace.obligations, size, definition.last_audit) if size else None
    labels = [each.label for each in years]
    return Audit(stored, scheme, audited, totals, biogas_m3, base, actions, model, labels, due)


def _among(years: list[Period], year: Period) -> Period:
    if year not in years:
        values = {"year": year.label, "first": years[0].label, "last": years[-1].label}
        raise ConfigError(Message("audit_year_outside", values))
    return year


@public
def audit(workspace: Workspace, plant: str, year: int | None = None, baseline: int | None = None) -> AuditTables:
    """The figures of a plant's energy audit.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id.
    year
        The year to audit. By default, the last whole one in the records.
    baseline
        The year to compare it with. By default the frozen one; else the year before, if it has twelve months of
        energy; else the audited year itself.

    Returns
    -------
    AuditTables
        A frame for each part of the report.
    """
    return audit_tables(read_audit(workspace, plant, year, baseline))


@public
def write_audit(
    workspace: Workspace,
    plant: str,
    year: int | None = None,
    baseline: int | None = None,
    output: str | Path | None = None,
) -> Path:
    """Write a plant's energy audit in its language, as one HTML file that prints on A4.

    Parameters
    ----------
    workspace, plant, year, baseline
        As for ``audit``.
    output
        The file. By default, ``reports/audits/<plant>-<year>.html``.

    Returns
    -------
    pathlib.Path
        The file that was written.
    """
    found = read_audit(workspace, plant, year, baseline)
    path = Path(output) if output else workspace.root / "reports" / "audits" / f"{plant}-{found.year.label}.html"
    with in_language(found.stored.plant.language):
        write_html(path, audit_page(found, workspace.settings.currency, workspace.today()))
    return path


@public
def freeze_baseline(workspace: Workspace, plant: str, year: int | None = None) -> int:
    """Write a year's line into a plant's definition, so that no later record or model can move it.

    Parameters
    ----------
    workspace
        The workspace.
    plant
        The plant's id. It must have no frozen baseline yet.
    year
        The baseline year; by default the last whole one. Its line must pass the tests that ``audit`` shows.

    Returns
    -------
    int
        The year that was frozen.
    """
    if former := workspace.plant(plant).baseline:
        raise ConfigError(
            f"{plant} has had the baseline {former.year} since {former.frozen}. "
            f"To choose another, remove it first: sk-dss plant set {plant} baseline="
        )
    named = read_audit(workspace, plant, None, None).year if year is None else year_named(workspace, year)
    year = int(named.label)
    found = read_audit(workspace, plant, year, year).baseline
    if found.fit is None or not found.fit.is_accepted:
        raise ConfigError(
            f"{year} fails as a baseline. `sk-dss report audit {plant} --year {year} --baseline {year}` says why"
        )
    line = found.fit.line
    slopes = {name: significant(slope, 6) for name, slope in line.slopes.items()}
    frozen = {"year": year, "frozen": workspace.today(), "constant_kwh_d": significant(line.constant, 6)}
    set_keys(workspace, [plant], {"baseline": frozen | ({"slopes": slopes} if slopes else {})})
    workspace.reread()
    return year
