"""Prediction, costs, the L1 path, the simulations and the figures."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.special import expit

from clinedu import InputError, multistage
from clinedu.multistage import STAGES, TRUTH, Costs, formulas, simulation
from clinedu.symbolic import evaluate

DATA, FULL = multistage.simulate(2000), multistage.simulate(2000, complete=True)
FIT = multistage.fit(DATA, STAGES, "decision")
FIRST, SECOND = (FULL[names] @ FIT.coef[names] for names in (list(STAGES[0]), list(FIT.coef.index)))


@pytest.mark.parametrize("costs", [None, Costs(11, 7, 2)])
def test_predict_compares_scores_with_the_cutoffs(costs):
    low, high, last = FIT.cutoffs
    if costs:
        at = {"L": low, "U": high, "C": last, "C_1": 11, "C_2": 7, "c": 2}
        low, high, last = (
            evaluate(f, at) for f in (formulas.costed_lower, formulas.costed_upper, formulas.costed_final)
        )
    on, found = FIRST.between(low, high), FIT.predict(FULL, costs=costs)
    assert found["stage"].tolist() == (1 + on).tolist()
    assert found["decision"].tolist() == np.where(on, last <= SECOND, high <= FIRST).tolist()
    assert found["score"].to_numpy() == approx(np.where(on, SECOND, FIRST))
    early = FIT.predict(FULL[list(STAGES[0])], costs=costs)
    assert early["decision"].isna().equals(on) and set(early["order"][on]) == {"x5, x6, x7"}
    assert early["P(1)"].to_numpy() == approx(expit(FIRST - FIT.cutoffs["U1"]))
    assert FIT.flow(FULL, costs=costs)["tested"].tolist() == approx([1, on.mean()])


def test_predict_orders_only_what_is_missing():
    patient = {"x1": "no", "x2": 0, "x3": 0, "x4": 0, "x6": 1.0}
    assert FIT.predict(patient)["order"].item() == FIT.predict(pd.Series(patient))["order"].item() == "x5, x7"
    assert FIT.predict(patient | {"x2": None})[["stage", "order"]].values.tolist() == [[0, "x2"]]
    assert FIT.predict(FULL.head(0)).empty
    with pytest.raises(InputError, match="no column 'x2'"):
        FIT.predict({"x1": 0})


def test_free_tests_are_always_ordered_and_dear_ones_never():
    assert [FIT.flow(FULL, costs=Costs(5, 5, price))["tested"][2] for price in (0, 5)] == approx([1, 0])
    for bad in (lambda: Costs(0, 1, 1), lambda: Costs(1, 1, "x"), lambda: FIT.flow(costs=Costs(1, 1, [1, 1]))):
        with pytest.raises(InputError, match="cost"):
            bad()


def test_expected_cost_is_the_mean_of_simulated_bills():
    cohort, rng = multistage.simulate(100_000, complete=True, seed=1), np.random.default_rng(2)
    costs, (low, high, last) = Costs(11, 7, 2), FIT.cutoffs
    found = FIT.predict(cohort, costs=costs)
    later, latent = found["stage"] == 2, found["score"] + rng.logistic(size=len(found))
    missed = (found["decision"] == 0) & (latent >= np.where(later, last, low))
    alarmed = (found["decision"] == 1) & (latent < np.where(later, last, high))
    bills = [11 * missed.mean(), 2 * later.mean(), 7 * alarmed.mean()]
    assert FIT.expected_cost(costs, cohort).tolist() == approx([*bills, sum(bills)], abs=0.02)


def test_unrecorded_patients_are_stood_in_for_without_bias():
    full, seen = (multistage.simulate(100_000, complete=complete, seed=1) for complete in (True, False))
    costs = Costs(30, 4, 2)
    assert FIT.flow(seen, costs=costs).to_numpy() == approx(FIT.flow(full, costs=costs).to_numpy(), abs=0.008)
    with pytest.raises(InputError, match="stage 2"):
        FIT.flow(full[list(STAGES[0])])


def test_metrics_are_those_of_the_two_by_two_table():
    later = DATA["reached"] == 2
    (tn, fp), (fn, tp) = pd.crosstab(DATA["decision"][later], SECOND[later] >= FIT.cutoffs["C2"]).to_numpy()
    n, recall, specificity, precision = later.sum(), tp / (tp + fn), tn / (tn + fp), tp / (tp + fp)
    expected = [recall, specificity, precision, tn / (tn + fn), precision, recall, 2 / (1 / recall + 1 / precision)]
    expected += [(tp + fn) / n, tp / n, (tp + fp) / n, (recall + specificity) / 2, (tp + tn) / n]
    assert FIT.metrics(DATA).loc[2, "called 1"].tolist() == approx(expected)
    assert FIT.metrics().loc[(1, "sent on"), "sensitivity"] == approx(
        FIRST[later].between(*FIT.cutoffs.iloc[:2]).mean()
    )


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_every_point_of_the_path_meets_the_optimality_conditions(link):
    cohort, stages = multistage.simulate_bile_duct(), [list(simulation.LABORATORY), list(simulation.IMAGING)]
    lasso = multistage.fit_lasso(cohort, stages, "stone", link, penalties=8, weights={"ALT": 3}, folds=3)
    joint, weight = multistage.likelihood(cohort, stages, "stone", link), np.where(lasso.scale.index == "alt", 3, 1)
    assert lasso.scale.to_numpy() == approx(cohort[lasso.scale.index].std(ddof=0).to_numpy(), rel=0.3)
    for penalty, point in lasso.path.iterrows():
        score, coef = joint.score(point), point.to_numpy()[:15]
        pull = score[:15] / (316 * penalty * weight * lasso.scale.to_numpy())
        assert score[15:] == approx(0, abs=1e-3)
        assert pull[coef != 0] == approx(np.sign(coef[coef != 0]), abs=0.01) and (np.abs(pull) < 1.01).all()
    assert not lasso.path.iloc[0, :15].any() and lasso.path.iloc[1, :15].any()


def test_cross_validation_drops_noise_and_dropped_features_are_not_ordered():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 10))).add_prefix("noise")
    data, stages = DATA.head(400).join(noise), [[*STAGES[0], *noise], STAGES[1]]
    best = multistage.fit_lasso(data, stages, "decision")
    sparse = best.choose("sparsest")
    assert best.path.index[-1] < best.penalty < sparse.penalty
    assert set(FIT.coef.index) <= set(sparse.selected) and len(sparse.selected) < 14
    assert sparse.predict(FULL.head(400).join(noise)[sparse.selected])["decision"].notna().all()
    assert multistage.fit_lasso(DATA, STAGES, "decision", penalties=[1e-9]).coef.tolist() == approx(
        FIT.coef.tolist(), abs=1e-4
    )


def test_the_penalty_copes_with_separated_collinear_and_constant_columns():
    data = DATA.head(300).assign(x5=lambda d: d["decision"].where(d["reached"] == 2), twin=DATA["x2"], flat=0.1)
    lasso = multistage.fit_lasso(data, [[*STAGES[0], "twin", "flat"], STAGES[1]], "decision")
    assert np.isfinite(lasso.path).all(axis=None) and lasso.coef["x5"] > 5 and lasso.coef["flat"] == 0


def test_the_simulated_cohort_has_the_moments_of_table_1():
    groups = multistage.simulate_bile_duct(200_000, complete=True).groupby("stone")
    mean, sd = groups.mean(), groups.std()
    for name, both in (simulation.LABORATORY | simulation.IMAGING).items():
        for stone, printed in zip((1, 0), both, strict=True):
            assert mean.loc[stone, name] == approx(np.ravel(printed)[0], rel=0.05)
            assert np.ndim(printed) == 0 or sd.loc[stone, name] == approx(printed[1], rel=0.15)


def test_the_study_recovers_the_truth_and_its_figures_show_it():
    study = multistage.study(3000, replications=20, test_patients=500)
    assert (abs(study.mean["joint"] - TRUTH) < study.sd["joint"]).all() and study.coverage()["joint"].mean() > 0.88
    assert [bar.get_height() for bar in study.plot_spread().containers[0]] == approx(
        study.sd["joint"].iloc[:7].tolist()
    )
    assert study.plot_efficiency().containers[1][0].get_height() == approx(study.efficiency.loc["x1", "stage 2 alone"])
    assert study.plot_estimates().lines[0].get_ydata()[0] == approx(study.mean.loc["x1", "joint"] - 2)
    assert study.plot_metrics().lines[2].get_xdata() == approx(study.metrics.loc[2, "joint"].to_numpy())
    assert FIT.plot_coefficients().lines[0].get_xdata()[1] == approx(FIT.coef["x2"] * DATA["x2"].std(ddof=0))
    assert f"in between: {DATA['x5'].count()} sent on" in [text.get_text() for text in FIT.plot_flow().texts]


def test_fitting_loads_no_teaching_libraries():
    code = (
        "import sys; from clinedu import multistage as m; m.fit(m.simulate(500), m.STAGES, 'decision');"
        "m.fit_lasso; m.study;"
        "assert not {'sympy', 'matplotlib', 'ipywidgets'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(("columns", "stages"), [([0, 1], [[0], [1]]), (["Age ", "DUCT"], [["age"], ["duct"]])])
def test_columns_named_by_number_or_in_another_case_are_simulated_fitted_and_predicted(columns, stages):
    values, params = np.random.default_rng(0).normal(size=(300, 2)), [1, 1, -1, 1, 0]
    found = []
    for names, listed in ((columns, stages), (["x", "z"], [["x"], ["z"]])):
        data = multistage.decide(pd.DataFrame(values, columns=names), listed, params)
        found.append(multistage.fit(data, listed, "decision").predict(data)["score"].to_numpy())
    assert found[0] == approx(found[1])
