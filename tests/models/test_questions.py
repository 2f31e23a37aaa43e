"""A question that carries a model is marked and verified against it."""

import json

import pytest

from clinedu import InputError
from clinedu.exercises import Attempt, Claim, Mistake, Question, verify
from clinedu.exercises.reader import Reader

WARD = """
    T_i ~ Exponential(lambda), i = 1..n
    known c
    Y_i = min(T_i, c)
    D_i = 1{T_i <= c}
    observe Y_i, D_i
"""
HELP = {"hints": ["Start from one patient."], "solution": "See the lesson."}


def ward(estimate="mle(lambda) = sum(D_i)/sum(Y_i)"):
    slip = Mistake("n/sum(Y_i)", "Only deaths count.")
    parts = [
        Claim("loglik", "Find the log-likelihood.", answer="loglik = sum(D_i) log(lambda) - lambda sum(Y_i)", **HELP),
        Claim("mle", "Find the estimate.", answer=estimate, mistakes=[slip], **HELP),
        Claim(
            "mean",
            "Estimate the mean.",
            answer="mle(1/lambda) = sum(Y_i)/sum(D_i)",
            follow=lambda mle: f"1/{mle}",
            **HELP,
        ),
        Claim("deaths", "Find the law of the deaths.", answer="sum(D_i) ~ Binomial(n, 1 - e^(-lambda c))", **HELP),
        Claim("left", "Find the survival function.", answer="S_T(t) = e^(-lambda t), for t > 0", **HELP),
        Claim(
            "sufficient", "Give a statistic.", answer="(sum(D_i), sum(Y_i)) is minimal sufficient for lambda", **HELP
        ),
    ]
    return Question("A ward", "Stays are exponential, and censored at $c$.", parts, model=WARD)


def test_it_verifies_with_no_independent_route():
    assert verify(ward()) == []


def test_a_false_key_is_found():
    assert "does not confirm" in verify(ward("mle(lambda) = sum(D_i)/(n c)"))[0]


@pytest.mark.parametrize(
    ("label", "typed", "state"),
    [
        ("loglik", r"\ell(\lambda) = \sum_i (D_i \log\lambda - \lambda Y_i) + 7", "right"),
        ("mle", "lambda_hat = Dbar/Ybar", "right"),
        ("mle", "d/sum(y_i) where d = sum(D_i)", "right"),
        ("mle", "mle(lambda)", "wrong"),
        ("mle", "1/Ybar", "wrong"),
        ("mle", "sum(Q_i)", "unreadable"),
        ("deaths", "D ~ Bin(n, 1 - exp(-c lambda))", "right"),
        ("deaths", "Poisson(n lambda c)", "wrong"),
        ("left", "P(T_1 > t)", "wrong"),
        ("left", "exp(-lambda t), t > 0", "right"),
        ("left", "1, for t < 0", "wrong"),
        ("sufficient", "(Dbar, Ybar)", "right"),
        ("sufficient", "sum(Y_i)", "wrong"),
    ],
)
def test_answers_in_the_models_terms(label, typed, state):
    assert Attempt(ward()).answer(label, typed).state == state


def test_a_named_mistake_and_its_follow_through():
    attempt = Attempt(ward())
    assert attempt.answer("mle", "1/Ybar").verdict.advice == "Only deaths count."
    assert attempt.answer("mean", "Ybar").state == "follow-through"


def test_a_matrix_answer():
    part = Claim("info", "Find it.", answer="information(mu, v) = [[n/v, 0], [0, n/(2 v^2)]]", **HELP)
    question = Question("Normal", "A sample.", [part], model="X_i ~ N(mu, v), i = 1..n")
    assert part.check(r"n \begin{pmatrix} 1/v & 0 \\ 0 & 1/(2v^2) \end{pmatrix}")
    assert question["info"].check("[[n/v, 0], [0, n/v^2]]").status == "wrong"


def test_a_stored_reader_previews_and_holds_no_answer():
    saved = json.dumps(ward()["mle"].reader.to_json())
    assert "sum" not in saved
    assert Reader.from_json(json.loads(saved)).preview("1/Ybar").read_as.startswith("mle(lambda) =")


def test_a_claim_needs_a_model():
    with pytest.raises(InputError, match="model="):
        Question("None", "No model.", [Claim("a", "Find it.", answer="E[X] = 1")])["a"].check("1")
