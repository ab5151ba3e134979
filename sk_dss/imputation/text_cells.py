"""Text in a file's columns of numbers: which of it is a gap to fill, and which must be kept."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from sk_dss.findings import Finding, Message

_CODE = r"0\d+|\d{16,}"  # as a number, it would lose its leading zeros or its last digits
_MOST_QUOTED_WORDS, _MOST_QUOTED_LETTERS = 5, 30


def protect_text(
    table: pd.DataFrame, cell_texts: pd.DataFrame, is_blank: Callable[[str], bool], is_reading: Callable[[str], bool]
) -> tuple[pd.DataFrame, list[Finding]]:
    """The table with the cells that must not be filled made safe, and findings about them.

    ``cell_texts`` has each cell of ``table`` as the file wrote it. Codes such as 007 become text again. A reading such
    as "about 12" or "TNTC" becomes infinite, so it is neither a gap nor used. Other text, such as "broken" or a
    logger's -9999, stays a gap. ``is_blank`` knows the usual marks for no value, and ``is_reading`` the readings.
    """
    columns, findings = dict(table.items()), []
    for name, column in table.select_dtypes("number").items():
        texts = cell_texts[name]
        if (column.dropna() % 1 == 0).all() and texts.str.fullmatch(_CODE).any():
            columns[name] = texts
            findings.append(Finding("column_of_codes", {}, "info", name))
            continue
        words = [word for word in texts[column.isna()].dropna().unique() if not is_blank(word)]
        readings = [word for word in words if is_reading(word)]
        if readings:
            columns[name] = column.mask(texts.isin(readings), np.inf)
            findings.append(Finding("reading_kept", {"words": _quoted(readings)}, variable=name))
        kept = set(readings)
        if remarks := [word for word in words if word not in kept]:
            outcome = Message("text_counts_as_gap", {"column": name, "words": _quoted(remarks)})
            findings.append(Finding("not_a_number", {"outcome": outcome}, variable=name))
    return pd.DataFrame(columns), findings


def _quoted(words: Sequence[str]) -> Message:
    first = [word[:_MOST_QUOTED_LETTERS] for word in words[:_MOST_QUOTED_WORDS]]
    return Message("some_words", {"first": first, "more": len(words) - len(first)})
