"""Values of random variables, from uniform numbers through each law's quantile function."""

from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np
from scipy.special import ndtri

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.models.algebra import complement
from clinedu.models.distributions import POINT, Distribution
from clinedu.models.values import arrays, quadrature
from clinedu.models.values.arrays import Array
from clinedu.models.values.frame import TOP, Frame, Scope, batch_of, chosen

F = TypeVar("F", bound=Frame)
LONGEST_SUPPORT = 1_000_000


def shape_key(name: str) -> str:
    """Where a frame keeps the standard values, and their chances, of a law that is given only by its moments."""
    return f"@{name}"


def at_point(scope: Scope, x: Any) -> Scope:
    """The scope in which a law's formulas are taken at x."""
    return scope._replace(bound={**scope.bound, POINT.text: x})


def quantile(frame: Frame, name: str, u: np.ndarray, scope: Scope = TOP) -> Any:
    """A variable's values at these probabilities. For a vector, the last axis of `u` runs along it."""
    law = frame.spec.variables[name]
    if law.vector or law.name == "moments":
        return _from_moments(frame, name, u, scope)
    return law_quantile(frame, law, u, scope)


def law_quantile(frame: Frame, law: Distribution, u: np.ndarray, scope: Scope = TOP) -> np.ndarray:
    """The quantiles of a law of one variable."""
    if law.quantile is not None:
        return frame.value(law.quantile, at_point(scope, u)) + 0 * u
    low = frame.value(law.low, scope)
    is_lifetime = law.name in ("hazard", "survival")
    probe = frame.log(
        law.args[0] if is_lifetime else law.density, at_point(scope, np.where(np.isfinite(low), low, 0) + 1.0)
    )
    shape = np.broadcast_shapes(np.shape(probe), np.shape(low), np.shape(frame.value(law.high, scope)))
    if law.discrete:
        return _bisected(frame, law, u, scope) if np.prod(shape) > 1 else _looked_up(frame, law, u, scope)
    if np.prod(shape) == 1:
        return _inverted(frame, law, u, scope, 3001)
    u = np.broadcast_to(u, np.broadcast_shapes(u.shape, shape))
    if np.prod(shape) * 400 < 2e6:
        return _inverted(frame, law, u, scope, 401)
    step = max(1, int(2e6 / 400 / np.prod(shape[:-1])))
    if shape[-1] == 1:
        raise LimitReached("a law of its own, with arguments that vary, is drawn from at most 5,000 times at once")
    parts = [slice(start, start + step) for start in range(0, shape[-1], step)]
    return np.concatenate([_inverted(frame.taken(part), law, u[..., part], scope, 401) for part in parts], axis=-1)


def _from_moments(frame: Frame, name: str, u: np.ndarray, scope: Scope) -> Any:
    law = frame.spec.variables[name]
    mean, variance = (frame.value(arg, scope) for arg in law.args)
    if law.name == "moments":
        values, chances = frame.values[shape_key(name)][..., 0]
        z = values[np.minimum(np.searchsorted(np.cumsum(chances), u), len(values) - 1)]
    else:
        z = ndtri(u)
    if not law.vector:
        return mean + np.sqrt(variance) * z
    sizes, axes = np.linalg.eigh(arrays.covariance(variance, u.shape[-1]))
    root = axes * np.sqrt(np.where(sizes > -1e-9, np.maximum(sizes, 0), np.nan))[..., None, :]
    return arrays.plus(Array((root @ axes.mT) @ z[..., None]), mean)


def masses(frame: Frame, law: Distribution, scope: Scope) -> tuple[np.ndarray, np.ndarray]:
    """The values of a discrete law along a new axis, as far as any has a chance, and the log of each one's mass."""
    series = Node("sum", (law.density, law.low, law.high), POINT.text)
    return frame.terms(series, scope, frame.log, -np.inf)


def _looked_up(frame: Frame, law: Distribution, u: np.ndarray, scope: Scope) -> np.ndarray:
    low, high = (float(np.ravel(frame.value(end, scope))[0]) for end in (law.low, law.high))
    count = 64
    while True:
        values = low + np.arange(min(count, high - low + 1))
        logs = frame.log(law.density, at_point(scope, scope.axis(values)))
        below = np.cumsum(np.exp(np.broadcast_to(np.ravel(logs), values.shape)))
        if len(values) < count or not below[-1] < min(u.max(), 1 - 1e-11) or count > LONGEST_SUPPORT:
            break
        count *= 8
    places = np.searchsorted(below, u * min(1, below[-1] + 1e-10))
    return np.where(u <= below[-1] + 1e-6, values[np.minimum(places, len(values) - 1)], np.nan)


def _bisected(frame: Frame, law: Distribution, u: np.ndarray, scope: Scope) -> np.ndarray:
    """The least value at which the distribution function reaches u, by doubling a step and then halving it."""
    low, high = frame.value(law.low, scope), frame.value(law.high, scope)

    def reaches(x: np.ndarray) -> np.ndarray:
        return (x >= high) | ~(frame.value(law.cdf, at_point(scope, np.minimum(x, high))) < u)

    below, step = low - 1 + 0 * u, 1.0
    while not (reached := reaches(below + step)).all():
        if step > 1e15:
            return np.full(reached.shape, np.nan)
        below, step = np.where(reached, below, below + step), 2 * step
    while step > 1:
        step /= 2
        below = np.where(reaches(below + step), below, below + step)
    return below + 1 + 0 * reached


def _inverted(frame: Frame, law: Distribution, u: np.ndarray, scope: Scope, count: int) -> np.ndarray:
    """By a table of the log odds of the distribution function, which is nearly straight in both tails."""
    low, high = frame.value(law.low, scope), frame.value(law.high, scope)
    grid = scope.axis(np.linspace(-4, 4, count))
    centre, width = np.zeros(1), np.ones(1)
    if law.name not in ("hazard", "survival"):
        centre, width = frame.nodes(Node("int", (law.density, law.low, law.high), POINT.text), scope, frame.log)[3:]
    s = centre + width * np.sinh(grid)
    x, log_slope = quadrature.mapped(s, low, high)
    inner = scope.binding(POINT.text, x)
    if law.name in ("hazard", "survival"):
        is_closed = not tree.holds(law.cdf, "int")
        formula = frame.value(complement(law.cdf) if is_closed else law.args[0], inner)
        if not is_closed:
            formula = np.exp(-_running(np.nan_to_num(formula * np.exp(log_slope)) * width * np.cosh(grid), count))
        odds = np.log1p(-formula) - np.log(formula) + 0 * x
    else:
        heights = np.exp(frame.log(law.density, inner) + log_slope) * width * np.cosh(grid)
        heights = np.where(np.isfinite(heights) & (x > low) & (x < high), heights, 0)
        below, above = _running(heights, count), _running(heights[::-1], count)[::-1]
        odds = np.where(np.abs(below[-1] - 1) < 5e-3, np.log(below) - np.log(above), np.nan)
    frame.work.spend(40 * odds.size + 30 * u.size)
    has_jump = tree.holds(law.density, "rel")  # across which the table is only of first order
    frame.work.admit((2e-3 if has_jump else 3e-5) if count > 1000 else (1e-2 if has_jump else 4e-4))
    target, s = np.log(u) - np.log1p(-u), np.broadcast_to(s, odds.shape)
    if np.isnan(odds[count // 2]).any():
        return np.full(np.broadcast_shapes(u.shape, odds.shape[1:]), np.nan)
    odds = np.fmax.accumulate(np.clip(np.nan_to_num(odds, nan=-60), -60, 60), axis=0)
    # Each column's table is moved clear of the one before, so that one interpolation serves them all.
    shifts = 200.0 * np.arange(odds[0].size).reshape(odds.shape[1:])
    found = np.interp(target + shifts, np.moveaxis(odds + shifts, 0, -1).ravel(), np.moveaxis(s, 0, -1).ravel())
    return quadrature.mapped(found, low, high)[0]


def _running(heights: np.ndarray, count: int) -> np.ndarray:
    """The integral up to each point of the grid, by the trapezium rule with its first correction."""
    plain = np.cumsum(heights, axis=0) - (heights + heights[0]) / 2
    return np.maximum(plain - np.gradient(heights, axis=0) / 12, plain / 2) * 8 / (count - 1)


def drawn(frame: F, count: int, rng: np.random.Generator, names: Collection[str] | None = None) -> F:
    """The frame with `count` independent draws of these variables, or of all, and of whatever is observed."""
    spec = frame.spec
    for name in spec.variables if names is None else spec.ancestry(names):
        shape = (count, frame.whole(spec.shapes[name][0])) if name in spec.shapes else (*frame.extent(name), count)
        frame = frame.varied({name: quantile(frame, name, np.maximum(rng.random(shape), 1e-13), frame.over(name))})
    return frame if names is not None else with_data(frame)


def with_data(frame: F) -> F:
    """The frame with its observed quantities stored, so that they stay as they are when a parameter is varied."""
    spec = frame.spec
    defined = [name for name in spec.observed if name in spec.definitions and name not in frame.values]
    return frame.varied({name: frame.for_each(name, spec.definitions[name]) for name in defined})


def shuffled(value: Any, rng: np.random.Generator) -> Any:
    """A value with its batch in another order."""
    return chosen(value, rng.permutation(batch_of(value)))
