"""Writing the file that this workspace gives to other utilities."""

import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path

import pandas as pd
from pydantic import BaseModel, ValidationError

from sk_dss.chain.fleet import YEAR
from sk_dss.chain.peers import implausible, shared_figures
from sk_dss.chain.results import Application
from sk_dss.chain.standings import KPIS, TREATS_TOO_LITTLE, needed_columns, needed_from, plant_figures
from sk_dss.config.base import listed, load_rules, unknown
from sk_dss.config.exchange import (
    CODE_DIGITS,
    FORMAT,
    MOST_BYTES,
    SHARED_ID,
    VERSION,
    Exchange,
    PlantYear,
    SharedSaving,
    SharedSolution,
)
from sk_dss.config.solutions import Solution
from sk_dss.findings import ConfigError, Message
from sk_dss.intake.tables.exchange import faults, is_exchange_file
from sk_dss.reports.files import write_atomically
from sk_dss.store import Connection, entries, exchange, items, series
from sk_dss.workspace.accounts import Account, read_accounts
from sk_dss.workspace.arguments import public
from sk_dss.workspace.folder import Workspace

_SHARE_DECIMALS = 3


@dataclass(frozen=True)
class Sent:
    """What an exchange file holds, and what stays at home.

    ``plants``, ``solutions`` and ``savings`` are the file's three lists. ``pseudonyms`` are by plant, ``left_out`` says
    why each other plant is not in the file, and ``unshared`` lists our own solutions that are not.
    """

    sender: str
    edition: int
    simulated: bool
    plants: pd.DataFrame
    solutions: pd.DataFrame
    savings: pd.DataFrame
    pseudonyms: Mapping[str, str]
    left_out: Mapping[str, str]
    unshared: Sequence[str]


@public
def export_exchange(
    workspace: Workspace, file: str | Path, only: Sequence[str] = (), solutions: Sequence[str] = (), years: int = 3
) -> Sent:
    """Write the rounded yearly figures of our plants under pseudonyms, and what solutions saved at them.

    Nothing that was imported is passed on. A plant that treats too little, or has ``shared = false``, is left out, and
    so are its savings.

    Parameters
    ----------
    workspace
        The workspace.
    file
        The file to write. It replaces an earlier exchange file, but no other.
    only
        The ids of some plants. By default, all.
    solutions
        The ids of our own solutions whose title, text and savings are to be shared. By default, none.
    years
        How many of the last calendar years that have ended.

    Returns
    -------
    Sent
        All that the file holds, and what was left out.
    """
    path = Path(file)
    if path.exists() and not is_exchange_file(path):
        raise ConfigError(f"{path} exists, and is not an exchange file: choose another name")
    if years < 1:
        raise ConfigError("an exchange file needs at least one year")
    chosen, own, solutions = workspace.chosen(only), _own_solutions(workspace), listed(solutions)
    for key in solutions:
        if key not in own:
            problem = unknown("solution of your own", key, list(own))
            raise ConfigError(f"{problem}. A starter solution needs no sharing.")
    with workspace.database.reading() as connection:
        accounts, applications = read_accounts(workspace, connection, chosen), items.read_applications(connection)
        rows, reasons = _plant_years(workspace, connection, accounts, years)
    left_out = {
        key: reasons.get(key) or str(Message("no_records" if key in workspace.plants else "wrong_definition"))
        for key in chosen
        if key not in rows
    }
    if not rows:
        why = "".join(f"\n{key}: {reason}" for key, reason in list(left_out.items())[:10])
        raise ConfigError(f"no plant could be ranked in a calendar year that has ended{why}")

    with workspace.database.writing() as connection:
        sender, edition = exchange.next_edition(connection, _new_code)
        pseudonyms = exchange.pseudonyms(connection, rows, _new_code)
    ids = {key: key for key in load_rules(Solution, "solutions", None)}
    ids |= {key: shared_id(sender, key) for key in solutions}
    named = [row.model_copy(update={"pseudonym": pseudonyms[key]}) for key in rows for row in rows[key]]
    try:
        content = Exchange(
            format=FORMAT,
            version=VERSION,
            sender=sender,
            edition=edition,
            simulated=any(workspace.plants[key].simulated for key in rows),
            plants=tuple(sorted(named, key=lambda row: (row.pseudonym, row.year))),  # our order would tell of the ids
            solutions=tuple(_shared(ids[key], own[key]) for key in sorted(set(solutions))),
            savings=_savings([each for key in rows for each in applications[key]], ids),
        )
    except ValidationError as error:
        raise ConfigError(f"this cannot be shared: {faults(error)}") from None
    if len(text := _as_json(content)) > MOST_BYTES:
        raise ConfigError(f"the file would have over {MOST_BYTES:,} bytes, which is the limit: share fewer years")
    write_atomically(path, text)
    return Sent(
        sender,
        edition,
        content.simulated,
        as_frame(content.plants, PlantYear),
        as_frame(content.solutions, SharedSolution),
        as_frame(content.savings, SharedSaving),
        {key: pseudonyms[key] for key in rows},
        left_out,
        [key for key in own if key not in solutions],
    )


def shared_id(sender: str, solution: str) -> str:
    """The id under which a sender's own solution goes round. The id at home may hold words of an old title."""
    return f"{sender}-{sha256(f'{sender} {solution}'.encode()).hexdigest()[:CODE_DIGITS]}"


def as_frame(rows: Sequence[BaseModel], kind: type[BaseModel]) -> pd.DataFrame:
    """One of an exchange file's lists."""
    return pd.DataFrame([vars(row) for row in rows], columns=list(kind.model_fields))


def _new_code() -> str:
    """It is drawn at random, so nothing about the plant or the utility can be worked out from it."""
    return secrets.token_hex(CODE_DIGITS // 2)


def _own_solutions(workspace: Workspace) -> dict[str, Solution]:
    """Those that were written here: neither shipped nor taken over from another utility."""
    with workspace.database.reading() as connection:
        known = load_rules(Solution, "solutions", workspace.root) | entries.read_solutions(connection)
    shipped = load_rules(Solution, "solutions", None)
    return {key: each for key, each in known.items() if key not in shipped and not re.fullmatch(SHARED_ID, key)}


def _plant_years(
    workspace: Workspace, connection: Connection, accounts: Sequence[Account], count: int
) -> tuple[dict[str, list[PlantYear]], dict[str, str]]:
    """By plant, the years that can be shared, as yet with no pseudonym; and why a plant would have none."""
    years, rulebook = _last_years(workspace, accounts, count), workspace.rules_in_force(connection).limited_to(KPIS)
    reasons: dict[str, str] = {}
    candidates: list[tuple[str, PlantYear]] = []
    for account in workspace.progress(accounts):
        key, summary = account.plant.id, account.summary
        if barred := _why_barred(account, workspace.today()):
            reasons[key] = str(barred)
            continue
        first = needed_from(summary, account.bills, date(years[0], 12, 31), YEAR)
        days = series.read_days(connection, key, first, date(years[-1], 12, 31), needed_columns(summary))
        graded = account.graded(workspace, connection, days)
        for year in years:
            (figures,) = plant_figures(graded, rulebook, date(year, 12, 31), [YEAR], True, workspace.today())
            if figures.reason:
                reasons[key] = f"in {year}: {figures.reason}"
                continue
            shared = shared_figures(figures, summary.basis) | {"year": year, "pseudonym": "0" * CODE_DIGITS}
            try:
                candidates.append((key, PlantYear.model_validate(shared)))
            except ValidationError as error:
                reasons[key] = f"in {year}: {faults(error)}"
    refused = implausible(as_frame([row for _, row in candidates], PlantYear), workspace.rulebook)
    rows: dict[str, list[PlantYear]] = {}
    for position, (key, row) in enumerate(candidates):
        if position in refused:
            reasons[key] = f"in {row.year}: {refused[position]}"
        else:
            rows.setdefault(key, []).append(row)
    return rows, reasons


def _why_barred(account: Account, today: date) -> Message | None:
    """Why none of a plant's years is shared."""
    if not account.plant.shared:
        return Message("not_shared")
    if account.summary.treats_too_little:  # its earlier years may look well, but it is nobody's peer now
        return Message(TREATS_TOO_LITTLE)
    if not account.plant.is_active(today):
        return Message("retired", {"day": account.plant.retired})
    return None if account.summary.last_energy_day else Message("no_energy")


def _last_years(workspace: Workspace, accounts: Sequence[Account], count: int) -> range:
    """The last years that have ended and have records."""
    if not (ends := [each.summary.last_energy_day for each in accounts if each.summary.last_energy_day]):
        return range(0)
    last = max(ends)
    half_recorded = last.year if last.month > 6 else last.year - 1  # a year needs half of its days
    newest = min(workspace.today().year - 1, half_recorded)
    oldest = max(newest - count + 1, min(each.summary.first_day.year for each in accounts))
    return range(min(oldest, newest), newest + 1)


def _shared(key: str, solution: Solution) -> SharedSolution:
    return SharedSolution(id=key, title=solution.title, text=solution.text, scenarios=solution.scenarios)


def _savings(applications: Sequence[Application], ids: Mapping[str, str]) -> tuple[SharedSaving, ...]:
    """The measured savings of solutions that have one of the ``ids``, or came from another utility.

    They are in order of size, which tells nothing of the plants. A range is cut off at the plant's whole use.
    """
    found = []
    for each in applications:
        key = each.solution if re.fullmatch(SHARED_ID, each.solution) else ids.get(each.solution)
        shares = {name: getattr(each.saving, name) for name in ("share", "share_low", "share_high")}
        if key and shares["share"] is not None:
            rounded = {name: round(max(-1.0, min(share, 1.0)), _SHARE_DECIMALS) for name, share in shares.items()}
            found.append(SharedSaving(solution=key, **rounded))
    return tuple(sorted(found, key=lambda each: (each.solution, each.share, each.share_low, each.share_high)))


def _as_json(content: Exchange) -> bytes:
    """With a line for each row, so that a person can read what is about to leave."""
    lines = []
    for name, value in content.model_dump().items():
        if value and isinstance(value, tuple):
            rows = ",\n".join(f"  {json.dumps(row, ensure_ascii=False)}" for row in value)
            lines.append(f' "{name}": [\n{rows}\n ]')
        else:
            lines.append(f' "{name}": {json.dumps(value)}')
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()
