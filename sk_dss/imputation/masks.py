"""Which cells to hide. The protocols see only where values are known, never the values."""

from collections.abc import Callable
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sk_dss.metrics import Floats
from sk_dss.screening import MODIFIED_Z_LIMIT, Z_LIMIT, modified_z_scores, runs, z_scores

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Gap = tuple[Rows, int]  # rows and column

OUTLIER_RULES = {"z": (z_scores, Z_LIMIT), "modified-z": (modified_z_scores, MODIFIED_Z_LIMIT)}
_TRIAL_SHARE = 0.15
_TRIAL_CELLS = 600
_GAPS_ALIKE = 0.6  # the correlation between two columns' gaps
_MOST_SHIFTS = 200
_BEYOND_TRIAL = 1.4  # how much deeper than any hidden cell a gap may be, for the trial to speak for it


def scattered(known: Mask, share: float, rng: Generator) -> Mask:
    """A random ``share`` of each column's known cells, rounded down."""
    return np.asarray(_shuffled_ranks(known, rng) < np.floor(share * known.sum(axis=0)))


def folds(known: Mask, count: int, rng: Generator) -> list[Mask]:
    """Equal folds that hide each known cell exactly once, drawn apart for each column. A lone value is never hidden."""
    fold = _shuffled_ranks(known, rng) % count
    return [known & (fold == number) & (known.sum(axis=0) > 1) for number in range(count)]


def longest_outage(rows: int) -> int:
    """The most rows that ``outages`` hides at a time: a fifteenth, so that each column is tried in several places."""
    return rows // 15 + 1


def outages(known: Mask, share: float, rng: Generator) -> Mask:
    """A ``share`` of each column's known cells, in runs whose lengths are drawn from that column's own gaps.

    A column without gaps borrows the lengths of the other columns', and a table without any gets single cells.
    """
    hidden = np.zeros_like(known)
    own_lengths = [stops - starts for starts, stops in map(runs, ~known.T)]
    any_length = np.concatenate(own_lengths) if not known.all() else np.ones(1, dtype=np.intp)
    for column, present, lengths in zip(hidden.T, known.T, own_lengths, strict=True):
        rows = np.flatnonzero(present)
        drawn = rng.choice(lengths if len(lengths) else any_length, len(rows))
        drawn = drawn.clip(max=longest_outage(len(known)))
        wanted = max(int(share * len(rows)), int(len(rows) > 2))
        for start, length in zip(rng.permutation(rows), drawn, strict=True):
            if not wanted:
                break
            run = slice(start, start + length)
            fresh = start + np.flatnonzero(present[run] & ~column[run])[:wanted]
            column[fresh] = True
            wanted -= len(fresh)
    return hidden


def own_gaps(known: Mask, share: float, rng: Generator) -> Mask:
    """The table's own gaps, copied to other times until they hide a ``share`` of each column that has any.

    All columns move by the same steps, so columns that fail together are hidden together. A gap is copied whole unless
    that would hide over half of its column. Each gap is copied at most 200 times, so a long column with few gaps hides
    less than its share. A table without gaps gets scattered cells.
    """
    if known.all():
        return scattered(known, share, rng)
    hidden = np.zeros_like(known)
    shifts, turn_of_row = rng.integers(len(known), size=_MOST_SHIFTS), rng.random(len(known))
    for column, present in zip(hidden.T, known.T, strict=True):
        gaps = sorted(zip(*runs(~present), strict=True), key=lambda gap: turn_of_row[gap[0]])
        count, most = 0, present.sum() // 2
        wanted = min(share * present.sum(), most)
        for shift, (start, stop) in product(shifts, gaps):
            if count >= wanted:
                break
            rows = (np.arange(start, stop) + shift) % len(known)
            fresh = rows[present[rows] & ~column[rows]][: most - count]
            column[fresh] = True
            count += len(fresh)
    return hidden


def trials(known: Mask, rng: Generator) -> Mask:
    """Outages on which to check a filling, as (trials, n, k): one trial, or up to eight on a small table.

    Columns that fail together, such as the results of one laboratory sample, are hidden together. Otherwise each would
    be estimated from the others, which its real gaps cannot be.
    """
    count = np.clip(_TRIAL_CELLS // (_TRIAL_SHARE * known.sum()), 1, 8)
    apart = np.array([outages(known, _TRIAL_SHARE, rng) for _ in range(int(count))])
    together = apart[..., _leaders(known)] & known
    is_usable = together.any(axis=1) & (together.sum(axis=1) < known.sum(axis=0) / 2)
    return np.where(is_usable[:, None], together, apart)


def _leaders(known: Mask) -> Rows:
    """For each column, the fullest one that mostly has its gaps in the same rows. That may be itself."""
    centred = known - known.mean(axis=0)
    sizes = np.linalg.norm(centred, axis=0)
    is_alike = (centred.T @ centred > _GAPS_ALIKE * np.outer(sizes, sizes)) | np.eye(len(sizes), dtype=bool)
    return np.asarray((is_alike * known.sum(axis=0)).argmax(axis=1))


PROTOCOLS: dict[str, Callable[[Mask, float, int, Generator], list[Mask]]] = {
    "own": lambda known, share, repeats, rng: [own_gaps(known, share, rng) for _ in range(repeats)],
    "random": lambda known, share, repeats, rng: [scattered(known, share, rng) for _ in range(repeats)],
    "prune": lambda known, share, _, rng: folds(known, round(1 / share), rng),
    "outages": lambda known, share, repeats, rng: [outages(known, share, rng) for _ in range(repeats)],
}


def depths(gaps: Mask) -> Floats:
    """Rows from each cell to the nearest known value of its column: 0 if known, infinite in an empty column."""
    rows = np.arange(gaps.shape[-2], dtype=np.float64)[:, None]
    before = np.maximum.accumulate(np.where(gaps, -np.inf, rows), axis=-2)
    after = np.flip(np.minimum.accumulate(np.flip(np.where(gaps, np.inf, rows), -2), axis=-2), -2)
    return np.asarray(np.minimum(rows - before, after - rows))


def untried(gaps: Mask, hidden: Mask) -> list[Gap]:
    """The gaps that reach well deeper than any cell that the trials hid in their column."""
    depth, deepest_tried = depths(gaps), np.where(hidden, depths(gaps | hidden), 0).max(axis=(0, 1))
    too_deep = depth > _BEYOND_TRIAL * np.maximum(deepest_tried, 1)
    return [
        (np.arange(start, stop), int(column))
        for column in np.flatnonzero(too_deep.any(axis=0))
        for start, stop in zip(*runs(gaps[:, column]), strict=True)
        if too_deep[start:stop, column].any()
    ]


def outlying(values: Floats, rule: str) -> Mask:
    """Cells with |x - mean| / sd over 3 (``z``), or 0.6745 |x - median| / MAD over 3.5 (``modified-z``).

    These are the activated-sludge paper's thresholds. A column whose MAD is 0, as rain's is, has no modified score.
    """
    scores, limit = OUTLIER_RULES[rule]
    flagged = ~np.isnan(values)
    for column, known in zip(values.T, flagged.T, strict=True):
        known[known.copy()] = np.abs(scores(column[known])) > limit
    return flagged


def _shuffled_ranks(known: Mask, rng: Generator) -> NDArray[np.intp]:
    """Number each column's known cells from 0, in random order."""
    return np.where(known, rng.random(known.shape), np.inf).argsort(axis=0).argsort(axis=0)
