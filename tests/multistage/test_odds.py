import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from clinedu import InputError
from clinedu.multistage import fit_ordinal


def test_odds_ratio_of_a_two_by_two_table_has_woolfs_interval():
    fit = fit_ordinal([0, 1, 0, 1], {"treated": [0, 0, 1, 1]}, counts=[30, 10, 20, 20])
    margin = 1.959964 * np.sqrt(1 / 30 + 1 / 10 + 2 / 20)
    assert fit.odds_ratios().loc["treated"].tolist() == approx(3 * np.exp([0, -margin, margin]), rel=1e-5)
    assert "odds ratio" in repr(fit)
    with pytest.raises(InputError, match="logit"):
        fit_ordinal([0, 1, 0, 1], [0, 0, 1, 1], "probit").odds_ratios()


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_with_two_groups_the_score_test_is_pearsons(link):
    counts = np.array([[30, 10, 25, 8], [12, 28, 9, 20]])
    fit = fit_ordinal([0, 1, 2, 3] * 2, np.repeat([0, 1], 4), link, counts.ravel())
    expected = fit.probabilities([0, 1]).to_numpy() * counts.sum(axis=1, keepdims=True)
    pearson, test = ((counts - expected) ** 2 / expected).sum(), fit.test_proportional_odds()
    assert (test.statistic, test.df, test.p) == approx((pearson, 2, stats.chi2.sf(pearson, 2)), rel=1e-4)


def test_the_feature_that_breaks_proportional_odds_is_named():
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-1, 1, (2, 3000))
    y = (rng.random(3000) > special.expit([-1 - a - 0.5 * b, 1 - a + 0.5 * b])).sum(axis=0)
    fit = fit_ordinal(y, {"a": a, "b": b})
    p = fit.test_proportional_odds().summary()["p"]
    assert p["b"] < 1e-6 < 0.01 < p["a"] and "'b' differs most" in repr(fit)
