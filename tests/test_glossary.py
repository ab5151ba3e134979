"""Run this file to write docs/variables.md anew."""

import tomllib
from pathlib import Path

from sk_dss import glossary
from sk_dss.intake.tables.headers import meaning

PAGE = Path(__file__).parents[1] / "docs" / "variables.md"
WORDS = tomllib.loads(Path(glossary.__file__).with_suffix(".toml").read_text("utf-8"))

TEXT = """\
# Variables

A plant reports one value a day for each variable. Only the date and `flow_m3` are required. A value outside the
possible range is set aside, and so is a zero where it means missing; the ranges are product defaults. In a name, `<id>`
stands for small letters, digits and underscores. [Connecting a plant](connecting.md) says how to map columns to them.

| Name | Meaning | Unit | A day's | Possible | Zero is missing | Ideas in its header |
| --- | --- | --- | --- | --- | --- | --- |
{variables}

## Words in headers

A header is recognised if it is a variable's name or if, apart from its unit, it consists wholly of words for one of
that variable's sets of ideas, in any order. So `CSB Zulauf`, `DQO entrada` and `CODin` are all influent COD, and
`COD limit` is not. Fillers add nothing. A pollutant with no side is the influent's, unless its sheet or its rows are
named for the effluent. A bare temperature is the air's in a table that also has a weather column.

| Idea | Words |
| --- | --- |
{words}

## Columns that arrange a table

A tariff's header may add a year and a unit, such as `ct/kWh` or `EUR/MWh`. A `price` needs such a unit.

| Role | Headers |
| --- | --- |
{roles}

This page is made from the glossary by `python tests/test_glossary.py`.
"""


def page():
    def rows(table):
        return "\n".join(f"| {key} | {' '.join(words.split())} |" for key, words in table.items())

    variables = "\n".join(
        f"| `{each.name}` | {each.label.replace('<id>', '`<id>`')} | {each.unit} | {each.daily} | "
        f"{each.low:,.0f} to {each.high:,.0f} | {'yes' if each.zero_is_missing else ''} | "
        f"{'; '.join(WORDS['variables'].get(each.name, []))} |"
        for each in (*glossary.VARIABLES.values(), *glossary.PATTERNS)
    )
    return TEXT.format(variables=variables, words=rows(WORDS["words"]), roles=rows(WORDS["roles"]))


def test_the_page_of_variables_is_current():
    assert PAGE.read_text("utf-8") == page()


def test_every_word_gives_its_variables():
    assert set(WORDS["variables"]) == set(glossary.VARIABLES)
    words = {idea: listed.split(",") for idea, listed in WORDS["words"].items()}
    for name, ways in WORDS["variables"].items():
        for first, *rest in map(str.split, ways):
            for word in words[first]:
                header = " ".join([word.strip(), *(words[idea][0] for idea in rest)])
                assert getattr(meaning(header), "variable", None) == name, header


def test_patterns():
    assert glossary.lookup("pump_inlet_2_m3").label == "Flow of pump inlet_2"
    assert glossary.lookup("pump__kwh") is glossary.lookup("cod_in_mg_l_below_limit") is None


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
