"""A model's derivation and fit, against the topics' tuned code and against scipy."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from scipy import stats

from clinedu import InputError, Model, NoEstimateError, datasets, fatality, multistage, raters
from clinedu.fatality import formulas
from clinedu.symbolic import Derivation, evaluate

CAMBRIDGE = Model("""
    I_i ~ Categorical(theta, 1 - theta), i = 1..n
    log T_i | I_i = j ~ N(mu_j, sigma_j^2)
    Y_i = min(T_i, c_i)
    D_i = I_i 1{T_i <= c_i}
    observe Y_i, D_i
""")
WARD = Model("T_i ~ Exponential(lambda), i = 1..n\nknown c\nY_i = min(T_i, c)\nD_i = 1{T_i <= c}\nobserve Y_i, D_i")


def test_the_cambridge_model_matches_the_topics_fit():
    icu = datasets.icu_pneumonia()
    fit = CAMBRIDGE.fit({"Y": icu["time"], "D": icu["outcome"].map({"censored": 0, "death": 1, "discharge": 2})})
    tuned = fatality.fit("time", "outcome", data=icu, whole_days=False)
    np.testing.assert_allclose(fit.params[tuned.params.index], tuned.params, atol=1e-6)
    np.testing.assert_allclose(fit.se[tuned.params.index], tuned.se, atol=1e-6)
    assert fit.loglik == pytest.approx(tuned.loglik, abs=1e-6)
    path = fit.em_path["loglik"]
    assert (path.diff().dropna() > -1e-8).all() and path.iloc[-1] == pytest.approx(fit.loglik, abs=1e-5)
    assert len(fit.plot_em().lines[0].get_ydata()) == len(path)


def test_the_cambridge_model_derives_the_lessons_formulas():
    chain = CAMBRIDGE.derive()
    assert (
        isinstance(chain, Derivation)
        and "not checked" not in repr(chain)
        and "<details>" in chain.reveal()._repr_html_()
    )
    at = {"theta": 0.3, "mu_1": 1.0, "mu_2": 2.0, "sigma_1": 0.7, "sigma_2": 0.4}

    def lessons(formula, j):
        return evaluate(formula, t=5, mu=at[f"mu_{j}"], sigma=at[f"sigma_{j}"])

    expected = [
        0.3 * (1 - lessons(formulas.lognormal_cdf, 1)) + 0.7 * (1 - lessons(formulas.lognormal_cdf, 2)),
        0.3 * lessons(formulas.lognormal_density, 1),
        0.7 * lessons(formulas.lognormal_density, 2),
    ]
    assert [evaluate(CAMBRIDGE.loglik, at, n=1, Y=[5], D=[d]) for d in range(3)] == pytest.approx(np.log(expected))


def test_the_quantities_are_sympy():
    at = {"lambda": 0.5, "c": 2, "n": 3, "Y": [1, 2, 0.5], "D": [1, 0, 1]}
    assert evaluate(WARD.score[0], at) == pytest.approx(2 / 0.5 - 3.5)
    assert evaluate(WARD.information[0], at) == pytest.approx(3 * (1 - np.exp(-1)) / 0.25)
    assert evaluate(WARD.derive().result, at) == pytest.approx(2 / 3.5) and isinstance(WARD.loglik, sp.Expr)


def test_the_raters_likelihood():
    slides = datasets.carcinoma()[["A", "C", "E", "F"]]
    lines = [f"{name}_i ~ Bernoulli(Z_i s_{k} + (1 - Z_i) r_{k})" for k, name in enumerate("ACEF", 1)]
    bounds = ", ".join(f"0 < {letter}_{k} < 1" for letter in "sr" for k in range(1, 5))
    model = Model("\n".join(["Z_i ~ Bernoulli(p), i = 1..n", *lines, f"assume {bounds}", "observe A_i, C_i, E_i, F_i"]))
    tuned = raters.fit(slides, 2)
    chances = np.asarray(tuned.confusion).reshape(4, 2, 2)[:, :, 1].clip(1e-12, 1 - 1e-12)
    at = {f"{letter}_{k + 1}": chances[k, d] for k in range(4) for d, letter in enumerate("rs")}
    at |= {"p": np.asarray(tuned.prevalence)[1], "n": len(slides), **{name: list(slides[name]) for name in slides}}
    assert evaluate(model.loglik, at) == pytest.approx(tuned.loglik, abs=1e-6)


def test_the_ordinal_likelihood():
    model = Model("Z_i ~ Logistic(beta x_i, 1), i = 1..n\nassume a < b\nY_i = 1{Z_i > a} + 1{Z_i > b}\nobserve Y_i")
    data = model.simulate(300, {"beta": 1, "a": -0.5, "b": 1, "x": np.linspace(-2, 2, 300)})
    fit, tuned = model.fit(data), multistage.fit_ordinal(data["Y"], data[["x"]])
    np.testing.assert_allclose(np.sort(fit.params), np.sort(tuned.summary()["estimate"]), atol=1e-5)
    assert fit.loglik == pytest.approx(tuned.loglik, abs=1e-6)


@pytest.mark.parametrize("rows", [200, 20_000])
def test_a_gamma_fit_matches_scipy(rows):
    model = Model("Y_i ~ Gamma(a, b), i = 1..n")
    data = model.simulate(rows, {"a": 2, "b": 0.01}, seed=1)
    shape, _, scale = stats.gamma.fit(data["Y"], floc=0)
    fit = model.fit(data)
    np.testing.assert_allclose(fit.params, [shape, 1 / scale], rtol=1e-6)
    assert stats.kstest(data["Y"], stats.gamma(2, scale=100).cdf).pvalue > 0.01
    end = fit.interval()[0]["a"]
    fall = fit.loglik - stats.gamma.logpdf(data["Y"], end, scale=data["Y"].mean() / end).sum()
    assert 2 * fall == pytest.approx(stats.chi2.ppf(0.95, 1), abs=1e-4)


def test_a_far_tail_is_stable():
    model = Model("T_i ~ N(mu, 1), i = 1..n\nY_i = min(T_i, c_i)\nD_i = 1{T_i <= c_i}\nobserve Y_i, D_i")
    fit = model.fit({"Y": [0] * 99 + [60], "D": [1] * 99 + [0]})
    mu = fit.params["mu"]
    assert fit.loglik == pytest.approx(99 * stats.norm.logpdf(0, mu) + stats.norm.logsf(60, mu)) and 0.6 < mu < 0.601


@pytest.mark.parametrize(
    ("text", "values", "words"),
    [
        ("X_i ~ Cauchy(theta, 1), i = 1..n", [-5, -4.8, 5, 5.1], "rival maximum"),
        ("X_i ~ Bernoulli(p), i = 1..n", [0, 0, 0], "p lies on the boundary"),
        ("X_i ~ Uniform(0, theta), i = 1..n", [1, 3, 2], "θ lies on the boundary"),
        ("X_i ~ Poisson(a b), i = 1..n", [1, 3, 2], "do not identify a and b"),
    ],
)
def test_what_is_odd_is_named(text, values, words):
    assert words in repr(Model(text).fit({"X": values}))


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("Y_i ~ Bernoulli(expit(b x_i)), i = 1..n", {"Y": [0, 0, 1, 1], "x": [-2, -1, 1, 2]}),
        ("Y_i ~ N(mu, sigma^2), i = 1..n", {"Y": [2, 2, 2]}),
    ],
)
def test_an_estimate_that_does_not_exist(text, data):
    with pytest.raises(NoEstimateError, match="no maximum"):
        Model(text).fit(data)


def test_columns_as_people_keep_them():
    messy = pd.DataFrame({" y": ["1.5", "2", None, "0.5"], "d ": ["Yes", "no", None, "yes"]})
    assert WARD.fit(messy).params["lambda"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (pd.DataFrame({"Y": [1.0]}), "no column 'D'"),
        (pd.DataFrame({"Y": [1, None], "D": [1, 0]}), "blank"),
        ({"Y": [1, 2], "D": [1, 3]}, "observation 2"),
        ({"Y": [-1, 2], "D": [1, 1]}, "observation 1"),
    ],
)
def test_bad_data_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        WARD.fit(data)


def test_simulation_is_seeded_and_needs_every_value():
    values = {"lambda": 0.5, "c": 2}
    pd.testing.assert_frame_equal(WARD.simulate(5, values), WARD.simulate(5, values))
    with pytest.raises(InputError, match="'c'"):
        WARD.simulate(5, {"lambda": 0.5})
    with pytest.raises(InputError, match="0 < lambda"):
        WARD.simulate(5, {"lambda": -1, "c": 2})
