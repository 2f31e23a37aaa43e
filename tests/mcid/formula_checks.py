"""An independent numerical check of each formula: scipy's optimisers and distributions, and the library's own code."""

from itertools import product

import numpy as np
from pytest import approx
from scipy import optimize, special, stats

from clinedu.mcid import losses
from clinedu.symbolic import evaluate

GROUPS = {"p": 0.7, "mu_0": 1.5, "mu_1": 9.0, "sigma": 4.0}
LINE = {"C": -0.8, "B": 0.3, "p": 0.7}
X, Y, Z = np.array([0.3, -1.2, 0.8, 0.1]), np.array([1.0, -1, -1, 1]), np.array([0.5, -0.7, 1.1, -1.4])
T, TAU = np.array([0, 0, 1.0, 0]), np.array([0.2, 0.35, 0.9, 0.05])  # they meet the equality constraint
STEP = {"n": 4, "x": X, "y": Y, "z": Z, "t": T, "tau": TAU, "lambda": 0.6, "delta": 0.8}


def agrees(values, truth):
    def check(formula):
        assert evaluate(formula, values) == approx(truth, rel=1e-5)

    return check


def follows(loss):
    def check(formula):
        for u in (-1.3, -0.2, 0.1, 0.6, 1.7):
            assert evaluate(formula, u=u, delta=0.8) == approx(loss(u, 0.8))

    return check


def error(c):
    return 0.7 * stats.norm(9, 4).cdf(c) + 0.3 * stats.norm(1.5, 4).sf(c)


def lagrangian(beta, alpha=0.37):
    """Appendix A's, with the slack's terms cancelled."""
    c = alpha + beta * Z
    return np.mean(-T * Y * c / 0.8 + TAU * (1 - Y * (X - c) / 0.8)) + 0.3 * beta**2


normal_error = agrees(GROUPS | {"c": 3.0}, error(3))
normal_mcid = agrees(GROUPS, optimize.minimize_scalar(error, (0, 5), tol=1e-12).x)
logistic_mcid = agrees(LINE, optimize.brentq(lambda x: special.expit(0.3 * x - 0.8) - 0.5, -50, 50))
predictive_mcid = agrees(LINE, optimize.brentq(lambda x: special.expit(0.3 * x - 0.8) - 0.7, -50, 50))
hinge, excess, ramp, centred_ramp = map(follows, [losses.hinge, losses.excess, losses.ramp, losses.centred_ramp])
LEAST = optimize.minimize_scalar(lagrangian, tol=1e-12)
dual_slope, dual_objective = agrees(STEP, LEAST.x), agrees(STEP, LEAST.fun)
wilson_low, wilson_high = (
    agrees({"p": 0.28, "n": 25, "kappa": stats.norm.ppf(0.975)}, end)
    for end in stats.binomtest(7, 25).proportion_ci(method="wilson")
)
left_out = agrees({"n": 5}, np.mean([0 not in drawn for drawn in product(range(5), repeat=5)]))
