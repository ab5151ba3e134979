"""What the product tells people: messages and findings as codes with values, and errors about their input."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Self, TypeAlias

Severity = Literal["info", "warning", "error"]
Value: TypeAlias = "str | float | date | Message | Sequence[Value] | None"
"""What a message may quote: a name, a number, a day, another message, or a list of those."""


@dataclass(frozen=True)
class Message:
    """Something to say, such as the reason why a plant has no rank.

    ``code`` is stable, for programs, and names a text in the catalogues of ``sk_dss.reports.sentences``. ``values`` are
    what that text quotes. ``str(message)`` gives it in English.
    """

    code: str
    values: Mapping[str, Value] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        from sk_dss.reports.sentences import in_english  # the one import that points up, for users of the methods alone

        return in_english(self)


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


@dataclass(frozen=True)
class Doubt:
    """One thing that is wrong or unclear in some input, and the ``hint`` that would settle it, if there is one.

    ``samples`` are lines that show some of the values concerned, such as ``COD: 500, 565, 513``. ``source`` is
    the key of the plant's source to which the hint applies, where there is one.
    """

    problem: str
    hint: Hint | None = None
    samples: tuple[str, ...] = ()
    source: str | None = None

    def __str__(self) -> str:
        return f"{self.problem} {self.hint.advice()}" if self.hint else self.problem


class DataError(SkDssError):
    """Input that cannot be read, or is ambiguous. Its text has a line for each of its ``doubts``.

    ``problem`` and ``hint`` are those of the first doubt.
    """

    def __init__(self, problem: str, hint: Hint | None = None, samples: Sequence[str] = ()) -> None:
        self.problem, self.hint = problem, hint
        self.doubts: tuple[Doubt, ...] = (Doubt(problem, hint, tuple(samples)),)
        super().__init__(str(self.doubts[0]))

    @classmethod
    def of(cls, doubts: Iterable[Doubt]) -> Self:
        """One error for one doubt or more."""
        first, *others = dict.fromkeys(doubts)
        error = cls(first.problem, first.hint)
        error.doubts = (first, *others)
        error.args = ("\n".join(map(str, error.doubts)),)
        return error


class SourceUnavailableError(DataError):
    """A source that could not be reached; trying again later may help."""


class ConfigError(SkDssError):
    """Wrong settings, definitions or rules, or a wrong request."""

    exit_code = 2
