"""Green Button's XML (the NAESB's ESPI): an Atom feed of blocks of readings, and of the types that give their unit."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.dates import DAY
from sk_dss.intake.tables.grid import Grid, from_frame

_WATT_HOURS = "72"
_DIRECTIONS = {"1": "Import", "19": "Export", "4": "Net"}
_RUNNING_COUNTS = ("1", "2", "3")  # of accumulationBehaviour; 4 is an interval's own amount
_SHORTEST_DAY_S = 23 * 3600
_BYTES = 50_000_000

Reading = tuple[int, int, float]
"""The start in seconds since 1970, the seconds that it lasts, and the kWh."""


def read_green_button(content: bytes, source: ReadingOptions) -> Grid:
    """A row for each reading of electricity. Of a meter's series by hour, by day and by month, the finest is taken."""
    limits.check(len(content), _BYTES, "bytes of XML")
    if b"<!DOCTYPE" in content:
        raise DataError("has a DOCTYPE, which no Green Button file has")
    try:
        finest: dict[tuple[str, str], list[Reading]] = {}
        for site, direction, readings in _series(ElementTree.fromstring(content.strip())):
            rival = finest.setdefault((site, direction), readings)
            if rival is not readings and readings[0][1] <= rival[0][1]:
                finest[site, direction] = readings if readings[0][1] < rival[0][1] else rival + readings
        rows = [
            (site, *_period(start, seconds), direction, kwh, "kWh")
            for (site, direction), readings in finest.items()
            for start, seconds, kwh in readings
        ]
    except (ElementTree.ParseError, ValueError, LookupError, ArithmeticError, OSError) as error:
        raise DataError(f"is not a Green Button file that can be read ({error})") from None
    if not rows:
        raise DataError("is a Green Button file with no readings of electricity by interval")
    headers = ["Site", "Start", "End", "Register", "Value", "Unit"]
    return from_frame(pd.DataFrame(rows, columns=headers), source, ["Site"])


def _series(feed: Element) -> Iterator[tuple[str, str, list[Reading]]]:
    """Each usage point's name, a direction, and the readings of one type."""
    entries: dict[str, list[Element]] = defaultdict(list)
    for entry in feed.iterfind("{*}entry"):
        for kind in {child.tag.rpartition("}")[2] for child in entry.iterfind("{*}content/*")}:
            entries[kind].append(entry)
    limits.check(len(entries["MeterReading"]) + len(entries["ReadingType"]), 500, "types of reading")
    blocks: dict[tuple[Element | None, Element], list[Element]] = defaultdict(list)
    for block in entries["IntervalBlock"]:
        meter = _linked(block, entries["MeterReading"])
        reading_type = _linked(block if meter is None else meter, entries["ReadingType"])
        if reading_type is None:
            raise ValueError("nothing tells the unit of some readings")
        blocks[None if meter is None else _linked(meter, entries["UsagePoint"]), reading_type].append(block)
    for (point, reading_type), own in blocks.items():
        direction = _DIRECTIONS.get(_text(reading_type, "flowDirection") or "1")
        is_count = _text(reading_type, "accumulationBehaviour") in _RUNNING_COUNTS
        if _text(reading_type, "uom") != _WATT_HOURS or direction is None or is_count:
            continue
        kwh = 10.0 ** int(_text(reading_type, "powerOfTenMultiplier") or 0) / 1000
        readings = [
            (int(_text(each, "start")), int(_text(each, "duration")), float(_text(each, "value") or "nan") * kwh)
            for block in own
            for each in block.iterfind(".//{*}IntervalReading")
        ]
        if readings:
            yield _name(point, entries["UsagePoint"]), direction, readings


def _text(element: Element, name: str) -> str:
    return element.findtext(".//{*}" + name, "").strip()


def _links(entry: Element, *relations: str) -> set[str]:
    links = (link for link in entry.iterfind("{*}link") if link.get("rel") in relations)
    return {link.get("href", "").rstrip("/") for link in links} - {""}


def _linked(entry: Element, others: list[Element]) -> Element | None:
    """The only one of the others, or the one that is linked to the entry, or under whose address the entry lies."""
    if len(others) == 1:
        return others[0]
    own, related = _links(entry, "self", "up"), _links(entry, "related")
    for other in others:
        addresses = _links(other, "self")
        lies_under = any(link.startswith(f"{address}/") for link in own for address in addresses)
        if own & _links(other, "related") or related & addresses or lies_under:
            return other
    return None


def _name(point: Element | None, points: list[Element]) -> str:
    """A usage point's title, with its number if another has the same."""
    if point is None:
        return ""
    titles = [each.findtext("{*}title", "").strip() for each in points]
    number = points.index(point)
    return titles[number] if titles.count(titles[number]) == 1 else f"{titles[number]} {number + 1}"


def _period(start: int, seconds: int) -> tuple[str, str]:
    """An interval's two ends in UTC, or the first and the last of whole days.

    Days begin at the customer's midnight, which in the Americas and in Europe is within 12 hours of that in UTC.
    """

    def moment(at: float) -> datetime:
        return datetime.fromtimestamp(at, UTC)

    if seconds < _SHORTEST_DAY_S:
        return moment(start).isoformat(), moment(start + seconds).isoformat()
    return str(moment(start + DAY / 2).date()), str(moment(start + seconds - DAY / 2).date())
