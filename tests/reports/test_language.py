"""Texts, numbers and days in each language. The marks and the forms of a day are those of the Unicode CLDR."""

import subprocess
import sys
from datetime import date

import numpy as np
import pytest

from sk_dss.findings import ConfigError, Finding, Message
from sk_dss.reports import rendering
from sk_dss.reports.language import _, day_words, formatted, in_language, month_words, ngettext, term
from sk_dss.reports.numbers import about, figure
from sk_dss.reports.sentences import translated

DAY = date(2027, 1, 2)
STUCK = Finding("stuck_meter", {"found": [1234.0, 1234.0], "days": 9}, "warning", "cod_in_mg_l", DAY, date(2027, 1, 10))


@pytest.mark.parametrize(
    ("language", "number", "day", "month"),
    [
        ("en", "12,345.6", "2 Jan 2027", "Jan 2027"),
        ("de", "12.345,6", "02.01.2027", "Jan. 2027"),
        ("fr", "12\u202f345,6", "2 janv. 2027", "janv. 2027"),
        ("es", "12.345,6", "2 ene 2027", "ene 2027"),
    ],
)
def test_numbers_and_days_are_written_as_the_language_does(language, number, day, month):
    with in_language(language):
        assert (formatted(np.float64(12345.6)), day_words(DAY), month_words(DAY)) == (number, day, month)
        assert _("{number:,.1f} {day}", number=12345.6, day=DAY) == f"{number} {day}"


def test_a_figure_in_one_language_does_not_stick_to_the_next():
    for language, expected in [("de", ("36,5", "35,9–37,2")), ("en", ("36.5", "35.9–37.2"))]:
        with in_language(language):
            assert figure(36.52, 35.9, 37.2) == expected
    with in_language("fr"):
        assert figure(12_345, 12_100, 12_600) == ("12\u202f300", "12\u202f100–12\u202f600")
        assert about(255_570) == "260\u202f000"


def test_french_counts_none_as_singular_and_german_as_plural():
    texts = "{count} simulated plant", "{count} simulated plants"
    with in_language("fr"):
        assert ngettext(*texts, 0) == "0 station simulée"
    with in_language("de"):
        assert [ngettext(*texts, count) for count in (0, 1, 1200)] == [
            "0 simulierte Anlagen",
            "1 simulierte Anlage",
            "1.200 simulierte Anlagen",
        ]


def test_a_message_is_translated_for_readers_and_stays_english_for_programs():
    with in_language("de"):
        assert translated(STUCK).startswith(
            "CSB im Zulauf stand an 9 Tagen vom 02.01.2027 bis 10.01.2027 unverändert bei 1.234"
        )
        assert str(STUCK).startswith("Influent COD stood still at 1,234 mg/L on 9 days from 2027-01-02 to 2027-01-10")
    assert "from 2 Jan 2027 to 10 Jan 2027" in translated(STUCK)


def test_the_messages_that_a_message_quotes_are_translated_too():
    unmet = [Message("gate_samples", {"samples": 40, "needed": 100}), Message("gate_last_sample")]
    with in_language("es"):
        assert translated(Message("provisional_model", {"pollutant": "cod", "unmet": unmet})) == (
            "El modelo de DQO es provisional: tiene 40 de los 100 días de análisis necesarios; "
            "no mejora la última muestra."
        )


def test_a_number_that_a_text_quotes_with_no_format_gets_the_decimal_mark_too():
    with in_language("de"):
        assert translated(Message("model_old", {"days": 180.5})) == "das Modell ist 180,5 Tage alt"


def test_a_refusal_is_translated_if_it_was_raised_with_a_message():
    refusal = ConfigError(Message("retired", {"day": DAY}))
    with in_language("de"):
        assert (translated(refusal), str(refusal)) == ("stillgelegt am 02.01.2027", "retired on 2027-01-02")
        assert translated(ConfigError("no such key")) == "no such key"


@pytest.mark.parametrize(
    ("english", "german"),
    [
        ("Effluent COD", "CSB im Ablauf"),
        ("Pump Nord 1.4: efficiency", "Pumpe Nord 1.4: Wirkungsgrad"),
        ("Flow of pump p_2", "Fördermenge der Pumpe p_2"),
        ("Pump p1: our own {figure}", "Pump p1: our own {figure}"),
        ("Language", "Language"),
        ("", ""),
    ],
)
def test_shipped_words_are_translated_and_a_users_own_are_not(english, german):
    with in_language("de"):
        assert term(english) == german


def test_a_marked_text_may_hold_tags_but_what_it_quotes_stays_text():
    template = rendering._templates().from_string(
        "{{ _('<b>{name}</b> {kwh} % {why}', name=name, kwh=1200, why=why) }}"
    )
    with in_language("de"):
        page = template.render(name="<i>{kwh}", why=Message("history_taken_over", {"former": "<u>"}))
    assert page == "<b>&lt;i&gt;{kwh}</b> 1.200 % Sie führt die gespeicherten Daten von &lt;u&gt; fort."


def test_english_does_not_load_babel():
    program = """
import datetime, sys
from sk_dss.findings import Message
from sk_dss.reports import pages, sentences
retired = sentences.translated(Message("retired", {"day": datetime.date(2027, 1, 2)}))
print(retired, sentences.number(1200), "babel" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed == "retired on 2 Jan 2027 1,200 False\n"
