"""The verdict on a number, a vector or a small table."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral
from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Unreadable, Verdict, guarded
from clinedu.checker.judging.comparison import WORK
from clinedu.checker.reading import reading
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.parser import parse
from clinedu.checker.trees import printing, tree
from clinedu.checker.trees.tree import Node
from clinedu.checker.values.point import value_at
from clinedu.errors import InputError, counted

_PRECISION = r"(?<=[\d%]) *(?: to |\((?:to )?)\d ?(?:s\.? ?f|d\.? ?p)\.?\)?\s*$"  # such as (3 s.f.)
_SPACED = r"(?<=[0-9%])[ \t]+(?=[-−]?\.?[0-9])"


class Entry(NamedTuple):
    """One typed number. `unit` is the place value of its last figure, or 0 if it is not a plain decimal."""

    node: Node
    value: float
    unit: float


@dataclass(frozen=True)
class Rounding:
    """How close a number must be: to so many significant figures, or decimal places, or within a tolerance."""

    figures: int = 3
    places: int | None = None
    tolerance: float | None = None

    def allowed(self, expected: float) -> float:
        """The greatest error that passes. A whole number given as an int must be exact."""
        if self.tolerance is not None:
            margin = self.tolerance
        elif self.places is not None:
            margin = 0.5 * 10.0**-self.places
        elif isinstance(expected, Integral) or abs(expected) < 1e-13:
            margin = 0
        else:
            margin = 0.5 * 10.0 ** (math.floor(math.log10(abs(expected)) + 1e-12) - self.figures + 1)
        return margin * (1 + 1e-9) + 1e-13 * (abs(expected) if margin else max(1, abs(expected)))

    def __str__(self) -> str:
        if self.tolerance is not None:
            return f"to within {self.tolerance:g}" if self.tolerance else "exactly"
        if self.places is not None:
            return f"to {counted(self.places, 'decimal place')}"
        return f"to {counted(self.figures, 'significant figure')}"


def as_rows(value: Any) -> list[list[Any]]:
    """A number, a vector or a table as a list of rows."""
    value = value.to_numpy() if hasattr(value, "to_numpy") else value
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple):
        return [[value]]
    nested = any(isinstance(row, list | tuple) or getattr(row, "ndim", 0) for row in value)
    return [as_rows(row)[0] for row in value] if nested else [[as_rows(cell)[0][0] for cell in value]]


def _entry(node: Node) -> Entry:
    if names := sorted(tree.free_names(node) | {part.text for part in tree.walk(node) if part.op == "call"}):
        raise Unreadable(f"A number is wanted, with no symbols or units, but this has {printing.plain_name(names[0])}.")
    value = value_at(node, {}, work=WORK / 10)
    if not math.isfinite(value):
        raise Unreadable(f"{printing.text(node)} has no finite real value.")
    # A plain decimal may carry a sign, a per cent sign or a power of ten.
    digits = node
    while digits.op == "neg" or (
        digits.op in ("mul", "div") and re.fullmatch(r"100|10\^\(?-?\d+\)?", printing.text(digits.args[-1]))
    ):
        digits = digits.args[0]
    if digits.op != "num":
        return Entry(node, value, 0)
    typed = Decimal(digits.text)
    scale = abs(value / float(typed)) if float(typed) else 1
    return Entry(node, value, scale * 10.0 ** max(-300, int(typed.as_tuple().exponent)))


def read_numbers(
    answer: Any, *, single: bool, names: Collection[str] | None = None, unit: str = ""
) -> list[list[Entry]]:
    """The rows of numbers in an answer."""
    notation = Notation()
    if not isinstance(answer, str):
        rows = as_rows(answer)
        if sum(map(len, rows)) > reading.LONGEST:
            raise tree.LimitReached(f"it has more than {reading.LONGEST:,} entries")
        return [[_entry(reading.read(cell, notation, names)) for cell in row] for row in rows]
    text = re.sub(_PRECISION, "", reading.cleaned(reading.uncommented(answer), lines=True))
    text = re.sub(r"(?<=[\d ])x(?= ?10(?:\^|\*\*|⁻))", "*", text)
    text = re.sub(rf"\s*{re.escape(unit)}\s*$", "", text, flags=re.IGNORECASE) if unit else text
    if words := re.search(r"(?<=[\d%)]) +(?!(?:exp|log|sqrt|and)\b)([A-Za-z]{3,}[ \w,/-]*?)\s*$", text):
        raise Unreadable(f"Give the number alone, without “{words[1][:40]}”, in the units that the question asks for.")
    if single:
        spans = reading.sides(text)  # in "7/110 = 0.0636" the last figure is the answer
        worked = next(
            (
                k
                for k, span in enumerate(spans)
                if not re.search("[^\\W\\d]", re.sub(r"exp|log|ln|sqrt|frac|times|e\^", "", text[slice(*span)]))
                and text[slice(*span)].strip()
            ),
            len(spans) - 1,
        )
        reading.right_side(text, (0, spans[worked][1]), notation, names)
        entry = _entry(parse(text, notation, *spans[-1]))
        for span in spans[worked:-1]:
            try:
                step = _entry(parse(text, notation, *span))
            except Unreadable:  # a step may hold symbols
                continue
            if abs(step.value - entry.value) > max(0.05 * abs(step.value), entry.unit, step.unit):
                raise Unreadable(f"{printing.text(step.node)} is not {printing.text(entry.node)}. Give one number.")
        return [[entry]]
    if len(reading.sides(text)) == 2:
        text = text[slice(*reading.right_side(text, None, notation, None))]
    if "=" in text:  # a label could put an entry in another place than its position does
        raise Unreadable("Give the numbers without labels, in the order that the question asks for.")
    if ";" in text and "." not in text and re.search(r"(?<!\d)0,\d", text):
        raise Unreadable("Use a point for decimals, and a space after each comma between numbers.")
    text = re.sub(r"\\(?:begin|end)\{\w*matrix\}|\\left|\\right|(?:np\.)?array(?=\()|\bc(?=\()", "", text)
    return [[_entry(reading.read(cell, notation)) for cell in row] for row in _cells(text.replace("\\\\", ";"))]


def _unwrapped(text: str) -> str:
    text = text.strip(" \t\r\n|,")
    while text[:1] in ("(", "[", "{") and reading.pieces(text, r"(?<=[)\]}])")[0][1] == len(text):
        text = text[1:-1].strip()
    return text


def _cells(text: str) -> list[list[str]]:
    def split(text: str, separator: str) -> list[str]:
        return [part for span in reading.pieces(text, separator) if (part := text[slice(*span)].strip())]

    rows = split(_unwrapped(text), r"[;\n]|(?<=\]),|(?<=\]) +(?=\[)|(?<=\)),(?=\s*\([^()]*,)")
    return [
        split(_unwrapped(row), rf"[,&|\t]| (?:to|and) |{_SPACED}") for row in rows if not re.fullmatch(r"[-|: ]+", row)
    ]


def _slip(entry: Entry, expected: float, rule: Rounding) -> tuple[str | None, str]:
    value, error = entry.value, abs(entry.value - expected)
    slack = max(rule.allowed(expected), 0.5 * entry.unit if entry.unit < 0.2 * abs(value) else 0)
    if rule.allowed(expected) < entry.unit * 0.4999 and error <= 0.5 * entry.unit * (1 + 1e-9) and value:
        return "figures", f"It is right as far as it goes, but has too few figures. Give it {rule}."
    if error <= 3 * rule.allowed(expected):
        return "rounding", "It is very close. Keep more figures in your working, and round only at the end."
    for cause, found, wanted, advice in (
        ("sign", value, -expected, "It has the wrong sign."),
        ("percent", value / 100, expected, "It looks like a percentage. Add %, or give it as a proportion."),
        (
            "complement",
            value,
            1 - expected if 0 < expected < 1 else None,
            "This seems to be the chance of the opposite event.",
        ),
        ("reciprocal", 1 / value if value else 0, expected, "It seems to be upside down."),
        ("power", value * value, expected, "Check whether a square is wanted, such as a variance."),
        (
            "power",
            math.sqrt(abs(value)),
            expected,
            "Check whether a square root is wanted, such as a standard deviation.",
        ),
    ):
        if wanted and abs(found - wanted) <= min(max(slack, 3e-3 * abs(wanted)), 0.02 * abs(wanted)):
            return cause, advice
    return None, "That is not the expected value."


def _arranged(rows: list[list[Entry]], expected: list[list[float]]) -> list[Entry]:
    """The entries in reading order. A vector may be typed as a row or a column, and a table as one row."""
    shape, wanted = [len(row) for row in rows], [len(row) for row in expected]
    flat = len(rows) == 1 or (len(expected) == 1 and set(shape) == {1})
    if shape != wanted and not (flat and sum(shape) == sum(wanted)):
        asked = counted(wanted[0], "number") + (f" in each of {len(wanted)} rows" if wanted[1:] else "")
        raise Unreadable(
            f"Expected {asked}, but found {' and '.join(map(str, shape[:6])) or 0}. "
            "Separate numbers with commas, and rows with semicolons or new lines."
        )
    return [entry for row in rows for entry in row]


def shown_numbers(verdict: Verdict, rows: list[list[Entry]]) -> Verdict:
    """The verdict, with what was read."""
    latex = r" \\ ".join(" & ".join(printing.latex(entry.node) for entry in row) for row in rows)
    text = "; ".join(", ".join(printing.text(entry.node) for entry in row) for row in rows)
    return replace(
        verdict,
        read_as=text,
        latex=rf"\begin{{pmatrix}} {latex} \end{{pmatrix}}" if "," in text or ";" in text else latex,
    )


def judge_numbers(rows: list[list[Entry]], reference: Any, rule: Rounding) -> Verdict:
    """The verdict on numbers that have been read. It never shows the expected values."""
    expected = as_rows(reference)
    values = [value for row in expected for value in row]
    if not values or not all(isinstance(value, int | float) and math.isfinite(value) for value in values):
        raise InputError("The reference must be a finite number, or a vector or table of them.")
    entries = _arranged(rows, expected)
    wrong = [k for k, value in enumerate(values) if abs(entries[k].value - value) > rule.allowed(value)]
    if not wrong:
        exact = rule.places is None and rule.tolerance is None and all(isinstance(v, Integral) for v in values)
        return shown_numbers(Verdict("right", "That is the value." if exact else f"It is right {rule}."), rows)
    cause, finding = _slip(entries[wrong[0]], values[wrong[0]], rule)
    if len(values) > 1:
        row, column = divmod(wrong[0], len(expected[0]))
        place = f"row {row + 1}, column {column + 1}" if len(expected) > 1 else f"entry {column + 1}"
        finding = f"{len(values) - len(wrong)} of the {len(values)} entries are right. Look first at {place}. {finding}"
    return shown_numbers(Verdict("wrong", finding, cause=cause), rows)


def check_number(
    answer: Any, reference: Any, *, figures: int = 3, places: int | None = None, tolerance: float | None = None
) -> Verdict:
    """Judge a number, a vector or a small table.

    An entry may be a decimal, a fraction, a percentage, scientific notation or any sum without symbols.
    It must lie within half a unit of the last of `figures` significant figures, or of `places` decimal
    places, or within an absolute `tolerance`. By default a reference that is an int must be met exactly.

    >>> check_number("11.5%", 0.115157).status, check_number("0.12", 0.115157).cause
    ('right', 'figures')
    >>> check_number("1/4, 3/4; 0.5, 0.5", [[0.25, 0.75], [0.5, 0.5]]).status
    'right'
    """
    single = sum(map(len, as_rows(reference))) == 1
    rule = Rounding(figures, places, tolerance)
    return guarded(lambda: judge_numbers(read_numbers(answer, single=single), reference, rule))
