"""All that a source has delivered, by day and under its own headers, before any unit or factor is applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sk_dss.intake.tables import limits
from sk_dss.intake.tables.cells import Floats, Mask
from sk_dss.intake.tables.headings import Heading

SAMPLE_LAYERS = ("sample 1", "sample 2", "sample 3", "sample 4")


@dataclass(frozen=True)
class Block:
    """The days from number ``first`` on, of tables of one shape. Each layer has a row for each heading.

    ``mean`` is the day's value, or the mean of its readings. The other layers are there only if needed, and NaN where
    they do not apply: ``below`` (1 for a result below its limit), ``conflict`` (an overruled duplicate), ``start`` (the
    first day of a period that ends on this one), ``late`` (1 for a reading taken as the day ends), and for readings
    within a day ``covered`` (the share of the day), ``total`` (their sum), ``integral`` (the mean times the day's
    length in days), and if they could be a counter's, ``rise`` (its increase) and ``rising`` (the share of readings
    above the one before).
    A day with two to four results has each in one of the ``SAMPLE_LAYERS``.
    A block is ``current`` if the source's latest delivery had this shape.
    """

    shape: str
    side: str
    first: int
    headings: tuple[Heading, ...]
    layers: dict[str, Floats]
    current: bool = True

    @property
    def count(self) -> int:
        return int(self.layers["mean"].shape[1])

    @property
    def end(self) -> int:
        """The number of the day after the last."""
        return self.first + self.count

    def layer(self, name: str, index: int) -> Floats:
        """One column's days in a layer."""
        return self.layers[name][index] if name in self.layers else np.full(self.count, np.nan)

    def sample(self, index: int) -> str:
        """A column's name and its first few daily values, for a person to judge what it holds; empty if it has none."""
        values = self.layers["mean"][index]
        shown = ", ".join(f"{value:.7g}" for value in values[~np.isnan(values)][:5])
        return f"{self.headings[index].label}: {shown}" if shown else ""

    @classmethod
    def side_by_side(cls, blocks: Sequence[Self]) -> Self:
        """Blocks of one shape that have no heading in common, as one."""
        filled = [block for block in blocks if block.count]
        first, end = min((each.first for each in filled), default=0), max((each.end for each in filled), default=0)
        headings = tuple(heading for block in blocks for heading in block.headings)
        limits.check_days(end - first, len(headings))
        names = sorted({name for block in blocks for name in block.layers})
        layers, row = {name: np.full((len(headings), end - first), np.nan) for name in names}, 0
        for block in blocks:
            for name, layer in block.layers.items() if block.count else ():
                layers[name][row : row + len(layer), block.first - first : block.end - first] = layer
            row += len(block.headings)
        return replace(blocks[-1], first=first, headings=headings, layers=layers)

    @property
    def is_long(self) -> bool:
        """Whether the tables had a row for each parameter, rather than a column."""
        return not self.headings[0].position

    def updated(self, new: Self) -> Self:
        """These days with the values of a later table.

        A blank in the later table leaves the old value in place. So does a day of which it has fewer readings: an
        export that starts at noon must not replace the whole of that day.
        """
        frame = new.spanning(self)
        old_layers, new_layers = self.laid_on(frame).layers, new.laid_on(frame).layers
        taken = ~np.isnan(new_layers["mean"])
        if "covered" in new_layers:
            had = np.where(np.isnan(old_layers["mean"]), 0, np.nan_to_num(old_layers.get("covered", 1), nan=1))
            taken &= ~(new_layers["covered"] < had)
        names = sorted(old_layers.keys() | new_layers.keys())
        layers = {name: np.where(taken, new_layers.get(name, np.nan), old_layers.get(name, np.nan)) for name in names}
        return replace(frame, layers=layers)

    def followed_by(self, later: Self) -> Self:
        """These days and the ``later`` ones, which have the same headings and begin where these end."""
        names = sorted(self.layers.keys() | later.layers.keys())
        layers = {name: np.hstack([self._whole_layer(name), later._whole_layer(name)]) for name in names}
        return replace(self, layers=layers)

    def _whole_layer(self, name: str) -> Floats:
        return self.layers[name] if name in self.layers else np.full_like(self.layers["mean"], np.nan)

    def since(self, day: int) -> Self:
        """The days from the one with this number on."""
        start = max(day - self.first, 0)
        return replace(
            self, first=self.first + start, layers={name: own[:, start:] for name, own in self.layers.items()}
        )

    def until(self, day: int) -> Self:
        """The days before the one with this number."""
        return replace(self, layers={name: own[:, : max(day - self.first, 0)] for name, own in self.layers.items()})

    def has_values_of(self, other: Self) -> bool:
        """Whether two blocks have the same days, and the same in every layer."""
        if (self.first, self.layers["mean"].shape) != (other.first, other.layers["mean"].shape):
            return False
        names = self.layers.keys() | other.layers.keys()
        return all(are_equal(self._whole_layer(name), other._whole_layer(name)).all() for name in names)

    def without(self, cells: Mask) -> Self:
        """These days with no value in the marked cells."""
        return replace(self, layers={name: np.where(cells, np.nan, layer) for name, layer in self.layers.items()})

    def trimmed(self) -> Self:
        """From the first day with a value to the last."""
        days = np.flatnonzero(~np.isnan(self.layers["mean"]).all(axis=0))
        start, stop = (int(days[0]), int(days[-1]) + 1) if len(days) else (0, 0)
        layers = {name: layer[:, start:stop] for name, layer in self.layers.items()}
        return replace(self, first=self.first + start, layers=layers)

    def spanning(self, other: Self) -> Self:
        """A block like this one with no values, and with room for the headings and days of both."""
        headings = tuple({each.identity: each for each in other.headings + self.headings}.values())
        spans = [(block.first, block.end) for block in (self, other) if block.count] or [(0, 0)]
        first, end = min(span[0] for span in spans), max(span[1] for span in spans)
        limits.check_days(end - first, len(headings))
        empty = np.full((len(headings), end - first), np.nan)
        return replace(self, first=first, headings=headings, layers={"mean": empty})

    def laid_on(self, frame: Self) -> Self:
        """This block with the headings and days of another, and NaN for those that it lacks."""
        own = {heading.identity: index for index, heading in enumerate(self.headings)}
        rows = [row for row, heading in enumerate(frame.headings) if heading.identity in own]
        indices = [own[frame.headings[row].identity] for row in rows]
        low = max(frame.first, self.first)
        high = max(min(frame.end, self.end), low)
        here, there = slice(low - self.first, high - self.first), slice(low - frame.first, high - frame.first)
        layers = {name: np.full((len(frame.headings), frame.count), np.nan) for name in self.layers}
        for name, layer in self.layers.items():
            layers[name][rows, there] = layer[indices, here]
        return replace(frame, layers=layers)


def are_equal(one: Floats, other: Floats) -> Mask:
    """Where two layers have the same number, or both have none."""
    return np.asarray((one == other) | (np.isnan(one) & np.isnan(other)))


def merged(earlier: Sequence[Block], later: Sequence[Block]) -> tuple[Block, ...]:
    """One block for each shape, with the ``later`` values wherever there are any. Only later blocks stay current."""
    blocks = {block.shape: replace(block, current=False) for block in earlier}
    for block in later:
        blocks[block.shape] = blocks.pop(block.shape).updated(block) if block.shape in blocks else block
    return tuple(blocks.values())
