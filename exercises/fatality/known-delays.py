import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Root, Written
from clinedu.fatality.formulas import n, theta

VERSION = 1
a, b, d_1, d_2 = sp.symbols("a b d_1 d_2", positive=True)
cells = (theta * a, (1 - theta) * b, 1 - theta * a - (1 - theta) * b)
loglik = d_1 * sp.log(theta) + d_2 * sp.log(1 - theta) + (n - d_1 - d_2) * sp.log(cells[2])
information = sum(cell.diff(theta) ** 2 / cell for cell in cells)
simple = theta * (1 - theta * a) / (n * a)
POINT = {"theta": 0.3, "a": 0.7, "b": 0.2, "n": 50, "d_1": 9, "d_2": 8}


def draw(rng):
    return {
        "fatality": rng.integers(25, 45) / 100,
        "dead": rng.integers(25, 40) / 100,
        "home": rng.integers(65, 85) / 100,
    }


def chances(theta, a, b):
    joint = np.array([theta, 1 - theta])[:, None] * [[a, 1 - a], [b, 1 - b]]
    return np.array([*joint[:, 0], joint[:, 1].sum()])


def curvature(theta, a, b):
    expected = [chances(theta, a, b) @ np.log(chances(theta + step, a, b)) for step in (-1e-4, 0, 1e-4)]
    return -np.diff(expected, 2).item() / 1e-8


def question(fatality, dead, home):
    values = {theta: fatality, a: dead, b: home}
    return Question(
        title="When the delays are known",
        level="exam",
        lesson="07-uncertainty",
        statement=r"""
        Each of $n$ patients dies with probability $\theta$, and otherwise recovers. All were admitted a fortnight ago. From earlier
        outbreaks it is known that a proportion $a$ of deaths, and a proportion $b$ of discharges, come within a fortnight. So far there
        have been $d_1$ deaths and $d_2$ discharges. Their times were not recorded.
        """,
        assume=dict.fromkeys(["theta", "a", "b"], "probability")
        | {"d_1": "positive_integer", "d_2": "positive_integer"},
        given=["d_1 + d_2 < n"],
        parts=[
            Formula(
                "loglik",
                r"Write down the log-likelihood of $\theta$, up to a constant.",
                answer=loglik,
                up_to="constant",
                parameters=["theta"],
                marks=3,
                names=["l", "ell", "l(theta)", "ell(theta)"],
                hints=["Each patient is in one of three states."],
                mistakes=[
                    Mistake(
                        d_1 * sp.log(theta) + d_2 * sp.log(1 - theta), "The patients still in hospital contribute too."
                    )
                ],
                solution=r"The counts are multinomial, with probabilities $\theta a$, $(1 - \theta)b$ and the remainder.",
                verify=Independent(
                    lambda theta: stats.multinomial.logpmf([9, 8, 33], 50, chances(theta, 0.7, 0.2)),
                    POINT,
                    POINT | {"theta": 0.6},
                ),
            ),
            Formula(
                "information",
                r"Find the expected information about $\theta$ from **one** patient.",
                answer=information,
                marks=3,
                names=["I", "i", "I(theta)", "i(theta)"],
                hints=["Differentiate twice, and replace each count by its expectation."],
                mistakes=[
                    Mistake(a / theta + b / (1 - theta), r"Unless $a = b$, still being in hospital is evidence too."),
                    Mistake(n * information, "That is for all $n$ patients."),
                ],
                solution=r"Minus the second derivative is $d_1/\theta^2 + d_2/(1 - \theta)^2 + (n - d_1 - d_2)(a - b)^2/\{1 - \theta a - (1 - \theta)b\}^2$. Take its expectation with $n = 1$.",
                verify=Independent(lambda: curvature(0.3, 0.7, 0.2), POINT, rtol=1e-5),
            ),
            Formula(
                "estimate",
                "For this part only, suppose that $a = b$. Find the maximum likelihood estimate.",
                answer=d_1 / (d_1 + d_2),
                marks=2,
                names=["theta"],
                hints=["What happens to the last term of the log-likelihood?"],
                mistakes=[Mistake(d_1 / (n * a), "That is unbiased, but it ignores the discharges.")],
                follow=lambda loglik: Root(loglik.where({b: a}).slope(theta), theta),
                solution=r"The last term is then free of $\theta$, and the other two are binomial.",
                verify=Independent(
                    lambda: (
                        optimize.minimize_scalar(lambda p: -np.log(chances(p, 0.4, 0.4)) @ [9, 8, 33], bounds=(0, 1)).x
                    ),
                    POINT,
                    rtol=1e-4,
                ),
            ),
            Formula(
                "variance",
                r"An agency counts deaths only, and reports $d_1/(na)$. Find the variance of this estimator, in terms of $\theta$, $a$ and $n$.",
                answer=simple,
                marks=2,
                hints=["What is the distribution of $d_1$?"],
                mistakes=[
                    Mistake(theta * (1 - theta) / (n * a), r"The binomial probability is $\theta a$, not $\theta$.")
                ],
                solution=r"$d_1$ is binomial, with variance $n\theta a(1 - \theta a)$. Divide by $(na)^2$.",
                verify=Independent(lambda: stats.binom.var(50, 0.21) / 35**2, POINT),
            ),
            Number(
                "efficiency",
                rf"""
                Take $\theta = {fatality}$, $a = {dead}$ and $b = {home}$. In large samples, what is the variance of the maximum likelihood
                estimator divided by that of the agency's?
                """,
                answer=(1 / (n * information * simple)).subs(values),
                marks=2,
                follow=lambda information, variance: (
                    1
                    / (
                        information.at(theta=fatality, a=dead, b=home, n=1)
                        * variance.at(theta=fatality, a=dead, b=home, n=1)
                    )
                ),
                hints=["The first variance is one over $n$ times the information."],
                mistakes=[
                    Mistake(
                        (n * information * simple).subs(values),
                        "That is upside down: maximum likelihood has the smaller variance.",
                    )
                ],
                solution=f"For one patient the information is {float(information.subs(values)):.4f} and the agency's variance is {float((n * simple).subs(values)):.4f}. Take one over their product.",
                verify=Independent(
                    lambda: dead**2 / (curvature(fatality, dead, home) * stats.bernoulli.var(fatality * dead)),
                    rtol=1e-5,
                ),
            ),
            Written(
                "unknown",
                r"Now suppose that $a$ and $b$ are unknown. Describe the profile likelihood of $\theta$, and say what it means for a new disease.",
                checklist=[
                    r"Notes that the data determine only $\theta a$ and $(1 - \theta)b$.",
                    r"Shows that the profile is flat for $d_1/n \le \theta \le 1 - d_2/n$, and falls outside that range.",
                    "Concludes that a narrower answer needs longer follow-up, or assumptions about the distributions of the times.",
                ],
                hints=[r"For which $\theta$ can you choose $a$ and $b$ to match the observed proportions exactly?"],
                solution=r"""
                The likelihood is greatest when $\theta a = d_1/n$ and $(1 - \theta)b = d_2/n$. These can be met with $a, b \le 1$ exactly when
                $d_1/n \le \theta \le 1 - d_2/n$. So the profile is flat there, and lower outside. More patients do not narrow that range. Only
                longer follow-up does, or a model for the times, whose tails then carry the answer.
                """,
            ),
        ],
    )
