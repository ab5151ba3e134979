"""A trained nose: classifying new samples, noticing strangers and drift, and saving without pickle."""

from dataclasses import asdict, dataclass, field, fields
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sk_dss.enose.classifier import Classifier, Recipe
from sk_dss.enose.fingerprint import Fingerprint, Matrix
from sk_dss.enose.readings import Measurements
from sk_dss.findings import DataError, Finding
from sk_dss.forests import Forest, pack, unpack

UNKNOWN = "unknown"
UNKNOWN_DISTANCE = 2.0  # in units of NoseModel.reach; a product default
FEWEST_FOR_DRIFT = 5
_KIND = "e-nose 1"


@dataclass(frozen=True, eq=False)
class NoseModel:
    """A classifier with the samples that it learnt from, which recalibration and the test for strangers need.

    ``reach`` is how far held-out samples lay from the training samples, for each class and kind of distance.
    """

    features: tuple[str, ...]
    labels: tuple[str, ...]
    recipe: Recipe
    classifier: Classifier = field(repr=False)
    known_features: Matrix = field(repr=False)
    known_classes: NDArray[np.intp] = field(repr=False)
    reach: Matrix = field(repr=False)

    def matrix(self, features: pd.DataFrame) -> Matrix:
        """The model's features from a table, in the model's order, whatever their headers' case; text is a gap."""
        headers = {str(header).casefold(): header for header in features}
        wanted = [name if name in features else headers.get(name.casefold(), name) for name in self.features]
        if missing := [name for name in wanted if name not in features]:
            raise DataError(
                f"the readings lack {len(missing)} of the model's {len(self.features)} features, such as "
                f"{', '.join(missing[:3])}; they must have the same sensors and form as those it was trained on"
            )
        return np.asarray(features[wanted].apply(pd.to_numeric, errors="coerce").to_numpy(float, na_value=np.nan))

    def nearest(self, features: Matrix) -> tuple[NDArray[np.intp], Matrix]:
        """Each sample's nearest training sample by pattern, and the greater of its two distances over their reach."""
        rows, distances = self.classifier.fingerprint.nearest(features, self.known_features)
        return rows[:, 0], (distances / self.reach[self.known_classes[rows], [0, 1]]).max(axis=1)

    def to_bytes(self) -> bytes:
        arrays = {"known_features": self.known_features, "known_classes": self.known_classes, "reach": self.reach}
        meta = {"features": self.features, "labels": self.labels, "recipe": asdict(self.recipe), "kind": _KIND}
        trees = self.classifier.forest.to_arrays() | asdict(self.classifier.fingerprint)
        return pack(arrays | trees, meta)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        arrays, meta = unpack(data)
        if meta.get("kind") != _KIND:
            raise DataError("this is not an e-nose model, or a newer version wrote it")
        try:
            recipe, labels = Recipe(**meta["recipe"]), tuple(meta["labels"])
            fingerprint = Fingerprint(*(arrays[part.name] for part in fields(Fingerprint)))
            classifier = Classifier(recipe.method, np.arange(len(labels)), fingerprint, Forest.from_arrays(arrays))
            known = arrays["known_features"], arrays["known_classes"]
            model = cls(tuple(meta["features"]), labels, recipe, classifier, *known, arrays["reach"])
            classify(model, pd.DataFrame(model.known_features[:1], columns=model.features))  # the parts fit together
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise DataError(f"the e-nose model is damaged: {error}") from None
        return model


def classify(model: NoseModel, features: pd.DataFrame | Measurements) -> pd.DataFrame:
    """A row for each sample: its ``class``, and the ``probability``, from 0 to 1, of its ``likeliest`` class.

    ``features`` must have the columns that the ``model`` was trained on, in the same units. ``distance`` is that to the
    nearest training sample, on a scale where nine in ten held-out samples were under 1. Over 2, a product default, the
    class is "unknown", however sure the trees are. A sample with a missing feature is "unknown" too, and has no
    figures.
    """
    features = features.features if isinstance(features, Measurements) else features
    matrix = model.matrix(features)
    complete = np.isfinite(matrix).all(axis=1)
    likeliest = np.full(len(matrix), None, object)
    probability, distance = np.full((2, len(matrix)), np.nan)
    if complete.any():
        chances = model.classifier.probabilities(matrix[complete], len(model.labels))
        likeliest[complete], probability[complete] = np.array(model.labels)[chances.argmax(axis=1)], chances.max(axis=1)
        distance[complete] = model.nearest(matrix[complete])[1]
    verdict = np.where(distance <= UNKNOWN_DISTANCE, likeliest, UNKNOWN)
    columns = {"class": verdict, "probability": probability, "likeliest": likeliest, "distance": distance}
    return pd.DataFrame(columns, index=features.index)


def drift(model: NoseModel, features: pd.DataFrame | Measurements) -> list[Finding]:
    """A warning when most samples are further from training than nine in ten held-out ones were; else an empty list.

    ``model`` and ``features`` are as in ``classify``. Samples with a missing feature are left out, and at least five
    must remain. The warning names the features that differ most from the nearest training samples. A run of foreign
    odours looks the same as drift. The test is a product default.
    """
    matrix = model.matrix(features.features if isinstance(features, Measurements) else features)
    matrix = matrix[np.isfinite(matrix).all(axis=1)]
    if len(matrix) < FEWEST_FOR_DRIFT:
        return []
    neighbours, distances = model.nearest(matrix)
    share = np.mean(distances > 1)
    if share <= 0.5:
        return []
    shifts = np.median(matrix - model.known_features[neighbours], axis=0) / model.classifier.fingerprint.typical
    moved = [model.features[column] for column in np.argsort(-np.abs(shifts))[:3]]
    return [Finding("sensor_drift", {"far_pct": float(100 * share), "features": moved})]


def review(data: Measurements, result: pd.DataFrame) -> list[Finding]:
    """How many rows of a ``result`` of ``classify`` were incomplete, and how many got the label that they came with."""
    findings = []
    if incomplete := int(result["distance"].isna().sum()):
        findings.append(Finding("incomplete_rows", {"count": incomplete, "left_out": False}))
    if "label" in data.context and len(labels := data.context["label"].dropna()):
        agreeing = int((labels.str.casefold() == result.loc[labels.index, "class"].str.casefold()).sum())
        findings.append(Finding("agreement", {"agreeing": agreeing, "labelled": len(labels)}, "info"))
    return findings
