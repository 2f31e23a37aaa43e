"""Reasons that a formula which does not match might still be right. Such an answer is undecided, and never wrong."""

import re
from typing import TYPE_CHECKING

from clinedu.checker.expressions import Target
from clinedu.checker.feedback.slips import unknown_names
from clinedu.checker.trees import tree
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.tree import Node

if TYPE_CHECKING:
    from clinedu.exercises.question import Question


def about(written: list[Node], result: Node, target: Target, question: "Question") -> str:
    """What to ask the student, if anything. `written` is all of their expressions, which arrive at `result`."""
    unknown = sorted({name for node in written for name in unknown_names(node, target.notation)})
    return (
        _respelt(result, target)
        or _undeclared(unknown, target, question)
        or _substituted(written, target, question)
        or _outside_its_sum(result, target)
    )


def _respelt(result: Node, target: Target) -> str:
    """A hat, an index or a capital letter that is all that stands between the answer and the model."""
    wanted = tree.free_names(target.reference)
    by_case = {name.lower(): name for name in sorted(wanted)}
    plain = {}
    for name in sorted(tree.free_names(result) - wanted):
        if (bare := re.sub(r"hat|tilde|_(?:[ijk]|new|old)$", "", name)) in wanted:
            plain[name] = bare
        elif name.lower() in by_case and name not in target.notation.variables:
            plain[name] = by_case[name.lower()]
    respelt = tree.substituted(result, {name: tree.sym(bare) for name, bare in plain.items()})
    if not plain or target.compared(respelt).outcome != "equal":
        return ""
    pairs = (f"{plain_name(bare)} for {plain_name(name)}" for name, bare in plain.items())
    return f"Use this part's own symbols: write {', and '.join(pairs)}."


def _undeclared(unknown: list[str], target: Target, question: "Question") -> str:
    """A symbol whose meaning the author did not declare: from the text, as in "L = -h", or by custom, as x̄ has."""
    for name in sorted(unknown, key=len, reverse=True):
        accented = re.fullmatch(r"(\w+?)(?:hat|bar|tilde)(?:_\w+)?|(\w+)_(?:new|old)", name)
        customary = accented and (accented[1] or accented[2]) in target.notation.bases()
        if customary or any(tree.matching(shown, name) is not None for shown in question.symbols_shown):
            return f"This part cannot mark an answer in terms of {plain_name(name)}. Write that out."
    if len(unknown) > 2:  # such as words, spelt out as products of letters
        return (
            f"The question has no {', '.join(map(plain_name, unknown[:3]))}. Leave out any words, and use its symbols."
        )
    return ""


def _substituted(written: list[Node], target: Target, question: "Question") -> str:
    """One of the question's data, put in for its symbol."""

    def numerals(*nodes: Node) -> set[str]:
        return {part.text for node in nodes for part in tree.walk(node) if part.op == "num"}

    data = {
        str(value) for value in question.values.values() if isinstance(value, int | float) and value not in range(5)
    }
    if found := sorted(data & numerals(*written) - numerals(target.reference)):
        return f"This part is marked in symbols. Leave out the value {found[0]}."
    return ""


def _outside_its_sum(result: Node, target: Target) -> str:
    """A term such as the a_i of ``Σ t_i - a_i``."""
    summed = {part.text for part in tree.walk(result) if part.op in ("sum", "prod")}
    if summed & tree.free_indices(result) - tree.free_indices(target.reference):
        return "An indexed term stands outside its sum. Put brackets round all that is summed."
    return ""
