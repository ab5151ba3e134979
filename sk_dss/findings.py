"""What the product tells people: messages and findings as codes with values, and errors about their input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, TypeAlias

Severity = Literal["info", "warning", "error"]
Value: TypeAlias = "str | float | date | Message | Sequence[Value] | None"
"""What a message may quote: a name, a number, a day, another message, or a list of those."""


@dataclass(frozen=True)
class Message:
    """Something to say, such as the reason why a plant has no rank.

    ``code`` is stable, for programs, and names a text in the catalogues of ``sk_dss.reports.words``. ``values`` are
    what that text quotes. ``str(message)`` gives it in English.
    """

    code: str
    values: Mapping[str, Value] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        from sk_dss.reports.words import say  # the one import that points up, for users of the methods alone

        return say(self)


@dataclass(frozen=True)
class Finding(Message):
    """Something that an operator should know about a plant's records or results.

    ``variable`` is the one concerned. ``start`` and ``end`` are the first and last day concerned; without them the
    finding is about the plant as it stands. The text may quote these three as well as the ``values``.
    """

    severity: Severity = "warning"
    variable: str | None = None
    start: date | None = None
    end: date | None = None

    @property
    def message(self) -> str:
        """The finding as a sentence, in English."""
        return str(self)


def verbatim(text: str) -> Message:
    """Words that are no text of ours, or that an earlier release stored, as a message that says just them."""
    return Message("text", {"text": text})


class SkDssError(Exception):
    """A failure whose message is written for the user, and needs no traceback."""

    exit_code = 1


@dataclass(frozen=True)
class Hint:
    """The line of a plant's definition that would settle an error: ``key = value``, under ``table``.

    ``value`` and the ``alternatives`` to it are written as TOML. ``table`` is None where there is no table to name, as
    for a function's argument. ``wording`` is the sentence that gives the line.
    """

    table: Literal["[[source]]", "[source.columns]"] | None
    key: str
    value: str
    wording: str = "{write} {line}"
    alternatives: tuple[str, ...] = ()

    def advice(self, form: str = "{key} = {value}") -> str:
        """Such as ``Under [[source]], write decimal = ","``, with the line in the given ``form``."""
        lines = [form.format(key=self.key, value=value) for value in (self.value, *self.alternatives)]
        write = f"Under {self.table}, write" if self.table else "Give"
        return self.wording.format(write=write, line=" or ".join(lines))


class DataError(SkDssError):
    """Input that cannot be read, or is ambiguous. Its text is the ``problem``, followed by the advice of a ``hint``."""

    def __init__(self, problem: str, hint: Hint | None = None) -> None:
        super().__init__(f"{problem} {hint.advice()}" if hint else problem)
        self.problem, self.hint = problem, hint


class SourceUnavailableError(DataError):
    """A source that could not be reached; trying again later may help."""


class ConfigError(SkDssError):
    """Wrong settings, definitions or rules, or a wrong request."""

    exit_code = 2
