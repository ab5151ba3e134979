"""The ``sk-dss`` command. Its modules import their jobs inside each command, so that ``--help`` needs only click."""

import io
import sys
from pathlib import Path

import click

from sk_dss.cli import (
    accounts,
    actions,
    advice,
    attention,
    daily,
    enose,
    exchange,
    export,
    impute,
    models,
    operate,
    planning,
    plant,
    ranking,
    records,
    rules,
    serve,
    start,
    wqi,
)
from sk_dss.findings import SkDssError

# Every command, under its heading in `--help`.
SECTIONS: dict[str, list[click.Command]] = {
    "To start": [start.demo, start.assess, start.init, plant.plant, start.check, daily.run],
    "For operators": [attention.attention, actions.actions, actions.stages, records.confirm, advice.solutions],
    "For managers": [
        ranking.rank,
        advice.explain,
        actions.what_if,
        serve.report,
        export.export,
        planning.forecast,
        planning.budget,
        planning.baseline,
        accounts.directive,
        ranking.benchmark,
        exchange.exchange,
    ],
    "For analysts": [models.models, models.retrain, models.backtest, rules.rules],
    "For the laboratory": [impute.impute, wqi.wqi, enose.enose],
    "For administrators": [operate.schedule, operate.status, serve.serve, serve.tokens, records.deliveries, operate.db],
}


class _Main(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(str(each.name), each.get_short_help_str(limit=120)) for each in commands])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except (SkDssError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(getattr(error, "exit_code", 1))


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("-C", "root", type=click.Path(file_okay=False, path_type=Path), default=".", help="The workspace.")
@click.option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    envvar="SK_DSS_LOG_FORMAT",
    show_envvar=True,
    help="How to write progress, findings and errors.",
)
@click.version_option(package_name="sk-dss")
@click.pass_context
def main(ctx: click.Context, root: Path, log_format: str) -> None:
    """Decision support for wastewater utilities. Start with `sk-dss demo`."""
    ctx.obj = root
    if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it has a code page that lacks most letters
        sys.stdout.reconfigure(errors="backslashreplace")
    if log_format == "json" or ctx.invoked_subcommand == "schedule":
        from sk_dss.service.logs import logging_to_stderr

        ctx.with_resource(logging_to_stderr(as_json=log_format == "json"))


for _commands in SECTIONS.values():
    for _command in _commands:
        main.add_command(_command)
