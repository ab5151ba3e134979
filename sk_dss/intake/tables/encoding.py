"""From bytes in any encoding to UTF-8."""

import codecs
import re

from charset_normalizer import from_bytes

from sk_dss.findings import DataError
from sk_dss.intake.tables.snippets import source_hint

# A table has too few words for the library to tell these code pages from Windows-1252, but their letters betray them:
# there they would be signs such as £ or ³ in the middle of a word, or four accented letters in a row.
_SIGNS = {
    "gb18030": re.compile(rb"[\xa1-\xfe]{4}[,;\t(\r\n]"),
    "cp1250": re.compile(
        rb"[\xa3\xaf\x8f][a-z\xf3]|[a-z\xf3\xea]{2}[\xb3\xb9\xbf\x9f][a-z\xf3\xea]|\xf8\xed|[a-z]\xf9t"
    ),
}
_SAMPLE_BYTES = 100_000
_OTHERS = ("gbk", "cp1250", "cp1251", "shift_jis", "cp850")


def as_utf8(content: bytes, encoding: str | None) -> bytes:
    """A file's text in UTF-8, with no byte-order mark. It is in the declared ``encoding``, or else in a usual one.

    No sample of the text is judged (``chunk_size=0``), so valid UTF-8 is always taken as that.
    """
    if encoding:
        candidates = [codecs.lookup(encoding).name.removesuffix("-sig")]
    else:
        sample = content[:_SAMPLE_BYTES]
        betrayed = (name for name, sign in _SIGNS.items() if not sample.isascii() and sign.search(sample))
        candidates = ["utf_8", "utf_16", next(betrayed, "cp1252")]
    match = from_bytes(content, steps=1, chunk_size=0, cp_isolation=candidates, preemptive_behaviour=False).best()
    if match is None:
        fitting = [name for name in ("utf-8", "cp1252", *_OTHERS) if "\ufffd" not in content.decode(name, "replace")]
        hint = source_hint("encoding", fitting[:3], "{write} its own, like {line}") if fitting else None
        raise DataError(f"is not text in {encoding or 'a known encoding'}.", hint)
    is_unchanged = match.encoding == "utf_8" and not match.bom  # a copy of a large file would cost much memory
    return content if is_unchanged else match.output("utf_8")
