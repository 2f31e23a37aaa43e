import numpy as np
import pytest
from pytest import approx
from scipy.special import expit, logit

from clinedu import mcid

TRUTH = 5 + logit(2 / 7)


def steep(n, seed, slope=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(10, 15, n), rng.normal(size=n)
    return x, rng.random(n) < 0.3 + 0.7 * expit(x - 5 - slope * z), z


def test_a_steep_and_lopsided_curve_is_covered():
    ends = np.array([mcid.fit(*steep(3000, seed)[:2]).bootstrap(99).interval() for seed in range(25)])
    assert np.mean((ends[:, 0] <= TRUTH) & (ends[:, 1] >= TRUTH)) >= 0.88 and np.median(np.diff(ends)) < 2


def test_the_ramp_narrows_with_covariates_too():
    fits = [mcid.fit(*steep(3000, seed, slope=4)) for seed in range(8)]
    assert np.mean([fit.coef for fit in fits], axis=0) == approx([TRUTH, 4], abs=0.35)
    assert np.mean([fit.delta for fit in fits]) < 4  # from about 6


def test_a_gentle_curve_or_a_given_width_is_left_alone():
    data = mcid.simulate(design="symmetric, no covariates")
    assert mcid.fit("change", "improved", data=data).delta == approx(2 * 500**-0.2 * data["change"].std(ddof=0))
    assert mcid.fit(*steep(500, 0)[:2], delta=9).delta == approx(9)


@pytest.mark.parametrize(("sign", "better"), [(1, "higher"), (-1, "lower")])
def test_tied_cutoffs_are_reported_and_the_worse_one_between_them_is_not_chosen(sign, better):
    change, improved = sign * np.tile(np.arange(1, 9), 5), [0, 0, 0, 1, 0, 1, 1, 1] * 5
    fit, table = mcid.fit(change, improved, better=better), mcid.classic(change, improved, better=better)
    assert fit.ties == table.ties["fewest errors"] == tuple(sorted([4 * sign, 6 * sign]))
    assert fit.mcid in fit.ties and fit.error == approx(0.125) and "tie" in repr(fit) and "tie" in repr(table)
    assert fit.interval()[0] <= min(fit.ties) and max(fit.ties) <= fit.interval()[1]
