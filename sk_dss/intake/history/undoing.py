"""The record of what a delivery changed in a source's history, by which it can be undone."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sk_dss.intake.history.blocks import Block, are_equal
from sk_dss.intake.history.packing import pack_blocks, present_shape, unpack_blocks
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.serial import from_json, to_json

_AFTER = "after"
"""The layer with the values that the delivery left. The other layers hold what was there before."""
_MOSTLY_NUMBERS = 10_000
"""From this many bytes on, compressing takes much time and saves little."""


def changes(old: SourceHistory, new: SourceHistory) -> bytes | None:
    """The cells that differ, as they were and as they are, packed; None if none differs."""
    before, after = ({block.shape: block for block in each.blocks} for each in (old, new))
    changed = []
    for shape, either in (before | after).items():
        frame = either.spanning(before.get(shape, either))
        was, now = (each[shape].laid_on(frame) if shape in each else frame for each in (before, after))
        differs = ~are_equal(was.layers["mean"], now.layers["mean"])
        if (days := np.flatnonzero(differs.any(axis=0))).size:
            layers = was.layers | {_AFTER: now.layers["mean"]}
            part = slice(days[0], days[-1] + 1)
            kept = {name: np.where(differs, layer, np.nan)[:, part] for name, layer in layers.items()}
            changed.append(replace(frame, first=frame.first + int(days[0]), layers=kept))
    if not changed:
        return None
    layouts = [[(block.shape, block.current) for block in each.blocks] for each in (old, new)]
    return _packed(changed, layouts[0] if layouts[0] != layouts[1] else None)


def additions(days: Block) -> bytes | None:
    """As ``changes``, for a delivery that has only added these ``days`` to a block."""
    values = days.layers["mean"]
    layers = {"mean": np.full_like(values, np.nan), _AFTER: values}
    return _packed([replace(days, layers=layers)], None) if days.count else None


def _packed(changed: Sequence[Block], former_layouts: list[tuple[str, bool]] | None) -> bytes:
    described, numbers = pack_blocks(changed)
    head = {"blocks": described, "layouts": former_layouts}
    return zlib.compress(to_json(head) + b"\n" + numbers, 1 if len(numbers) < _MOSTLY_NUMBERS else 0)


def undone(history: SourceHistory, packed: bytes) -> SourceHistory:
    """The history without a delivery's ``changes``. A cell that a later delivery has changed again stays as it is."""
    text, _, numbers = zlib.decompress(packed).partition(b"\n")
    head = from_json(text)
    blocks = {block.shape: block for block in history.blocks}
    for change in unpack_blocks(head["blocks"], numbers):
        present = blocks.get(change.shape)
        frame = (present or replace(change, current=False)).spanning(change)
        now, was = present.laid_on(frame) if present else frame, change.laid_on(frame)
        after = was.layers.pop(_AFTER)
        restore = ~are_equal(was.layers["mean"], after) & are_equal(now.layers["mean"], after)
        names = sorted(now.layers.keys() | was.layers.keys())
        layers = {name: np.where(restore, was.layers.get(name, np.nan), now.layers.get(name, np.nan)) for name in names}
        blocks[change.shape] = replace(frame, layers=layers).trimmed()
    kept = [block for block in blocks.values() if block.count]
    was_current = {present_shape(shape): current for shape, current in head["layouts"] or ()}
    return replace(
        history, blocks=_as_laid_out(kept, was_current), findings=(), pending=None, open_rows=(), bookmark=None
    )


def _as_laid_out(blocks: Sequence[Block], was_current: dict[str, bool]) -> tuple[Block, ...]:
    """The blocks in the order that they had before the delivery, unless a layout has come since."""
    if all(block.shape in was_current for block in blocks):
        order = list(was_current)
        blocks = sorted(blocks, key=lambda block: order.index(block.shape))
        blocks = [replace(block, current=was_current[block.shape]) for block in blocks]
    if blocks and not any(block.current for block in blocks):
        return (*blocks[:-1], replace(blocks[-1], current=True))
    return tuple(blocks)
