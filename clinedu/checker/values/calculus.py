"""Integrals, derivatives, limits and infinite sums of ball-valued functions.

Here a ball's radius includes an estimate of the method's error, not a bound on it. Where the method
does not converge the result is not finite, so the point is passed over and decides nothing.
"""

from collections.abc import Callable
from functools import lru_cache

from flint import arb, ctx

from clinedu.checker.values.balls import NAN, ZERO

Function = Callable[[arb], arb]
_REACH = 4.5  # the outermost nodes lie about 1e-61 from a finite end, or 1e30 out towards an infinite one
_LEVELS = range(2, 9)


@lru_cache(maxsize=128)
def _nodes(infinite_ends: int, level: int, bits: int) -> list[tuple[arb, arb]]:
    """The double-exponential nodes and weights that this level adds, for (0, 1), (0, ∞) or the line."""
    last = int(_REACH * 2**level)
    nodes = []
    for k in range(-last, last + 1):
        if level == _LEVELS[0] or k % 2:
            t = arb(k) / 2**level
            u, slope = arb.pi() / 2 * t.sinh(), arb.pi() / 2 * t.cosh()
            if infinite_ends == 0:
                x, weight = 1 / (1 + (-2 * u).exp()), slope / (2 * u.cosh() ** 2)
            else:
                x, weight = (u.exp(), slope * u.exp()) if infinite_ends == 1 else (u.sinh(), slope * u.cosh())
            nodes.append((x.mid(), weight.mid()))
    return nodes


def integral(function: Function, low: arb | None, high: arb | None) -> arb:
    """The integral between two limits, where None is infinite."""
    if low is not None and high is not None:
        origin, scale, factor = low, high - low, high - low
        if scale.is_zero():
            return ZERO
    else:
        origin = low if low is not None else high if high is not None else ZERO
        scale, factor = arb(1 if high is None else -1), arb(1)
    total = size = edge = ZERO
    previous = NAN
    for level in _LEVELS:
        nodes = _nodes((low is None) + (high is None), level, ctx.prec)
        terms = [function(origin + scale * x) * weight for x, weight in nodes]
        total, size = sum(terms, total), sum(map(abs, terms), size)
        if level == _LEVELS[0]:
            edge = abs(terms[0]) + abs(terms[-1])
        estimate = total / 2**level
        if not estimate.is_finite():
            break
        error = abs(estimate - previous) + edge
        if level > 3 and error <= 1e-14 * size / 2**level:
            return factor * (estimate + arb(0, (error + 1e-24 * size).abs_upper()))
        previous = estimate
    return NAN


def step_at(x: arb, bits: int, *, rough: bool) -> arb:
    """The step for a central difference that is good to `bits`, for a caller working at twice that precision."""
    return (arb(2) ** -(24 if rough else 3 * bits // 4) * _scale(x)).mid()


def _scale(x: arb) -> arb:
    return abs(x).mid() if 0 < abs(x) < 1 else arb(1)


def slope(above: arb, below: arb, x: arb, bits: int, *, rough: bool) -> arb:
    """The derivative at x, from the values one step to either side.

    A `rough` function has a radius far wider than the step, from an error that varies smoothly with x
    and so cancels in the difference.
    """
    step = step_at(x, bits, rough=rough)
    if not (rough and above.is_finite() and below.is_finite()):
        found = (above - below) / (2 * step)
        return found + arb(0, ((abs(found) + abs(above) / _scale(x) + 1) * arb(2) ** -bits).abs_upper())
    found = (above.mid() - below.mid()) / (2 * step)
    return found + arb(0, (1e-11 * (abs(found) + abs(above) / _scale(x))).abs_upper())


def limit(function: Function, approach: Callable[[arb, int], arb]) -> arb:
    """What a function settles on. ``approach(size, k)`` is the k-th of three points, ever nearer as `size` grows."""
    for exponents in ((60, 90, 120), (20, 28, 36), (6, 7, 8)):
        first, second, third = (function(approach(arb(2) ** power, k)) for k, power in enumerate(exponents))
        if not (first.is_finite() and second.is_finite() and third.rad() < 1e-20 * (1 + abs(third))):
            continue
        gap = abs(third - second)
        if gap < 1e-12 * (abs(third) + 1e-3) and not gap > abs(second - first):
            return third + arb(0, (2 * gap + 1e-30).abs_upper())
        for sign, end in ((1, arb.pos_inf()), (-1, arb.neg_inf())):
            if exponents[0] == 60 and sign * (third - second) > 0.999 * sign * (second - first) > 1:
                return end
        return NAN
    return NAN


def series(term: Callable[[int], arb], first: int) -> arb:
    """An infinite sum whose terms die away at least geometrically."""
    total = size = ZERO
    negligible = 0
    for k in range(first, first + 1500):
        value = term(k)
        total, size = total + value, size + abs(value)
        negligible = negligible + 1 if abs(value) < 1e-24 * size else 0
        if negligible == 12:
            return total + arb(0, (1e-20 * size).abs_upper())
    return NAN
