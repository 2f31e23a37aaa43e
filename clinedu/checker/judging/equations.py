"""Whether two equations have the same solutions for one unknown, at sample values of the other names."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from flint import arb

from clinedu.checker.judging.comparison import WORK, Comparison, Counterexample, Trial, compare
from clinedu.checker.trees import tree
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.checker.values.balls import NotReal
from clinedu.checker.values.point import BITS, Point, precision

Curve = Callable[[float], float]
_SIZES = [10.0**k for k in (-12, -8, -5, -4, 4, 5, 8, 12)] + [1.03 * 10 ** (k / 6) for k in range(-18, 19)]


def _grid(setting: Setting, unknown: str) -> list[float]:
    domain = setting.domain(unknown)
    if domain.kind == "probability":
        return sorted(size / (1 + size) for size in _SIZES)
    line = {0.0, *_SIZES, *(-size for size in _SIZES)}
    continuous = domain._replace(kind=domain.kind.removesuffix("integer").rstrip("_") or "real")
    return sorted(x for x in line if domain.values or continuous.holds(Fraction(x)))


def _curve(residual: Node, unknown: str, point: Point) -> Curve:
    def at(x: float) -> float:
        point.budget.spend(cost_of)
        try:
            ball = point.bound(residual, point.resolved(unknown), arb(x))
        except NotReal:
            return math.nan
        if not ball.is_finite():
            return math.nan
        # asinh keeps the sign and the zeros, and brings values beyond a float's range within it
        return 0.0 if ball.contains(0) else math.copysign(max(abs(float(ball.asinh())), 1e-300), float(ball.sgn()))

    cost_of = sum(1 for _ in tree.walk(residual))
    return at


def _solves(curve: Curve, x: float) -> bool:
    """Whether the curve is zero at x, to the accuracy with which x is known."""
    step = 1e-4 * (abs(x) or 1)
    around = [abs(value) for value in (curve(x - step), curve(x + step)) if not math.isnan(value)]
    return abs(curve(x)) <= 1e-5 * min(around, default=0)


def _roots(curve: Curve, grid: list[float]) -> list[float]:
    """The zeros that a change of sign, a dip towards zero or the edge of the domain reveals."""
    from scipy.optimize import brentq, minimize_scalar

    values = {x: curve(x) for x in grid}
    for a, b in pairwise(grid):
        if math.isnan(values[a]) != math.isnan(values[b]):
            for _ in range(30):  # close in on the edge of the domain, since a root may lie beside it
                middle = (a + b) / 2
                values[middle] = curve(middle)
                a, b = (middle, b) if math.isnan(values[middle]) == math.isnan(values[a]) else (a, middle)
    candidates = [x for x, value in values.items() if value == 0][:3]
    for a, b, c in zip(grid, grid[1:], grid[2:], strict=False):
        side = math.copysign(1, values[b])
        if 0 < side * values[b] < min(side * values[a], side * values[c]):
            dip = minimize_scalar(lambda x, side=side: side * curve(x), bracket=(a, b, c), tol=1e-12).x
            values[dip] = curve(dip)
            candidates.append(dip)
    for a, b in pairwise(sorted(values)):
        if values[a] < 0 < values[b] or values[b] < 0 < values[a]:
            try:
                candidates.append(brentq(curve, a, b, xtol=1e-300, rtol=1e-15, maxiter=70, disp=False))
            except ValueError:  # it met a pole
                continue
    return [x for x in candidates if _solves(curve, x)]


def same_solutions(new: Node, old: Node, unknown: str, setting: Setting) -> Comparison:
    """Compare the equations ``new = 0`` and ``old = 0``.

    A counterexample holds a value of the unknown that solves only one. Its `left` is 0 if that one is `new`.
    """
    for candidate in (new, tree.neg(new)):
        if (found := compare(candidate, old, setting, work=WORK / 20)).outcome == "equal" and found.narrower is None:
            return found
    solved = 0
    try:
        with precision(BITS):
            trial = Trial(setting.expanded(new), setting.expanded(old), setting)
            grid = _grid(setting, unknown)
            for seed in range(30):
                point = trial.point("round" if seed < 2 else "moderate", seed)
                if not trial.admits(point):
                    continue
                curves = [_curve(side, unknown, point) for side in (trial.left, trial.right)]
                roots = [(k, x) for k, curve in enumerate(curves) for x in _roots(curve, grid)]
                for k, x in roots:
                    if not _solves(curves[1 - k], x):
                        at = Counterexample({name: float(value) for name, value in sorted(point.exact.items())})
                        at[unknown], at.left = x, float(k)
                        return Comparison("different", counterexample=at)
                solved += bool(roots)
                if solved >= (6 if len(trial.names) > 1 else 1):
                    break
    except LimitReached as limit:
        if solved < 3:
            return Comparison("undecided", reason=str(limit))
    return Comparison("equal", solved) if solved else Comparison("undecided", reason="no solution of it could be found")
