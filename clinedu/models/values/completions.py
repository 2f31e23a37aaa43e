"""EM's E-step: the values that the hidden variables may have, weighted by their chances given the data."""

from typing import Any, NamedTuple

import numpy as np

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import ONE, Node, mul, sym
from clinedu.models.algebra import put
from clinedu.models.distributions import POINT
from clinedu.models.likelihood import Block, Case, across, guarded
from clinedu.models.specification import Specification, Unsupported
from clinedu.models.values.frame import Frame, Scope


class Completion(NamedTuple):
    """Completed observations along the axis of `scope`, each with its weight, and their complete-data density."""

    density: Node
    scope: Scope
    weights: np.ndarray


def expected_loglik(completions: list[Completion], frame: Frame) -> np.ndarray:
    """Q: the complete-data log-likelihood at the frame's parameters, averaged over the completions."""
    return sum(((part.weights * frame.log(part.density, part.scope)).sum(axis=0) for part in completions), np.zeros(1))


def completed(block: Block, frame: Frame, *, least: float = 1e-14) -> list[Completion]:
    """The completions of one data set, without those whose weight is below `least`."""
    spec = frame.spec
    if block.is_hidden and any(inner.is_hidden for outer in block.inner for inner in outer.walk()):
        raise Unsupported("hidden variables lie at two levels, for which there is no E-step here")
    shape = [frame.whole(spec.ranges[axis]) for axis in block.axes]
    rows = np.arange(int(np.prod(shape)))
    indices = dict(zip(block.axes, np.indices(shape).reshape(len(shape), len(rows)) + 1.0, strict=True))
    found: list[Any] = []
    for group in block.groups:
        for case in group.cases:
            applies = frame.value(tree.all_of(*group.when, *case.when, ONE), _scope(indices)) == 1
            kept = rows[np.broadcast_to(applies, (len(rows), 1))[:, 0]]
            if len(kept):
                found.append((case, *_nodes(block, case, frame, {k: v[kept] for k, v in indices.items()}, kept)))
    totals = np.full(len(rows), -np.inf)
    for _, _, owners, logs in found:
        np.logaddexp.at(totals, owners, logs)
    completions = []
    for case, bound, owners, logs in found:
        weights = np.exp(logs - totals[owners])
        kept = ~(weights < least)
        scope = _scope({name: values[kept] for name, values in bound.items()})
        if kept.any():
            density = put(_complete_density(block, spec, nested=block.is_hidden), case.values)
            completions.append(Completion(density, scope, weights[kept, None]))
    inner = [] if block.is_hidden else [part for other in block.inner for part in completed(other, frame, least=least)]
    return completions + inner


def _scope(bound: dict[str, np.ndarray]) -> Scope:
    return Scope({name: values[:, None] for name, values in bound.items()}, 1, max(map(len, bound.values()), default=1))


def _nodes(block: Block, case: Case, frame: Frame, bound: dict[str, Any], owners: np.ndarray) -> tuple[Any, ...]:
    """The values of a case's hidden variables, the row that each is for, and the log of its joint density."""
    logs = np.zeros(len(owners))
    if not block.is_hidden:
        return bound, owners, logs
    for place, hidden in enumerate(case.hidden):
        body = case.joint
        for later in reversed(case.hidden[place + 1 :]):
            body = later.over(body)
        scope = _scope(bound)
        if hidden.discrete:
            (x, sizes), weights = frame.terms(hidden.over(body), scope, frame.log, -np.inf), np.zeros(1)
        else:
            x, weights, sizes, *_ = frame.nodes(hidden.over(body), scope, frame.log)  # type: ignore[assignment]
        x, weights, sizes = (np.broadcast_to(v, (len(sizes), len(owners), 1))[..., 0] for v in (x, weights, sizes))
        node, row = np.nonzero(~(sizes + weights < (sizes + weights).max(axis=0) - 36) & (sizes != -np.inf))
        bound = {name: values[row] for name, values in bound.items()} | {hidden.name: x[node, row]}
        owners, logs = owners[row], logs[row] + weights[node, row]
    return bound, owners, logs + np.ravel(frame.log(case.joint, _scope(bound)))


def _complete_density(block: Block, spec: Specification, *, nested: bool) -> Node:
    factors = []
    for name in block.names:
        law = spec.variables[name]
        within = [] if law.vector else [law.within(sym(name))]
        factors.append(guarded(within, tree.substituted(law.density, {POINT.text: sym(name)})))
    for inner in block.inner if nested else ():
        (case,) = (case for group in inner.groups for case in group.cases)
        density = put(_complete_density(inner, spec, nested=True), case.values)
        factors.append(across("prod", density, [axis for axis in inner.axes if axis not in block.axes], spec))
    return mul(*factors)
