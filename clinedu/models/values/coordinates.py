"""Parameters as free coordinates, so that an optimiser cannot leave the values that the model allows."""

from collections.abc import Collection, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import INFINITY, Node, relation
from clinedu.models.algebra import MINUS_INFINITY, Facts, bound_on, conjuncts, folded
from clinedu.models.likelihood import Block, across
from clinedu.models.specification import Specification
from clinedu.models.values.arrays import Array
from clinedu.models.values.frame import Frame, rows_of


class Limits(NamedTuple):
    """A parameter's bounds, in terms of the data and of earlier parameters. They are `reached` if data set them."""

    name: str
    lows: list[Node]
    highs: list[Node]
    reached: bool


def support_conditions(root: Block) -> list[tuple[Node, Node, tuple[str, ...]]]:
    """Each condition that data put on the parameters, with the rows that it is for and their indices."""
    return [
        (condition, tree.all_of(*group.when, tree.ONE), block.axes)
        for block in root.walk()
        for group in block.groups
        for condition in group.support
    ]


class Coordinates:
    """A bound that data set, such as θ ≥ max X, is met at a coordinate of 0. Any other is met only at infinity."""

    def __init__(self, spec: Specification, names: Sequence[str], root: Block | None) -> None:
        self.spec, self.limits = spec, list[Limits]()
        facts = Facts([*spec.conditions, *(law.within(tree.sym(name)) for name, law in spec.variables.items())])
        self.others = [condition for condition in spec.conditions if spec.listed(condition) & set(names)]
        hidden = set(spec.variables) - set(spec.observed)
        supports = [entry for entry in (support_conditions(root) if root else []) if not spec.listed(entry[0]) & hidden]
        for name in reversed(names):
            ends: dict[int, list[Node]] = {1: [], -1: []}
            entries = [(condition, tree.ONE, tuple(sorted(tree.free_indices(condition)))) for condition in self.others]
            reached = False
            for entry in [*entries, *supports]:
                condition, rows, axes = entry
                bound = bound_on(name, condition, facts) if name in tree.free_names(condition) else None
                if bound is None or not self._is_earlier(bound.limit, names[: names.index(name)], names):
                    continue
                limit = folded(Node("if", (rows, bound.limit, MINUS_INFINITY if bound.side > 0 else INFINITY)))
                outer = [axis for axis in axes if axis in spec.ranges and axis not in spec.axes(name)]
                ends[bound.side].append(across("most" if bound.side > 0 else "least", limit, outer, spec))
                reached |= entry in supports
                self.others = [other for other in self.others if other != condition]
            pairs = (folded(relation("<", low, high)) for low in ends[1] for high in ends[-1])
            implied = [c for pair in pairs for c in conjuncts(pair) if spec.listed(c) & set(names)]
            self.others += [condition for condition in implied if not spec.random_in(condition)]
            self.limits.insert(0, Limits(name, ends[1], ends[-1], reached))

    def _is_earlier(self, limit: Node, earlier: Collection[str], names: Collection[str]) -> bool:
        return self.spec.listed(limit) & set(names) <= set(earlier)

    def shape(self, name: str, frame: Frame) -> tuple[int, ...]:
        """How a parameter's values are laid out."""
        return tuple(map(frame.whole, self.spec.shapes[name])) if name in self.spec.shapes else frame.extent(name)

    def _ends(self, limits: Limits, frame: Frame) -> tuple[Any, Any]:
        lows = [frame.for_each(limits.name, node) for node in limits.lows]
        highs = [frame.for_each(limits.name, node) for node in limits.highs]
        return reduce(np.maximum, lows) if lows else None, reduce(np.minimum, highs) if highs else None

    def values(self, z: np.ndarray, frame: Frame) -> Frame:
        """The frame with its parameters at these coordinates, which have a row for each and the batch last."""
        start = 0
        for limits in self.limits:
            shape = self.shape(limits.name, frame)
            own = z[start : start + int(np.prod(shape))].reshape(*shape, -1)
            start += int(np.prod(shape))
            low, high = self._ends(limits, frame)
            if low is not None and high is not None:
                share = 1e-13 + (1 - 2e-13) * np.sin(own) ** 2 if limits.reached else expit(own)
                own = low + (high - low) * share
            elif low is not None or high is not None:
                end = high if low is None else low
                gap = own**2 + 1e-13 * np.abs(end) if limits.reached else np.exp(own)
                own = end - gap if low is None else end + gap
            frame = frame.varied(
                {limits.name: Array(np.moveaxis(own, -1, 0)) if limits.name in self.spec.shapes else own}
            )
        return frame

    def of(self, frame: Frame) -> np.ndarray:
        """The coordinates of a frame's parameters."""
        rows = []
        for limits in self.limits:
            value, (low, high) = frame.values[limits.name], self._ends(limits, frame)
            value = np.moveaxis(value.data, 0, -1) if isinstance(value, Array) else value
            if low is not None and high is not None:
                share = (value - low) / (high - low)
                value = np.arcsin(np.sqrt(share)) if limits.reached else logit(share)
            elif low is not None or high is not None:
                gap = high - value if low is None else value - low
                value = np.sqrt(gap) if limits.reached else np.log(gap)
            rows.append(np.broadcast_to(value, (*value.shape[:-1], frame.batch)).reshape(-1, frame.batch))
        return np.concatenate(rows)

    def flat(self, frame: Frame) -> np.ndarray:
        """A frame's parameters, with a row for each."""
        return np.concatenate([rows_of(frame.values[limits.name], frame.batch) for limits in self.limits])

    def placed(self, flat: np.ndarray, frame: Frame) -> Frame:
        """The frame with these parameters, which are laid out as `flat` gives them."""
        shapes = [self.shape(limits.name, frame) for limits in self.limits]
        parts = np.split(flat, np.cumsum([int(np.prod(shape)) for shape in shapes])[:-1])
        values = {
            limits.name: part.reshape(*shape, -1)
            for limits, part, shape in zip(self.limits, parts, shapes, strict=True)
        }
        return frame.varied(
            {n: Array(np.moveaxis(v, -1, 0)) if n in self.spec.shapes else v for n, v in values.items()}
        )

    def allows(self, frame: Frame) -> np.ndarray:
        """Whether the conditions that are not built into the coordinates hold."""
        return reduce(np.logical_and, map(frame.holds, self.others), np.ones(1, dtype=bool))
