"""Random expressions, printed by sympy in each notation, against themselves, their rewrites and their mutations."""

import random

import mpmath
import pytest
import sympy as sp

from clinedu import check, check_number, check_working
from clinedu.checker.reading.vocabulary import BRACKET_FUNCTIONS, PREFIX_FUNCTIONS, SIGNS
from clinedu.documents.markup import maths

x, mu = sp.symbols("x mu", real=True)
sigma, t_1 = sp.symbols("sigma t_1", positive=True)
NAMES = (x, mu, sigma, t_1)
ASSUME = {"sigma": "positive", "t_1": "positive"}
UNICODE = {"**2": "²", "**3": "³", "**": "^", "mu": "μ", "sigma": "σ", "t_1": "t₁", "*": "·", "-": "−", "sqrt": "√"}


def grown(rng, depth):
    if not depth:
        return rng.choice([*NAMES, *NAMES, sp.Integer(rng.randint(2, 7)), sp.Rational(rng.randint(1, 5), 7)])
    a, b = grown(rng, depth - 1), grown(rng, rng.randrange(depth))
    return rng.choice([
        lambda: a + b, lambda: a - b, lambda: a * b, lambda: a * b, lambda: a / (b**2 + 1),
        lambda: a ** rng.choice([2, 3]),
        lambda: sp.exp(-a / (1 + a**2)), lambda: sp.log(a**2 + sigma), lambda: sp.sqrt(a**2 + t_1), lambda: sp.atan(a),
        lambda: abs(a) + b, lambda: sp.sin(a) * b,
    ])()  # fmt: skip


def notations(expression):
    text = unicode = str(expression)
    for old, new in UNICODE.items():
        unicode = unicode.replace(old + " ", new + " ") if old[-1].isdigit() else unicode.replace(old, new)
    numpy = sp.printing.numpy.NumPyPrinter().doprint(expression).replace("numpy.", "np.")
    return [
        expression,
        text,
        text.replace("**", "^"),
        unicode,
        numpy,
        sp.rcode(expression),
        f"${sp.latex(expression)}$",
    ]


def differ(a, b, rng):
    """By mpmath, which the checker does not use."""
    function = sp.lambdify(NAMES, a - b, "mpmath")
    with mpmath.workdps(40):
        points = [[mpmath.mpf(rng.uniform(0.2 if name.is_positive else -2, 2)) for name in NAMES] for _ in range(6)]
        return any(abs(function(*point)) > 1e-20 for point in points)


@pytest.mark.parametrize("seed", range(40))
def test_an_expression_equals_itself_and_its_rewrites_and_differs_from_its_mutations(seed):
    rng = random.Random(seed)
    expression = grown(rng, 3)
    for same in (expression, sp.expand(expression), sp.together(expression)):
        for answer in notations(same):
            verdict = check(answer, rng.choice(notations(expression)), ASSUME)
            assert verdict.status == "right", (answer, verdict)
    assert check(verdict.read_as, expression, ASSUME) and check(verdict.latex, expression, ASSUME)
    for part in rng.choices(list(sp.preorder_traversal(expression)), k=4):
        changed = expression.xreplace({part: part + sp.Rational(1, rng.choice([1, 10**6]))})
        if differ(changed, expression, rng):
            assert check(rng.choice(notations(changed)), expression, ASSUME).status == "wrong", changed


@pytest.mark.parametrize("seed", range(10))
def test_no_text_makes_the_checker_fail(seed):
    rng = random.Random(seed)
    common = [*"xxyn12(())+-*/^_ ,|{}=", "mu", "x_i", "sum", "f(x)", "0", "0.5"]
    rare = [
        *SIGNS,
        *PREFIX_FUNCTIONS,
        *BRACKET_FUNCTIONS,
        *'\\"`@#$&~;\n\t\0é∫Σ²₁',
        r"\int_0^1",
        "dx",
        "where",
        "1e400",
        "inf",
    ]
    for _ in range(400):
        text = "".join(rng.choice(rare if rng.random() < 0.25 else common) for _ in range(rng.randint(1, 9)))
        for verdict in (check(text, "x + 1"), check_number(text, 1.5), check_working(["x + 1", text])):
            assert verdict.status in ("right", "wrong", "unreadable", "undecided")
            assert "checker failed" not in verdict.message, text
            assert verdict.message and "<math" in maths(verdict.latex or "x", offline=True)
