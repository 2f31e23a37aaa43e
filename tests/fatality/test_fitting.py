import numpy as np
import pandas as pd
import pytest
import shared_material
from pytest import approx
from scipy import optimize, special, stats

from clinedu import InputError, NoEstimateError, datasets, fatality
from clinedu.fatality.families import FAMILIES
from clinedu.fatality.likelihood import Likelihood
from clinedu.fatality.patients import read

LAWS = {
    "lognormal": lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)),
    "weibull": lambda scale, shape: stats.weibull_min(shape, scale=scale),
    "gamma": lambda mean, shape: stats.gamma(shape, scale=mean / shape),
}
REFERENCES = ["icu_pneu", "sir_adm", "transplant", "h7n9_2013-04-20", "h7n9_2013-05-01", "h7n9_2013-08-11"]


def scipy_loglik(family, params, time, outcome):
    theta, *rest = params
    laws, shares = (LAWS[family](*rest[:2]), LAWS[family](*rest[2:])), (theta, 1 - theta)
    total = np.log(sum(p * law.sf(time[outcome == 0]) for p, law in zip(shares, laws, strict=True))).sum()
    for code, share, law in zip((1, 2), shares, laws, strict=True):
        t = time[outcome == code]
        total += np.log(share * law.pdf(t[t > 0])).sum() + (t == 0).sum() * np.log(share * law.cdf(1))
    return total


def whole_days():
    data = fatality.simulate(400, mu=(1.2, 2.0), sigma=(1.0, 0.9), deadline=25, seed=3)
    return np.floor(data["time"].to_numpy()), data["outcome"].to_numpy()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("name", REFERENCES)
def test_matches_flexsurv(name, family):
    expected = shared_material.expected("fatality")["fits"][name][family]
    fit = fatality.fit(
        "time",
        "outcome",
        family,
        data=shared_material.table(name),
        outcomes={"transplant": 2},
        whole_days=False,
        check_follow_up=name != "h7n9_2013-08-11",
    )
    assert -1e-5 < fit.loglik - expected["loglik"] < 1e-3
    if family == "lognormal":
        assert fit.params[["mu_1", "mu_2", "sigma_1", "sigma_2"]].tolist() == approx(
            expected["mu"] + expected["sigma"], rel=2e-3
        )
    assert fit.theta == approx(expected["theta"], abs=1e-3)
    assert fit.se["theta"] == approx(expected["se_theta"], rel=5e-3)


def test_shipped_intensive_care_data_give_flexsurvs_fit():
    fit = fatality.fit("time", "outcome", data=datasets.icu_pneumonia(), whole_days=False)
    assert fit.loglik == approx(-5038.479856, abs=1e-5)
    assert fit.params.tolist() == approx([0.115157, 2.600367, 0.899904, 2.266180, 0.832015], abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_likelihood_and_standard_errors_match_scipy_with_day_zero_events(family):
    time, outcome = whole_days()
    fit = fatality.fit(time, outcome, family, whole_days=False)
    assert "at time 0 as happening before 1" in repr(fit)

    def at(params):
        return scipy_loglik(family, params, time, outcome)

    x, steps = fit.params.to_numpy(), np.eye(5) * 1e-4
    assert fit.loglik == approx(at(x), abs=1e-8)
    hessian = [[(at(x + a + b) - at(x + a - b) - at(x - a + b) + at(x - a - b)) / 4e-8 for a in steps] for b in steps]
    assert fit.se.tolist() == approx(np.sqrt(np.diag(np.linalg.inv(-np.array(hessian)))), rel=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_score_and_hessian_match_differences_away_from_the_maximum(family):
    likelihood = Likelihood.of(FAMILIES[family], read(*whole_days()).sample)
    x, steps = np.array([[0.3, 1.0, -0.3, 2.4, 0.2]]), np.eye(5) * 1e-5
    _, gradient, hessian = likelihood(x)
    above, below = likelihood(x + steps), likelihood(x - steps)
    assert gradient[0] == approx((above[0] - below[0]) / 2e-5, rel=1e-6)
    assert hessian[0] == approx((above[1] - below[1]) / 2e-5, rel=1e-4, abs=1e-3)


@pytest.mark.parametrize(("n", "deadline"), [(100, 25), (300, 20), (3000, 20)])
def test_default_starts_find_what_many_starts_find(n, deadline):
    for seed in range(25):
        data = fatality.simulate(n, deadline=deadline, seed=seed)
        few, many = (fatality.fit(data["time"], data["outcome"], **more) for more in ({}, {"starts": 60}))
        assert few.loglik > many.loglik - 1e-6
        assert (np.diff(few.history) >= 0).all() and few.history[-1] == few.loglik


def test_interval_ends_are_where_scipys_profile_meets_the_cutoff():
    data = fatality.simulate(600, deadline=30, seed=1)
    time, outcome = data["time"].to_numpy(), data["outcome"].to_numpy()
    fit = fatality.fit(time, outcome)
    for end in fit.interval(0.9):
        best = optimize.minimize(
            lambda x, end=end: -scipy_loglik("lognormal", [end, *x], time, outcome),
            fit.params[1:], bounds=[(0.3, 4)] * 4,
        )  # fmt: skip
        assert 2 * (fit.loglik + best.fun) == approx(stats.chi2.ppf(0.9, 1), abs=1e-3)


def test_rival_maximum_is_reported_and_spanned():
    fit = fatality.fit("time", "outcome", data=shared_material.table("h7n9_2013-05-01"), whole_days=False)
    (rival,) = fit.rivals
    assert (rival.theta, rival.loglik) == approx((0.68, -224.75), abs=0.01)
    low, high = fit.interval()
    assert low < fit.theta < rival.theta < high and "rival maximum" in repr(fit)


def test_without_censoring_theta_is_the_binomial_estimate():
    fit = fatality.fit([3, 5, 8, 9, 12, 20, 21], [1, 1, 1, 2, 2, 2, 2])
    assert fit.theta == approx(3 / 7)
    for end in fit.interval():
        assert 2 * (stats.binom.logpmf(3, 7, 3 / 7) - stats.binom.logpmf(3, 7, end)) == approx(3.841459, abs=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_curves_match_scipy_and_units_do_not_matter(family):
    data = fatality.simulate(300, seed=2)
    fit = fatality.fit(data["time"], data["outcome"], family)
    dying, recovering = LAWS[family](*fit.params[1:3]), LAWS[family](*fit.params[3:])
    t = np.array([0, 0.5, 10, 80])
    assert fit.cdf(t, "recovery") == approx(recovering.cdf(t))
    assert fit.density(t[1:]) == approx(dying.pdf(t[1:]))
    assert fit.cumulative_incidence(t, 2) == approx((1 - fit.theta) * recovering.cdf(t))
    odds = special.logit(fit.theta) + dying.logsf(t) - recovering.logsf(t)
    assert fit.death_probability(t) == approx(special.expit(odds))
    assert fatality.fit(data["time"] * 86400, data["outcome"], family).theta == approx(fit.theta, abs=1e-5)


@pytest.mark.parametrize(
    ("time", "outcome", "message"),
    [
        ([8, 9, 10], [2, 2, 0], "No death"),
        ([8, 9, 10], [1, 1, 0], "No recovery"),
        ([4, 4, 4, 8, 9, 12, 15, 10, 11], [1, 1, 1, 2, 2, 2, 2, 0, 0], "Every death is at time 4"),
        ([0, 1, 1, 8, 9], [1, 1, 1, 2, 2], "Every death is at time 0 or 1"),
        ([3, 4, 0, 0], [1, 1, 2, 2], "Every recovery is at time 0,"),
    ],
)
def test_no_maximum_is_explained(time, outcome, message):
    with pytest.raises(NoEstimateError, match=message):
        fatality.fit(time, outcome, whole_days=False)


@pytest.mark.parametrize(
    ("time", "outcome", "message"),
    [
        ([1, -2, 3], [1, 2, 0], "negative in row 1"),
        ([1, np.nan, 3], [1, 2, 0], "blank in row 1"),
        (["1", "2,5", "3"], [1, 2, 0], "decimal="),
        ([1, 2, 3], [1, 2], "time has 3, outcome has 2"),
        ([1, 2, 3], ["died", "alive", "home"], r"'alive', 'home' is unclear \(rows 1, 2\).*outcomes="),
        ([1, 2, 3], [1, None, 2], "'outcome' is blank in row 1"),
        ([0, 2.5, 3], [1, 1, 2], "resolution"),
        ("time", "outcome", "data="),
        ([], [], "no patients"),
        (pd.Series([1, 2], index=[0, 1]), pd.Series([1, 2], index=[1, 0]), "different indexes"),
    ],
)
def test_bad_input_names_its_cause(time, outcome, message):
    with pytest.raises(InputError, match=message):
        fatality.fit(time, outcome)


def test_columns_as_people_keep_them():
    clean = fatality.simulate(60, seed=4)
    words = clean["outcome"].map({0: " In_hospital", 1: "DIED ", 2: "<b>home</b>"}).astype("category")
    kept = pd.DataFrame({" Time": clean["time"].astype("Float64"), "Outcome": words}).reindex(range(62))
    fit = fatality.fit("time", "outcome", data=kept.set_axis([7] * 62), outcomes={"<B>Home</b>": "recovery"})
    assert fit.theta == fatality.fit(clean["time"], clean["outcome"]).theta
    assert "Left out 2 empty rows" in fit._repr_html_()
