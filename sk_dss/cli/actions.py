"""Commands for deciding what to do: actions, stages and what-if."""

from datetime import datetime
from typing import Any

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, pairs_option, plants_option, show, tell, together

_STATUS = click.Choice(["open", "planned", "done", "dismissed"])
_investment_options = together(
    click.option("--cost", type=float, help="What it costs, for its payback and net present value."),
    click.option("--years", "lifetime_years", type=float, help="How long the saving lasts.  [default: 10]"),
    click.option("--rate", "discount_rate_pct", type=float, help="The discount rate in %.  [default: 4]"),
)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


@click.group(invoke_without_command=True)
@plants_option
@click.option("--status", type=_STATUS, help="Only the actions with this status.")
@click.option(
    "--known-cause", is_flag=True, help="Leave out the plants' gaps to their benchmarks that no fault explains."
)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Print only the first N.")
@format_option
@click.pass_context
def actions(
    context: click.Context, only: tuple[str, ...], status: str | None, known_cause: bool, top: int | None, style: str
) -> None:
    """List what to do, the most valuable first."""
    if context.invoked_subcommand:
        return
    from sk_dss.advice.losses import GAP
    from sk_dss.reports.terminal import actions_text
    from sk_dss.workspace.actions import actions

    workspace = open_workspace()
    table = actions(workspace, only, status)
    table = (table[table["action"] != GAP] if known_cause else table).iloc[:top]
    if style != "table":
        show(table, style)
    elif table.empty and (status or known_cause):
        tell("No action fits these options.")
    elif table.empty:
        tell("No action is on record. Each `sk-dss run` renews the list.")
    else:
        click.echo(actions_text(table, workspace.settings.currency, workspace.today()))
        tell("Worth is for a year at today's rate, with its 90 % range. To plan one: sk-dss actions set PLANT ACTION")
        if (table["action"] == GAP).sum() > 1:
            tell("--known-cause lists only the faults that have been found.")


@actions.command("set")
@click.argument("plant")
@click.argument("action")
@click.option("--status", type=_STATUS, help="Its new status.")
@click.option("--owner", help='Who sees to it; "" for nobody.')
@click.option("--solution", metavar="ID", help="The remedy, if it is not the suggested one.")
@click.option("--on", type=DAY, metavar="DATE", help="The day on which it was done.  [default: today]")
@_investment_options
def set_(plant: str, action: str, on: datetime | None, **changes: Any) -> None:
    """Give a PLANT's ACTION a status, an owner or a cost. Once it is done, its saving is measured."""
    from sk_dss.reports.terminal import actions_text
    from sk_dss.workspace.actions import update_action

    if not (given := _given(changes | {"done_on": on and on.date()})):
        raise click.UsageError("give something to set, such as --status planned or --owner NAME")
    workspace = open_workspace()
    row = update_action(workspace, plant, action, **given)
    if row.empty:
        click.echo("Its fault is no longer found.")
    else:
        click.echo(actions_text(row.to_frame().T, workspace.settings.currency, workspace.today()))


@click.command()
@plants_option
@format_option
def stages(only: tuple[str, ...], style: str) -> None:
    """Show what aeration, pumping and the sludge line should take, beside their meters."""
    from sk_dss.reports.terminal import brief_stages
    from sk_dss.workspace.stages import energy_by_stage

    table = energy_by_stage(open_workspace(), only)
    show(brief_stages(table) if style == "table" else table, style)


@click.command("what-if")
@click.argument("plant")
@click.option("--oxygen", "oxygen_mg_l", type=float, metavar="MG_L", help="A new set point for the oxygen.")
@click.option("--oxygen-now", "oxygen_now_mg_l", type=float, metavar="MG_L", help="Today's, if it is not recorded.")
@click.option("--blower", "blower_saving_pct", type=float, metavar="PCT", help="Blowers that take this much less.")
@pairs_option("--pump", "pump_efficiency_pct", "A pump's new efficiency in %, as in p1=75; can be repeated.")
@click.option("--engine", "engine_efficiency_pct", type=float, metavar="PCT", help="The engine's new efficiency.")
@click.option("--load", "load_pct", type=float, metavar="PCT", help="A change in the load, such as 20 or -10.")
@click.option("--flow", "flow_pct", type=float, metavar="PCT", help="A change in the flow.")
@_investment_options
@format_option
def what_if(plant: str, style: str, **changes: Any) -> None:
    """Price a lower oxygen set point, a better blower, pump or engine, or a changed load."""
    from sk_dss.reports.terminal import brief_effects
    from sk_dss.workspace.stages import what_if

    table = what_if(open_workspace(), plant, **_given(changes))
    if table.empty:
        raise click.UsageError("give a change to try: --oxygen, --blower, --pump, --engine, --load or --flow")
    show(brief_effects(table) if style == "table" else table, style)
    if style == "table":
        tell("Savings are for a year, with their 90 % range. A negative one is a rise.")
