"""Commands for deciding what to do: explain and solutions."""

from datetime import datetime
from pathlib import Path

import click

from sk_dss.cli.common import DAY, format_option, open_workspace, show, tell


@click.command()
@click.argument("plant")
@click.argument("day", type=DAY, required=False, metavar="[DATE]")
@click.option("--window", type=int, default=1, help="Days to DATE: 365 for the rank, 30 for the scenarios.")
def explain(plant: str, day: datetime | None, window: int) -> None:
    """Trace a grade back to its rules, KPIs, benchmarks, model and source values."""
    from sk_dss.reports.explanation_text import explanation_text
    from sk_dss.workspace.explain import explain

    traced = explain(open_workspace(), plant, day.date() if day else None, window)
    days = traced.last_day if traced.first_day == traced.last_day else f"{traced.first_day} to {traced.last_day}"
    click.echo(f"{plant}, {days}. Ranges hold 90 %.")
    if traced.caveat:
        click.echo(f"These scores earn no rank: {traced.caveat}.")
    click.echo(explanation_text(traced))
    click.echo(traced.model)
    if window == 1 and not day:
        tell("This is one day. The rank rests on a year: add --window 365.")


@click.group()
def solutions() -> None:
    """Share what helped, and measure what it saved."""


@solutions.command("list")
@click.option("--scenario", help="Only those for this scenario.")
@click.option("--plant", metavar="ID", help="Only those for the scenarios that this plant is in.")
@format_option
@click.pass_obj
def list_(root: Path, scenario: str | None, plant: str | None, style: str) -> None:
    """List the solutions, those that saved most across the fleet first."""
    from sk_dss.reports.terminal import brief_solutions, solutions_text
    from sk_dss.workspace.solutions import solution_table, solutions_for_plant

    if plant:
        table = solutions_for_plant(open_workspace(), plant, scenario)
    else:
        table = solution_table(open_workspace() if (root / "plants").is_dir() else None, scenario)
    table = table.assign(scenarios=table["scenarios"].map(" ".join))
    if plant and table.empty and style == "table":
        tell(f"No solution suits {plant}: it has no fault that one is for, and no certain saving.")
        return
    show(brief_solutions(table) if style == "table" else table, style)
    if style == "table" and (plant or scenario):
        click.echo(solutions_text(table), nl=False)


@solutions.command()
@click.argument("title")
@click.option("--text", required=True, help="What to do, and what to watch for.")
@click.option(
    "--scenario", "scenarios", multiple=True, required=True, help="A scenario that it suits; can be repeated."
)
@click.option("--source", default="this fleet", help="Who or what it comes from.")
def add(title: str, text: str, scenarios: tuple[str, ...], source: str) -> None:
    """Contribute a solution, and print its id."""
    from sk_dss.workspace.solutions import add_solution

    click.echo(add_solution(open_workspace(), title, text, scenarios, source))


@solutions.command()
@click.argument("solution")
@click.argument("plant")
@click.argument("day", type=DAY, metavar="DATE")
@click.option("--undo", is_flag=True, help="Take back a record made by mistake.")
def apply(solution: str, plant: str, day: datetime, undo: bool) -> None:
    """Record that a PLANT applied a SOLUTION on a DATE, and measure the saving."""
    from sk_dss.workspace.solutions import apply_solution, withdraw_application

    if undo:
        withdraw_application(open_workspace(), plant, solution, day.date())
        tell("The record is taken back.")
    else:
        click.echo(apply_solution(open_workspace(), plant, solution, day.date()).message)
