import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from pytest import approx
from scipy import stats

from clinedu import raters
from clinedu.errors import InputError
from clinedu.raters.paper import DESIGN


def test_bootstrap_spread_is_the_sampling_spread():
    boot = raters.fit(raters.simulate(3000, confusion=DESIGN[[4] * 5]), starts=1).bootstrap(150)
    errors = raters.study(3000, sets=40, confusion=DESIGN[[4] * 5], ties="split").errors
    assert boot.se.mean() == approx(errors.std(), rel=0.2)
    low, high = boot.interval()
    assert ((low < boot.estimate) & (boot.estimate < high)).all()


def test_differences_are_paired_and_seeds_are_kept():
    fit = raters.fit(raters.simulate(300), starts=1)
    boot = fit.bootstrap(600, 1)
    expected = np.sort(boot.values[:, 0] - boot.values[:, 4])[[29, -30]]
    assert boot.differences(0.9).loc[("doctor 1", "doctor 5"), ["low", "high"]].tolist() == approx(expected)
    assert expected[1] < 0
    with parallel_config(backend="threading"):
        assert (fit.bootstrap(600, 1, n_jobs=2).values == boot.values).all()
    with pytest.raises(InputError, match="doctor 9"):
        boot.difference("doctor 1", "doctor 9")


def test_bootstrap_follows_the_fit_when_the_vote_start_fails():
    rows = [[0.9, 0.1, 0, 0], [0.1, 0.9, 0, 0], [0, 0, 0.5, 0.5]]
    fit = raters.fit(raters.simulate(1000, confusion=[rows] * 5, prevalence=[0.1, 0.1, 0.8]), 3)
    low, high = fit.bootstrap(100).interval()
    assert fit.loglik - fit.start_logliks[0] > 100
    assert ((low < fit.accuracy()) & (fit.accuracy() < high)).all()


def test_agreement_finds_a_copier_and_passes_independent_raters():
    data = raters.simulate(300, missing=0.1)
    fit = raters.fit(data, starts=5)
    check, both = fit.agreement(39), data.iloc[:, :2].dropna()
    pair = check.table.loc["doctor 1", "doctor 2"]
    assert check.p_value > 0.05
    assert (pair["pairs"], pair["observed"]) == approx((len(both), (both["doctor 1"] == both["doctor 2"]).mean()))
    assert pair["expected"] == approx(np.trace(fit.confusion[0].T @ np.diag(fit.prevalence) @ fit.confusion[1]))
    data.iloc[:120, 1] = data.iloc[:120, 0]
    check = raters.fit(data, starts=1).agreement(39)
    assert check.p_value < 0.05 and "do not look independent" in repr(check)


def test_symptoms_from_one_table_and_patients_resampled_whole():
    one, other = raters.simulate(80, seed=1), raters.simulate(80, seed=2)
    stacked = pd.concat({"chills": one, "pain": other}, names=["Symptom", "id"]).reset_index()
    result = raters.fit_symptoms(stacked, symptom="symptom", starts=3)
    assert result.accuracy().loc["pain"].tolist() == approx(raters.fit(other, starts=3).accuracy().tolist())
    long = stacked.melt(["Symptom", "id"])
    again = raters.fit_symptoms(long, symptom="symptom", patient="id", rater="variable", grade="value", starts=3)
    assert again.spread()["mean V"].tolist() == approx(result.accuracy().mean().tolist())
    # The same symptom twice carries no more information than once, whatever the order of its rows.
    twice = raters.fit_symptoms({"a": one, "b": one[::-1]}, starts=1).bootstrap(200)
    apart = raters.fit_symptoms({"a": one, "b": one.sample(frac=1, random_state=0, ignore_index=True)}, starts=1)
    assert twice.se.mean() > 1.1 * apart.bootstrap(200).se.mean()
    with pytest.raises(InputError, match="Symptom 'b'"):
        raters.fit_symptoms({"a": one, "b": one * 0})


def test_dependence_keeps_each_table_and_correlates_raters():
    data = raters.simulate(100_000, dependence=2, status=True)
    table = pd.crosstab(data.index.get_level_values("status"), data["doctor 3"].to_numpy(), normalize="index")
    assert table.to_numpy() == approx(DESIGN[2], abs=0.012)
    lowest = data.xs(0, level="status").iloc[:, :2] == 0
    both = stats.multivariate_normal(cov=[[1, 0.5], [0.5, 1]]).cdf(stats.norm.ppf(DESIGN[:2, 0, 0]))
    assert lowest.all(axis=1).mean() == approx(both, abs=0.01)
    printed = raters.simulate(40_000, dependence=2, shared_by="doctor", status=True).xs(0, level="status")
    assert abs(printed.corr().iloc[0, 1]) < 0.04


def test_batched_study_fits_as_fit_does():
    from clinedu.raters.simulation import draw, truth

    (rng,) = np.random.default_rng(5).spawn(1)
    grades, _ = draw(rng, 6, 40, truth("rising", None), 0, "patient")
    expected = np.array([raters.fit(table, starts=1).accuracy("weak") for table in grades])
    study = raters.study(40, sets=6, prevalence="rising", seed=5)
    assert study.errors + study.accuracy["true V"].to_numpy() == approx(expected, abs=2e-3)
    assert study.accuracy["bias error"].tolist() == approx(stats.sem(study.errors))


def test_tables_stand_beside_the_printed_ones():
    first, second = raters.table_1(10).accuracy, raters.table_2(10).accuracy
    assert (len(first), len(second)) == (30, 45)
    assert first.loc[(20, "u-shaped", "doctor 5"), ["paper's bias", "paper's MSE"]].tolist() == [-0.058, 0.087]
    assert second.loc[("rising", 0.5, "doctor 2"), ["paper's bias", "paper's MSE"]].tolist() == [-0.016, 0.021]
