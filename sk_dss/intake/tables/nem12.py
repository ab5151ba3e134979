"""Australia's NEM12 files of interval data, which nemreader parses."""

import csv
import re
from dataclasses import replace

import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.grid import Grid, from_frame

_CHANNELS = {"E": "Import", "B": "Export"}  # by the suffix's first letter; the others are reactive power and the like
_NO_DATA = "N"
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
        lines = csv.reader(text.decode().splitlines(), delimiter=delimiter, skipinitialspace=True)
        records = [row for row in lines if row and row[0] in ("200", "300", "400")]
        if delimiter == ";":
            records = [[cell.replace(",", ".") for cell in row] for row in records]
        sites = parse_nem12_rows(records).readings
    except (ValueError, AttributeError, ArithmeticError, csv.Error) as error:
        raise DataError(f"is not a NEM12 file that can be read ({error.__cause__ or error})") from None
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
    days = sum(each.t_start.hour == each.t_start.minute == 0 for each in readings)
    with_gaps = {each.t_start.date() for each in readings if each.read_value is None}
    if faulty := sum(row[0] == "300" for row in records) - days + len(with_gaps):
        return replace(grid, findings=(Finding("days_cut_short", {"rows": faulty}),))
    return grid
