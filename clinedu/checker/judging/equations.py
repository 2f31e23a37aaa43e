"""Whether two equations have the same solutions for one unknown, at sample values of the other names."""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import pairwise

from flint import arb

from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.counterexample import Counterexample
from clinedu.checker.judging.trial import Comparison, Trial
from clinedu.checker.trees import tree
from clinedu.checker.trees.conventions import settled
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.checker.values.balls import NotReal
from clinedu.checker.values.point import Point
from clinedu.checker.values.work import BITS, WORK, Budget, cost, precision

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

    cost_of = cost(residual) + 10
    return at


def _solves(curve: Curve, x: float) -> bool:
    """Whether the curve is zero at x, to the accuracy with which x is known."""
    step = 1e-4 * (abs(x) or 1)
    around = [abs(value) for value in (curve(x - step), curve(x + step)) if not math.isnan(value)]
    return abs(curve(x)) <= 1e-5 * min(around, default=0)


def _crossing(curve: Curve, a: float, b: float) -> float:
    """Where the curve changes sign, by bisection."""
    rising = curve(a) < 0
    while a < (middle := (a + b) / 2) < b and b - a > 1e-30 and (value := curve(middle)):
        a, b = (middle, b) if (value < 0) == rising else (a, middle)
    return middle


def _lowest(curve: Curve, side: float, a: float, b: float) -> float:
    """Where a curve on one side of zero comes nearest to it, or crosses it, by golden sections."""
    best = a + 0.382 * (b - a)
    least = side * curve(best)
    for _ in range(70):
        x = best + 0.382 * (b - best) if b - best > best - a else best - 0.382 * (best - a)
        if (value := side * curve(x)) < least:
            a, b = (best, b) if x > best else (a, best)
            best, least = x, value
        else:
            a, b = (a, x) if x > best else (x, b)
        if least <= 0:
            break
    return best


def _roots(curve: Curve, grid: list[float]) -> list[float]:
    """The zeros that a change of sign, a dip towards zero or the edge of the domain reveals."""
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
        if 0 < side * values[b] < side * values[a] and side * values[b] < side * values[c]:
            dip = _lowest(curve, side, a, c)
            values[dip] = curve(dip)
            candidates.append(dip)
    for a, b in pairwise(sorted(values)):
        if values[a] < 0 < values[b] or values[b] < 0 < values[a]:
            candidates.append(_crossing(curve, a, b))
    return [x for x in candidates if _solves(curve, x)]


def same_solutions(new: Node, old: Node, unknown: str, setting: Setting, budget: Budget | None = None) -> Comparison:
    """Compare the equations ``new = 0`` and ``old = 0``.

    A counterexample holds a value of the unknown that solves only one. Its `left` is 0 if that one is `new`.
    """
    for candidate in (new, tree.neg(new)):
        found = compare(candidate, old, setting, budget=Budget(WORK / 20, budget), explain=False)
        if found.outcome == "equal" and found.narrower is None:
            return found
    solved = 0
    try:
        with precision(BITS):
            sides, setting, _ = settled([new, old], setting)
            trial = Trial(sides[0], sides[1], setting, Budget(WORK, budget))
            if trial.arrays or trial.random:
                return Comparison("undecided", reason="an equation in arrays or random variables is not solved here")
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
                        at[unknown], at.left = round(x, 12), float(k)
                        return Comparison("different", counterexample=at)
                solved += bool(roots)
                if solved >= (4 if len(trial.names) > 1 else 1):
                    break
    except LimitReached as limit:
        if solved < 3:
            return Comparison("undecided", reason=str(limit))
    return Comparison("equal", solved) if solved else Comparison("undecided", reason="no solution of it could be found")
