"""Whether a model that has been read is a probability model, and for which values its own laws are laws."""

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, ZERO, LimitReached, relation, sym
from clinedu.models.reading.assembly import Reading
from clinedu.models.specification import Specification
from clinedu.models.values.drawing import drawn
from clinedu.models.values.frame import Frame, Work
from clinedu.models.values.settings import Interval, Settings, is_proper, total_chance

_PROBES = np.array([-2.5, -0.6, -0.2, 0.3, 0.7, 1.4, 2.5])
_WORK = 3e8


def require_sound(spec: Specification, readings: list[Reading]) -> None:
    """Refuse a law that does not add up to one, and add to the conditions those that a typed law needs."""
    for reading in readings:
        line = reading.statement
        with line.blamed(), np.errstate(all="ignore"):
            if line.form == "~" and (spec.variables[line.names[0]].own or reading.node.text == "Categorical"):
                _settle(spec, line.names[0])
            elif line.form == "~" and reading.node.text == "Multinomial":
                chances = next(found.chances for found in spec.multinomials if line.names[0] in found.cells)
                frame = Settings(spec).drawn(np.random.default_rng(0), Work(_WORK))
                if not np.allclose(frame.for_each(line.names[0], tree.add(*chances)), 1):
                    raise Unreadable("The probabilities do not add up to 1. Make the last what the others leave.")
            elif line.form == "assume":
                try:
                    _candidates(spec, 1)
                except LimitReached:
                    raise Unreadable(
                        "No values meet these conditions together with the others. Check each sign."
                    ) from None


def _candidates(spec: Specification, count: int) -> list[Frame]:
    """Settings that meet the conditions, whether or not the typed laws are then proper."""
    bare = spec.copy()
    bare.variables = {name: law for name, law in spec.variables.items() if not law.own and law.name != "Categorical"}
    settings, rng, work = Settings(bare), np.random.default_rng(count), Work(_WORK)
    return [Frame(spec, settings.drawn(rng, work, spread=1 + k / 20).values, work) for k in range(count)]


def _settle(spec: Specification, name: str) -> None:
    law, rng = spec.variables[name], np.random.default_rng(0)
    totals: list[float] = []
    for count in (3, 40):
        for frame in _candidates(spec, count):
            frame = drawn(frame, 1, rng, spec.parents(name))
            if is_proper(frame, name).all():
                return _infer_bounds(spec, name, frame)
            totals.append(float(total_chance(frame, name).flat[0]))
    finite = [total for total in totals if np.isfinite(total) and total > 0]
    if law.name in ("hazard", "survival"):
        remedy = "A survival function falls from 1 to 0, and a hazard is positive with an infinite integral."
    else:
        remedy = "Check its constant and its range." if law.own else "Make the last probability what the others leave."
    verb = "add up" if law.discrete else "integrate"
    found = (
        f"it gives {finite[0]:.4g} at the first values tried" if finite else "it is negative, or has no finite total"
    )
    raise Unreadable(f"The law of {plain_name(name)} does not {verb} to 1: {found}. {remedy}")


def _infer_bounds(spec: Specification, name: str, frame: Frame) -> None:
    """A name is positive, or on one side of 1, if the law is proper only there."""
    intervals = Settings(spec).intervals
    for other in sorted(spec.listed(tree.add(*map(sym, spec.variables[name].names))) & set(intervals)):
        if other in spec.integers or other in spec.shapes or not spec.variables[name].own:
            continue
        probes = np.append(_PROBES, frame.values[other].flat[0])
        varied = frame.varied({other: np.broadcast_to(probes, (*frame.extent(other), len(probes)))})
        proper, (low, high) = probes[is_proper(varied, name) | (probes == probes[-1])], intervals.get(other, Interval())
        for limit, at in ((ONE, 1), (ZERO, 0), (tree.neg(ONE), -1)):
            if proper.min() > at > low:
                spec.conditions.append(relation(">", sym(other), limit))
                break
        for limit, at in ((ZERO, 0), (ONE, 1)):
            if proper.max() < at < high:
                spec.conditions.append(relation("<", sym(other), limit))
                break
