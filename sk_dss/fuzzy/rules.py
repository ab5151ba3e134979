"""Rules, and reading them from sentences."""

import re
from dataclasses import dataclass

_RULE = re.compile(r"if (?P<conditions>.+?),? then (?:the )?\w+ is (?P<outcome>.+?)\.?")
_CONDITION = re.compile(r"(?P<input>.+?) is (?P<negated>not )?(?P<terms>.+)")


@dataclass(frozen=True)
class Condition:
    """An input is one of some terms or, if ``negated``, none of them."""

    input: str
    terms: tuple[str, ...]
    negated: bool = False


@dataclass(frozen=True)
class Rule:
    """All the conditions together lead to an output term."""

    conditions: tuple[Condition, ...]
    outcome: str


def parse_rule(text: str) -> Rule:
    """The rule that ``text`` states, such as "if energy is fair or poor and load is not low then grade is poor".

    Case and spacing do not matter. Any other form is a ValueError. The grammar is this product's own.
    """
    rule = _RULE.fullmatch(" ".join(text.lower().split()))
    if rule is None:
        raise ValueError(f"'{text}' does not read 'if INPUT is TERM and ... then grade is TERM'")
    conditions = []
    for part in rule["conditions"].split(" and "):
        condition = _CONDITION.fullmatch(part)
        if condition is None:
            raise ValueError(f"'{part}' does not read 'INPUT is TERM'")
        terms = tuple(condition["terms"].split(" or "))
        conditions.append(Condition(condition["input"], terms, bool(condition["negated"])))
    return Rule(tuple(conditions), rule["outcome"])
