"""Blocks in the form in which they are stored: a description that suits JSON, and their numbers as bytes."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sk_dss.findings import Message, verbatim
from sk_dss.intake.history.blocks import Block
from sk_dss.intake.tables.cells import Floats
from sk_dss.intake.tables.headings import HOLDS_DATES, HOLDS_TEXT, Heading
from sk_dss.serial import from_json, packed, to_json, unpacked

_STORED_AS_TEXT = {"holds the date": HOLDS_DATES, "holds text": HOLDS_TEXT}  # by 0.2.0


def pack_blocks(blocks: Sequence[Block]) -> tuple[list[dict[str, Any]], bytes]:
    """Blocks as a description that suits JSON, and their numbers.

    Most cells are blank. So each layer is a bit for each cell, set if it has a number, and then just those numbers.
    """
    described = [
        {
            "shape": block.shape,
            "side": block.side,
            "first": block.first,
            "count": block.count,
            "current": block.current,
            "headings": list(map(_packed_heading, block.headings)),
            "layers": list(block.layers),
            "sparse": True,
        }
        for block in blocks
    ]
    pieces = []
    for layer in (layer for block in blocks for layer in block.layers.values()):
        filled = ~np.isnan(layer)
        pieces += [np.packbits(filled).tobytes(), layer[filled].astype("<f8", copy=False).tobytes()]
    return described, b"".join(pieces)


def unpack_blocks(described: Sequence[dict[str, Any]], data: bytes) -> list[Block]:
    """What ``pack_blocks`` was given."""
    stream, blocks = io.BytesIO(data), []
    for block in described:
        headings = tuple(_unpacked_heading(*fields) for fields in block["headings"])
        size, is_sparse = (len(headings), block["count"]), block.get("sparse", False)
        layers = {name: _read_layer(stream, size, is_sparse) for name in block["layers"]}
        shape = present_shape(block["shape"])
        blocks.append(Block(shape, block["side"], block["first"], headings, layers, block["current"]))
    return blocks


def _read_layer(stream: io.BytesIO, size: tuple[int, int], is_sparse: bool) -> Floats:
    """The next layer. 0.2.0 stored a number for every cell."""
    layer = np.full(size, np.nan)
    filled = np.ones(size, bool)
    if is_sparse:
        bits = np.frombuffer(stream.read(math.ceil(layer.size / 8)), np.uint8)
        filled = np.unpackbits(bits, count=layer.size).reshape(size).view(bool)
    layer[filled] = np.frombuffer(stream.read(8 * int(np.count_nonzero(filled))), "<f8")
    return layer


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
