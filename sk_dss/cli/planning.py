"""Commands for planning: the forecast, budgets, and the audit with its baseline."""

from pathlib import Path

import click
from click.core import ParameterSource

from sk_dss.cli.common import OUTPUT, format_option, open_workspace, plants_option, show, tell
from sk_dss.cli.serve import report

_MOST_NAMED = 8


@click.command()
@click.option("--months", type=click.IntRange(1, 24), default=12, help="How many months after the last record.")
@click.option("--year", type=int, help="This year's months instead, as recorded and as forecast.")
@plants_option
@click.option("--by", type=click.Choice(["plant", "fleet"]), default="plant", help="Each plant, or their sum.")
@click.option("--total", is_flag=True, help="Add the months up.")
@click.option("--backtest", is_flag=True, help="Show how forecasts would have done in the past instead.")
@format_option
def forecast(
    months: int, year: int | None, only: tuple[str, ...], by: str, total: bool, backtest: bool, style: str
) -> None:
    """Forecast energy and cost by month, with and without the planned actions."""
    from sk_dss.reports.forecast import brief_forecast
    from sk_dss.workspace import forecasts

    if year and click.get_current_context().get_parameter_source("months") != ParameterSource.DEFAULT:
        raise click.UsageError("give either --months or --year")
    workspace = open_workspace()
    if backtest:
        show(forecasts.backtest_forecast(workspace, only), style)
        return
    table = forecasts.forecast(workspace, months, only, year, by, total)
    show(brief_forecast(table, workspace.settings.currency) if style == "table" else table, style)
    if by == "plant":
        lacking = sorted(set(workspace.chosen(only)) - set(table["plant"]))
        _tell_of(lacking, "No forecast, which takes three months of recent energy at a plant that operates")
        _tell_of(
            sorted(set(table["plant"][table["cost"].isna()])), "No cost, for want of a tariff or of what is bought"
        )
    if style == "table" and len(table):
        tell("Ranges hold 90 % of outcomes, at the prices that are set.")


def _tell_of(plants: list[str], text: str) -> None:
    if plants:
        more = f" and {len(plants) - _MOST_NAMED} more" if plants[_MOST_NAMED:] else ""
        tell(f"{text}: {', '.join(plants[:_MOST_NAMED])}{more}.")


@click.group(invoke_without_command=True)
@click.option("--year", type=int, help="The year.  [default: the one in which the records go on]")
@plants_option
@format_option
@click.pass_context
def budget(context: click.Context, year: int | None, only: tuple[str, ...], style: str) -> None:
    """Show how the year is going against its budgets and targets."""
    if context.invoked_subcommand:
        return
    from sk_dss.reports.forecast import brief_budgets
    from sk_dss.workspace.budgets import budgets

    workspace = open_workspace()
    table = budgets(workspace, year, only)
    if style != "table":
        show(table, style)
    elif table.empty:
        tell("No budget is set for that year. Choose another with --year, or set one with `sk-dss budget set`.")
    else:
        show(brief_budgets(table, workspace.settings.currency))


@budget.command("set")
@click.argument("year", type=int)
@click.option("--plant", metavar="ID", help="The plant.  [default: the whole fleet]")
@click.option("--energy", "energy_kwh", type=float, metavar="KWH", help="The most electricity to use.")
@click.option("--bought", "energy_bought_kwh", type=float, metavar="KWH", help="The most electricity to buy.")
@click.option("--cost", type=float, help="The most that energy may cost.")
@click.option("--per-pe", "energy_kwh_per_pe_year", type=float, metavar="KWH", help="The most kWh per PE and year.")
@click.option("--renewable", "renewable_share_pct", type=float, metavar="PCT", help="The least renewable share.")
def set_(year: int, plant: str | None, **amounts: float | None) -> None:
    """Set a YEAR's budget or targets. Those that are not given stay as they are."""
    from sk_dss.workspace.budgets import set_budget

    if not (given := {name: value for name, value in amounts.items() if value is not None}):
        raise click.UsageError("give something to set, such as --energy 1200000 or --cost 250000")
    set_budget(open_workspace(), year, plant, **given)
    for name, value in given.items():
        click.echo(f"{plant or 'The fleet'}, {year}: {name} = {value:,.12g}")


@report.command()
@click.argument("plant")
@click.option("--year", type=int, help="The year to audit.  [default: the last whole one]")
@click.option("--baseline", type=int, help="The year to compare with.  [default: the frozen one, or the year before]")
@click.option("--output", type=OUTPUT, help="The page to write.  [default: reports/audits/PLANT-YEAR.html]")
def audit(plant: str, year: int | None, baseline: int | None, output: Path | None) -> None:
    """Write the groundwork for a PLANT's energy audit and ISO 50001 review."""
    from sk_dss.workspace.audits import write_audit

    click.echo(f"Audit: {write_audit(open_workspace(), plant, year, baseline, output)}")


@click.command()
@click.argument("plant")
@click.argument("year", type=int, required=False)
def baseline(plant: str, year: int | None) -> None:
    """Freeze a YEAR, by default the last whole one, as a PLANT's baseline. Its line goes into the definition."""
    from sk_dss.workspace.audits import freeze_baseline

    frozen = freeze_baseline(open_workspace(), plant, year)
    click.echo(f"{plant}: the baseline {frozen} is frozen. `sk-dss report audit` compares later years with it.")
