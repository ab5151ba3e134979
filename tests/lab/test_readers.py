"""The two readers that the manual shows, under their present names and those of 0.2.0."""

import pytest

from sk_dss.config.indices import load_index
from sk_dss.jobs import enose as released_enose
from sk_dss.jobs import wqi as released_wqi
from sk_dss.lab.enose import read_measurements
from sk_dss.lab.wqi import read_samples

FORMAT = {"sheet": None, "decimal": ",", "date_order": "dmy", "encoding": "cp1252", "delimiter": ";", "header_row": 2}


def test_the_released_names_are_the_same_functions():
    assert released_wqi.read_samples is read_samples
    assert released_enose.read_measurements is read_measurements


def test_samples_are_read_with_every_argument(tmp_path):
    path = tmp_path / "samples.csv"
    path.write_text("a;b;c\nfecha;Acidez;Plomo (µg/L)\n01/02/2024;7,250;20\n03/04/2024;6,500;-1\n", "cp1252")
    samples = read_samples(path, load_index("irca"), workspace=tmp_path, columns={"ph": "Acidez"}, **FORMAT)
    assert samples.values["ph"].tolist() == [7.25, 6.5]
    assert samples.values["lead"].tolist() == pytest.approx([0.02, float("nan")], nan_ok=True)
    assert samples.context["date"].dt.month.tolist() == [2, 4]
    assert {finding.code: finding.values for finding in samples.findings} == {
        "unit_converted": {"header": "Plomo (µg/L)", "factor": 0.001},
        "negative": {"header": "Plomo (µg/L)", "count": 1},
    }


def test_only_words_that_say_nothing_of_the_result_are_reported(tmp_path):
    path = tmp_path / "samples.csv"
    path.write_text("pH,E. coli\n" + "7,0\n" * 8 + "broken,TNTC\n7,absent\n")
    samples = read_samples(path, load_index("irca"))
    assert samples.above["e_coli"].tolist()[-2:] == [True, False]
    assert [(finding.code, finding.message) for finding in samples.findings] == [
        ("not_a_number", "In 'pH', 1 results are taken as not analysed: broken.")
    ]


def test_measurements_are_read_with_every_argument(tmp_path):
    path = tmp_path / "nose.csv"
    path.write_text("a;b;c\nEtapa;S1;dose\naño;1,250;1\naño;2,500;2\n", "cp1252")
    data = read_measurements([path], columns={"label": "Etapa"}, ignore=["dose"], cycle=None, **FORMAT)
    assert data.features.to_dict("list") == {"S1": [1.25, 2.5]}
    assert data.context["label"].tolist() == ["año", "año"]
