"""Australia's NEM12 files of interval data, which nemreader parses."""

import csv
from dataclasses import replace

import pandas as pd

from sk_dss.config.sources import ReadingOptions
from sk_dss.findings import DataError, Finding
from sk_dss.intake.tables import limits
from sk_dss.intake.tables.grid import Grid, from_frame

_CHANNELS = {"E": "Import", "B": "Export"}  # by the suffix's first letter; the others are reactive power and the like
_NO_DATA = "N"


def read_nem12(text: bytes, source: ReadingOptions) -> Grid:
    """A row for each interval of each register that counts active energy. The site is the NMI."""
    from nemreader.nem_reader import parse_nem12_rows

    limits.check(text.count(b","), limits.METER_READINGS, "readings")
    try:
        records = [row for row in csv.reader(text.decode().splitlines()) if any(map(str.strip, row))]
        sites = parse_nem12_rows(row for row in records if row[0] != "100").readings
    except (ValueError, AttributeError, ArithmeticError, csv.Error) as error:
        raise DataError(f"is not a NEM12 file that can be read ({error})") from None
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
    midnights = sum(
        each.t_start.hour == each.t_start.minute == 0
        for registers in sites.values()
        for readings in registers.values()
        for each in readings
    )
    if skipped := sum(row[0].strip() == "300" for row in records) - midnights:
        return replace(grid, findings=(Finding("days_cut_short", {"rows": skipped}),))
    return grid
