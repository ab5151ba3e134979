"""The manual against the product. Each page's examples run, in order, in a copy of the demo workspace.

A block's language says how it is tested; see ``Reader``. A block in any other language fails.
"""

import json
import os
import re
import shlex
import shutil
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import click
import example_files
import pytest
import reference
from fastapi.testclient import TestClient
from markdown_it import MarkdownIt

import sk_dss
from sk_dss.cli import main
from sk_dss.config.base import load_rules, validate
from sk_dss.config.schedule import load_schedule
from sk_dss.service.tokens import create_token
from sk_dss.web.app import create_app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
WRITTEN = [page for page in PAGES if reference.FOOTER not in page.read_text("utf-8")]


def blocks(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def inline(page, *kinds):
    return [token for block in blocks(page) for token in block.children or () if token.type in kinds]


def examples(page):
    return [block for block in blocks(page) if block.type in ("fence", "code_block")]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def shape(text):
    """The demo ends yesterday, so its figures and days change. Its words do not."""
    return " ".join(re.sub(r"\d[\d,.:-]*", "0", text).split())


def require_known(words):
    """The words after `sk-dss` must name a command, and any options among them must be its own."""
    command = main
    for word in words:
        if word.startswith("--"):
            assert word in {"--help", *(name for option in command.params for name in option.opts)}, words
        elif isinstance(command, click.Group) and re.fullmatch(r"[a-z-]+", word) and not words[0].startswith("-"):
            assert word in command.commands, words
            command = command.commands[word]


class Reader:
    """Follows a page's examples. There is a method for each language of block."""

    def __init__(self, cli):
        self.cli = cli

    def console(self, text):
        """Commands that run. What is shown beneath one must be in its output; "..." stands for the rest."""
        for typed, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
            program, *arguments = shlex.split(typed, comments=True)
            if program == "cd":
                os.chdir(*arguments)
                continue
            assert program == "sk-dss"
            example_files.provide(arguments)
            output = shape(self.cli(*arguments).output)
            for part in shown.split("..."):
                assert shape(part) in output

    def sh(self, text):
        """Commands that install, never end or need a server. Only their names and options are checked."""
        for line in text.splitlines():
            match shlex.split(line, comments=True):
                case ["sk-dss", *words]:
                    require_known(words)
                case ["make", target]:
                    assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")
                case words:
                    assert words[:2] == ["pip", "install"] or words[0] == "export"

    def python(self, text):
        exec(compile(text, "example", "exec"), {"__name__": "__main__"})

    def toml(self, text):
        """The first line names the file. Later examples see it, unless it is a part of a plant's definition."""
        path = Path(re.match(r"# (\S+\.toml)\n", text)[1])
        if path.parent.name == "plants":
            validate(sk_dss.Plant, {"id": path.stem, "name": path.stem} | tomllib.loads(text), path)
            return
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        if path.parent.name == "kpi_rules":
            load_rules(reference.RULE_FILES[path.stem], path.stem, Path())
        elif path.parent.name == "scheduler":
            load_schedule(Path())
        else:
            assert sk_dss.Workspace(".").settings != sk_dss.Settings()

    def csv(self, text, name):
        Path(name).write_text(text, encoding="utf-8")

    def http(self, text):
        workspace = sk_dss.Workspace(".")
        token = create_token(workspace, f"manual {len(text)}", can_write=True)
        client = TestClient(create_app(workspace), "http://127.0.0.1", headers={"Authorization": f"Bearer {token}"})
        for line in text.splitlines():
            method, address, *body = line.split(maxsplit=2)
            answer = client.request(method, address, json=json.loads(*body) if body else None)
            assert answer.is_success, answer.text

    def sql(self, text):
        with closing(sqlite3.connect("sk-dss.sqlite")) as connection:
            assert connection.execute(text).fetchall()

    def po(self, text):
        assert text in (ROOT / "sk_dss/reports/locales/de.po").read_text("utf-8")


@each([page for page in WRITTEN if examples(page)])
def test_the_examples_run(page, assessed_demo, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(shutil.copytree(assessed_demo, tmp_path / "workspace"))
    for block in examples(page):
        assert block.info, f"the block on line {block.map[0] + 1} names no language"
        language, *name = block.info.split()
        getattr(Reader(cli), language)(block.content, *name)


@each(WRITTEN)
def test_the_commands_functions_and_files_in_sentences_exist(page):
    for code in inline(page, "code_inline"):
        if code.content.startswith("sk-dss "):
            require_known(code.content.split()[1:])
        elif name := re.fullmatch(r"sk_dss\.(\w+)", code.content):
            assert hasattr(sk_dss, name[1]) or (ROOT / "sk_dss" / name[1]).is_dir()
        elif re.fullmatch(r"(sk_dss|tests)/[\w/.]+|[\w/]+/\w+\.py", code.content):
            assert (ROOT / code.content).exists() or (ROOT / "sk_dss" / code.content).exists()


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens = blocks(page)
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = [token.attrs.get("href") or token.attrs["src"] for token in inline(page, "link_open", "image")]
    parts = [target.partition("#") for target in targets if not target.startswith("http")]
    return [((page.parent / file).resolve() if file else page, anchor) for file, _, anchor in parts]


@each(PAGES)
def test_links_lead_somewhere(page):
    assert [path for path, _ in links(page) if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in links(page) if anchor and anchor not in anchors(path)] == []


def test_every_page_and_picture_is_linked():
    files = {path.resolve() for path in (ROOT / "docs").rglob("*.*")}
    assert files - {path for page in PAGES for path, _ in links(page) if path != page} == set()


def test_every_option_is_explained():
    commands, unexplained = [main], []
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        options = [option for option in command.params if isinstance(option, click.Option)]
        unexplained += [(command.name, option.name) for option in options if not option.help]
    assert unexplained == []


def test_the_reference_is_current():
    stale = [name for name, text in reference.pages().items() if (ROOT / "docs" / name).read_text("utf-8") != text]
    assert stale == [], "run `make reference`"
