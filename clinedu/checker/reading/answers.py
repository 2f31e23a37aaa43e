"""A whole answer as a tree: the result picked out from its words and labels, with its own definitions put in."""

from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import labels, symbols, wording
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.cleaning import LONGEST
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import CONNECTIVES, EQUALITIES, Statement, chained, states
from clinedu.checker.reading.text import Text
from clinedu.checker.reading.tokens import Token
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import matching
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.errors import InputError

ANY = Asked()
_NO_NAME = "The left side, {}, is more than a name for the result. Give what is asked for alone."


class Reading(NamedTuple):
    """A result, with the `steps` of any chain that led to it, the `value` given to it in numbers, and its `label`."""

    node: Node
    steps: tuple[Node, ...] = ()
    value: tuple[Node, ...] = ()
    label: str = ""


def read(answer: Any, notation: Notation, asked: Asked = ANY, *, authored: bool = False) -> Reading:
    """The reading of typed text, a number or a sympy object."""
    if isinstance(answer, Reading):
        return answer
    if isinstance(answer, Node):
        return Reading(answer)
    if answer is None or answer is Ellipsis:
        raise Unreadable("Nothing was typed.")
    if isinstance(answer, int | float) and not isinstance(answer, bool):
        if isinstance(answer, int) and answer.bit_length() > 3 * LONGEST:
            raise LimitReached(f"it is longer than {LONGEST:,} characters")
        if answer != answer:
            raise Unreadable("This is not a number.")
        answer = str(answer)
    if not isinstance(answer, str):
        return _from_sympy(answer, notation, asked, authored)
    return _Answer(Text(answer, notation, authored=authored), notation, asked).reading()


def _from_sympy(answer: Any, notation: Notation, asked: Asked, authored: bool) -> Reading:
    from clinedu.checker.trees.from_sympy import from_sympy

    try:
        node = from_sympy(answer)
    except InputError as error:
        raise Unreadable(str(error)) from None
    is_labelled = getattr(answer, "is_Equality", False) and asked.form == "value"
    if is_labelled and not (answer.lhs.is_Add or answer.lhs.is_Mul):
        if objection := asked.objection(str(answer.lhs), notation):
            raise Unreadable(objection, cause="label")
        node = node.args[1]
    elif is_labelled and not authored:
        raise Unreadable(_NO_NAME.format(answer.lhs), cause="label")
    return Reading(node if authored else symbols.respelt(node, notation, asked))


class _Answer:
    def __init__(self, text: Text, notation: Notation, asked: Asked) -> None:
        self.text, self.notation, self.asked = text, notation, asked
        self.statements = chained(text.statements)
        self.definitions: dict[str, tuple[Node, Statement]] = {}

    def reading(self) -> Reading:
        if not self.statements:
            typed = self.text.text.strip()
            raise Unreadable("There is no mathematics in this." if typed else "Nothing was typed.")
        results = self._without_definitions()
        if self._is_statement(results):
            return Reading(self._conditions(results))
        result, rivals, earlier = self._choose(results)
        wording.require_harmless(result)
        found = self._chain(result)
        steps = tuple(
            node for other in earlier for again in [self._chain(other)] for node in (*again.steps, again.node)
        )
        if rivals:
            found = found._replace(
                node=Node("list", (*(self._chain(other).node for other in rivals), found.node), "{}")
            )
        return found._replace(steps=(*steps, *found.steps))

    def _without_definitions(self) -> list[Statement]:
        """The statements that could be the result. One that names something which another uses is a definition."""
        asserted = [statement for statement in self.statements if statement.is_asserted]
        results = []
        for statement in self.statements:
            left = self.text.defined(statement)
            # The last statement is the result, unless it is the ", y = 2" of "x = y + 1, y = 2".
            is_result = asserted[-1:] == [statement] and not statement.is_appended
            if left and not is_result and self._is_needed(left.text, statement):
                self.definitions[left.text] = (left, statement)
            elif statement.is_asserted:
                results.append(statement)
        return results or [s for s in self.statements if s.role != "definition"][-1:] or self.statements[-1:]

    def _is_needed(self, name: str, definition: Statement) -> bool:
        """Whether some other statement uses a name, which its own does not."""
        if (self.asked.form == "statement" and definition.role != "definition") or definition.role == "condition":
            return False
        users = [
            statement
            for statement in self.statements
            for token in statement.tokens[len(statement.sides[0]) if statement.signs else 0 :]
            if token.kind == "name" and matching(name, token.text) is not None
        ]
        return bool(users) and definition not in users

    def _is_statement(self, results: list[Statement]) -> bool:
        if not self.text.authored:
            signs = {sign.kind for statement in results for sign in statement.signs}
            return bool(
                signs - set(EQUALITIES) if self.asked.form == "range" else signs and self.asked.form == "statement"
            )
        if len(results) > 1:
            alike = len({self.text.spelt(statement.sides[0]) for statement in results}) == 1
            return all(s.signs for s in results) and not (alike and all(s.signs[0].kind == "=" for s in results))
        signs, left = results[0].signs, results[0].sides[0]
        is_label = labels.only_names(self.text.text, left, Notation())
        return bool(signs) and (signs[0].kind not in (*EQUALITIES, "~") or not is_label)

    def _conditions(self, results: list[Statement]) -> Node:
        last = max(
            (k for k, s in enumerate(results) if s.joiner == "=>" or {"so", "hence", "therefore"} & set(s.words)),
            default=0,
        )
        choices: list[list[Node]] = [[]]
        for statement in results[last:]:
            wording.require_harmless(statement)
            choices += [[]] if statement.role == "alternative" else []
            node = self._node(statement.tokens)
            if not tree.is_condition(node):
                raise Unreadable("An equation or an inequality is wanted here.")
            choices[-1].append(node)
        joined = tuple(tree.all_of(*choice) for choice in choices if choice)
        return Node("or", joined) if joined[1:] else joined[0]

    def _label(self, statement: Statement) -> str:
        left = statement.sides[0] if statement.signs else []
        return self.text.spelt(left) if self._is_label(left) else ""

    def _is_label(self, side: list[Token]) -> bool:
        return bool(side) and (
            self.asked.is_own(self.text.spelt(side)) or labels.only_names(self.text.text, side, self.notation)
        )

    def _objection(self, statement: Statement) -> str:
        if objection := self.asked.objection(self.text.spelt(statement.lead), self.notation, in_words=True):
            return objection
        sides = statement.sides[:-1]
        for side in sides[: next((k for k, side in enumerate(sides) if not self._is_label(side)), len(sides))]:
            if objection := self.asked.objection(self.text.spelt(side), self.notation):
                return objection
        if sides and sides[0] and not self._is_label(sides[0]) and not self._is_step(sides[0]):
            return _NO_NAME.format(self.text.spelt(sides[0])[:60])
        return ""

    def _is_step(self, side: list[Token]) -> bool:
        """Whether a first side is a calculation in the question's symbols, and so a link that can be checked."""
        try:
            node = self._node(side)
        except Unreadable as error:
            if error.cause is None:
                raise
            return False
        targets = {labels.key_of(name) for name in tree.used_names(node)} & self.asked.own_keys
        return not symbols.unknown_names(node, self.notation) and not (targets and node.op != "sym" and len(side) < 6)

    def _choose(self, results: list[Statement]) -> tuple[Statement, list[Statement], list[Statement]]:
        """The result, any rivals to it, and any earlier statements of the same thing."""
        objections = [self._objection(statement) for statement in results]
        sound = [statement for statement, objection in zip(results, objections, strict=True) if not objection]
        if not sound:
            raise Unreadable(objections[-1], cause="label")
        own = [statement for statement in sound if self.asked.is_own(self._label(statement))]
        result = own[-1] if own and self._label(sound[-1]) else sound[-1]
        others = [(other, self._standing(other, result, bool(own))) for other in sound if other is not result]
        rivals = [other for other, standing in others if standing == "rival"]
        return result, rivals, [other for other, standing in others if standing == "earlier"]

    def _standing(self, other: Statement, result: Statement, is_named: bool) -> str:
        """Whether another statement is a "rival" to the result, an "earlier" form of it, or "working"."""
        first, second = sorted((other, result), key=lambda statement: statement.tokens[0].start)
        mine, theirs = (labels.key_of(self._label(statement)) for statement in (first, second))
        if "alternative" in (first.role, second.role) or (second.is_appended and theirs in ("", mine)):
            return "rival"
        if mine and mine == theirs:
            return "earlier"
        if not (mine or first.words or second.words or second.joiner == "=>"):
            message = "There is more than one line here. Start each further step with =, or give the result alone."
            raise Unreadable(message, cause="rivals")
        leads_on = second.joiner in ("=>", "newline") or CONNECTIVES & set(second.words) or states(second.words)
        if not (is_named or leads_on):
            message = "There are two statements here. Give the result, and then any definitions that it uses."
            raise Unreadable(message, cause="rivals")
        return "working"

    def _chain(self, statement: Statement) -> Reading:
        sides, signs, label = statement.sides, [sign.kind for sign in statement.signs], self._label(statement)
        while len(sides) > 1 and (not sides[0] or self._is_label(sides[0])) and signs[0] in (*EQUALITIES, "~"):
            if signs[0] == "∝" and not self._may_be_proportional(label):
                raise Unreadable("∝ leaves a factor open. Give what it is equal to.", cause="label")
            if signs[0] == "~" and (
                self.asked.form == "law" or self.text.authored or sides[1][:1] and sides[1][0].kind == "name"
            ):
                return Reading(self._node(sides[1], law=True), label=label)
            sides, signs = sides[1:], signs[1:]
        if len(sides) > 1 and self._is_remark(signs[-1], sides[-1], label):
            sides, signs = sides[:-1], signs[:-1]
        if wrong := [sign for sign in statement.signs if sign.kind in signs and sign.kind not in EQUALITIES]:
            message = f"A value is wanted, not a statement with {wrong[0].text}. An indicator is 1{{x > 0}}."
            raise Unreadable(message, self.text.text, wrong[0].start)
        if not sides[-1]:
            raise Unreadable("Something is missing after the last =.")
        is_law = self.asked.form == "law" and sides[-1][0].kind == "name"
        nodes = [
            self._node(side, law=is_law)
            for side in sides
            if side is sides[-1] or not self._is_label(side) or len(side) == 1 and self.notation.knows(side[0].text)
        ]
        last = max((k for k, node in enumerate(nodes) if tree.used_names(node)), default=len(nodes))
        if nodes[last + 1 :] and (self.asked.data or not nodes[-1].text.isdigit()) and self.asked.shown is not None:
            if not self.asked.data:
                raise Unreadable("This part is marked in symbols. Leave out the numerical value.")
            return Reading(nodes[last], tuple(nodes[:last]), tuple(nodes[last + 1 :]), label)
        return Reading(nodes[-1], tuple(nodes[:-1]), label=label)

    def _may_be_proportional(self, label: str) -> bool:
        is_likelihood = labels.head_of(labels.key_of(label)) in ("L", "l", "logL", "likelihood")
        return bool(self.asked.up_to) or is_likelihood or self.asked.shown is not None or self.text.authored

    def _is_remark(self, sign: str, side: list[Token], label: str) -> bool:
        """Whether a chain ends with the "> 0" of a variance, or the "= 0" of a derivative that is set to zero."""
        if [token.text for token in side] not in (["0"], ["1"]):
            return False
        if sign in ("<", "<=", ">", ">="):
            return bool(label)
        is_set_to_zero = (
            labels.is_slope(labels.key_of(label)) or "vanish" in self.asked.prompt or "zero" in self.asked.prompt
        )
        return sign == "=" and side[0].text == "0" and is_set_to_zero and self.asked.shown is not None

    def _node(self, tokens: list[Token], *, law: bool = False) -> Node:
        node, own = self.text.tree(tokens, law=law), Setting()
        waiting = list(tree.used_names(node))
        while waiting:
            name = waiting.pop()
            found = next((d for key, d in self.definitions.items() if matching(key, name) is not None), None)
            if found and found[0].text not in (*own.symbols, *own.functions):
                own.define(found[0], meaning := self.text.tree(found[1].sides[-1]))
                waiting += tree.used_names(meaning)
        node = symbols.without_constant(own.expanded(node), self.notation, self.asked.up_to)
        return node if self.text.authored else symbols.respelt(node, self.notation, self.asked)
