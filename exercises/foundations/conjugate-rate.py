import numpy as np
import sympy as sp
from scipy import integrate, stats

from clinedu.exercises import Claim, Formula, Independent, Milestone, Mistake, Number, Question, ShowThat

VERSION = 1
theta, m = sp.symbols("theta m", positive=True)
POINT = {"a": 3.0, "b": 2.0, "d": 7, "m": 4.5}


def draw(rng):
    return {"deaths": rng.integers(9, 16), "expected": rng.integers(41, 69) / 10}


def joint(theta, a=3.0, b=2.0, d=7, m=4.5):
    return stats.gamma.pdf(theta, a, scale=1 / b) * stats.poisson.pmf(d, theta * m)


def posterior_mean(function, *numbers):
    weighted = integrate.quad(lambda theta: function(theta) * joint(theta, *numbers), 0, 30)[0]
    return weighted / integrate.quad(joint, 0, 30, numbers)[0]


def question(deaths, expected):
    return Question(
        title="A conjugate posterior for a hospital's death rate",
        lesson="07-uncertainty",
        statement=r"""
        Given its case mix, a hospital expects $m$ deaths after heart surgery. The number $d$ that it has is Poisson with mean
        $\theta m$. Across hospitals, $\theta$ is gamma with shape $a$ and rate $b$, so its density is proportional to
        $\theta^{a-1}e^{-b\theta}$ and its mean is $a/b$.
        """,
        assume=dict.fromkeys(["theta", "a", "b", "d", "m"], "positive"),
        model="known m\ntheta ~ Gamma(a, b)\nD ~ Poisson(theta m)\nobserve D",
        parts=[
            Formula(
                "posterior",
                r"Find the posterior density of $\theta$, up to a factor.",
                answer="theta^(a + d - 1) exp(-(b + m) theta)",
                marks=2,
                up_to="factor",
                parameters=["theta"],
                milestones=[
                    Milestone("theta^(a + d - 1)", "the power"),
                    Milestone("exp(-(b + m) theta)", "the exponential"),
                ],
                hints=[r"Multiply the prior by the likelihood, and keep what holds $\theta$."],
                mistakes=[
                    Mistake("theta^(a + d - 1) exp(-(b + 1) theta)", r"The count's mean is $\theta m$.", marks=1)
                ],
                solution="It is gamma again, with shape $a + d$ (one mark) and rate $b + m$ (one mark).",
                verify=Independent(lambda theta: joint(theta), {**POINT, "theta": 0.8}, {**POINT, "theta": 1.9}),
            ),
            ShowThat(
                "shrinkage",
                r"""
                Let $w = m/(b + m)$. Show that the weighted average $w\,d/m + (1 - w)\,a/b$ of the crude ratio and the prior
                mean is the posterior mean, $(a + d)/(b + m)$.
                """,
                start="w d/m + (1 - w) a/b",
                answer=["d/(b + m) + a/(b + m)", "(a + d)/(b + m)"],
                define={"w": "m/(b + m)"},
                marks=2,
                milestones=[Milestone("d/(b + m) + a/(b + m)", "simplifying each term")],
                hints=["Simplify $1 - w$ first."],
                solution="Since $1 - w = b/(b + m)$, the terms are $d/(b + m)$ and $a/(b + m)$ (one mark). Add them (one mark).",
                verify=Independent(lambda: posterior_mean(lambda theta: theta), POINT),
            ),
            Formula(
                "none",
                "Next year the hospital again expects $m$ deaths. Find the predictive probability that it has none.",
                answer="((b + m)/(b + 2 m))^(a + d)",
                marks=3,
                follow=lambda posterior: (
                    sp.Integral(posterior * sp.exp(-theta * m), (theta, 0, sp.oo))
                    / sp.Integral(posterior, (theta, 0, sp.oo))
                ),
                hints=[r"Average $e^{-\theta m}$ over the posterior."],
                mistakes=[
                    Mistake(
                        "exp(-m (a + d)/(b + m))", r"That treats $\theta$ as known to be its posterior mean.", marks=1
                    ),
                    Mistake("(b/(b + m))^a", "That averages over the prior, and ignores this year's deaths.", marks=2),
                ],
                solution=r"""
                Given $\theta$ it is $e^{-\theta m}$ (one mark). Its average is a ratio of two gamma integrals (one mark), with
                rates $b + 2m$ and $b + m$ (one mark).
                """,
                verify=Independent(lambda: posterior_mean(lambda theta: np.exp(-4.5 * theta)), POINT),
            ),
            Claim(
                "scatter",
                "Before any deaths are seen, what is the variance of the number $D$ that a random hospital will have?",
                answer="Var(D) = m a/b + m^2 a/b^2",
                marks=2,
                hints=[r"Condition on $\theta$, and use the law of total variance."],
                mistakes=[
                    Mistake("m a/b", "That is the Poisson part. The hospitals differ too.", marks=1),
                    Mistake("m^2 a/b^2", "That is the variance of the mean. The count varies about it.", marks=1),
                ],
                solution=r"It is the mean of the variance $\theta m$ (one mark), plus the variance of that mean (one mark).",
            ),
            Number(
                "spread",
                rf"With $a = 8$, $b = 8$, $d = {deaths}$ and $m = {expected}$, find the posterior standard deviation of $\theta$.",
                answer=np.sqrt(8 + deaths) / (8 + expected),
                marks=2,
                hints=["A gamma variance is the shape over the square of the rate."],
                mistakes=[Mistake((8 + deaths) / (8 + expected) ** 2, "That is the variance.", marks=1)],
                solution="The variance is $(a + d)/(b + m)^2$ (one mark). Take its square root (one mark).",
                verify=Independent(
                    lambda: np.sqrt(
                        posterior_mean(np.square, 8, 8, deaths, expected)
                        - posterior_mean(lambda theta: theta, 8, 8, deaths, expected) ** 2
                    )
                ),
            ),
        ],
    )
