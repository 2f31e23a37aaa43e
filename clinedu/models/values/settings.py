"""Plain, mild values of a model's sizes, constants and parameters that meet all its conditions."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node
from clinedu.models.algebra import Facts, bound_on
from clinedu.models.distributions import POINT
from clinedu.models.specification import Specification, Unsupported
from clinedu.models.values.arrays import Array
from clinedu.models.values.drawing import masses, shape_key
from clinedu.models.values.frame import Frame, Work

MOST_VALUES = 400
_TRIES = 150


class Interval(NamedTuple):
    """Where a name may lie, as far as bounds that are plain numbers say."""

    low: float = -np.inf
    high: float = np.inf


def interval_of(name: str, spec: Specification, conditions: Collection[Node], frame: Frame | None = None) -> Interval:
    """The bounds on a name that need no other value, or none that the `frame` lacks."""
    frame = frame or Frame(spec, {}, Work())
    low, high, facts = -np.inf, np.inf, Facts(conditions)
    for condition in conditions:
        bound = bound_on(name, condition, facts) if name in tree.free_names(condition) else None
        if bound and tree.free_names(bound.limit) <= set(frame.values) and not tree.free_indices(bound.limit):
            limit = float(np.ravel(frame.value(bound.closed(whole=name in spec.integers)))[0])
            low, high = (max(low, limit), high) if bound.side > 0 else (low, min(high, limit))
    return Interval(low, high)


def plain_numbers(interval: Interval, shape: tuple[int, ...], spread: float, rng: np.random.Generator) -> np.ndarray:
    """Numbers with few digits in an interval. The larger the `spread`, the nearer to its ends they may come."""
    unit: Any
    (low, high), u = interval, rng.uniform(-1, 1, shape)
    if np.isfinite(low) and np.isfinite(high):
        values, unit = low + (high - low) / (1 + np.exp(-1.3 * spread * u)), (high - low) / spread**2
    elif np.isfinite(low) or np.isfinite(high):
        unit = 1.5 * np.exp(0.8 * spread * u)
        values = low + unit if np.isfinite(low) else high - unit
    else:
        unit = 0.8 * np.exp(0.7 * spread * u)
        values = unit * rng.choice([-1, 1], shape, p=[0.35, 0.65])
    step = 10.0 ** (np.floor(np.log10(np.maximum(unit, 1e-9) * 0.99)) - 1)
    values = np.round(np.round(values / step) * step, 12)
    return np.where(np.isin(np.abs(values), (0, 0.5, 1, 2)), values + step, values)  # at these, slips vanish


class Settings:
    """Draws settings for one model. `least` is the smallest that a size may be."""

    def __init__(self, spec: Specification, least: int = 2) -> None:
        self.spec, self.least = spec, least
        self.names = sorted([*spec.constants, *spec.parameters], key=lambda name: name not in spec.sizes)
        self.equations = [condition for condition in spec.conditions if condition[::2] == ("rel", "=")]
        counted = [equation for equation in self.equations if tree.free_names(equation) <= spec.integers]
        bounds = [*spec.conditions, *(tree.relation(sign, *c.args) for c in counted for sign in ("<=", ">="))]
        with np.errstate(all="ignore"):
            self.intervals = {name: interval_of(name, spec, bounds) for name in self.names}

    def drawn(self, rng: np.random.Generator, work: Work, *, extra: int = 0, spread: float = 1) -> Frame:
        """One setting. Sizes are about `extra` more than the least that is allowed."""
        for attempt in range(_TRIES):
            frame = self.candidate(rng, work, extra + int(rng.integers(attempt // 6 + 1)), spread + attempt / 40)
            if self.allows(frame).all():
                return frame
        raise Unsupported("no values were found that meet all the conditions")

    def candidate(self, rng: np.random.Generator, work: Work, extra: int, spread: float) -> Frame:
        """Values that lie within the plain bounds, and may break any other condition."""
        spec, frame = self.spec, Frame(self.spec, {}, work)
        for name in self.names:
            frame.values[name] = self.values_of(name, frame, rng, extra, spread)
        for name in self.names:  # a family meets a condition one member at a time, since all seldom would at once
            conditions = [c for c in spec.conditions if spec.axes(name) and name in tree.free_names(c)]
            conditions = [c for c in conditions if tree.free_indices(c) == set(spec.axes(name))]
            for _ in range(12 if conditions else 0):
                met = frame.for_each(name, tree.all_of(*conditions)) == 1
                if met.all():
                    break
                frame = frame.varied(
                    {name: np.where(met, frame.values[name], self.values_of(name, frame, rng, 0, spread))}
                )
        for name, law in spec.variables.items():
            if law.name == "moments":
                frame.values[shape_key(name)] = _skewed(rng)
        return self._meeting_equations(frame.varied({})) if self.equations else frame.varied({})

    def values_of(self, name: str, frame: Frame, rng: np.random.Generator, extra: int, spread: float) -> Any:
        """A draw of one name, within its plain bounds."""
        spec, (low, high) = self.spec, self.intervals[name]
        shape = tuple(map(frame.whole, spec.shapes[name])) if name in spec.shapes else frame.extent(name)
        if np.prod(shape) > MOST_VALUES:
            raise Unsupported(f"{name} has more than {MOST_VALUES} values")
        if name in spec.shapes:
            entries = plain_numbers(Interval(), (1, *shape), 1, rng)
            if shape[0] == shape[1]:
                entries = entries / 2 + np.eye(shape[0]) * 1.5  # far from singular
            is_variance = any(
                law.vector and tree.sym(name) in tree.factors(law.args[1]) for law in spec.variables.values()
            )
            return Array(entries @ entries.mT if is_variance else entries)
        if name not in spec.integers:
            return plain_numbers(Interval(low, high), (*shape, 1), spread, rng)
        least = max(low, min(self.least, high))
        if name in spec.sizes:
            rows = [shape[0].text for shape in spec.shapes.values() if shape[1] != tree.ONE][:1]
            more = extra + 2 if name in rows else extra if name == spec.sizes[0] else rng.integers(min(extra, 2) + 1)
            return np.array([min(least + more, high)], dtype=float)
        return np.minimum(least + rng.integers(0, 3 + extra, (*shape, 1)), high).astype(float)

    def _meeting_equations(self, frame: Frame) -> Frame:
        """The constants moved until equations such as Σx = 0 hold, by Gauss and Newton's method."""
        used = set().union(*map(self.spec.listed, self.equations))
        names = [name for name in self.names if name in used and name not in (*self.spec.integers, *self.spec.shapes)]
        ends = np.cumsum([frame.values[name].size for name in names])
        if not names:
            return frame

        def at(x: np.ndarray) -> Frame:
            parts = zip(names, np.split(x, ends[:-1]), strict=True)
            return frame.varied({name: part.reshape(*frame.values[name].shape[:-1], -1) for name, part in parts})

        x = np.concatenate([frame.values[name].reshape(-1, 1) for name in names])
        for _ in range(12):
            moved = at(x + 1e-7 * np.eye(len(x), len(x) + 1, 1))
            gaps = np.array(
                [moved.value(tree.minus(*equation.args)) + np.zeros(len(x) + 1) for equation in self.equations]
            )
            if not np.isfinite(gaps).all():
                break
            x = x - np.linalg.pinv((gaps[:, 1:] - gaps[:, :1]) / 1e-7) @ gaps[:, :1]
        return at(x)

    def allows(self, frame: Frame) -> np.ndarray:
        """For each member of a batch, whether its values meet every condition."""
        allowed = np.ones(1, dtype=bool)
        for condition in self.spec.conditions:
            if condition in self.equations:
                condition = tree.relation("<", tree.fn("abs", tree.minus(*condition.args)), tree.num("1e-11"))
            allowed = allowed & frame.holds(condition)
            if not allowed.any():
                return allowed
        for name, law in self.spec.variables.items():
            if (law.own or law.name == "Categorical") and not self.spec.parents(name):
                allowed = allowed & is_proper(frame, name)
        return allowed


def total_chance(frame: Frame, name: str) -> np.ndarray:
    """What a variable's density adds up to, for each member of its family. It is NaN if it is ever negative."""
    law, scope = frame.spec.variables[name], frame.over(name)
    doubt = frame.work.doubt
    if law.discrete:
        total = np.exp(masses(frame, law, scope)[1]).sum(axis=0)
    else:
        nodes = frame.nodes(Node("int", (law.density, law.low, law.high), POINT.text), scope, frame.log)
        total = np.exp(nodes.log_size + nodes.log_weight).sum(axis=0)
    frame.work.doubt = doubt
    return np.atleast_1d(total)


def is_proper(frame: Frame, name: str) -> np.ndarray:
    """For each member of a batch, whether a variable's density adds up to one."""
    law, total = frame.spec.variables[name], total_chance(frame, name)
    has_corners = any(part.op == "rel" or part.text in ("abs", "min", "max") for part in tree.walk(law.density))
    close = np.abs(total - 1) < (1e-6 if law.discrete else 2e-2 if has_corners else 5e-4)
    return close.reshape(-1, close.shape[-1]).all(axis=0)


def _skewed(rng: np.random.Generator) -> np.ndarray:
    """Four values with mean 0 and variance 1, and their chances."""
    values, chances = np.sort(rng.exponential(size=4) + np.arange(4) ** 2 / 3), rng.dirichlet([8, 6, 4, 3])
    values = (values - chances @ values) * rng.choice([-1, 1])
    return np.array([values / np.sqrt(chances @ values**2), chances])[..., None]
