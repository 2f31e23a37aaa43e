from collections import Counter
from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from clinedu import raters
from clinedu.errors import InputError
from clinedu.raters.paper import DESIGN, TABLE_3, TRUE_ACCURACY


def random_table(classes, grades, seed=0):
    return np.random.default_rng(seed).dirichlet(np.ones(grades), classes)


@pytest.mark.parametrize("shape", [(2, 2), (2, 6), (3, 3), (4, 4), (5, 3), (4, 7)])
def test_accuracy_matches_brute_force(shape):
    table, expected = random_table(*shape), Counter()
    for grades in combinations_with_replacement(range(shape[1]), shape[0]):
        chance, orders = table[range(shape[0]), grades].prod(), prod(map(factorial, Counter(grades).values()))
        expected.update(weak=chance, split=chance / orders, strict=chance * (orders == 1))
    assert {ties: raters.overall_accuracy(table, ties) for ties in expected} == approx(dict(expected))


def test_table_3_and_the_design():
    expected = {
        "weak": [0.5827, 0.6675, 0.9289, 0.8048, 0.4226],
        "split": [0.2625, 0.2624, 0.5779, 0.4564, 0.1843],
        "strict": [0.0990, 0.0295, 0.2866, 0.1844, 0.0287],
    }
    for ties, values in expected.items():
        assert raters.overall_accuracy(TABLE_3, ties) == approx(values, abs=5e-5)
    assert raters.overall_accuracy(DESIGN, "weak") == approx(TRUE_ACCURACY, abs=1e-5)


def test_continuous_form_matches_closed_forms():
    assert raters.continuous_accuracy([stats.norm(), stats.norm(1, 3)]) == approx(stats.norm.cdf(10**-0.5), abs=1e-7)
    races = [stats.expon(scale=1 / rate) for rate in (50, 2, 1)]
    assert raters.continuous_accuracy(races) == approx(50 / 53 * 2 / 3, abs=1e-7)
    assert raters.continuous_accuracy([stats.cauchy()] * 4) == approx(1 / 24)


@pytest.mark.parametrize("table", [random_table(3, 5), TABLE_3[2, :3], np.eye(3)])
def test_area_and_volume_are_the_split_accuracy(table):
    false, true = raters.roc_curve(table[:2])
    assert np.trapezoid(true, false) == approx(raters.overall_accuracy(table[:2]))
    grid = (np.arange(800) + 0.5) / 800
    assert raters.roc_surface(table, grid, grid[:, None]).mean() == approx(raters.overall_accuracy(table), abs=1e-3)


def test_calls_and_profile():
    table = random_table(3, 5)
    for low, high in combinations_with_replacement(range(6), 2):
        expected = np.transpose([part.sum(axis=1) for part in np.split(table, [low, high], axis=1)])
        assert raters.call_rates(table, [low, high]) == approx(expected)
        assert raters.call_rates(table, [0, low, high, 5]) == approx(expected)
    overcaller = [[0, 0, 1], [0, 0, 1], [0, 0, 1]]
    assert raters.classification_profile(overcaller, weights=[5, 3, 2]) == approx([0, 0, 0.2, 0.3, 0.5])


def test_a_fit_takes_cuts_in_its_own_grades():
    fit = raters.fit(raters.simulate(100) + 1, 2, starts=3)
    assert fit.rates([3]).loc[("doctor 2", 1), 1] == approx(fit.confusion[1, 1, 2:].sum())
    own = fit.calls({name: 2 if name == "doctor 1" else [None] for name in fit.raters})
    assert own[0, :, 0] == approx(fit.confusion[0, :, 0]) and not own[1:, :, 1].any()
    for cuts in (None, [0], [2, 3], {"doctor 1": 2}):
        with pytest.raises(InputError, match="cuts"):
            fit.rates(cuts)


@pytest.mark.parametrize(
    "table", [[0.5, 0.5], [[5, 5], [2, 8]], [[1.1, -0.1], [0, 1]], [[np.nan, 1], [0, 1]], [[1], [0, 1]]]
)
def test_bad_tables_are_refused(table):
    with pytest.raises(InputError, match="confusion"):
        raters.overall_accuracy(table)
