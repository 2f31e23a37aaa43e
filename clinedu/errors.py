"""The errors that users meet, and the checks of plain options that raise them."""

from collections.abc import Collection, Iterable
from numbers import Integral


class InputError(ValueError):
    """The input cannot be used. The message names the place, the cause and a remedy."""


class NoEstimateError(InputError):
    """The data are well formed, but the estimate does not exist for them."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Name the first few items and count the rest.

    >>> listing(range(5), most=3)
    '0, 1, 2 and 2 more'
    """
    items = list(items)
    shown = ", ".join(repr(str(item)) if isinstance(item, str) else str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun.

    >>> counted(1, "row"), counted(1200, "recovery", "recoveries")
    ('1 row', '1,200 recoveries')
    """
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def require_choice(keyword: str, value: object, choices: Collection[object]) -> None:
    """Refuse an option that is not among its choices."""
    if value not in list(choices):
        raise InputError(f"{keyword} must be one of {listing(choices, most=20)}; got {value!r}.")


def require_count(keyword: str, value: object, *, least: int = 1, most: int) -> None:
    """Refuse an option that is not a whole number within its limits."""
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{keyword} must be a whole number from {least:,} to {most:,}; got {value!r}.")


def require_level(level: float) -> None:
    """Refuse a confidence level outside (0, 1)."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95; got {level!r}.")
