"""The catalogues of translations against the English texts. docs/languages.md says how to mend a failure."""

import re
from html.parser import HTMLParser
from pathlib import Path
from string import Formatter

import jinja2.meta
import messages
import pytest

from sk_dss.reports import rendering, sentences
from sk_dss.reports.language import ANY_ID, TERM

TOOLBOX = {"backtest", "base", "enose_explore", "enose_train", "imputation", "rules", "wqi"}
TEMPLATES = [path for path in (Path(rendering.__file__).parent / "templates").rglob("*.*") if path.stem not in TOOLBOX]
TAG = r"</?[a-z][^>]*>"
LONE_ATTRIBUTE = r'[\w-]+="[^"]*"|required|autofocus'  # a macro may hold attributes without their tag
SAME_EVERYWHERE = {"SK", "DSS", "kWh", "MWh"}


@pytest.fixture(scope="module")
def english():
    return messages.english()


@pytest.fixture(scope="module", params=messages.TRANSLATED)
def catalogue(request):
    return messages.translations(request.param)


def keys(catalogue):
    return {(message.context, message.id) for message in catalogue if message.id}


def placeholders(text, context):
    """What a translation must keep: the values that a text quotes, its tags, its commands and its settings."""
    commands = set(re.findall(r"`[^`]+`|\b\w+ = (?!{%)(?=[\[{\"tf])", re.sub(r"{%.*?%}", "", text)))
    if context == TERM:
        return commands | set(re.findall(ANY_ID, text))
    if context in sentences.catalogue():
        environment = sentences._environment()
        environment.compile(text)
        return commands | jinja2.meta.find_undeclared_variables(environment.parse(text))
    fields = {f"{{{name}:{spec}}}" for _, name, spec, _ in Formatter().parse(text) if name is not None}
    return commands | fields | set(re.findall(TAG, text))


def test_no_text_is_missing_or_stale(english, catalogue):
    assert keys(english) - keys(catalogue) == set(), "new texts: run `make messages`, and translate them"
    assert keys(catalogue) - keys(english) == set(), "texts that are gone: run `make messages`"
    assert [message.id for message in messages.unfinished(catalogue)] == []


def pairs(catalogue):
    """Each translation with its context and its English; a plural's first form goes with the singular."""
    for message in catalogue:
        if message.pluralizable:
            for form, translation in enumerate(message.string):
                yield message.context, message.id[min(form, 1)], translation
        elif message.id:
            yield message.context, message.id, message.string


def test_a_translation_keeps_the_placeholders(catalogue):
    for context, text, translation in pairs(catalogue):
        if translation:
            assert placeholders(translation, context) == placeholders(text, context), translation


def test_no_marked_translation_could_end_an_attribute_or_open_a_tag(catalogue):
    for context, text, translation in pairs(catalogue):
        if context != TERM and context not in sentences.catalogue():
            assert set(re.sub(TAG, "", translation)) & set('"<') <= set(re.sub(TAG, "", text)), translation


class Unmarked(HTMLParser):
    """Gathers the words that a template shows without passing them through gettext."""

    def __init__(self):
        super().__init__()
        self.found, self.is_code = [], False

    def handle_starttag(self, tag, attrs):
        self.is_code = tag in ("code", "script", "style")
        for name, value in attrs:
            if name in ("alt", "aria-label", "placeholder", "title"):
                self.handle_data(value)

    def handle_endtag(self, tag):
        self.is_code = False

    def handle_data(self, data):
        if not self.is_code:
            shown = re.sub(LONE_ATTRIBUTE, "", data)
            self.found += [word for word in re.findall(r"[A-Za-z]{2,}", shown) if word not in SAME_EVERYWHERE]


@pytest.mark.parametrize("path", TEMPLATES, ids=lambda path: path.name)
def test_a_template_has_no_unmarked_words(path):
    tokens = jinja2.Environment().lex(path.read_text(encoding="utf-8"))
    reader = Unmarked()
    reader.feed(" ".join(text for _, kind, text in tokens if kind == "data"))
    assert reader.found == []
