"""The laboratory's tools: IRCA's speed and its filled estimate, and the e-nose on real gas sensors.

    python benchmarks/laboratory.py speed [--samples N]
    python benchmarks/laboratory.py estimate FILE
    python benchmarks/laboratory.py enose FIRST.dat LATER.dat ...

FILE is any table that `sk-dss wqi irca` reads. The batches are those of UCI's Gas Sensor Array Drift data set.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from sk_dss import enose
from sk_dss import water_quality as wq
from sk_dss.config.indices import load_index
from sk_dss.lab.enose import read_measurements
from sk_dss.lab.sample_files import SampleFile
from sk_dss.lab.wqi import irca_table, read_samples
from sk_dss.reports.tables import as_text

IRCA = load_index("irca")
DRAWS = 5


def cpu(work, *args):
    start = time.process_time()
    return work(*args), time.process_time() - start


def speed(count):
    """Simulated samples of the 22 scored characteristics: 30 % of results are missing, and 5 % fail."""
    rng = np.random.default_rng(0)
    scored = {name: rule for name, rule in IRCA.criteria.items() if not rule.decisive}
    columns = {
        "site": rng.integers(500, size=count),
        "date": np.datetime64("2024-01-01") + rng.integers(365, size=count),
    }
    for name, rule in scored.items():
        passing = rng.uniform(rule.min or 0, rule.max, count)
        results = np.where(rng.random(count) < 0.05, 2 * rule.max + 1, passing)
        columns[name] = np.where(rng.random(count) < 0.3, np.nan, results.round(2))
    table = pd.DataFrame(columns)
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "samples.csv", index=False)
        seconds = {"pandas.read_csv alone": cpu(pd.read_csv, path)[1]}
        seconds["the index alone"] = cpu(wq.irca, wq.Samples(table[list(scored)]), IRCA)[1]
        outcome, seconds["reading and the index"] = cpu(irca_table, SampleFile(path))
    seconds["writing the result as CSV"] = cpu(lambda: as_text(outcome.table, "csv"))[1]
    times = pd.Series(seconds)
    return pd.DataFrame({"cpu_s": times, "over_read_csv": times / times.iloc[0]})


def estimate(path):
    """In the rows that have all the usual characteristics, hide 30 % of the results and compare with the truth."""
    samples = read_samples(path, IRCA)
    usual = [name for name, column in samples.values.items() if column.notna().mean() >= 0.75]
    values = samples.values[usual].where(samples.values[usual].notna().all(axis=1), axis=0)
    whole = wq.irca(replace(samples, values=values), IRCA)["irca"]
    errors = []
    for seed in range(DRAWS):
        thinned = replace(samples, values=values.mask(np.random.default_rng(seed).random(values.shape) < 0.3))
        both = {"left out": wq.irca(thinned, IRCA)["irca"], "filled": wq.irca_estimate(thinned, IRCA)["irca_estimate"]}
        errors.append(pd.DataFrame(both).sub(whole, axis=0).dropna())
    errors = pd.concat(errors)
    return pd.DataFrame({"mean_error": errors.mean(), "mae": errors.abs().mean(), "rmse": (errors**2).mean() ** 0.5})


def nose(paths):
    """Percentages by batch. An "unknown" counts as wrong, except under `likeliest`."""
    batches = {path.stem: read_measurements([path]) for path in paths}
    plain, rows, first = RandomForestClassifier(300, random_state=0), {}, None
    for name, data in batches.items():
        features, labels = data.features, data.context["label"].to_numpy()
        model, validation = enose.train(data)
        row = rows[name] = {"within: ours": validation.scores["accuracy"]}
        row["within: plain forest"] = np.mean(
            cross_val_predict(plain, features, labels, cv=StratifiedKFold(5)) == labels
        )
        row["a gas left out of training: unknown"] = np.mean([stranger(data, gas) for gas in np.unique(labels)])
        if first is None:
            first = model
            plain.fit(features, labels)
            continue
        row["from the first: plain forest"] = np.mean(plain.predict(features) == labels)
        row |= hits("from the first", first, data).to_dict()
        row |= pd.DataFrame([recalibrated(first, data, seed) for seed in range(DRAWS)]).mean().to_dict()
    table = 100 * pd.DataFrame(rows)
    sizes = pd.Series({name: len(data.features) for name, data in batches.items()})
    return table.assign(all_rows=(table * sizes).sum(axis=1) / (table.notna() * sizes).sum(axis=1))


def hits(title, model, data):
    result, labels = enose.classify(model, data.features), data.context["label"]
    shares = {
        "ours": np.mean(result["class"] == labels),
        "likeliest": np.mean(result["likeliest"] == labels),
        "unknown": np.mean(result["class"] == enose.UNKNOWN),
        "drift warning": len(enose.drift(model, data.features)),
    }
    return pd.Series(shares).add_prefix(f"{title}: ")


def recalibrated(model, data, seed):
    chosen = data.context.index.isin(data.context.groupby("label").sample(5, random_state=seed).index)
    return hits("recalibrated", enose.recalibrate(model, data.take(chosen))[0], data.take(~chosen))


def stranger(data, gas):
    """The share of an unseen gas's rows that are called unknown; the number of trees plays no part in that."""
    unseen = (data.context["label"] == gas).to_numpy()
    model, _ = enose.train(data.take(~unseen), trees=5)
    return np.mean(enose.classify(model, data.features[unseen])["class"] == enose.UNKNOWN)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "estimate", "enose"])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--samples", type=int, default=1_000_000)
    args = parser.parse_args()
    if args.what != "speed" and not args.files:
        parser.error(f"{args.what} needs a file")
    runs = {"speed": (speed, args.samples), "estimate": (estimate, *args.files[:1]), "enose": (nose, args.files)}
    run, given = runs[args.what]
    print(run(given).round(2).to_string())
