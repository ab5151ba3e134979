"""JSON that comes in pages: where a page says that the next one is, and how the pages make one document."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sk_dss.config.sources import WebSource
from sk_dss.findings import DataError
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.encoding import as_utf8
from sk_dss.intake.tables.headers import squeezed

_ODATA = "odatanextlink"
_NEXT = frozenset(["next", "nextlink", "nexturl", "nextpage", "nextpageurl", "nextpagelink", "nextrecordsurl", _ODATA])
_MORE = frozenset(["hasmore", "hasnext", "hasnextpage", "nextpagetoken", "exceededtransferlimit"])
_ABOUT_PAGES = frozenset(["links", "paging", "pagination", "meta", "metadata", "d"])
_ADDRESS = re.compile(r"https?://|/|\S*\?", re.IGNORECASE)


def parsed(content: bytes, source: WebSource) -> Any:
    """A page's JSON; None if it is anything else, which the reader of tables then deals with."""
    if re.match(rb"(?:\xef\xbb\xbf)?\s*[\[{]", content):
        limits.check(len(content), limits.WORKBOOK_BYTES, "bytes of JSON")
        with suppress(ValueError, RecursionError):
            return json.loads(as_utf8(content, source.encoding))
    return None


def next_address(page: Any, source: WebSource, linked: str | None) -> str | None:
    """The address of the page after this one, perhaps relative; None after the last. ``linked`` is the header's.

    Some servers always name a next page, so a page without rows is the last. In OData such a page may have a sequel.
    """
    notes = dict(_notes(page, source))
    if page is not None and not notes.get(_ODATA) and _has_no_rows(page, source):
        return None
    named = [value for key, value in notes.items() if key in _NEXT and value]
    addresses = (value for value in (linked, *named) if isinstance(value, str) and _ADDRESS.match(value))
    address = next(addresses, linked)
    if address is None and (named or any(notes.get(key) for key in _MORE)):
        raise DataError(
            "the answer says that more rows follow, but gives no address for them. Ask for all rows at once in url, "
            "with the server's option for the size of a page"
        )
    return address


def joined(pages: Sequence[Any]) -> Any:
    """One document with the rows of all pages: lists are put end to end, and any other value is the first page's."""
    if isinstance(pages[0], list):
        return [item for page in pages if isinstance(page, list) for item in page]
    if isinstance(pages[0], dict):
        tables = [page for page in pages if isinstance(page, dict)]
        keys = dict.fromkeys(key for table in tables for key in table)
        return {key: joined([table[key] for table in tables if key in table]) for key in keys}
    return pages[0]


def _way_to_rows(page: Any, source: WebSource) -> list[Any]:
    """The page, and each value within it on the path that ``records`` gives."""
    way = [page]
    for key in source.records.split(".") if source.records else ():
        way.append(way[-1].get(key) if isinstance(way[-1], dict) else None)
    return way


def _has_no_rows(page: Any, source: WebSource) -> bool:
    rows = _way_to_rows(page, source)[-1]
    if isinstance(rows, dict):
        return not any(value for key, value in rows.items() if isinstance(value, list) and key != "links")
    return not rows


def _notes(page: Any, source: WebSource) -> Iterator[tuple[str, Any]]:
    """The keys and values that stand around a page's rows, or under a key such as ``links``."""
    for holder in _way_to_rows(page, source):
        for key, value in _pairs(holder if isinstance(holder, dict) else {}):
            yield from _pairs(value) if key in _ABOUT_PAGES else [(key, value)]


def _pairs(holder: Any) -> Iterator[tuple[str, Any]]:
    """An object's keys, in plain letters, and their values. Links such as ``{"rel": ..., "href": ...}`` count too."""
    if isinstance(holder, list):
        holder = {str(link.get("rel")): link for link in holder if isinstance(link, dict)}
    for key, value in holder.items() if isinstance(holder, dict) else ():
        name = squeezed(key)
        if name in _NEXT and isinstance(value, dict):
            yield name, next((value[each] for each in ("href", "$ref", "url", "link") if each in value), value)
        else:
            yield name, value
