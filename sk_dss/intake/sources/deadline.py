"""How long a run waits for a source on another machine, and what it tries again in that time."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from typing import TypeVar

from sk_dss.findings import SourceUnavailableError

Result = TypeVar("Result")

# Product defaults.
ATTEMPTS = 3
FIRST_WAIT_S = 1.0
FAILURES_IN_A_ROW = 2  # after which a server is no longer trusted
SHARE_WHEN_STUCK = 0.1
_DRIVER_GRACE_S = 1.0


class ServerBusyError(SourceUnavailableError):
    """The server has asked to be left alone for ``wait_s`` seconds."""

    wait_s = 0.0


class MissedDeadlineError(SourceUnavailableError):
    """No whole answer came in time."""


class Deadline:
    """The time that one source has for its whole fetch: connecting, every page, and every further try."""

    def __init__(self, timeout_s: float, share: float, attempts: int) -> None:
        self._timeout_s, self._share, self._attempts = timeout_s, share, attempts
        self._end = time.monotonic() + timeout_s * share

    def left_s(self) -> float:
        """The seconds that remain; 0 once the deadline has passed."""
        return max(self._end - time.monotonic(), 0)

    def driver_timeout_s(self) -> float:
        """A little more than remains. A driver with this timeout lets go of its server soon after we have given up."""
        return self.left_s() + _DRIVER_GRACE_S

    def check(self) -> None:
        """Stop work that nobody waits for any longer."""
        if not self.left_s():
            raise self._missed()

    def run(self, fetch: Callable[[], Result]) -> Result:
        """What ``fetch`` gives in time, or else a SourceUnavailableError.

        No driver's own timeout covers every way in which a server can stall. So the fetch runs in a thread that can be
        left behind, and that does not keep the program from ending.
        """
        outcome: futures.Future[Result] = futures.Future()

        def work() -> None:
            try:
                outcome.set_result(fetch())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=work, name="sk-dss fetch", daemon=True).start()
        if not futures.wait([outcome], self.left_s()).done:
            raise self._missed()
        if outcome.exception():
            self.check()  # a fetch that was broken off at the deadline has failed for that reason
        return outcome.result()

    def retrying(self, request: Callable[[], Result]) -> Result:
        """What ``request`` gives. A passing failure is tried again, if the wait for that ends before the deadline."""
        from tenacity import RetryCallState, Retrying, retry_if_exception_type

        def wait_s(state: RetryCallState) -> float:
            error = state.outcome and state.outcome.exception()
            asked = error.wait_s if isinstance(error, ServerBusyError) else 0
            return max(asked, FIRST_WAIT_S * 2.0 ** (state.attempt_number - 1))

        def gives_up(state: RetryCallState) -> bool:
            return state.attempt_number >= self._attempts or state.upcoming_sleep >= self.left_s()

        passing = retry_if_exception_type(SourceUnavailableError)
        return Retrying(retry=passing, wait=wait_s, stop=gives_up, reraise=True)(request)

    def _missed(self) -> MissedDeadlineError:
        if self._share < 1:
            return MissedDeadlineError(
                f"no whole answer came within {self._timeout_s * self._share:g} s. That is only a part of timeout_s, "
                "because the same server had just given no answer for other sources"
            )
        return MissedDeadlineError(
            f"no whole answer came within timeout_s = {self._timeout_s:g}; if the source is only slow, raise that"
        )


class Servers:
    """Remembers for one run which servers keep failing, so that their many sources do not each take their full time.

    Those sources are still asked, since the fault may lie in one table or one address. But they get one try, and if
    the server was stuck, only a share of their time. One answer restores the trust.
    """

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._missed_deadlines: Counter[str] = Counter()

    @contextmanager
    def asking(self, server: str, timeout_s: float) -> Iterator[Deadline]:
        """A context in which one source is fetched from the ``server``, by the deadline that it gives."""
        share = SHARE_WHEN_STUCK if self._missed_deadlines[server] >= FAILURES_IN_A_ROW else 1.0
        deadline = Deadline(timeout_s, share, 1 if self._failures[server] >= FAILURES_IN_A_ROW else ATTEMPTS)
        try:
            yield deadline
        except SourceUnavailableError:
            self._failures[server] += 1
            if not deadline.left_s():
                self._missed_deadlines[server] += 1
            raise
        self._failures[server] = self._missed_deadlines[server] = 0
