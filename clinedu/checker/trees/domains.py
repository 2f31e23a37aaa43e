"""What kind of thing each name is, and where it may range."""

import re
from collections.abc import Collection
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

from clinedu.checker.trees.names import canonical
from clinedu.errors import InputError, listing

NUMBERS = (
    "real", "positive", "nonnegative", "negative", "probability",
    "positive_integer", "nonnegative_integer", "integer",
)  # fmt: skip
LAWS = ("density", "cdf", "survival", "hazard", "cumulative_hazard")
FUNCTION_KINDS = ("function", "positive_function", *LAWS, *(f"real_{kind}" for kind in LAWS[:3]))
ARRAYS = ("vector", "matrix", "symmetric", "positive_definite", "diagonal")
RANDOM = ("random", "independent", "iid")
Shape = tuple[str, str]
"""Rows and columns. Each is a whole number, a name, or several of those joined by +."""


class Domain(NamedTuple):
    """A kind of number, array or function.

    `values` lists a finite set, and `law` ties functions to one distribution. `random` is one of `RANDOM`, or empty.
    """

    kind: str
    values: tuple[Fraction, ...] = ()
    law: str = ""
    shape: Shape | None = None
    random: str = ""

    @classmethod
    def parse(cls, name: str, given: Any) -> "Domain":
        """The domain that an entry of `assume` states."""
        if isinstance(given, str):
            first, _, rest = given.strip().partition(" ")
            if first.lower() in RANDOM:
                return cls.parse(name, rest or "real")._replace(random=first.lower())
            if first.lower() == "event":
                return EVENT
            if array := _array(given):
                return array
            kind, _, law = given.strip().partition(" of ")
            kind = kind.lower().replace(" ", "_").replace("-", "_").replace("non_", "non")
            if kind in FUNCTION_KINDS or (kind in NUMBERS and not law):
                return cls(kind, law=law)
            if kind.startswith("{") and kind.endswith("}"):
                try:
                    given = [Fraction(item) for item in given.strip()[1:-1].replace("−", "-").split(",")]
                except (ValueError, ZeroDivisionError):
                    given = ()
        if isinstance(given, Collection) and len(given) and all(isinstance(item, Real) for item in given):
            return cls("set", tuple(sorted(Fraction(str(item + 0)) for item in given)))
        raise InputError(
            f"The domain of {name} must be a set such as {{0, 1}}, or one of "
            f"{listing((*NUMBERS, *FUNCTION_KINDS, *RANDOM, 'event', 'vector(n)', 'matrix(n, p)'), 30)}; got {given!r}."
        )

    @property
    def is_function(self) -> bool:
        """Whether the name is an abstract function."""
        return self.kind in FUNCTION_KINDS

    def holds(self, value: Fraction) -> bool:
        """Whether a number lies in the domain."""
        if self.kind == "set":
            return value in self.values
        if self.kind.endswith("integer") and value.denominator != 1:
            return False
        sign = {
            "positive": value > 0,
            "nonnegative": value >= 0,
            "negative": value < 0,
            "probability": 0 < value < 1,
        }
        return sign.get(self.kind.removesuffix("_integer"), True)


REAL = Domain("real")
EVENT = Domain("set", (Fraction(0), Fraction(1)), random="random")


def _array(given: str) -> Domain | None:
    """The domain that text such as "matrix(n, p)" states."""
    found = re.fullmatch(r"\s*([A-Za-z_ ]+?)\s*\(\s*(\w+)\s*(?:,\s*(\w+)\s*)?\)\s*", given)
    kind = found[1].lower().replace(" ", "_") if found else ""
    if not found or kind not in ARRAYS or (found[3] and kind != "matrix"):
        return None
    rows, columns = canonical(found[2]), "1" if kind == "vector" else canonical(found[3] or found[2])
    if any(size.isdigit() and not 0 < int(size) <= 9 for size in (rows, columns)):
        raise InputError(f"A vector or matrix has a name for its size, or up to 9 rows and columns; got {given!r}.")
    return Domain(kind, shape=(rows, columns))
