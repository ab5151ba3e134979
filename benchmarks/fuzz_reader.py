"""Damage sample files at random, and report each one that makes the reader crash, hang or silently give other values.

Usage: python -m benchmarks.fuzz_reader [SECONDS of CPU time, default 60] [SEED, default 0] [FOLDER for the failures]

It needs a system with POSIX timers. There are three kinds of trial:

- havoc: any bytes are changed. The file must be read or refused, within five seconds.
- harmless: the file is saved in another way. It must give the same records.
- one cell: a number becomes other text. No more than two days may change, unless a finding or an error says so.
"""

import io
import random
import re
import signal
import sys
import tempfile
import time
import tomllib
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path

import numpy as np

from sk_dss import intake
from sk_dss.config.sources import parse_source
from sk_dss.findings import DataError
from tests.intake import exports

CASES = Path(__file__).parents[1] / "tests" / "intake" / "cases"
TODAY = date(2025, 6, 1)
HANG_S = 5
JUNK = ["", "-", "x", "n/a", "<5", "-9999", "#REF!", "1e999", "12:30", "see note", "0", "5 kg", "½", "٣"]
TOKENS = [
    *JUNK,
    *(",", ";", "\t", "\n", "\r", '"', ".", ":", "/", " ", "\0", "%", "(", ")", "[", "{", "<", "&", "9" * 30, "-1"),
    *("2024-02-30", "31/12/99", "01/02/2024", "24:00", "00:00-00:30", "1950", "9999", "March 2024", "+02:00", "Z"),
    *("Date", "Day", "Month:", "Unit", "Value", "Parameter", "Start Time", "End", "Total", "Register", "Qual", "kWh"),
    *("m3/d", "kWh/m3", "MG", "Inflow", "COD", "Effluent", "EFF-001", "Import", "200,", "300,", "400,", "900"),
]


class HangError(Exception):
    pass


def hang(*_):
    raise HangError


def read(path, keys, with_flow):
    """The file's records, beside an inflow if it is a meter's."""
    paths = [*([path.with_name("flow.csv")] if with_flow else []), path]
    sources = [parse_source({"path": each.name} | (keys if each is path else {})) for each in paths]
    fetched = intake.fetch(sources, path.parent, {}, TODAY)
    result = intake.ingest(sources, fetched, {}, timezone="Europe/Berlin", today=TODAY)
    [str(finding) for finding in result.findings]
    return result


def havoc(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.95:
        return in_workbook(content, chance)
    for _ in range(chance.choice([1, 1, 2, 3, 8])):
        at = int(chance.random() ** chance.choice([1, 3]) * len(content))
        lines, token = content.splitlines(keepends=True) or [b""], chance.choice(TOKENS).encode()
        line, other = chance.randrange(len(lines)), chance.choice(lines)
        word = re.compile(rb'[^,;\t\n<>"]+').search(content, at)
        content = chance.choice(
            [
                content[:at] + token + content[at:],
                content[:at] + content[at + chance.choice([1, 2, 9, 90]) :],
                content[:at] + chance.randbytes(1) + content[at + 1 :],
                content[:at],
                content[: word.start()] + token + content[word.end() :] if word else content,
                content.replace(word[0], token) if word else content,
                b"".join([*lines[:line], other, *lines[line:]]),
                b"".join(lines[:line] + lines[line + 1 :]),
            ]
        )
    return content


def in_workbook(content, chance):
    """The workbook with havoc in one of its parts."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        damaged = chance.choice([name for name in old.namelist() if re.search("sheet|String|styles|workbook", name)])
        for name in old.namelist():
            new.writestr(name, havoc(old.read(name), chance) if name == damaged else old.read(name))
    return result.getvalue()


def harmless(content, chance):
    lines = content.decode("utf-8-sig").splitlines()
    if not lines[0].startswith("<"):
        for _ in range(chance.randrange(3)):
            lines.insert(chance.randrange(len(lines) + 1), "")
    ending = chance.choice(["\n", "\r\n", "\r"])
    encodings = ["utf-8", "utf-8-sig"] if lines[0].startswith("<") else ["utf-8", "utf-8-sig", "utf-16"]
    return (ending.join(lines) + ending * chance.randrange(3)).encode(chance.choice(encodings))


def one_cell(content, chance):
    numbers = list(re.finditer(rb"(?<=[,;])\d+(?:\.\d+)?(?=[,;\r\n])", content))
    numbers = [each for each in numbers if each.start() > len(content) / 3]
    if not numbers:
        return content
    number = chance.choice(numbers)
    return content[: number.start()] + chance.choice(JUNK).encode() + content[number.end() :]


def changed_days(before, after):
    old, new = before.records.days.align(after.records.days)
    return np.count_nonzero(~np.isclose(old, new, equal_nan=True).all(axis=1))


def trial(kind, path, case, original):
    """What went wrong with a file, if anything did."""
    try:
        if kind is havoc:
            with suppress(DataError):
                intake.read_table(path)
        result = read(path, tomllib.loads(case.get("source", "")), case.get("meter"))
    except DataError:
        return "a harmless change was refused" if kind is harmless else None
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in a compiled library is no Exception
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "sk_dss" in frame.filename]
        return f"{type(error).__name__} in {Path(frames[-1].filename).name}:{frames[-1].name}"
    if kind is harmless and changed_days(original, result):
        return "a harmless change gave other records"
    if kind is one_cell and changed_days(original, result) > 2 and set(result.findings) <= set(original.findings):
        return "one cell silently changed several days"
    return None


def samples():
    """The tests' sample files, and one file of each layout that the tests can write."""
    cases = tomllib.loads((CASES / "cases.toml").read_text(encoding="utf-8"))["case"]
    cases = [case | {"content": (CASES / case["file"]).read_bytes()} for case in cases]
    kwh, days = exports.meter_readings(0, "2024-03-13", 2, 60), exports.plant_days(0, "2024-02-13", 25)
    cases += [{"file": layout.__name__, "content": layout(kwh), "meter": True} for layout in exports.METERS]
    cases += [{"file": layout.__name__, "content": layout(days)} for layout in exports.BOOKS]
    rows = days.rename_axis("date").reset_index().astype({"date": str}).to_json(orient="records")
    cases.append({"file": "json", "content": f'{{"data": {rows}}}'.encode()})
    return [*cases, {"file": "echo", "content": exports.ECHO.encode()}]


def fuzz(seconds, seed, failures, folder):
    (folder / "flow.csv").write_text("date,flow_m3\n2024-03-01,5000\n2024-03-02,5200\n")
    cases = samples()
    originals, found, trials = {}, Counter(), 0
    for case in cases:
        (path := folder / case["file"]).write_bytes(case["content"])
        with suppress(DataError):
            originals[case["file"]] = read(path, tomllib.loads(case.get("source", "")), case.get("meter"))
    while time.process_time() < seconds:
        chance = random.Random(f"{seed} {trials}")
        case = chance.choice(cases)
        content, path = case["content"], folder / case["file"]
        is_text = case["file"] in originals and not content.startswith((b"PK", b"\xff\xfe"))
        kind = chance.choices([havoc, harmless, one_cell], [8, 1, 2])[0] if is_text else havoc
        path.write_bytes(kind(content, chance))
        signal.setitimer(signal.ITIMER_PROF, HANG_S)
        problem = trial(kind, path, case, originals.get(case["file"]))
        signal.setitimer(signal.ITIMER_PROF, 0)
        trials += 1
        if problem:
            found[problem, case["file"] if kind is not havoc else ""] += 1
            if found[problem, case["file"] if kind is not havoc else ""] == 1:
                kept = failures / f"{seed}-{trials}-{case['file']}"
                kept.write_bytes(path.read_bytes())
                print(f"{problem}: {kept}", flush=True)
    print(f"{trials:,} trials in {time.process_time():.0f} s of CPU time; {sum(found.values())} failed")
    return not found


if __name__ == "__main__":
    arguments = sys.argv[1:] + ["60", "0", tempfile.gettempdir()][len(sys.argv) - 1 :]
    signal.signal(signal.SIGPROF, hang)
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not fuzz(float(arguments[0]), arguments[1], Path(arguments[2]), Path(scratch)))
