"""How often the attention list troubles a calm plant, and how soon it names planted emergencies.

    python benchmarks/attention.py [--plants N] [--workspace DIR] [--list]

Plants are simulated. A workspace that has been run adds its real plants: each of their days is replayed, and
emergencies are planted in their records too. With --list, each line of the replay is printed when it opens.
"""

import argparse
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

import sk_dss
from sk_dss.chain.incidents import INCIDENTS, review
from sk_dss.config.base import load_rules
from sk_dss.config.permits import Permit
from sk_dss.records import NOTHING_ENTERED, Bill, Records
from sk_dss.simulation import random_plants, simulate
from sk_dss.workspace.attention import read_plants

PERMIT = load_rules(Permit, "permits", None)["eu"]
PLANT = sk_dss.Plant(id="a", name="a")
MORNINGS = (1, 2, 3, 7, 20, 40)


def incidents_on(records, end, plant):
    """The incidents on the morning after ``end``."""
    known = replace(records, days=records.days[:end], samples=(), suspects=())
    findings = review(known, plant, PERMIT, NOTHING_ENTERED).findings
    return [each for each in findings if each.code in INCIDENTS and each.severity != "info"]


def found(records, end, plant=PLANT):
    return {each.code for each in incidents_on(records, end, plant)}


def changed(records, pattern, factor, start):
    days = records.days.copy()
    days.loc[start:, days.filter(regex=pattern).columns] *= factor
    return replace(records, days=days)


def quiet_weekends(records):
    """An industrial plant, with half its flow and energy at weekends and on ten holidays a year."""
    days, dates = records.days.copy(), records.days.index
    days.loc[(dates.day_of_week >= 5) | (dates.day_of_year % 36 == 0), ["flow_m3", "energy_kwh"]] *= 0.5
    return replace(records, days=days)


def unread_at_weekends(records):
    return replace(
        records, days=records.days.mask(pd.Series(records.days.index.day_of_week >= 5, records.days.index), axis=0)
    )


def monthly_samples(records):
    """The first sample of each month."""
    days = records.days.copy()
    for name in days.filter(regex="_(in|out)_mg_l"):
        sampled = days[name].dropna()
        days[name] = sampled[~sampled.index.to_period("M").duplicated()]
    return replace(records, days=days)


def late_results(records, end):
    """Results take ten days to come."""
    return changed(records, "_(in|out)_mg_l", np.nan, end - pd.Timedelta(days=9))


def billed(records, end):
    """Energy is known from monthly bills, which take 30 days to come."""
    months = records.days["energy_kwh"][: end - pd.Timedelta(days=30)].resample("ME").mean()[1:-1]
    bills = [Bill("energy_kwh", day.date().replace(day=1), day.date(), kwh * day.day) for day, kwh in months.items()]
    return Records(records.days.drop(columns=records.days.filter(regex="_kwh")), tuple(bills))


HABITS = {
    "ordinary": lambda records, end: records,
    "quiet weekends and holidays": lambda records, end: quiet_weekends(records),
    "no readings at weekends": lambda records, end: unread_at_weekends(records),
    "a sample a month": lambda records, end: monthly_samples(records),
    "results ten days late": late_results,
    "monthly bills, 30 days late": billed,
}
EMERGENCIES = {
    "energy down 60 %": ("^(energy|submeter_.*)_kwh", 0.4, "abrupt_fall"),
    "energy down 40 %": ("^(energy|submeter_.*)_kwh", 0.6, "abrupt_fall"),
    "aeration off": ("aeration_kwh", 0, "abrupt_fall"),
    "energy up 60 %": ("^(energy|submeter_.*)_kwh", 1.6, "abrupt_rise"),
    "energy blank": ("^(energy|submeter_.*)_kwh", np.nan, "gone_quiet"),
    "laboratory stops": ("_(in|out)_mg_l", np.nan, "gone_quiet"),
}


def calm(fleet):
    print("Calm simulated plants: mornings with a line")
    for habit, as_known in HABITS.items():
        mornings = [(records, end) for records in fleet for end in records.days.index[-360::13]]
        lines = Counter(code for records, end in mornings for code in found(as_known(records, end), end))
        print(f"  {habit}: {lines.total()} of {len(mornings)} {dict(lines)}")


def planted(title, cases):
    """``cases`` has records, their plant, and the day on which to plant each emergency."""
    print(f"{title}: share named on the morning after day {', '.join(map(str, MORNINGS))}")
    for name, (pattern, factor, code) in EMERGENCIES.items():
        named = []
        for records, plant, start in cases:
            days_read = records.days.filter(regex=pattern)[start : start + timedelta(14 * ("mg_l" in pattern))]
            if days_read.notna().any(axis=None) and not found(records, start - timedelta(1), plant) & {code}:
                struck = changed(records, pattern, factor, start)
                named.append([code in found(struck, start + timedelta(days - 1), plant) for days in MORNINGS])
        if named:
            print(f"  {name} ({len(named)}): {'  '.join(f'{share:.2f}' for share in np.mean(named, axis=0))}")
    if named := [spill_is_named(*case) for case in cases if "cod_out_mg_l" in case[0].days]:
        on_time, late = np.mean(named, axis=0)
        print(f"  effluent COD at 250 mg/L ({len(named)}): {on_time:.2f} at once, {late:.2f} if it comes ten days late")


def spill_is_named(records, plant, start):
    """Whether the last sample before ``start`` is named on its own morning, and as the newest result ten days on."""
    day = records.days["cod_out_mg_l"][:start].last_valid_index()
    struck = changed(records, "_mg_l", np.nan, day + timedelta(1))
    struck.days.loc[day, "cod_out_mg_l"] = 250
    findings = (incidents_on(struck, day + timedelta(late), plant) for late in (0, 10))
    return [("effluent_over_limit", "cod_out_mg_l") in {(f.code, f.variable) for f in each} for each in findings]


def replay(workspace, key, days, is_listed):
    """Count the mornings on which each kind of line stood, and how often one opened."""
    stood, opened, before = Counter(), Counter(), set()
    for day in days:
        lines = read_plants(workspace, day, [key])[0].attention
        now = {(line.kind.value + "!" * line.is_urgent): line for line in lines}
        for kind in now.keys() - before:
            opened[kind] += 1
            if is_listed:
                print(f"    {day} {kind} {now[kind].notes[0]}")
        stood.update(now.keys())
        before = set(now)
    counts = ", ".join(f"{kind} {opened[kind]} times on {count} mornings" for kind, count in sorted(stood.items()))
    print(f"  {key}, {len(days)} mornings: {counts or 'no line'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--plants", type=int, default=20)
    parser.add_argument("--workspace")
    parser.add_argument("--list", action="store_true")
    options = parser.parse_args()
    fleet = []
    for number, plant in enumerate(random_plants(options.plants, seed=1)):
        end = date(2024, 1, 1) + timedelta(37 * number)
        fleet.append(Records(simulate(plant.model_copy(update={"outages": 0}), end, 730, seed=1).records))
    if fleet:
        calm(fleet)
        starts = [(records, records.days.index[row]) for records in fleet for row in (-45, -130)]
        planted("Simulated", [(records, PLANT, day) for records, day in starts])
        planted("With quiet weekends", [(quiet_weekends(records), PLANT, day) for records, day in starts])
    if options.workspace:
        workspace = sk_dss.Workspace(options.workspace)
        real = {key: workspace.records(key) for key in workspace.plants}
        print("Real plants, replayed (! is urgent)")
        for key, records in real.items():
            replay(workspace, key, records.days.index.date, options.list)
        for key, records in real.items():
            starts = records.days.index[90:-40][:: max(len(records.days) // 40, 1)]
            planted(key, [(records, workspace.plants[key], day) for day in starts])


if __name__ == "__main__":
    main()
