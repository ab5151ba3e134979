import re
import tomllib

import pytest

from sk_dss.config.base import shipped, validate
from sk_dss.config.plant import Plant
from sk_dss.config.sources import Exclusion, FileSource, QuerySource, ReadingOptions, WebSource, parse_source
from sk_dss.findings import ConfigError


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('columns.flow = "Q"', "unknown variable 'flow'; the nearest is 'flow_m3'"),
        ("columns.flow_m3 = 0", "greater than or equal to 1"),
        ("columns.flow_m3 = []", "name a column"),
        ('columns.flow_m3 = { kind = "bill" }', "cannot be of the kind 'bill'"),
        ('columns.ph_in = { kind = "counter" }', "cannot be of the kind 'counter'"),
        ("columns.flow_m3 = { factor = 0 }", "must not be 0"),
        ("columns.flow_m3 = { from = 2024-02-01, until = 2024-01-01 }", "until is before from"),
        ('path = "a"\nurl = "https://example.org"', "only one of"),
        ('query = "SELECT 1"', "goes with one of database"),
        ('url = "file:///records.csv"', "must start with https"),
        ('encoding = "klingon"', "unknown encoding"),
        ('pth = "a.csv"', "unknown key 'pth'; the nearest is 'path'"),
        ('path = "a.csv"\ntoken_env = "TOKEN"', "token_env goes with url"),
        ('path = "a.csv"\nlook_back_days = 5', "look_back_days goes with url or query"),
    ],
)
def test_wrong_sources_are_refused(text, cause):
    with pytest.raises(ConfigError, match=cause):
        parse_source(tomllib.loads(text), "plant.toml")


def test_the_key_that_says_where_a_source_is_tells_its_kind():
    tables = [{"path": "a.csv"}, {"url": "https://example.org"}, {"query": "SELECT 1", "database_env": "LIMS"}, {}]
    plant = validate(Plant, {"id": "a", "name": "A", "source": tables}, "plant.toml")
    assert list(map(type, plant.sources)) == [FileSource, WebSource, QuerySource, ReadingOptions]
    assert Plant.model_validate(plant.model_dump(exclude_defaults=True)) == plant


def test_an_error_names_the_keys_as_they_are_written_and_quotes_no_secret():
    tables = [{"path": "a.csv"}, {"url": "https://example.org/hush", "timeout_s": 0}, {"url": "ftp://hush"}]
    with pytest.raises(ConfigError) as raised:
        validate(Plant, {"id": "a", "name": "A", "source": tables}, "plant.toml")
    assert str(raised.value).splitlines() == [
        "plant.toml: source.2.timeout_s: Input should be greater than 0",
        "plant.toml: source.3: url must start with https:// or http://, and be well formed",
    ]


@pytest.mark.parametrize(
    ("model", "text", "cause"),
    [
        (Exclusion, "from = 2024-01-01\nuntil = 2024-01-02", "reason"),
        (Exclusion, 'from = 2024-01-01\nuntil = 2024-01-02\nreason = "x"\nvariables = ["cod"]', "unknown variable"),
    ],
)
def test_wrong_definitions_are_refused(model, text, cause):
    with pytest.raises(ConfigError, match=cause):
        validate(model, tomllib.loads(text), "plant.toml")


def test_the_template_is_valid_with_every_line_switched_on():
    text = re.sub(r"^# (?=\[|\w+ = )", "", (shipped("plants") / "template.toml").read_text(), flags=re.MULTILINE)
    plant = validate(Plant, tomllib.loads(text) | {"id": "riverside"}, "template")
    assert (len(plant.sources), len(plant.exclude), list(plant.pumps)) == (2, 1, ["inlet1"])


def test_a_key_of_several_types_gets_one_line_that_names_them():
    with pytest.raises(ConfigError) as raised:
        parse_source({"path": "a.xlsx", "sheet": 0}, "a.toml")
    assert str(raised.value) == "a.toml: sheet: Input should be a valid string, or greater than or equal to 1"
