"""From bytes in any encoding to UTF-8."""

from charset_normalizer import from_bytes

from sk_dss.findings import DataError, Hint

_USUAL = ["utf_8", "utf_16", "cp1252"]


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    """A file's text in UTF-8, with no byte-order mark. It is in the declared ``encoding``, or else in a usual one.

    No sample of the text is judged (``chunk_size=0``), so valid UTF-8 is always taken as that. A table has too few
    words to tell by its language.
    """
    match = from_bytes(
        content, steps=1, chunk_size=0, cp_isolation=[encoding] if encoding else _USUAL, preemptive_behaviour=False
    ).best()
    if match is None:
        hint = Hint("[[source]]", "encoding", '"gbk"', "{write} its own, like {line}")
        raise DataError("is not text in a known encoding.", hint)
    is_unchanged = match.encoding == "utf_8" and not match.bom  # a copy of a large file would cost much memory
    return content if is_unchanged else match.output("utf_8")
