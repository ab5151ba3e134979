"""Setting budgets and targets, and tracking a year against them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta

import pandas as pd
from pydantic import ValidationError

from sk_dss import chain, kpi
from sk_dss.accounts import calendar
from sk_dss.accounts.calendar import Period
from sk_dss.accounts.ledger import Ledger
from sk_dss.accounts.outlook import outlook
from sk_dss.accounts.totals import renewable_parts
from sk_dss.accounts.tracking import budget_table
from sk_dss.chain.standings import needed_columns
from sk_dss.chain.year_plan import SHARE, PlantYear, TwelveMonths, YearPlan, two_years, year_plan
from sk_dss.config.base import validate
from sk_dss.config.planning import Budget
from sk_dss.findings import ConfigError, Message
from sk_dss.reports.files import write_atomically
from sk_dss.store import Connection, series
from sk_dss.workspace.accounts import Account, read_accounts, year_named
from sk_dss.workspace.arguments import public
from sk_dss.workspace.definitions import with_keys
from sk_dss.workspace.describing import set_keys
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.forecasts import last_record, ledger_with_past, past_accuracy, planned_savings
from sk_dss.workspace.refusals import FieldError, typed_amount

_RATIOS = (SHARE, kpi.RANKED_KPI)


def read_year_plan(workspace: Workspace, chosen: Sequence[str], year: int | str | None, is_fleet: bool) -> YearPlan:
    """A year of some plants; by default the one in which their records go on. Only the whole fleet has its budget."""
    planned, plants, accuracy = planned_savings(workspace, chosen), [], None
    with workspace.database.reading() as connection:
        accounts = read_accounts(workspace, connection, chosen)
        last = last_record(accounts)
        usual = calendar.year_of(last + timedelta(1) if last else workspace.today(), workspace.settings.year_starts)
        period = usual if year is None else year_named(workspace, year)
        months, joint = two_years(period), workspace.settings.budget.get(int(period.label)) if is_fleet else None
        for account in workspace.progress(accounts):
            plant = account.plant
            if not plant.is_active(period.first) or (plant.commissioned and plant.commissioned > period.last):
                continue
            book, own = ledger_with_past(connection, account, months), plant.budget.get(int(period.label))
            has_target = any(getattr(each, name, None) is not None for each in (own, joint) for name in _RATIOS)
            latest = _twelve_months(workspace, connection, account, book, period) if has_target else None
            plants.append(PlantYear.of(plant, period, outlook(book, plant, months, planned[plant.id]), latest))
            accuracy = past_accuracy(account, book) if len(chosen) == 1 else None
    return replace(year_plan(period, plants, joint), accuracy=accuracy)


def _twelve_months(
    workspace: Workspace, connection: Connection, account: Account, book: Ledger, year: Period
) -> TwelveMonths | None:
    """The year itself once it is over, and until then the twelve months to the last record."""
    plant, summary = account.plant, account.summary
    if summary.last_energy_day is None or summary.first_day > year.last:
        return None
    last = min(summary.last_energy_day, year.last)
    period = year if last == year.last else Period(year.label, last - timedelta(364), last)
    if (own := account.own_part(period)) is None:
        return None
    first = kpi.window_start(last, period.days, account.bills)
    days = series.read_days(connection, plant.id, first, last, needed_columns(summary))
    scheme = summary.scheme(workspace.rulebook, plant).limited_to(["pe", kpi.RANKED_KPI])
    kpis = chain.period_result(days, account.bills, scheme, last, period.days)
    return TwelveMonths(kpis, renewable_parts(book, plant, own))


@public
def budgets(workspace: Workspace, year: int | None = None, only: Sequence[str] = ()) -> pd.DataFrame:
    """How a year is going against its budgets and targets.

    Parameters
    ----------
    workspace
        The workspace.
    year
        By default, the one in which the records go on.
    only
        The ids of some plants. By default, all.

    Returns
    -------
    pandas.DataFrame
        A row for each ``measure`` that has a ``budget``; those with no ``plant`` are for the plants together. The
        ``outlook`` for a total is its value ``to_date`` plus the forecast, and for a ratio that of the last twelve
        months. ``status`` is "on_track", "at_risk" or "off_track"; after the year "met", "missed" or "too_close"; or
        "unknown".
    """
    return budget_table(read_year_plan(workspace, workspace.chosen(only), year, is_fleet=not only).lines)


def typed_budget(typed: Mapping[str, str]) -> Budget:
    """The budget in a form's fields, which have the energy in MWh. A blank field is no figure."""
    amounts = {name: typed_amount(typed.get(name, ""), name) for name in Budget.model_fields}
    amounts |= {name: round(1000 * mwh, 3) for name, mwh in amounts.items() if mwh and name.endswith("_kwh")}
    try:
        return Budget.model_validate(amounts)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise FieldError(Message("budget_out_of_range", {"typed": typed[name][:30]}), name) from None


@public
def set_budget(workspace: Workspace, year: int, plant: str | None = None, **amounts: float | None) -> None:
    """Write a year's budget and targets into a plant's definition, or the fleet's into ``sk-dss.toml``.

    Parameters
    ----------
    workspace
        The workspace.
    year
        A financial year is named after the year in which it starts.
    plant
        The plant's id. By default the budget is the fleet's.
    **amounts
        Any of ``energy_kwh``, ``energy_bought_kwh``, ``cost``, ``energy_kwh_per_pe_year`` and
        ``renewable_share_pct``. None removes one, and those that are left out stay.
    """
    label, budget = year_named(workspace, year).label, validate(Budget, amounts, "the budget")
    if not amounts:
        raise ConfigError(f"say what to set: any of {', '.join(Budget.model_fields)}")
    owner = workspace.settings if plant is None else workspace.plant(plant)
    keys: dict[str, object] = {f"budget.{label}": budget.model_dump(exclude_none=True)}
    if int(label) in owner.budget:  # its other figures and their comments stay
        keys = {f"budget.{label}.{name}": value for name, value in budget.model_dump(exclude_unset=True).items()}
    elif not keys[f"budget.{label}"]:  # there is nothing to remove
        return
    if plant is not None:
        set_keys(workspace, [plant], keys)
    else:
        path = workspace.root / "sk-dss.toml"
        text = with_keys(path, path.read_text(encoding="utf-8-sig") if path.exists() else "", keys)
        write_atomically(path, text.encode())
    workspace.reread()
