"""Gathering what the pages show from the store."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import sqlalchemy as sa

from sk_dss import kpi, ranking
from sk_dss.advice.diagnosis import diagnose
from sk_dss.records import Columns, as_rows
from sk_dss.reports.views import FleetView, History, PlantFacts, PlantView
from sk_dss.store import plants, rankings, schema, series
from sk_dss.store.plants import Row
from sk_dss.workspace.access import EVERYTHING, Access
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.league import WINDOWS
from sk_dss.workspace.solutions import scenarios_to_solve
from sk_dss.workspace.standings import METER_RANGES

YEAR, MONTH = WINDOWS
_MOVEMENT_DAYS = (7, 1)
_CHARTED_DAYS, _CHARTED_MONTHS = 183, 60
_RANKED = [kpi.RANKED_KPI + end for end in kpi.ENDS]
_CHARTED = (
    *("date", "flow_m3", "flow_origin", "energy_kwh", "energy_basis", "cod_in_origin", "bod_in_origin", *_RANKED),
    *(name + end for name in ("cod_in_mg_l", "bod_in_mg_l") for end in kpi.ENDS),
)
_BESIDE_INPUTS = ("date", "flow_origin", "energy_basis", "cod_load_kg_d_sd", "bod_load_kg_d_sd", "extra", *METER_RANGES)
_MONTHS = (
    sa.select(*schema.monthly.c["month", *_RANKED])
    .where(schema.monthly.c.plant == sa.bindparam("plant"), schema.monthly.c.month <= sa.bindparam("last"))
    .order_by(schema.monthly.c.month.desc())
    .limit(_CHARTED_MONTHS)
)
_UNRANKED = dict.fromkeys(column.name for column in rankings.COLUMNS)
_UNREAD = dict.fromkeys(column.name for column in schema.plant.c)


@dataclass(frozen=True)
class Standings:
    """The rankings over a year and a month, and each plant's yearly rank as it was reported on ``earlier_day``."""

    year: pd.DataFrame
    month: pd.DataFrame
    earlier: Mapping[str, int]
    earlier_day: date | None = None


def reported_standings(connection: sa.Connection, today: date) -> Standings:
    """The latest rankings, beside that of a week ago or, in a younger workspace, of yesterday."""
    stored = (rankings.read_ranking(connection, window) for window in (YEAR, MONTH))
    year, month = (rankings.as_ranking(pd.DataFrame()) if table is None else table for table in stored)
    ranks = sa.select(schema.ranking.c.plant, schema.ranking.c.rank).where(schema.ranking.c.rank.is_not(None))
    for day in (today - timedelta(back) for back in _MOVEMENT_DAYS):
        if run := rankings.reported_run(connection, YEAR, day):
            earlier = connection.execute(ranks.filter_by(run=run, window_days=YEAR))
            return Standings(year, month, {row.plant: row.rank for row in earlier}, day)
    return Standings(year, month, {})


def _by_plant(connection: sa.Connection, table: sa.Table, only: str | None) -> Mapping[str, list[Row]]:
    grouped = defaultdict(list)
    for row in plants.rows_of(connection, table, only):
        grouped[row["plant"]].append(row)
    return grouped


def _active_models(connection: sa.Connection, only: str | None) -> dict[str, Row]:
    model, plant = schema.model.c, schema.plant.c
    shown = sa.select(model.plant, model.version, model.method, model.trained_through, model.validation)
    active = shown.join(schema.plant, sa.and_(plant.id == model.plant, plant.model == model.version))
    found = connection.execute(active if only is None else active.where(plant.id == only))
    return {row["plant"]: dict(row) for row in found.mappings()}


def read_facts(
    workspace: Workspace, connection: sa.Connection, standings: Standings, today: date, only: str | None = None
) -> dict[str, PlantFacts]:
    """What is stored of every defined plant, or of ``only`` one, by id."""
    year, month = (
        {row["plant"]: row for row in as_rows(table if only is None else table[table["plant"] == only])}
        for table in (standings.year, standings.month)
    )
    earlier, ranked = standings.earlier, int(standings.year["rank"].count())
    rows, bills = plants.plant_rows(connection, only), plants.read_bills(connection, only)
    models = _active_models(connection, only)
    findings, scenarios, alerts, applications, entries = (
        _by_plant(connection, table, only)
        for table in (schema.finding, schema.scenario, schema.alert, schema.application, schema.entry)
    )
    suspects, confirmations = (_by_plant(connection, table, only) for table in (schema.suspect, schema.confirmation))
    facts = {}
    for key in workspace.definitions if only is None else [only]:
        plant, row, standing = workspace.plants.get(key), rows.get(key, _UNREAD), year.get(key, _UNRANKED)
        active = plant is None or plant.is_active(today)
        quiet_days = (today - (row["last_day"] or today)).days
        facts[key] = PlantFacts(
            id=key,
            name=plant.name if plant else row["name"] or key,
            definition=plant,
            row=row,
            error=row["error"] if plant else str(workspace.definitions[key]),
            active=active,
            silent=active and quiet_days > workspace.settings.silent_after_days,
            year=standing,
            month=month.get(key, _UNRANKED),
            ranked=ranked,
            moved=earlier[key] - standing["rank"] if key in earlier and standing["rank"] else None,
            model=models.get(key),
            bills=bills.get(key, []),
            findings=findings[key],
            scenarios=sorted(scenarios[key], key=lambda scenario: -scenario["degree"]),
            alerts=sorted(alerts[key], key=lambda alert: alert["opened"]),
            applications=applications[key],
            entries=entries[key],
            suspects=list(map(plants.as_suspect, suspects[key])),
            confirmations=confirmations[key],
        )
    return facts


def as_it_stood(facts: PlantFacts, day: date) -> PlantFacts:
    """The facts without what came after a past ``day``. Only the latest run's errors and scenarios are on record."""
    alerts = [
        alert | {"closed": None} if alert["closed"] and alert["closed"] > day else alert
        for alert in facts.alerts
        if alert["opened"] <= day
    ]
    return replace(
        facts,
        row=facts.row | {"compliance": None, "compliance_summary": None},
        error=None if facts.definition else facts.error,
        scenarios=[],
        alerts=alerts,
        findings=[finding for finding in facts.findings if (finding["first_day"] or date.max) <= day],
        applications=[each for each in facts.applications if each["applied"] <= day],
    )


def fleet_view(
    workspace: Workspace,
    rulebook: kpi.Rulebook,
    standings: Standings,
    facts: Mapping[str, PlantFacts],
    day: date,
    access: Access = EVERYTHING,
) -> FleetView:
    """The fleet as a reader may see it."""
    general = (each for each in reversed(rulebook.benchmarks) if each.kpi == kpi.RANKED_KPI and not each.treatment)
    return FleetView(
        day=day,
        plants={key: access.facts(plant) for key, plant in facts.items() if access.sees(key)},
        ranking=as_rows(access.ranking(standings.year)),
        compared_with=standings.earlier_day,
        findings=ranking.benchmark_misfit(standings.year) if access.plants is None else [],
        benchmark=next(general, None),
        currency=workspace.settings.currency,
        silent_after_days=workspace.settings.silent_after_days,
    )


def plant_view(
    connection: sa.Connection,
    facts: PlantFacts,
    rulebook: kpi.Rulebook,
    solutions: Sequence[Row],
    currency: str,
    on: date | None = None,
) -> PlantView:
    """A plant with its history up to its last day, or up to a past day ``on`` which it is diagnosed anew."""
    history = _history(connection, facts, rulebook, on)
    if history and on:
        last = history.days["date"][-1].item()
        days = series.read_days(connection, facts.id, kpi.window_start(last, YEAR, facts.bills), last)
        found = diagnose(days, facts.bills, history.scheme)
        facts = replace(facts, scenarios=list(map(asdict, found)))
    diagnosed = [each["scenario"] for each in facts.scenarios]
    wanted = set(scenarios_to_solve(diagnosed, bool(facts.open_alerts), facts.year["saving_kwh_per_year_low"]))
    suggested = [solution for solution in solutions if not wanted.isdisjoint(solution["scenarios"])]
    evidence = _evidence(connection, facts, history) if history else {}
    last_year = _last_year(connection, facts, history) if history else {}
    return PlantView(facts, history, solutions, suggested, evidence, last_year, currency)


def _last_year(connection: sa.Connection, facts: PlantFacts, history: History) -> Row:
    if (end := facts.year["last_score_date"]) is None:
        return {}
    days = series.read_days(connection, facts.id, kpi.window_start(end, YEAR, facts.bills), end)
    kpis = kpi.window_kpis(days, facts.bills, end, YEAR, history.scheme)
    return {name: column.item() for name, column in kpis.items()} if kpi.RANKED_KPI in kpis else {}


def _evidence(connection: sa.Connection, facts: PlantFacts, history: History) -> Columns:
    """The KPIs on which the plant's scenarios rest, but for the ranked one and the load, which every page shows."""
    blocks = filter(None, (history.scheme.blocks.get(each["block"]) for each in facts.scenarios))
    names = [name for block in blocks for name in block.inputs.values() if name not in (kpi.RANKED_KPI, "pe")]
    days = series.read_days(connection, facts.id, *history.days["date"][[0, -1]].tolist()) if names else {}
    return {name + end: days[name + end] for name in names if name in days for end in kpi.ENDS}


def _history(connection: sa.Connection, facts: PlantFacts, rulebook: kpi.Rulebook, on: date | None) -> History | None:
    plant, row = facts.definition, facts.row
    if plant is None or row["last_day"] is None or (last := min(on or date.max, row["last_day"])) < row["first_day"]:
        return None
    scheme = kpi.scheme_for(rulebook, plant, kpi.Basis(**row["basis"] or {}), row["guessed"] or ())
    inputs = {column for indicator in scheme.indicators.values() for column in indicator.inputs.values()}
    names = sorted({*_BESIDE_INPUTS, *inputs.intersection(schema.daily.c.keys())})
    for window in (MONTH, YEAR):  # the year, where the month has too little: bills, or a meter that has stopped
        meters = series.read_days(connection, plant.id, kpi.window_start(last, window, facts.bills), last, names)
        recent = kpi.window_kpis(meters, facts.bills, last, window, scheme)
        if recent["coverage"][0] > 0 or row["last_energy_day"] is None:
            break
    days = series.read_days(connection, plant.id, last - timedelta(_CHARTED_DAYS - 1), last, _CHARTED)
    return History(scheme, days, _months(connection, plant.id, last), kpi.with_grades(recent, scheme), meters)


def _months(connection: sa.Connection, plant: str, last: date) -> Columns:
    rows = connection.execute(_MONTHS, {"plant": plant, "last": f"{last:%Y-%m}"}).all()
    months, *figures = zip(*reversed(rows), strict=True)
    return {"month": np.array(months), **dict(zip(_RANKED, np.array(figures, float), strict=True))}
