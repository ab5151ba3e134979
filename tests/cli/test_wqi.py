import html
import io
import json
import re

import pandas as pd
import pytest

ENGLISH = """site,date,turbidity,pH,free chlorine,total coliforms,E. coli
007,2024-01-15,0.8,7.2,0.9,<1,<1
007,2024-01-22,3.5,7.2,0.9,<1,<1
<b>Well,2024-02-15,0.8,7.2,<0.1,>2419.6,4
"""
SPANISH = """Punto de muestreo;Fecha;Turbiedad (UNT);pH;Cloro residual libre (mg/L);Coliformes totales;E.Coli
007;15/01/2024;0,8;7,2;0,9;0;Ausencia
007;22/01/2024;3,5;7,2;0,9;< 1;Ausencia
<b>Well;15/02/2024;0,8;7,2;<0,1;Incontables;Presencia
"""


@pytest.fixture
def run(cli, tmp_path):
    def run(command, text, *options, exit_code=0):
        (path := tmp_path / "samples.csv").write_text(text, encoding="utf-8")
        return cli("-C", tmp_path, "wqi", command, path, "--format", "csv", *options, exit_code=exit_code)

    return run


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"site": str})


@pytest.mark.parametrize("text", [ENGLISH, SPANISH])
def test_irca_in_either_language(run, text):
    result = table(run("irca", text))
    assert result["irca"].tolist() == pytest.approx([0, 1500 / 71.5, 5500 / 71.5])
    assert result["risk"].tolist() == ["none", "medium", "high"]
    assert result["site"][0] == "007"


def test_means_an_estimate_and_the_page(run, tmp_path):
    result = run("irca", ENGLISH, "--by", "site", "--by", "month", "--estimate", "--report", tmp_path / "irca.html")
    assert table(result).loc[0, ["month", "samples", "risk"]].tolist() == ["2024-01", 2, "low"]
    assert "regulation's values" in result.stderr
    page = (tmp_path / "irca.html").read_text(encoding="utf-8")
    assert page.index("&lt;b&gt;Well") < page.index("<td>007")


def test_a_site_says_what_it_fails_on_and_one_poisoned_sample_is_seen(run, tmp_path):
    text = "site,date,turbidity,pH,arsenic\n" + "Escuela,2024-01-15,1,7,0\n" * 24 + "escuéla ,2024-04-15,1,7,0.5\n"
    text += "Школа,2024-01-15,1,5,0\n" * 2 + "Река,2024-01-15,1,7,0\n"
    sites = table(run("irca", text, "--by", "site", "--report", tmp_path / "page.html")).set_index("site")
    assert sites.loc["Escuela", ["samples", "risk", "worst", "failing"]].tolist() == [25, "none", 100, "arsenic (1)"]
    assert sites["failing"].fillna("").tolist() == ["arsenic (1)", "", "ph (2)"]
    page = html.unescape((tmp_path / "page.html").read_text("utf-8").partition("</main>")[0])
    assert "3 of 28 samples fail a limit. The worst risk is 'unfit', in 1 of them, at 'Escuela'." in page
    assert page.index("<td>Escuela") < page.index("<td>Школа")
    charts = list(map(json.loads, re.findall(r'application/json">(.*?)</script>', page)))
    assert charts[-1]["data"][0]["y"][1:] == [None, None, 100]
    assert all(chart["layout"][axis]["title"]["text"] for chart in charts for axis in ("xaxis", "yaxis"))


@pytest.mark.parametrize(
    ("command", "text", "words"),
    [
        ("irca", "year,month,pH\n2024,1,7\n2024,3,7\n", ["No sample fails", '"2024-02"']),
        ("irca", "year,month,pH\n23,12,7\n24,1,7\n", ['["23-12","24-1"]']),
        ("irca", "year,month,pH\n2024,12,7\n2024,13,7\n", ['["2024-12","2024-13"]']),
        ("irca", "site,date,arsenic\na,2024-01-15,0\n,,0\n", ["No sample has an index"]),
        (
            "irca",
            "turbidity,pH,colour,iron,arsenic\n9,4,99,9,0\n9,4,99,9,0\n9,4,99,0,1\n",
            ["Main causes: colour (3); pH (3); turbidity (3); arsenic (1)."],
        ),
        ("weighted", "DO (%),BOD5,pH\n102,30,7.3\n", ["The mean index is 74 of 100", "weakest result is BOD."]),
    ],
)
def test_the_page_opens_with_its_answer(command, text, words, run, tmp_path):
    run(command, text, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert [phrase for phrase in words if phrase not in page] == []


def test_ambiguous_dates_matter_only_for_months(run):
    text = "fecha,turbiedad\n01/02/2024,1\n03/04/2024,5\n"
    assert table(run("irca", text))["irca"].tolist() == [0, 100]
    assert "--date-order" in run("irca", text, "--by", "month", exit_code=1).stderr
    assert table(run("irca", text, "--by", "month", "--date-order", "dmy"))["month"].tolist() == ["2024-02", "2024-04"]


def test_months_by_name_come_in_the_calendars_order(run, tmp_path):
    text = "Año,Mes,Turbiedad\n2024,Febrero,3\n2024,Abril,1\n2024,Enero,1\n2023,Diciembre,3\n"
    months = table(run("irca", text, "--by", "month", "--report", tmp_path / "page.html"))
    assert months["month"].tolist() == ["Diciembre", "Enero", "Febrero", "Abril"]
    assert months["irca"].tolist() == [100, 0, 100, 0]
    assert '["2023-12","2024-01","2024-02","2024-03","2024-04"]' in (tmp_path / "page.html").read_text("utf-8")


def test_a_ph_that_lost_its_decimal_mark_is_no_failure(run):
    result = run("irca", "turbidity,pH\n1,72\n1,13\n")
    assert table(result)["irca"].tolist() == pytest.approx([0, 100 * 1.5 / 16.5])
    assert "impossible" in result.stderr


def test_what_is_set_aside_is_told(run):
    result = run("irca", "turbidity,Acidez,nitrite\n-3,5,<0.5\n1,7,0\nbroken,7,0\n-999,7,0\n", "--column", "ph=Acidez")
    assert table(result)["irca"].tolist() == pytest.approx([100 / 3, 0, 0, 0])
    assert all(word in result.stderr for word in ("negative", "broken", "-999", "either side"))


@pytest.mark.parametrize(
    ("command", "text", "options", "code", "message"),
    [
        ("irca", "a,b\n1,2\n", [], 1, "no column holds"),
        ("irca", "pH,turbidity\n7,1\n", ["--by", "month"], 1, "--column date"),
        ("irca", ENGLISH, ["--column", "ph=Ph value"], 2, "nearest"),
        ("weighted", ENGLISH, ["--index", "irca"], 2, "arithmetic or geometric"),
        ("ccme", ENGLISH, ["--limits", "river"], 2, "a min or a max"),
    ],
)
def test_wrong_requests(run, command, text, options, code, message):
    assert message in run(command, text, *options, exit_code=code).stderr


def test_a_workspaces_own_limits(run, tmp_path):
    (tmp_path / "kpi_rules").mkdir()
    rules = '[lake]\nmethod = "ccme"\nsource = "ours"\ncriteria = { boron = { max = 1 }, ph = { min = 6 } }\n'
    (tmp_path / "kpi_rules/indices.toml").write_text(rules)
    result = table(run("ccme", "Boron (µg/L),pH\n2000,7\n500,7\n", "--limits", "lake"))
    assert result.loc[0, ["scope", "frequency", "amplitude"]].tolist() == [50, 25, 20]


def test_the_geometric_mean_is_the_harsher(run):
    text = "DO (%),BOD5,pH\n102,30,7.3\n"
    plain, harsh = (table(run("weighted", text, "--mean", mean))["wqi"][0] for mean in ("arithmetic", "geometric"))
    assert plain == pytest.approx((31 + 0.19 * 2 + 0.22 * 99.06) / 0.72)
    assert harsh < 40


def test_a_plants_effluent_against_its_permit(cli, tmp_path):
    days = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=8), "flow_m3": range(1000, 1008)})
    days.assign(cod_out_mg_l=[250, *range(50, 57)], bod_out_mg_l=range(5, 13)).to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "plants").mkdir()
    (tmp_path / "plants/a.toml").write_text('[[source]]\npath = "a.csv"\n')
    cli("-C", tmp_path, "run")
    [year] = json.loads(cli("-C", tmp_path, "wqi", "effluent", "a", "--format", "json").stdout)
    assert [year[name] for name in ("year", "tests", "failing", "scope", "frequency")] == ["2024", 16, "cod", 50, 6.25]
