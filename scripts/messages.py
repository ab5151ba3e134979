"""Bring the catalogues of translations up to date with the English texts. `make messages` runs this."""

import ast
import io
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import extract
from babel.messages.pofile import read_po, write_po

import sk_dss
from sk_dss import glossary, kpi
from sk_dss.chain.solutions import PEER_SOURCE
from sk_dss.config.base import LANGUAGES, load_rules, read_toml
from sk_dss.config.permits import Permit
from sk_dss.config.plant import Plant, Pump
from sk_dss.config.rules import Benchmark, Block, Kpi
from sk_dss.config.solutions import Solution
from sk_dss.kpi.rulebook import GRADES, compile_rulebook
from sk_dss.ranking.peers import FLEET_SOURCE, POOLED_SOURCE, SIZE_CLASSES
from sk_dss.reports.language import ANY_ID, LOCALES, TERM

TRANSLATED = [language for language in LANGUAGES if language != "en"]

_PACKAGE = Path(sk_dss.__file__).parent
_KEYWORDS = {"_": None, "N_": None, "ngettext": (1, 2), "pgettext": ((1, "c"), 2)}
_HEADER = "# SK-DSS in {language}. The first translations were made by a language model; see docs/languages.md."


def english() -> Catalog:
    """Every text that readers can meet: marked in code and templates, in the catalogue of messages, or shipped."""
    found = Catalog()
    for pattern, method in (("*.py", _calls), ("templates/**/*.*", "jinja2.ext:babel_extract")):
        for path in sorted(_PACKAGE.rglob(pattern)):
            source, place = io.BytesIO(path.read_bytes()), path.relative_to(_PACKAGE).as_posix()
            for line, text, _comments, context in extract(method, source, _KEYWORDS, options={"silent": "false"}):
                found.add(text, locations=[(place, line)], context=context)
    for path in sorted(_PACKAGE.glob("reports/catalogue/en/*.toml")):
        if path.name != "toolbox.toml":
            for code, text in read_toml(path).items():
                found.add(text, locations=[(path.relative_to(_PACKAGE).as_posix(), 0)], context=code)
    for text in filter(None, _shipped_words()):
        found.add(text, context=TERM)
    return found


def translations(language: str) -> Catalog:
    """A language's catalogue as it stands in its file; an empty one for a new language."""
    path = LOCALES / f"{language}.po"
    return read_po(io.BytesIO(path.read_bytes() if path.exists() else b""), locale=language)


def write(catalogue: Catalog) -> None:
    """Write a catalogue with no line numbers or dates, so that its file changes only when a text does."""
    for message in catalogue:
        message.flags &= {"fuzzy"}  # Babel takes "90 % range" for a format string
    text = io.BytesIO()
    write_po(text, catalogue, width=120, omit_header=True, ignore_obsolete=True, include_lineno=False)
    fields = dict(catalogue.mime_headers)
    kept = ("Language", "Plural-Forms", "MIME-Version", "Content-Type", "Content-Transfer-Encoding")
    header = [_HEADER.format(language=catalogue.locale.english_name), 'msgid ""', 'msgstr ""']
    header += [f'"{name}: {fields[name]}\\n"' for name in kept]
    content = "\n".join([*header, "", text.getvalue().decode().rstrip(), ""])
    (LOCALES / f"{catalogue.locale}.po").write_bytes(content.encode())


def unfinished(catalogue: Catalog) -> list:
    """The messages that have no translation, or only a guess that someone has yet to check."""
    texts = (message for message in catalogue if message.id)
    return [each for each in texts if each.fuzzy or not all(each.string if each.pluralizable else [each.string])]


def _calls(source, keywords, comment_tags, options) -> Iterator[tuple]:
    """Babel's own reader of Python overlooks a call inside an f-string, before Python 3.12."""
    calls = [node for node in ast.walk(ast.parse(source.read())) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        if (name := getattr(call.func, "id", None)) in keywords:
            if any(isinstance(argument, ast.JoinedStr) for argument in call.args):
                raise ValueError(f"an f-string cannot be translated: {ast.unparse(call)}")
            texts = tuple(argument.value if isinstance(argument, ast.Constant) else None for argument in call.args)
            yield call.lineno, name, texts, []


def _shipped_words() -> Iterator[str | None]:
    """The words that reach a page through ``term``."""
    for variable in (*glossary.VARIABLES.values(), *glossary.PATTERNS):
        yield from (variable.label, variable.unit)
    yield from ("COD", "BOD", *GRADES, *SIZE_CLASSES, FLEET_SOURCE, POOLED_SOURCE, PEER_SOURCE)
    benchmarks = load_rules(Benchmark, "benchmarks", None)
    rules = compile_rulebook(load_rules(Kpi, "kpis", None), benchmarks, load_rules(Block, "blocks", None), "published")
    plant = Plant(id="any", name="any", pumps={ANY_ID: Pump(head_m=1)})
    scheme = kpi.scheme_for(rules, plant, kpi.Basis())
    for indicator in scheme.indicators.values():
        yield from (indicator.label, indicator.unit)
    for block in scheme.blocks.values():
        yield from (block.title, block.title.partition(":")[0], *(rule.name for rule in block.written.rules))
    yield from (benchmark.source for benchmark in benchmarks.values())
    yield from (permit.title for permit in load_rules(Permit, "permits", None).values())
    for solution in load_rules(Solution, "solutions", None).values():
        yield from (solution.title, solution.text, solution.source)


def main() -> None:
    """Add the new texts, drop those that are gone, and mark the translation of a changed one as fuzzy."""
    texts = english()
    for language in TRANSLATED:
        catalogue = translations(language)
        catalogue.update(texts)
        write(catalogue)
        print(f"{language}.po: {len(unfinished(catalogue))} of {len(catalogue)} texts to translate or check")


if __name__ == "__main__":
    main()
