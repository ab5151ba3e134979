"""Writing known records in the layouts of real exports. The fuzzer takes its files from here too."""

import csv
import io
from calendar import month_name

import numpy as np
import pandas as pd
import xlsxwriter

GALLON_M3 = 0.003785411784


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    comma = delimiter == ";"
    written = (
        [str(each).replace(".", ",") if comma and isinstance(each, float) else each for each in row] for row in rows
    )
    csv.writer(text, delimiter=delimiter).writerows(written)
    return text.getvalue().encode()


def as_workbook(sheets, **options):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy", "in_memory": True} | options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def meter_readings(seed, first, days, minutes):
    """The kWh that were bought and exported in each interval."""
    times = pd.date_range(first, periods=days * 1440 // minutes, freq=f"{minutes}min")
    kwh = np.random.default_rng(seed).integers([200, 0], [4000, 100], (len(times), 2)) / 100
    return pd.DataFrame(kwh, times, ["bought", "exported"])


def plant_days(seed, first, days):
    low, high = [40_000, 3_000, 200, 15_000], [60_000, 7_000, 600, 25_000]
    values = np.random.default_rng(seed).integers(low, high, (days, 4)) / 10
    names = ["flow_m3", "cod_in_mg_l", "cod_out_mg_l", "energy_kwh"]
    return pd.DataFrame(values, pd.date_range(first, periods=days), names)


def _intervals(kwh):
    step = kwh.index[1] - kwh.index[0]
    return [(start, start + step, float(bought), float(exported)) for start, bought, exported in kwh.itertuples()]


def _days(kwh, column="bought"):
    return [(day, values.tolist()) for day, values in kwh[column].groupby(kwh.index.date)]


def _clock(start, end):
    return f"{end:%H:%M}" if end.day == start.day else "24:00"


def _is_night(start):
    return not 7 <= start.hour < 22


def intervals_across(kwh):
    labels = [f"{start:%H:%M}-{end:%H:%M}" for start, end, *_ in _intervals(kwh) if start.day == kwh.index[0].day]
    rows = ([f"{day:%d/%m/%Y}", *values, round(sum(values), 2)] for day, values in _days(kwh))
    return as_csv([["Date", *labels, "Total kWh"], *rows])


def interval_ends_across_by_channel(kwh):
    labels = [_clock(start, end) for start, end, *_ in _intervals(kwh) if start.day == kwh.index[0].day]
    channels = {"Active Import": "bought", "Active Export": "exported"}
    rows = [
        ["1200023305967", day, name, "kWh", *values]
        for name, own in channels.items()
        for day, values in _days(kwh, own)
    ]
    return as_workbook({"HH": [["Half-hourly data"], [], ["MPAN", "Read date", "Channel", "Unit", *labels], *rows]})


def numbered_intervals_across(kwh):
    days = _days(kwh)
    header = ["Datum", *range(1, len(days[0][1]) + 1)]
    return as_csv([["Einheit:", "kWh"], header, *([f"{day:%d.%m.%Y}", *values] for day, values in days)], ";")


def numbered_intervals_down(kwh):
    rows = ([day, number, value] for day, values in _days(kwh) for number, value in enumerate(values, 1))
    return as_csv([["Settlement Date", "Settlement Period", "Import (kWh)"], *rows])


def green_button_csv(kwh):
    preamble = [["Name", "ALDER WORKS"], ["Address", "1 Mill Lane, Alder"], ["Account Number", 17], ["Service", 1], []]
    header = ["TYPE", "DATE", "START TIME", "END TIME", "USAGE", "UNITS", "COST", "NOTES"]
    minute = pd.Timedelta(minutes=1)
    rows = (
        ["Electric usage", start.date(), f"{start:%H:%M}", f"{end - minute:%H:%M}", bought, "kWh", "$0.15", ""]
        for start, end, bought, _ in _intervals(kwh)
    )
    return as_csv([*preamble, header, *rows])


def consumption_and_generation(kwh):
    preamble = [["Name", "Alder"], *([f"Reading {n}", "3/13/2024 00:00"] for n in range(6)), ["UOM", "kWh"]]
    header = ["Meter Number", "Date", "Start Time", "Duration", "Consumption", "Generation", "Net"]
    rows = (
        ["007", f"{start:%m/%d/%Y}", f"{start:%I:%M %p}", 60, bought, exported, round(bought - exported, 2)]
        for start, _, bought, exported in _intervals(kwh)
    )
    return as_csv([*preamble, header, *rows])


def registers_down(kwh):
    header = [
        "From (date)",
        "From (time)",
        "Until (date)",
        "Until (time)",
        "EAN",
        "Register",
        "Volume",
        "Unit",
        "Status",
    ]
    rows = (
        [
            *(f"{moment:{part}}" for moment in (start, end) for part in ("%d-%m-%Y", "%H:%M:%S")),
            *('="541448800000000000"', f"{channel} {'Night' if _is_night(start) else 'Day'}", value or "", "kWh"),
            "Read" if value else "No consumption",
        ]
        for start, end, bought, exported in _intervals(kwh)
        for channel, value in (("Offtake", bought), ("Injection", exported))
    )
    return as_csv([header, *rows], ";")


def daily_registers_with_their_total(kwh):
    night = kwh["bought"].where([_is_night(start) for start in kwh.index], 0).resample("D").sum()
    totals = kwh.resample("D").sum()
    registers = {
        "1.8.0": totals["bought"],
        "1.8.1": totals["bought"] - night,
        "1.8.2": night,
        "2.8.0": totals["exported"],
    }
    rows = (
        [day.date(), code, round(value, 2), "kWh"] for code, days in registers.items() for day, value in days.items()
    )
    return as_csv([["Date", "OBIS", "Value", "Unit"], *rows])


def registers_across(kwh):
    rows = (
        [
            f"{start:%d.%m.%Y}",
            f"{start:%H:%M}",
            f"{end:%H:%M}",
            *(("", bought) if _is_night(start) else (bought, "")),
            sold,
        ]
        for start, end, bought, sold in _intervals(kwh)
    )
    return as_csv([["Datum", "von", "bis", "Bezug HT (kWh)", "Bezug NT (kWh)", "Einspeisung (kWh)"], *rows], ";")


def power_at_end_times(kwh):
    header = ["MPRN", "Meter Serial Number", "Read Value", "Read Type", "Read Date and End Time"]
    rows = (
        [
            10001,
            7,
            round(value * 3600 / (end - start).seconds, 2),
            f"Active {name} Interval (kW)",
            f"{end:%d-%m-%Y %H:%M}",
        ]
        for start, end, bought, exported in reversed(_intervals(kwh))
        for name, value in (("Import", bought), ("Export", exported))
    )
    return as_csv([header, *rows])


def periods_in_one_cell(kwh):
    rows = ([f"{start} to {end}", bought, ""] for start, end, bought, _ in _intervals(kwh))
    return as_csv([["Energy Usage Information"], [], ["Time period", "Import (kWh)", "Reading quality"], *rows])


def unusual_start_and_end(kwh):
    return as_csv([["Alku", "Loppu", "Import (kWh)"], *(row[:3] for row in _intervals(kwh))], ";")


def keys_above_their_values(kwh):
    preamble = [["PRM", "Type", "Debut", "Fin", "Unite"], [1234, "Courbe de charge", "13/03/2024", "15/03/2024", "W"]]
    rows = (
        [f"{end.isoformat()}+00:00", round(value * 3.6e6 / (end - start).seconds)]
        for start, end, value, _ in _intervals(kwh)
    )
    return as_csv([*preamble, ["Horodate", "Valeur"], *rows], ";")


def times_up_to_24(kwh):
    """A spreadsheet keeps 24:00 as one whole day."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yy", "in_memory": True}) as workbook:
        sheet, clock = workbook.add_worksheet(), workbook.add_format({"num_format": "hh:mm"})
        sheet.write_row(0, 0, ["Date", "Time", "Import (kWh)"])
        for row, (start, end, bought, _) in enumerate(_intervals(kwh), 1):
            sheet.write_row(row, 0, [start.date(), None, bought])
            sheet.write(row, 1, (end - start.normalize()) / pd.Timedelta(days=1), clock)
    return content.getvalue()


def midnight_last_under_its_day(kwh):
    rows = ([start.date(), f"{end:%H:%M}", bought] for start, end, bought, _ in _intervals(kwh))
    return as_csv([["Date", "Time", "Import (kWh)"], *rows])


def nem12(kwh):
    minutes = (kwh.index[1] - kwh.index[0]).seconds // 60
    registers = {
        "E1": kwh["bought"] * 750,
        "E2": kwh["bought"] * 250,
        "B1": kwh["exported"] * 1000,
        "Q1": kwh["bought"],
    }
    rows = [[100, "NEM12", "202403060000", "MDP1", "RET1"]]
    for suffix, values in registers.items():
        rows.append(
            [200, "NMI0000001", "E1E2B1Q1", 1, suffix, "", "M1", "VARH" if suffix == "Q1" else "WH", minutes, ""]
        )
        rows += [
            [300, f"{day:%Y%m%d}", *own, "A", "", "", "", ""] for day, own in _days(values.round(1).to_frame("bought"))
        ]
    return as_csv([*rows, [900]])


def green_button_xml(kwh):
    def entry(own, related, name, content):
        links = f'<link rel="self" href="{own}"/>' + "".join(f'<link rel="related" href="{each}"/>' for each in related)
        return f'<entry>{links}<title>Alder</title><content><{name} xmlns="http://naesb.org/espi">{content}</{name}></content></entry>'

    entries = [entry("UsagePoint/1", ["UsagePoint/1/MeterReading"], "UsagePoint", "")]
    for number, direction in enumerate((1, 19)):
        meter, kind = f"UsagePoint/1/MeterReading/{number}", f"ReadingType/{number}"
        unit = f"<flowDirection>{direction}</flowDirection><powerOfTenMultiplier>1</powerOfTenMultiplier><uom>72</uom>"
        readings = "\n".join(
            f"<IntervalReading><timePeriod><duration>{(end - start).seconds}</duration><start>{start.timestamp():.0f}"
            f"</start></timePeriod><value>{values[number] * 100:.0f}</value></IntervalReading>"
            for start, end, *values in _intervals(kwh)
        )
        entries += [
            entry(meter, [f"{meter}/IntervalBlock", kind], "MeterReading", ""),
            entry(kind, [], "ReadingType", unit),
            entry(f"{meter}/IntervalBlock/1", [], "IntervalBlock", readings),
        ]
    return "\n".join(
        ['<?xml version="1.0"?>', '<feed xmlns="http://www.w3.org/2005/Atom">', *entries, "</feed>"]
    ).encode()


BOUGHT, BOTH = {"energy_bought_kwh": "bought"}, {"energy_bought_kwh": "bought", "energy_exported_kwh": "exported"}
METERS = {
    intervals_across: BOUGHT,
    interval_ends_across_by_channel: BOTH,
    numbered_intervals_across: BOUGHT,
    numbered_intervals_down: BOUGHT,
    green_button_csv: BOUGHT,
    consumption_and_generation: BOTH,
    registers_down: BOTH,
    daily_registers_with_their_total: BOTH,
    registers_across: BOTH,
    power_at_end_times: BOTH,
    periods_in_one_cell: BOUGHT,
    unusual_start_and_end: BOUGHT,
    keys_above_their_values: BOUGHT,
    times_up_to_24: BOUGHT,
    midnight_last_under_its_day: BOUGHT,
    nem12: BOTH,
    green_button_xml: BOTH,
}
"""Each way to write a meter's readings, and the variables that it gives."""

HEADERS = ["Inflow (m3/d)", "COD in (mg/L)", "COD out (mg/L)", "Energy (kWh)"]


def _rows(days, style=None):
    return [[f"{day:{style}}" if style else day.date(), *map(float, values)] for day, *values in days.itertuples()]


def _month_table(month, days):
    return [["Day", *HEADERS], *([day.day, *values] for day, *values in _rows(days)), ["Total", days["flow_m3"].sum()]]


def sheet_for_each_month(days):
    sheets = {f"{month:%b %y}": _month_table(month, own) for month, own in days.resample("MS")}
    return as_workbook({"Cover": [["Operating report"]], **sheets})


def months_in_titles(days):
    def title(month):
        return [
            ["Monthly report", "", "Printed:", "2031-02-01"],
            ["Month:", month_name[month.month], "Year:", month.year],
            [],
        ]

    months = enumerate(days.resample("MS"))
    return as_workbook({f"Sheet{n}": [*title(month), *_month_table(month, own)] for n, (month, own) in months})


def months_below_each_other(days):
    return as_csv(
        [row for month, own in days.resample("MS") for row in [[f"{month:%B %Y}"], *_month_table(month, own), []]]
    )


def dates_across(days):
    dates, flow, raw, treated, energy = zip(*_rows(days, "%d.%m.%Y"), strict=True)
    rows = [["Parameter", "Einheit", *dates], ["Strom", "kWh", *energy], ["Zulauf"], ["Menge", "m3/d", *flow]]
    return as_csv([["Betriebstagebuch"], *rows, ["CSB", "mg/l", *raw], ["Ablauf"], ["CSB", "mg/l", *treated]], ";")


def day_numbers_across(days):
    def table(month, own):
        own = own.reindex(pd.date_range(month, periods=month.days_in_month)).astype(object)
        rows = ([header, *own[name].where(own[name].notna(), None)] for header, name in zip(HEADERS, own, strict=True))
        return [["", *range(1, len(own) + 1)], *rows]

    return as_workbook({f"{month:%Y-%m}": table(month, own) for month, own in days.resample("MS")})


def stepped_header(days):
    head = [
        ["Date"],
        ["", "Inflow", "", "", "Energy"],
        ["", "(m3/d)", "COD in", "COD out"],
        ["", "", "g/m3", "g/m3", "MWh"],
    ]
    return as_workbook({"Lab": [*head, *_rows(days.assign(energy_kwh=days["energy_kwh"] / 1000))]})


def appended_in_another_order(days):
    half, other = len(days) // 2, [0, 4, 3, 2, 1]
    later = days[half:].assign(flow_m3=days["flow_m3"] / 24)
    rows = [["Date", "Inflow (m3/h)", *HEADERS[1:]], *_rows(later)]
    return as_csv([["Date", *HEADERS], *_rows(days[:half]), *([row[i] for i in other] for row in rows)])


def side_by_side(days):
    rows = ([*left[:3], "", right[0], *right[3:]] for left, right in zip(_rows(days), _rows(days[::-1]), strict=True))
    return as_csv([["Date", *HEADERS[:2], "", "Date", *HEADERS[2:]], *rows])


def half_swapped_dates(days):
    def cell(day):
        return day.replace(month=day.day, day=day.month) if day.day <= 12 else f"{day:%d/%m/%Y}"

    return as_workbook({"Data": [["Date", *HEADERS], *([cell(day), *values] for day, *values in _rows(days))]})


def counted_from_1904(days):
    rows = ([(day - pd.Timestamp("1904").date()).days, *values] for day, *values in _rows(days))
    return as_workbook({"Data": [["Date", *HEADERS], *rows]}, date_1904=True)


def row_for_each_point(days):
    rows = (
        row
        for day, flow, raw, treated, energy in _rows(days)
        for row in (
            [day, "Influent", flow, raw, energy],
            [day, "Aeration tank", "", 3000, ""],
            [day, "Effluent", "", treated, ""],
        )
    )
    return as_csv([["Date", "Location", "Flow (m3/d)", "COD (mg/L)", "Energy (kWh)"], *rows])


def state_report(days):
    name, rows = "Chemical Oxygen Demand (COD) (2-hour @ 150 Deg. C)", []
    for day, flow, raw, treated, energy in _rows(days, "%m/%d/%Y"):
        rows += [
            ["INF-001", "Flow", "Daily Average (Mean)", "=", flow / GALLON_M3 / 1e6, "MGD", day],
            ["INF-001", "Flow", "Instantaneous Maximum (IMAX)", "=", 9.9, "MGD", day],
            ["INF-001", name, "NA", "=", raw, "mg/L", day],
            ["EFF-001", name, "", "=", treated, "mg/L", day],
            ["EFF-001", name, "Monthly Average (Mean)", "=", 99, "mg/L", day],
            ["RSW-001", name, "", "=", 5, "mg/L", day],
            ["", "Energy", "", "=", energy, "kWh", day],
        ]
    return as_csv([["Location", "Parameter", "Calculated Method", "Qual", "Result", "Units", "Sampling Date"], *rows])


def energy_for_each_volume(days):
    rows = _rows(days.assign(energy_kwh=days["energy_kwh"] / days["flow_m3"]))
    return as_csv([["Date", *HEADERS[:3], "Specific energy (kWh/m³)"], *rows])


BOOKS = (
    sheet_for_each_month,
    months_in_titles,
    months_below_each_other,
    dates_across,
    day_numbers_across,
    stepped_header,
    appended_in_another_order,
    side_by_side,
    half_swapped_dates,
    counted_from_1904,
    row_for_each_point,
    state_report,
    energy_for_each_volume,
)
"""Each way to write a plant's days."""

ECHO = """npdes_id,perm_feature_nmbr,parameter_desc,monitoring_location_code,limit_begin_date,limit_value_nmbr,\
statistical_base_code,monitoring_period_end_date,dmr_value_nmbr,dmr_unit_desc,dmr_value_qualifier_code
XX01,001,"Flow, in conduit or thru treatment plant",1,01/01/2020,3,MK,02/29/2024,2,MGD,=
XX01,001,"Flow, in conduit or thru treatment plant",1,01/01/2020,,DD,02/29/2024,5,MGD,=
XX01,001,"BOD, 5-day, 20 deg. C",G,01/01/2020,,MK,02/29/2024,250,mg/L,=
XX01,001,"BOD, 5-day, 20 deg. C",1,01/01/2020,30,MK,02/29/2024,2,mg/L,<
XX01,001,"BOD, 5-day, 20 deg. C",1,01/01/2020,750,MK,02/29/2024,33,lb/d,=
XX01,001,"BOD, 5-day, 20 deg. C",1,01/01/2020,45,WA,02/29/2024,9,mg/L,=
XX01,001,"Solids, total suspended",1,01/01/2020,30,MK,02/29/2024,7,mg/L,=
XX01,001,"Nitrogen, ammonia total [as N]",1,01/01/2020,3,3C,02/29/2024,.5,mg/L,=
XX01,001,"Phosphorus, total [as P]",1,01/01/2020,1,MK,02/29/2024,,,
"""
