"""One statement of a result, such as ``m = E[Y] = a + b = 3.2``: its labels, its steps and what it comes to."""

import re
from typing import NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import labels, symbols
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import EQUALITIES, Statement
from clinedu.checker.reading.text import Text
from clinedu.checker.reading.tokens import Token
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import matching
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import Node

NO_NAME = "The left side, {}, is more than a name for the result. Give what is asked for alone."


class Reading(NamedTuple):
    """A result, with the `steps` of any chain that led to it, the `value` given to it in numbers, and its `label`."""

    node: Node
    steps: tuple[Node, ...] = ()
    value: tuple[Node, ...] = ()
    label: str = ""


class Chains:
    """Reads the statements of one text. `definitions` are the student's own, by name."""

    def __init__(self, text: Text, notation: Notation, asked: Asked) -> None:
        self.text, self.notation, self.asked = text, notation, asked
        self.definitions: dict[str, tuple[Node, Statement]] = {}

    def node(self, tokens: list[Token], *, law: bool = False, step: bool = False) -> Node:
        """The tree of one side, in the question's symbols. A `step` may also use the names of earlier results."""
        node, own = self.text.tree(tokens, law=law), Setting()
        waiting = list(tree.used_names(node))
        while waiting:
            name = waiting.pop()
            found = next((d for key, d in self.definitions.items() if matching(key, name) is not None), None)
            if found and found[0].text not in (*own.symbols, *own.functions):
                own.define(found[0], meaning := self.text.tree(found[1].sides[-1]))
                waiting += tree.used_names(meaning)
        if self.text.authored:
            return own.expanded(node)
        node = symbols.without_constant(own.expanded(node), self.notation, self.asked)
        return symbols.respelt(node, self.notation, self.asked, self.asked.earlier if step else ())

    def label(self, statement: Statement) -> str:
        """The first side, if it only names the result."""
        left = statement.sides[0] if statement.signs else []
        return self.text.spelt(left) if self._is_label(left) else ""

    def _is_label(self, side: list[Token]) -> bool:
        if not side:
            return False
        return self.asked.is_own(self.text.spelt(side)) or labels.only_names(self.text.text, side, self.notation)

    def _step(self, side: list[Token]) -> Node | None:
        """A side before the last. One that has no meaning in the question's symbols only describes the result."""
        try:
            node = self.node(side, step=True)
        except Unreadable as error:
            if self.asked.shown is None and error.cause is None:
                raise
            return None
        return None if set(symbols.unknown_names(node, self.notation)) - set(self.asked.earlier) else node

    def objection(self, statement: Statement) -> str:
        """What to ask, if a statement's words or left sides are about some other quantity."""
        if objection := self.asked.objection(self.text.spelt(statement.lead), self.notation, in_words=True):
            return objection
        for side in statement.sides[:-1]:
            if not self._is_label(side):
                is_first = side == statement.sides[0]
                return NO_NAME.format(self.text.spelt(side)[:60]) if side and is_first and self._alters(side) else ""
            if objection := self.asked.objection(self.text.spelt(side), self.notation):
                return objection
        return ""

    def _alters(self, side: list[Token]) -> bool:
        """Whether a first side is worked from the result's name, as 1 - w is, or from a name that could be it."""
        names = [token.text for token in side if token.kind == "name"]
        is_step = self._step(side) is not None
        if set(map(labels.key_of, names)) & self.asked.own_keys:
            return not is_step or len(side) < 6
        is_short = len(names) == 1 and names[0] not in ("I", "J")  # but 1/I is a variance
        return not is_step and (self.asked.shown is None or is_short)

    def reading(self, statement: Statement) -> Reading:
        """What the statement comes to, and each link on the way that can be checked."""
        sides, signs, label = statement.sides, list(statement.signs), self.label(statement)
        while signs and (not sides[0] or self._is_label(sides[0])) and self._introduces(signs[0].kind, label):
            if signs[0].kind == "~" and sides[1] and sides[1][0].kind == "name":
                return Reading(self.node(sides[1], law=True), label=label)
            sides, signs = sides[1:], signs[1:]
        if signs and self._is_remark(signs[-1].kind, sides[-1], label):
            sides, signs = sides[:-1], signs[:-1]
        for sign in (sign for sign in signs if sign.kind not in EQUALITIES):
            message = f"A value is wanted, not a statement with {sign.text}. An indicator is 1{{x > 0}}."
            raise Unreadable(message, self.text.text, sign.start)
        if not sides[-1]:
            raise Unreadable("Something is missing after the last =.")
        steps = [node for side in sides[:-1] if (node := self._step(side))]
        nodes = [*steps, self.node(sides[-1], law=self.asked.form == "law" and sides[-1][0].kind == "name")]
        if steps and signs[-1].kind == "≈" and tree.used_names(nodes[-1]):
            raise Unreadable("This gives a formula and an approximation to it. Give the one that is asked for.")
        last = max((k for k, node in enumerate(nodes) if tree.used_names(node)), default=len(nodes))
        if nodes[last + 1 :] and (self.asked.data or not nodes[-1].text.isdigit()) and self.asked.shown is not None:
            if not self.asked.data or tree.used_names(nodes[last]) & set(self.asked.earlier):
                raise Unreadable("This part is marked in symbols. Leave out the numerical value.")
            return Reading(nodes[last], tuple(nodes[:last]), tuple(nodes[last + 1 :]), label)
        return Reading(nodes[-1], tuple(steps), label=label)

    def _introduces(self, sign: str, label: str) -> bool:
        """Whether a sign after a label leads to the result."""
        is_likelihood = labels.head_of(labels.key_of(label)) in ("L", "l", "logL", "likelihood")
        if sign == "∝" and not (
            self.asked.up_to or is_likelihood or self.asked.shown is not None or self.text.authored
        ):
            raise Unreadable("∝ leaves a factor open. Give what it is equal to.", cause="label")
        return sign in (*EQUALITIES, "~") or self.asked.takes_bound(sign)

    def _is_remark(self, sign: str, side: list[Token], label: str) -> bool:
        """Whether a chain ends with the "> 0" of a variance, or the "= 0" of a derivative that is set to zero."""
        if [token.text for token in side] not in (["0"], ["1"]):
            return False
        if sign in ("<", "<=", ">", ">="):
            return bool(label)
        is_set_to_zero = labels.is_slope(labels.key_of(label)) or bool(re.search("vanish|zero", self.asked.prompt))
        return sign == "=" and side[0].text == "0" and is_set_to_zero and self.asked.shown is not None
