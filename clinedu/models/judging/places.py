"""Where a claim is tested: a setting of the model, draws of its variables, and values for the claim's own points."""

from collections.abc import Iterator

import numpy as np

from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node, sym
from clinedu.models.reading.claims import Claim
from clinedu.models.specification import Unsupported
from clinedu.models.values.arrays import Array
from clinedu.models.values.drawing import drawn, shuffled
from clinedu.models.values.evidence import Evidence, Theory
from clinedu.models.values.frame import Work
from clinedu.models.values.settings import Interval, Settings, interval_of, plain_numbers

EXTRA_SIZES = (1, 0, 2, 1, 0, 3, 2, 1, 3, 4, 2, 5, 4, 6)
"""How far each setting's sample size lies above the least. In small samples, a slip of order 1/n is large."""

_CANDIDATES = 200


class Places:
    """The places for one claim, which are the same for the same seed."""

    def __init__(self, claim: Claim, theory: Theory, work: Work, seed: int) -> None:
        self.claim, self.theory, self.work = claim, theory, work
        self.rng, self.settings = np.random.default_rng(seed), Settings(claim.spec, claim.least_size)
        self.ties = _ties(claim)

    def each(self, count: int = 1, *, larger: int = 0, wide: bool = False, rounds: int = 1) -> Iterator[Evidence]:
        """Frames of up to `count` draws that meet the claim's conditions. `wide` ones go nearer the extremes."""
        found = False
        for turn, extra in enumerate(EXTRA_SIZES * rounds):
            spread = 1 + (turn % 4) * (0.5 if wide else 0.15)
            for _ in range(8):
                frame = self.settings.drawn(self.rng, self.work, extra=extra + larger, spread=spread)
                placed = self._placed(Evidence(frame.spec, frame.values, self.work, self.theory), count, turn)
                if placed is not None:
                    found = True
                    yield placed
                    break
        if not found:
            raise Unsupported("no values were found in the range that it states")

    def _placed(self, frame: Evidence, count: int, turn: int) -> Evidence | None:
        claim, rng = self.claim, self.rng
        letters = [
            name for name in claim.points if name in tree.free_indices(claim.spec.expanded(tree.add(*claim.trees)))
        ]
        ends = {name: int(interval_of(name, claim.spec, claim.conditions, frame).high) for name in letters}
        order = rng.permutation(max(ends.values(), default=0)) + 1.0
        for name, end in ends.items():  # two letters are two members, where there are two
            taken = [frame.values[other] for other in letters if other in frame.values]
            frame = frame.varied({name: np.array([min(order[order <= end], key=lambda k: k in taken)])})
        is_choosy = len(claim.conditions) > len(letters)
        size = max(count, _CANDIDATES if is_choosy else 4 if self.ties else 1)
        frame = drawn(frame, size, rng)
        for name in claim.points:
            if name not in letters:
                frame = frame.varied({name: self._point(name, frame, size, turn)})
        met = np.broadcast_to(frame.holds(tree.all_of(*claim.conditions, tree.ONE)), size)
        return frame.taken(np.flatnonzero(met)[:count]) if met.any() else None

    def _point(self, name: str, frame: Evidence, size: int, turn: int) -> np.ndarray:
        """A point that is compared with a statistic takes that statistic's values, and some in its stated range."""
        claim = self.claim
        stated = interval_of(name, claim.spec, claim.conditions, frame.taken([0]))
        if name in self.ties:
            subject, is_equal = self.ties[name]
            values = frame.value(subject)
            if isinstance(values, Array):
                return values  # type: ignore[return-value]
            values = values + np.zeros(size)
            if is_equal:
                return values
            if stated == Interval() or turn % 4 < 3:
                values = shuffled(values, self.rng)
                return values if claim.spec.is_discrete(subject) else _rounded(values)
        in_events = any(name in tree.free_names(p) for node in claim.trees for p in tree.walk(node) if p.op == "rel")
        interval = Interval(0, np.inf) if stated == Interval() and in_events else stated
        if name in claim.spec.integers:
            low = interval.low if np.isfinite(interval.low) else min(0, interval.high - 4)
            return np.minimum(low + self.rng.integers(0, 4, size), interval.high)
        values = plain_numbers(interval, (size,), 1.3, self.rng)
        # An exponent or a step is kept small, so that what it acts on stays finite and common.
        is_inside = (interval.low < values / 4) & (values / 4 < interval.high)
        return np.where(is_inside & (turn % 3 != 2), _rounded(values / 4), values)


def _rounded(values: np.ndarray) -> np.ndarray:
    unit = 10.0 ** (np.floor(np.log10(np.abs(values) + 1e-300)) - 2)
    return np.round(values / unit) * unit


def _ties(claim: Claim) -> dict[str, tuple[Node, bool]]:
    """The statistic with which each point is compared, and whether it is said to equal it."""
    ties: dict[str, tuple[Node, bool]] = {}
    for part in tree.walk(tree.add(claim.left, claim.right, *claim.given)):
        if part.op == "rel" or (part.op == "call" and part.text in ("density", "hazard")):
            for subject, point in (part.args[:2], part.args[1::-1]):
                is_random = claim.spec.random_in(subject) or tree.holds(subject, "call")
                is_known = not tree.holds(subject, "stat") and tree.free_names(subject).isdisjoint(
                    set(claim.points) - set(tree.free_indices(subject))
                )
                is_free = tree.free_indices(subject) <= set(claim.points) | set(claim.spec.names)
                is_best = part.text == "=" or point.text not in ties
                if point in map(sym, claim.points) and is_random and is_known and is_free and is_best:
                    ties[point.text] = (subject, part.text == "=")
    return ties
