"""Telling whether a stored history is a plant's own, and joining two histories of one source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from sk_dss.config.sources import Source
from sk_dss.intake.history.blocks import merged
from sk_dss.intake.history.clock import day_number
from sk_dss.intake.history.comparing import same_plant
from sk_dss.intake.history.fetching import Fetched
from sk_dss.intake.history.reading import blocks_of, read_delivery
from sk_dss.intake.history.source_history import SourceHistory
from sk_dss.intake.sources.readers import source_keys
from sk_dss.records import SourceState


def continues(
    sources: Sequence[Source], fetched: Sequence[Fetched], known: Mapping[str, SourceState], timezone: str, today: date
) -> bool:
    """Whether a plant's sources continue some stored histories, as they do when only the plant's id has changed.

    Parameters
    ----------
    sources
        The plant's sources.
    fetched
        What ``fetch`` gave for them.
    known
        The stored histories, by the keys that ``source_keys`` gives.
    timezone
        The plant's time zone, such as ``"Europe/Berlin"``.
    today
        The present day at the plant.

    Returns
    -------
    bool
        True if any source delivers the same values as its history holds, on the days that they share.

    Raises
    ------
    DataError
        What was fetched cannot be read, or is ambiguous.
    """
    verdicts = []
    for key, source, delivery in zip(source_keys(sources), sources, fetched, strict=True):
        if key in known:
            history = replace(SourceHistory.from_state(known[key]), source=source, timezone=timezone)
            blocks = blocks_of(read_delivery(history, delivery.parts, day_number(today))[1])
            verdicts.append(delivery.fingerprint == known[key].fingerprint or same_plant(history.blocks, blocks))
    return any(verdicts)


def joined_states(earlier: SourceState, later: SourceState) -> SourceState:
    """Make one history from two of the same source.

    Parameters
    ----------
    earlier
        The history that was stored first.
    later
        The other one. Where both have a value, this one's counts.

    Returns
    -------
    SourceState
        The history to store, under the key of ``later``.

    Raises
    ------
    DataError
        A newer version stored one of them.
    """
    old, new = SourceHistory.from_state(earlier), SourceHistory.from_state(later)
    return replace(new, blocks=merged(old.blocks, new.blocks), bookmark=None).to_state(later.key, later.fingerprint)
