"""Equations and inequalities between moments, probabilities and densities."""

from dataclasses import replace
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import ZERO, Node, fn, relation, sym
from clinedu.models.judging.findings import SUSPICIOUS, Measure, worst
from clinedu.models.reading.claims import Claim
from clinedu.models.values.anchor import Anchor
from clinedu.models.values.arrays import Array
from clinedu.models.values.densities import NoDensity
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.samples import COPIES, Effort, Unreliable

_UPPER = "@upper"


def entrywise(left: Any, right: Any) -> tuple[np.ndarray, np.ndarray]:
    """Two values with a row for each entry, and the batch in columns."""
    arrays = [side for side in (left, right) if isinstance(side, Array) and not side.sizeless]
    if not arrays:
        left, right = (side.data[..., 0, 0] if isinstance(side, Array) else side for side in (left, right))
        return tuple(np.broadcast_arrays(np.atleast_2d(left), np.atleast_2d(right)))  # type: ignore[return-value]
    rows, columns = arrays[0].shape
    sides = []
    for side in (left, right):
        if not isinstance(side, Array) and np.any(side != 0):
            raise Unreadable(
                f"One side is a number, and the other is an array: {rows} by {columns}, for example.", cause="shape"
            )
        data = side.sized(rows) if isinstance(side, Array) else np.zeros((1, rows, columns))
        if data.shape[-2:] != (rows, columns):
            shapes = f"{rows} by {columns} and {data.shape[-2]} by {data.shape[-1]}"
            raise Unreadable(f"The two sides have different shapes: {shapes}, for example.", cause="shape")
        sides.append(data.reshape(-1, rows * columns).T)
    return tuple(np.broadcast_arrays(*sides))  # type: ignore[return-value]


def rounding(claim: Claim) -> float:
    """Half a unit in the last place, where a side is a decimal with at least three figures."""
    for side in (claim.left, claim.right):
        digits = (side.args[0] if side.op == "neg" else side).text
        if digits.replace(".", "", 1).isdigit() and "." in digits and len(digits.replace(".", "").lstrip("0")) > 2:
            return 0.5 * 10.0 ** -len(digits.partition(".")[2])
    return 0.0


def both_sides(left: float, right: float, entry: bool) -> str:
    """The two values, in words."""
    figures = next((k for k in range(3, 9) if f"{left:.{k}g}" != f"{right:.{k}g}"), 3) + 1
    left, right = (0.0 if abs(side) < 1e-7 * max(abs(left), abs(right)) else side for side in (left, right))
    return (
        f"{'one entry of ' if entry else ''}the left side is {left:.{figures}g} and the right side is "
        f"{right:.{figures}g}"
    )


def measured(claim: Claim, place: Evidence, effort: Effort, *, jacobian: bool = True) -> Measure:
    """The two sides at one place."""
    anchor = Anchor(place, effort)
    anchor.jacobian = jacobian
    return _compared(claim, anchor)


def _compared(claim: Claim, anchor: Anchor) -> Measure:
    left, right = entrywise(anchor.value(claim.left), anchor.value(claim.right))
    if not np.isfinite(left + right).all():
        raise Unreliable
    notes = anchor.notes
    if claim.sign != "=" and len(left) > 1:  # the order of variance matrices
        rows = int(np.sqrt(len(left)))
        if rows**2 != len(left):
            raise Unreadable("An inequality is between numbers, or between variance matrices.", cause="shape")
        axis = np.linalg.eigh((right - left).mean(axis=1).reshape(rows, rows))[1][:, 0]
        left, right = (np.outer(axis, axis).reshape(1, -1) @ side for side in (left, right))
    scale = max(np.abs(left.mean(axis=1)).max(), np.abs(right.mean(axis=1)).max())
    if ZERO in (claim.left, claim.right):
        scale = max(scale, notes.size)
    route = (
        "quasi-random integration"
        if notes.simulated
        else "listing every outcome"
        if notes.listed
        else "the exact density"
    )
    floor = max(anchor.work.doubt, 3e-5 if notes.simulated else 1e-9) * scale + 1e-12 * max(1, notes.size)
    row, gap, error, reach = worst(left - right, floor)
    says = both_sides(left[row].mean(), right[row].mean(), len(left) > 1)
    gap, reach = max(0, gap - rounding(claim)), max(0, reach - rounding(claim))
    scale, firm = max(scale, 1e-300), not notes.simulated or left.shape[-1] < COPIES
    if claim.sign != "=":
        margin = float((right - left).mean())
        if margin > SUSPICIOUS * error:
            gap = reach = 0.0
        elif claim.sign == "<" and gap <= SUSPICIOUS * error:  # the sides may be equal, which only an exact route shows
            is_equal = firm and gap < 1e-11 * scale and scale > 1e-4
            gap, reach = (scale, scale) if is_equal else (0.0, scale)
    return Measure(gap / scale, error / scale, says, route, firm, reach / scale, lambda other: _compared(other, anchor))


def over_an_interval(claim: Claim) -> Claim:
    """A claim about a density or a hazard at a point, as one about its integral between two such points."""
    call = claim.left
    is_alone = call.op == "call" and call.text in ("density", "hazard") and not tree.holds(claim.right, "call")
    if not is_alone or claim.sign != "=" or call.args[1] not in map(sym, claim.points):
        raise NoDensity("the density of this statistic has no formula. State it alone, as f_M(x) = ...")
    (subject, low, *given), high = call.args, sym(_UPPER)

    def chance(*events: Node) -> Node:
        return Node("stat", (tree.all_of(*events), *given), "P")

    if call.text == "density":
        left = chance(relation("<", low, subject), relation("<", subject, high))
    else:
        left = fn("log", tree.div(chance(relation(">", subject, low)), chance(relation(">", subject, high))))
    upper = [tree.substituted(condition, {low.text: high}) for condition in claim.conditions]
    return replace(
        claim,
        left=left,
        right=Node("int", (claim.right, low, high), low.text),
        points=(*claim.points, _UPPER),
        conditions=(*claim.conditions, *upper, relation("<", low, high)),
    )
