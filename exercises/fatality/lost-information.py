import numpy as np
import sympy as sp
from scipy import stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question
from clinedu.fatality.formulas import T, d, n

VERSION = 1
mu = sp.Symbol("mu", positive=True)
update = (T + (n - d) * mu) / n
TIMES, ENDED = np.array([2.0, 3.0, 5.0, 6.0, 8.0]), np.array([1, 0, 1, 0, 0], dtype=bool)
POINT = {"T": 24, "n": 5, "d": 2, "mu": 9.0}


def draw(rng):
    return {"ended": rng.integers(11, 24), "first": rng.integers(400, 480), "ratio": rng.integers(78, 90)}


def step(mean):
    law = stats.expon(scale=mean)
    return np.where(ENDED, TIMES, [law.expect(lb=c, conditional=True) for c in TIMES]).mean()


def score_variance():
    """Sum, over the censored, the variance of a differenced score."""

    def score(time):
        return (stats.expon.logpdf(time, scale=9.0001) - stats.expon.logpdf(time, scale=8.9999)) / 2e-4

    def mean(function, c):
        nodes, weights = np.polynomial.legendre.leggauss(60)
        time = c + 200 * (nodes + 1)
        return np.average(function(time), weights=weights * stats.expon.pdf(time, scale=9))

    return sum(mean(lambda time: score(time) ** 2, c) - mean(score, c) ** 2 for c in TIMES[~ENDED])


def question(ended, first, ratio):
    rate, gaps = ratio / 100, np.array([0, 0.01, 0.01 + ratio / 10_000])
    iterates = first / 1000 - gaps

    def iterations():
        error, count = 1.0, 0
        while error >= 0.001:
            error, count = error * (100 - ended) / 100, count + 1
        return count

    needed = int(np.ceil(np.log(0.001) / np.log(1 - ended / 100)))
    return Question(
        title="What slow convergence tells you",
        lesson="07-uncertainty",
        statement=r"""
        Stays are exponential with **mean** $\mu$. Of $n$ stays, $d$ have ended and the rest are censored. The total time
        observed is $T$. Treat the unfinished parts of the stays as missing data.
        """,
        given=["d < n"],
        parts=[
            Formula(
                "update",
                r"Find the new mean after one EM step from $\mu$.",
                answer=update,
                names=["mu", "mu_new", "M(mu)"],
                marks=2,
                hints=["An exponential time has no memory: what is the expected remainder of a censored stay?"],
                mistakes=[Mistake(T / d, "That is where EM ends. Take one step only.")],
                solution=r"Each of the $n - d$ censored stays is expected to last another $\mu$. The M-step averages the $n$ completed times.",
                verify=Independent(lambda: step(9.0), POINT),
            ),
            Formula(
                "missing",
                r"Find the missing information about $\mu$: the variance of the complete-data score, given what was observed.",
                answer=(n - d) / mu**2,
                marks=2,
                hints=[r"The complete-data score is $-n/\mu + \sum_i T_i/\mu^2$.", "Only the remainders are random."],
                mistakes=[
                    Mistake(
                        (n - d) * mu**2,
                        "That is the variance of the total time. The score divides that total by $\\mu^2$.",
                    ),
                    Mistake(d / mu**2, "That is the information that remains, at the maximum."),
                ],
                solution=r"Each remainder has variance $\mu^2$, and enters the score divided by $\mu^2$.",
                verify=Independent(score_variance, POINT, rtol=1e-5),
            ),
            Formula(
                "rate",
                "By what factor does each step multiply the distance from the maximum likelihood estimate?",
                answer=update.diff(mu),
                follow=lambda update: sp.Derivative(update, mu),
                hints=[r"Your update is linear in $\mu$."],
                mistakes=[Mistake(d / n, "That is the fraction of the distance that a step *covers*.")],
                solution=r"It is the slope of the update: the fraction censored. It is also the missing information over the complete, $n/\hat\mu^2$.",
                verify=Independent(lambda: (step(9.0) - 12) / (9.0 - 12), POINT),
            ),
            Number(
                "steps",
                f"With $n = 100$ and $d = {ended}$, what is the least number of steps that makes that distance a thousand times smaller?",
                answer=needed,
                hints=["Take logs, and round up."],
                mistakes=[Mistake(needed - 1, "Round up: that many steps fall just short.")],
                follow=lambda rate: np.ceil(np.log(0.001) / np.log(rate.at(n=100, d=ended))),
                solution=rf"We need ${1 - ended / 100:.2f}^k \le 0.001$, so $k \ge {np.log(0.001) / np.log(1 - ended / 100):.2f}$.",
                verify=Independent(iterations),
            ),
            Number(
                "limit",
                f"""
                In a different one-parameter model, three successive EM iterates near convergence are {iterates[0]:.4f}, {iterates[1]:.4f}
                and {iterates[2]:.4f}. Taking the rate to be constant, where will EM end?
                """,
                answer=iterates[0] - 0.01 / (1 - rate),
                marks=2,
                hints=["The steps form a geometric series."],
                mistakes=[Mistake(iterates[2], "The steps are small, but there are many still to come.")],
                solution=rf"The ratio of the steps is {rate}, so they add to $0.01/(1 - {rate})$. Subtract that from the first iterate.",
                verify=Independent(lambda: iterates[0] - sum(0.01 * rate**k for k in range(2000))),
            ),
            Number(
                "error",
                "In that model, the expected complete-data information gives a standard error of 0.02. What is the right standard error?",
                answer=0.02 / np.sqrt(1 - rate),
                marks=2,
                hints=["The rate is the fraction of the information that is missing."],
                mistakes=[Mistake(0.02 / (1 - rate), "That factor applies to the variance.")],
                solution=rf"The observed information is $1 - {rate}$ times the complete, so divide 0.02 by the square root of that.",
                verify=Independent(lambda: (2500 - 2500 * (gaps[2] - gaps[1]) / gaps[1]) ** -0.5),
            ),
        ],
    )
