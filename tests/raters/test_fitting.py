import numpy as np
import pytest
import shared_material
from pytest import approx
from scipy import optimize, special

from clinedu import datasets, raters
from clinedu.errors import InputError, NoEstimateError
from clinedu.raters import engine, search
from clinedu.raters.paper import DESIGN

LAYOUT = {
    "dentistry": {"counts": "count"},
    "anaesthesia_long": {"patient": "patient", "rater": "anaesthetist", "grade": "grade"},
}


@pytest.mark.parametrize("name", ["holmquist", "carcinoma_binary", "anaesthesia_first_reading", *LAYOUT])
def test_default_fit_reaches_the_reference_whatever_the_seed(name):
    table = shared_material.table(name)
    for label, expected in shared_material.expected("raters")["fits"][name].items():
        for seed in range(20):
            fit = raters.fit(table, int(label[0]), seed=seed, **LAYOUT.get(name, {}))
            assert fit.loglik > expected["loglik"] - 1e-4
        if "prevalence" in expected:
            assert fit.prevalence == approx(expected["prevalence"], abs=1e-3)
        if "confusion" in expected:
            assert fit.confusion == approx(np.array([expected["confusion"][k] for k in fit.raters]), abs=1e-4)


def direct_loglik(grades, prevalence, confusion):
    return sum(
        np.log(prevalence @ np.prod([confusion[k, :, int(j)] for k, j in enumerate(row) if j == j], axis=0))
        for row in grades
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("classes", [2, 4])
def test_fit_is_an_ordered_fixed_point_reached_by_ascent(seed, classes):
    data = raters.simulate(60, missing=0.1, seed=seed)
    fit = raters.fit(data, classes, starts=10, seed=seed)
    parameters = fit.prevalence, fit.confusion
    assert fit.loglik == approx(direct_loglik(data.to_numpy(), *parameters)) == fit.history[-1]
    assert np.diff(fit.history).min() > -1e-9
    assert (np.diff(fit.confusion.mean(axis=0) @ np.arange(4)) >= 0).all()
    assert raters.e_step(data, parameters) == approx(fit.posterior, abs=1e-9)
    assert raters.m_step(data, fit.posterior).confusion == approx(fit.confusion, abs=1e-5)
    nudged = fit.prevalence, (fit.confusion + 1e-7) / (1 + 4e-7)
    assert raters.em(data, start=nudged, iterations=300, tolerance=-1).loglik < fit.loglik + 1e-4


def test_a_general_optimiser_agrees_when_ratings_are_missing():
    table = [[0.85, 0.15], [0.25, 0.75]]
    data = raters.simulate(400, confusion=[table] * 4, missing=0.2, seed=1).dropna(how="all")
    y = data.to_numpy()

    def negative(x):
        rate = special.expit(x[1:]).reshape(2, 1, 4)
        each = np.where(np.isnan(y), 1, np.where(y == 1, rate, 1 - rate)).prod(axis=2)
        return -np.log(special.expit([-x[0], x[0]]) @ each).sum()

    found, fit = optimize.minimize(negative, [0] + [-1] * 4 + [1] * 4), raters.fit(data)
    assert fit.loglik == approx(-found.fun, abs=1e-6)
    assert fit.confusion[:, :, 1].T.ravel() == approx(special.expit(found.x[1:]), abs=1e-4)


def test_criteria_are_polcas_for_three_classes_of_carcinoma():
    fit = raters.fit(datasets.carcinoma(), 3)
    assert (fit.n_parameters, fit.aic, fit.bic) == approx((23, 633.41, 697.1357), abs=1e-3)


def test_plain_em_ascends_to_the_same_maximum():
    slides = datasets.carcinoma()
    run = raters.em(slides, 3)
    assert run.converged and np.diff(run.history).min() > -1e-10
    assert run.loglik == approx(raters.fit(slides, 3, starts=1).loglik, abs=1e-6)
    assert run.history[3] == approx(raters.loglik(slides, run.path[3]))
    assert not raters.em(slides, 3, iterations=2).converged


def test_prior_adds_its_pseudo_counts_and_leaves_the_boundary():
    data = raters.simulate(30, seed=3)
    fit = raters.fit(data, prior="ordinal")
    pseudo = 0.5 ** np.abs(np.subtract.outer(range(4), range(4)))
    counts = fit.posterior.T @ np.eye(4)[data["doctor 2"]] + pseudo / pseudo.sum(axis=1, keepdims=True)
    assert fit.confusion[1] == approx(counts / counts.sum(axis=1, keepdims=True), abs=1e-5)
    assert fit.loglik == approx(direct_loglik(data.to_numpy(), fit.prevalence, fit.confusion))
    assert fit.confusion.min() > 1e-3 > raters.fit(data).confusion.min()


def test_screening_finds_what_a_full_search_finds(monkeypatch):
    data = raters.simulate(6000, confusion=np.tile(DESIGN, (2, 1, 1)), prevalence="u-shaped")
    screened = raters.fit(data, 3, starts=12)
    assert screened.starts_at_best > 1
    assert raters.fit(data, starts=8).confusion == approx(np.tile(DESIGN, (2, 1, 1)), abs=0.09)
    monkeypatch.setattr(search, "SCREEN", 10**6)
    assert screened.loglik == approx(raters.fit(data, 3, starts=12).loglik, abs=1e-5)


def test_many_raters_do_not_underflow():
    data = raters.simulate(80, confusion=np.tile(DESIGN, (40, 1, 1)), status=True)
    assert (raters.fit(data, starts=3).posterior.argmax(axis=1) == data.index.get_level_values("status")).all()


def test_failed_starts_are_counted_and_never_returned(monkeypatch):
    data = raters.simulate(34)
    monkeypatch.setattr(engine, "MOST_CYCLES", 8)
    fit = raters.fit(data)
    assert f"{np.isnan(fit.start_logliks).sum()} did not converge" in repr(fit)
    monkeypatch.setattr(engine, "MOST_CYCLES", 1)
    with pytest.raises(NoEstimateError, match="did not converge"):
        raters.fit(data)


def test_a_rater_who_never_saw_a_class_gets_no_accuracy():
    data = raters.simulate(200, confusion=[[[0.97, 0.03], [0.03, 0.97]]] * 9, status=True).astype(float)
    data.loc[data.index.get_level_values("status") == 1, "doctor 9"] = np.nan
    fit = raters.fit(data, allow_identical=True)
    assert fit.accuracy().isna().tolist() == [False] * 8 + [True]
    assert "V has no estimate for 'doctor 9'" in repr(fit)
    low, high = fit.bootstrap(50).interval()
    assert (low["doctor 9"], high["doctor 9"]) == (0, 1)


@pytest.mark.parametrize("option", [{"starts": 0}, {"classes": 1}, {"classes": 2.5}, {"prior": "flat"}, {"prior": -1}])
def test_bad_options_are_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        raters.fit(datasets.carcinoma(), **option)


def test_steps_refuse_what_does_not_fit_the_data():
    perfect = [0.5, 0.5], [np.eye(2)] * 3
    with pytest.raises(InputError, match="probability 0 to patient or row 1"):
        raters.e_step([[0, 0, 0], [0, 1, 1]], perfect)
    with pytest.raises(InputError, match="2 raters"):
        raters.loglik([[0, 1]], perfect)
    with pytest.raises(InputError, match="sums to 1"):
        raters.m_step([[0, 1]], [[0.2, 0.2]])


def test_a_run_of_em_shows_a_few_iterations():
    run = raters.em(datasets.carcinoma(), iterations=5)
    assert run.summary()["log-likelihood"].to_dict() == {k: run.history[k] for k in (0, 1, 2, 4, 5)}
    assert repr(run).startswith("EM stopped, not converged, after 5 iterations")
