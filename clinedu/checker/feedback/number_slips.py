"""The likely cause of a wrong number."""

import math
from collections.abc import Iterator, Sequence

from clinedu.checker.reading.numerals import Entry

Slip = tuple[str, str]


def _transformed(value: float, expected: float) -> Iterator[tuple[str, float, float, str]]:
    """For each slip: its name, two numbers that it would make equal, and what to say."""
    yield "sign", value, -expected, "It has the wrong sign."
    yield "percent", value / 100, expected, "It looks like a percentage. Add %, or give it as a proportion."
    if 0 < expected < 1:
        yield "complement", value, 1 - expected, "This seems to be the chance of the opposite event."
        yield "odds", value, expected / (1 - expected), "This seems to be the odds, and not the probability."
    if value:
        yield "reciprocal", 1 / value, expected, "It seems to be upside down."
    yield "power", value * value, expected, "Check whether a square is wanted, such as a variance."
    yield "power", math.sqrt(abs(value)), expected, "Check whether a square root is wanted, such as a standard error."
    for power in (-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6):
        yield (
            "scale",
            value * 10.0**power,
            expected,
            "The figures are right, but not the power of ten. Check the units.",
        )
    for factor in (2, 0.5):
        yield "factor", value * factor, expected, "It is out by a factor of 2."
    if value > 0:
        yield "log", math.log(value), expected, "Check whether the answer is wanted on the log scale."
    if abs(value) < 100:
        yield "log", math.exp(value), expected, "This seems to be on the log scale. Transform it back."
    yield "log", value * math.log(10), expected, "Check the base of your logs: natural ones are meant."
    for factor in (1.96, 1 / 1.96):
        yield "factor", value * factor, expected, "Check where you have used 1.96."


def slip(entry: Entry, expected: float, allowed: float, rule: str, others: Sequence[float] = ()) -> Slip | None:
    """`allowed` is the greatest error that passes under the `rule`. `others` are a table's other expected entries."""
    value, error = entry.value, abs(entry.value - expected)
    slack = max(allowed, 0.5 * entry.unit if entry.unit < 0.2 * abs(value) else 0)
    if isinstance(expected, int) and value != round(value) and error < 1:
        return "whole number", "A whole number is wanted. Think about which way to round."
    if isinstance(expected, int) and error == 1 and abs(expected) > 2:
        return "off by one", "It is very close. Check the boundary case, and what is being counted."
    if allowed < entry.unit * 0.4999 and error <= 0.5 * entry.unit * (1 + 1e-9) and value:
        if entry.unit <= 0.25 * abs(value):
            return "figures", f"It has been rounded too far. Give it {rule}."
        return "figures", f"That is too coarse to mark. Give it {rule}."
    if error <= 3 * allowed:
        return "rounding", "It is very close. Keep more figures in your working, and round only at the end."
    if any(abs(value - other) <= max(slack, 3e-3 * abs(other)) for other in others):
        return "order", "That value belongs in another place. Check the order that the question asks for."
    for cause, found, wanted, advice in _transformed(value, expected):
        near = max(slack * abs(found / value) if value else 0, 3e-3 * abs(wanted))
        if wanted and abs(found - wanted) <= min(near, 0.02 * abs(wanted)):
            return cause, advice
    if error <= 0.02 * abs(expected):
        return "close", "It is within 2%. Look for early rounding, or a small term that has been left out."
    return None
