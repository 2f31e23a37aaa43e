"""Whether two expressions are equal: the one comparison behind derivations and verdicts.

It settles what each name is, and then hands the two trees to a `Trial`.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace

from clinedu.checker.judging.trial import Comparison, Trial
from clinedu.checker.trees import shapes, tree
from clinedu.checker.trees.conventions import settled
from clinedu.checker.trees.domains import Domain, Shape
from clinedu.checker.trees.printing import plain_name
from clinedu.checker.trees.setting import Setting
from clinedu.checker.trees.tree import ZERO, LimitReached, Node
from clinedu.checker.values.work import BITS, WORK, Budget, precision
from clinedu.errors import require_choice

_DECLARE = "Declare the shapes, as in assume={'X': 'matrix(n, p)'}"


def compare(
    left: Node,
    right: Node,
    setting: Setting,
    *,
    up_to: str | None = None,
    parameters: Collection[str] = (),
    strict: bool = False,
    budget: Budget | None = None,
    explain: bool = True,
) -> Comparison:
    """Compare `left` with `right` wherever `right` is real.

    `up_to` is "constant" or "factor", either being free of `parameters`. If `strict`, `left` must be
    real wherever `right` is, apart from isolated divisions by zero. Unless asked to `explain`, a difference comes
    with no counterexample.
    """
    require_choice("up_to", up_to, (None, "constant", "factor"))
    run = _Run(up_to, parameters, budget or Budget(WORK), explain)
    try:
        with precision(BITS):
            sides, setting, doubt = settled([left, right], setting)
            left, right = _slopes(*sides)
            found = (run.arrays if shapes.has_arrays([left, right], setting) else run.numbers)(left, right, setting)
    except LimitReached as limit:
        return Comparison("undecided", reason=str(limit))
    if doubt and found.outcome in ("different", "nowhere"):
        return Comparison("undecided", reason=doubt)
    if strict and found.outcome == "equal" and found.narrower is not None:
        return replace(found, outcome="different", counterexample=found.narrower)
    return found


def _slopes(left: Node, right: Node) -> tuple[Node, Node]:
    """Where there is an indefinite integral, the derivatives of both sides, which no constant affects."""
    variables = {part.text for side in (left, right) for part in tree.walk(side) if part.op == "anti"}
    if not variables:
        return left, right
    name = min(variables)
    if len(variables) > 1 or not (_adds_its_integrals(left, name) and _adds_its_integrals(right, name)):
        raise LimitReached("an indefinite integral is only checked where it is a term, in the one variable")
    return tree.derivative(left, name), tree.derivative(right, name)


def _adds_its_integrals(node: Node, name: str) -> bool:
    if not tree.holds(node, "anti"):
        return True
    if node.op == "anti":
        return node.args[1] == tree.sym(name) and not tree.holds(node.args[0], "anti")
    varying = [arg for arg in node.args if name in tree.free_names(arg)]
    linear = node.op in ("add", "neg") or (node.op == "mul" and len(varying) == 1)
    linear = linear or (node.op == "div" and varying == [node.args[0]])
    return linear and all(_adds_its_integrals(arg, name) for arg in varying)


@dataclass
class _Run:
    up_to: str | None
    parameters: Collection[str]
    budget: Budget
    explain: bool

    def trial(self, left: Node, right: Node, setting: Setting) -> Comparison:
        trial = Trial(left, right, setting, Budget(self.budget.left, self.budget.whole))
        trial.allow(self.up_to, self.parameters)
        return trial.run(explain=self.explain)

    def numbers(self, left: Node, right: Node, setting: Setting) -> Comparison:
        found = self.trial(left, right, setting)
        if found.outcome == "equal" and (names := shapes.could_be_matrices([left, right], setting)):
            square = setting.copy()
            square.domains |= dict.fromkeys(names, Domain("matrix", shape=("size", "size")))
            square.declare_sizes()
            if self.arrays(left, right, square).outcome == "different":
                return Comparison("undecided", reason="it is true of numbers but not of matrices. Say which these are")
        return found

    def arrays(self, left: Node, right: Node, given: Setting) -> Comparison:
        """The reference fixes any undeclared shapes, so that an answer cannot narrow them to suit itself."""
        try:
            (typed_right,), (wanted,), setting = shapes.typed([right], given)
        except shapes.Mismatch as part:
            return Comparison("undecided", reason=f"the shapes do not fit in {part}")
        try:
            (typed_left,), (shape,), setting = shapes.typed([left], setting)
        except shapes.Mismatch as part:
            found = Comparison("form", reason=f"The shapes do not fit in {part}.")
        else:
            found = self._shaped(typed_left, typed_right, shape, wanted, setting, loosely=_has_no_layout(left, right))
        return found if found.outcome not in ("form", "different") else self._otherwise(left, right, given, found)

    def _shaped(
        self, left: Node, right: Node, shape: Shape, wanted: Shape, setting: Setting, *, loosely: bool
    ) -> Comparison:
        if shape == wanted or ZERO in (left, right):
            return self.trial(left, right, setting)
        if loosely and shape == wanted[::-1] and "1" in shape:
            return self.trial(tree.fn("transpose", left), right, setting)
        return Comparison("form", reason=f"It is {_in_words(shape)}, where {_in_words(wanted, shape)} is wanted.")

    def _otherwise(self, left: Node, right: Node, given: Setting, found: Comparison) -> Comparison:
        """Look at the other shapes that the two might have, before standing by a difference."""
        try:
            sides, _, setting = shapes.typed([right, left], given, alike=True)
        except shapes.Mismatch:
            return found
        guessed = {n: d for n, d in setting.domains.items() if d.shape and not given.domain(n).shape}
        second = self.trial(sides[1], sides[0], setting) if found.outcome == "form" else found
        if second.outcome == "equal":
            # An I or a plain vector takes its size from the other side. Only a size that was narrowed is in doubt.
            alone = shapes.typed([right], given)[2].domains
            sizes = [
                {s for n in guessed if n in alone for s in table[n].shape or ()} for table in (alone, setting.domains)
            ]
            if len(sizes[1]) >= len(sizes[0]):
                return second
            return Comparison("undecided", reason=f"it holds only for some shapes of its matrices. {_DECLARE}")
        square = [name for name, domain in guessed.items() if len(set(domain.shape or ())) == 1]
        setting.domains |= {name: guessed[name]._replace(kind="positive_definite") for name in square}
        if square and second.outcome == "different" and self.trial(sides[1], sides[0], setting).outcome == "equal":
            listed = " and ".join(map(plain_name, square))
            return Comparison("undecided", reason=f"it holds only if {listed} is symmetric, which was not declared")
        return second if second.outcome == "different" else found


def _has_no_layout(*sides: Node) -> bool:
    """Books differ on whether a gradient, or a list in brackets, is a row or a column."""
    return any(tree.holds(side, "diff", "list") for side in sides)


def _in_words(shape: Shape, other: Shape = shapes.SCALAR) -> str:
    if shape == shapes.SCALAR:
        return "a number"
    kind = "a column" if shape[1] == "1" else "a row" if shape[0] == "1" else "a matrix"
    if "size" not in "".join(shape):
        return f"{kind} of shape {shape[0]} × {shape[1]}"
    return f"{kind} of another size" if other != shapes.SCALAR and _in_words(other).startswith(kind) else kind
