"""One setting, with one draw of the variables, at which moments and conditional moments are worked out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node
from clinedu.models.specification import Unsupported
from clinedu.models.values.arrays import Array
from clinedu.models.values.densities import density_at
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.frame import Scope
from clinedu.models.values.samples import (
    COPIES,
    CannotCondition,
    Effort,
    Entry,
    Sample,
    entries_in,
    log_density,
    moment,
    placed,
    sample_of,
    split_given,
    with_ancestors,
)


@dataclass
class Notes:
    """The `size` of what the last mean was taken of, and whether any sample was `simulated` or `listed`."""

    size: float = 1.0
    simulated: bool = False
    listed: bool = False


class Anchor(Evidence):
    """A moment's value has one entry for each copy of the points, so that the batch shows any formula's error."""

    jacobian = True
    """False only to test whether a wrong density is the one that leaves its Jacobian out."""

    def __init__(self, frame: Evidence, effort: Effort) -> None:
        super().__init__(frame.spec, frame.values, frame.work, frame.theory)
        self.effort, self.notes = effort, Notes()
        self._samples: dict[Any, Sample] = {}

    def varied(self, changes: Mapping[str, Any]) -> Self:
        other = super().varied(changes)
        if not set(changes).isdisjoint(self.spec.names):
            other._samples = {}
        return other

    def statistic(self, node: Node, scope: Scope) -> Any:
        if scope.bound:
            return self._for_each_term(node, scope)
        args, given = split_given(node, self)
        sample = self.sample(args, given, bounded=node.text in ("P", "median", "quantile"))
        values = [sample.value(arg) for arg in args]
        result = moment(node.text, values, sample)
        if node.text in ("E", "Cov"):
            sizes = [_size(value, sample, centred=node.text == "Cov") for value in values]
            self.notes.size = float(np.prod(sizes))
        return result

    def called(self, node: Node, scope: Scope) -> Any:
        if node.text not in ("density", "hazard"):
            return super().called(node, scope)
        if scope.bound and tree.mentions(node.args[0], next(iter(scope.bound))):
            return self._for_each_term(node, scope)
        subject, at = node.args[:2]
        density = density_at(node, self, scope, jacobian=self.jacobian)
        if node.text == "density":
            return density
        return density / self.value(Node("stat", (tree.relation(">", subject, at), *node.args[2:]), "P"), scope)

    def _for_each_term(self, node: Node, scope: Scope) -> np.ndarray:
        names = [name for name in scope.bound if tree.mentions(node, name)]
        grids = np.broadcast_arrays(*(scope.bound[name] for name in names))
        if grids[0].shape[-1] > 1:
            raise Unsupported("a sum or integral in it has a random limit")
        found = np.zeros((*grids[0].shape[:-1], COPIES))
        for place in np.ndindex(grids[0].shape[:-1]):
            value = self.varied({name: grid[place] for name, grid in zip(names, grids, strict=True)}).value(node)
            if isinstance(value, Array):
                raise Unsupported("it sums vectors or matrices over an index")
            found[place] = value
        return found

    def sample(self, targets: Sequence[Node], given: Sequence[Node], *, bounded: bool) -> Sample:
        """Points for some trees, given events, equations, and quantities that keep the value they have here."""
        events, equations = self._sorted(given)
        entries = with_ancestors(entries_in(tree.add(*targets, *given), self), self)
        fixed: dict[Entry, Any] = {}
        pivots: list[tuple[Node, Any, Entry]] = []
        for node, value in sorted(equations, key=lambda pair: self.spec.expanded(pair[0]).op != "sym"):
            node = self.spec.expanded(node)
            free = entries_in(node, self) - set(fixed)
            if free and node.op == "sym":
                fixed[free.pop()] = value
            elif free and self.spec.is_discrete(node):
                events.append(tree.relation("=", node, _literal(value)))
            elif free or any(pivot in entries_in(node, self) for _, _, pivot in pivots):
                pivots.append((node, value, self._pivot(free, entries, [earlier for earlier, _, _ in pivots])))
                fixed[pivots[-1][2]] = None
        effort = self.effort._replace(tilt=0) if bounded and not fixed else self.effort
        key = (tuple(entries), repr(fixed), repr(pivots), effort)
        if key not in self._samples:
            sample = sample_of(self, entries, fixed, effort)
            for node, value, pivot in pivots:
                sample = _solved_for(sample, node, value, pivot)
            if len(self._samples) > 2:  # each may take tens of megabytes
                self._samples.clear()
            self._samples[key] = sample
        sample = self._samples[key]
        sample = sample.varied({k: v for k, v in self.values.items() if not self.spec.find(k)})
        self.notes.simulated |= not sample.exact
        self.notes.listed |= sample.exact
        return sample.weighted(sample.value(tree.all_of(*events))) if events else sample

    def _sorted(self, given: Sequence[Node]) -> tuple[list[Node], list[tuple[Node, Any]]]:
        events, equations = [], []
        for part in given:
            random = [side for side in part.args if part.op == "rel" and entries_in(side, self)]
            if not tree.is_condition(part):
                equations.append((part, self.value(part)))
            elif part[::2] != ("rel", "=") or not random:
                events.append(part)
            elif len(random) == 1:
                equations.append((random[0], self.value(part.args[part.args[0] == random[0]])))
            else:
                equations.append((tree.minus(*part.args), np.zeros(1)))
        return events, equations

    def _pivot(self, free: set[Entry], entries: list[Entry], earlier: list[Node]) -> Entry:
        """A continuous variable that can be solved for, since nothing else that is drawn depends on it."""
        for entry in reversed(entries):
            law, others = self.spec.variables[entry[0]], set(entries) - {entry}
            is_smooth = entry in free and not (law.discrete or law.vector or law.name == "moments")
            if is_smooth and entry not in (*with_ancestors(others, self), *entries_in(tree.add(*earlier), self)):
                return entry
        raise CannotCondition("it is conditional on a statistic that cannot be held at one value")


def _literal(value: Any) -> Node:
    if isinstance(value, Array):
        raise CannotCondition("it is conditional on a vector that is not one of the model's variables")
    number = float(np.ravel(value)[0])
    return tree.neg(tree.num(repr(-number))) if number < 0 else tree.num(repr(number))


def _solved_for(sample: Sample, node: Node, value: Any, pivot: Entry) -> Sample:
    """The sample with one variable set so that a statistic, which must be linear in it, has a value."""
    count = len(sample.weights)
    heights = [placed(sample, pivot, np.full(count, x), count).value(node) for x in (0.3, 1.3, 7.3)]
    if isinstance(value, Array):
        raise CannotCondition("it is conditional on a vector that is not one of the model's variables")
    slope = heights[1] - heights[0]
    if not np.allclose(heights[2] - heights[0], 7 * slope, rtol=1e-6, atol=1e-6) or np.mean(slope == 0) > 0.001:
        raise CannotCondition("it is conditional on a statistic that cannot be held at one value")
    x = 0.3 + (value - heights[0]) / slope + np.zeros(count)
    sample = placed(sample, pivot, x, count)
    return sample.weighted(np.nan_to_num(np.exp(log_density(sample, pivot, x)) / np.abs(slope), posinf=0)).varied({})


def _size(value: Any, sample: Sample, *, centred: bool) -> float:
    """How large a quantity typically is, against which a claim that its mean is zero is judged."""
    rows = np.moveaxis(value.data, 0, -1) if isinstance(value, Array) else value + np.zeros(len(sample.weights))
    rows, shares = np.nan_to_num(rows, posinf=0, neginf=0), sample.weights / sample.weights.sum()
    rows = rows - (rows * shares).sum(axis=-1, keepdims=True) if centred else rows
    return float(np.max((np.abs(rows) * shares).sum(axis=-1)))
