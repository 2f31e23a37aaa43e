from itertools import product

import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question

VERSION = 1
theta, s, f = sp.symbols("theta s f", positive=True)
m, x, i, n, C = sp.symbols("m x i n C", positive=True, integer=True)
q, xs, ms = sp.IndexedBase("q"), sp.IndexedBase("x"), sp.IndexedBase("m")
POINT = {"theta": 0.2, "s": 0.8, "f": 0.15, "m": 5, "x": 2}
Q, X, M = np.array([0.9, 0.2, 0.6]), np.array([3, 1, 2]), np.array([4, 6, 2])
sequence = theta * s**x * (1 - s) ** (m - x) + (1 - theta) * f**x * (1 - f) ** (m - x)
evidence = x * sp.log(s / f) + (m - x) * sp.log((1 - s) / (1 - f))


def total(term):
    return sp.Sum(term, (i, 1, n))


def listed(rate):
    return sum(stats.bernoulli.pmf(y, rate).prod() for y in product((0, 1), repeat=5) if sum(y) == 2)


def draw(rng):
    return {"percent": rng.choice([1, 2, 5, 10]), "readings": rng.integers(8, 14)}


def question(percent, readings):
    odds = percent / (100 - percent)
    boundary = (readings * np.log(0.85 / 0.2) - np.log(odds)) / np.log(0.8 * 0.85 / (0.15 * 0.2))
    counts = np.arange(readings + 1)
    return Question(
        title="One rater, many readings",
        level="standard",
        lesson="09-latent-classes",
        statement=r"""
        A laboratory runs one assay $m$ times on each patient, and gets $x$ positives. The prevalence is $\theta$. Given
        the patient's class the runs are independent, with sensitivity $s$ and false-positive rate $f$.
        """,
        assume={"theta": "probability", "s": "probability", "f": "probability", "q_i": "probability"},
        given=["x <= m"],
        parts=[
            Formula(
                "count",
                "Find the probability of exactly $x$ positives. Type a binomial coefficient as `binomial(m, x)`.",
                answer=sp.binomial(m, x) * sequence,
                names=["P(x)", "P(X = x)", "L"],
                hints=["What is the distribution of the count within each class?"],
                mistakes=[Mistake(sequence, "That is one particular order of the results. Count the orders.")],
                solution=r"It is a mixture of two binomial distributions, with weights $\theta$ and $1 - \theta$.",
                verify=Independent(lambda: 0.2 * listed(0.8) + 0.8 * listed(0.15), POINT),
            ),
            Formula(
                "log-odds",
                "Find the posterior log odds that the patient is ill.",
                answer=sp.log(theta / (1 - theta)) + evidence,
                marks=2,
                hints=["Posterior odds are prior odds times the likelihood ratio."],
                mistakes=[
                    Mistake(evidence, "That is the log likelihood ratio. Add the prior."),
                    Mistake(sp.log(theta / (1 - theta)) + x * sp.log(s / f), "Negative runs are evidence too."),
                ],
                solution="The binomial coefficient cancels. Each positive adds one fixed amount, and each negative another.",
                verify=Independent(lambda: np.log(0.2 * listed(0.8) / (0.8 * listed(0.15))), POINT),
            ),
            Number(
                "threshold",
                rf"""
                Take $\theta = {percent / 100}$, $s = 0.8$, $f = 0.15$ and $m = {readings}$. What is the least number of
                positives that makes illness more likely than not?
                """,
                answer=int(np.ceil(boundary)),
                hints=["The log odds are linear in $x$. Where do they cross zero?"],
                follow=lambda log_odds: sum(
                    log_odds.at(theta=percent / 100, s=0.8, f=0.15, m=readings, x=k) <= 0 for k in range(readings + 1)
                ),
                solution=f"They cross zero at $x = {boundary:.2f}$. Round up.",
                verify=Independent(
                    lambda: np.argmax(
                        odds * stats.binom.pmf(counts, readings, 0.8) > stats.binom.pmf(counts, readings, 0.15)
                    )
                ),
            ),
            Formula(
                "update",
                r"""
                Patient $i = 1, \dots, n$ has $x_i$ positives in $m_i$ runs, and the E-step gives probability $q_i$ of
                illness. Give the M-step's new $s$. Type a sum as `sum(q_i)`.
                """,
                answer=total(q[i] * xs[i]) / total(q[i] * ms[i]),
                marks=2,
                names=["s"],
                hints=[r"The terms in $s$ are $\sum_i q_i \{x_i \log s + (m_i - x_i)\log(1 - s)\}$."],
                mistakes=[
                    Mistake(
                        total(q[i] * xs[i] / ms[i]) / total(q[i]), "A patient with more runs should count for more."
                    ),
                    Mistake(total(q[i] * xs[i]) / total(q[i]), "That is positives per patient, which can exceed one."),
                ],
                solution="Divide the expected number of positive runs on ill patients by the expected number of runs on them.",
                verify=Independent(
                    lambda: optimize.minimize_scalar(lambda p: -Q @ stats.binom.logpmf(X, M, p), bounds=(0, 1)).x,
                    {"n": 3, "q": Q, "x": X, "m": M},
                    rtol=1e-4,
                ),
            ),
            Formula(
                "runs",
                """
                Now let there be $C$ classes, each with its own chance of a positive, and $m$ runs for everyone. What is
                the least $m$ for which the distribution of $x$ has as many free probabilities as the model has parameters?
                """,
                answer=2 * C - 1,
                names=["m"],
                hints=["The count takes $m + 1$ values, whose probabilities add to one."],
                mistakes=[Mistake(2 * C, "The prevalences add to one, so only $C - 1$ of them are free.")],
                solution="There are $m$ free probabilities, for $C$ rates and $C - 1$ prevalences. Two classes need three runs.",
                verify=Independent(lambda C: jacobian_rank(int(C)), {"C": 2}, {"C": 3}),
            ),
        ],
    )


def jacobian_rank(classes):
    """How many directions the distribution can move in, when there are plenty of runs."""
    rates, counts = np.linspace(0.2, 0.8, classes), np.arange(13)[:, None]
    laws = stats.binom.pmf(counts, 12, rates)
    return np.linalg.matrix_rank(np.hstack([laws[:, 1:] - laws[:, :1], laws * (counts - 12 * rates)]))
