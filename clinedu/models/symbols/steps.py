"""The path from a model to its estimate, with each line held to a route that uses no algebra."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.checker.trees import printing, tree, typesetting
from clinedu.checker.trees.from_sympy import from_sympy
from clinedu.checker.trees.tree import LimitReached, Node, sym
from clinedu.errors import InputError
from clinedu.models.judging.judge import found
from clinedu.models.likelihood import Group, across
from clinedu.models.reading.claims import Claim
from clinedu.models.symbols.linear import LinearQuantities
from clinedu.models.symbols.quantities import Quantities, Unit, chance_of
from clinedu.models.values.evidence import Theory
from clinedu.models.values.frame import Work
from clinedu.symbolic.derivation import CheckFailed, Derivation, Step, _prose, _typeset

_WORK = 3e8
_LONGEST = 110
_CONFIRMED, _UNCHECKED = "confirmed numerically", "not checked"


class Line(NamedTuple):
    """A step, with what stands at its left in LaTeX and as text. It may be `shown` as the model wrote it."""

    left: str
    name: str
    step: Step
    shown: str = ""


class Steps(Derivation):
    """A derivation whose lines each have their own left side. `result` is the last of them."""

    def __init__(self, lines: list[Line]) -> None:
        super().__init__(lines[0].step.expression, name=lines[0].left)
        self.lines, self.steps = lines, [line.step for line in lines]

    def _rows(self) -> list[str]:
        rows = []
        for left, _, step, shown in self.lines:
            ending = r" + \text{const}" if step.up_to else ""
            remark = rf"{{\small {_prose(step.reason)} \;\; \textit{{({step.basis})}}}}"
            rows.append(rf"{left} &= {shown or _shown(step.expression)}{ending} \\ &\qquad {remark}")
        return rows

    def __repr__(self) -> str:
        return "\n".join(
            f"{name} = {step.expression}{' + const' if step.up_to else ''}    [{step.reason}; {step.basis}]"
            for _, name, step, _ in self.lines
        )


def _shown(expression: Any) -> str:
    return _typeset(expression).replace(r"\operatorname{loggamma}", r"\log\Gamma").replace(r"\operatorname{tr}", "")


def _as_written(node: Node) -> str:
    return typesetting.latex(tree.rebuilt(node, lambda part: part._replace(text="u") if part.text == "@@" else part))


def _as_product(exponent: Any) -> Any:
    """exp(a log b + c) as bᵃ exp(c)."""
    return sp.Mul(*(sp.exp(sp.logcombine(term, force=True)) for term in sp.Add.make_args(exponent)))


def _tree_of(expression: Any, theory: Theory) -> Node:
    def extreme(node: Node) -> Node:
        if node.op != "call" or node.text not in ("max", "min"):
            return node
        axes = sorted(tree.free_indices(node))
        return across("most" if node.text == "max" else "least", node.args[0], axes, theory.spec)

    return tree.rebuilt(from_sympy(expression), extreme)


class _Writer:
    def __init__(self, quantities: Quantities | LinearQuantities, theory: Theory) -> None:
        self.quantities, self.theory, self.spec = quantities, theory, theory.spec

    def status(self, left: Node, expression: Any, conditions: tuple[Node, ...] = ()) -> str:
        """The checker's verdict on left = expression."""
        try:
            right = expression if isinstance(expression, Node) else _tree_of(expression, self.theory)
            letters = sorted(tree.free_indices(tree.add(left, right)) & set(self.spec.ranges))
            bounds = tuple(tree.relation("<=", sym(letter), self.spec.ranges[letter]) for letter in letters)
            claim = Claim("relation", left, right, self.spec, conditions=(*bounds, *conditions), points=tuple(letters))
            with np.errstate(all="ignore"):
                return found(claim, self.theory, Work(_WORK), 0).status
        except (LimitReached, InputError, Unreadable):
            return "undecided"

    def line(self, left: str, name: str, expression: Any, reason: str, truth: Node, **options: Any) -> Line:
        status = self.status(truth, expression, options.get("conditions", ()))
        if status == "wrong":
            raise CheckFailed(f"The step '{reason}' is false, which is a fault in clinedu. Please report the model.")
        basis = _CONFIRMED if status == "right" else _UNCHECKED
        return Line(left, name, Step(expression, reason, basis, options.get("up_to")))

    def contribution(self, unit: Unit, group: Group) -> Iterator[Line]:
        """One observation's likelihood in one group: first as the model has it, and then worked out."""
        symbols, below = self.quantities.symbols, "".join(unit.axes)
        left, name = (f"L_{{{below}}}", f"L_{below}") if below else ("L", "L")
        when = [*group.when, *group.support]
        heading = "if " + " and ".join(f"${typesetting.statement(c)}$" for c in when) if when else ""
        stories = [" and ".join(f"${typesetting.statement(c)}$" for c in case.story) for case in group.cases]
        story = ", or ".join(stories) if len(stories) < 4 else f"one of {len(stories)} cases"
        reason = ": ".join(filter(None, [heading, story])) or "the density that was read"
        cases = []
        for case in group.cases:
            chance = case.joint
            for hidden in reversed(case.hidden):
                chance = hidden.over(chance)
            cases.append(replace(case, chance=chance))
        stated, worked = chance_of(replace(group, cases=cases)), symbols.of(chance_of(group))
        is_summed = any(case.hidden for case in group.cases)
        if not is_summed:
            yield Line(left, name, Step(worked, reason, "from the model", None), _as_written(chance_of(group)))
            return
        unworked = sp.Add(*(_unworked(case.chance, symbols) * sp.Mul(*map(symbols.of, case.when)) for case in cases))
        yield Line(left, name, Step(unworked, reason, "from the model", None), _as_written(stated))
        if unworked != worked:
            line = self.line(
                "", "", worked, "with what is hidden summed or integrated out", stated, conditions=tuple(when)
            )
            if tree.holds(chance_of(group), "int"):
                yield line._replace(
                    shown=_shown(
                        worked.replace(sp.loggamma, lambda x: sp.log(sp.gamma(x))).replace(sp.exp, _as_product)
                    )
                )
            else:
                yield line._replace(shown=_as_written(chance_of(group)))

    def lines(self) -> Iterator[Line]:
        quantities = self.quantities
        if isinstance(quantities, Quantities):
            for unit in quantities.units:
                for group in unit.groups:
                    yield from self.contribution(unit, group)
        inside = " and ".join(f"${typesetting.statement(condition)}$" for condition in quantities.supports)
        reason = "take logs, add over the observations, and drop what is free of the parameters"
        loglik = Node("call", (), "loglik")
        yield self.line(
            r"\ell",
            "loglik",
            quantities.kernel,
            reason + (f", while {inside}" if inside else ""),
            loglik,
            up_to="constant",
        )
        names, bounded = self.theory.estimated, set().union(*map(self.spec.listed, quantities.supports))
        names = sorted(names, key=lambda name: name not in self.spec.shapes)
        scores = (
            quantities.score
            if isinstance(quantities, Quantities)
            else getattr(quantities.score, "blocks", [quantities.score])
        )
        for name, score in zip(names, scores, strict=True):
            score = score[0] if isinstance(score, sp.MatrixBase) else score
            left = rf"\frac{{\partial \ell}}{{\partial {typesetting.tex_name(name)}}}"
            if name not in bounded:
                yield self.line(left, f"score({name})", score, "differentiate", Node("call", (sym(name),), "score"))
        if not bounded:
            yield from self.informations(names)
        yield from self.estimates(bounded)

    def informations(self, names: list[str]) -> Iterator[Line]:
        quantities, targets = self.quantities, tuple(map(sym, names))
        if sum(1 for _ in sp.preorder_traversal(quantities.kernel)) > _LONGEST:
            theta = sp.Symbol("theta")
            general = -sp.Derivative(sp.Function(r"\ell")(theta), theta, 2)
            yield Line(
                "J",
                "observed_information",
                Step(general, "too long to show: see model.observed_information", "by definition", None),
            )
            return
        observed, expected = quantities.observed_information, quantities.information
        order = f", in the order ${', '.join(map(typesetting.tex_name, names))}$" if names[1:] else ""
        for left, name, matrix, reason in (
            ("J", "observed_information", observed, f"differentiate again, and change the sign{order}"),
            ("I", "information", expected, "take the mean, using that of the score, which is 0"),
        ):
            if matrix is None:
                continue
            shown = matrix[0] if isinstance(matrix, sp.MatrixBase) and not names[1:] else matrix
            truth = Node("call", targets, "observed_information")
            truth = truth if left == "J" else Node("stat", (Node("call", targets, "score"),), "Var")
            if isinstance(matrix, sp.BlockMatrix):  # the checker has no blocks, so the corner for β stands for it
                truth = tree.rebuilt(truth, lambda node: node._replace(args=targets[:1]) if node.op == "call" else node)
                line = self.line(left, name, matrix.blocks[0, 0], reason, truth)
                yield line._replace(step=line.step._replace(expression=matrix, basis=f"first block {line.step.basis}"))
            else:
                yield self.line(left, name, shown, reason, truth)

    def estimates(self, bounded: set[str]) -> Iterator[Line]:
        """A root of the score is only a candidate, and is shown if the optimiser finds the same."""
        symbols = self.quantities.symbols
        candidates = [(t, root, "set the score to 0") for t, root in self.quantities.estimates.items()]
        for limits in self.theory.coordinates.limits if bounded else ():
            ends = [
                end for end in (*limits.lows, *limits.highs) if self.spec.random_in(end) and not tree.holds(end, "if")
            ]
            reason = "the likelihood rises all the way to the edge of its support"
            candidates[:0] = [(symbols.symbol(limits.name), symbols.of(end), reason) for end in ends]
        hats = {name: Node("call", (sym(name),), "mle") for name in self.theory.estimated}
        for target, root, reason in candidates:
            right, left = _tree_of(root, self.theory), from_sympy(target)
            at_estimates = tree.rebuilt(right, lambda node: hats.get(node.text, node) if node.op == "sym" else node)
            if self.status(Node("call", (left,), "mle"), at_estimates) == "right":
                hatted = tree.rebuilt(
                    left,
                    lambda n: (
                        sym(n.text.replace("_", "hat_") if "_" in n.text else n.text + "hat") if n.op == "sym" else n
                    ),
                )
                others = ", with the others at their estimates" if at_estimates != right else ""
                yield Line(
                    typesetting.latex(hatted),
                    f"mle({printing.text(left)})",
                    Step(root, reason + others, _CONFIRMED, None),
                )


def _unworked(node: Node, symbols: Any) -> Any:
    """A sum or integral over hidden variables, left as it stands."""
    if node.op not in ("int", "sum") or node.text not in symbols.spec.variables:
        return symbols.of(node)
    limits = (symbols.symbol(node.text), *map(symbols.of, node.args[1:]))
    return (sp.Integral if node.op == "int" else sp.Sum)(_unworked(node.args[0], symbols), limits)


def steps_of(quantities: Quantities | LinearQuantities, theory: Theory) -> Steps:
    """The derivation."""
    return Steps(list(_Writer(quantities, theory).lines()))
