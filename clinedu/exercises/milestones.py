"""Partial credit: what an author gives marks for, and whether an answer shows it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.judging.pieces import Finder, factor_groups, signed_terms, term_groups
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import Node
from clinedu.errors import listing

_UNDONE = ("int", "anti", "diff", "lim", "sum", "prod", "stat")


class Milestone(NamedTuple):
    """Something that earns `marks` even if the answer is not finished, and a few words for it, such as "the score".

    In a `Formula`, `reached` is a piece of the answer. In a `ShowThat`, it is an expression or an equation that
    the working passes through. A list gives alternatives, one for each route.
    """

    reached: Any
    name: str
    marks: float = 1

    @property
    def ways(self) -> Sequence[Any]:
        """Its alternatives."""
        return self.reached if isinstance(self.reached, list) else [self.reached]


def credited(verdict: Verdict, shown: Sequence[Milestone], most: float) -> Verdict:
    """A verdict on a wrong answer, with the marks for the milestones that it shows."""
    credit = min(sum(milestone.marks for milestone in shown), most)
    if credit <= verdict.credit:
        return verdict
    praise = f"You have marks for {listing([milestone.name for milestone in shown])}."
    return replace(verdict, finding=f"{verdict.finding} {praise}".strip(), credit=credit)


def shows_piece(answer: Node, piece: Node, model: Node, finder: Finder, parameters: Iterable[str]) -> bool:
    """Whether a formula holds a piece of the model answer. A term must be a term there too, with the same sign."""
    answer, piece, model = map(finder.setting.expanded, (answer, piece, model))
    names = tree.free_names(piece) & (frozenset(parameters) or tree.free_names(piece))
    for groups, up_to in ((term_groups, "constant"), (factor_groups, "factor")):
        # If some names are in this piece alone, it is enough that the answer depends on them rightly.
        own = frozenset(name for name in names if finder.same(piece, model, up_to, frozenset([name])))
        if own or finder.among(piece, groups(model)):
            return bool(finder.among(piece, groups(answer))) or bool(own and finder.same(answer, model, up_to, own))
    return finder.holds(answer, piece)


def _kinds(node: Node) -> frozenset[str]:
    """What is still to be worked out in an expression, and which functions it uses."""
    parts = list(tree.walk(node))
    functions = {part.text for part in parts if part.op in ("fn", "call")} - {"sqrt"}
    return frozenset({part.op for part in parts if part.op in _UNDONE} | functions)


def same_stage(one: Node, other: Node, finder: Finder, ends: Sequence[Node] = ()) -> bool:
    """Whether two expressions are the same stage of some working, and not merely equal.

    They must have the same things left to work out. Where that does not tell them from the `ends` of the working,
    or there are no ends, their terms must match too.
    """
    if _kinds(one) != _kinds(other) or not finder.same(one, other):
        return False
    return (bool(ends) and _kinds(other) not in map(_kinds, ends)) or _same_shape(one, other, finder)


def _same_shape(one: Node, other: Node, finder: Finder) -> bool:
    """Whether two equal expressions have the same terms, in any order, and likewise inside their brackets."""
    if not tree.holds(one, "add") and not tree.holds(other, "add"):
        return True
    ours, theirs = (signed_terms(node) if node.op in ("add", "neg") else [node] for node in (one, other))
    if len(ours) == len(theirs) == 1:
        ours, theirs = _brackets(one), _brackets(other)
    for term in ours:
        for other_term in theirs:
            turned = next((t for t in (other_term, tree.neg(other_term)) if finder.same(term, t)), None)
            if turned and _same_shape(term, turned, finder):
                theirs.remove(other_term)
                break
        else:
            return False
    return not theirs


def _brackets(node: Node) -> list[Node]:
    """The outermost sums inside a term."""
    return [node] if node.op == "add" else [bracket for arg in node.args for bracket in _brackets(arg)]


def same_equation(one: Sequence[Node], other: Sequence[Node], finder: Finder) -> bool:
    """Whether two equations differ only in which side a term is on, or by a number that multiplies both sides."""
    ours, theirs = tree.minus(*one), tree.minus(*other)
    if _kinds(ours) != _kinds(theirs):
        return False
    allowed = [
        turned for side in other for term in signed_terms(side) for b in _brackets(term) for turned in (b, tree.neg(b))
    ]
    for bracket in (b for side in one for term in signed_terms(side) for b in _brackets(term)):
        if not any(finder.same(bracket, known) for known in allowed):
            return False  # its terms have been collected, which is a later stage
    names = tree.free_names(finder.setting.expanded(tree.add(ours, theirs)))
    return any(finder.same(ours, side, "factor", names) for side in (theirs, tree.neg(theirs)))
