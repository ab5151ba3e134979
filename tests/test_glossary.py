import tomllib
from collections import Counter
from pathlib import Path

import pytest

from sk_dss import glossary
from sk_dss.intake.tables.headers import meaning

WORDS = tomllib.loads(Path(glossary.__file__).with_suffix(".toml").read_text("utf-8"))


def test_every_word_gives_its_variables():
    assert set(WORDS["variables"]) == set(glossary.VARIABLES)
    words = {idea: listed.split(",") for idea, listed in WORDS["words"].items()}
    for name, ways in WORDS["variables"].items():
        for first, *rest in map(str.split, ways):
            for word in words[first]:
                header = " ".join([word.strip(), *(words[idea][0] for idea in rest)])
                header += f" ({unit})" if (unit := glossary.VARIABLES[name].unit) else ""
                assert getattr(meaning(header), "variable", None) == name, header


def test_no_word_has_two_meanings():
    words = [word for listed in WORDS["words"].values() for word in "".join(listed.split()).split(",")]
    assert [word for word, count in Counter(words).items() if count > 1] == []
    assert [word for word in words if glossary.plain(word) != word] == []


HEADERS = {
    "flow_m3": ["Portata ingresso (m3/d)", "Vazão afluente (L/s)", "Przepływ dobowy [m3/d]", "进水量(万m³/d)"],
    "energy_kwh": [
        "Consumo energia elettrica",
        "Consumo de eletricidade",
        "Zużycie energii elektrycznej",
        "用电量(度)",
    ],
    "cod_in_mg_l": ["COD ingresso", "CQO entrada", "ChZT ścieki surowe", "进水CODcr(mg/L)", "进水化学需氧量"],
    "bod_out_mg_l": ["BOD5 uscita", "DBO saída", "BZT5 odpływ", "出水BOD5"],
    "tn_out_mg_l": ["Azoto totale uscita", "Nitrogênio total efluente", "Azot ogólny odpływ", "出水总氮"],
    "water_temp_c": ["Temperatura acqua", "Temperatura da água", "Temperatura ścieków", "水温"],
    "air_temp_c": ["Temperatura aria", "Temperatura powietrza", "气温"],
    "energy_solar_kwh": ["Solar generation (kWh)", "PV-Erzeugung", "Produzione fotovoltaico", "光伏发电量"],
    "energy_generated_kwh": ["CHP generation", "发电量"],
    "natural_gas_kwh": ["Natural gas (therms)", "Erdgas [MWh]"],
    "natural_gas_m3": ["Natural gas (m3)", "Consumo gas naturale"],
    "heat_generated_kwh": ["BHKW Wärme (MWh)"],
    "sludge_dry_kg": ["Sludge production, dry solids (t/d)"],
    "uv254_in_per_m": ["UV254 (1/cm)", "SAK254 Zulauf [1/m]"],
    "no3_out_mg_l": ["Effluent NO3-N", "出水硝态氮"],
    None: ["Turbidity", "Nitrate", "Solar radiation", "Sludge age", "Return sludge flow", "Effluent TOC", "Sludge (t)"],
}


@pytest.mark.parametrize("variable", HEADERS)
def test_headers_as_plants_write_them(variable):
    found = {header: getattr(meaning(header), "variable", None) for header in HEADERS[variable]}
    assert found == dict.fromkeys(found, variable)


def test_patterns():
    assert glossary.lookup("pump_inlet_2_m3").label == "Flow of pump inlet_2"
    assert glossary.lookup("pump__kwh") is glossary.lookup("cod_in_mg_l_below_limit") is None
