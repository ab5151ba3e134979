"""Training a nose by nested cross-validation, and recalibrating it after its sensors have drifted."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.config.base import unknown
from sk_dss.enose.classifier import Classifier, Method, Recipe
from sk_dss.enose.fingerprint import Matrix
from sk_dss.enose.model import UNKNOWN, NoseModel
from sk_dss.enose.readings import Measurements, as_measurements
from sk_dss.enose.validation import (
    Codes,
    HoldOut,
    Validation,
    batch_folds,
    class_tables,
    confined,
    sample_folds,
    scores,
)
from sk_dss.findings import ConfigError, DataError, Finding
from sk_dss.progress import Progress

FOLDS, TUNING_FOLDS = 5, 3
TUNING_SHARE = 5  # tuning grows a fifth of the trees
MAX_ROWS, MAX_CLASSES = 50_000, 50
CALIBRATION_SAMPLES = 5


def train(
    data: Measurements | pd.DataFrame,
    method: Method = "forest",
    *,
    hold_out: HoldOut | None = None,
    trees: int = 300,
    seed: int = 0,
    progress: Progress = iter,
) -> tuple[NoseModel, Validation]:
    """A model of all the labelled rows, and how its recipe does on rows that it has not seen.

    ``data`` is measurements, or a table with the usual headers; the features may have any units. Rows with a missing
    label or feature are left out. ``method`` is "forest", of ``trees`` trees, or "boosting", with a round for every
    five of them. The same ``seed`` gives the same model. ``progress`` wraps the list of folds, as ``tqdm`` does.

    Each of five folds is predicted by trees that were tuned and grown on the other four. ``hold_out`` says whether
    folds are whole "batches" or contiguous blocks of whole "samples"; by default batches, if every class occurs in
    several. Tuning tries half, once and twice the root of the number of features per split, and keeps the lowest Brier
    score, since accuracies often tie.

    Source of the forest: "Application of Machine Learning Methods for an Analysis of E-Nose Multidimensional Signals in
    Wastewater Treatment". The folds and the tuning are product defaults.
    """
    for kind, choice, known in (("method", method, Method), ("hold_out", hold_out or "samples", HoldOut)):
        if choice not in get_args(known):
            raise ConfigError(unknown(kind, choice, list(get_args(known))))
    data = as_measurements(data).usable(labelled=True)
    classes, labels = _classes(data)
    data = _without_codes(data, classes)
    features, samples = data.features.to_numpy(float), data.sample_codes()
    held_out, folds, findings = _folds(data, classes, labels, hold_out)
    untuned = Recipe(method, trees, max(1, round(features.shape[1] ** 0.5)), seed)

    chances, distances = np.empty((len(classes), len(labels))), np.empty((len(classes), 2))
    for learn, test in progress(list(_splits(folds))):
        recipe, _ = _tune(features[learn], classes[learn], samples[learn], untuned)
        classifier = Classifier.fit(features[learn], classes[learn], recipe)
        chances[test] = classifier.probabilities(features[test], len(labels))
        distances[test] = classifier.fingerprint.nearest(features[test], features[learn])[1]

    recipe, tuning = _tune(features, classes, samples, untuned)
    reach = _reach(distances, classes)
    classifier = Classifier.fit(features, classes, recipe)
    model = NoseModel(tuple(data.features), tuple(labels), recipe, classifier, features, classes, reach)
    predictions = data.context.assign(fold=folds + 1, predicted=np.array(labels)[chances.argmax(axis=1)])
    tables = class_tables(classes, chances, labels)
    return model, Validation(held_out, scores(classes, chances), *tables, predictions, tuning, data.findings + findings)


def recalibrate(model: NoseModel, data: Measurements | pd.DataFrame) -> tuple[NoseModel, tuple[Finding, ...]]:
    """The model grown again with a few labelled samples from the sensors as they are now.

    The new rows are repeated, up to twenty times, until they weigh half as much as all the earlier ones. Those still
    show how classes vary with concentration, and the discriminants learn to ignore the direction of the drift.
    A few samples cover a class thinly, so the reach is widened until nine in ten of them lie within it when held out.

    ``data`` must have the ``model``'s features, in the same units, and only its classes. Rows with a missing label or
    feature are left out. Returns the new model, and findings such as too few samples of a class. The method is a
    product default.
    """
    data = as_measurements(data)
    data = replace(data, features=pd.DataFrame(model.matrix(data.features), data.features.index)).usable(labelled=True)
    codes = {label.casefold(): code for code, label in enumerate(model.labels)}
    given = data.context["label"]
    if strange := [label for label in given.unique() if label.casefold() not in codes]:
        raise DataError(f"{unknown('class', strange[0], list(model.labels))}. To add a class, train again")
    classes = given.str.casefold().map(codes).to_numpy(np.intp)

    old, new = len(model.known_classes), len(classes)
    known_features = np.vstack([model.known_features, data.features.to_numpy()])
    known_classes = np.concatenate([model.known_classes, classes])
    rows = np.repeat(np.arange(old + new), [1] * old + [min(max(old // (2 * new), 1), 20)] * new)
    classifier = Classifier.fit(known_features[rows], known_classes[rows], model.recipe)
    model = replace(model, classifier=classifier, known_features=known_features, known_classes=known_classes)

    counts = np.bincount(classes, minlength=len(codes))
    if few := [(label, int(n)) for label, n in zip(model.labels, counts, strict=True) if n < CALIBRATION_SAMPLES]:
        finding = Finding("few_calibration_samples", {"needed": CALIBRATION_SAMPLES, "classes": few})
        data = replace(data, findings=(*data.findings, finding))
    return _widened(model, sample_folds(classes, data.sample_codes(), FOLDS), classes), data.findings


def _widened(model: NoseModel, folds: Codes, classes: Codes) -> NoseModel:
    """The model with a reach that holds nine in ten of its newest rows, each measured without its own fold."""
    features, old = model.known_features, len(model.known_classes) - len(folds)
    distances = np.empty(len(folds))
    for learn, test in _splits(folds):
        rows = np.concatenate([np.ones(old, bool), learn])
        without = replace(model, known_features=features[rows], known_classes=model.known_classes[rows])
        distances[test] = without.nearest(features[old:][test])[1]
    accompanied = distances[~np.isin(classes, confined(classes, folds))]  # a lone sample's distance is the drift itself
    return replace(model, reach=model.reach * max(1, np.quantile(accompanied, 0.9))) if len(accompanied) else model


def _classes(data: Measurements) -> tuple[Codes, list[str]]:
    classes, labels = pd.factorize(data.context["label"])
    if len(classes) > MAX_ROWS:
        raise DataError(f"training takes up to {MAX_ROWS:,} rows, not {len(classes):,}; give one row per sample")
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise DataError(f"training needs 2 to {MAX_CLASSES} classes, and the label column has {len(labels)}")
    if UNKNOWN in labels.str.casefold():
        raise DataError(f"'{UNKNOWN}' is the answer for unfamiliar samples; leave those labels blank, or rename them")
    return classes, list(labels)


def _without_codes(data: Measurements, classes: Codes) -> Measurements:
    """Without any column that has one value for each class: it is the label again, and would give a perfect score."""
    steady = (data.features.groupby(classes).nunique() == 1).all()
    codes = steady & (data.features.nunique() == classes.max() + 1)
    if codes.all() or not codes.any():
        return data
    finding = Finding("label_as_feature", {"headers": list(codes.index[codes])})
    return replace(data, features=data.features.loc[:, ~codes], findings=(*data.findings, finding))


def _folds(
    data: Measurements, classes: Codes, labels: list[str], hold_out: HoldOut | None
) -> tuple[HoldOut, Codes, tuple[Finding, ...]]:
    findings = []
    batches = pd.factorize(data.context.get("batch", np.zeros(len(classes))), use_na_sentinel=False)[0]
    if hold_out == "batches" or (hold_out is None and batches.any()):
        folds = batch_folds(batches, FOLDS)
        in_one_batch = [labels[member] for member in confined(classes, folds)]
        if not in_one_batch:
            return "batches", folds, ()
        if hold_out:
            names = ", ".join(in_one_batch)
            raise DataError(
                f"Whole batches cannot be held out, because these classes would then never be learnt: {names}."
            )
        findings.append(Finding("batches_not_held_out", {"classes": in_one_batch}))

    folds = sample_folds(classes, data.sample_codes(), FOLDS)
    if alone := ", ".join(labels[member] for member in confined(classes, folds)):
        raise DataError(f"each class needs at least two separate samples, one to learn and one to test: {alone}")
    if "sample" not in data.context:
        findings.append(Finding("no_sample_column", severity="info"))
    return "samples", folds, tuple(findings)


def _reach(distances: Matrix, classes: Codes) -> Matrix:
    """For each class and kind of distance, a scale on which nine in ten held-out rows have both distances under 1.

    A class's own 90th percentile rests on few rows, so its geometric mean with that of all classes is used.
    """
    distances = np.maximum(distances, 0.01)  # repeated rows would give a reach of 0
    own = pd.DataFrame(distances).groupby(classes).quantile(0.9).to_numpy()
    reach = np.sqrt(own * np.quantile(distances, 0.9, axis=0))
    return np.asarray(reach * np.quantile((distances / reach[classes]).max(axis=1), 0.9))


def _splits(folds: Codes) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_]]]:
    return ((folds != fold, folds == fold) for fold in np.unique(folds))


def _tune(features: Matrix, classes: Codes, samples: Codes, recipe: Recipe) -> tuple[Recipe, pd.DataFrame]:
    """The recipe with its best number of features per split; unchanged if there are too few samples to tell."""
    usual, folds = recipe.features_per_split, sample_folds(classes, samples, TUNING_FOLDS)
    if confined(classes, folds):
        return recipe, pd.DataFrame(columns=["features_per_split", "brier_score", "accuracy"])
    truth, rows = np.eye(classes.max() + 1)[classes], []
    for candidate in sorted({max(1, usual // 2), usual, 2 * usual}):
        trial = replace(recipe, features_per_split=candidate, trees=max(1, recipe.trees // TUNING_SHARE))
        chances = np.empty_like(truth)
        for learn, test in _splits(folds):
            classifier = Classifier.fit(features[learn], classes[learn], trial)
            chances[test] = classifier.probabilities(features[test], truth.shape[1])
        rows.append(
            (candidate, ((chances - truth) ** 2).sum(axis=1).mean(), np.mean(chances.argmax(axis=1) == classes))
        )
    table = pd.DataFrame(rows, columns=["features_per_split", "brier_score", "accuracy"])
    return replace(recipe, features_per_split=int(table["features_per_split"][table["brier_score"].idxmin()])), table
