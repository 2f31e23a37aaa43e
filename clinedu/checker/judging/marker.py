"""Working, read from the top as a marker reads it, keeping in mind what has been defined and supposed.

Each relation sign is one claim. It may define a name, be true for all values, or follow from the equation that is
being solved. A true line that starts something new is a side calculation, and leaves the main chain where it was.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from clinedu.checker.feedback.evidence import change_in_words, root_in_words
from clinedu.checker.feedback.slips import slip_in
from clinedu.checker.feedback.verdict import Verdict
from clinedu.checker.judging import data as numbers
from clinedu.checker.judging.comparison import compare
from clinedu.checker.judging.equations import same_solutions
from clinedu.checker.judging.forms import alternatives
from clinedu.checker.judging.trial import Comparison
from clinedu.checker.reading.labels import head_of, is_slope
from clinedu.checker.reading.lines import Line
from clinedu.checker.reading.notation import Notation
from clinedu.checker.reading.sentences import EQUALITIES
from clinedu.checker.trees import tree
from clinedu.checker.trees.names import joined, parts
from clinedu.checker.trees.shapes import has_arrays
from clinedu.checker.trees.tree import ONE, ZERO, Node, minus, sym
from clinedu.checker.values.work import WORK, Budget

RIGHT, GIVEN = Verdict("right", ""), Verdict("given", "")
_OBJECTIVES, _SLOPES = ("l", "ll", "loglik", "Q"), ("U", "u", "S", "s", "score")


def estimates_of(name: str) -> list[str]:
    """What an unknown is called once it has been solved for."""
    base, subscript, _ = parts(name)
    marked = [joined(base + accent, subscript) for accent in ("hat", "tilde", "star")] + [
        joined(base, subscript, "new")
    ]
    return marked + [
        joined(base + accent, word) for accent in ("", "hat") for word in ("MLE", "mle", "ML") if not subscript
    ]


class Marker:
    """Takes lines in turn. With an `unknown`, lines that are not identities are equations for it.

    Attributes
    ----------
    main
        Where the main chain of equal expressions has got to.
    solution
        The last value that was found for the unknown.
    steps
        The statements, or for a chain the expressions, that have been shown, with how each was spelt.
    """

    def __init__(
        self,
        notation: Notation,
        unknown: str | None = None,
        *,
        up_to: str | None = None,
        parameters: Collection[str] = (),
        data: Mapping[str, str] | None = None,
    ) -> None:
        self.notation, self.unknown, self.data = notation, unknown, data or {}
        self.up_to, self.parameters = up_to, parameters
        self.setting, self.budget = notation.setting.copy(), Budget(1.2 * WORK)
        self.main: Node | None = None
        self.solution: Node | None = None
        self.steps: dict[object, Node] = {}
        self._last: Node | None = None
        self._equation: Node | None = None  # zero, by what has been supposed
        self._inequality: Node | None = None
        self._slope: Node | None = None
        self._named: dict[Node, Node] = {}
        self._fixed: dict[str, str | None] = {}  # names that the question fixes, with what they may differ by
        self._seen: set[str] = set()

    def start(self, line: Line) -> None:
        """Take the question's own first line on trust."""
        first = line.sides[0]
        self._seen |= tree.used_names(tree.add(*line.sides))
        if not self.unknown:
            self.main = self._last = line.sides[-1]
            return
        self._equation = minus(*line.sides[-2:])
        if first.op == "diff" and line.sides[-1] == ZERO:
            for names, meaning, up_to in ((_OBJECTIVES, first.args[0], "constant"), (_SLOPES, first, None)):
                for name in (name for name in names if not self.notation.knows(name)):
                    self._give_meaning(sym(name), meaning)
                    self._fixed[name] = up_to

    def take(self, line: Line) -> Iterator[Verdict]:
        """A verdict on each of the line's claims: "right", "given", "wrong" or "undecided"."""
        sides, signs = [self.meaning(side) for side in line.sides], line.signs
        follows_on = line.continues or (len(sides) == 1 and not self.unknown)
        if len(sides) == 1 and not line.continues and self.unknown:
            sides = [sides[0], ZERO] if self._holds_unknown(sides[0]) else [sym(self.unknown), sides[0]]
            signs = ["="]
        elif follows_on:
            before = self._last if self._last is self.main or not self._equal(sides[0], self.main) else self.main
            sides, signs = ([before, *sides], signs or ["="]) if before else (sides, signs[1:])
        elif self._defines(line, sides):
            sides, signs = sides[1:], signs[1:]
            yield GIVEN
        else:
            sides = self._differentials(sides)
        on_main = (
            not self.unknown
            and line.role != "aside"
            and (self.main in (None, sides[0]) or self._equal(sides[0], self.main))
        )
        self._seen |= tree.used_names(tree.add(*sides))
        may_be_equation = self.unknown is not None and line.role != "aside"
        for k, sign in enumerate(signs):
            verdict, was_equation = self._link(line, sides[k], sign, sides[k + 1], may_be_equation, on_main)
            may_be_equation = may_be_equation and not was_equation
            on_main = on_main and sign in EQUALITIES
            self.main = sides[k + 1] if on_main and verdict else self.main
            yield verdict
        self.main = sides[0] if on_main and not signs else self.main
        self._note(line, sides, signs)

    def is_identity(self, line: Line) -> bool:
        """Whether a line only gives a name, or is true for all values."""
        sides = line.sides[bool(line.label) and line.sides[1] != ZERO and bool(tree.used_names(line.sides[1])) :]
        return self._equal(sides[-1], sides[0])

    def _note(self, line: Line, sides: list[Node], signs: list[str]) -> None:
        if line.role not in ("aside", "condition"):
            self._last = self.main if self.main == sides[-1] else sides[-1]
        if not self.unknown:
            self.steps |= dict(zip(line.spelt[bool(line.label) :], line.sides[bool(line.label) :], strict=True))
            return
        alone = sym(self.unknown)
        values = sides[1:] if sides[0] == alone else sides[:-1] if sides[-1] == alone else []
        values = [value for value in values if not self._holds_unknown(value) and set(signs) <= set(EQUALITIES)]
        symbolic = [value for value in values if tree.used_names(value)]
        if symbolic or (values and self.solution is None):
            self.solution = symbolic[-1] if symbolic else values[0]
        if values:  # however often the result is restated, it is one step
            self.steps["solved with ±" if tree.holds(values[0], "pm") else "solved"] = values[0]
        elif any(map(self._holds_unknown, sides)) and len(set(line.spelt)) == len(line.spelt):
            self.steps[frozenset(line.spelt)] = sides[-1]

    def meaning(self, node: Node) -> Node:
        """The tree with the unknown for its estimates, derivatives for its primes, and values for its labels."""
        estimates = estimates_of(self.unknown) if self.unknown else []

        def change(part: Node) -> Node:
            if part.op in ("sym", "diff") and part.text in estimates and not self.notation.setting.declared(part.text):
                part = part._replace(text=self.unknown or "")
            elif part.op == "call" and part.args == (sym(self.unknown or ""),) and not self.notation.knows(part.text):
                part = sym(part.text)  # l(λ) is l
            elif part == tree.fn("log", sym("L")) and "L" not in self.setting.symbols and not self.notation.knows("L"):
                part = sym("l")
            elif part[::2] == ("fn", "prime") and self.unknown and not has_arrays(part.args, self.setting):
                part = tree.derivative(part.args[0], self.unknown)
            return self._named.get(part, part)

        return tree.rebuilt(node, change)

    def _holds_unknown(self, node: Node) -> bool:
        return self.unknown in tree.free_names(self.setting.expanded(node))

    def _defines(self, line: Line, sides: list[Node]) -> bool:
        """Give a new name on the left its meaning."""
        left, right = sides[:2]
        if not (line.label and line.signs[0] in EQUALITIES) or tree.holds(right, "pm", "list"):
            return False
        heads = [part.text for part in tree.walk(left) if part.op in ("sym", "call")]
        head = heads[0] if heads else ""
        is_new = head not in (*self.setting.symbols, *self.setting.functions, self.unknown, "")
        is_new = is_new and not self.notation.knows(head) and head not in self._seen | tree.used_names(right)
        if left.op == "stat":  # with no random variables about, a moment is only a name
            is_new = not any(tree.holds(side, "stat") for side in sides[1:]) and left not in self._named
        if not is_new or (left.op == "call" and any(arg.op != "sym" for arg in left.args)):
            return False
        if left.op == "neg":
            left, right = left.args[0], tree.neg(right)
        self._give_meaning(left, right)
        if is_slope(line.label) or head_of(line.label) in ("U", "score"):
            self._slope = self._slope or right
        return True

    def _give_meaning(self, left: Node, right: Node) -> None:
        if left.op not in ("sym", "call"):
            self._named[left] = right
            return
        self.setting.define(left, right)
        if left.op == "call":
            self.setting.symbols.setdefault(left.text, right)
        elif self.unknown:
            self.setting.functions[left.text] = ((self.unknown,), right)

    def _differentials(self, sides: list[Node]) -> list[Node]:
        """``dv = u du`` as an equation between derivatives."""
        names = [b.text for side in sides for a, b in _neighbours(side) if a == sym("d") and b.op == "sym"]
        free = [name for name in names if name not in self.setting.symbols]
        if self.notation.knows("d") or len(free) != 1 or len(names) != 2:
            return sides

        def change(part: Node) -> Node:
            k = next((k for k, (a, _) in enumerate(_neighbours(part, deep=False)) if a == sym("d")), None)
            if k is None:
                return part
            return tree.mul(*part.args[:k], tree.derivative(part.args[k + 1], free[0]), *part.args[k + 2 :])

        return [tree.rebuilt(side, change) for side in sides]

    def _compared(self, new: Node, old: Node, up_to: str | None = None, *, explain: bool = True) -> Comparison:
        if new == old:
            return Comparison("equal")
        parameters = self.parameters or [self.unknown or ""]
        depends = set(parameters) & tree.free_names(self.setting.expanded(old))
        return compare(
            new, old, self.setting, up_to=up_to if depends else None, parameters=parameters,
            budget=Budget(WORK, self.budget), explain=explain,
        )  # fmt: skip

    def _equal(self, new: Node, old: Node | None) -> bool:
        return old is not None and self._compared(new, old, self.up_to, explain=False).outcome == "equal"

    def _link(
        self, line: Line, old: Node, sign: str, new: Node, may_be_equation: bool, on_main: bool
    ) -> tuple[Verdict, bool]:
        """The verdict on one claim, and whether it was taken as an equation to be solved."""
        if sign not in EQUALITIES:
            return self._order(line, old, sign, new), False
        fixed = [name for name in tree.used_names(old) if name in self._fixed]
        up_to = (
            "factor"
            if sign == "∝"
            else self._fixed[old.text]
            if fixed and not old.args
            else self.up_to
            if on_main
            else None
        )
        several = len(alternatives(new)) > 1 or len(alternatives(old)) > 1
        found = Comparison("different") if several else self._compared(new, old, up_to)
        if found.outcome == "equal" or (not several and numbers.agree(new, old, self.setting, self.data, self.budget)):
            return RIGHT, False
        is_at_solution = self.solution and (line.label or line.role == "aside") and old != sym(self.unknown or "")
        if is_at_solution and not several and self._equal(self._solved(new), self._solved(old)):
            return RIGHT, False
        if may_be_equation and (new == ZERO or not fixed) and (self._holds_unknown(minus(old, new)) or several):
            return self._equate(line, old, new), True
        is_approximate = sign == "≈" or (not tree.used_names(new) and "." in new.text)
        if is_approximate and tree.used_names(self.setting.expanded(minus(old, new))) - set(self.data):
            return Verdict("undecided", "An approximation cannot be checked here."), False
        verdict = self._refuted(found)
        if fixed and verdict.status == "wrong" and tree.holds(self.setting.expanded(old), "diff"):
            finding = f"That is not the derivative, even if it has the same zero. {verdict.finding}"
            verdict = replace(verdict, finding=finding, cause=verdict.cause or "derivative")
        return verdict, False

    def _solved(self, node: Node) -> Node:
        return tree.substituted(
            self.setting.expanded(node), {self.unknown or "": alternatives(self.solution or ZERO)[0]}
        )

    def _refuted(self, found: Comparison) -> Verdict:
        if found.outcome == "undecided":
            return Verdict("undecided", f"It was not checked, because {found.reason}.")
        if found.counterexample is None:
            return Verdict("wrong", found.reason or "It gives two values for one thing.", cause="form")
        cause, advice = slip_in(found) or (None, "")
        finding = f"{advice} {change_in_words(found.counterexample)}".strip()
        return Verdict("wrong", finding, counterexample=found.counterexample, cause=cause)

    def _equate(self, line: Line, left: Node, right: Node) -> Verdict:
        unknown = self.unknown or ""
        residual = tree.mul(*(minus(a, b) for a in alternatives(left) for b in alternatives(right)))
        earlier = self._equation or (None if right == ZERO and line.label else self._slope)
        if earlier is None:
            if (
                sym(unknown) in (left, right)
                and self.setting.symbols.keys() - self.notation.setting.symbols.keys()
                and line.role != "hypothesis"
            ):
                defined = (self.setting.expanded(sym(name)) for name in self.setting.symbols)
                if any(map(self._holds_unknown, defined)):
                    return self._refuted(self._compared(right, left))
            self._equation = residual
            return GIVEN
        found = same_solutions(residual, earlier, unknown, self.setting, self.budget)
        if found.outcome == "equal":
            self._equation = residual
            return RIGHT
        if (
            self.solution
            and sym(unknown) == left
            and numbers.agree(right, self.solution, self.setting, self.data, self.budget)
        ):
            return RIGHT
        with_data = numbers.put_in(self.setting, self.data, residual)
        if with_data and same_solutions(residual, earlier, unknown, with_data, self.budget).outcome == "equal":
            return RIGHT
        at = found.counterexample
        if at is None or (left == sym(unknown) and not tree.used_names(right) and "." in right.text and not self.data):
            return Verdict(
                "undecided", f"It was not checked, because {found.reason or 'the number cannot be worked out'}."
            )
        finding = root_in_words(at, unknown)
        return Verdict("wrong", finding, counterexample=at, cause=self._equation_slip(left, right, earlier))

    def _equation_slip(self, left: Node, right: Node, earlier: Node) -> str:
        """Whether one change of sign, or turning a side upside down, would mend an equation."""
        budget, terms = Budget(WORK / 10), tree.terms(left)
        tries = {"sign": minus(left, tree.neg(right)), "reciprocal": minus(left, tree.div(ONE, right))}
        if terms[1:] and right == ZERO:
            tries["sign"] = tree.add(*terms[:-1], tree.neg(terms[-1]))
        for cause, residual in tries.items():
            if same_solutions(residual, earlier, self.unknown or "", self.setting, budget).outcome == "equal":
                return cause
        return "solutions"

    def _order(self, line: Line, left: Node, sign: str, right: Node) -> Verdict:
        """An inequality: one that holds, one that is supposed, or the next form of one that is being solved."""
        if sign not in ("<", "<=", ">", ">=", "!="):
            return Verdict("undecided", "A statement of this kind is not checked in working.")
        claim = tree.relation(sign, left, right)
        if self._inequality is not None:
            found = self._compared(claim, self._inequality)
            if found.outcome == "equal" or found.counterexample is None:
                return RIGHT if found.outcome == "equal" else self._refuted(found)
            which = (
                "this inequality holds, but the one before it does not"
                if found.counterexample.left
                else "the inequality before it holds, but this one does not"
            )
            return Verdict(
                "wrong",
                f"At {found.counterexample.place}, {which}.",
                counterexample=found.counterexample,
                cause="inequality",
            )
        loose = claim._replace(text="<=") if claim.text == "<" else claim  # it may fail at a boundary that nobody means
        found = self._compared(loose, ONE)
        if found.outcome != "equal" and self.solution:
            found = self._compared(self._solved(loose), ONE)
        if found.outcome == "equal":
            return RIGHT
        if (
            len(line.sides) == 2
            and not line.continues
            and (line.role in ("condition", "aside", "hypothesis") or (self._equation and left.op == "sym"))
        ):
            if self._compared(claim, ZERO, explain=False).outcome == "different":
                self.setting.constrain(claim)
                return GIVEN
        elif not self.steps and self.main is None and self._equation is None:
            self._inequality = claim
            return GIVEN
        if found.counterexample is None:
            return self._refuted(found)
        return replace(
            self._refuted(found), finding=f"The inequality fails at {found.counterexample.place}.", cause="inequality"
        )


def _neighbours(node: Node, *, deep: bool = True) -> list[tuple[Node, Node]]:
    """Each factor of a product with the next."""
    products = [part for part in (tree.walk(node) if deep else [node]) if part.op == "mul"]
    return [pair for product in products for pair in zip(product.args, product.args[1:], strict=False)]
