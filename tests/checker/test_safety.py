"""No input runs code, raises or hangs, and typed text stays text."""

import pytest
import sympy as sp

from clinedu import InputError, check, check_number, check_working

PAST_A_LIMIT = {
    "tower": "9^9^9^9",
    "factorial": "1000000!",
    "brackets": "(" * 10_000 + "x" + ")" * 10_000,
    "nesting": "(" * 500 + "x" + ")" * 500,
    "signs": "-" * 1500 + "x",
    "powers": "^".join("x" * 400),
    "long sum": "sum(k, (k, 1, 10^9))",
    "nested sums": "sum(sum(sum(a b c, (a, 1, 5000)), (b, 1, 5000)), (c, 1, 5000))",
    "exponent": "1e999999999",
    "definitions": "a where "
    + ", ".join(f"{a} = {b}*{b}*{b}*{b}" for a, b in zip("abcdfghjklmnopq", "bcdfghjklmnopqx", strict=True)),
}

DEAR = {
    "a double integral": lambda: check("int_0^1 int_0^y exp(-x y) dx dy", "int_0^1 (1 - exp(-y^2))/y dy"),
    "30 equations": lambda: check_working([f"{k} x^3 + {k} a x = {k} b" for k in range(1, 31)], unknown="x"),
    "30 integrals": lambda: check_working([f"int_0^c ({k} + exp(-x^2) - {k}) dx" for k in range(30)]),
    "nested moments": lambda: check("E[Var(E[X Y | Z, W] | Z)]", "E[Var(X | Z)]"),
    "many matrices": lambda: check("(A B C D F G H J)^T + K^T L", "J^T H^T G^T F^T D^T C^T B^T A^T + L M"),
    "many indicators": lambda: check(
        "sum(sum(1{x_i < x_j} 1{y_i < y_j}, j), i)", "sum(sum(1{x_i > x_j} 1{y_i > y_j}, j), i)"
    ),
    "quantiles": lambda: check("qgamma(p, a) + qbeta(p, a, b)", "qbeta(p, a, b) + qchisq(p, 2a)/2"),
    "a page of words": lambda: check("the answer is " * 140 + "x", "x"),
    "a long chain": lambda: check(" = ".join(["int_0^x 2 t dt"] * 100), "x^2"),
}


@pytest.mark.parametrize("name", DEAR)
def test_dear_input_ends_with_a_verdict(name):
    assert "checker failed" not in DEAR[name]().message


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_with_the_reason(name):
    verdict = check(PAST_A_LIMIT[name], "x")
    assert (verdict.status, verdict.cause) == ("undecided", "limit"), verdict
    assert "because" in verdict.message
    assert check_number(PAST_A_LIMIT[name], 2.0).status in ("undecided", "unreadable")


def test_large_powers_are_still_decided():
    assert check("(x-a)^6000", "(x-a)^5999").status == "wrong"
    assert check("(a-x)^6000", "(x-a)^6000").status == "right"
    assert check("2^-98", "2^-99").status == "wrong"


def test_python_is_never_run(tmp_path):
    target = tmp_path / "made"
    for text in (f"open({str(target)!r}, 'w')", f"__import__('pathlib').Path({str(target)!r}).touch()"):
        assert not check(text, "x") and not check_number(text, 1) and not check_working([text, "x"])
        with pytest.raises(InputError):
            check("x", text)
    assert not target.exists()


@pytest.mark.parametrize("answer", [None, ..., [], {}, object(), b"x", float("nan"), print])
def test_any_object_gets_a_verdict(answer):
    assert check(answer, "x").status == "unreadable"


@pytest.mark.parametrize("typed", ["<script>alert(1)</script>", "x <b>bold</b> $y$", "\x1b[31mx", r"\href{a}{x}"])
def test_typed_text_stays_text(typed):
    verdict = check(typed, "x")
    for html in (verdict._repr_html_(), verdict.html(offline=True)):
        assert "<script" not in html and "<b>bold" not in html and "\x1b" not in html
    assert "\x1b" not in repr(verdict)


def test_a_symbols_name_stays_text():
    verdict = check(sp.Symbol("<img src=x>$"), "x")
    assert not verdict and "<img" not in verdict._repr_html_() + verdict.html(offline=True)
