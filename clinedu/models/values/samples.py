"""Weighted points that stand for the joint law of some variables, perhaps given the values of others.

Discrete variables are enumerated. Otherwise the points are Sobol's, in several randomly shifted copies whose spread
shows the error. Points may be tilted towards the tails, and weighted back, so that heavy tails are integrated too.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node, sym
from clinedu.models.specification import Unsupported
from clinedu.models.values import arrays
from clinedu.models.values.arrays import Array
from clinedu.models.values.drawing import at_point, masses, quantile, shape_key
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.frame import MOST_AT_ONCE, TOP, Frame, Scope, TooLarge

COPIES = 8
MOST_DIMENSIONS = 400
_TILTS = {1: 2.2, 2: 1.7, 3: 1.45, 4: 1.3, 5: 1.22, 6: 1.18, 7: 1.14, 8: 1.12}
_JITTER = np.resize([1.0, -1.0], COPIES)
Entry = tuple[str, tuple[int, ...]]
"""One variable, and the indices of one member of its family."""


class Unreliable(Exception):
    """These points cannot give this quantity: it may be infinite, or its condition too rare."""


class CannotCondition(Unsupported):
    """The points cannot be made to give a statistic one exact value."""


class Effort(NamedTuple):
    """Each copy has 2 to the power `points`. `tilt` is the share of the usual tilt, and `most` outcomes are listed."""

    points: int
    tilt: float
    most: int
    seed: int


def entries_in(node: Node, frame: Frame, scope: Scope = TOP) -> set[Entry]:
    """The members of families, and the other variables, on which a tree's value depends directly."""
    spec = frame.spec
    if node.op == "call" and node.text not in ("at", "density", "hazard"):
        return set().union(*(entries_in(member, frame) for name in spec.observed for member in members_of(name, frame)))
    if node[::2] == ("fn", "whole"):
        return entries_in(tree.add(*listed_given([node], frame)), frame)
    if node.op == "sym":
        name, places = spec.find(node.text) or ("", {})
        if name not in spec.variables and name not in spec.definitions:
            return set()
        indices = [frame.index(places.get(axis, axis), scope) for axis in spec.axes(name)]
        if name in spec.definitions:
            own = dict(zip(spec.axes(name), indices, strict=True))
            return entries_in(spec.definitions[name], frame, scope._replace(bound=own))
        columns = [column.ravel().astype(int).tolist() for column in np.broadcast_arrays(*indices)]
        rows, ends = set(zip(*columns, strict=True)) if indices else {()}, frame.extent(name)
        return {(name, row) for row in rows if all(0 < k <= end for k, end in zip(row, ends, strict=True))}
    if node.op in tree.OVER_AN_INDEX and node.text in tree.free_indices(node.args[0]):
        longest = max([frame.whole(end) for end in spec.ranges.values()], default=1)
        is_plain = not any(spec.random_in(end) or tree.free_names(end) & set(scope.bound) for end in node.args[1:3])
        low, high = map(frame.whole, node.args[1:3]) if is_plain else (1, longest)
        inner = scope.binding(node.text, scope.axis(np.arange(low, high + 1.0)))
        return entries_in(node.args[0], frame, inner).union(*(entries_in(arg, frame, scope) for arg in node.args[1:]))
    return set().union(*(entries_in(arg, frame, scope) for arg in node.args))


def members_of(name: str, frame: Frame) -> Iterator[Node]:
    """Each member of a family, or the name alone."""
    if max(frame.extent(name), default=0) > 9 and len(frame.extent(name)) > 1:
        raise Unsupported("a family with two indices has more than 9 values of one")
    for row in product(*(range(1, end + 1) for end in frame.extent(name))):
        yield tree.with_indices(sym(name), dict(zip(frame.spec.axes(name), map(str, row), strict=True)))


def scope_of(entry: Entry, frame: Frame) -> Scope:
    """The scope in which a law is that of this member of its family."""
    return Scope({axis: np.array([float(k)]) for axis, k in zip(frame.spec.axes(entry[0]), entry[1], strict=True)})


def with_ancestors(entries: set[Entry], frame: Frame) -> list[Entry]:
    """These entries and all on which they depend, parents first."""
    spec, found = frame.spec, set(entries)
    for name, law in reversed(spec.variables.items()):
        if spec.parents(name):
            uses = tree.add(*law.args, law.low, law.high, law.density)
            for entry in [entry for entry in found if entry[0] == name]:
                found |= entries_in(uses, frame, scope_of(entry, frame))
    return sorted(found, key=lambda entry: (list(spec.variables).index(entry[0]), entry[1]))


@cache
def _sobol(dimensions: int, points: int) -> np.ndarray:
    from scipy.stats import qmc  # slow to load, and needed only here

    return (qmc.Sobol(dimensions, scramble=False, bits=30).random_base2(points).T * 2**30).astype(np.int32)


def shifted_points(dimensions: int, points: int, rng: np.random.Generator, copies: int = COPIES) -> np.ndarray:
    """Sobol's points, with a row for each dimension, in copies that each have a random digital shift."""
    base = _sobol(16 if dimensions <= 16 else dimensions, points)[:dimensions, None]
    shifts = rng.integers(2**30, size=(dimensions, copies, 1), dtype=np.int32)
    return ((base ^ shifts).reshape(dimensions, -1) + 0.5) / 2**30


class Sample(Evidence):
    """The points are the batch. An `exact` sample lists every outcome, and has one copy."""

    weights: np.ndarray
    extreme: np.ndarray
    exact: bool

    @property
    def copies(self) -> int:
        """How many independent estimates it gives."""
        return 1 if self.exact else COPIES

    def weighted(self, factor: Any) -> "Sample":
        """The same points, with their weights multiplied by a factor, as by the indicator of an event."""
        other = self.varied({})
        other.weights, other._memo = self.weights * factor, self._memo
        return other

    def mean(self, values: Any, *, bounded: bool = False) -> np.ndarray:
        """Each copy's mean of some values, whose last axis is the points."""
        weights = self.weights.reshape(self.copies, -1)
        totals = weights.sum(axis=1)
        if not (totals > 0).all() or (not self.exact and (totals**2 < 20 * np.square(weights).sum(axis=1)).any()):
            raise Unreliable
        terms = np.where(self.weights > 0, values * self.weights, 0)
        lost = ~np.isfinite(terms)
        if lost.any():
            if (lost * self.weights).sum(axis=-1).max() > 1e-7 * totals.sum():
                raise Unreliable
            terms[lost] = 0
        self.work.spend(8 * terms.size)
        sizes = np.abs(terms)
        if not bounded:
            self._require_light_tail(sizes.reshape(-1, sizes.shape[-1]).max(axis=0))
        means = terms.reshape(*terms.shape[:-1], self.copies, -1).sum(axis=-1) / totals
        if self.exact:
            return means
        # One typical point is added and taken away in turn, so that an event that no point met is not called certain.
        count = np.count_nonzero(sizes, axis=-1)[..., None]
        typical = np.where(count, sizes.sum(axis=-1, keepdims=True) / np.maximum(count, 1), weights.mean())
        return means + _JITTER * typical / totals

    def _require_light_tail(self, sizes: np.ndarray) -> None:
        if sizes[self.extreme].sum() > (1e-5 if self.exact else 1e-3) * sizes.sum():
            raise Unreliable
        if self.exact:
            self.work.admit(sizes[self.extreme].sum() / (sizes.sum() or 1))
        elif np.count_nonzero(sizes) > 500:
            top = np.partition(sizes, -65)[-65:]
            if (
                np.log(top / top[0]).mean() > 0.62
            ):  # Hill's estimate of the tail's index, which is 1 if there is no mean
                raise Unreliable

    def groups(self, given: Sequence[Node]) -> np.ndarray:
        """A label for each point, which is shared within a copy by those at which the quantities agree."""
        labels = np.arange(self.copies).repeat(len(self.weights) // self.copies)
        for node in given:
            codes = np.unique(np.round(self.value(node) + 0 * labels, 10), return_inverse=True)[1]
            labels = np.unique(labels * (codes.max() + 1) + codes, return_inverse=True)[1]
        return labels

    def statistic(self, node: Node, scope: Scope) -> Any:
        """A moment within another, which has a value at each point."""
        if scope.bound:
            raise Unsupported("it has a moment inside a sum inside another moment")
        args, given = split_given(node, self)
        events = [part for part in given if tree.is_condition(part)]
        known = [part for part in given if part not in events]
        sample = self.weighted(self.value(tree.all_of(*events))) if events else self
        values = [self.value(arg) for arg in args]
        if not known:
            return spread(moment(node.text, values, sample), len(self.weights) // self.copies)
        if any(isinstance(value, Array) for value in values) or node.text in ("median", "quantile"):
            raise Unsupported("it has a conditional moment of a vector, or a conditional median, inside another moment")
        if not all(map(self.spec.is_discrete, known)):
            return _given_parents(self, node, known)
        labels = self.groups(known)
        self.work.admit(0 if self.exact else labels.max() / len(labels))  # small groups bias a variance

        def average(values: Any) -> np.ndarray:
            totals = np.bincount(labels, np.where(sample.weights > 0, values * sample.weights, 0))
            return (totals / np.bincount(labels, sample.weights))[labels]

        return _combined(node.text, values, average, lambda means: means)


def _given_parents(sample: Sample, node: Node, known: list[Node]) -> np.ndarray:
    """A moment at each point, given continuous variables, by Gauss's rule over the one variable that is left."""
    spec, args = sample.spec, node.args[:-1]
    fixed = set(with_ancestors(entries_in(tree.add(*known), sample), sample))
    left = [e for e in with_ancestors(entries_in(tree.add(*args), sample), sample) if e not in fixed]
    are_variables = all(part.op == "sym" and (spec.find(part.text) or [""])[0] in spec.variables for part in known)
    are_roots = are_variables and len(fixed) == len(known) == len(node.args[-1].args)
    if not are_roots or len(left) != 1 or tree.holds(tree.add(*args), "stat", "call", *tree.OVER_AN_INDEX):
        raise CannotCondition("it has a moment given a continuous statistic inside another moment")
    (name, row), law = left[0], spec.variables[left[0][0]]
    at = dict(zip(spec.axes(name), map(str, row), strict=True))
    member = tree.with_indices(sym(name), at)
    density, low, high = (tree.with_indices(part, at) for part in (law.density, law.low, law.high))

    def average(body: Node) -> Node:
        weighted = tree.mul(tree.substituted(body, {member.text: sym("@")}), density)
        return Node("sum" if law.discrete else "int", (weighted, low, high), "@")

    args = tuple(map(spec.expanded, args))
    means = [average(arg) for arg in args]
    if node.text in ("Var", "Cov"):
        means = [tree.minus(average(tree.mul(args[0], args[-1])), tree.mul(means[0], means[-1]))]
    elif node.text not in ("E", "P"):
        raise CannotCondition("it has such a moment given a continuous variable inside another moment")
    parts = np.array_split(np.arange(len(sample.weights)), len(sample.weights) // 4096 + 1)
    return np.concatenate([sample.taken(part).value(means[0]) + 0 * part for part in parts])


def split_given(node: Node, frame: Frame) -> tuple[Sequence[Node], list[Node]]:
    """What a moment acts on, and each thing that it is given, with a whole sample listed member by member."""
    if node.args[-1].op != "given":
        return node.args, []
    return node.args[:-1], listed_given(node.args[-1].args, frame)


def listed_given(given: Sequence[Node], frame: Frame) -> list[Node]:
    """Conditions one by one, and each member of a whole sample."""
    found: list[Node] = []
    for part in given:
        if part[::2] == ("fn", "whole"):
            found += members_of(part.args[0].text.removeprefix("@"), frame)
        else:
            found += listed_given(part.args, frame) if part.op == "and" else [part]
    return found


def spread(value: Any, count: int) -> Any:
    """Each copy's value, repeated for each of its points."""
    return Array(value.data.repeat(count, axis=0)) if isinstance(value, Array) else value.repeat(count, axis=-1)


def moment(kind: str, values: list[Any], sample: Sample) -> Any:
    """Each copy's E, P, Var, SD, Cov, Corr, median or quantile."""
    count = len(sample.weights) // sample.copies
    if kind in ("median", "quantile"):
        return _quantile(values[0] + 0 * sample.weights, np.ravel(values[1])[0] if values[1:] else 0.5, sample)
    if not any(isinstance(value, Array) for value in values):
        return _combined(
            kind, values, lambda v: sample.mean(v, bounded=kind == "P"), lambda means: spread(means, count)
        )

    def average(value: Any) -> Any:
        if not isinstance(value, Array):
            return sample.mean(value)
        if value.data[0].size * len(sample.weights) > 6e6:
            raise TooLarge("its matrices are too large")
        return Array(np.moveaxis(sample.mean(np.moveaxis(value.data, 0, -1)), -1, 0))

    if kind == "E":
        return average(values[0])
    if kind not in ("Var", "Cov"):
        raise Unsupported(f"it takes {kind} of a vector")
    centred = [arrays.plus(value, arrays.times(-1.0, spread(average(value), count))) for value in values]
    return average(arrays.times(centred[0], arrays.applied("transpose", [centred[-1]])))


def _combined(kind: str, values: list[Any], average: Any, at_points: Any) -> Any:
    if kind in ("E", "P"):
        return average(values[0])
    centred = [value - at_points(average(value)) for value in values]
    product = average(centred[0] * centred[-1])
    if kind == "Corr":
        return product / np.sqrt(average(centred[0] ** 2) * average(centred[1] ** 2))
    return np.sqrt(product) if kind == "SD" else product


def _quantile(values: np.ndarray, level: float, sample: Sample) -> np.ndarray:
    sample.mean(1.0 + 0 * values, bounded=True)
    found = []
    for x, weights in zip(values.reshape(sample.copies, -1), sample.weights.reshape(sample.copies, -1), strict=True):
        order = np.argsort(np.where(weights > 0, x, np.inf))[: np.count_nonzero(weights)]
        below = np.cumsum(weights[order]) / weights.sum()
        if sample.exact and np.abs(below - level).min() < 1e-9:
            raise Unreliable  # a whole interval of values would do
        middles = below - weights[order] / weights.sum() / 2
        found.append(x[order][np.searchsorted(below, level)] if sample.exact else np.interp(level, middles, x[order]))
    sample.work.spend(30 * values.size)
    sample.work.admit(0 if sample.exact else 1 / len(x))
    return np.array(found)


def sample_of(frame: Evidence, entries: list[Entry], fixed: Mapping[Entry, Any], effort: Effort) -> Sample:
    """Points for these entries. Those that are `fixed` have their value, and weigh each point by its density.

    An entry that is fixed at None is left for the caller to solve for.
    """
    spec = frame.spec
    outside = {*spec.variables, *spec.definitions}
    sample = Sample(spec, {k: v for k, v in frame.values.items() if k not in outside}, frame.work, frame.theory)
    laws = [spec.variables[name] for name, row in entries if (name, row) not in fixed]
    if all((law.discrete or law.name == "moments") and not law.vector for law in laws):
        try:
            return _enumerated(sample, entries, fixed, effort.most)
        except TooLarge:
            pass
    return _simulated(sample, entries, fixed, effort)


def placed(sample: Sample, entry: Entry, value: Any, count: int) -> Sample:
    """The sample with this entry's value at each point."""
    name, row = entry
    if not row:
        return sample.varied({name: value})
    family = sample.values.get(name)
    if family is None:
        if np.prod(sample.extent(name)) * count > 6e6:
            raise TooLarge("it has too many variables")
        family = np.full((*sample.extent(name), count), np.nan)
    family[tuple(k - 1 for k in row)] = value
    return sample.varied({name: family})


def log_density(sample: Frame, entry: Entry, value: Any) -> Any:
    """The log of an entry's density at a value, given its parents."""
    law, scope = sample.spec.variables[entry[0]], at_point(scope_of(entry, sample), value)
    if law.name == "moments":
        if sample.spec.parents(entry[0]):
            raise CannotCondition("it conditions on a variable that has no density")
        return 0.0
    return sample.log(law.density if law.vector else law.density_at(sym("@")), scope)


def _enumerated(sample: Sample, entries: list[Entry], fixed: Mapping[Entry, Any], most: int) -> Sample:
    logs, extreme = np.zeros(1), np.zeros(1, dtype=bool)
    for entry in entries:
        law, scope = sample.spec.variables[entry[0]], scope_of(entry, sample)
        if entry in fixed:
            if fixed[entry] is not None:
                logs = logs + log_density(sample, entry, fixed[entry])
                sample = placed(sample, entry, fixed[entry], len(logs))
            continue
        if law.name == "moments":
            chances = sample.values[shape_key(entry[0])][1]
            values, steps = quantile(sample, entry[0], np.cumsum(chances, axis=0) - chances / 2, scope), np.log(chances)
        else:
            values, steps = masses(sample, law, scope)
        if len(logs) * len(steps) > MOST_AT_ONCE:
            raise TooLarge("it has too many outcomes to list")
        joint = logs + steps
        if np.isnan(joint).any():
            raise TooLarge("a law has too long a tail to list")
        is_endless = law.discrete and bool(np.isinf(sample.value(law.high, scope)).any())
        floor = joint.max() - (33 if is_endless else 700)
        outcome, parent = np.nonzero(joint > floor)
        if len(parent) > most:
            raise TooLarge("it has too many outcomes to list")
        sample.work.spend(10 * joint.size + 3 * len(parent) * len(entries))
        values, logs = np.broadcast_to(values, joint.shape)[outcome, parent], joint[outcome, parent]
        extreme = extreme[parent] | (is_endless & (logs < floor + 5))
        families = {name: sample.values[name][..., parent] for name, row in entries if row and name in sample.values}
        sample = placed(sample.taken(parent).varied(families), entry, values, len(logs))
    sample.weights, sample.extreme, sample.exact = np.exp(logs - logs.max()), extreme, True
    return sample


def _simulated(sample: Sample, entries: list[Entry], fixed: Mapping[Entry, Any], effort: Effort) -> Sample:
    spec = sample.spec
    widths = {e: sample.whole(spec.shapes[e[0]][0]) if e[0] in spec.shapes else 1 for e in entries if e not in fixed}
    dimensions = sum(widths.values())
    if dimensions > MOST_DIMENSIONS:
        raise Unsupported(f"it involves more than {MOST_DIMENSIONS} random variables")
    count = COPIES * 2**effort.points
    if dimensions * count > 6e6:
        raise TooLarge("it has too many variables")
    u = shifted_points(dimensions, effort.points, np.random.default_rng(effort.seed))
    logs, sample.extreme, sample.exact = np.zeros(count), np.zeros(count, dtype=bool), False
    tilt = 1 + effort.tilt * (_TILTS.get(dimensions, 1 + 0.9 / dimensions) - 1)
    sample.work.spend(u.size * (16 if tilt > 1 else 4))
    if tilt > 1:
        z = tilt * ndtri(u)
        logs -= np.square(z).sum(axis=0) * (1 - 1 / tilt**2) / 2
        u, sample.extreme = ndtr(np.clip(z, -7.3, 7.3)), (np.abs(z) > 6).any(axis=0)
    used = 0
    for entry in entries:
        if entry not in fixed:
            own = u[used : used + widths[entry]].T if entry[0] in spec.shapes else u[used]
            used += widths[entry]
            sample = placed(sample, entry, quantile(sample, entry[0], own, scope_of(entry, sample)), count)
        elif fixed[entry] is not None:
            logs = logs + log_density(sample, entry, fixed[entry])
            sample = placed(sample, entry, fixed[entry], count)
    logs = np.where(np.isnan(logs) & sample.extreme, -np.inf, logs)
    sample.weights = np.exp(logs - logs.max())
    return sample
