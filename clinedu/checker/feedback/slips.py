"""The likely cause of a wrong formula: the one small change that would make it right."""

import math
from collections.abc import Callable, Iterator
from itertools import combinations

from clinedu.checker.judging.trial import Comparison, Trial
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import base_of
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, TWO, LimitReached, Node, add, div, fn, mul, neg, power
from clinedu.checker.values import arrays
from clinedu.checker.values.balls import NotReal
from clinedu.checker.values.point import Point
from clinedu.checker.values.work import BITS, precision

Slip = tuple[str, str]
"""A kind of slip, and what to tell the student."""
Edit = Callable[[Node], Iterator[Node]]
_SWAPS = {
    "tail": ({"Phi": "Phibar", "Phibar": "Phi"}, "Check which tail you need: Φ is the lower, and 1 − Φ the upper."),
    "density": ({"phi": "Phi", "Phi": "phi"}, "Check where you need the density φ, and where the probability Φ."),
}


def edited(node: Node, edit: Edit) -> Iterator[tuple[Node, Node]]:
    """Each tree that one edit at one place gives, with the part that was edited."""
    for new in edit(node):
        yield new, node
    for k, arg in enumerate(node.args[:1] if node.op in tree.BINDERS else node.args):
        for new, place in edited(arg, edit):
            yield Node(node.op, (*node.args[:k], new, *node.args[k + 1 :]), node.text), place


def _each_operand(op: str, change: Callable[[Node], tuple[Node, ...]]) -> Edit:
    def edit(node: Node) -> Iterator[Node]:
        if node.op == op:
            for k, arg in enumerate(node.args):
                yield (add if op == "add" else mul)(*node.args[:k], *change(arg), *node.args[k + 1 :])

    return edit


def _sign(node: Node) -> Iterator[Node]:
    yield from _each_operand("add", lambda term: (neg(term),))(node)
    if node.op == "neg":
        yield node.args[0]
    elif node.op in ("fn", "call", "pow"):
        yield node._replace(args=(*node.args[:-1], neg(node.args[-1])))


def _square(node: Node) -> Iterator[Node]:
    if node.op in ("sym", "fn", "call", "add", "sum"):
        yield power(node, TWO)
    if node.op == "pow" or node[::2] == ("fn", "sqrt"):
        yield node.args[0]
    if node.op == "pow" and node.args[1].op == "num":
        yield power(node.args[0], add(node.args[1], ONE))


def _complement(node: Node) -> Iterator[Node]:
    if node.op in ("sym", "call", "fn", "rel"):
        yield add(ONE, neg(node))


def _inverted(node: Node) -> Iterator[Node]:
    if node.op == "div":
        yield div(*node.args[::-1])
    elif node.op == "sym":
        yield div(ONE, node)


def _coefficient(node: Node) -> Iterator[Node]:
    yield from _each_operand("add", lambda term: (mul(TWO, term),))(node)
    if node.op == "num":
        yield mul(TWO, node)


def _without_factor(node: Node) -> Iterator[Node]:
    yield from _each_operand("mul", lambda factor: ())(node)
    if node.op == "div":
        yield node.args[0]
        yield div(ONE, node.args[1])


def _strictness(node: Node) -> Iterator[Node]:
    if node.op == "rel" and "<" in node.text:
        yield node._replace(text="<" if node.text == "<=" else "<=")


def _direction(node: Node) -> Iterator[Node]:
    if node.op == "rel" and "<" in node.text:
        yield from (Node("rel", node.args[::-1], sign) for sign in ("<", "<="))


def _limits(node: Node) -> Iterator[Node]:
    if node.op in ("sum", "prod"):
        body, low, high = node.args
        for step in (ONE, neg(ONE)):
            yield node._replace(args=(body, add(low, step), high))
            yield node._replace(args=(body, low, add(high, step)))


def _brackets(node: Node) -> Iterator[Node]:
    """What the tree would be with brackets where students leave them out."""
    args = node.args
    if node.op == "div" and args[0].op == "fn" and len(args[0].args) == 1:  # log b/a
        yield args[0]._replace(args=(div(args[0].args[0], args[1]),))
    if node.op == "div" and args[0].op == "pow":  # x^1/2
        yield power(args[0].args[0], div(args[0].args[1], args[1]))
    join = add if node.op == "add" else mul
    for k, arg in enumerate(args if node.op in ("add", "mul") else ()):
        inner, signed = (arg.args[0], neg) if arg.op == "neg" else (arg, lambda part: part)
        for end in range(k + 2, len(args) + 1) if inner.op in ("div", "pow") else ():  # a/b + c, or e^-λ*t
            longer = inner._replace(args=(inner.args[0], join(inner.args[1], *args[k + 1 : end])))
            yield join(*args[:k], signed(longer), *args[end:])
        for start in range(k) if inner.op == "div" and node.op == "add" else ():  # a + b/c
            top = add(*args[start:k], signed(inner.args[0]))
            yield add(*args[:start], div(top, inner.args[1]), *args[k + 1 :])


def _order(node: Node) -> Iterator[Node]:
    if node.op == "mul" and len(node.args) < 7:
        yield mul(*node.args[::-1])
        for k in range(1, len(node.args)):
            yield mul(*node.args[k:], *node.args[:k])
            yield mul(*node.args[: k - 1], node.args[k], node.args[k - 1], *node.args[k + 1 :])


def _transposition(node: Node) -> Iterator[Node]:
    if node.op == "sym":
        yield fn("transpose", node)


def _moment_of_function(node: Node) -> Iterator[Node]:
    """E[g(X)] with g taken outside."""
    if node[::2] == ("stat", "E") and node.args[0].args:
        inside, *given = node.args
        yield inside._replace(args=tuple(node._replace(args=(arg, *given)) for arg in inside.args))


def _operation(node: Node) -> Iterator[Node]:
    """A sum for a product, or the reverse."""
    if node.op == "add":
        yield mul(*node.args)
    for k in range(1, len(node.args)) if node.op == "mul" else ():
        yield add(mul(*node.args[:k]), mul(*node.args[k:]))


def _logged(node: Node) -> Iterator[Node]:
    if node.op == "sym":
        yield fn("log", node)


def _one_off(node: Node) -> Iterator[Node]:
    if node.op == "sym" and node.text in ("n", "N", "m", "k"):
        yield from (add(node, step) for step in (ONE, neg(ONE)))


_STRUCTURAL: dict[str, tuple[Edit, str]] = {
    "strictness": (_strictness, "Check whether an inequality should be strict."),
    "direction": (_direction, "An inequality seems to point the wrong way."),
    "limits": (_limits, "Check the limits of a sum or product."),
    "expectation": (_moment_of_function, "In general, the mean of a function is not that function of the means."),
}


def slip_in(found: Comparison) -> Slip | None:
    """The likely cause of a difference, if one can be found."""
    return Diagnosis(found.trial, found.witnesses).slip() if found.trial else None


class Diagnosis:
    """Tries small changes to either side of a failed comparison, at a few of its points."""

    def __init__(self, trial: Trial, points: list[Point]) -> None:
        self.trial, self.points = trial, points
        self.answer, self.reference = trial.left, trial.right

    def slip(self) -> Slip | None:
        """The first slip that explains the difference, if any does within the limit on work."""
        with precision(BITS):
            try:
                return next(self._slips(), None)
            except LimitReached:
                return None

    def _same(self, answer: Node, reference: Node) -> bool:
        try:
            for point in self.points:
                left, right = self.trial.sides(answer, reference, point)
                if not all(gap.is_finite() and gap.contains(0) for gap in arrays.entries(arrays.total([left, -right]))):
                    return False
        except NotReal:
            return False
        return True

    def _repair(self, edit: Edit, *, answer: bool = True, reference: bool = True) -> Node | None:
        """The part of either side at which this edit makes the two agree."""
        for new, place in edited(self.answer, edit) if answer else ():
            if self._same(new, self.reference):
                return place
        for new, place in edited(self.reference, edit) if reference else ():
            if self._same(self.answer, new):
                return place
        return None

    def _values(self) -> list[tuple[float, float]]:
        try:
            sides = [self.trial.sides(self.answer, self.reference, point) for point in self.points]
            pairs = [(float(arrays.entries(a)[0]), float(arrays.entries(b)[0])) for a, b in sides]
        except NotReal:
            return []
        return [pair for pair in pairs if all(map(math.isfinite, pair))]

    def _slips(self) -> Iterator[Slip]:
        answer, reference, values = self.answer, self.reference, self._values()
        error = max((abs(a / b - 1) if b else 1 for a, b in values), default=1)
        if 0 < error < 5e-3 and any(part.op == "num" and "." in part.text for part in tree.walk(answer)):
            figures = int(-math.log10(error))
            yield "rounding", f"It is right to about {figures} figures, but in a formula a decimal is taken as exact."
        if self._same(neg(answer), reference):
            yield "sign", "The whole of it seems to have the wrong sign."
        if self._same(div(ONE, answer), reference):
            yield "reciprocal", "It seems to be upside down."
        for kind, (swap, advice) in _SWAPS.items():

            def swapped(node: Node, swap: dict[str, str] = swap) -> Node:
                return fn(swap[node.text], *node.args) if node.op == "fn" and node.text in swap else node

            def once(node: Node) -> Iterator[Node]:
                return iter([swapped(node)] if swapped(node) != node else [])  # noqa: B023

            everywhere = tree.rebuilt(answer, swapped)
            if (everywhere != answer and self._same(everywhere, reference)) or self._repair(once):
                yield kind, advice
        if self._same(add(ONE, neg(answer)), reference):
            yield "complement", "This seems to be the probability of the opposite event."
        if self.trial.constant:
            return
        for kind, (edit, advice) in _STRUCTURAL.items():
            if self._repair(edit):
                yield kind, advice
        if self.trial.arrays and self._repair(_order):
            yield "order", "Check the order of a product. Matrices do not commute."
        if self.trial.arrays and self._repair(_transposition):
            yield "transpose", "A transpose seems to be missing, or in the wrong place."
        if self._repair(_sign):
            yield "sign", "One term seems to have the wrong sign."
        if _constant([a / b for a, b in values if b], len(values)) and values[0][0] and self.trial.up_to != "factor":
            yield "factor", "It has the right form, but is out by a constant factor."
        names = sorted(tree.free_names(answer) & tree.free_names(reference))
        place = self._repair(_square) or self._throughout(names, lambda name: power(name, TWO))
        if place:
            name = place if place.op == "sym" else place.args[0] if place.op == "pow" else place
            yield "power", f"Check the power of {plain_name(name.text)}." if name.op == "sym" else "Check your powers."
        if self._repair(_each_operand("add", lambda term: ()), reference=False):
            yield "extra term", "It seems to have a term too many."
        if self._repair(_each_operand("add", lambda term: ()), answer=False):
            yield "missing term", "A term seems to be missing."
        if self._repair(_complement) or self._throughout(names, lambda name: add(ONE, neg(name))):
            yield "complement", "Check whether you need a probability or one minus it."
        if self._repair(_coefficient):
            yield "factor", "One term seems to be out by a constant factor."
        if self._repair(_without_factor, reference=False):
            yield "extra factor", "It seems to have a factor too many."
        if self._repair(_without_factor, answer=False):
            yield "missing factor", "A factor seems to be missing."
        if self._repair(_inverted):
            yield "reciprocal", "One part of it seems to be upside down."
        others = {(part.op, part.text) for part in tree.walk(reference) if part.op in ("sym", "call")}

        def renamed(node: Node) -> Iterator[Node]:
            return (node._replace(text=name) for op, name in sorted(others) if op == node.op and name != node.text)

        if place := self._repair(renamed, reference=False):
            yield "symbol", f"Check where you have used {plain_name(place.text)}."
        if _constant([a - b for a, b in values], len(values)):
            yield "constant", "It is out by an added constant."
        yield from self._remoter(names)

    def _remoter(self, names: list[str]) -> Iterator[Slip]:
        """Slips that take more than one small change, ending with which symbols the two depend on."""
        answer, reference = self.answer, self.reference
        if self._repair(_brackets, reference=False):
            yield "brackets", "Look at how it was read: some brackets seem to be missing."
        if self._same(fn("log", answer), reference) or self._same(answer, fn("log", reference)):
            yield "log", "Check whether a log is wanted."
        if self._repair(_operation, reference=False):
            yield "operation", "Check where you should add, and where multiply."
        if place := self._repair(_logged):
            yield "log", f"Check whether you need {plain_name(place.text)} or its log."
        if self._repair(_one_off):
            yield "off by one", "A count seems to be out by one, as n for n − 1 is."
        for a, b in combinations(map(tree.sym, names[:7]), 2):
            if self._same(tree.substituted(answer, {a.text: b, b.text: a}), reference):
                yield "swap", f"Check whether {plain_name(a.text)} and {plain_name(b.text)} have changed places."
        if place := self._throughout(names, lambda name: div(ONE, name)):
            yield "reciprocal", f"Check whether you need {plain_name(place.text)} or its reciprocal."
        mine, wanted = (self._depended_on(side) for side in (answer, reference))
        if missing := sorted(wanted - mine):
            yield "missing symbol", f"The answer should depend on {plain_name(missing[0])}, and yours does not."
        if extra := sorted(mine - wanted):
            yield "extra symbol", f"The answer should not depend on {plain_name(extra[0])}."

    def _depended_on(self, side: Node) -> set[str]:
        """The families of names whose values move this side. Up to a constant, only the parameters count."""
        found, point = set(), self.points[-1]
        names = {base_of(name) if tree.free_indices(tree.sym(name)) else name for name in tree.free_names(side)}
        for name in sorted(names - self.trial.lengths):
            if self.trial.up_to and name not in self.trial.parameters:
                continue
            try:
                moved = self.trial.point(point.style, point.seed, redrawn=frozenset([name]))
                if any(gap != 0 for gap in arrays.entries(arrays.total([moved(side), -point(side)]))):
                    found.add(name)
            except NotReal:
                found.add(name)
        return found

    def _throughout(self, names: list[str], change: Callable[[Node], Node]) -> Node | None:
        """A name that, changed wherever it stands on one side, makes the two agree."""
        for name in map(tree.sym, names):
            answer, reference = (
                tree.substituted(side, {name.text: change(name)}) for side in (self.answer, self.reference)
            )
            if self._same(answer, self.reference) or self._same(self.answer, reference):
                return name
        return None


def _constant(values: list[float], expected: int) -> bool:
    return len(values) == expected > 2 and all(math.isclose(value, values[0], rel_tol=1e-11) for value in values)
