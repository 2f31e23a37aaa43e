"""Finding one expression inside another, by its value, however either is written."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from clinedu.checker.judging.comparison import compare
from clinedu.checker.trees import tree
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import ONE, Node
from clinedu.checker.values.work import WORK, Budget

_MOST_GROUPED = 7  # terms or factors, of which every selection is tried


class Group(NamedTuple):
    """Some of the terms or factors of an expression. `put` gives the expression with something else in their place."""

    node: Node
    put: Callable[[Node], Node]


def signed_terms(node: Node) -> list[Node]:
    """The terms of a sum, with brackets and minus signs taken inside."""
    if node.op == "neg":
        return [term.args[0] if term.op == "neg" else tree.neg(term) for term in signed_terms(node.args[0])]
    return [term for arg in node.args for term in signed_terms(arg)] if node.op == "add" else [node]


def _factors(node: Node) -> list[Node]:
    if node.op == "neg":
        return [tree.neg(ONE), *_factors(node.args[0])]
    if node.op == "div":
        return [*_factors(node.args[0]), *(tree.div(ONE, factor) for factor in _factors(node.args[1]))]
    return [factor for arg in node.args for factor in _factors(arg)] if node.op == "mul" else [node]


def _groups(members: list[Node], join: Callable[..., Node]) -> Iterator[Group]:
    places = range(len(members))
    for size in range(len(members), 0, -1) if len(members) <= _MOST_GROUPED else (len(members), 1):
        for chosen in combinations(places, size):

            def put(other: Node, chosen: tuple[int, ...] = chosen) -> Node:
                return join(*(other if k == chosen[0] else members[k] for k in places if k not in chosen[1:]))

            yield Group(join(*(members[k] for k in chosen)), put)


def term_groups(node: Node) -> Iterator[Group]:
    """Each selection of a sum's terms, the largest first."""
    return _groups(signed_terms(node), tree.add)


def factor_groups(node: Node) -> Iterator[Group]:
    """Each selection of a product's factors, the largest first."""
    return _groups(_factors(node), tree.mul)


class Finder:
    """Compares pieces in one setting, within one budget."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.budget = setting, Budget(WORK)

    def same(self, one: Node, other: Node, up_to: str | None = None, parameters: frozenset[str] = frozenset()) -> bool:
        """Whether the two have been shown to be equal."""
        if one == other:
            return True
        budget = Budget(WORK / 4, self.budget)
        found = compare(one, other, self.setting, up_to=up_to, parameters=parameters, budget=budget, explain=False)
        return found.outcome == "equal"

    def among(self, piece: Node, groups: Iterator[Group]) -> Group | None:
        """The first group that equals the piece. Definitions must have been written out in both."""
        names = tree.free_names(piece)
        return next((g for g in groups if tree.free_names(g.node) == names and self.same(g.node, piece)), None)

    def replaced(self, whole: Node, piece: Node, other: Node) -> Node:
        """The whole, with `other` wherever it holds the piece."""
        if not {name.partition("_")[0] for name in tree.free_names(piece)} <= _letters(whole):
            return whole
        is_value = whole.op not in ("rel", "and", "or", "not", "in", "row", "list", "law", "set", "given")
        groups = term_groups(whole) if whole.op == "add" else factor_groups(whole)
        if is_value and (found := self.among(piece, groups)):
            return found.put(other)
        return whole._replace(args=tuple(self.replaced(arg, piece, other) for arg in whole.args))

    def holds(self, whole: Node, piece: Node) -> bool:
        """Whether the piece is anywhere in the whole."""
        return self.replaced(whole, piece, tree.sym("piece")) != whole


def _letters(node: Node) -> set[str]:
    return {part.text.partition("_")[0] for part in tree.walk(node)}
