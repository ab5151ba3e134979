"""All that a source has delivered, by day and under its own headers, before any unit or factor is applied."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sk_dss.config.sources import DateOrder, Source
from sk_dss.findings import DataError, Finding
from sk_dss.intake.cells import Floats
from sk_dss.intake.readings import Heading
from sk_dss.records import SourceState

FORMAT = 1


@dataclass(frozen=True)
class Block:
    """The days from number ``first`` on, of tables of one shape. Each layer has a row for each heading.

    ``mean`` is the day's value, or the mean of its readings. The other layers are there only if needed, and NaN where
    they do not apply: ``below`` (1 for a result below its limit), ``conflict`` (an overruled duplicate), ``start`` (the
    first day of a period that ends on this one), and for readings within a day ``covered`` (the share of the day),
    ``total`` (their sum), ``integral`` (the mean times the day's length in days), and if they could be a
    counter's, ``rise`` (its increase) and ``rising`` (the share of readings above the one before).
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

    def updated(self, new: Self) -> Self:
        """These days with those of a later delivery. No blank replaces a value, nor part of a day more of it."""
        headings = tuple(({each.identity: each for each in self.headings + new.headings}).values())
        spans = [(block.first, block.end) for block in (self, new) if block.count] or [(0, 0)]
        first, end = min(span[0] for span in spans), max(span[1] for span in spans)
        names = self.layers.keys() | new.layers.keys()
        old_layers, new_layers = (block._within(headings, first, end, names) for block in (self, new))
        taken = ~np.isnan(new_layers["mean"])
        if "covered" in names:
            before = np.where(np.isnan(old_layers["mean"]), 0, np.nan_to_num(old_layers["covered"], nan=1))
            taken &= ~(new_layers["covered"] < before)
        layers = {name: np.where(taken, new_layers[name], old_layers[name]) for name in sorted(names)}
        return replace(new, first=first, headings=headings, layers=layers)

    def without(self, wrong: Self) -> Self:
        """These days less those that have a value in ``wrong``."""
        if not self.count:
            return self
        gone = ~np.isnan(wrong._within(self.headings, self.first, self.end, {"mean"})["mean"])
        return replace(self, layers={name: np.where(gone, np.nan, layer) for name, layer in self.layers.items()})

    def _within(self, headings: Sequence[Heading], first: int, end: int, names: set[str]) -> dict[str, Floats]:
        """The named layers for other headings and days, with NaN for those that this block lacks."""
        own = {heading.identity: index for index, heading in enumerate(self.headings)}
        rows = [row for row, heading in enumerate(headings) if heading.identity in own]
        indices = [own[headings[row].identity] for row in rows]
        low = max(first, self.first)
        high = max(min(end, self.end), low)
        layers = {name: np.full((len(headings), end - first), np.nan) for name in names}
        for name in names & self.layers.keys():
            layers[name][rows, low - first : high - first] = self.layers[name][
                indices, low - self.first : high - self.first
            ]
        return layers


@dataclass(frozen=True)
class History:
    """A source's blocks, oldest first, with the definition and time zone under which it was last read.

    ``date_order`` and ``decimal`` are what its files have proven so far. ``pending`` is the number of the first day
    that was left out as unfinished.
    """

    source: Source
    timezone: str
    blocks: tuple[Block, ...] = ()
    findings: tuple[Finding, ...] = ()
    date_order: DateOrder | None = None
    decimal: str | None = None
    pending: int | None = None

    def merely_extends(self, old: Self) -> bool:
        """Whether this is ``old`` with later days at most, so that no value can have been corrected."""
        if self is old or not old.blocks:
            return True
        return len(self.blocks) == len(old.blocks) and all(
            (new.shape, new.first) == (was.shape, was.first)
            and new.layers["mean"][:, : was.count].tobytes() == was.layers["mean"].tobytes()
            for new, was in zip(self.blocks, old.blocks, strict=True)
        )

    def to_state(self, key: str, fingerprint: str) -> SourceState:
        """The form in which this is stored. Addresses and queries, which may hold secrets, are not part of it."""
        details = {
            "format": FORMAT,
            "source": self.source.model_dump(mode="json", exclude_defaults=True, exclude=_PRIVATE),
            "timezone": self.timezone,
            "blocks": [
                {
                    "shape": block.shape,
                    "side": block.side,
                    "first": block.first,
                    "count": block.count,
                    "current": block.current,
                    "headings": [list(vars(heading).values()) for heading in block.headings],
                    "layers": list(block.layers),
                }
                for block in self.blocks
            ],
            "findings": [[finding.code, finding.message] for finding in self.findings],
            "date_order": self.date_order,
            "decimal": self.decimal,
            "pending": self.pending,
        }
        data = b"".join(
            layer.astype("<f8", copy=False).tobytes() for block in self.blocks for layer in block.layers.values()
        )
        return SourceState(key, fingerprint, data, details)

    @classmethod
    def from_state(cls, state: SourceState) -> Self:
        """What ``to_state`` stored."""
        details = state.details
        if details.get("format") != FORMAT:
            raise DataError(f"{state.key}: its history was stored by a newer version of SK-DSS; upgrade this one")
        numbers, blocks = np.frombuffer(state.data, "<f8"), []
        for block in details["blocks"]:
            shape = len(block["layers"]), len(block["headings"]), block["count"]
            own, numbers = np.split(numbers, [shape[0] * shape[1] * shape[2]])
            headings = tuple(Heading(*fields) for fields in block["headings"])
            layers = dict(zip(block["layers"], own.reshape(shape), strict=True))
            blocks.append(Block(block["shape"], block["side"], block["first"], headings, layers, block["current"]))
        return cls(
            Source.model_validate(details["source"]),
            details["timezone"],
            tuple(blocks),
            tuple(Finding(*fields) for fields in details["findings"]),
            details["date_order"],
            details["decimal"],
            details["pending"],
        )


_PRIVATE = {"url", "query", "database", "database_env"}


def last_day(state: SourceState) -> int | None:
    """The number of the last day that a stored history holds."""
    return max(
        (block["first"] + block["count"] - 1 for block in state.details.get("blocks", ()) if block["count"]),
        default=None,
    )
