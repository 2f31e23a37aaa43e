"""The density of a statistic of a few variables, by treating it as the one thing that is observed."""

from typing import Any

import numpy as np

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node, add, fn, mul, sym
from clinedu.models.algebra import folded
from clinedu.models.likelihood import guarded, likelihood_of
from clinedu.models.specification import Specification, Unsupported
from clinedu.models.values.frame import Frame, Scope
from clinedu.models.values.samples import entries_in, with_ancestors

MOST_VARIABLES = 5
_VALUE = "@value"


class NoDensity(Unsupported):
    """The density of this statistic has no formula, though its probabilities can be simulated."""


def density_at(call: Node, frame: Frame, scope: Scope, *, jacobian: bool) -> Any:
    """The value of density(statistic, point)."""
    spec, (subject, at) = frame.spec, call.args[:2]
    subject = _unrolled(spec.expanded(subject), frame)
    entries = with_ancestors(entries_in(subject, frame), frame)
    if call.args[2:] or len(entries) > MOST_VARIABLES or tree.holds(subject, "call", "stat", "order"):
        raise NoDensity("there is no formula for the density of this statistic")
    variables = {}
    for name, row in entries:
        places = dict(zip(spec.axes(name), map(str, row), strict=True))
        member, law = tree.with_indices(sym(name), places).text, spec.variables[name]
        variables[member] = law.with_values({other: tree.with_indices(sym(other), places) for other in law.names})
    small = Specification(variables, {_VALUE: subject}, spec.ranges, spec.shapes, spec.parameters, spec.constants)
    small.conditions, small.observed, small.lines = spec.conditions, [_VALUE], dict.fromkeys(variables, 0)
    try:
        groups = likelihood_of(small, jacobian=jacobian).groups
    except Unsupported:
        raise NoDensity("there is no formula for the density of this statistic") from None
    density = add(
        *(
            guarded([*group.when, *group.support, *group.implied, *case.when], case.chance)
            for group in groups
            for case in group.cases
        )
    )
    if sum(part.op == "int" for part in tree.walk(density)) > 2:
        raise NoDensity("there is no formula for the density of this statistic")
    values = {name: value for name, value in frame.values.items() if name not in spec.lines}
    bound = scope._replace(bound={**scope.bound, _VALUE: frame.value(at, scope)})
    value = np.exp(Frame(small, values, frame.work).log(density, bound))
    if np.isnan(value).any():
        raise NoDensity("the density of this statistic cannot be integrated accurately")
    return value


def _unrolled(node: Node, frame: Frame) -> Node:
    """The tree with each sum, product, maximum and minimum written out, and each free index given its value."""
    places = {index: str(frame.whole(sym(index))) for index in tree.free_indices(node) if index in frame.values}
    node = tree.with_indices(node, places)
    if node.op not in ("sum", "prod", "most", "least") or any(map(frame.spec.random_in, node.args[1:])):
        return node._replace(args=tuple(_unrolled(arg, frame) for arg in node.args)) if node.op != "order" else node
    low, high = map(frame.whole, node.args[1:])
    terms = [_unrolled(tree.with_indices(node.args[0], {node.text: str(k)}), frame) for k in range(low, high + 1)]
    if node.op in ("sum", "prod"):
        return folded(add(*terms) if node.op == "sum" else mul(*terms))
    return fn("max" if node.op == "most" else "min", *terms)
