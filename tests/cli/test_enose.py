import json
import re

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="module")
def folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("enose")
    cli("enose", "example", folder)
    options = (
        "--method",
        "boosting",
        "--trees",
        25,
        "--model",
        folder / "nose.model",
        "--report",
        folder / "train.html",
    )
    cli("enose", "train", folder / "training.csv", *options)
    return folder


def classified(cli, path, model):
    result = cli("enose", "classify", path, "--model", model, "--format", "json")
    rows = json.loads(result.stdout)
    return sum(row["class"] == row["label"] for row in rows) / len(rows), "drifted:" in result.stderr


def test_from_training_through_drift_to_recalibration(cli, folder):
    assert "Confusion matrix" in (folder / "train.html").read_text(encoding="utf-8")
    share, warned = classified(cli, folder / "new.csv", folder / "nose.model")
    assert share >= 0.9
    assert not warned
    assert classified(cli, folder / "drifted.csv", folder / "nose.model")[1]
    cli("enose", "recalibrate", folder / "calibration.csv", "--model", folder / "nose.model", "--output", folder / "b")
    share, warned = classified(cli, folder / "drifted.csv", folder / "b")
    assert share >= 0.9
    assert not warned


def test_printed_features_read_back_the_same(cli, folder):
    (folder / "features.csv").write_text(cli("enose", "features", folder / "new.csv", "--format", "csv").stdout)
    model = folder / "nose.model"
    assert classified(cli, folder / "features.csv", model) == classified(cli, folder / "new.csv", model)


def test_labels_stay_text_in_the_page(cli, folder):
    (path := folder / "odd.csv").write_text((folder / "new.csv").read_text().replace("mixing", "<i>mixing"))
    result = cli("enose", "explore", path, "--report", folder / "explore.html", "--format", "json")
    assert sum(cluster["size"] for cluster in json.loads(result.stdout)) == 10
    page = (folder / "explore.html").read_text(encoding="utf-8")
    assert "&lt;i&gt;mixing" in page
    assert "i>mixing" not in page


def test_several_libsvm_files_are_a_batch_each(cli, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.dat").write_text("1 1:0.5 2:3\n2 2:4\n")
    rows = json.loads(cli("enose", "features", tmp_path / "a.dat", tmp_path / "b.dat", "--format", "json").stdout)
    assert rows[3] == {"label": "2", "batch": str(tmp_path / "b.dat"), "feature_1": 0, "feature_2": 4}


def test_no_data_is_overwritten(cli, folder, tmp_path):
    assert (
        "not an e-nose" in cli("enose", "train", folder / "new.csv", "--model", folder / "new.csv", exit_code=1).stderr
    )
    (tmp_path / "new.csv").write_text("mine")
    assert "exists already" in cli("enose", "example", tmp_path, exit_code=1).stderr


@pytest.mark.parametrize(("label", "options"), [("ab", []), ("78", ["--column", "label=column 4"])])
def test_a_table_without_a_header(label, options, cli, tmp_path):
    (path := tmp_path / "a.csv").write_text("1,1.5,2.5,{0}\n2,1.6,2.4,{0}\n3,4.5,2.1,{1}\n".format(*label))
    result = cli("enose", "features", path, *options, "--format", "json")
    assert json.loads(result.stdout)[0] == {"label": label[0], "column 2": 1.5, "column 3": 2.5}
    assert "The label is column 4" in result.stderr


def test_twelve_classes_in_two_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classes = np.arange(12).repeat(3)
    for seed, name in enumerate(["a.csv", "b.csv"]):
        table = pd.DataFrame(np.eye(12)[classes] + np.random.default_rng(seed).normal(1, 0.01, (36, 12)))
        table = table.add_prefix("S").assign(label=[f"gas {number}" for number in classes])
        if name == "b.csv":
            table.loc[4, "label"] = "gas 11"
        table.to_csv(name, index=False)
    cli("enose", "train", "a.csv", "b.csv", "--trees", 15)
    page = (tmp_path / "enose-train.html").read_text(encoding="utf-8").partition("</main>")[0]
    assert "<td>b.csv, row 5</td>" in page
    confusion, roc = map(json.loads, re.findall(r'application/json">(.*?)</script>', page))
    assert len({line["line"]["color"] for line in roc["data"]}) == 12
    assert confusion["layout"]["xaxis"]["dtick"] == confusion["layout"]["yaxis"]["dtick"] == 1
