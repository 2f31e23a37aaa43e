"""An independent numerical check of each formula: scipy's distributions, quadrature and root finding."""

import numpy as np
from pytest import approx
from scipy import integrate, optimize, stats

from clinedu.symbolic import evaluate

SKEWED, LOGISTIC = stats.gumbel_l(), stats.logistic()
ETA, L, U, C, X = 0.4, -0.9, 1.3, 0.6, 1.7
ANY = {"F": SKEWED.cdf, "f": SKEWED.pdf, "eta": ETA, "L": L, "U": U, "C": C, "x": X}
LOGIT = {"F": LOGISTIC.cdf, "a": L - ETA, "b": U - ETA, "x": X}
COSTS = {"L": L, "U": U, "C": C, "c": 2.0, "C_1": 11.0, "C_2": 7.0}


def mass(law, low, high, eta=ETA):
    return integrate.quad(law.pdf, max(low - eta, -50), min(high - eta, 50), epsabs=1e-13)[0]


def derivatives(law, low, high, h=2e-4):
    """The first two derivatives of the log-probability in a coefficient, by differences."""
    down, here, up = (np.log(law.cdf(high - eta) - law.cdf(low - eta)) for eta in ETA + X * h * np.array([-1, 0, 1]))
    return (up - down) / (2 * h), (up - 2 * here + down) / h**2


def agrees(values, truth):
    def check(formula):
        assert evaluate(formula, values) == approx(truth, rel=1e-5)

    return check


def crossing(gap):
    return optimize.brentq(gap, -20, 20)


BANDS = [(-np.inf, L), (L, U), (U, np.inf)]
chance_zero, chance_on, chance_one = (agrees(ANY, mass(SKEWED, *band)) for band in BANDS)
score_zero, score_on, score_one = (agrees(ANY, derivatives(SKEWED, *band)[0]) for band in BANDS)
two_stage_loglik = agrees(
    ANY | {"eta_1": ETA, "eta_2": 1.5}, np.log(mass(SKEWED, L, U) * mass(SKEWED, -np.inf, C, 1.5))
)
logistic_cdf = agrees({"t": 0.7}, LOGISTIC.cdf(0.7))
logistic_interval = agrees(LOGIT, mass(LOGISTIC, L, U))
logistic_score = agrees(LOGIT, derivatives(LOGISTIC, L, U)[0])
logistic_information = agrees(LOGIT, -derivatives(LOGISTIC, L, U)[1])
CHANCES = [mass(LOGISTIC, *band) for band in BANDS]
stage_information = agrees(
    dict(zip(["p_0", "p_h", "p_1"], CHANCES, strict=True)),
    np.dot(CHANCES, [(derivatives(LOGISTIC, *band)[0] / X) ** 2 for band in BANDS]),
)
costed_lower = agrees(COSTS, crossing(lambda eta: 11 * LOGISTIC.sf(L - eta) - 2))
costed_upper = agrees(COSTS, crossing(lambda eta: 7 * LOGISTIC.cdf(U - eta) - 2))
costed_final = agrees(COSTS, crossing(lambda eta: 11 * LOGISTIC.sf(C - eta) - 7 * LOGISTIC.cdf(C - eta)))
