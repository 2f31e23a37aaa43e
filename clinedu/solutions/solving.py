"""Lines that follow from an equation, as they do after "setting the derivative to zero"."""

import re

from clinedu.checker.feedback.evidence import root_in_words
from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.equations import same_solutions
from clinedu.checker.judging.forms import alternatives
from clinedu.checker.trees import shapes, tree
from clinedu.checker.trees.names import base_of, joined, parts, unaccented
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import ZERO, LimitReached, Node, minus, sym
from clinedu.checker.values.work import WORK, Budget
from clinedu.errors import InputError
from clinedu.solutions.context import Context
from clinedu.solutions.facts import solved
from clinedu.solutions.links import Finding

POSED = "This is the equation to be solved."
_POSES = re.compile(r"\b(?:solve|equation)\W*$")
_TO_ZERO = re.compile(r"zero|to 0|vanish|\bset|solv|equat|stationary|maximi[sz]|minimi[sz]|\bmle\b|\broot")


def _plain(node: Node) -> Node:
    """The tree with each estimate called by its parameter's name."""

    def change(part: Node) -> Node:
        base, subscript, mark = parts(part.text) if part.op == "sym" else ("", "", "")
        letter, accent = unaccented(base)
        name = joined(letter, "" if subscript.lower() in ("mle", "ml") else subscript)
        return sym(name) if base and accent != "bar" and mark in ("", "new") else part

    return tree.rebuilt(node, change)


class Solving:
    """The equation that is being solved, if there is one, as an expression that is zero."""

    def __init__(self, context: Context, budget: Budget) -> None:
        self.context, self.budget = context, budget
        self.equation: Node | None = None
        self.slopes: dict[str, tuple[Node, bool]] = {}  # each derivative that has been worked out, and if tainted
        self.unknown, self.tainted = "", False

    def note_slope(self, derivative: Node, value: Node, tainted: bool) -> None:
        """Keep a first derivative, which a later line may set to zero in words."""
        if derivative.args[0].op != "diff" and derivative.args[1] == sym(derivative.text):
            self.slopes[derivative.text] = (value, tainted)

    def supposes(self, head: Node, residual: Node, cue: str, tainted: bool) -> bool:
        """Whether a chain that starts at `head` and ends "= 0" sets up an equation. If so, it is taken."""
        slopes = [part.text for part in tree.walk(head) if part.op == "diff"]
        is_score = base_of(head.text) in ("U", "S", "score") and head.op in ("sym", "call")
        if not (slopes or is_score or _TO_ZERO.search(cue)):
            return False
        self.equation, self.tainted = residual, tainted
        self.unknown = next(iter(slopes or [arg.text for arg in head.args if is_score]), "")
        return True

    def take(self, left: Node, right: Node, cue: str) -> Finding | None:
        """The finding on an equation that is no identity, if it starts, or goes on with, a solution."""
        name = solved(left, right)[0]
        estimated = (
            _plain(name).text
            if name.op == "sym" and (_plain(name) != name or name.text in (self.unknown, *self.slopes))
            else ""
        )
        residual = tree.mul(*(minus(left, value) for value in alternatives(right)))
        is_posed = bool(_POSES.search(cue)) or (ZERO in (left, right) and bool(_TO_ZERO.search(cue)))
        if self.equation is None or (estimated and self.unknown not in ("", estimated)) or is_posed:
            names = {_plain(sym(name)).text for name in tree.free_names(residual)}
            choices = [estimated] if estimated else [name for name in reversed(self.slopes) if name in names]
            self.equation, self.unknown = None, ""
            slopes = [
                name
                for name in choices
                if name in self.slopes and (estimated or _TO_ZERO.search(cue) or ZERO in (left, right))
            ]
            for unknown in slopes:
                (self.equation, self.tainted), self.unknown = self.slopes[unknown], unknown
                finding = self._follows(residual, estimated, accuses=len(choices) == 1)
                if finding and (finding.status != "undecided" or unknown == slopes[-1]):
                    return finding
            if (
                (ZERO in (left, right) or is_posed)
                and left.op not in ("sym", "stat")
                and self.supposes(left, residual, cue, False)
            ):
                return Finding("given", POSED)
            self.equation = None
            return None
        if name.op in ("call", "stat", "diff") or (
            name.op == "sym" and not estimated and name.text not in tree.free_names(self.equation)
        ):
            return None  # it is about something else
        return self._follows(residual, estimated or (name.text if name.op == "sym" else ""), accuses=True)

    def _written_out(self, node: Node) -> Node:
        def is_wanted(part: Node) -> bool:
            return _plain(part) == part and part.text != self.unknown or part.op != "sym"

        return _plain(self.context.usual(self.context.facts.expanded(node, is_wanted, [])))

    def _is_root(self, solution: Node, equation: Node, unknown: str, setting: Setting) -> bool:
        """Whether "unknown - value", as `solution` has it, gives a value that makes `equation` zero."""
        value = tree.neg(tree.substituted(solution, {unknown: ZERO}))
        at_value = tree.substituted(equation, {unknown: value})
        return compare(at_value, ZERO, setting, budget=Budget(WORK, self.budget), explain=False).outcome == "equal"

    def _follows(self, residual: Node, alone: str, *, accuses: bool) -> Finding | None:
        assert self.equation is not None
        hatted = sorted(
            {_plain(sym(name)).text for name in tree.free_names(residual) if _plain(sym(name)).text != name}
        )
        self.unknown = self.unknown or alone or next(iter(hatted), "")
        try:
            sides = [self._written_out(node) for node in (residual, self.equation)]
            (new, old), setting = self.context.typed(sides, independent=False, conditions=True)
            shared = sorted(tree.free_names(new) & tree.free_names(old))
            unknown = self.unknown or next((n for n in ("x", "theta", "lambda", *shared) if n in shared), "")
            if unknown not in shared:
                return None
            found = same_solutions(new, old, unknown, setting, Budget(2 * WORK, self.budget))
        except (LimitReached, InputError, shapes.Mismatch):
            return None
        tainted, is_named = self.tainted, tree.holds(residual, "diff")
        if is_named and found.outcome == "equal":  # as in l'(θ̂) = 0
            return Finding("given", POSED)
        self.equation = None if alone else residual
        if found.outcome == "equal":
            return Finding("right", "It has the same solutions as the equation before it.", tainted)
        if alone and tainted and self._is_root(new, old, unknown, setting):  # a slip can put it out of range
            return Finding("right", "It solves the equation before it.", tainted)
        names = [{base_of(name) for name in tree.used_names(side)} | {"n"} for side in (new, old)]
        is_clear = (
            names[0] <= names[1] and not names[1] & (self.context.murky - {unknown}) and not tree.holds(old, "call")
        )
        if found.counterexample is None or not (accuses and is_clear) or len(hatted) > 1:
            is_definition = alone and not hatted and not is_clear
            return (
                None if is_definition else Finding("undecided", "It could not be matched with the equation before it.")
            )
        self.tainted = True
        return Finding("wrong", root_in_words(found.counterexample, unknown), False, "solutions", found.counterexample)
