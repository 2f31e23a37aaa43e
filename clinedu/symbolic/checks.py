"""Numerical checks of a formula by an independent route. Each shows a small table, or raises."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp
from numpy.typing import ArrayLike

from clinedu.errors import InputError
from clinedu.inference.results import Result
from clinedu.symbolic.derivation import CheckFailed, evaluate

Values = Mapping[Any, Any]


@dataclass(frozen=True, repr=False, eq=False)
class Checks(Result):
    """Checks that passed. A row gives the tolerance that was met, never the digits of the residual."""

    title: str
    rows: tuple[tuple[str, str, str, str], ...]

    def summary(self) -> pd.DataFrame:
        """A row for each check."""
        table = pd.DataFrame(self.rows, columns=["check", "claimed", "found", "difference"])
        return table.set_index("check").rename_axis(None)

    def _heading(self) -> str:
        return f"✓ {self.title}"


def _shown(values: np.ndarray, tolerance: float) -> str:
    if values.size != 1:
        return f"{values.size:,} values"
    return "0" if abs(values.item()) <= tolerance else f"{values.item():.5g}"


def _row(
    label: str, claimed: Any, found: Any, rtol: float, atol: float = 0, within: str = ""
) -> tuple[str, str, str, str]:
    claimed, found = np.asarray(claimed, dtype=float), np.asarray(found, dtype=float)
    if not claimed.size or claimed.size != found.size or claimed.squeeze().shape != found.squeeze().shape:
        raise CheckFailed(f"{label}: expected values of one shape, got {claimed.shape} and {found.shape}.")
    found = found.reshape(claimed.shape)
    close = np.isfinite(found) & (np.abs(claimed - found) <= atol + rtol * np.abs(found))
    if not close.all():
        raise CheckFailed(f"{label}: {claimed[~close][0]:.10g} was claimed, but {found[~close][0]:.10g} was found.")
    within = within or (f"below {atol:g}" if not rtol else f"below {rtol:g} (relative)")
    return label, _shown(claimed, 0 if not rtol else atol), _shown(found, 0 if not rtol else atol), within


def _function(formula: Any, variables: Sequence[Any], at: Values | None) -> Callable[..., Any]:
    """A Python function of the variables, from a sympy expression or from one that already is."""
    if callable(formula) and not isinstance(formula, sp.Basic):
        return formula
    return lambda *point: evaluate(formula, {**(at or {}), **dict(zip(variables, point, strict=True))})


def _quadrature(function: Callable[[float], float], limits: Sequence[Any], at: Values | None) -> float:
    from scipy.integrate import quad

    ends = [float(sp.sympify(end, strict=True).subs(at or {})) for end in limits]
    return sum(
        quad(function, a, b, epsabs=1e-13, epsrel=1e-11, limit=200)[0] for a, b in zip(ends, ends[1:], strict=False)
    )


def check_close(
    title: str, pairs: Mapping[str, tuple[ArrayLike, ArrayLike]], *, rtol: float = 1e-8, atol: float = 0
) -> Checks:
    """Check that each labelled pair of numbers or arrays, (claimed, found), agrees.

    >>> check_close("Pythagoras", {"hypotenuse": (5, np.hypot(3, 4))}).rows
    (('hypotenuse', '5', '5', 'below 1e-08 (relative)'),)
    """
    if not pairs:
        raise InputError("There is nothing to check.")
    return Checks(title, tuple(_row(label, *pair, rtol, atol) for label, pair in pairs.items()))


def check_density(density: Any, over: Sequence[Any], at: Values | None = None) -> Checks:
    """Check by quadrature that a density is never negative and integrates to one.

    `over` is (variable, low, high), with any break points between the limits. `at` gives the other symbols.

    >>> t, rate = sp.symbols("t lambda")
    >>> check_density(rate * sp.exp(-rate * t), (t, 0, sp.oo), {rate: 2}).title
    'The density integrates to one'
    """
    function = _function(density, over[:1], at)

    def watched(x: float) -> float:
        if (value := function(x)) < 0:
            raise CheckFailed(f"The density is negative at {over[0]} = {x:.6g}.")
        return value

    return check_close("The density integrates to one", {"quadrature": (1, _quadrature(watched, over[1:], at))})


def check_moment(
    formula: Any,
    of: Any,
    density: Any,
    over: Sequence[Any],
    at: Values | None = None,
    *,
    draws: ArrayLike | None = None,
) -> Checks:
    """Check a formula for the expectation of `of`, by quadrature and against simulated `draws` of the variable.

    `density`, `over` and `at` are as in `check_density`. The simulation must agree within 4 standard errors.
    """
    claimed = evaluate(formula, at)
    weight, quantity = _function(density, over[:1], at), _function(of, over[:1], at)
    integral = _quadrature(lambda x: quantity(x) * weight(x), over[1:], at)
    rows = [_row("quadrature", claimed, integral, 1e-8, 1e-12)]
    if draws is not None:
        vectorised = sp.lambdify(over[0], of.subs(at or {})) if isinstance(of, sp.Basic) else of
        sample = np.asarray(vectorised(np.asarray(draws)), dtype=float)
        error = sample.std(ddof=1) / np.sqrt(sample.size)
        rows.append(
            _row(
                f"{sample.size:,} simulated draws",
                claimed,
                sample.mean(),
                0,
                4 * error,
                "within 4 standard errors",
            )
        )
    return Checks(f"The mean of {of if isinstance(of, sp.Basic) else 'the function'}", tuple(rows))


def check_derivatives(
    loglik: Any, parameters: Sequence[Any], at: Values, *, score: Any = None, information: Any = None
) -> Checks:
    """Check a score and an observed information against finite differences of the log-likelihood.

    `loglik` is a sympy expression, or a Python function of the parameters in order. `score` and
    `information` hold expressions or numbers. `at` gives every symbol's value, the parameters' too.

    >>> rate, d, T = sp.symbols("lambda d T")
    >>> at = {rate: 0.5, d: 3, T: 10}
    >>> len(check_derivatives(d * sp.log(rate) - rate * T, [rate], at, score=d / rate - T).rows)
    1
    """
    if score is None and information is None:
        raise InputError("Give a score or an information to check.")
    function = _function(loglik, parameters, at)
    x = np.array([at[parameter] for parameter in parameters], dtype=float)
    steps = np.diag(2e-3 * np.where(x == 0, 1, np.minimum(np.abs(x), np.maximum(np.abs(1 - x), 0.02) * 4)))
    noise = 1e-13 * (1 + abs(function(*x)))

    def slope(of: Callable[[np.ndarray], float], k: int) -> Callable[[np.ndarray], float]:
        h = steps[k]  # the five-point rule, whose error falls as the fourth power of the step
        return lambda y: (8 * (of(y + h) - of(y - h)) - of(y + 2 * h) + of(y - 2 * h)) / (12 * h[k])

    def entries(claimed: Any, shape: tuple[int, ...]) -> np.ndarray:
        values = [evaluate(entry, at) for entry in np.array(claimed, dtype=object).ravel()]
        if len(values) != np.prod(shape):
            raise InputError(f"Expected {np.prod(shape)} entries for {len(x)} parameters, got {len(values)}.")
        return np.reshape(values, shape)

    gradient = [slope(lambda y: function(*y), k) for k in range(len(x))]
    rows = []
    if score is not None:
        for k, claimed in enumerate(entries(score, x.shape)):
            rows.append(_row(f"score, {parameters[k]}", claimed, gradient[k](x), 1e-6, 1e3 * noise / steps[k, k]))
    if information is not None:
        matrix = entries(information, steps.shape)
        if not np.allclose(matrix, matrix.T, rtol=1e-8, atol=1e-12):
            raise CheckFailed("The information is not symmetric.")
        for j, k in combinations_with_replacement(range(len(x)), 2):
            label = f"information, {parameters[j]} {parameters[k]}"
            rows.append(_row(label, matrix[j, k], -slope(gradient[j], k)(x), 1e-5, noise / steps[j, j] / steps[k, k]))
    return Checks("Derivatives against finite differences", tuple(rows))


def check_ascent(history: ArrayLike) -> Checks:
    """Check that a log-likelihood never falls from one iteration to the next, beyond rounding error."""
    values = np.asarray(history, dtype=float)
    if values.ndim != 1 or len(values) < 2:
        raise InputError("Expected the log-likelihood at two or more iterations.")
    falls = np.flatnonzero(~(np.diff(values) >= -1e-11 * (1 + np.abs(values[1:]))))
    if falls.size:
        k = falls[0]
        raise CheckFailed(
            f"The log-likelihood falls at iteration {k + 1}, from {values[k]:.12g} to {values[k + 1]:.12g}."
        )
    row = (
        "each iteration",
        "no fall",
        f"rose from {values[0]:.2f} to {values[-1]:.2f}",
        "no fall above 1e-11 (relative)",
    )
    return Checks("The log-likelihood never descends", (row,))
