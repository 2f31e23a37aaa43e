"""Numbers, Python functions, lines of working, and the messages for typing errors."""

import numpy as np
import pytest

from clinedu import check, check_function, check_number, check_working


@pytest.mark.parametrize(
    ("answer", "reference", "rule", "status", "cause"),
    [
        *((a, 7 / 110, {}, "right", None) for a in ("0.0636", ".063636", "7/110", "6.36%", "6.36e-2", "6.36 × 10^-2")),
        (r"\hat\lambda = \frac{7}{110} \approx 0.0636", 7 / 110, {}, "right", None),
        ("0.064", 7 / 110, {}, "wrong", "figures"),
        ("0.0637", 7 / 110, {}, "wrong", "rounding"),
        ("6.36", 7 / 110, {}, "wrong", "percent"),
        ("0.936", 7 / 110, {}, "wrong", "complement"),
        ("15.7", 7 / 110, {}, "wrong", "reciprocal"),
        ("-0.0636", 7 / 110, {}, "wrong", "sign"),
        ("0", 7 / 110, {}, "wrong", None),
        ("0.5", 0.5, {}, "right", None),
        ("0.06", 7 / 110, {"places": 2}, "right", None),
        ("0.07", 7 / 110, {"tolerance": 0.01}, "right", None),
        ("1230", 1234, {}, "wrong", "close"),
        ("1230", 1234.0, {}, "right", None),
        ("0,0636", 7 / 110, {}, "right", None),
        ("1,600", 1600, {}, "unreadable", None),
        ("d/T", 7 / 110, {}, "unreadable", "stray symbol"),
        *((a, [0.25, -0.75], {}, "right", None) for a in ("1/4, -3/4", "[0.25 -0.75]", "c(.25, -.75)", "0.25\n-0.75")),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]], {}, "right", None),
        (r"\begin{pmatrix} 1 & 2 \\ 3 & 4 \end{pmatrix}", [[1, 2], [3, 4]], {}, "right", None),
        ("1, 3; 2, 4", [[1, 2], [3, 4]], {}, "wrong", "order"),
        ("1, 2, 3", [[1, 2], [3, 4]], {}, "unreadable", "count"),
    ],
)
def test_number(answer, reference, rule, status, cause):
    verdict = check_number(answer, reference, **rule)
    assert (verdict.status, verdict.cause) == (status, cause), verdict


def sample(rng, size):
    return (rng.normal(size=size),)


def spread(x):
    return np.mean((x - x.mean()) ** 2)


def endless(x):
    while True:
        x = x + 0


def in_place(x):
    x -= x.mean()
    return np.mean(x**2)


def test_function():
    assert check_function(np.var, spread, sample) and check_function(in_place, spread, sample)
    assert check_function(np.std, spread, sample).counterexample["x"].size == 2
    naive = check_function(lambda x: np.mean(x**2) - x.mean() ** 2, spread, sample, edges=[(1e9 + np.arange(3),)])
    assert naive.status == "wrong" and naive.counterexample["x"][0] == 1e9
    raised = check_function(lambda x: x[5], spread, sample)
    assert raised.cause == "exception" and "IndexError" in raised.message
    assert check_function(lambda x: None, spread, sample).cause == "no return"
    assert check_function(endless, spread, sample).status == "undecided"
    assert check_function(3, spread, sample).status == "unreadable"


POSITIVE = dict.fromkeys(["d", "T", "lambda", "c", "sigma"], "positive")


@pytest.mark.parametrize(
    ("lines", "wrong"),
    [
        (["(x + 1)^2 - 1", "= x^2 + 2x", "= x(x + 2)"], None),
        (["(x + 1)^2 - 1", "= x^2 + x", "= x(x + 1)"], 2),
        ("(x + 1)^2 - 1\n= x^2 + x\n= x(x + 2)", 2),
        (["d/lambda - T = 0", "d = lambda T", "lambda = d/T"], None),
        (["d/lambda - T = 0", "d = lambda T", "lambda = T/d"], 3),
        (["x^2 = 4", "x = 2"], 2),
        (["x^2 = 4", "x = ±2"], None),
        (["x = 2", "x^2 = 4"], 2),
        (["diff(d log(lambda) - lambda T, lambda)", "d/lambda - T"], None),
        ([r"\frac{\partial}{\partial\sigma} \Phi(x/\sigma)", r"\phi(x/\sigma) x/\sigma^2"], 2),
        ([r"\int_c^\infty \lambda e^{-\lambda t}\,dt", r"= e^{-\lambda c}"], None),
        (["int_z^inf u phi(u) du", "= phi(z)", "= phi(-z)", "= Phi(-z)"], 4),
        (["int_z^inf u phi(u) du", "= [-phi(u)]_z^inf", "= phi(z)"], None),
        (["int_z^inf u phi(u) du", "= [phi(u)]_z^inf", "= phi(z)"], 2),
        ([r"\int_0^c \lambda e^{-\lambda t} dt = \left[-e^{-\lambda t}\right]_0^c", "= 1 - e^(-lambda c)"], None),
        (["[x y^2]_{y=1}^{2}", "= 3x"], None),
        (["[x y^2]_{x=1}^{2}", "= 3x"], 2),
        ("1. d/lambda - T = 0\n2. lambda = d/T", None),
        ("(1) d/lambda - T = 0\n(2) lambda = T/d", 2),
        ("Set the score to zero:\nd/λ - T = 0 ⇒ d = λT, so λ̂ = d/T.", None),
        ("d/λ - T = 0\nd = λT \\implies λ = T/d", 2),
        (["U(λ) = d/λ - T", "U(λ) = 0", "d/λ = T", "λ = d/T"], None),
        (["l'(λ) = d/λ - T = (d - λT)/λ", "d = λT", "λ = d/T"], None),
        (["l'(λ) = d/λ - T = (d + λT)/λ", "d = -λT", "λ = -d/T"], 1),
        (["y = 2x + 1", "x = (y - 1)/2"], None),
        (["y = 2x + 1", "x = -1/2"], 2),
        (["S = 2x + 1", "x = (S + 1)/2"], 2),
        (["sum(x_i) - n mu = 0", "mu = xbar"], None),
        (["sum(x_i) - n mu = 0", "mu = n xbar"], 2),
        (["(x-2)^3=0", "x=2"], None),
        (["x^2+2*a*x = 0", "x*(x+2*a)=0"], None),
        (["x^2+2*a*x = 0", "x+2*a=0"], 2),
        (["d/x*x = T*x", "x = d/T"], None),
        (["x^3 = Gamma(x)", "x=1"], 2),
        (["G = d/λ - T", "G = 0", "λ = d/T"], None),
        (["W = sum(w_i)", "W/λ - T = 0", "λ = sum(w_i)/T"], None),
        ([r"\frac{d\ell}{d\lambda} = \frac{d}{\lambda} - T", "d = λT", "λ = d/T"], None),
        (["f(x) = x^2", "f'(x) = 2x"], None),
        (["f(x) = x^2", "f'(x) = x"], 2),
        (["2x + 1 < 5", "2x < 4", "x < 2"], None),
        (["1 - 2x < 5", "-2x < 4", "x < -2"], 3),
        (["(x - 1)(x + 2) = 0", "x - 1 = 0 or x + 2 = 0", "x = 1 or x = -2"], None),
        (["Var(a X) = E[(a X)^2] - E[a X]^2", "= a^2 (E[X^2] - E[X]^2)", "= a Var(X)"], 3),
        (["(y - X b)'(y - X b)", "= y'y - 2 b'X'y + b'X'X b"], None),
    ],
)
def test_working(lines, wrong):
    verdict = check_working(lines, POSITIVE)
    assert (verdict.status, verdict.first_wrong_line) == ("wrong" if wrong else "right", wrong), verdict


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("(x + 1", "never closed"),
        ("x + 1)", "never opened"),
        ("(x + 1]", "closed by"),
        ("x +", "missing after"),
        ("a/b c", "could mean"),
        ("1/(1 - p) (1 - q)", "could mean"),
        ("1/(2 s)(x + 1)", "could mean"),
        ("x ∂", "derivative"),
        ("1,5 x", "comma"),
        ("2 3", "Two numbers"),
        ("exp", "needs an argument"),
        ("1 - w = x", "left side"),
        ("", "Nothing"),
        ("x + 2\nx + 1", "more than one line"),
    ],
)
def test_each_typing_error_has_its_own_message(typed, words):
    verdict = check(typed, "x + 1")
    assert verdict.status == "unreadable" and words in verdict.message, verdict
