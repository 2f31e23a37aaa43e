"""Whole solutions: a student's, with and without slips; the course's own prose; and published proofs."""

import importlib.util
import json
import random
import re
import zlib
from pathlib import Path

import pytest
import shared_material
from click.testing import CliRunner

from clinedu import InputError, Model, check_solution, exercises
from clinedu.cli import main

CAMBRIDGE = (Path(__file__).parent / "cambridge.md").read_text(encoding="utf-8")


def statuses(text, model=None):
    return [claim.status for claim in check_solution(text, model).claims]


def test_a_full_solution_is_confirmed_throughout():
    found = statuses(CAMBRIDGE)
    assert set(found) == {"right", "given"} and found.count("right") >= 14


@pytest.mark.parametrize(
    ("right", "slip"),
    [
        ("= 1 - theta F_1(c) - (1", "= 1 - theta F_1(c) + (1"),
        (r"\phi'(u) = -u \phi(u)", r"\phi'(u) = u \phi(u)"),
        (r"\left[ -\phi(u) \right]", r"\left[ \phi(u) \right]"),
        (r"&= \mu + \sigma \psi(z)", r"&= \mu - \sigma \psi(z)"),
        ("= z phi(z) + int_z", "= -z phi(z) + int_z"),
        ("= z phi(z) + Phibar(z)\n", "= z phi(z) + Phi(z)\n"),
        ("(1 + z psi(z) - psi(z)^2)", "(1 + z psi(z) - psi(z))"),
        ("mu^2 + 2 mu sigma psi(z)", "mu^2 + mu sigma psi(z)"),
        ("W/theta - (n - W)", "W/theta + (n - W)"),
        ("theta_new = W/n", "theta_new = n/W"),
        ("sum(w_i (m_i - a))/b^2", "sum(w_i (m_i - a))/b"),
        ("ahat = sum(w_i m_i)/W", "ahat = sum(w_i m_i)/n"),
        ("a^2))/b^3", "a^2))/(2 b^3)"),
    ],
)
def test_a_planted_slip_is_the_first_and_only_cross(right, slip):
    marked = check_solution(CAMBRIDGE.replace(right, slip, 1))
    assert marked.first_slip.line == CAMBRIDGE[: CAMBRIDGE.index(right)].count("\n") + 1
    assert [claim.status for claim in marked.claims].count("wrong") == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(x + 1)^2 = x^2 + 2x + 1\nAlso log(ab) = log(a) + log(b)", "right right"),
        ("Solve 2x + 3 = 7. Then 2x = 10, so x = 5.", "given wrong carried"),
        ("With n = 10 and p = 0.3, np = 3 and sd = sqrt(n p (1 - p)) = 1.45", "given given right right"),
        ("X ~ Poisson(mu)\nE[X^2] = mu^2\nVar(X) = E[X^2] - E[X]^2 = 0", "given wrong right carried"),
        ("a = 2 (b + c)\n= @@ ((\n= 2b + 2c", "given unreadable right"),
        ("Var(aX + bY) = E[a^2 (X - E(X))^2] + E[b^2 (Y - E(Y))^2] + 2ab Cov(X, Y)", "right"),
        ("Var(X) = E[(X - E(X))^2]\nE[(Y - E(Y))^2] + E(X)\n= E[(Y - E(Y))^3] + E(X)", "right wrong"),
        (r"If $V = 1$ it is easy. If $V \neq 1$, $$a + \log V = a + \log V^2$$", "given given wrong"),
        (r"Let $X$ be a random variable with mean $\mu$ and variance $v$. Then $E[X^2] = v + \mu^2$.", "right"),
        ("Suppose that a b = c. Then $$y = d e^{a b} = d e^c$$", "given given right"),
        ("It turns at $x = m - s$ and $x = m + s$.", "given given"),
        ("If $p = 0$ then $$a = 1$$ In general $$q = p (b + 1) = p b - p$$", "given given given wrong"),
        (r"Let $s = \mathrm{SD}(X)$. $$P(|X| > k s) = P(X^2 > (k s)^3)$$", "given wrong"),
        ("Var(aX + b) = a Var(X)", "wrong"),
        ("Var(X + Y) = Var(X) + Var(Y)\nE[X^2] = E[X]", "given given"),
        ("a = Var(X + Y) = Var(X) + Var(Y)", "given undecided"),
        ("They are independent, so a = Var(X + Y) = Var(X) + Var(Y)", "given right"),
        ("a = Var(X - Y) = Var(X) - Var(Y)", "given wrong"),
        ("Let S(t) = exp(-lambda t).\nNow S(t) = exp(-lambda t^2).", "given given"),
        ("(a) h(t) = lambda.\n(b) It is doubled, so h(t) = 2 lambda.\nSo h'(t) = 0", "given given right"),
        ("Let h(t) = lambda (t + 1).\nSo h(t) = lambda t - lambda.", "given wrong"),
        ("X ~ N(mu, s^2). Under the null, mu = 0. Under the other, E[X^2] = s^2.", "given given wrong"),
        ("It might be that p + q = r.", "undecided"),
    ],
)
def test_short_solutions(text, expected):
    assert statuses(text) == expected.split()


COUNTS = "X_i ~ Poisson(mu), i = 1..n"


@pytest.mark.parametrize(
    ("text", "with_model", "from_text"),
    [
        ("The log-likelihood is l(mu) = sum(x_i) log(mu) - n mu", "right", "right"),
        ("The log-likelihood is l(mu) = sum(x_i) log(mu) - mu", "wrong", "undecided"),
        ("Each count contributes l(mu) = X_1 log(mu) - mu", "undecided", "undecided"),
        (
            "The log-likelihood is l(mu) = sum(x_i) log(mu) - mu\nSo l'(mu) = sum(x_i)/mu - 1",
            "wrong carried",
            "undecided right",
        ),
        (r"The MLE is $\hat\mu = \bar x$, and $\mathrm{Var}(\hat\mu) = \mu/n$.", "right right", "right right"),
        ("Another estimator is muhat = X_1", "undecided", "undecided"),
        ("sum(X_i) ~ Poisson(n mu)", "right", "right"),
        ("sum(X_i) ~ Poisson(mu)", "wrong", "undecided"),
        ("E[X_1^2] = mu + mu^2", "right", "right"),
    ],
)
def test_a_model_settles_what_algebra_cannot(text, with_model, from_text):
    assert statuses(text, COUNTS) == statuses(text, Model(COUNTS)) == with_model.split()
    assert statuses(f"{COUNTS}\n{text}")[2:] == from_text.split()


def test_the_summary_says_how_much_was_not_checked():
    assert "1 not checked" in check_solution("p + q = r\n2 + 2 = 4").summary()
    assert "No claim" in check_solution("Just words.").summary()


def test_the_page_loses_no_word():
    shown = re.sub(r"<[^>]*>", "", check_solution(CAMBRIDGE).html())
    for words in ("A patient still in hospital contributes", "M-step.", "The terms in theta are", "First note that"):
        assert words in shown


def test_limits_and_bad_input():
    with pytest.raises(InputError, match="limit is 60,000"):
        check_solution("x = 1\n" * 10_001)
    with pytest.raises(InputError, match="as text"):
        check_solution(None)


def test_damaged_text_never_stops_the_checker():
    rng = random.Random(1)
    for _ in range(25):
        start = rng.randrange(len(CAMBRIDGE) - 300)
        text = "".join(rng.choice("{}$&^_\\(=") if rng.random() < 0.03 else c for c in CAMBRIDGE[start : start + 300])
        marked = check_solution(text + "\n\n$$ $$\n\n")
        assert "<script" not in marked.html(offline=True)
        assert not [claim for claim in marked.claims if "checker failed" in claim.message], text


@pytest.mark.parametrize("offline", [False, True])
def test_what_is_typed_stays_text(offline):
    text = "<script>alert(1)</script> ![a](y.png) [b](javascript:c) $\\href{javascript:d}{x} = 1$\n<img src=x> y = 2"
    html = check_solution(text).html(offline=offline)
    assert not re.search(r"<script|<img|<a |href=", html)


@pytest.mark.parametrize("path", sorted(shared_material.ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_no_lesson_s_prose_holds_a_slip(path):
    cells = json.loads(path.read_bytes())["cells"]
    marked = check_solution("\n\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown"))
    assert marked.first_slip is None


def test_no_solution_in_the_bank_holds_a_slip():
    confirmed = 0
    for id in exercises.bank():
        question = exercises.get(id)
        marked = check_solution("\n\n".join([question.statement, *(part.solution for part in question.parts.values())]))
        assert marked.first_slip is None, id
        confirmed += sum(claim.status == "right" for claim in marked.claims)
    assert confirmed > 20


def test_published_proofs():
    folder = shared_material.path("proofs")
    spec = importlib.util.spec_from_file_location("score", folder / "score.py")
    spec.loader.exec_module(score := importlib.util.module_from_spec(spec))
    paths = [
        path
        for path in sorted(folder.glob("texts/*.md"))
        if zlib.crc32(path.stem.encode()) % 3 and path.stem[0] in "bgv"
    ]
    steps, slips, accused, _ = score.score({path.stem: path.read_text(encoding="utf-8") for path in paths})
    assert steps["right"] > 0.8 * steps.total() and not steps["wrong"] and len(accused) <= 1
    assert slips["wrong"] > 0.8 * slips.total()


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})


@pytest.mark.parametrize(
    ("name", "text", "code"),
    [
        ("a.md", "So $2(x + 1) = 2x + 2$.", 0),
        ("a.TXT", "\ufeffy = 2(x + 1)\r\n= 2x + 1\r\n", 1),
        ("a.txt", "p + q = r", 4),
        ("a.txt", "", 4),
        (
            "a.tex",
            "\\def\\x{a = b}\n\\begin{document}\n% 1 = 2\n\\[ y = 2(x+1) = 2x+2 \\]\n\\end{document}",
            0,
        ),
        ("a.ipynb", notebook(("code", "x = 1 + 2"), ("code", "%%solution\ny = 2(x + 1)\n= 2x + 1")), 1),
        ("a.ipynb", "{", 2),
        ("a.pdf", "x = 1", 2),
    ],
)
def test_the_command(tmp_path, name, text, code):
    (tmp_path / name).write_bytes(text.encode())
    for _ in range(2):
        result = CliRunner().invoke(main, ["check-solution", str(tmp_path / name)])
        assert result.exit_code == code, result.output
    assert (tmp_path / name).read_bytes() == text.encode()
    assert (tmp_path / f"{name}.checked.html").exists() == (code != 2)
