"""Blocks in the form in which they are stored: a description that suits JSON, and their numbers as bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sk_dss.findings import Message, verbatim
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.serial import from_json, packed, to_json, unpacked

_STORED_AS_TEXT = {"holds the date": HOLDS_DATES, "holds text": HOLDS_TEXT}  # by 0.2.0


def pack_blocks(blocks: Sequence[Block]) -> tuple[list[dict[str, Any]], bytes]:
    """Blocks as a description that suits JSON, and their numbers."""
    described = [
        {
            "shape": block.shape,
            "side": block.side,
            "first": block.first,
            "count": block.count,
            "current": block.current,
            "headings": list(map(_packed_heading, block.headings)),
            "layers": list(block.layers),
        }
        for block in blocks
    ]
    layers = (layer for block in blocks for layer in block.layers.values())
    return described, b"".join(layer.astype("<f8", copy=False).tobytes() for layer in layers)


def unpack_blocks(described: Sequence[dict[str, Any]], data: bytes) -> list[Block]:
    """What ``pack_blocks`` was given."""
    numbers, blocks = np.frombuffer(data, "<f8"), []
    for block in described:
        sizes = len(block["layers"]), len(block["headings"]), block["count"]
        own, numbers = np.split(numbers, [sizes[0] * sizes[1] * sizes[2]])
        headings = tuple(_unpacked_heading(*fields) for fields in block["headings"])
        layers = dict(zip(block["layers"], own.reshape(sizes), strict=True))
        shape = present_shape(block["shape"])
        blocks.append(Block(shape, block["side"], block["first"], headings, layers, block["current"]))
    return blocks


def present_shape(stored: str) -> str:
    """A stored shape, as a table that is read now would have it. 0.2.0 wrote the same JSON with spaces."""
    return to_json(from_json(stored)).decode() if stored.startswith("[") else stored


def _packed_heading(heading: Heading) -> list[object]:
    messages = ([each.code, packed(each.values)] if each else "" for each in (heading.problem, heading.remark))
    return [heading.header, heading.unit, heading.position, *messages]


def _unpacked_heading(header: str, unit: str | None, position: int, problem: Any, remark: Any) -> Heading:
    return Heading(header, unit, position, _unpacked_message(problem), _unpacked_message(remark))


def _unpacked_message(stored: str | list[Any]) -> Message | None:
    if not stored:
        return None
    if isinstance(stored, str):
        return _STORED_AS_TEXT.get(stored, verbatim(stored))
    code, values = stored
    return Message(code, unpacked(values))
