"""Letting what a server's users enter count at once, or as soon as a run that is under way has ended."""

import logging
import threading

from sk_dss.daily.publish import refresh_plant_page
from sk_dss.daily.regrading import MOST_TO_RANK, regrade
from sk_dss.findings import SkDssError
from sk_dss.store.lock import BusyError
from sk_dss.workspace.folder import Workspace

log = logging.getLogger(__name__)

_RETRY_S = 15
_in_turn = threading.Lock()


def catch_up(workspace: Workspace, plant: str) -> None:
    """Regrade a plant, and write its page. Nothing is raised: the next run takes the entry up if this cannot."""
    try:
        with _in_turn:
            regrade(workspace, plant)
            if len(workspace.definitions) <= MOST_TO_RANK:  # the page needs the whole ranking
                refresh_plant_page(workspace, plant)
    except BusyError:
        later = threading.Timer(_RETRY_S, catch_up, (workspace, plant))
        later.daemon = True
        later.start()
    except (SkDssError, OSError) as error:
        log.warning("What was entered for %s waits for the next run: %s", plant, error)
