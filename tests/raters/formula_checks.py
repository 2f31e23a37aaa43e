"""An independent check of each formula, by enumeration, an optimiser or quadrature, and the code held to it."""

from itertools import permutations, product

import numpy as np
from pytest import approx
from scipy import integrate, optimize, stats

from clinedu import raters
from clinedu.symbolic import evaluate

P, TABLE = np.array([0.5, 0.3, 0.2]), np.array([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.05, 0.25, 0.7]])
PATIENT = {"C": 3, "p": P, "g": TABLE[:, 0] * TABLE[:, 1] * TABLE[:, 2]}
THETA, S, F = 0.3, [0.9, 0.7, 0.8], [0.15, 0.25, 0.05]
PAIR = {"theta": THETA, "s_1": S[0], "s_2": S[1], "f_1": F[0], "f_2": F[1]}
BINARY = ([1 - THETA, THETA], [[[1 - f, f], [1 - s, s]] for s, f in zip(S, F, strict=True)])
Q, Y = np.array([0.9, 0.4, 0.7, 0.1]), np.array([1, 0, 1, 1])
ROWS = {"M": 3, "a": TABLE[0], "b": TABLE[1], "c": TABLE[2]}

OUTCOMES = np.array(list(product((0, 1), repeat=3)))
CHANCES = sum(w * stats.bernoulli(rate).pmf(OUTCOMES).prod(axis=1) for w, rate in ((THETA, S), (1 - THETA, F)))
FITTED = raters.m_step(Y[:, None], np.column_stack([1 - Q, Q]))


def mixture(formula):
    assert evaluate(formula, PATIENT) == approx(np.exp(raters.loglik([[0, 1, 2]], (P, [TABLE] * 3))))
    assert evaluate(formula, PATIENT) == approx(np.einsum("d,di,dj,dk->ijk", P, TABLE, TABLE, TABLE)[0, 1, 2])


def posterior(formula):
    formula = formula.subs(raters.formulas.d, 2)
    joint = np.einsum("d,di,dj,dk->dijk", P, TABLE, TABLE, TABLE)[:, 0, 1, 2]
    assert evaluate(formula, PATIENT) == approx(joint[1] / joint.sum())
    assert evaluate(formula, PATIENT) == approx(raters.e_step([[0, 1, 2]], (P, [TABLE] * 3))[0, 1])


def binary_pattern(formula):
    assert [evaluate(formula, theta=THETA, K=3, s=S, f=F, y=y) for y in OUTCOMES.tolist()] == approx(CHANCES)
    assert np.exp([raters.loglik([y], BINARY, grades=[0, 1]) for y in OUTCOMES]) == approx(CHANCES)


def covariance(formula):
    assert evaluate(formula, PAIR) == approx(np.cov(OUTCOMES.T, aweights=CHANCES, ddof=0)[0, 1])


def agreement(formula):
    assert evaluate(formula, PAIR) == approx(CHANCES[OUTCOMES[:, 0] == OUTCOMES[:, 1]].sum())


def best(successes, failures):
    return optimize.minimize_scalar(lambda x: -successes * np.log(x) - failures * np.log1p(-x), bounds=(0, 1)).x


def prevalence_update(formula):
    assert evaluate(formula, n=4, q=Q) == approx(best(Q.sum(), (1 - Q).sum()), rel=1e-4)
    assert evaluate(formula, n=4, q=Q) == approx(FITTED.prevalence[1])


def confusion_update(formula):
    assert evaluate(formula, n=4, q=Q, y=Y.tolist()) == approx(best(Q @ Y, Q @ (1 - Y)), rel=1e-4)
    assert evaluate(formula, n=4, q=Q, y=Y.tolist()) == approx(FITTED.confusion[0, 1, 1])


def free_parameters(formula):
    fit = raters.fit(raters.simulate(100), 3, starts=1)
    assert evaluate(formula, C=3, K=5, M=4) == fit.prevalence[1:].size + fit.confusion[..., 1:].size == fit.n_parameters


def in_order(rows, tie_breaks):
    """The chance that grades are in order once each is nudged by a tie-break drawn from these."""
    return sum(
        np.prod(rows[range(len(rows)), grades]) * np.mean([(np.diff(np.add(grades, t)) > 0).all() for t in tie_breaks])
        for grades in product(range(rows.shape[1]), repeat=len(rows))
    )


def accuracy(formula, classes, ties, tie_breaks):
    assert evaluate(formula, ROWS) == approx(in_order(TABLE[:classes], tie_breaks))
    assert evaluate(formula, ROWS) == approx(raters.overall_accuracy(TABLE[:classes], ties))


def auc_strict(formula):
    accuracy(formula, 2, "strict", [(0.1, 0)])


def auc_weak(formula):
    accuracy(formula, 2, "weak", [(0, 0.1)])


def auc_split(formula):
    accuracy(formula, 2, "split", list(permutations((0, 0.1))))


def volume_split(formula):
    accuracy(formula, 3, "split", list(permutations((0, 0.1, 0.2))))


def chance(formula):
    assert evaluate(formula, C=4) == approx(in_order(TABLE[[0] * 4], list(permutations((0, 0.1, 0.2, 0.3)))))


def binormal_auc(formula):
    assert evaluate(formula, mu=1.3) == approx(stats.norm(1.3).expect(stats.norm.cdf))


def marginal_probit(formula):
    mean = integrate.quad(lambda r: stats.norm.cdf(0.4 + 1.5 * r) * stats.norm.pdf(r, 0, 0.5), -6, 6)[0]
    assert evaluate(formula, alpha=0.4, beta=1.5) == approx(mean)
