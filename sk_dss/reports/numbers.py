"""Numbers with no more digits than their range supports, in the current language."""

from functools import lru_cache
from math import floor, inf, isnan, log10

from sk_dss.reports.language import with_marks


def decimals(value: float, low: float, high: float) -> int:
    """The decimal place to round to: that of half the range's width, but with two or three significant digits.

    With one digit, 255,570 and 248,568 would seem far apart.
    """
    by_range = -floor(log10((high - low) / 2)) if high > low else inf
    finest = 2 - floor(log10(abs(value))) if value else 0
    return int(min(finest, max(by_range, finest - 1) if abs(value) >= (high - low) / 20 else by_range))


def rounded(value: float, places: int) -> str:
    """A number with thousands marks; negative ``places`` round to tens, hundreds and so on."""
    return with_marks(_digits(value, places))


def _digits(value: float, places: int) -> str:
    return f"{round(value, places) + 0.0:,.{max(places, 0)}f}"


def with_range(value: float, low: float, high: float) -> str:
    """Such as "36.5 (35.9–37.2)"; an exact value stands alone, and a missing one is empty."""
    if isnan(value):
        return ""
    if not high > low:
        low = high = value
    places = decimals(value or high, low, high)
    step = 10.0**-places
    return with_marks(_range_text(round(value / step), round(low / step), round(high / step), places))


@lru_cache(maxsize=65_536)
def _range_text(value: int, low: int, high: int, places: int) -> str:
    """Once rounded, the figures of a long table are mostly repeats."""
    middle, lower, upper = (_digits(steps * 10.0**-places, places) for steps in (value, low, high))
    between = " … " if low < 0 else "–"  # beside a minus sign, a dash would be read as another
    return middle if lower == upper else f"{middle} ({lower}{between}{upper})"


def figure(value: float | None, low: float | None = None, high: float | None = None) -> tuple[str, str]:
    """A value and its range as two texts, of which the second is empty if it is exact, and both if it is missing."""
    if value is None or isnan(value):
        return "", ""
    if low is None or high is None:
        low = high = value
    middle, _, span = with_range(value, low, high).partition(" ")
    return middle, span.strip("()")


def about(value: float) -> str:
    """A number to two significant digits."""
    return rounded(value, 1 - floor(log10(abs(value)))) if value else "0"
