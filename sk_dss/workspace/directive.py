"""How a workspace's plants stand to the recast EU directive."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from sk_dss.accounts.directive import NUTRIENT_COLUMNS, RECAST_PERMIT
from sk_dss.accounts.ledger import ENERGY_COLUMNS, Ledger
from sk_dss.chain.directive import FleetDuties, PlantDuties, fleet_duties, plant_duties, year_to
from sk_dss.reports.directive import duty_frame, milestone_frame
from sk_dss.workspace.accounts import Account, read_accounts
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace


@dataclass(frozen=True)
class Directive:
    """A row for each of the ``milestones`` of renewable energy, and one for each of the ``plants``."""

    milestones: pd.DataFrame
    plants: pd.DataFrame


@public
def directive(workspace: Workspace, only: Sequence[str] = (), on: date | str | None = None) -> Directive:
    """The renewable share against the recast directive's milestones, each plant's audit date, and its N and P.

    Each plant is judged on its own last 365 days of records. The directive's figures are data in ``kpi_rules/``. They
    were not read in its text, and the columns that end in ``known`` say how each is known.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.
    on
        No later record counts. By default, today.

    Returns
    -------
    Directive
        ``nutrient_limits`` says whether the samples would meet the limits of the permit "eu_2024": "met", "failed" or
        "unknown". It is empty for a plant that is too small for them, or not ``in_eu``.
    """
    chosen, day, found = workspace.chosen(only), as_day(on) if on else workspace.today(), []
    with workspace.database.reading() as connection:
        for account in workspace.progress(read_accounts(workspace, connection, chosen)):
            year = account.own_part(year_to(min(day, account.summary.last_day)))
            if year and account.plant.is_active(day):
                book = account.ledger(connection, [year], (*ENERGY_COLUMNS, *NUTRIENT_COLUMNS))
                found.append(duties_of(workspace, account, book, year.last))
    duties = together(workspace, found)
    return Directive(milestone_frame(duties), duty_frame(duties))


def duties_of(workspace: Workspace, account: Account, book: Ledger, day: date) -> PlantDuties:
    """A plant's, in the year up to a day on which it operated."""
    permit = workspace.permits[RECAST_PERMIT]
    return plant_duties(account.plant, account.summary, book, day, workspace.obligations, permit)


def together(workspace: Workspace, plants: Sequence[PlantDuties]) -> FleetDuties:
    """``fleet_duties`` by the workspace's rules."""
    return fleet_duties(plants, workspace.obligations, workspace.permits[RECAST_PERMIT])
