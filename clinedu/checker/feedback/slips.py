"""The likely cause of a wrong formula: the one small change that would make it right."""

import math
import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches

from clinedu.checker.judging.comparison import Trial
from clinedu.checker.reading.notation import Notation
from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import ONE, TWO, LimitReached, Node, add, div, fn, mul, neg, power
from clinedu.checker.values.balls import NotReal
from clinedu.checker.values.point import BITS, Point, precision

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


def unknown_names(answer: Node, notation: Notation) -> list[str]:
    """The names in the answer to which the question gives no meaning."""
    used = tree.free_names(answer) | {part.text for part in tree.walk(answer) if part.op == "call"}
    setting = notation.setting
    return [
        name for name in sorted(used) if not (notation.knows(name) or setting.declared(name) or name in setting.ranges)
    ]


def stray_word(notation: Notation, *nodes: Node) -> str:
    """What to say if the answer holds a word, which has been read as a variable."""
    for name in (name for node in nodes for name in unknown_names(node, notation)):
        word = re.sub("hat|bar|tilde", "", tree.split(name)[0])
        if len(word) > 2 and word not in tree.GREEK and word != "result":
            close = get_close_matches(word, [*notation.variables, *notation.functions], n=1, cutoff=0.6)
            advice = f"Did you mean {close[0]}?" if close else "Give the mathematics alone."
            return f"“{tree.split(name)[0]}” is not one of this question's symbols. {advice}"
    return ""


def stray(answer: Node, notation: Notation) -> Slip | None:
    """A name in the answer that the question does not have."""
    known = sorted([*notation.variables, *notation.functions])
    for name in unknown_names(answer, notation):
        base = tree.split(name)[0]
        close = [other for other in known if other.lower() == name.lower()]
        close = close or [other for other in known if tree.split(other)[0] == base]
        close = close or get_close_matches(name, known, n=1, cutoff=0.7)
        advice = f" It has {' and '.join(map(plain_name, close[:3]))}." if close else ""
        if name.endswith("_2") and base in known:
            advice = f" For a square, write {base}^2."
        return "stray symbol", f"Your answer has {plain_name(name)}, which this question does not.{advice}"
    return None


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
                if left != right or not (left - right).is_finite():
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
            pairs = [(float(point(self.answer)), float(point(self.reference))) for point in self.points]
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
        if self._repair(_sign):
            yield "sign", "One term seems to have the wrong sign."
        if _constant([a / b for a, b in values if b], len(values)) and values[0][0]:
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
