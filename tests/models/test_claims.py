"""Verdicts on claims whose truth is known."""

import json
from functools import cache
from pathlib import Path

import pytest
import shared_material

from clinedu import InputError, Model
from clinedu.checker.reading.text import parse

model_for = cache(Model)
WARD = "T_i ~ Exponential(lambda), i = 1..n\nknown c\nY_i = min(T_i, c)\nD_i = 1{T_i <= c}\nobserve Y_i, D_i"
NORMAL = "X_i ~ N(mu, sigma^2), i = 1..n"


def own_claims():
    for line in Path(__file__).with_name("claims.txt").read_text(encoding="utf-8").splitlines()[1:]:
        if line.startswith("##"):
            model = line[3:].replace(" ;; ", "\n")
        else:
            yield pytest.param(model, line[2:], line[0] == "T", id=line[2:40])


@pytest.mark.parametrize(("model", "claim", "is_true"), list(own_claims()))
def test_every_form_and_kind(model, claim, is_true):
    verdict = model_for(model).check(claim)
    assert verdict.status == ("right" if is_true else "wrong"), verdict


def test_the_corpus_has_no_false_verdict():
    lines = shared_material.path("claims/claims.jsonl").read_text(encoding="utf-8").splitlines()
    found = [(row, model_for(row["model"]).check(row["claim"]).status) for row in map(json.loads, lines)]
    assert not [row["claim"] for row, status in found if status == ("wrong" if row["true"] else "right")]
    assert sum(status in ("right", "wrong") for _, status in found) >= 0.97 * len(found)


@pytest.mark.parametrize(
    ("model", "claim", "cause"),
    [
        (NORMAL, "mle(sigma^2) = sum((X_i - Xbar)^2)/(n - 1)", "n for n − 1"),
        (NORMAL, "information(mu) = 1/sigma^2", "one observation for the sample"),
        (WARD, "E[T_1] = lambda", "rate for scale"),
        (WARD, "mle(lambda) = n/sum(Y_i)", "censoring ignored"),
        ("X ~ Exponential(a)\nY = X^2", "f_Y(y) = a exp(-a sqrt(y))", "lost Jacobian"),
        ("K ~ Poisson(mu), given K > 0", "E[K] = mu", "truncation ignored"),
    ],
)
def test_a_slip_is_named_with_values_at_which_it_fails(model, claim, cause):
    verdict = model_for(model).check(claim)
    assert (verdict.status, verdict.cause) == ("wrong", cause) and verdict.counterexample


@pytest.mark.parametrize(
    ("model", "claim"),
    [
        ("X ~ Cauchy(0, 1)", "E[X] = 0"),
        ("X ~ Pareto(1, 1)", "E[X] = 5"),
        ("X ~ N(0, 1)", "P(X > 7) = Phibar(7)"),
        ("X_i ~ Uniform(theta, theta + 1), i = 1..n", "mle(theta) = min(X_i)"),
        ("Y_i ~ Poisson(mu t_i), i = 1..n", "mle(mu) -> mu"),
    ],
)
def test_what_cannot_be_told_is_undecided(model, claim):
    assert Model(model).check(claim).status == "undecided"


@pytest.mark.parametrize("seed", range(4))
def test_two_percent_is_refuted_at_any_seed(seed):
    for left, right in [("E[Y_1]", "(1 - e^(-lambda c))/lambda"), ("P(min(T_i) > c)", "e^(-n lambda c)")]:
        assert model_for(WARD).check(f"{left} = {right}", seed=seed)
        assert model_for(WARD).check(f"{left} = 1.02 ({right})", seed=seed).status == "wrong"


def test_trees_from_the_checker():
    model = model_for(NORMAL)
    left, right = (parse(text, model.notation) for text in ("Var(Xbar)", "sigma^2/n"))
    assert model.check(left, right) and model.check(parse("E[Xbar] < mu", model.notation)).status != "right"


@pytest.mark.parametrize("claim", ["", "mu", "E[X_1] = nu", "__import__('os').getcwd() = 1", "mle(n) = 1", None])
def test_a_claim_that_says_nothing_is_unreadable(claim):
    assert model_for(NORMAL).check(claim).status == "unreadable"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("X ~ N(Y, 1)\nY ~ N(X, 1)", "Line 1.*circular"),
        ("X ~ N(0, 1)\nY ~ Gumbel(0, 1)", "Line 2.*no law called Gumbel.*density"),
        ("X ~ density x on (0, 1)", "Line 1.*does not integrate to 1.*0.5.*constant"),
        ("X ~ mass q^x on 0..inf\nassume 0 < q < 1", "Line 1.*add up"),
        ("X ~ Categorical(0.2, 0.3)", "add up"),
        ("X_i ~ Poisson(mu)", "range of i"),
        ("X ~ N(0, -1)", "cannot have these arguments"),
        ("X ~ Poisson(mu)\nassume mu < 0", "Line 2.*No values"),
        ("I ~ Bernoulli(p)\nT | I = 1 ~ Exponential(a)", "each value of I"),
        ("X ~ N(0, 1)\nobserve Z", "Line 2.*not random"),
        ("known c", "at least one random"),
        ("X ~ N(0, 1)\n" + "assume a > 0\n" * 80, "up to 60 lines"),
    ],
)
def test_a_faulty_model_names_its_line_and_a_remedy(text, words):
    with pytest.raises(InputError, match=words):
        Model(text)


@pytest.mark.parametrize("seed", range(8))
def test_an_inequality_that_fails_only_on_a_narrow_range(seed):
    model = model_for("X_i ~ moments(mu, mu^2), i = 1..n\nknown a")
    assert model.check("E[(a Xbar - mu)^2] >= mu^2/n", seed=seed).status == "wrong"


def test_a_mean_that_an_estimate_on_the_boundary_makes_infinite_is_not_given_a_value():
    assert Model("X_i ~ Bernoulli(p), i = 1..n").check("E[mle(1/p)] = 1/p").status == "undecided"
