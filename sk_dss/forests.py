"""Forests of decision trees as plain arrays, and a format for storing any model without pickle.

scikit-learn grows the trees. Predicting needs only NumPy, so a stored model outlives a scikit-learn upgrade.
"""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sk_dss.findings import DataError
from sk_dss.serial import to_json

Arrays = dict[str, NDArray[Any]]

MAX_MODEL_BYTES = 2**30
_MAGIC = b"SK-DSS model 1\n"
_WORTH_COMPRESSING = 2**17  # bytes; a plant's usual model is smaller, and is opened every day
_CELLS_AT_ONCE = 2**14  # rows times trees: small enough to stay in the processor's cache
_LEVELS_AT_ONCE = 4  # of a tree, before the rows that have reached a leaf are set aside


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all the trees, end to end.

    A row goes to ``children[node, 1]`` when its ``feature[node]`` exceeds ``threshold[node]``, else to
    ``children[node, 0]``. A leaf is its own child. ``value`` has one entry a node, or one row for a classifier.
    """

    roots: NDArray[np.int32]
    children: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float32]
    value: NDArray[np.float64]

    @classmethod
    def from_sklearn(cls, forest: Any) -> Self:
        """The plain arrays of a fitted random forest or extra-trees regressor or classifier. It predicts the same."""
        return cls.from_trees(forest.estimators_)

    @classmethod
    def from_trees(cls, estimators: Sequence[Any]) -> Self:
        """Fitted scikit-learn decision trees, to be averaged."""
        trees = [estimator.tree_ for estimator in estimators]
        sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(tree, name) for tree in trees])

        children = np.column_stack([joined("children_left"), joined("children_right")])
        leaf = children[:, 0] < 0
        children += np.repeat(roots, sizes)[:, None]
        children[leaf] = np.flatnonzero(leaf)[:, None]
        # Inputs are compared as float32, so rounding a threshold down changes no decision.
        exact = joined("threshold")
        threshold = exact.astype(np.float32)
        threshold = np.where(threshold > exact, np.nextafter(threshold, np.float32(-np.inf)), threshold)
        value = joined("value").reshape(len(leaf), -1)
        value[~leaf] = 0  # never read, and zeros take no room when packed
        if value.shape[1] == 1 and not hasattr(estimators[0], "classes_"):
            value = value[:, 0]
        feature = np.where(leaf, 0, joined("feature"))
        return cls(roots.astype(np.int32), children.astype(np.int32), feature.astype(np.int32), threshold, value)

    def leaves(self, inputs: ArrayLike) -> NDArray[np.intp]:
        """The node at which each row ends in each tree, shaped (rows, trees).

        ``inputs`` is (rows, features), with the columns and units that the trees were grown on. A NaN is a DataError.
        """
        rows = np.ascontiguousarray(inputs, dtype=np.float32)
        if rows.ndim != 2 or rows.shape[1] <= self.feature.max():
            raise DataError(f"the forest needs a table of at least {self.feature.max() + 1} columns")
        if np.isnan(rows).any():
            raise DataError("a forest cannot predict from missing values")
        children, feature = self.children.ravel().astype(np.intp), self.feature.astype(np.intp)
        is_split = self.children[:, 0] != np.arange(len(feature))
        reached = np.empty((len(rows), len(self.roots)), np.intp)
        step = max(1, _CELLS_AT_ONCE // len(self.roots))
        for start in range(0, len(rows), step):
            block = rows[start : start + step]
            ends = reached[start : start + step].reshape(-1)
            offsets = np.arange(0, block.size, rows.shape[1]).repeat(len(self.roots))
            nodes, moving = np.tile(self.roots.astype(np.intp), len(block)), np.arange(len(ends))
            while len(moving):
                for _ in range(_LEVELS_AT_ONCE):
                    right = block.take(offsets + feature.take(nodes)) > self.threshold.take(nodes)
                    nodes = children.take(2 * nodes + right)
                ends[moving], still = nodes, np.flatnonzero(is_split.take(nodes))
                nodes, offsets, moving = nodes.take(still), offsets.take(still), moving.take(still)
        return reached

    def predict(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """The trees' mean for ``inputs``, which are as in ``leaves``; a NaN is a DataError.

        A regressor gives (rows,) in the unit of its target, and a classifier (rows, classes) of probabilities.
        """
        return np.asarray(self.value[self.leaves(inputs)].mean(axis=1))

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The inverse of ``to_arrays``; a DataError unless every path ends at a leaf."""
        names = [field.name for field in fields(cls)]
        if not set(names) <= set(arrays) or not (forest := cls(*(arrays[name] for name in names)))._is_sound():
            raise DataError("the stored forest is damaged")
        return forest

    def _is_sound(self) -> bool:
        count = self.feature.size
        shaped = (
            self.children.shape == (count, 2)
            and self.feature.shape == self.threshold.shape == self.value.shape[:1] == (count,)
            and self.roots.ndim == 1
            and self.roots.size > 0
            and all(index.dtype.kind == "i" for index in (self.roots, self.children, self.feature))
        )
        return bool(
            shaped
            and 0 <= self.roots.min() <= self.roots.max() < count
            and self.feature.min() >= 0
            and self.children.max() < count
            and (self.children >= np.arange(count)[:, None]).all()
        )


def pack(arrays: Mapping[str, NDArray[Any]], meta: Mapping[str, Any]) -> bytes:
    """A model as bytes, in this product's own format: a line of JSON, then the arrays' contents, compressed.

    ``arrays`` must hold numbers. ``meta`` holds everything else, as text, numbers, None, lists and dictionaries. NaN
    and infinity are kept in both.
    """
    if wrong := [name for name, array in arrays.items() if array.dtype.kind not in "biuf"]:
        raise TypeError(f"only numbers can be packed, not {wrong}; text belongs in meta")
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    header = to_json({"meta": _with_non_finite_named(meta), "arrays": layout}) + b"\n"
    content = b"".join([header, *(array.tobytes() for array in arrays.values())])
    return _MAGIC + zlib.compress(content, level=1 if len(content) > _WORTH_COMPRESSING else 0)


def unpack(data: bytes) -> tuple[Arrays, dict[str, Any]]:
    """The ``arrays`` and ``meta`` that ``pack`` made ``data`` from, with lists for tuples.

    Anything else is a DataError, as is a model of over 1 GiB. Nothing in ``data`` is ever run.
    """
    if not data.startswith(_MAGIC):
        raise DataError("this is not an SK-DSS model, or a newer version wrote it")
    try:
        stream = zlib.decompressobj()
        line, _, body = stream.decompress(data[len(_MAGIC) :], MAX_MODEL_BYTES).partition(b"\n")
        if not stream.eof:
            raise ValueError(f"it is cut short, or larger than {MAX_MODEL_BYTES:,} bytes")
        header = json.loads(line, object_hook=_non_finite_restored)  # it also reads the bare NaN in older models
        arrays, offset = {}, 0
        for name, dtype, shape in header["arrays"]:
            arrays[name] = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape).copy()
            offset += arrays[name].nbytes
        return arrays, dict(header["meta"])
    except (zlib.error, ValueError, KeyError, TypeError, OverflowError) as error:
        raise DataError(f"the stored model is damaged: {error}") from None


def _with_non_finite_named(value: object) -> object:
    """JSON has no NaN and no infinity, so each is stored as an object such as ``{"non_finite": "nan"}``."""
    if isinstance(value, Mapping):
        return {key: _with_non_finite_named(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_non_finite_named(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"non_finite": str(value)}
    return value


def _non_finite_restored(stored: dict[str, Any]) -> object:
    return float(stored["non_finite"]) if stored.keys() == {"non_finite"} else stored
