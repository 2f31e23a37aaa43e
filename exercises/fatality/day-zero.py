import numpy as np
import sympy as sp
from scipy import integrate, stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import F_1, S_1, S_2, c, f_1, mu, sigma, t, theta, z
from clinedu.symbolic import evaluate

VERSION = 1
k = sp.Symbol("k", positive=True, integer=True)
between = f.cumulative_incidence.subs(t, k + 1) - f.cumulative_incidence.subs(t, k)
mean = -f.truncated_mean.subs({mu: -mu, z: mu / sigma}, simultaneous=True)
DYING, RECOVERING = stats.lognorm(0.9, scale=np.exp(1.2)), stats.lognorm(0.5, scale=np.exp(2.5))
POINT = {"theta": 0.3, "k": 3, "c": 5.0, "F_1": DYING.cdf, "S_1": DYING.sf, "S_2": RECOVERING.sf}


def draw(rng):
    return {"centre": rng.integers(8, 18) / 10, "spread": rng.integers(8, 14) / 10}


def chance(low, high, share=0.3, law=DYING):
    return integrate.quad(lambda u: share * law.pdf(u), low, high)[0]


def question(centre, spread):
    known = {"mu": centre, "sigma": spread}
    return Question(
        title="Deaths on day 0, and other coarse data",
        lesson="05-em",
        statement=r"""
        A patient dies with probability $\theta$. Given outcome $j$ (1 for death, 2 for recovery), the time to it has density
        $f_j$, distribution function $F_j$ and survival function $S_j$. The records give only the number of *completed*
        days, so "day $k$" means that $k \le T < k + 1$.
        """,
        assume=f.ASSUME,
        parts=[
            Formula(
                "interval",
                r"What does a death on day $k \ge 1$ contribute to the likelihood, exactly?",
                answer=between,
                names=["L"],
                hints=["You have observed an interval, so you need a probability and not a density."],
                mistakes=[
                    Mistake(theta * f_1(k), "That is a fair approximation for large $k$, but it is not exact."),
                    Mistake(F_1(k + 1) - F_1(k), "The outcome was observed too."),
                ],
                solution="It is the rise in the cumulative incidence over that day.",
                verify=Independent(lambda: chance(3, 4), POINT),
            ),
            Formula(
                "unknown",
                "Another patient had left hospital by time $c$, but the record does not say how. What do they contribute?",
                answer=1 - f.censored,
                names=["L", "P(T <= c)", "P(T < c)"],
                hints=["It is the opposite of being censored at $c$."],
                mistakes=[
                    Mistake(f.censored, "That is for a patient who is still there."),
                    Mistake(1 - S_1(c) * S_2(c), "Add over the two outcomes, with their probabilities."),
                ],
                solution="Add the two cumulative incidences at $c$.",
                verify=Independent(lambda: chance(0, 5) + chance(0, 5, 0.7, RECOVERING), POINT),
            ),
            Formula(
                "mean",
                r"""
                Log time to death is $N(\mu, \sigma^2)$. For a death on day 0, the E-step needs $E[\log T \mid T < 1]$.
                Find it, in terms of $\mu$ and $\sigma$. You may use `phi`, `Phi` and `psi`.
                """,
                answer=mean,
                marks=2,
                names=["m", "E[log T | T < 1]", "E[Y | Y < 0]"],
                hints=["Log time is known to be below 0.", "Change its sign, and use the mean above a limit."],
                mistakes=[
                    Mistake(f.truncated_mean.subs(z, -mu / sigma), "That is the mean for a death *after* day 0.")
                ],
                solution=r"$-\log T$ has mean $-\mu$ and exceeds 0, which lies $\mu/\sigma$ standard deviations above that mean.",
                verify=Independent(
                    lambda mu, sigma: stats.norm(mu, sigma).expect(ub=0, conditional=True), {"mu": 1.2, "sigma": 0.9}
                ),
            ),
            Number(
                "hours",
                rf"With $\mu = {centre}$ and $\sigma = {spread}$, to how many hours does that mean log time correspond?",
                answer=24 * np.exp(evaluate(mean, known)),
                unit="hours",
                follow=lambda mean: 24 * np.exp(mean.at(known)),
                hints=["Exponentiate to get days."],
                solution=f"The mean log time is {evaluate(mean, known):.4f}.",
                verify=Independent(lambda: 24 * np.exp(stats.norm(centre, spread).expect(ub=0, conditional=True))),
            ),
            Choice(
                "shortcut",
                "An analyst replaces each 0 by 0.0001 days, so that the lognormal density is defined. What is the main effect?",
                options=[
                    Option("None, since the change is tiny.", "It is tiny in days, but the model works with log days."),
                    Option(
                        r"$\hat\sigma$ becomes far too large.",
                        r"$\log 0.0001 = -9.2$ is a gross outlier, and its place was chosen arbitrarily.",
                        right=True,
                    ),
                    Option(
                        r"$\hat\mu$ becomes too large.",
                        "The new log times are very negative, so they pull the mean down.",
                    ),
                ],
                hints=["Take the log of the replacement."],
                solution="Using the probability of the interval needs no arbitrary number.",
            ),
        ],
    )
