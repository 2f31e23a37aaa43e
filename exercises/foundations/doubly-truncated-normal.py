import numpy as np
import sympy as sp
from scipy import stats

from clinedu.exercises import Formula, Independent, Mistake, Question, Table, Working
from clinedu.fatality.formulas import mu, sigma
from clinedu.symbolic import Phi, evaluate, phi

VERSION = 1
a, b, u = sp.symbols("a b u", real=True)
inside = Phi(b) - Phi(a)
first = phi(a) - phi(b)
second = inside + a * phi(a) - b * phi(b)
mean, variance = mu + sigma * first / inside, sigma**2 * (second / inside - (first / inside) ** 2)
POINT = {"mu": 135.0, "sigma": 15.0, "a": 0.3, "b": 1.7}


def draw(rng):
    return {"centre": rng.integers(125, 139), "spread": rng.integers(12, 21)}


def law(mu, sigma, a, b):
    return stats.truncnorm(a, b, mu, sigma)


def question(centre, spread):
    known = {"mu": centre, "sigma": spread, "a": (140 - centre) / spread, "b": (160 - centre) / spread}
    return Question(
        title="Blood pressure in a trial with two entry limits",
        lesson="02-truncated-normal",
        statement=r"""
        Systolic pressure in a population is $Y = \mu + \sigma U$, where $U$ is standard normal. A trial takes only those
        whose pressure lies between two limits, which in standard units means $a < U < b$. You may use `phi` and `Phi`.
        """,
        given=["a < b"],
        parts=[
            Formula(
                "eligible",
                "What proportion of the population is eligible?",
                answer=inside,
                names=["P", "P(a < U < b)"],
                hints=["It is the area between the limits."],
                mistakes=[Mistake(Phi(b - a), "A difference of areas is not the area up to the difference.")],
                solution="Take the area below $a$ from the area below $b$.",
                verify=Independent(lambda: stats.norm.expect(lambda x: 1, lb=0.3, ub=1.7), POINT),
            ),
            Working(
                "integral",
                r"Evaluate $\int_a^b u\,\phi(u)\,du$. Type an integral as `int_a^b u phi(u) du`, and a derivative as `phi'(u)`.",
                start=sp.Integral(u * phi(u), (u, a, b)),
                answer=["-int_a^b phi'(u) du", first],
                marks=2,
                hints=[r"Differentiate $\phi$."],
                mistakes=[Mistake(["-int_a^b phi'(u) du", -first], "The minus sign in front swaps the limits.")],
                solution=r"Since $\phi'(u) = -u\,\phi(u)$, the integrand is an exact derivative.",
                verify=Independent(lambda: stats.norm.expect(lb=0.3, ub=1.7), POINT),
            ),
            Formula(
                "mean",
                "Find the mean of $Y$ in the trial.",
                answer=mean,
                names=["m", "E[Y | a < U < b]", "E[Y]"],
                follow=lambda eligible, integral: mu + sigma * integral / eligible,
                hints=["The density in the trial is the population's, divided by the proportion eligible."],
                mistakes=[Mistake(mu + sigma * (a + b) / 2, "The density is not flat between the limits.")],
                solution=r"Divide the integral by the proportion eligible, then stretch by $\sigma$ and shift by $\mu$.",
                verify=Independent(lambda mu, sigma, a, b: law(mu, sigma, a, b).mean(), POINT),
            ),
            Formula(
                "variance",
                "Find the variance of $Y$ in the trial.",
                answer=variance,
                marks=3,
                names=["v", "Var[Y | a < U < b]", "Var[Y]"],
                hints=[r"Find $\int_a^b u^2\phi(u)\,du$ by parts.", "There is a boundary term at each end."],
                mistakes=[Mistake(sigma**2 * second / inside, "Subtract the square of the mean of $U$.")],
                solution=r"By parts, $\int_a^b u^2\phi(u)\,du = \Phi(b) - \Phi(a) + a\phi(a) - b\phi(b)$. As $b \to \infty$ we recover the lesson's result.",
                verify=Independent(lambda mu, sigma, a, b: law(mu, sigma, a, b).var(), POINT),
            ),
            Table(
                "values",
                rf"With $\mu = {centre}$, $\sigma = {spread}$ and limits of 140 and 160 mm Hg, give the trial's mean and standard deviation.",
                answer=[evaluate(mean, known), np.sqrt(evaluate(variance, known))],
                places=1,
                follow=lambda mean, variance: [mean.at(known), np.sqrt(variance.at(known))],
                hints=["Standardise the limits first."],
                mistakes=[
                    Mistake([evaluate(mean, known), evaluate(variance, known)], "Your second number is the variance.")
                ],
                solution=f"Here $a = {known['a']:.4f}$ and $b = {known['b']:.4f}$. The trial's spread says little about the population's.",
                verify=Independent(lambda: [law(**known).mean(), law(**known).std()]),
            ),
        ],
    )
