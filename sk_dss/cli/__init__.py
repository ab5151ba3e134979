"""The ``sk-dss`` command. Its modules import their jobs inside each command, so that ``--help`` needs only click."""

import io
import sys
from importlib import import_module
from pathlib import Path

import click

from sk_dss.findings import SkDssError

# Each module lists its commands in COMMANDS.
MODULES = (
    "start",
    "plant",
    "daily",
    "attention",
    "actions",
    "planning",
    "records",
    "ranking",
    "export",
    "accounts",
    "exchange",
    "advice",
    "models",
    "rules",
    "operate",
    "serve",
    "impute",
    "wqi",
    "enose",
)


class _Main(click.Group):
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


for _name in MODULES:
    for _command in import_module(f"sk_dss.cli.{_name}").COMMANDS:
        main.add_command(_command)
