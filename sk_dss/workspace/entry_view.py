"""Gathering what a plant's page for entering shows."""

from datetime import timedelta

import numpy as np

from sk_dss import glossary
from sk_dss.advice.losses import RISE_SCENARIO
from sk_dss.chain.fleet import YEAR
from sk_dss.reports.entry_page import EntryView
from sk_dss.reports.language import _, term
from sk_dss.reports.views import PlantFacts
from sk_dss.store import Connection, entries, series
from sk_dss.workspace.access import Access
from sk_dss.workspace.entries import entry_lines
from sk_dss.workspace.folder import Workspace, today_in
from sk_dss.workspace.solutions import changeable, read_solutions


def entry_view(workspace: Workspace, access: Access, facts: PlantFacts, is_counted: bool) -> EntryView:
    """A plant's entries, decisions and solutions, as a reader may see them."""
    with workspace.database.reading() as connection:
        exclusions = entries.read_exclusions(connection, facts.id)[facts.id]
        measured = _measured(connection, facts) | {each.variable for each in exclusions}
    solutions, may_change = access.solutions(read_solutions(workspace)), changeable(workspace, access)
    order = {name: position for position, name in enumerate(glossary.VARIABLES)}
    return EntryView(
        facts=facts,
        today=today_in(facts.definition.timezone) if facts.definition else workspace.today(),
        lines=entry_lines(workspace, facts.id),
        exclusions=exclusions,
        measured=sorted(measured, key=lambda name: (order.get(name, len(order)), name)),
        solutions=solutions,
        own_solutions=[each for each in solutions if may_change.get(each.id)],
        scenarios=_scenario_names(workspace),
        is_counted=is_counted,
        currency=workspace.settings.currency,
    )


def _measured(connection: Connection, facts: PlantFacts) -> set[str]:
    """The variables of the plant's last year, without those derived from others; and at least flow and electricity."""
    names = {"flow_m3", *(entry.variable for entry in facts.entries), *(spell.variable for spell in facts.suspects)}
    names |= {bill.variable for bill in facts.bills if bill.origin == "billed"}
    if summary := facts.summary:
        days = series.read_days(connection, facts.id, summary.last_day - timedelta(YEAR))
        known = {name for name in filter(glossary.lookup, days) if not np.isnan(days[name]).all()}
        names |= known - set(summary.derived)
    return names if names & set(glossary.BILLED) else names | {"energy_kwh"}


def _scenario_names(workspace: Workspace) -> dict[str, str]:
    """Each scenario is called like the first rule that finds it."""
    names = {RISE_SCENARIO: _("a lasting rise in energy use")}
    for block in workspace.rulebook.blocks.values():
        for rule in block.rules:
            if rule.scenario:
                names.setdefault(rule.scenario, term(rule.name))
    return names
