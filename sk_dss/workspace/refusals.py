"""Refusing what a person enters, in a way that lets a form point at the field."""

from datetime import date, timedelta
from math import isfinite

from sk_dss import intake
from sk_dss.config.base import unknown
from sk_dss.findings import ConfigError, Message
from sk_dss.glossary import VARIABLES, Variable, lookup
from sk_dss.store import plants
from sk_dss.workspace.folder import Workspace, today_in

LONGEST_LINE, LONGEST_TEXT = 200, 5000
_OLDEST_BY_HAND = timedelta(5 * 365)  # an older day is taken for a slip; product default


class FieldError(ConfigError):
    """What is wrong with the ``field`` of this name."""

    def __init__(self, message: Message, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class NotOnRecordError(ConfigError):
    """What was to be taken back is not there, or no longer."""


class AlreadyEnteredError(ConfigError):
    """Another value was entered for that day, and nobody has said to replace it."""


def known_variable(name: str) -> Variable:
    """The variable of this name."""
    if (variable := lookup(name)) is None:
        raise ConfigError(unknown("variable", name, list(VARIABLES)))
    return variable


def typed_day(typed: str, field: str = "day") -> date:
    """The day in a date field."""
    try:
        return date.fromisoformat(typed.strip())
    except ValueError:
        message = Message("day_unreadable", {"typed": typed[:LONGEST_LINE]}) if typed else Message("day_missing")
        raise FieldError(message, field) from None


def typed_amount(typed: str, field: str) -> float | None:
    """The number in a field, if it can mean only one; None if the field is blank."""
    if not typed.strip():
        return None
    number = intake.parse_number(typed)
    meanings = sorted(set(filter(isfinite, (number.point, number.comma)))) if number and not number.limit else []
    if len(meanings) != 1:
        raise FieldError(Message("action_amount_unclear", {"typed": typed[:30]}), field)
    return meanings[0]


def require_recorded_day(workspace: Workspace, plant: str, day: date, field: str = "day") -> None:
    """Refuse a day that is not between the plant's first record and today. Records by hand may go back five years."""
    definition = workspace.plant(plant)
    if day > (today := today_in(definition.timezone)):
        raise FieldError(Message("day_in_future", {"day": day}), field)
    with workspace.database.reading() as connection:
        stored = plants.read_plants(connection, plant).get(plant)
    firsts = [stored.summary.first_day] if stored and stored.summary else []
    if stored and definition.by_hand:
        firsts.append(today - _OLDEST_BY_HAND)
    if not firsts:
        raise FieldError(Message("no_records_yet"), field)
    if day < min(firsts):
        raise FieldError(Message("day_before_records", {"day": day, "first": min(firsts)}), field)


def one_line(typed: str, field: str) -> str:
    """A title or a reason, with a space for each tab or line break that was pasted into it."""
    return _checked(" ".join(typed.split()), field, LONGEST_LINE)


def several_lines(typed: str, field: str) -> str:
    """A longer text, which keeps its lines."""
    return _checked("\n".join(typed.strip().splitlines()), field, LONGEST_TEXT)


def _checked(text: str, field: str, longest: int) -> str:
    if not text:
        raise FieldError(Message("text_missing"), field)
    if len(text) > longest:
        raise FieldError(Message("text_too_long", {"length": len(text), "most": longest}), field)
    if any(character < " " and not character.isspace() for character in text):
        raise FieldError(Message("text_unprintable"), field)
    return text
