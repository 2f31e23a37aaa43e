"""An independent numerical check of each formula: scipy's distributions, quadrature and optimisers."""

import numpy as np
from pytest import approx
from scipy import integrate, linalg, optimize, stats

from clinedu.fatality.formulas import T, d, rate, theta
from clinedu.symbolic import check_derivatives, evaluate

TIMES, EVENT = np.array([1.5, 2.0, 4.0, 7.0, 9.5]), np.array([1, 1, 0, 1, 0], dtype=bool)
TOTALS = {d: 3, T: 24.0, rate: 0.2}
MU, SIGMA, C, THETA = 2.2, 0.7, 14.0, 0.3
Z = stats.norm.ppf(stats.lognorm(SIGMA, scale=np.exp(MU)).cdf(C))
ONE_CLASS = {"mu": MU, "sigma": SIGMA, "c": C, "z": Z}
DYING, RECOVERING = stats.lognorm(SIGMA, scale=np.exp(MU)), stats.lognorm(0.45, scale=np.exp(3.0))
MIXTURE = {
    "theta": THETA, "t": 9.0, "c": C,
    "f_1": DYING.pdf, "F_1": DYING.cdf, "S_1": DYING.sf, "f_2": RECOVERING.pdf, "S_2": RECOVERING.sf,
}  # fmt: skip
W, M, V = np.array([1, 0.4, 0.7, 0.1]), np.array([1.2, 2.9, 2.1, 3.3]), np.array([0.01, 0.2, 0.3, 0.1])
E_STEP = {"n": 4, "w": W, "m": M, "s": M**2 + V}

rng = np.random.default_rng(0)
DIES = rng.random(2_000_000) < THETA
STAY = np.exp(np.where(DIES, rng.normal(MU, SIGMA, DIES.size), rng.normal(3.0, 0.45, DIES.size)))


def simulated(event):
    return approx(event.mean(), abs=3.5 * event.std() / np.sqrt(event.size))


def exponential(value):
    law = stats.expon(scale=1 / value)
    return law.logpdf(TIMES[EVENT]).sum() + law.logsf(TIMES[~EVENT]).sum()


def tail_mean(function):
    return stats.norm(MU, SIGMA).expect(function, lb=np.log(C), conditional=True)


def expected(mu, sigma):
    """Two points with each patient's mean and variance give the exact expectation of a quadratic."""
    both = stats.norm(mu, sigma).logpdf([M - np.sqrt(V), M + np.sqrt(V)]).mean(axis=0)
    return W @ (both - stats.norm.logpdf(0))


def best():
    return optimize.minimize(lambda x: -expected(*x), [2, 1], method="Nelder-Mead", tol=1e-12).x


def exponential_loglik(formula):
    assert evaluate(formula, TOTALS) == approx(exponential(0.2))


def exponential_score(formula):
    check_derivatives(exponential, [rate], TOTALS, score=formula)


def exponential_information(formula):
    check_derivatives(exponential, [rate], TOTALS, information=formula)


def exponential_estimate(formula):
    found = optimize.minimize_scalar(lambda value: -exponential(value), bounds=(0.01, 2))
    assert evaluate(formula, TOTALS) == approx(found.x, rel=1e-4)


def standardised(formula):
    assert evaluate(formula, ONE_CLASS) == approx(Z)


def inverse_mills(formula):
    assert evaluate(formula, z=Z) == approx(tail_mean(lambda y: (y - MU) / SIGMA))


def truncated_mean(formula):
    assert evaluate(formula, ONE_CLASS) == approx(tail_mean(lambda y: y))


def truncated_variance(formula):
    assert evaluate(formula, ONE_CLASS) == approx(stats.truncnorm(Z, np.inf, MU, SIGMA).var())


def truncated_second_moment(formula):
    assert evaluate(formula, ONE_CLASS) == approx(tail_mean(lambda y: y**2))


def by_day_25(formula):
    return integrate.fixed_quad(np.vectorize(lambda t: evaluate(formula, {**MIXTURE, "t": t})), 0, 25, n=40)[0]


def death(formula):
    assert by_day_25(formula) == simulated(DIES & (STAY <= 25))


def discharge(formula):
    assert by_day_25(formula) == simulated(~DIES & (STAY <= 25))


def censored(formula):
    assert evaluate(formula, MIXTURE) == simulated(STAY > C)


def death_given_censored(formula):
    assert evaluate(formula, MIXTURE) == simulated(DIES[STAY > C])


def cumulative_incidence(formula):
    assert evaluate(formula, MIXTURE) == simulated(DIES & (STAY <= 9))


def lognormal_cdf(formula):
    assert evaluate(formula, ONE_CLASS, t=12.0) == approx(DYING.cdf(12))


def lognormal_density(formula):
    assert evaluate(formula, ONE_CLASS, t=12.0) == approx(DYING.pdf(12))


def complete_loglik(formula):
    joint = np.log(THETA * stats.norm(MU, SIGMA).pdf(1.4) / stats.norm.pdf(0))
    assert evaluate(formula, theta=THETA, mu_1=MU, sigma_1=SIGMA, y=1.4) == approx(joint)


def weight(formula):
    z_2 = stats.norm.ppf(RECOVERING.cdf(C))
    assert evaluate(formula, theta=THETA, z_1=Z, z_2=z_2) == simulated(DIES[STAY > C])


def expected_loglik(formula):
    assert evaluate(formula, E_STEP, mu=MU, sigma=SIGMA) == approx(expected(MU, SIGMA))


def theta_update(formula):
    found = optimize.minimize_scalar(lambda p: -(W * np.log(p) + (1 - W) * np.log1p(-p)).sum(), bounds=(0, 1))
    assert evaluate(formula, E_STEP) == approx(found.x, rel=1e-4)


def mu_update(formula):
    assert evaluate(formula, E_STEP) == approx(best()[0], rel=1e-6)


def variance_update(formula):
    assert evaluate(formula, E_STEP) == approx(best()[1] ** 2, rel=1e-6)


def survival_from_hazard(formula):
    law = stats.weibull_min(2, scale=8)
    assert evaluate(formula, t=6.0, h=lambda u: law.pdf(u) / law.sf(u)) == approx(law.sf(6))


def discrete_hazard_estimate(formula):
    found = optimize.minimize_scalar(lambda p: -stats.binom.logpmf(3, 11, p), bounds=(0, 1))
    assert evaluate(formula, d=3, n=11) == approx(found.x, rel=1e-4)


RACE = {"lambda_1": 0.05, "lambda_2": 0.1, "t": 9.0}


def constant_hazards_incidence(formula):
    flow = np.array([[-0.15, 0.05, 0.1], [0, 0, 0], [0, 0, 0]])
    assert evaluate(formula, RACE) == approx(linalg.expm(9 * flow)[0, 1])


def constant_hazards_kaplan_meier(formula):
    dying, leaving = np.random.default_rng(1).exponential([[20], [10]], (2, 400_000))
    assert evaluate(formula, RACE) == approx(product_limit(np.minimum(dying, leaving), dying > leaving, 9), rel=6e-3)


def product_limit(time, censored, at):
    order = time.argsort()
    return 1 - np.prod(1 - (~censored & (time <= at))[order] / np.arange(len(time), 0, -1))


def will_die(p, c=C):
    return 1 / (1 + (1 - p) * RECOVERING.sf(c) / (p * DYING.sf(c)))


def observed_information(formula):
    def loglik(p):
        return np.log(p * DYING.sf(C) + (1 - p) * RECOVERING.sf(C))

    check_derivatives(loglik, [theta], {theta: THETA}, information=evaluate(formula, MIXTURE))


def complete_information(formula):
    def averaged(p):
        return stats.bernoulli.logpmf([1, 0], p) @ [will_die(THETA), 1 - will_die(THETA)]

    check_derivatives(averaged, [theta], {theta: THETA}, information=evaluate(formula, MIXTURE))


def missing_information(formula):
    scores = (stats.bernoulli.logpmf([1, 0], THETA + 1e-6) - stats.bernoulli.logpmf([1, 0], THETA - 1e-6)) / 2e-6
    variance = np.cov(scores, aweights=[will_die(THETA), 1 - will_die(THETA)], ddof=0)
    assert evaluate(formula, MIXTURE) == approx(variance)


def em_rate(formula):
    def weights(p):
        return np.r_[1, 0, will_die(p, np.array([3, 14, 30]))]

    slope = (weights(THETA + 1e-6).mean() - weights(THETA - 1e-6).mean()) / 2e-6
    assert evaluate(formula, n=5, w=weights(THETA), theta=THETA) == approx(slope)


# When admissions grow at the rate 0.05, the time since admission is exponential with that rate.
OVER = rng.exponential(20, DIES.size) >= STAY
SHARES = {"theta": THETA, "q_1": OVER[DIES].mean(), "q_2": OVER[~DIES].mean()}


def share_resolved(formula):
    assert evaluate(formula, r=0.05, f_1=DYING.pdf) == simulated(OVER[DIES])


def deaths_over_cases(formula):
    assert evaluate(formula, SHARES) == simulated(DIES & OVER)


def deaths_over_resolved(formula):
    assert evaluate(formula, SHARES) == simulated(DIES[OVER])
