"""Write the manual's reference pages from the code. `make reference` runs this."""

import ast
import inspect
import json
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
import jinja2
from jinja2 import nodes
from pydantic.fields import FieldInfo

import sk_dss
from sk_dss import cli, glossary
from sk_dss.config import directive, gases, indices, permits, prices, rules, schedule, solutions, sources
from sk_dss.config.base import Model, load_rules, read_toml, shipped
from sk_dss.kpi.inputs import DERIVED
from sk_dss.web.app import create_app

DOCS = Path(__file__).parents[1] / "docs"
PACKAGE = Path(sk_dss.__file__).parent
TEMPLATES = Path(__file__).parent / "templates"
FOOTER = "This page is made from the code by `make reference`."

PUBLIC_PACKAGES = ("chain", "estimation", "advice", "imputation", "water_quality", "enose")
RULE_FILES = {
    "kpis": rules.Kpi,
    "benchmarks": rules.Benchmark,
    "blocks": rules.Block,
    "permits": permits.Permit,
    "solutions": solutions.Solution,
    "gases": gases.Factor,
    "directive": directive.Obligation,
    "indices": indices.Index,
    "characteristics": indices.Characteristic,
}


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(_prose(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def _prose(text: object) -> str:
    """A docstring or a help text as one line of Markdown. Outside code, a "<" must not open a tag."""
    parts = " ".join(str(text).replace("``", "`").split()).split("`")
    return "`".join(part if is_code % 2 else re.sub(r"<(?=[a-z])", "&lt;", part) for is_code, part in enumerate(parts))


def _quoted(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _summary(documented: object) -> str:
    return _prose((inspect.getdoc(documented) or "").split("\n\n")[0])


# Commands


def command_sections(command: click.Command, parent: click.Context) -> Iterator[str]:
    """A command's usage, help and options, and then those of its subcommands."""
    context = click.Context(command, parent, command.name)
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        paragraphs = [_prose(each.replace("\b", "")) for each in inspect.cleandoc(command.help).split("\n\n")]
        name = context.command_path.removeprefix("sk-dss ")
        yield "\n\n".join(filter(None, [f"### {name}", f"    {usage}", *paragraphs, options_table(context)]))
    for subcommand in command.commands.values() if is_group else ():
        yield from command_sections(subcommand, context)


def options_table(context: click.Context) -> str:
    """A command's options as `--help` gives them; nothing if it has none."""
    options = [each.get_help_record(context) for each in context.command.params if isinstance(each, click.Option)]
    rows = [(f"`{usage}`", text) for usage, text in filter(None, options)]
    return table(["Option", "Meaning"], rows) if rows else ""


# Settings


def descriptions(model: type[Model]) -> dict[str, str]:
    """The docstring under each field. They are read from the source, so that they cost a run no time."""
    found = {}
    for owner in reversed(model.__mro__[: model.__mro__.index(Model)]):
        for field, text in pairwise(ast.parse(inspect.getsource(owner)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                found[field.target.id] = text.value.value
    return found


def _parts(annotation: Any) -> Iterator[Any]:
    """A type, and all the types within it."""
    yield annotation
    for argument in get_args(annotation):
        yield from _parts(argument)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return (
        f"`{json.dumps(field.default)}`" if isinstance(field.default, str | float | int) and field.default != "" else ""
    )


def key_rows(model: type[Model], prefix: str, apart: Sequence[type[Model]]) -> Iterator[tuple[str, str, str]]:
    """Each key with its default and meaning, and then the keys within it. The models ``apart`` have their own table."""
    described = descriptions(model)
    for name, field in model.model_fields.items():
        if any(issubclass(model, other) and name in other.model_fields for other in apart):
            continue
        if name not in described:
            raise ValueError(f"{model.__name__}.{name} needs a docstring on the line below it")
        key, parts = prefix + (field.alias or name), list(_parts(field.annotation))
        choices = [choice for part in parts if get_origin(part) is Literal for choice in get_args(part)]
        is_named = get_origin(field.annotation) is dict
        lead = "Its keys are" if is_named else "One of"
        default = "" if "By default" in described[name] else _default(field)
        yield f"`{key}`", default, described[name] + (f" {lead}: {_quoted(choices)}." if choices else "")
        for inner in parts:
            if inspect.isclass(inner) and issubclass(inner, Model) and not issubclass(inner, tuple(apart)):
                yield from key_rows(inner, f"{key}.<name>." if is_named else f"{key}.", apart)


def keys_table(model: type[Model], *apart: type[Model]) -> str:
    """All the keys of a file or a table."""
    return table(["Key", "Default", "Meaning"], key_rows(model, "", apart))


def schedule_table() -> str:
    """The schedule's keys. Its defaults are in the shipped file, and not in its model."""
    defaults = read_toml(shipped("scheduler") / "schedule.toml")
    rows = []
    for key, text in descriptions(schedule.Schedule).items():
        default = defaults.get(key, {})
        pairs = default.items() if isinstance(default, dict) else None
        written = [json.dumps(default)] if pairs is None else [f"{name} = {json.dumps(each)}" for name, each in pairs]
        rows.append((f"`{key}`", _quoted(written), text))
    return table(["Key", "Default", "Meaning"], rows)


def settings_tables() -> dict[str, Any]:
    """A table for each file, and for each part that several files or kinds of source share."""
    shared = (prices.Prices, gases.Factor, sources.ReadingOptions)
    return {
        "workspace": keys_table(sk_dss.Settings, *shared),
        "plant": keys_table(sk_dss.Plant, *shared),
        "source": keys_table(sources.ReadingOptions),
        "kinds": {
            _summary(kind): keys_table(kind, *shared)
            for kind in (sources.FileSource, sources.WebSource, sources.QuerySource)
        },
        "prices": keys_table(prices.Prices, prices.Step),
        "step": keys_table(prices.Step),
        "schedule": schedule_table(),
        "job": keys_table(schedule.When),
        "rule_files": {name: (_summary(model), keys_table(model)) for name, model in RULE_FILES.items()},
    }


# Codes


def wording(parts: Iterable[nodes.Node]) -> str:
    """A message's template with each value as its {name}. Of several forms, the longest stands for all."""
    text = ""
    for node in parts:
        match node:
            case nodes.TemplateData():
                text += node.data
            case nodes.Output():
                text += wording(node.nodes)
            case nodes.If():
                forms = [node.body, *(each.body for each in node.elif_), node.else_]
                text += max(map(wording, forms), key=len)
            case nodes.Name():
                text += f"{{{node.name}}}"
            case nodes.Filter(name="unit"):
                text += "{unit}"
            case nodes.Filter() | nodes.Call():
                text += wording([node.node])
            case nodes.Expr() | nodes.For():
                text += "…"
    return text


def finding_codes() -> set[str]:
    """The texts that the source passes to a maker of findings, or chooses between as a ``code``."""
    given = []
    for source in (path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(source)) if "finding" in source else ():
            match node:
                case ast.Call(func=ast.Name("Finding" | "finding" | "findings_on")):
                    given += node.args
                case ast.Assign(targets=[ast.Name("code")], value=ast.IfExp()) if "Finding(code" in source:
                    given += [node.value.body, node.value.orelse]
    overdue = {f"{job}_overdue" for job in schedule.JOBS}  # `status` puts these together
    return {node.value for node in given if isinstance(node, ast.Constant)} | overdue


def code_tables() -> Iterator[tuple[str, str]]:
    """The findings' codes and texts, under the comments that part the catalogue's files."""
    codes = finding_codes()
    for path in sorted(PACKAGE.glob("reports/catalogue/en/*.toml")):
        texts = read_toml(path)
        heading, groups = path.stem.capitalize(), {}
        for block in path.read_text(encoding="utf-8").split("\n\n"):
            if all(line.startswith("#") for line in block.strip().splitlines()):
                heading = re.split(r"[.:](?:\s|$)", " ".join(block.replace("#", "").split()))[0]
            for code in re.findall(r"^(\w+) = ", block, re.M):
                if code in codes:
                    said = wording(jinja2.Environment().parse(texts[code]).body)
                    groups.setdefault(heading, []).append((f"`{code}`", said))
        yield from ((title, table(["Code", "Says"], rows)) for title, rows in groups.items())


# Endpoints and functions


def endpoint_tables() -> Iterator[tuple[str, str]]:
    """The requests that ``/openapi.json`` describes, by their tags."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = sk_dss.init(folder)
        api = create_app(workspace).openapi()
        workspace.database.close()
    groups = {}
    for path, methods in api["paths"].items():
        for method, request in methods.items():
            takes = [each["name"] for each in request.get("parameters", []) if each["in"] == "query"]
            if body := request.get("requestBody"):
                schema = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                takes += api["components"]["schemas"][schema]["properties"]
            row = f"`{method.upper()} {path}`", request["description"], _quoted(takes)
            groups.setdefault(request.get("tags", ["other"])[0].capitalize(), []).append(row)
    return ((title, table(["Request", "What it does", "Takes"], rows)) for title, rows in groups.items())


def _plain_signature(function: Any) -> str:
    """A function's parameters with no types, and with "..." for a default that is no plain value."""
    parameters = []
    for each in inspect.signature(function).parameters.values():
        is_plain = each.default is each.empty or isinstance(each.default, str | float | int | tuple | None)
        parameters.append(each.replace(annotation=each.empty, default=each.default if is_plain else ...))
    return str(inspect.Signature(parameters)).replace("Ellipsis", "...")


def functions_table(package: Any) -> str:
    """A package's public functions and classes, with the first paragraph of their docstrings."""
    rows = []
    for name in sorted(package.__all__, key=str.casefold):
        member = getattr(package, name)
        if inspect.isfunction(member):
            rows.append((f"`{name}{_plain_signature(member)}`", _summary(member)))
        elif inspect.isclass(member):
            rows.append((f"`{name}`", _summary(member)))
    return table(["Name", "What it does or holds"], rows)


def pages() -> dict[str, str]:
    """The text of each page, by its file's name. The sentences between the tables are in ``templates/``."""
    main = click.Context(cli.main, info_name="sk-dss", **cli.main.context_settings)
    packages = [sk_dss, *(getattr(sk_dss, name) for name in PUBLIC_PACKAGES)]
    contents = {
        "commands.md": {
            "common": options_table(main),
            "readers": {
                reader: [section for command in commands for section in command_sections(command, main)]
                for reader, commands in cli.SECTIONS.items()
            },
        },
        "settings.md": settings_tables(),
        "variables.md": {
            "variables": [*glossary.VARIABLES.values(), *glossary.PATTERNS],
            "headers": read_toml(Path(glossary.__file__).with_suffix(".toml")),
            "inputs": _quoted(DERIVED),
            "kpis": load_rules(rules.Kpi, "kpis", None),
            "blocks": load_rules(rules.Block, "blocks", None),
        },
        "codes.md": {"tables": code_tables()},
        "endpoints.md": {"tables": endpoint_tables()},
        "functions.md": {"tables": [(package.__name__, functions_table(package)) for package in packages]},
    }
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["prose"] = _prose
    texts = {name: environment.get_template(f"{name}.jinja").render(values) for name, values in contents.items()}
    return {name: f"{text.rstrip()}\n\n{FOOTER}\n" for name, text in texts.items()}


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_bytes(text.encode())
