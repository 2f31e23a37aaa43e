"""The likelihood and its derivatives against sympy and mpmath, and its maximum against R."""

import mpmath
import numpy as np
import pandas as pd
import pytest
import shared_material
import sympy as sp
from pytest import approx

from clinedu import datasets, multistage
from clinedu.multistage import formulas
from clinedu.multistage.links import LINKS
from clinedu.symbolic import evaluate

CDFS = {
    "logit": lambda t: formulas.logistic_cdf.subs(formulas.t, t),
    "probit": lambda t: sp.erfc(-t / sp.sqrt(2)) / 2,
    "cloglog": lambda t: 1 - sp.exp(-sp.exp(t)),
    "cauchit": lambda t: sp.S.Half + sp.atan(t) / sp.pi,
}


@pytest.mark.parametrize("link", CDFS)
@pytest.mark.parametrize("stages", [1, 2, 3])
def test_score_and_information_are_sympys(link, stages):
    names = [f"x{k}" for k in range(stages)]
    features = pd.DataFrame(np.random.default_rng(stages).normal(0.3, 0.6, (150, stages)), columns=names)
    point = np.r_[[0.8, -0.5, 0.6][:stages], [-0.7, 1.1, -0.9, 0.8][: 2 * stages - 2], 0.2]
    data = multistage.decide(features, [[name] for name in names], point, link)
    joint = multistage.likelihood(data, [[name] for name in names], "decision", link)

    theta, x = sp.symbols(f"theta:{len(point)}"), sp.symbols(names)
    cutoffs, expected = [*theta[stages:], theta[-1]], 0
    for k in range(stages):
        at = {
            formulas.eta: np.dot(theta[: k + 1], x[: k + 1]),
            formulas.L: cutoffs[2 * k],
            formulas.U: cutoffs[2 * k + 1],
        }
        stopped = data[data["reached"] == k + 1]
        for chance, group in (
            (formulas.chance_zero, stopped.query("decision == 0")),
            (formulas.chance_on, data[data["reached"] > k + 1]),
            (formulas.chance_one, stopped.query("decision == 1")),
        ):
            if len(group):
                term = sp.log(chance.subs(at).replace(formulas.F, CDFS[link]))
                score = [term.diff(one) for one in theta]
                flat = [term, *score, *(-entry.diff(one) for entry in score for one in theta)]
                values = sp.lambdify([theta, x], flat, "scipy", cse=True, docstring_limit=0)(
                    point, group[names].to_numpy().T
                )
                expected += np.sum(np.broadcast_arrays(*values), axis=1)
    found = np.r_[joint.loglik(point), joint.score(point), joint.information(point).ravel()]
    assert found == approx(expected, rel=1e-8, abs=1e-9)


@pytest.mark.parametrize(
    ("link", "ends"),
    [("logit", [-800, -40, 40, 800]), ("probit", [-30, 9, 30]), ("cloglog", [-800, -30, 5]), ("cauchit", [-1e4, 1e4])],
)
def test_far_intervals_keep_their_precision(link, ends):
    cdf = sp.lambdify(formulas.t, CDFS[link](formulas.t), "mpmath")
    with mpmath.workdps(450):
        expected = [float(mpmath.log(cdf(mpmath.mpf(a) + 1) - cdf(mpmath.mpf(a)))) for a in ends]
    assert LINKS[link].between(np.array(ends, dtype=float), 1.0).value == approx(expected, rel=1e-10)


def test_the_logit_shortcuts_are_the_stated_formulas():
    logit, at = LINKS["logit"], {"F": lambda t: 1 / (1 + np.exp(-t)), "a": -0.3, "b": 1.4, "x": 1}
    value, ends, _ = logit.between(np.array([-0.3]), 1.7)
    assert np.exp(value) == approx(evaluate(formulas.logistic_interval, at))
    assert -sum(end.slope for end in ends) == approx(evaluate(formulas.logistic_score, at))
    assert -sum(end.curvature for end in ends) == approx(evaluate(formulas.logistic_information, at))


@pytest.mark.parametrize("link", CDFS)
@pytest.mark.parametrize("name", ["wine", "heart_cleveland"])
def test_ordinal_fit_matches_r(name, link):
    reference = shared_material.expected("multistage")["ordinal"][name]
    y, features = reference["formula"].split("~")
    data = shared_material.table(name).dropna(subset=features.split("+"))
    fit, expected = multistage.fit_ordinal(y, features.split("+"), link, data=data), reference[link]
    assert fit.loglik == approx(expected["loglik"], abs=1e-6)
    assert fit.coef.to_dict() == approx(expected["coef"], abs=1e-4)
    assert fit.cutoffs.tolist() == approx(pd.Series(expected["thresholds"]).tolist(), abs=1e-4)
    if link != "cauchit":
        assert fit.se.to_dict() == approx(expected["se"], abs=1e-4)


def test_joint_fit_matches_a_direct_maximisation():
    expected = shared_material.expected("multistage")["joint"]["heart_four_sites"]
    heart = datasets.heart_disease()
    heart = heart.assign(
        silent=heart["chest_pain"] == "asymptomatic",
        defect=heart["thallium"].ne("normal").where(heart["thallium"].notna()),
        disease=heart["disease_grade"] > 0,
    )
    fit = multistage.fit(heart, [["age", "sex", "silent"], ["defect"]], "disease")
    assert fit.loglik == approx(expected["loglik"], abs=1e-6)
    assert fit.coef.tolist() == approx(expected["coef"], abs=1e-4)
    assert fit.cutoffs.to_dict() == approx(expected["cutoffs"], abs=1e-4)


def test_both_ascents_reach_the_fit():
    data = multistage.simulate(400, params=multistage.TRUTH / 3)
    fit, joint = (make(data, multistage.STAGES, "decision") for make in (multistage.fit, multistage.likelihood))
    newton, gradient = joint.newton(), joint.gradient_ascent(0.004, steps=5000)
    for climb in (newton, gradient):
        assert climb.converged and (np.diff(climb.history) > 0).all()
        assert climb.params.to_numpy() == approx(fit.point, abs=1e-3)
    assert len(newton.history) < 10 < len(gradient.history)
    assert not joint.gradient_ascent(1.0).converged
    assert np.linalg.inv(joint.information(fit.params.iloc[::-1])) == approx(fit.covariance)
    assert joint.loglik([*fit.coef, 1, -1, 0]) == -np.inf
