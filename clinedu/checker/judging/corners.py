"""Points just either side of where an indicator switches or a maximum changes hands.

Random points almost never fall between two thresholds that are close, as x > c and x > 1.001 c are.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from clinedu.checker.trees import tree
from clinedu.checker.trees.functions import PIECEWISE
from clinedu.checker.trees.tree import ONE, Node, add, neg
from clinedu.checker.values.balls import NotReal
from clinedu.checker.values.point import Point

MOST = 16
_STEP = 2.0**-30


def switches(*trees: Node) -> list[Node]:
    """Expressions that are zero at a corner of these trees. Within a sum, that of its first term."""
    found: dict[Node, None] = {}
    for op, args, name in (part for node in trees for part in tree.walk(node)):
        if op == "rel" or (op == "fn" and name in PIECEWISE):
            gap = add(args[0], neg(ONE)) if name in ("floor", "ceil") else add(args[0], *map(neg, args[1:2]))
            found[tree.with_indices(gap, dict.fromkeys(tree.free_indices(gap), "1"))] = None
    return list(found)[:MOST]


def beside(switch: Node, at: Callable[[dict[str, Fraction]], Point]) -> Iterator[dict[str, Fraction]]:
    """Two values of one name that straddle a zero of `switch`. `at` makes a point with a name fixed."""
    start = at({})
    try:
        start(switch)
    except NotReal:
        return
    for name, value in sorted(start.exact.items()):
        domain = start.setting.domain(name)
        if domain.values or domain.kind.endswith("integer") or name in start.lengths or name in start.setting.ranges:
            continue
        root = _root(lambda x, name=name: float(at({name: Fraction(x)})(switch)), float(value))  # type: ignore[misc]
        sides = [] if root is None else [Fraction(root + sign * _STEP * (abs(root) or 1)) for sign in (1, -1)]
        if sides and all(map(domain.holds, sides)):
            yield from ({name: side} for side in sides)
            return


def _root(function: Callable[[float], float], x: float) -> float | None:
    """A zero by the secant method, if a few steps find one."""
    try:
        before, old = x * 0.9, function(x * 0.9)
        for _ in range(12):
            new = function(x)
            if new == 0 or abs(x - before) <= 1e-13 * abs(x):
                return x
            before, old, x = x, new, x - new * (x - before) / (new - old)
            if not math.isfinite(x):
                break
    except (NotReal, ZeroDivisionError):
        pass
    return None
