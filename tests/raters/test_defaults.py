import numpy as np
import pandas as pd
import pytest
from pytest import approx

from clinedu import InputError, NoEstimateError, datasets, raters
from clinedu.raters.engine import Batch, pack, unpack
from clinedu.raters.reading import read

ACCURATE = np.array([[[0.99, 0.01], [0.05, 0.95]]] * 4)


def test_accurate_raters_of_a_rare_condition_get_intervals_that_cover():
    truth, covered = np.repeat([0.97, 0.99, 0.95, 0.9, 0.1], [4, 4, 4, 1, 1]), []
    for seed in range(30):
        fit = raters.fit(raters.simulate(100, prevalence=[0.9, 0.1], confusion=ACCURATE, seed=seed), starts=3)
        table = fit.summary(bootstrap=fit.bootstrap(199))
        assert (table["low"] < table["high"]).all() and table["estimate"].between(table["low"], table["high"]).all()
        covered.append((table["low"] <= truth) & (truth <= table["high"]))
    shares = pd.concat(covered).groupby("quantity", sort=False).mean()
    assert shares.index.tolist() == ["V", "specificity", "sensitivity", "prevalence"] and (shares > 0.89).all()


def test_a_flawless_panels_sensitivity_has_the_mid_p_interval():
    table = raters.fit([[0] * 5, [1] * 5], counts=[200, 200]).summary()
    assert table.loc["sensitivity", "low"].mean() == approx(0.05 ** (1 / 200), abs=0.002)


def test_rates_with_fewer_classes_than_grades_take_cuts():
    fit = raters.fit(raters.simulate(80), 2, starts=3)
    table = fit.summary(cuts=[2], bootstrap=fit.bootstrap(50))
    assert table.loc["sensitivity", "estimate"].tolist() == approx(fit.calls([2])[:, 1, 1].tolist())
    with pytest.raises(InputError, match="own bootstrap"):
        fit.summary(bootstrap=raters.fit(datasets.carcinoma(), starts=1).bootstrap(20))


@pytest.mark.parametrize("grades", [2, 3, 5])
def test_coin_tossers_get_no_estimate(grades):
    with pytest.raises(NoEstimateError, match="no more than chance"):
        raters.fit(np.random.default_rng(0).integers(0, grades, (200, 4)))


def test_a_rater_who_uses_the_scale_backwards_is_not_taken_for_chance():
    data = raters.simulate(200, confusion=ACCURATE[:3])
    data["doctor 3"] = 1 - data["doctor 3"]
    assert raters.fit(data).accuracy()["doctor 3"] < 0.1


@pytest.mark.parametrize(("code", "origin", "grades"), [(-1, 0, 2), (-1, 1, 4), (0, 1, 4), (0, 1, 2), (9, 0, 2)])
def test_a_code_for_missing_does_not_become_a_class(code, origin, grades):
    confusion = np.array([0.75 * np.eye(grades) + 0.25 / grades] * 5)
    data = raters.simulate(200, confusion=confusion, missing=0.08) + origin
    with pytest.raises(InputError, match=rf"missing=\[{code}\]"):
        raters.fit(data.fillna(code))
    assert raters.fit(data.fillna(code), missing=code, starts=1).loglik == approx(raters.fit(data, starts=1).loglik)


def test_a_true_scale_may_start_at_minus_one():
    data = raters.simulate(100, confusion=[0.7 * np.eye(3) + 0.1] * 4) - 1
    assert raters.fit(data, starts=1).grades.tolist() == [-1, 0, 1]


def test_numbered_words_and_bad_identifiers():
    data = raters.simulate(60)
    worded = data.map(["1. none", "2. mild", "3 - moderate", "4) severe"].__getitem__)
    assert raters.fit(worded, starts=1).loglik == approx(raters.fit(data, starts=1).loglik)
    long = data.rename_axis("id").reset_index().melt("id").astype({"id": float})
    layout = {"patient": "id", "rater": "variable", "grade": "value", "starts": 1}
    long.loc[7, "id"] = np.inf
    with pytest.raises(InputError, match="infinite in row 7"):
        raters.fit(long, **layout)
    long.loc[7, "id"] = np.nan
    assert "Left out 1 row" in repr(raters.fit(long, bad_rows="drop", **layout))


@pytest.mark.parametrize("prior", [0, 2])
def test_the_packed_step_is_the_plain_one(prior):
    data = read(raters.simulate(50, missing=0.2))
    start = raters.vote_start(data)
    batch, point = Batch.of(data.patterns, data.weights, 4, prior), pack(*start)[None]
    assert batch.expect(point)[0][0] == approx(raters.loglik(data, start))
    plain = raters.m_step(data, raters.e_step(data, start), prior=prior)
    for packed, expected in zip(unpack(batch.step(point)[1][0], 4), plain, strict=True):
        assert packed == approx(expected)
