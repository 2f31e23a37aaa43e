"""E, Var, Cov and P where no law is stated: they range over random finite joint distributions.

All random names share one source of a dozen outcomes, so they are dependent in no special way. A name declared
independent has a source of its own. An expectation runs through the outcomes of just the sources that it meets.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

from flint import arb, ctx, fmpq

from clinedu.checker.trees import tree
from clinedu.checker.trees.conventions import is_random
from clinedu.checker.trees.domains import EVENT, Domain
from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.checker.values import arrays, balls
from clinedu.checker.values.arrays import Value
from clinedu.checker.values.draws import draw, uniforms
from clinedu.checker.values.work import Budget, cost

_OUTCOMES = 12
_SHARED = ""


class Place(Protocol):
    """What this module needs of a `Point`."""

    setting: Setting
    budget: Budget
    style: str
    seed: int
    indices: dict[str, int]
    bindings: dict[str, arb]

    def value(self, node: Node) -> Value: ...


class _Undrawn(Exception):
    """A source has been met whose outcome is not yet chosen. It carries the source and its number of outcomes."""


class Chance:
    """The joint distribution at one sample point.

    Attributes
    ----------
    seen
        The truth values that each relation between random quantities has taken.
    """

    def __init__(self, point: Place) -> None:
        self.point = point
        self.seen: dict[Node, set[bool]] = {}
        self._outcome: dict[str, int] | None = None  # None outside any expectation
        self._values: dict[str, list[arb]] = {}
        self._known: dict[tuple, Value] = {}

    def variable(self, name: str, domain: Domain) -> arb:
        """A random name's value at the present outcome."""
        shared = domain.random == "random"
        if name not in self._values:
            support = self._support(base_of(name) if domain.random == "iid" else name, domain)
            order = sorted(range(_OUTCOMES), key=lambda k: uniforms(name, self.point.seed, k))
            self._values[name] = [support[k % len(support)] for k in order] if shared else support
        source, values = _SHARED if shared else name, self._values[name]
        if self._outcome is None:
            return values[int(uniforms(source, self.point.seed, "now")[0] * len(values))]
        if source not in self._outcome:
            raise _Undrawn(source, len(values))
        return values[self._outcome[source]]

    def _support(self, name: str, domain: Domain) -> list[arb]:
        """A few values, on and between whatever the name is compared with."""
        point, tests = self.point, self.point.setting.anchors.get(base_of(name), [])
        if domain.values:
            return [_ball(value) for value in domain.values]
        whole = point.style == "ties" or domain.kind.endswith("integer")
        style = "round" if whole or point.style == "round" else "moderate"
        found = [draw(domain._replace(random=""), f"{name}@{k}", style, point.seed) for k in range(3)]
        if len(set(found)) == 1:
            found.append(found[0] / 2 if domain.kind == "probability" else 2 * found[0])
        marks, exact = [], []
        for test in tests:
            (other,) = (side for side in test.args if not is_random(side, point.setting))
            marks.append(point.value(other))
            if whole or test.text in ("=", "!="):
                exact.append(marks[-1])
        places = sorted({Fraction(float(mark)) for mark in marks if mark.is_finite()})
        if places:
            places = [places[0] - Fraction(3, 7), *places, places[-1] + Fraction(5, 7)]
            found = found[:2] + [(a + b) / 2 for a, b in pairwise(places)]
        allowed = [_ball(value) for value in dict.fromkeys(found) if domain.holds(value)]
        return [*(mark for mark in exact if mark.is_finite() and domain.holds(Fraction(float(mark)))), *allowed]

    def _weights(self, source: str, count: int) -> list[arb]:
        key = base_of(source) if source and self.point.setting.domain(source).random == "iid" else source
        shares = [1 + int(9 * uniforms(key, self.point.seed, k, "weight")[0]) for k in range(count)]
        return [arb(fmpq(share, sum(shares))) for share in shares]

    def _outcomes(self, read: Callable[[], list[Value] | None], price: int) -> Iterator[tuple[arb, list[Value]]]:
        """Each outcome's probability, and what `read` gives there, unless that is None."""
        outer = self._outcome
        pending: list[tuple[dict[str, int], arb]] = [({}, balls.ONE)]
        while pending:
            outcome, weight = pending.pop()
            self.point.budget.spend(price)
            self._outcome = outcome
            try:
                values = read()
            except _Undrawn as undrawn:
                source, count = undrawn.args
                weights = self._weights(source, count)
                pending += [({**outcome, source: k}, weight * share) for k, share in enumerate(weights)]
                continue
            finally:
                self._outcome = outer
            if values is not None:
                yield weight, values

    def moment(self, node: Node) -> Value:
        """The value of a "stat" node."""
        point = self.point
        given = node.args[-1].args if node.args[-1].op == "given" else ()
        events = [condition for condition in given if self._is_event(condition)]
        known = [(part, point.value(part)) for part in given if part not in events]
        key = (node, ctx.prec, *point.indices.items())
        reusable = not known and all(name in point.indices for name in point.bindings)
        if reusable and key in self._known:
            return self._known[key]

        def read() -> list[Value] | None:
            if not all(_is_true(point.value(event)) for event in events):
                return None
            if not all(_same(point.value(part), value) for part, value in known):
                return None
            return [point.value(arg) for arg in (node.args[:-1] if given else node.args)]

        self._known[key] = found = _summary(node.text, list(self._outcomes(read, cost(node) + 10)))
        if not reusable:
            del self._known[key]
        return found

    def _is_event(self, node: Node) -> bool:
        return tree.is_condition(node) or (node.op == "sym" and self.point.setting.domain(node.text) is EVENT)


def _ball(value: Fraction) -> arb:
    return arb(float(value))  # exact, so that equal values can be told to be equal


def _is_true(value: arb) -> bool:
    if not value.is_exact():
        raise LimitReached("an event in it lies too close to its boundary to tell")
    return not value.is_zero()


def _same(left: Value, right: Value) -> bool:
    return all(a.overlaps(b) for a, b in zip(arrays.entries(left), arrays.entries(right), strict=True))


def _summary(kind: str, outcomes: Sequence[tuple[arb, list[Value]]]) -> Value:
    if not outcomes:
        raise balls.Pole
    whole = sum(weight for weight, _ in outcomes)

    def mean(function: Callable[[list[Value]], Value]) -> Value:
        return arrays.total([function(values) * weight for weight, values in outcomes]) / whole

    if kind in ("E", "P"):
        return mean(lambda values: values[0])

    def covariance(j: int, k: int) -> Value:
        a, b = mean(lambda values: values[j]), mean(lambda values: values[k])
        return mean(lambda values: arrays.times(values[j] - a, arrays.transposed(values[k] - b)))

    if kind == "Corr":
        return balls.divide(covariance(0, 1), (covariance(0, 0) * covariance(1, 1)).sqrt())
    return covariance(0, 0).nonnegative_part().sqrt() if kind == "SD" else covariance(0, -1)
