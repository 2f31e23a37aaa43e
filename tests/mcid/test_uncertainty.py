"""Bootstraps, the paper's tables, and figures through their data."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from pytest import approx
from scipy import stats

from clinedu import InputError, mcid
from clinedu.mcid import plots
from clinedu.mcid.resampling import percentiles, wilson

DATA, TRIAL = mcid.simulate(200), mcid.simulate(design="trial")
FIT = mcid.fit("change", "improved", ["z1", "z2"], data=DATA)
BOOT = FIT.bootstrap(199)


def test_a_resample_is_a_refit_of_the_patients_drawn():
    fit = mcid.fit("change", "improved", ["z1", "z2"], method="paper", penalty=0.01, data=DATA)
    boot, drawn = fit.bootstrap(20, 4), np.random.default_rng(4).spawn(1)[0].integers(200, size=(20, 118))
    assert boot.size == 118 == round(200**0.9)
    for k, rows in enumerate(drawn):
        refit = mcid.fit("change", "improved", ["z1", "z2"], method="paper", penalty=0.01, data=DATA.iloc[rows])
        assert boot.values([[1, -1]])[k] == approx(refit.predict([[1, -1]]), abs=1e-4)
        wrong = (DATA["change"] >= refit.predict(DATA)) != DATA["improved"]
        assert (boot.in_resample[k], boot.out_of_bag[k]) == approx((wrong[rows].mean(), wrong.drop(rows).mean()))
    assert boot.error_interval() == (boot.in_resample.min(), boot.in_resample.max())


def allowing(ends, estimate):
    shift = FIT.problem.allowance * FIT.problem.scale
    return estimate + FIT.problem.stretch * (np.array(ends) - estimate) + [min(shift, 0), max(shift, 0)]


def test_intervals_are_order_statistics_and_wilsons():
    values = np.sort(BOOT.values([[0.5, 1]])[:, 0])
    assert np.ravel(BOOT.interval([[0.5, 1]])) == approx(allowing(values[[4, -5]], FIT.predict([[0.5, 1]])[0]))
    assert np.ravel(BOOT.interval([[0, 0]])) == approx([end["intercept"] for end in BOOT.coef_interval()])
    assert BOOT.error_interval() == approx(wilson(0.368 * FIT.error + 0.632 * BOOT.out_of_bag.mean(), 200, 0.95))
    assert wilson(0.3, 40, 0.9) == approx(tuple(stats.binomtest(12, 40).proportion_ci(0.9, "wilson")))
    assert percentiles(np.r_[np.arange(30.0), np.nan], 0.95) == (-np.inf, np.inf)


def test_groups_are_means_over_their_patients():
    upper, each = DATA["z1"] > 0, BOOT.values(DATA)
    assert BOOT.group_interval({"z1": "> 0"}) == approx(
        allowing(percentiles(each[:, upper].mean(axis=1), 0.95), FIT.group(upper))
    )
    gaps = each[:, upper].mean(axis=1) - each[:, ~upper].mean(axis=1)
    assert BOOT.difference(upper, ~upper) == approx(percentiles(gaps, 0.95))
    with pytest.raises(InputError, match="True or False for each of the 200"):
        BOOT.group_interval([0, 1, 2])


def test_the_seed_alone_decides_the_result():
    with parallel_config(backend="threading"):
        assert (FIT.bootstrap(600, 3, n_jobs=2).values() == FIT.bootstrap(600, 3).values()).all()
    assert (FIT.bootstrap(199, 1).values() != BOOT.values()).any()


def test_on_steps_of_five_the_interval_holds_every_threshold_that_makes_the_same_calls():
    x = np.repeat([0, 5, 10, 15], 200)
    boot = mcid.fit(x, (x > 6) != (np.arange(800) % 10 == 0)).bootstrap(100)
    assert (boot.fit.predict(), boot.interval()) == (10, (5, 10))


def test_an_end_is_open_when_resamples_have_no_finite_mcid():
    x = np.arange(60.0)
    boot = mcid.fit(x, ~np.isin(x, [0, 1, 2, 9, 14, 20]), delta=0.5).bootstrap(400)
    assert boot.interval()[0] == -np.inf and np.isfinite(boot.interval()[1]) and "open" in repr(boot)


def test_the_papers_scenarios_have_its_true_values():
    for name, truth in (("scenario 1", -4.0862), ("scenario 2", -9.6519)):
        study = mcid.study(name, sets=2, resamples=20)
        assert (study.truth, study.best_error) == approx((truth, 0.25), abs=1e-3)


def test_default_intervals_cover():
    table = mcid.study("skewed, no covariates", n=200, sets=150, resamples=200, progress=False).summary()
    assert (table["coverage"] > 0.89).all() and table.loc["MCID", "high"] - table.loc["MCID", "low"] < 0.6


def test_tables_1_and_2_reproduce_the_failure_of_the_wrong_model():
    both = mcid.tables_1_and_2(6, sizes=[500], kernels=["linear"], methods=["paper"], resamples=60, progress=False)
    for table in both:
        assert table.loc[("scenario 2", 500, "linear", "paper"), "coverage"] < 0.2
        assert table.loc[("scenario 1", 500, "linear", "paper"), "coverage"] > 0.8


def test_tables_3_and_4():
    trial = TRIAL.assign(arm=np.where(TRIAL["treatment"], "surgery", "observation"))
    models = mcid.four_models("change", "improved", "arm", ["age", "sex"], data=trial, method="paper", resamples=50)
    table = models.summary()
    assert table.groupby("model").size().to_dict() == {"No model": 5, "Model 1": 7, "Model 2": 9, "Model 3": 5}
    assert table.loc["Model 1", "MCID, difference"].tolist() == approx(table.loc["Model 1", "arm: surgery"].tolist())
    alone = mcid.fit("change", "improved", method="paper", data=TRIAL.query("treatment == 1"))
    assert table.loc[("No model", "MCID, arm = surgery"), "estimate"] == alone.mcid
    assert models.bootstraps["Model 2"].size == 95
    assert models.sensitivity([20, 50])[50].tolist() == table[["low", "high"]].stack().tolist()


def test_an_arm_with_no_mcid_is_named():
    trial = TRIAL.assign(improved=TRIAL["improved"] | (TRIAL["treatment"] == 1)).query("treatment == 0 or change > 15")
    models = mcid.four_models("change", "improved", "treatment", ["age"], data=trial, resamples=20, progress=False)
    assert "treatment = 1 is left out. " in repr(models) and list(models.arms) == ["treatment = 0"]


def test_figures_draw_the_fit():
    step, ramp, hinge, excess = (line.get_ydata() for line in plots.losses().lines)
    assert ramp == approx(hinge - excess) and (ramp >= step).all()
    *points, line = BOOT.plot_threshold(along="z2").lines
    assert np.polyfit(*line.get_data(), 1)[0] == approx(FIT.coef["z2"])
    above = [each.get_ydata() >= np.interp(each.get_xdata(), *line.get_data()) for each in points]
    assert ((~above[0]).sum() + above[1].sum()) / 200 == approx(FIT.error)
    shifts, errors = FIT.plot_errors().lines[0].get_data()
    assert errors[np.searchsorted(shifts, 0)] == approx(FIT.error)
    assert sum(bar.get_height() for bar in BOOT.plot_distribution(z=[[0, 0]]).patches) == 199
    ax = mcid.fit("change", "improved", "sex", data=TRIAL).bootstrap(50).plot_threshold()
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0", "1"]


def test_a_studys_figure_marks_the_intervals_that_miss():
    runs = pd.DataFrame({"estimate": [2, 0, -1], "low": [1, -0.5, -np.inf], "high": [3, 0.5, 1]})
    covers, misses = mcid.Study(runs, 0.0, 0.25, sets=3, refused=0).plot_intervals().collections
    assert np.array(covers.get_segments())[..., 0] == approx(np.array([[-0.675, 1], [-0.5, 0.5]]))
    assert np.array(misses.get_segments()).tolist() == [[[1, 3], [3, 3]]]


def test_the_stepper_shows_the_centred_ramp_moving_further_than_the_papers():
    draw = mcid.widgets.dc_steps().draw

    def height(loss, iteration):
        return np.interp(0, *draw(loss, iteration).figure.axes[0].lines[-1].get_data())

    centred, papers = (height(loss, 0) - height(loss, 99) for loss in ("centred ramp", "the paper's ramp"))
    assert centred > 0.15 and abs(papers) < 0.05
