import numpy as np
import pytest
from pytest import approx

from clinedu import InputError, fatality
from clinedu.fatality import formulas
from clinedu.symbolic import check_ascent, evaluate

START = fatality.Parameters(0.4, 2.0, 0.9, 2.8, 0.6)


def test_steps_follow_the_formulas():
    time, outcome = [4, 7, 15, 22, 9, 30], [1, 1, 2, 2, 0, 0]
    found = fatality.e_step(time, outcome, START)
    assert found.w[:4, 0].tolist() == [1, 1, 0, 0] and found.s[0, 0] == approx(np.log(4) ** 2)
    for row in (4, 5):
        classes = [{"mu": mu, "sigma": sigma, "c": time[row]} for mu, sigma in (START[1:3], START[3:])]
        z = [evaluate(formulas.standardised, at) for at in classes]
        assert found.w[row, 0] == approx(evaluate(formulas.weight, theta=0.4, z_1=z[0], z_2=z[1]))
        for j, at in enumerate(classes):
            assert found.m[row, j] == approx(evaluate(formulas.truncated_mean, at, z=z[j]))
            assert found.v[row, j] == approx(evaluate(formulas.truncated_variance, at, z=z[j]))
            assert found.s[row, j] == approx(evaluate(formulas.truncated_second_moment, at, z=z[j]))
    update = fatality.m_step(found)
    at = {"n": 6, "w": found.w[:, 0], "m": found.m[:, 0], "s": found.s[:, 0]}
    expected = [evaluate(f, at) for f in (formulas.theta_update, formulas.mu_update, formulas.variance_update)]
    assert [update.theta, update.mu_1, update.sigma_1**2] == approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_em_ascends_to_newtons_maximum(seed):
    data = fatality.simulate(300, mu=(1.0, 2.5), deadline=40, seed=seed)
    time = np.floor(data["time"]) if seed % 2 else data["time"]  # odd seeds have events on day 0
    run, fit = fatality.em(time, data["outcome"], start=START), fatality.fit(time, data["outcome"], whole_days=False)
    check_ascent(run.history)
    assert run.converged and run.loglik == approx(fit.loglik, abs=1e-7)
    assert run.path.iloc[0].tolist() == list(START) and len(run.path) == len(run.history)
    assert fatality.loglik(time, data["outcome"], fit.params) == approx(fit.loglik)


def test_a_run_cut_short_says_so():
    data = fatality.simulate(300, deadline=20)
    run = fatality.em("time", "outcome", data=data, iterations=3)
    assert len(run.history) == 4 and "not converged" in repr(run)


def test_weights_survive_a_stay_far_in_both_tails():
    weights = fatality.e_step([1e9], [0], (0.3, 2, 0.2, 3, 0.1)).w
    assert weights.tolist() == [[1, 0]]


@pytest.mark.parametrize("start", [(1, 2, 1, 3, 1), (0.3, 2, 0, 3, 1), (0.3, 2), {"theta": 0.3}])
def test_impossible_parameters_are_refused(start):
    with pytest.raises(InputError, match="theta"):
        fatality.e_step([1], [0], start)
