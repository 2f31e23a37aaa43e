"""The verdict on a number, a vector or a small table."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from clinedu.checker.feedback.number_slips import slip
from clinedu.checker.feedback.verdict import Verdict, guarded
from clinedu.checker.reading.numerals import Rows, as_rows, read_numbers
from clinedu.checker.trees import printing, typesetting
from clinedu.errors import InputError, counted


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


def shape_of(reference: Any) -> tuple[int, int]:
    """The rows and columns of a number, a vector or a table."""
    rows = as_rows(reference)
    if not rows[0] or len(set(map(len, rows))) > 1:
        raise InputError("The reference must be a finite number, or a vector or table of them.")
    return len(rows), len(rows[0])


def shown_numbers(verdict: Verdict, rows: Rows) -> Verdict:
    """The verdict, with what was read."""
    latex = r" \\ ".join(" & ".join(typesetting.latex(entry.node) for entry in row) for row in rows)
    text = "; ".join(", ".join(printing.text(entry.node) for entry in row) for row in rows)
    return replace(
        verdict,
        read_as=text,
        latex=rf"\begin{{pmatrix}} {latex} \end{{pmatrix}}" if "," in text or ";" in text else latex,
    )


def judge_numbers(rows: Rows, reference: Any, rule: Rounding) -> Verdict:
    """The verdict on numbers that have been read. It never shows the expected values."""
    expected = as_rows(reference)
    values = [value for row in expected for value in row]
    if not values or not all(isinstance(value, int | float) and math.isfinite(value) for value in values):
        raise InputError("The reference must be a finite number, or a vector or table of them.")
    entries = [entry for row in rows for entry in row]
    if len(entries) != len(values):
        return shown_numbers(
            Verdict("wrong", "It gives more than one value, where one is wanted.", cause="rivals"), rows
        )
    wrong = [k for k, value in enumerate(values) if abs(entries[k].value - value) > rule.allowed(value)]
    if not wrong:
        exact = rule.places is None and rule.tolerance is None and all(isinstance(v, Integral) for v in values)
        return shown_numbers(Verdict("right", "That is the value." if exact else f"It is right {rule}."), rows)
    first, others = wrong[0], [values[k] for k in wrong[1:]]
    found = slip(entries[first], values[first], rule.allowed(values[first]), str(rule), others)
    cause, finding = found or (None, "That is not the expected value.")
    if len(values) > 1:
        row, column = divmod(first, len(expected[0]))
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
    rule = Rounding(figures, places, tolerance)
    return guarded(lambda: judge_numbers(read_numbers(answer, shape_of(reference)), reference, rule))
