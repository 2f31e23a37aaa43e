import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Root, Written
from clinedu.symbolic import Phi

VERSION = 1
mu, theta, x = sp.symbols("mu theta x", real=True)
sigma, r = sp.symbols("sigma r", positive=True)
mean, variance = mu + r * (x - mu), r * (1 - r) * sigma**2
(threshold,) = sp.solve(mean - theta, x)
POINT = {"mu": 14.0, "theta": 6.0, "sigma": 10.0, "r": 0.7, "x": 4.0}


def draw(rng):
    return {"gain": int(rng.integers(17, 25)), "reliability": int(rng.integers(52, 62)) / 100}


def posterior(x, mu, sigma, r):
    """Bayes' rule on a grid of true changes."""
    grid = np.arange(-80, 100, 0.002) + 0.001
    weights = stats.norm(mu, sigma * np.sqrt(r)).pdf(grid) * stats.norm(grid, sigma * np.sqrt(1 - r)).pdf(x)
    return grid, weights / weights.sum()


def chance(x, mu, theta, sigma, r):
    grid, weights = posterior(x, mu, sigma, r)
    return weights @ (grid > theta)


def even(mu, theta, sigma, r):
    return optimize.brentq(lambda x: chance(x, mu, theta, sigma, r) - 0.5, -40, 40, xtol=1e-7)


def question(gain, reliability):
    grid, weights = posterior(4, 14, 10, 0.7)
    values = {"mu": gain, "theta": 6, "sigma": 10, "r": reliability}
    return Question(
        title="A score with measurement error",
        level="exam",
        lesson="16-what-change-matters",
        statement=r"""
        A patient's true change $T$ is normal, and they say that they have improved exactly when $T > \theta$. We record
        $X = T + E$, where the error $E$ is normal with mean 0, and independent of $T$. The recorded change has mean $\mu$ and
        variance $\sigma^2$, and its reliability is $r = \operatorname{var} T/\operatorname{var} X$.
        """,
        assume={"r": "probability"},
        parts=[
            Formula(
                "mean",
                r"Find $E[T \mid X = x]$.",
                answer=mean,
                marks=2,
                hints=["$T$ and $X$ are jointly normal. What is their covariance?"],
                mistakes=[
                    Mistake(
                        mu + sp.sqrt(r) * (x - mu),
                        r"$\sqrt r$ is the correlation, and not the regression slope.",
                        marks=1,
                    )
                ],
                solution=r"The covariance is $r\sigma^2$ (one mark), so the slope of $T$ on $X$ is $r$ (one mark).",
                verify=Independent(lambda: weights @ grid, POINT),
            ),
            Formula(
                "chance",
                r"Find $P(\text{improved} \mid X = x)$, using the standard normal distribution function $\Phi$.",
                answer=Phi((mean - theta) / sp.sqrt(variance)),
                follow=lambda mean: Phi((mean - theta) / sp.sqrt(variance)),
                marks=3,
                hints=[r"The conditional variance is $\operatorname{var} T$ times one less the squared correlation."],
                mistakes=[
                    Mistake(
                        Phi((mean - theta) / (sigma * sp.sqrt(1 - r))),
                        "That is the variance of $X$ given $T$.",
                        marks=2,
                    )
                ],
                solution=r"The squared correlation is $r$ (one mark), so the conditional variance is $r(1 - r)\sigma^2$ (one mark). Standardise (one mark).",
                verify=Independent(chance, POINT),
            ),
            Formula(
                "mcid",
                "Find the MCID on the recorded score.",
                answer=threshold,
                names=["c", "MCID"],
                marks=2,
                hints=[r"$\Phi$ is one half at zero."],
                mistakes=[
                    Mistake(theta, "That is the threshold on the true change, which we do not see."),
                    Mistake(
                        mean.subs(x, theta),
                        r"That shrinks $\theta$ towards the mean. Solve for the $x$ that shrinks *to* $\theta$.",
                        marks=1,
                    ),
                ],
                follow=lambda mean: Root(mean - theta, x),
                solution=r"The chance is one half when the conditional mean is $\theta$ (one mark). Solve for $x$ (one mark).",
                verify=Independent(lambda: even(14, 6, 10, 0.7), POINT),
            ),
            Number(
                "value",
                rf"Evaluate it for $\theta = 6$, $\mu = {gain}$, $\sigma = 10$ and $r = {reliability}$.",
                answer=float(threshold.subs({theta: 6, mu: gain, r: reliability})),
                possible=(-np.inf, np.inf),
                follow=lambda mcid: mcid.at(**values),
                hints=["Do not be put off by its sign."],
                solution="The MCID is negative: a slightly worse score is still more likely to be error than a failed treatment.",
                verify=Independent(lambda: even(**values), atol=1e-5),
            ),
            Formula(
                "recover",
                r"Given the MCID $c$ on the recorded score, with $\mu$ and $r$, find $\theta$.",
                answer=mean.subs(x, sp.Symbol("c", real=True)),
                names=["theta"],
                marks=2,
                hints=["Invert your formula for the MCID."],
                mistakes=[
                    Mistake(
                        threshold.subs(theta, sp.Symbol("c", real=True)),
                        r"That goes from $\theta$ to $c$. Turn it round.",
                        marks=1,
                    )
                ],
                follow=lambda mcid: Root(mcid - sp.Symbol("c", real=True), theta),
                solution="The equation that defines $c$ is linear (one mark), and says: shrink $c$ towards the mean change by the reliability (one mark).",
                verify=Independent(lambda: 6.0, {"c": even(14, 6, 10, 0.7), "mu": 14.0, "r": 0.7}),
            ),
            Written(
                "compare",
                "Two trials use this score on similar patients. The one with the better treatment reports the smaller MCID. Comment.",
                checklist=[
                    r"The MCID has slope $1 - 1/r < 0$ in $\mu$, so this is expected even if $\theta$ is the same.",
                    r"The MCID equals $\theta$ only if the score has no error, or if exactly half improve.",
                    "Judging each trial by its own MCID flatters the better treatment. Use one threshold for both.",
                ],
                hints=[r"Differentiate the MCID with respect to $\mu$."],
                solution=r"""
                $c - \theta = (1 - 1/r)(\mu - \theta)$, so the MCID falls as the treatment improves (one mark), unless $r = 1$. It is $\theta$ when
                $\mu = \theta$, and half improve (one mark). The patients' standard has not changed, so responders should be counted
                against a common threshold, such as the recovered $\theta$ (one mark).
                """,
            ),
        ],
    )
