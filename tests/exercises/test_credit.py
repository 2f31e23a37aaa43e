"""Marks that a tutor would give: for milestones, for part of an answer, and by follow-through."""

import random
import re

import pytest

from clinedu import InputError, exercises
from clinedu.exercises import Attempt, Formula, Independent, Milestone, Mistake, Number, Question, ShowThat, catalogue

CAMBRIDGE = "cambridge-2010-37-5"


def marked(id, label, answer):
    mark = Attempt(exercises.get(id)).answer(label, answer)
    return mark.state, mark.earned


BY_PARTS = "int_z^oo u^2 phi(u) du"
SHOWN = [
    # The route of the mark scheme, however it is typed.
    (CAMBRIDGE, "by-parts", f"{BY_PARTS} = z phi(z) + int_z^oo phi(u) du = z phi(z) + Phibar(z)", "right", 2),
    (CAMBRIDGE, "by-parts", r"\int_z^\infty \phi(v)\,dv + \phi(z) z" + "\n" + r"= \bar\Phi(z) + z\phi(z)", "right", 2),
    (CAMBRIDGE, "by-parts", "[-u phi(u)]_z^oo + int_z^oo phi(u) du\n= z phi(z) + Phibar(z)", "right", 2),
    (CAMBRIDGE, "by-parts", "int_z^oo (phi''(u) + phi(u)) du\n= z phi(z) + Phibar(z)", "right", 2),
    (CAMBRIDGE, "tail-score", "(phi(z)/Phibar(z)) (z/sigma)\n= z psi(z)/sigma", "right", 2),
    ("nelson-aalen", "jump", "d/h = n\nso h = d/n", "right", 2),
    ("meta-analysis", "weight", "w v_1 = (1 - w) v_2\nw = v_2/(v_1 + v_2)", "right", 2),
    ("log-rank", "single", "(n_1/n) * (1 - n_1/n)\n= n_1 n_0/n^2", "right", 2),
    ("mock-2-raters", "alone", "x/theta = s_1 (n - x)/(1 - theta s_1)\ntheta = x/(n s_1)", "right", 3),
    # The goal restated, in any order or at any length.
    (CAMBRIDGE, "by-parts", "z phi(z) + Phibar(z)", "wrong", 0),
    (CAMBRIDGE, "by-parts", f"{BY_PARTS} = z phi(z) + Phibar(z)", "wrong", 0),
    (CAMBRIDGE, "by-parts", f"{BY_PARTS}\n= Phibar(z) + phi(z) z\n= z phi(z) + Phibar(z)", "wrong", 0),
    (CAMBRIDGE, "by-parts", f"{BY_PARTS}\n= int_z^oo phi(u) u^2 du\n= z phi(z) + Phibar(z)", "wrong", 0),
    ("nelson-aalen", "jump", "h = d/n", "wrong", 0),
    ("nelson-aalen", "jump", "h = d/n\nd/n = h\nh = d/n", "wrong", 0),
    ("log-rank", "single", "n_1/n - (n_1/n)^2 = n_0 n_1/n^2", "wrong", 0),
    ("trial-size", "variance", "1/(d (1 - p)) + 1/(p d)\n= 1/(p (1 - p) d)", "wrong", 0),
    # A milestone, and then a slip or a halt.
    (CAMBRIDGE, "by-parts", "z phi(z) + int_z^oo phi(u) du\n= z phi(z) + Phi(z)", "partial", 1),
    (CAMBRIDGE, "by-parts", "z phi(z) + int_z^oo phi(u) du", "partial", 1),
    ("nelson-aalen", "jump", "d/h - n = 0\nh = n/d", "partial", 1),
    (
        "cox-partial-likelihood",
        "estimate",
        "1/r = a/(a r + b) + (a - 1)/((a - 1) r + b)\nb^2 = a (a - 1) r^2",
        "partial",
        2,
    ),
    # A slip first earns nothing, even though the given result follows it.
    (CAMBRIDGE, "by-parts", "-z phi(z) + int_z^oo phi(u) du\n= z phi(z) + Phibar(z)", "wrong", 0),
    ("nelson-aalen", "jump", "d/h + n = 0\nh = d/n", "wrong", 0),
    # The result in disguise is never given the marks by the machine.
    ("gamma-frailty", "survival", "(1 + lambda t/k)^(-k) Gamma(k)/Gamma(k)\n(1 + lambda t/k)^(-k)", "undecided", None),
    ("mock-1-mcid", "area", "1/(1 + b/a)\na/(a + b)", "undecided", None),
    ("meta-analysis", "weight", "w (v_1 + v_2) = v_2\nw = v_2/(v_1 + v_2)", "undecided", None),
    # Valid, but not by the mark scheme.
    (CAMBRIDGE, "by-parts", "1 - int_-oo^z u^2 phi(u) du\n= z phi(z) + Phibar(z)", "undecided", None),
    ("cox-partial-likelihood", "estimate", "b^2 = a (a - 1) r^2\nr = b/sqrt(a (a - 1))", "undecided", None),
]


@pytest.mark.parametrize(("id", "label", "answer", "state", "earned"), SHOWN)
def test_show_that(id, label, answer, state, earned):
    assert marked(id, label, answer) == (state, earned)


@pytest.mark.parametrize(
    ("id", "label", "answer", "earned"),
    [
        (CAMBRIDGE, "complete", "log(theta) - (y - mu_1)^2/sigma_1^2", 1),
        (CAMBRIDGE, "complete", "log(theta phi((y - mu_1)/sigma_1^2))", 1),
        (CAMBRIDGE, "complete", "log(1 - theta) - log(sigma_1) - (y - mu_1)^2/(2 sigma_1^2)", 1),
        (CAMBRIDGE, "complete", "-log(theta) + y", 0),
        (CAMBRIDGE, "complete", "log(theta) or log(1 - theta)", 0),
        (CAMBRIDGE, "censored", "theta S_1(c) + theta S_2(c)", 1),
        ("cox-partial-likelihood", "loglik", "log(r/(a r + b))", 1),
        ("conjugate-rate", "posterior", "theta^(a + d) exp(-theta (m + b))", 1),
        ("illness-death", "intensities", "[[-a, a, b], [0, -c, c], [0, 0, 0]]", 2),
        ("illness-death", "intensities", "[[0, 0, 0], [0, 0, 0], [0, 0, 0]]", 0),
        ("poisson-regression", "step", "beta + (X^T W X)^-1 X^T y", 1),
    ],
)
def test_part_of_a_formula(id, label, answer, earned):
    assert marked(id, label, answer)[1] in ((earned,) if earned else (0, None))


def test_entries_of_a_table():
    first, second, third = exercises.get("nelson-aalen")["hazard"].answer
    assert marked("nelson-aalen", "hazard", [first, second, 2 * third]) == ("partial", 2)
    assert marked("nelson-aalen", "hazard", [first, 0, 0]) == ("partial", 1)
    assert marked("nelson-aalen", "hazard", [0, 0, 0]) == ("wrong", 0)


@pytest.mark.parametrize("id", exercises.bank())
def test_wherever_a_solution_splits_marks_so_does_the_marker(id):
    for part in exercises.get(id).parts.values():
        if (
            part.kind not in ("written", "table")
            and part.marks > 1
            and re.search(r"(one|two) marks?", part.solution, re.I)
        ):
            assert getattr(part, "milestones", ()) or any(mistake.marks for mistake in part.mistakes), part.label
        for mistake in part.mistakes if part.kind != "function" else ():
            assert mistake.marks <= part.check(part.typed(mistake.answer)).credit < part.marks, part.label


def states(question, **answers):
    attempt = Attempt(question)
    for label in random.Random(0).sample(sorted(answers), len(answers)):  # the order of answering does not matter
        attempt.record(label.replace("_", "-"), answers[label])
    return [attempt[label.replace("_", "-")].state for label in answers]


def test_one_slip_costs_marks_once():
    found = states(
        exercises.get("noisy-score"),
        mean="mu + sqrt(r)*(x - mu)",
        mcid="mu + (theta - mu)/sqrt(r)",
        recover="mu + sqrt(r)*(c - mu)",
    )
    assert found == ["partial", "follow-through", "follow-through"]


@pytest.mark.parametrize(
    ("id", "answers"),
    [
        (CAMBRIDGE, {"censored": "S_1(c) + S_2(c)", "weight": "theta Phibar(z_1)/(Phibar(z_1) + Phibar(z_2))"}),
        (
            "mock-1-fatality",
            {"staying": "exp(-lambda_1 t^k)", "incidence": "lambda_1 (1 - exp(-lambda_1 t^k))/(lambda_1 + lambda_2)"},
        ),
        ("mock-1-mcid", {"odds": "log(p/(1 - p)) + x (1/b - 1/a)", "mcid": "a b log((1 - p)/p)/(a - b)"}),
        ("mock-1-multistage", {"chance": "Phi(b) + Phi(a)", "mean": "(phi(a) - phi(b))/(Phi(a) + Phi(b))"}),
        ("poisson-regression", {"information": "X^T X", "step": "beta + (X^T X)^-1 X^T (y - mu)"}),
    ],
)
def test_follow_through_is_found_unaided(id, answers):
    question = exercises.get(id)
    first, second = answers
    assert not question[second].follow and states(question, **answers)[1] == "follow-through"
    assert states(question, **{first: question[first].answer, second: answers[second]})[1] in ("wrong", "partial")


@pytest.mark.parametrize(
    ("error", "state"), [("7730", "follow-through"), ("7720", "follow-through"), ("7750", "wrong")]
)
def test_any_value_within_the_rounding_of_the_earlier_answer_follows(error, state):
    question = catalogue.source("exponential-rate").build({"infections": 35, "days": 1600})
    assert states(question, solve="d/lambda - T = 0\nlambda = T/d", rate="45700", error=error)[1:] == [
        "follow-through",
        state,
    ]


def test_follow_through_and_partial_credit_look_unlike_a_right_answer():
    attempt = Attempt(exercises.get("noisy-score"))
    marks = [attempt.answer("mean", "mu + sqrt(r) (x - mu)"), attempt.answer("mcid", "mu + (theta - mu)/sqrt(r)")]
    assert [repr(mark)[0] for mark in marks] == ["◐", "↳"] and "✓" not in marks[1]._repr_html_()


def test_work_left_undone_earns_no_follow_through():
    found = states(exercises.get("mills-ratio"), derivative="z psi(z)", sensitivity="1 - diff(z^2 psi(z), z)")
    assert found == ["wrong", "wrong"]


def part(kind, label, prompt, answer, **more):
    return kind(label, prompt, answer=answer, hints=["Think."], solution="So.", **more)


def test_verify_reports_a_part_that_cannot_carry_what_it_uses():
    def faults(answer):
        first = part(Number, "rate", "Find the rate.", 2 / 7, verify=Independent(lambda: 2 / 7))
        second = part(Number, "next", "Hence find the next.", answer, verify=Independent(lambda: answer))
        return exercises.verify(Question("Rates", "Some rates.", [first, second]))

    assert faults(1 - 2 / 7) == []
    assert "cannot carry" in faults((2 / 7) ** 1.3 + 4)[0]


def test_verify_reports_marks_that_are_given_away():
    check = Independent(lambda x: x * x + 2 * x, {"x": 3})
    bare = part(
        ShowThat,
        "a",
        "Show it.",
        ["x^2 + 2x"],
        start="x (x + 2)",
        milestones=[Milestone("2x + x^2", "it")],
        verify=check,
    )
    generous = part(Formula, "b", "Find it.", "x^2 + 2x", mistakes=[Mistake("x^2", "No.", marks=1)], verify=check)
    first, second = exercises.verify(Question("Squares", "A square.", [bare, generous]))
    assert "alone earn marks" in first and "at most 0.5" in second
    with pytest.raises(InputError, match="needs milestones"):
        part(ShowThat, "a", "Show it.", ["x^2"], start="x x")
