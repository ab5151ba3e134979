"""Each page's examples run, in order, in a copy of the demo workspace."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Console blocks, Python blocks, and TOML blocks whose first line names their file."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
    return [
        (kind, text) for kind, text in blocks if kind in ("console", "python") or re.match(r"# kpi_rules/\S+\n", text)
    ]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, assessed_demo, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(shutil.copytree(assessed_demo, tmp_path / "workspace"))
    for kind, text in examples(page):
        if kind == "python":
            exec(compile(text, page.name, "exec"), {"__name__": "__main__"})
        elif kind == "toml":
            Path("kpi_rules").mkdir(exist_ok=True)
            Path(text.split()[1]).write_text(text, encoding="utf-8")
        else:
            for line in re.findall(r"^\$ (.*)", text, re.M):
                program, *arguments = shlex.split(line, comments=True)
                assert program == "sk-dss"
                cli(*arguments)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    stale = [name for name, text in reference.pages().items() if (ROOT / "docs" / name).read_text("utf-8") != text]
    assert stale == [], "run `make reference`"
