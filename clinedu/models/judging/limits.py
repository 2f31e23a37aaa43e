"""Limits in probability and in distribution, on a sample far too large to draw.

A huge sample is a few values, each with a count. The counts have their expected sizes, plus normal noise in just
those directions that the statistic's sums can feel. The largest and smallest values are drawn exactly.
"""

from typing import Any

import numpy as np
from scipy.special import ndtri

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node, fn, mul
from clinedu.models.judging.findings import Measure, worst
from clinedu.models.judging.laws import compared_with_law
from clinedu.models.reading.claims import Claim
from clinedu.models.specification import Unsupported
from clinedu.models.values.anchor import Anchor
from clinedu.models.values.arrays import Array
from clinedu.models.values.coordinates import support_conditions
from clinedu.models.values.drawing import quantile, with_data
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.frame import TOP
from clinedu.models.values.samples import (
    COPIES,
    Effort,
    Sample,
    Unreliable,
    sample_of,
    scope_of,
    shifted_points,
    with_ancestors,
)

SIZE = 1e6
_ROUTE = "samples of a million and more"


class _Population:
    """Values for one observation, with their chances, in independent copies."""

    def __init__(self, claim: Claim, place: Evidence, effort: Effort) -> None:
        spec, self.place = claim.spec, place
        self.statistic = tree.rebuilt(claim.left, _through_logs)
        calls = tree.holds(claim.left, "call")
        used = spec.ancestry(spec.random_in(tree.add(claim.left, *map(tree.sym, spec.observed if calls else ()))))
        self.names = [name for name in used if spec.axes(name)]
        self.size = _require_plain_sample(claim, used)
        is_support = calls and bool(support_conditions(place.theory.root))
        self.has_extremes = is_support or tree.holds(spec.expanded(claim.left), "most", "least")
        if self.has_extremes and (self.names[1:] or spec.variables[self.names[0]].discrete):
            raise Unsupported("it has the extremes of a sample that is discrete, or has several variables")
        entries = with_ancestors({(name, (1,)) for name in self.names}, place)
        fixed = {entry: place.values[entry[0]] for entry in entries if not entry[1]}
        self.sample = sample_of(place, entries, fixed, effort._replace(most=3000))
        copies = self.sample.copies
        self.values = {name: self.sample.values[name][0].reshape(copies, -1).T for name in self.names}
        weights = self.sample.weights.reshape(copies, -1).T
        self.chances = weights / weights.sum(axis=0)
        self.directions = self._directions(calls)

    def frame(self, n: float, copy: np.ndarray, noise: Any = 0.0, ends: np.ndarray | None = None) -> Evidence:
        """Samples of n, one for each entry of `copy`. `ends` are the probabilities of their extreme values."""
        place, chances = self.place, self.chances[:, copy]
        values, counts = (
            {name: value[:, copy] for name, value in self.values.items()},
            chances * (n + np.sqrt(n) * noise),
        )
        if self.has_extremes:
            name = self.names[0]
            gaps = -np.log(np.full((2, len(copy)), 0.5) if ends is None else ends) / n
            low, high = (quantile(place, name, u, scope_of((name, (1,)), place)) for u in (gaps[0], 1 - gaps[1]))
            values[name] = np.vstack([np.clip(values[name], low, high), low, high])
            counts = np.vstack([counts, np.full((2, len(copy)), 1e-9)])
        kept = {k: v for k, v in place.values.items() if k not in place.spec.lines or not place.spec.axes(k)}
        frame = Evidence(
            place.spec, {**kept, **values, self.size: np.array([float(len(counts))])}, place.work, place.theory
        )
        frame = with_data(frame) if tree.holds(self.statistic, "call") else frame
        frame = frame.varied({self.size: np.array([n])})
        frame.counts = counts
        return frame

    def _directions(self, calls: bool) -> np.ndarray:
        """Uncorrelated functions of one observation, with variance 1, that span all that is summed."""
        frame, spec = self.frame(SIZE, np.arange(self.sample.copies)), self.place.spec
        rows, found = len(self.chances), []
        for part in tree.walk(spec.expanded(self.statistic)):
            if part.op in ("sum", "prod"):
                found.append(frame.terms(part, TOP, frame.log if part.op == "prod" else frame.value, 0.0)[1])
        if calls and not self.has_extremes:
            coordinates, unit = frame.theory.coordinates, frame.theory.root.inner[0]
            series = Node("sum", (unit.density, tree.ONE, tree.sym(self.size)), unit.axes[0])
            z = coordinates.of(frame)
            for step in 1e-4 * np.eye(len(z)):
                moved = [coordinates.values(z + sign * step[:, None], frame) for sign in (1, -1)]
                up, down = (at.terms(series, TOP, at.log, 0.0)[1] for at in moved)
                found.append((up - down) / 2e-4)
        directions: list[np.ndarray] = []
        for values in (np.where(self.chances > 0, value[:rows], 0) for value in found):
            self.sample.mean(values.T.ravel())  # the limit needs a finite mean
            size = np.sqrt((self.chances * values**2).sum(axis=0))
            for earlier in (np.ones_like(self.chances), *directions):
                values = values - earlier * (self.chances * earlier * values).sum(axis=0)
            left = np.sqrt((self.chances * values**2).sum(axis=0))
            if (left > 1e-5 * size).all():
                directions.append(values / left)
        return np.array(directions).reshape(len(directions), *self.chances.shape)

    def at(self, n: float, z: np.ndarray, ends: np.ndarray | None = None) -> np.ndarray:
        """The statistic for each column of normal values `z`, which has the same number of columns for each copy."""
        copy = np.arange(self.sample.copies).repeat(z.shape[1] // self.sample.copies)
        found = []
        for part in np.array_split(np.arange(len(copy)), len(copy) * len(self.chances) // 100_000 + 1):
            noise = np.einsum("rkb,rb->kb", self.directions[:, :, copy[part]], z[:, part])
            value = self.frame(n, copy[part], noise, None if ends is None else ends[:, part]).value(self.statistic)
            if isinstance(value, Array):
                raise Unsupported("it is the limit of a vector")
            found.append(value + 0 * part)
        return np.concatenate(found)

    def linear(self, n: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each copy: the statistic without noise, its standard deviation, and how far it is from linear."""
        r, copies = len(self.directions), self.sample.copies
        steps = np.c_[np.zeros(r), np.eye(r), -np.eye(r), np.ones(r)]
        values = self.at(n, np.tile(steps, copies)).reshape(copies, -1).T
        centre, up, down, all_up = values[0], values[1 : r + 1], values[r + 1 : -1], values[-1]
        slopes = (up - down) / 2
        bend = np.abs((up + down) / 2 - centre).sum(axis=0) + np.abs(all_up - centre - slopes.sum(axis=0))
        return centre, np.sqrt(np.square(slopes).sum(axis=0)), bend


def _through_logs(node: Node) -> Node:
    """A root of a product would overflow."""
    if node.op == "pow" and node.args[0].op == "prod":
        return fn("exp", mul(node.args[1], fn("log", node.args[0])))
    return node


def _require_plain_sample(claim: Claim, used: list[str]) -> str:
    """The name of the sample's size."""
    spec = claim.spec
    whole = spec.expanded(claim.left)
    ends = {spec.ranges[axis] for name in used for axis in spec.axes(name)}
    if len(ends) != 1 or min(ends).op != "sym" or any(len(spec.axes(name)) > 1 for name in used):
        raise Unsupported("a limit is tested only for one sample of n independent observations")
    size = ends.pop().text
    inputs = tree.add(whole, *(tree.sym(other) for name in used for other in spec.variables[name].names))
    if tree.holds(claim.left, "call"):
        inputs = tree.add(inputs, *(spec.expanded(tree.sym(name)) for name in spec.observed))
    if any(spec.axes(name) for name in spec.listed(inputs) - set(spec.variables)):
        raise Unsupported("the limit depends on how the covariates grow, which the model does not say")
    members = (spec.find(name) for name in tree.free_names(whole))
    is_single = any(place.isdigit() or place == size for found in members if found for place in found[1].values())
    sums = [part for part in tree.walk(whole) if part.op in tree.OVER_AN_INDEX]
    is_partial = any(
        part.args[1:3] != (tree.ONE, tree.sym(size))
        or tree.free_indices(part)
        or part.text in tree.free_names(part.args[0])
        for part in sums
    )
    if is_single or is_partial or claim.points or any(size in spec.variables[name].names for name in used):
        raise Unsupported("a limit is tested only for a function of whole sums, extremes and estimates")
    if tree.holds(whole, "stat") or size in tree.free_names(claim.right):
        raise Unsupported("a limit cannot have a moment on its left, or the sample size on its right")
    if claim.right.op == "law" and any(not spec.axes(name) for name in used):
        raise Unsupported("the observations share a random variable, so they are not independent")
    return size


def limit_measure(claim: Claim, place: Evidence, effort: Effort) -> Measure:
    """One place's evidence on a limit."""
    rung = effort.seed % 3
    anchor = Anchor(place, effort._replace(points=13))
    values = [anchor.value(arg) for arg in (claim.right.args if claim.right.op == "law" else [claim.right])]
    if any(isinstance(value, Array) for value in values):
        raise Unsupported("it is the limit of a vector")
    said = [np.mean(value) for value in values]
    slack = max(float(np.std(value) / np.abs(np.mean(value) or 1)) for value in values)
    population = _Population(claim, place, effort._replace(points=(7, 10, 12)[rung]))
    if claim.right.op != "law":
        return _to_a_constant(population, said[0], slack)
    if not population.has_extremes:
        population.sample.mean(np.square(population.directions).sum(axis=0).T.ravel())  # and a finite variance
        first, second = population.linear(SIZE), population.linear(4 * SIZE)
        if claim.right.text == "Normal" and (first[2] <= 0.05 * first[1]).all():
            return _to_a_normal(first, second, said, slack)
    return _to_a_law(claim, _Population(claim, place, effort._replace(points=6)), said, (7, 9, 10)[rung], effort.seed)


def _to_a_constant(population: _Population, said: float, slack: float) -> Measure:
    (near, spread_near, _), (far, spread, bend) = population.linear(SIZE), population.linear(1e3 * SIZE)
    if population.has_extremes:
        copies, r = population.sample.copies, len(population.directions)
        spread = spread + np.abs(population.at(1e3 * SIZE, np.zeros((r, copies)), np.full((2, copies), 0.1)) - far)
    scale = max(abs(said), abs(far.mean())) if said else 1.0
    if (spread + bend).mean() > 0.02 * scale:
        if spread.mean() < 0.8 * spread_near.mean():
            raise Unreliable
        return Measure(1.0, 1e-3, "it keeps varying from sample to sample, however large they are", _ROUTE)
    drift = np.abs(far - near).mean()
    _, gap, error, reach = worst(
        (far - said)[None] / scale,
        2e-4 + slack + (drift if abs(far.mean() - said) < abs(near.mean() - said) else 0) / scale,
    )
    return Measure(gap, error, f"it settles at {far.mean():.4g}, and not at {said:.4g}", _ROUTE, reach=reach)


def _to_a_normal(
    first: tuple[np.ndarray, ...], second: tuple[np.ndarray, ...], said: list[float], slack: float
) -> Measure:
    """The statistic is its limit, plus √n times any error in its centring, which must be nil."""
    (centre, deviation, _), (later_centre, later_deviation, _) = first, second
    if not said[1] > 0:
        raise Unreliable
    scale = np.sqrt(said[1])
    variance, change = later_deviation**2, np.abs(np.log(later_deviation / deviation)).mean()
    if 0.005 < change < 0.1:
        raise Unreliable
    gaps = np.array([
        (variance - said[1]) / max(said[1], variance.mean()),
        (2 * centre - later_centre - said[0]) / scale / 3,
        (later_centre - centre) / np.sqrt(SIZE) / max(scale, later_deviation.mean()),
    ])  # fmt: skip
    row, gap, error, reach = worst(gaps, 6e-4 + slack)
    says = [
        f"its variance tends to {variance.mean():.4g}, and not to {said[1]:.4g}",
        f"its mean tends to {np.mean(2 * centre - later_centre):.3g}, and not to {said[0]:.3g}",
        "it is not centred on its limit, so it drifts away as n grows",
    ]
    if change >= 0.1:
        says[0] = f"its variance {'grows without limit' if later_deviation.mean() > deviation.mean() else 'tends to 0'}"
    return Measure(gap, error, says[row], _ROUTE, reach=reach)


def _to_a_law(claim: Claim, population: _Population, said: list[float], points: int, seed: int) -> Measure:
    r = len(population.directions)
    u = shifted_points(r + 2, points, np.random.default_rng(seed))
    draws = Sample(claim.spec, {}, population.place.work, population.place.theory)
    draws.weights, draws.extreme, draws.exact = np.ones(COPIES * 2**points), np.zeros(u.shape[1], dtype=bool), False
    arguments = [np.array([value]) for value in said]
    ends, z = (u[:2], ndtri(u[2:])) if population.has_extremes else (u[r:], ndtri(u[:r]))
    sizes = (SIZE / 10, SIZE * 10) if population.has_extremes else (SIZE / 25, SIZE / 4)
    near, far = (compared_with_law(population.at(n, z, ends), claim.right, arguments, draws) for n in sizes)
    # A gap that is still closing may close altogether.
    error = far.error + 5e-4 + max(0.0, near.gap - far.gap) * (2 if far.gap > 0.01 else 0)
    return far._replace(error=error, route=_ROUTE, says=f"in a large sample {far.says}")
