"""What needs a person, today or on a past day."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from sk_dss.chain.attention import in_order
from sk_dss.findings import ConfigError
from sk_dss.reports.attention import attention_frame
from sk_dss.reports.views import PlantFacts
from sk_dss.workspace import pages
from sk_dss.workspace.arguments import as_day, public
from sk_dss.workspace.folder import Workspace
from sk_dss.workspace.past_days import as_it_stood


@public
def attention(workspace: Workspace, only: Sequence[str] = (), on: date | str | None = None) -> pd.DataFrame:
    """What needs a person, the most urgent first.

    Parameters
    ----------
    workspace
        The workspace.
    only
        The ids of some plants. By default, all.
    on
        A past day, which is then judged on the records up to it. By default, today.

    Returns
    -------
    pandas.DataFrame
        A row for each ``plant`` and ``kind`` of trouble, with the day ``since`` which it has lasted, a ``message`` that
        says what to check, and whether it is ``urgent``.
    """
    day = workspace.today() if on is None else as_day(on)
    return attention_table(read_plants(workspace, day, workspace.chosen(only)), day)


def read_plants(workspace: Workspace, day: date, chosen: Sequence[str]) -> list[PlantFacts]:
    """The facts of the ``chosen`` plants on a day, each with its lines. Their ranks are left out."""
    today = workspace.today()
    if day > today:
        raise ConfigError(f"{day} is in the future")
    with workspace.database.reading() as connection:
        facts = pages.read_facts(workspace, connection, pages.NO_RANKINGS, day, chosen)
        plants = [facts[key] for key in chosen]
        if day == today:
            return plants
        return [as_it_stood(workspace, connection, each, day) for each in workspace.progress(plants)]


def attention_table(plants: Sequence[PlantFacts], day: date) -> pd.DataFrame:
    """These plants' lines in one table."""
    return attention_frame(in_order((line for plant in plants for line in plant.attention), day))
