"""Simulated files in a layout that is drawn by lot, which grow as such files do, with their mishaps."""

import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

ZONE = "Europe/Berlin"
KINDS = ("daily", "log", "long", "long log", "daily files", "log files", "long files", "long log files")
NAMES = ["Flow (m3/d)", "Energy (kWh)", "COD in (mg/L)", "BOD out (mg/L)", "Outflow (m³/d)", "Rain (mm)", "Note"]
ODD_CELLS = ["", "n/a", "-", "<5", "< 0,5", ">900", "1.234", "1,234", "12 mg/L", "-9999", "-700", "inf", "broken", '"7']
DATES = ["%Y-%m-%d", "%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%Y%m%d"]
LAST_DAYS = [(2, 8), (2, 27), (3, 26), (3, 29), (4, 6), (10, 22), (10, 25), (11, 4)]  # clocks change on 3-31 and 10-27


class Logbook:
    def __init__(self, kind, seed):
        self.lot = lot = random.Random(f"{kind} {seed}")
        self.is_log, self.is_long = "log" in kind, "long" in kind
        self.delimiter, self.decimal = lot.choice([",.", ",.", ";,", "\t.", ";."])
        self.dates, self.newline = lot.choice(DATES), lot.choice(["\n", "\r\n"])
        self.digits, self.grouping = lot.choice([1, 2, 3, 14]), "_" * (self.decimal == "," and lot.random() < 0.5)
        self.ends_lines, self.quoted = lot.random() < 0.7, lot.random() < 0.15
        self.encoding = lot.choice(["utf-8"] * 4 + ["utf-8-sig", "cp1252", "cp1252", "utf-16"])
        self.title, self.has_point = lot.choice([[], ["Kläranlage Süd"]]), self.is_long and lot.random() < 0.3
        self.is_counter, self.count, self.rain = lot.random() < 0.25, lot.choice([0, 1e5, 1e5]), lot.choice([0, 0.1])
        self.has_outflow, self.lag = True, lot.choice([0, 1, 1])
        self.has_form = kind == "daily files" and lot.random() < 0.3  # with the dates of days to come
        self.choose_clock()
        self.period = lot.choice(["%Y-%m", "%Y-%U", "%F" if self.is_log else "%Y-%m"]) if "files" in kind else "all"
        self.source = {"path": "records-*.csv"} | lot.choice([{}] * 6 + [{"stamp": "end"}, {"timezone": "UTC"}])
        if self.is_counter:
            self.source["columns"] = {"energy_kwh": {"column": NAMES[1], "kind": "counter"}}
        days = lot.choice([9, 16, 16]) if self.is_log else lot.choice([11, 38, 60, 60, 60, 60])
        self.now = datetime(2024, *lot.choice(LAST_DAYS), self.hour, tzinfo=UTC) - timedelta(days)
        self.files = {}
        self.add_hours(24 * days, odd=lot.choice([0, 0, 0.003]))

    def choose_clock(self):
        lot = self.lot
        self.step = lot.choice([1, 2, 2, 3, 4, 12]) if self.is_log else 24
        self.hour = lot.choice([0, 0, self.step] if self.is_log else [0, 0, 0, 7, 23])
        self.clock = ZoneInfo(ZONE) if self.is_log and lot.random() < 0.5 else UTC
        self.when = {"Date": "{}"} if self.step == 24 and not self.hour else {"Date": "{} %H:%M"}
        if lot.random() < 0.3:
            timed = [{"Date": "{}", "Time": "%H:%M"}, {"Date": "%Y-%m-%dT%H:%M:%S%z"}]
            self.when = lot.choice(timed if self.is_log else [*timed, {"Year": "%Y", "Month": "%m", "Day": "%d"}])

    def header(self):
        long = ["Parameter", "Value", *["Sample point"] * self.has_point]
        return [*self.when, *(long if self.is_long else NAMES)]

    def add_hours(self, hours, odd):
        end = self.now + timedelta(hours=hours)
        while self.now < end:
            time = self.now.astimezone(self.clock)
            self.lines = self.files.setdefault(f"{time:{self.period}}", [*self.title, self.joined(self.header())])
            self.lines += map(self.joined, self.rows(time, odd))
            self.now += timedelta(hours=self.step)

    def rows(self, time, odd):
        lot = self.lot
        self.count = self.count * self.is_counter + lot.uniform(900, 1100)
        is_sampled = not self.is_log or 8 <= time.hour < 8 + self.step
        results = [lot.uniform(low, 2 * low) if is_sampled and lot.random() < 0.3 else None for low in (400, 5)]
        outflow, rain = lot.uniform(2000, 3000) if self.has_outflow else None, lot.random() * (lot.random() < self.rain)
        numbers = [lot.uniform(2000, 3000), self.count, *results, outflow, rain, None]
        cells = [lot.choice(ODD_CELLS) if lot.random() < odd else self.written(each) for each in numbers]
        when = self.written_time(time)
        if not self.is_long:
            return [[*when, *cells]]
        return [
            [*when, name, cell, *["Works"] * self.has_point] for name, cell in zip(NAMES, cells, strict=True) if cell
        ]

    def written_time(self, time):
        return [f"{time:{each.format(self.dates)}}" for each in self.when.values()]

    def written(self, number):
        text = "" if number is None else f"{number:{self.grouping}.{self.digits}f}"
        return text.replace(".", self.decimal).replace("_", ".")

    def joined(self, cells):
        return self.delimiter.join(f'"{cell}"' if self.quoted else cell for cell in cells)

    def grow(self):
        lot, mishap = self.lot, self.lot.randrange(80)
        self.spoil_past(mishap)
        self.change_habit(mishap)
        hours = lot.choice([0, 24, 24, 24, 72, *[5, 17, 30] * self.is_log])
        self.add_hours(hours, odd=lot.choice([0, 0.03 * self.step / 24]))
        blanks = self.delimiter * (len(self.header()) - 1)
        if mishap == 20:
            self.lines[-1] = self.lines[-1][: lot.randrange(len(self.lines[-1]) + 1)]
        elif mishap == 21:
            self.lines[-1] = self.lines[-1].split(self.delimiter)[0] + blanks
        elif mishap == 22:
            self.lines.append(lot.choice(["", blanks, f"Total{self.delimiter}5"]))

    def spoil_past(self, mishap):
        lot, lines = self.lot, self.lot.choice(list(self.files.values()))
        if mishap == 0:
            self.lines.append(self.joined(lot.choice([self.header(), self.header()[::-1]])))
        elif mishap == 1:
            lines[len(lines) // 2] = lines[len(lines) // 2].replace("2", "3", 5)
        elif mishap == 2 and len(lines) > 3:
            del lines[lot.randrange(3, len(lines))]
        elif mishap == 3:
            self.lines[-1] += lot.choice(["5", self.delimiter + "5"])
        elif mishap == 4:
            self.lines.append(lot.choice(lines[-lot.choice([2, 200]) :]))
        elif mishap in (5, 6):  # a result that comes late
            time = self.now - timedelta(hours=self.step * lot.randrange(1, 12))
            self.lines += map(self.joined, self.rows(time.astimezone(self.clock), odd=0)[2:3])
        elif mishap in (23, 24, 25) and len(self.lines) > 3:  # a cell is mended or emptied
            place = lot.randrange(2, len(self.lines))
            cells = self.lines[place].split(self.delimiter)
            cells[min(len(self.when) + 1, len(cells) - 1)] = lot.choice(["", "950"])
            self.lines[place] = self.delimiter.join(cells)

    def change_habit(self, mishap):
        lot = self.lot
        if mishap == 7:
            self.dates = lot.choice(DATES)
        elif mishap == 8:
            self.decimal = lot.choice(".,")
        elif mishap in (9, 10, 11):
            self.now += timedelta(hours=self.step * lot.choice([-3, -1, 1, 9, 40]))
        elif mishap == 12:
            self.ends_lines = not self.ends_lines
        elif mishap in (13, 14) and self.is_log:
            self.step = lot.choice([0.5, 1, 6, 24])
        elif mishap == 15:
            self.count, self.rain = lot.choice([0, 200 * self.count]), 0.3
        elif mishap in (16, 17):
            self.has_outflow = not self.has_outflow
            self.add_hours(24 * 8, odd=0)
        elif mishap == 18:
            self.clock = lot.choice([UTC, ZoneInfo(ZONE)])

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        for name, lines in self.files.items():
            if self.has_form and lines is self.lines:
                ahead = (self.now + timedelta(day) for day in range(3))
                lines = [*lines, *(self.joined([*self.written_time(time), *[""] * len(NAMES)]) for time in ahead)]
            text = self.newline.join(lines) + self.newline * self.ends_lines
            (folder / f"records-{name}.csv").write_bytes(text.encode(self.encoding))

    def today(self):
        last = (self.now - timedelta(hours=self.step)).astimezone(ZoneInfo(ZONE)).date()
        return last + timedelta(self.lag - (self.lot.random() < 0.05))
