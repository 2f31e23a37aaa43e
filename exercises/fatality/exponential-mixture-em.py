import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu.exercises import Formula, Function, Independent, Mistake, Question, Working
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import S_1, S_2, c, i, m, n, rate, total, w

VERSION = 1
rate_1, rate_2 = sp.symbols("lambda_1 lambda_2", positive=True)
weight = f.death_given_censored.subs({S_1(c): sp.exp(-rate_1 * c), S_2(c): sp.exp(-rate_2 * c)})
expected = total(w[i] * (sp.log(rate) - rate * m[i]))
POINT = {"theta": 0.3, "lambda_1": 0.2, "lambda_2": 0.05, "c": 6.0}
W, M = np.array([1, 0.4, 0.7, 0]), np.array([3.0, 11.0, 9.0, 20.0])
E_STEP = {"n": 4, "w": W, "m": M}


def expectation(lambda_):
    return W @ stats.expon.logpdf(M, scale=1 / lambda_)


def em_step(time, outcome, theta, rate_1, rate_2):
    censored = outcome == 0
    log_odds = np.log(theta / (1 - theta)) + (rate_2 - rate_1) * time
    w = np.where(censored, 1 / (1 + np.exp(-log_odds)), outcome == 1)
    new_1 = w.sum() / (w @ (time + censored / rate_1))
    new_2 = (1 - w).sum() / ((1 - w) @ (time + censored / rate_2))
    return w.mean(), new_1, new_2


def no_extra_time(time, outcome, theta, rate_1, rate_2):
    log_odds = np.log(theta / (1 - theta)) + (rate_2 - rate_1) * time
    w = np.where(outcome == 0, 1 / (1 + np.exp(-log_odds)), outcome == 1)
    return w.mean(), w.sum() / (w @ time), (1 - w).sum() / ((1 - w) @ time)


def by_quadrature(time, outcome, theta, rate_1, rate_2):
    """Each outcome's expected count and expected total time, patient by patient."""
    totals = np.zeros((2, 2))
    for t, code in zip(time, outcome, strict=True):
        if code:
            totals[code - 1] += 1, t
            continue
        pairs = ((theta, rate_1), (1 - theta, rate_2))
        tails = np.array(
            [
                [integrate.quad(lambda u, p=p, r=r, k=k: u**k * p * r * np.exp(-r * u), t, np.inf)[0] for k in (0, 1)]
                for p, r in pairs
            ]
        )
        totals += tails / tails[:, 0].sum()
    return totals[0, 0] / len(time), *(totals[:, 0] / totals[:, 1])


def inputs(rng, size):
    outcome = np.r_[1, 2, rng.integers(0, 3, size - 1), 0]
    return rng.integers(1, 20, size + 2).astype(float), outcome, rng.integers(2, 8) / 10, 0.2, 0.1


def question():
    return Question(
        title="EM when the times are exponential",
        level="exam",
        lesson="05-em",
        statement=r"""
        A patient dies with probability $\theta$, and otherwise recovers. Given outcome $j$, the time $T$ to it is
        exponential with rate $\lambda_j$, where $j = 1$ is death. Some patients are censored. Derive the EM algorithm
        that treats their outcome and their time as missing.
        """,
        assume={"theta": "probability", "w_i": "probability", "m_i": "positive"},
        parts=[
            Formula(
                "weight",
                "A patient is censored at $c$. Find the probability that they will die.",
                answer=weight,
                marks=2,
                names=["w", "w_1", "P(I = 1 | T > c)"],
                hints=["Use Bayes' rule, with the evidence $T > c$."],
                mistakes=[
                    Mistake(
                        f.death_given_censored.subs(
                            {S_1(c): rate_1 * sp.exp(-rate_1 * c), S_2(c): rate_2 * sp.exp(-rate_2 * c)}
                        ),
                        "You have used densities, but nothing happened at $c$.",
                    )
                ],
                solution=r"Each outcome's prior probability is multiplied by its survival function, $e^{-\lambda_j c}$.",
                verify=Independent(lambda: by_quadrature([6.0], [0], 0.3, 0.2, 0.05)[0], POINT),
            ),
            Formula(
                "time",
                r"Find that patient's expected time, given that they will die.",
                answer=c + 1 / rate_1,
                names=["m", "m_1", "E[T | T > c, I = 1]"],
                hints=["The exponential distribution has no memory."],
                mistakes=[Mistake(1 / rate_1, "That is the time still to come. Add the time already spent.")],
                solution="The time still to come is exponential with the same rate.",
                verify=Independent(lambda: stats.expon(scale=5).expect(lb=6, conditional=True), POINT),
            ),
            Formula(
                "expected",
                r"""
                For one outcome, with rate $\lambda$, patient $i$ has weight $w_i$ and expected time $m_i$. Write the terms of the
                expected complete-data log-likelihood that involve $\lambda$. Type a sum as `sum(w_i)`.
                """,
                answer=expected,
                marks=2,
                names=["Q"],
                up_to="constant",
                parameters=["lambda"],
                hints=[
                    r"With nothing missing, each patient with this outcome adds $\log\lambda - \lambda T_i$.",
                    "That is linear in the missing time.",
                ],
                mistakes=[
                    Mistake(
                        n * sp.log(rate) - rate * total(w[i] * m[i]),
                        "Both terms apply only if the patient has this outcome.",
                    )
                ],
                solution="The log-likelihood is linear in $T_i$, so unlike the lognormal case no second moment is needed.",
                verify=Independent(expectation, {**E_STEP, "lambda": 0.1}, {**E_STEP, "lambda": 0.3}),
            ),
            Working(
                "update",
                r"Set its derivative to zero, and solve for the new $\lambda$.",
                start=sp.Eq(sp.Derivative(expected, rate), 0),
                answer=[sp.Eq(total(w[i]) / rate - total(w[i] * m[i]), 0), sp.Eq(rate, 1 / f.mu_update)],
                unknown=rate,
                marks=2,
                follow=lambda expected: sp.Eq(sp.Derivative(expected, rate), 0),
                hints=["It has the form of the censored exponential in lesson 1."],
                solution="The update is expected events over expected time.",
                verify=Independent(
                    lambda: (
                        optimize.minimize_scalar(
                            lambda x: -expectation(x), bounds=(0.01, 1), options={"xatol": 1e-10}
                        ).x
                    ),
                    E_STEP,
                ),
            ),
            Function(
                "code",
                r"""
                Code one whole iteration. `time` and `outcome` are arrays, with 0 for censored, 1 for death and 2 for
                recovery. Return the new $(\theta, \lambda_1, \lambda_2)$.
                """,
                answer=em_step,
                marks=3,
                inputs=inputs,
                edges=[(np.array([2.0, 5.0, 9.0]), np.array([1, 2, 2]), 0.5, 0.2, 0.1)],
                hints=[
                    "Start with an array of weights, which are 1 or 0 where the outcome was seen.",
                    "Only a censored patient's time needs extending.",
                ],
                mistakes=[
                    Mistake(no_extra_time, "Your weights are right, but a censored patient's time does not end at $c$.")
                ],
                solution="The weights for recovery are one minus those for death.",
                verify=Independent(by_quadrature, (np.array([2.0, 5, 9, 4]), np.array([1, 2, 0, 0]), 0.4, 0.2, 0.1)),
            ),
        ],
    )
