"""Australia's NEM12 files of interval data, which nemreader parses."""

import csv
import re
from dataclasses import replace

import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.dates import EARLIEST, LATEST
from sk_dss.intake.tables.grid import Grid, from_frame

_CHANNELS = {"E": "Import", "B": "Export"}  # by the suffix's first letter; the others are reactive power and the like
_NO_DATA = "N"
_FLAG = re.compile(r"[AEFNSV]\d{0,2} *")
_OPTIONAL_CELLS = 5  # at a record's end, which a spreadsheet drops if they are blank
_DAY_MINUTES = 1440
_FIRST_RECORDS = re.compile(rb'(?:^|[\r\n])"?(?:100"?([,;\t]) ?"?NEM12|200(,)\w{10},[^\r\n]*\s+300,\d{8},)')


def nem12_delimiter(text: bytes) -> str | None:
    """The delimiter of a NEM12 file, which a spreadsheet may have changed; None if the text is not one."""
    found = _FIRST_RECORDS.search(text, 0, 1_000)
    return (found[1] or found[2]).decode() if found else None


def read_nem12(text: bytes, delimiter: str, source: ReadingOptions) -> Grid:
    """A row for each interval of each register that counts active energy. The site is the NMI."""
    from nemreader.nem_reader import parse_nem12_rows

    limits.check(text.count(delimiter.encode()), limits.METER_READINGS, "readings")
    try:
        lines = list(csv.reader(text.decode().splitlines(), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DataError(f"is not a NEM12 file that can be read ({error})") from None
    if delimiter == ";":
        lines = [[cell.replace(",", ".") for cell in row] for row in lines]
    records, cut_short = _whole_records(lines)
    sites = parse_nem12_rows([*records, ["900"]]).readings
    rows = [
        (
            site,
            str(each.t_start),
            f"{_CHANNELS[suffix[0]]} {suffix}",
            None if each.quality_method == _NO_DATA else each.read_value,
            each.uom,
        )
        for site, registers in sites.items()
        for suffix, readings in registers.items()
        if suffix[:1] in _CHANNELS
        for each in readings
    ]
    grid = from_frame(pd.DataFrame(rows, columns=["Site", "Date", "Register", "Value", "Unit"]), source, ["Site"])
    readings = [each for registers in sites.values() for own in registers.values() for each in own]
    with_gaps = {each.t_start.date() for each in readings if each.read_value is None}
    if faulty := cut_short + len(with_gaps):
        return replace(grid, findings=(Finding("days_cut_short", {"rows": faulty}),))
    return grid


def _whole_records(lines: list[list[str]]) -> tuple[list[list[str]], int]:
    """The records of registers, days and events, and the number of days that were left out as they break off.

    nemreader names no cause for a faulty record, and takes a day with too many values for a sound one.
    """
    records, cut_short, intervals, has_day = [], 0, 0, False
    for number, row in enumerate(lines, 1):
        kind = row[0] if row else ""
        try:
            if kind == "200":
                intervals, has_day = _intervals_a_day(row), False
            elif kind == "300":
                has_day = _is_whole_day(row, intervals)
                cut_short += not has_day
            elif kind == "400" and has_day:
                _check_event(row, intervals)
        except DataError as error:
            raise DataError(f"is a faulty NEM12 file. In line {number}, {error}") from None
        if kind == "200" or (kind in ("300", "400") and has_day):
            records.append([*row, *[""] * _OPTIONAL_CELLS])
    return records, cut_short


def _intervals_a_day(register: list[str]) -> int:
    minutes = register[8].strip() if len(register) > 8 else ""
    if not re.fullmatch("[1-9][0-9]{0,3}", minutes) or _DAY_MINUTES % int(minutes):
        raise DataError(
            f"a 200 record needs its interval in minutes, such as 30, as its 9th cell; it has '{minutes[:20]}'"
        )
    return _DAY_MINUTES // int(minutes)


def _is_whole_day(day: list[str], intervals: int) -> bool:
    """Whether a 300 record reaches the flag that follows its values."""
    if not intervals:
        raise DataError("a 300 record comes before any 200 record, so nothing says which meter it is of")
    flags = [index - 2 for index, cell in enumerate(day) if index > 1 and _FLAG.fullmatch(cell)]
    if not flags and len(day) <= intervals + 2:
        return False
    date = pd.to_datetime(day[1], format="%Y%m%d", errors="coerce") if re.fullmatch("[0-9]{8}", day[1]) else pd.NaT
    if not EARLIEST <= date.to_datetime64() < LATEST:
        raise DataError(f"a 300 record needs a date such as 20240314 as its 2nd cell; it has '{day[1][:20]}'")
    if not flags:
        raise DataError("a 300 record needs a quality flag, such as A, after its values")
    if intervals not in flags:
        raise DataError(
            f"this 300 record has {flags[0]} values, but the interval in its 200 record makes {intervals} a day"
        )
    return True


def _check_event(event: list[str], intervals: int) -> None:
    ends = [int(cell) for cell in event[1:3] if re.fullmatch("[0-9]{1,4}", cell)]
    if len(ends) < 2 or not 1 <= ends[0] <= ends[1] <= intervals:
        raise DataError(f"a 400 record needs its first and its last interval, from 1 to {intervals}")
