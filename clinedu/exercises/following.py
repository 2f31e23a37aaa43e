"""Follow-through: how a part's answer is built on earlier ones, as its author declared or as can be seen."""

import itertools
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from clinedu.checker.judging.pieces import Finder
from clinedu.checker.trees import tree
from clinedu.checker.trees.tree import ZERO, LimitReached, Node
from clinedu.checker.values.point import value_at
from clinedu.exercises.formula_parts import Formula, Symbolic
from clinedu.exercises.other_parts import Number
from clinedu.exercises.part import Part, Root
from clinedu.exercises.working_parts import Working

_OWN = tree.sym("earlier")
_OF_ONE: list[Callable[..., float]] = [
    math.sqrt, math.exp, math.log, lambda a: 1 - a, lambda a: 1 / a, lambda a: a * a, lambda a: math.exp(-a),
    lambda a: 1 / math.sqrt(a), lambda a: a / (1 - a), lambda a: a / (1 + a),
]  # fmt: skip
_OF_TWO: list[Callable[..., float]] = [
    lambda a, b: a + b, lambda a, b: a - b, lambda a, b: a * b, lambda a, b: a / b, lambda a, b: a / math.sqrt(b),
    lambda a, b: a / (a + b), lambda a, b: a * a / b,
]  # fmt: skip


class Route(NamedTuple):
    """A way from earlier answers to a later one. `lead` takes what each of `needs` hands on, in that order.

    A declared route is handed `Part.carried`, and one that was found is handed `Part.value`.
    """

    needs: tuple[str, ...]
    lead: Callable[..., Any]
    is_declared: bool = False


def routes(part: Part, earlier: list[Part]) -> Iterator[Route]:
    """The declared route to a part, and each that can be seen in the model answers."""
    if part.follow:
        yield Route(tuple(part.needs), part.follow, is_declared=True)
    formulas = [other for other in earlier if isinstance(other, Symbolic) and other.is_built_on()]
    try:
        if isinstance(part, Formula | Working):
            yield from _between_formulas(part, formulas)
        elif isinstance(part, Number) and _is_telling(part.answer):
            yield from _from_formulas(part, formulas)
            yield from _between_numbers(part, [p for p in earlier if isinstance(p, Number) and _is_telling(p.answer)])
    except LimitReached:
        return


def referred_to(part: Part, earlier: list[Part]) -> list[str]:
    """The earlier parts that a part's prompt or hints point to, by a label in brackets or with "hence"."""
    text = " ".join([part.prompt, *part.hints])
    marked = [other for other in earlier if other.kind in ("formula", "working", "number", "table")]
    named = [
        other.label
        for other in marked
        if re.search(rf"(?:answers? to|[Uu]se|[Uu]sing|[Ff]rom) \({other.label}\)", text)
    ]
    return named or [other.label for other in marked[-1:] if re.match(r"\W*Hence\b(?! or)", part.prompt)]


def _between_formulas(part: Formula | Working, earlier: list[Symbolic]) -> Iterator[Route]:
    """The earlier answers are pieces of this one, or this is the derivative, a root or a turning point of one."""
    setting = part.notation.setting
    finder, built = Finder(setting), setting.expanded(part.built)
    template = built
    needs: list[str] = []
    for other in reversed(earlier):
        piece = setting.expanded(other.value(other.answer))
        for target in {template, built}:
            holed = finder.replaced(target, piece, tree.sym(f"earlier{other.label}"))
            if holed.args and holed != target:
                if target == built:
                    yield _filled(holed, [other.label])
                if target == template:
                    template, needs = holed, [*needs, other.label]
        for slope in _slopes(piece, built) if isinstance(part, Formula) else ():
            if finder.same(built, tree.replaced(slope, {_OWN: piece})):
                yield Route((other.label,), lambda own, slope=slope: tree.replaced(slope, {_OWN: own}))
                break
        for unknown in (
            sorted(tree.free_names(piece) - tree.free_names(built))
            if tree.free_names(built) <= tree.free_names(piece)
            else ()
        ):
            for equation in (_OWN, tree.derivative(_OWN, unknown)):

                def lead(own: Node, equation: Node = equation, unknown: str = unknown) -> Root:
                    return Root(tree.replaced(equation, {_OWN: own}), unknown)

                if isinstance(part, Formula) and part.is_built_on() and part.is_root(built, lead(piece)):
                    yield Route((other.label,), lead)
    if needs[1:]:
        yield _filled(template, needs)


def _filled(template: Node, needs: list[str]) -> Route:
    holes = [tree.sym(f"earlier{label}") for label in needs]
    return Route(tuple(needs), lambda *own: tree.replaced(template, dict(zip(holes, own, strict=True))))


def _slopes(piece: Node, later: Node) -> Iterator[Node]:
    """The first and second derivatives of an earlier answer, with either sign."""
    is_scalar = not tree.holds(tree.add(piece, later), "mat", "list", "rel", "law", "pm")
    for name in (
        sorted(tree.free_names(piece)) if is_scalar and tree.free_names(later) <= tree.free_names(piece) else ()
    ):
        for slope in (first := tree.derivative(_OWN, name), tree.derivative(first, name)):
            yield from (slope, tree.neg(slope)) if later != ZERO and tree.free_names(later) else ()


def _is_telling(value: Any) -> bool:
    """Whether a number is too far from round for its agreement with another to be a coincidence."""
    return isinstance(value, float) and value != float(f"{value:.5g}")


def _from_formulas(part: Number, earlier: list[Symbolic]) -> Iterator[Route]:
    """This number is an earlier formula at the question's data, perhaps per 1000."""
    data = {name: float(value) for name, value in part.asked.data.items()}
    scales = [1, 100, *(float(scale.replace(",", "")) for scale in part.asked.scales)]
    for other, scale in itertools.product(earlier, scales):

        def lead(own: Node, scale: float = scale, other: Symbolic = other) -> float:
            return (
                scale * value_at(own, data, other.notation.setting) if tree.free_names(own) <= set(data) else math.nan
            )

        if _leads_to(part.answer, lead, other.value(other.answer)):
            yield Route((other.label,), lead)


def _between_numbers(part: Number, earlier: list[Number]) -> Iterator[Route]:
    """This number is one step on from one or two earlier ones, or from one of them and a datum."""
    steps = list(_OF_ONE)
    for step, datum in itertools.product(_OF_TWO, map(float, part.asked.data.values())):
        steps += [lambda a, step=step, b=datum: step(a, b), lambda b, step=step, a=datum: step(a, b)]
    for size, choices in ((1, steps), (2, _OF_TWO)):
        for others, step in itertools.product(itertools.permutations(earlier, size), choices):
            if _leads_to(part.answer, step, *(other.answer for other in others)):
                yield Route(tuple(other.label for other in others), step)


def _leads_to(answer: float, lead: Callable[..., float], *earlier: Any) -> bool:
    try:
        return math.isclose(lead(*earlier), answer, rel_tol=1e-10)
    except (ArithmeticError, ValueError):
        return False
