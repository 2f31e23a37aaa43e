"""Vectors and matrices of balls. One with a single entry is always a plain ball."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

from flint import arb, arb_mat

from clinedu.checker.values import balls
from clinedu.checker.values.balls import FUNCTIONS, NAN, NotReal, Pole

Value = Any
"""An `arb` or an `arb_mat`."""


def is_array(value: Value) -> bool:
    """Whether a value has more than one entry."""
    return type(value) is arb_mat


def rows_of(value: Value) -> list[list[arb]]:
    """The entries, row by row."""
    return value.tolist() if is_array(value) else [[value]]


def entries(value: Value) -> list[arb]:
    """The entries in reading order."""
    return value.entries() if is_array(value) else [value]


def shape_of(value: Value) -> tuple[int, int]:
    """Rows and columns."""
    return (value.nrows(), value.ncols()) if is_array(value) else (1, 1)


def made(rows: Sequence[Sequence[arb]]) -> Value:
    """The value with these rows."""
    return rows[0][0] if len(rows) == len(rows[0]) == 1 else arb_mat(rows)


def each(function: Callable[..., arb], *values: Value) -> Value:
    """A function of the entries that stand in the same place."""
    if len(set(map(shape_of, values))) > 1:
        raise NotReal
    tables = zip(*map(rows_of, values), strict=True)
    return made([[function(*cells) for cells in zip(*rows, strict=True)] for rows in tables])


def total(values: Sequence[Value]) -> Value:
    """A sum, in which a plain 0 fits any shape."""
    kept = [value for value in values if is_array(value) or not value.is_zero()] or [balls.ZERO]
    if len(set(map(shape_of, kept))) > 1:
        raise NotReal
    return sum(kept[1:], kept[0])


def times(left: Value, right: Value) -> Value:
    """A product, in this order."""
    if not (is_array(left) and is_array(right)):
        return left * right
    if left.ncols() != right.nrows():
        raise NotReal
    return left * right if left.nrows() * right.ncols() > 1 else (left * right)[0, 0]


def transposed(value: Value) -> Value:
    """The transpose."""
    return value.transpose() if is_array(value) else value


def blocks(rows: Sequence[Sequence[Value]]) -> Value:
    """One matrix from rows of blocks."""
    if any(len({shape_of(block)[0] for block in row}) > 1 for row in rows):
        raise NotReal
    lines = [list(chain(*parts)) for row in rows for parts in zip(*map(rows_of, row), strict=True)]
    if len(set(map(len, lines))) > 1:
        raise NotReal
    return made(lines)


def diagonal(values: Sequence[arb]) -> Value:
    """The matrix with these on its diagonal."""
    return made([[value if i == j else balls.ZERO for j in range(len(values))] for i, value in enumerate(values)])


def _square(value: Value) -> arb_mat:
    if len(set(shape_of(value))) > 1:
        raise NotReal
    return value if is_array(value) else arb_mat([[value]])


def _inverse(value: Value) -> Value:
    try:
        return made(_square(value).inv().tolist())
    except ZeroDivisionError:
        raise Pole from None


def _root(value: arb_mat) -> Value:
    """The principal square root, by the iteration of Denman and Beavers."""
    root, inverse = _square(value), diagonal([balls.ONE] * value.nrows())
    for _ in range(16):
        root, inverse = ((root + _inverse(inverse)) / 2).mid(), ((inverse + _inverse(root)) / 2).mid()
    error = total([abs(entry) for entry in (root * root - value).entries()])
    return each(lambda entry: entry + arb(0, (1e6 * error).abs_upper()), root) if error < 1e-40 else root * NAN


def _rank(value: Value) -> arb:
    """By elimination, in which an entry that cannot be told from zero is taken for zero."""
    rows, rank = rows_of(value), 0
    for column in range(len(rows[0])):
        pivot = next((row for row in rows if not row[column].contains(0)), None)
        if pivot is not None:
            others = [row for row in rows if row is not pivot]
            rows = [[a - row[column] / pivot[column] * b for a, b in zip(row, pivot, strict=True)] for row in others]
            rank += 1
    return arb(rank)


def power(base: Value, exponent: Value) -> Value:
    """A whole or half power of a square matrix, or e to the power of one."""
    if is_array(exponent) and is_array(base):
        raise NotReal
    if is_array(exponent):
        return apply("exp", [exponent * base.log()])
    if not (2 * exponent).is_integer() or abs(exponent) > 1000:
        return base * NAN
    if not exponent.is_integer():
        base, exponent = _root(base), 2 * exponent
    count = int(exponent.unique_fmpz())
    return _square(_inverse(base) if count < 0 else base) ** abs(count)


def _diag(value: Value) -> Value:
    if 1 in shape_of(value):
        return diagonal(entries(value))
    return made([[row[k]] for k, row in enumerate(_square(value).tolist())])


def _count(size: arb) -> int:
    if is_array(size) or not (size.is_integer() and 0 < size < 30):
        raise NotReal
    return int(size.unique_fmpz())


OPERATIONS: dict[str, Callable[[Value], Value]] = {
    "transpose": transposed,
    "prime": transposed,
    "inv": _inverse,
    "tr": lambda value: _square(value).trace(),
    "det": lambda value: _square(value).det(),
    "norm": lambda value: total([entry * entry for entry in entries(value)]).nonnegative_part().sqrt(),
    "diag": _diag,
    "rank": _rank,
    "eye": lambda size: diagonal([balls.ONE] * _count(size)),
    "ones": lambda size: made([[balls.ONE]] * _count(size)),
}


def apply(name: str, args: Sequence[Value]) -> Value:
    """A built-in function, where it or an argument belongs to arrays."""
    value, *others = args
    if others:
        raise NotReal
    if name in OPERATIONS:
        return OPERATIONS[name](value)
    if 1 in shape_of(value):
        return OPERATIONS["norm"](value) if name == "abs" else each(FUNCTIONS[name], value)
    if name not in ("abs", "exp", "sqrt"):
        raise NotReal
    return _square(value).det() if name == "abs" else _square(value).exp() if name == "exp" else _root(value)
