"""Single slips, injected at random into the course's formulas with sympy, must be named."""

import random
from importlib import import_module

import pytest
import sympy as sp
from test_formulas import FORMULAS

from clinedu import check
from clinedu.symbolic import Phi, Phibar


def places(node, path=()):
    """Each part that a student could get wrong: not a subscript, or the limits of a sum."""
    yield path, node
    if not isinstance(node, sp.Indexed) and not node.is_Relational:
        bound = isinstance(node, sp.Sum | sp.Product | sp.Integral | sp.Derivative)
        for k, arg in enumerate(node.args[:1] if bound else node.args):
            yield from places(arg, (*path, k))


def put(node, path, new):
    if not path:
        return new
    return node.func(*(put(arg, path[1:], new) if k == path[0] else arg for k, arg in enumerate(node.args)))


def slips(formula):
    """The kind of slip, and the formula with that slip."""
    yield from [("sign", -formula), ("factor", 2 * formula), ("reciprocal", 1 / formula), ("complement", 1 - formula)]
    yield "stray symbol", formula.xreplace({min(formula.free_symbols, key=str): sp.Symbol("omega", positive=True)})
    for path, node in places(formula):
        if node.is_Add:
            for term in node.args:
                yield "sign", put(formula, path, node - 2 * term)
                yield "missing term", put(formula, path, node - term)
        if node.is_Symbol:
            yield "power", put(formula, path, node**2)
        if node.func in (Phi, Phibar):
            yield "tail", put(formula, path, (Phibar if node.func is Phi else Phi)(*node.args))
    yield "extra term", formula + max(formula.free_symbols, key=str)


def named(seed, count):
    """For each of `count` wrong answers: the slip that was made, and the slip that was named."""
    rng, found = random.Random(seed), []
    while len(found) < count:
        (topic, _), formula = rng.choice(list(FORMULAS.items()))
        assume = getattr(import_module(f"clinedu.{topic}.formulas"), "ASSUME", {})
        try:
            options = list(slips(formula))
        except (ValueError, TypeError):  # sympy refuses a few, such as a derivative with respect to a square
            continue
        kind = rng.choice(sorted({kind for kind, _ in options}))
        answer = rng.choice([answer for made, answer in options if made == kind])
        verdict = check(answer, formula, assume)
        if verdict.status == "wrong" and verdict.cause not in ("domain", "not real"):
            found.append((kind, verdict.cause, answer, formula))
    return found


@pytest.mark.parametrize("seed", [0])
def test_nine_slips_in_ten_are_named(seed):
    found = named(seed, 300)
    assert sum(made == cause for made, cause, *_ in found) >= 0.9 * len(found)
