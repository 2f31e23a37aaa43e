"""A whole answer as a tree: the result picked out from its words and labels, with its own definitions put in."""

from typing import Any

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.reading import labels, symbols, wording
from clinedu.checker.reading.asked import Asked
from clinedu.checker.reading.chains import NO_NAME, Chains, Reading
from clinedu.checker.reading.cleaning import LONGEST
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import CONNECTIVES, EQUALITIES, Statement, chained, states
from clinedu.checker.reading.text import Text
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import matching
from clinedu.checker.trees.tree import LimitReached, Node
from clinedu.errors import InputError

ANY = Asked()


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
        raise Unreadable(NO_NAME.format(answer.lhs), cause="label")
    return Reading(node if authored else symbols.respelt(node, notation, asked))


class _Answer:
    def __init__(self, text: Text, notation: Notation, asked: Asked) -> None:
        self.text, self.asked, self.chains = text, asked, Chains(text, notation, asked)
        self.statements = chained(text.statements)

    def reading(self) -> Reading:
        if not self.statements:
            typed = self.text.text.strip()
            raise Unreadable("There is no mathematics in this." if typed else "Nothing was typed.")
        results = self._without_definitions()
        if self._is_statement(results):
            return Reading(self._conditions(results))
        ranges = [s for s in results[1:] if s.signs and not {sign.kind for sign in s.signs} & set(EQUALITIES)]
        result, rivals, earlier = self._choose([s for s in results if s not in ranges])  # as in "f(t) = ..., t > 0"
        wording.require_harmless(result)
        found, steps = self.chains.reading(result), []
        for again in map(self.chains.reading, earlier):
            steps += [*again.steps, again.node]
        values = (*(self.chains.reading(rival).node for rival in rivals), found.node)
        return found._replace(node=Node("list", values, "{}") if rivals else found.node, steps=(*steps, *found.steps))

    def _without_definitions(self) -> list[Statement]:
        """The statements that could be the result. One that names something which another uses is a definition."""
        asserted = [statement for statement in self.statements if statement.is_asserted]
        results = []
        for statement in self.statements:
            left = self.text.defined(statement)
            # The last statement is the result, unless it is the ", y = 2" of "x = y + 1, y = 2".
            is_result = asserted[-1:] == [statement] and not statement.is_appended
            if left and not is_result and self._is_needed(left.text, statement):
                self.chains.definitions[left.text] = (left, statement)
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
            kinds = {sign.kind for statement in results for sign in statement.signs}
            if self.asked.form == "range":
                return bool(kinds - set(EQUALITIES))
            return bool(kinds) and self.asked.form == "statement"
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
            node = self.chains.node(statement.tokens)
            if not tree.is_condition(node):
                raise Unreadable("An equation or an inequality is wanted here.")
            choices[-1].append(node)
        joined = tuple(tree.all_of(*choice) for choice in choices if choice)
        return Node("or", joined) if joined[1:] else joined[0]

    def _choose(self, results: list[Statement]) -> tuple[Statement, list[Statement], list[Statement]]:
        """The result, any rivals to it, and any earlier statements of the same thing."""
        objections = [self.chains.objection(statement) for statement in results]
        sound = [statement for statement, objection in zip(results, objections, strict=True) if not objection]
        if not sound:
            raise Unreadable(objections[-1], cause="label")
        own = [statement for statement in sound if self.asked.is_own(self.chains.label(statement))]
        result = own[-1] if own and self.chains.label(sound[-1]) else sound[-1]
        others = [(other, self._standing(other, result, bool(own))) for other in sound if other is not result]
        rivals = [other for other, standing in others if standing == "rival"]
        return result, rivals, [other for other, standing in others if standing == "earlier"]

    def _standing(self, other: Statement, result: Statement, is_named: bool) -> str:
        """Whether another statement is a "rival" to the result, an "earlier" form of it, or "working"."""
        first, second = sorted((other, result), key=lambda statement: statement.tokens[0].start)
        mine, theirs = (labels.key_of(self.chains.label(statement)) for statement in (first, second))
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
