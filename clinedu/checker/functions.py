"""The verdict on a student's own Python function, which runs in their own kernel."""

import inspect
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import redirect_stdout
from copy import deepcopy
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Verdict
from clinedu.errors import InputError

Inputs = Callable[[np.random.Generator, int], tuple]
SIZES = (1, 2, 3, 4, 6, 10, 25)
MOST_LINES = 1_000_000


class _Endless(BaseException):
    """Not an Exception, so that a student's ``except Exception`` cannot swallow it."""


def _bounded(function: Callable[..., Any], args: tuple) -> Any:
    """Call the function, stopping it after `MOST_LINES` lines of Python."""
    lines = 0

    def count(_frame: Any, _event: str, _arg: Any) -> Any:
        nonlocal lines
        lines += 1
        if lines > MOST_LINES:
            raise _Endless
        return count

    home = getattr(getattr(function, "__code__", None), "co_filename", None)
    before = sys.gettrace()
    sys.settrace(lambda frame, event, arg: count if frame.f_code.co_filename == home else None)
    try:
        with np.errstate(all="ignore"), redirect_stdout(io.StringIO()):
            return function(*deepcopy(args))
    finally:
        sys.settrace(before)


def same_values(found: Any, expected: Any, rtol: float, atol: float = 1e-12) -> bool:
    """Whether two results agree: numbers, arrays, or tuples and mappings of them."""
    if isinstance(expected, Mapping):
        keys = isinstance(found, Mapping) and found.keys() == expected.keys()
        return keys and all(same_values(found[key], expected[key], rtol, atol) for key in expected)
    try:
        if isinstance(expected, tuple):
            return all(same_values(*pair, rtol, atol) for pair in zip(found, expected, strict=True))
        if np.asarray(expected).dtype.kind in "UO":
            return np.array_equal(found, expected)
        found, expected = np.asarray(found, dtype=float).squeeze(), np.asarray(expected, dtype=float).squeeze()
    except (TypeError, ValueError):
        return False
    return found.shape == expected.shape and np.allclose(found, expected, rtol=rtol, atol=atol, equal_nan=True)


def _brief(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, np.ndarray):
        return " ".join(np.array2string(value, precision=6, separator=", ", threshold=30).split())
    return repr(value.item() if isinstance(value, np.generic) else value)[:200]


def trial_inputs(inputs: Inputs | None, edges: Iterable[tuple]) -> Iterator[tuple]:
    """Seeded arguments from the smallest size up, then the edge cases."""
    for size in SIZES if inputs else ():
        for seed in range(3):
            yield inputs(np.random.default_rng([size, seed]), size)  # type: ignore[misc]
    yield from edges


def check_function(
    function: Any,
    reference: Callable[..., Any],
    inputs: Inputs | None = None,
    *,
    edges: Iterable[tuple] = (),
    rtol: float = 1e-6,
) -> Verdict:
    """Run a Python function beside a reference, and show the smallest input on which they differ.

    ``inputs(rng, size)`` returns a tuple of arguments, and is called for sizes from 1 to 25. `edges` are
    further tuples, chosen to be awkward. An exception in the function becomes feedback.

    >>> def inputs(rng, size):
    ...     return (rng.integers(1, 9, size),)
    >>> check_function(lambda x: x.sum() / len(x), np.mean, inputs).status
    'right'
    >>> check_function(np.median, np.mean, inputs).counterexample["a"].size
    3
    """
    if not callable(function):
        return Verdict("unreadable", "A Python function is wanted here. Pass the function itself, without calling it.")
    name = getattr(function, "__name__", "your function")
    cases = list(trial_inputs(inputs, edges))
    if not cases:
        raise InputError("Give `inputs` or `edges`, or there is nothing to try the function on.")
    for args in cases:
        with np.errstate(all="ignore"):
            expected = reference(*deepcopy(args))
        cause: str | None
        try:
            found = _bounded(function, args)
        except _Endless:
            status, cause, outcome = (
                "undecided",
                "limit",
                f"was stopped after {MOST_LINES:,} lines. Does a loop never end?",
            )
        except (Exception, SystemExit) as error:
            status, cause, outcome = "wrong", "exception", f"raised {type(error).__name__}: {str(error)[:300]}"
        else:
            if same_values(found, expected, rtol):
                continue
            status, cause, outcome = "wrong", None, f"returned {_brief(found)}, and should return {_brief(expected)}."
            if found is None:
                cause, outcome = "no return", "returned nothing. Is a return statement missing?"
        named = dict(zip(inspect.signature(reference).parameters, args, strict=False))
        call = ", ".join(f"{key}={_brief(value)}" for key, value in named.items())
        return Verdict(status, f"With {call}, it {outcome}", f"the function {name}", counterexample=named, cause=cause)
    return Verdict("right", f"It gave the expected result on all {len(cases)} inputs.", f"the function {name}")
