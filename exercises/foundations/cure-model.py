import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Written
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import S_1, S_2, c, rate, t, theta

VERSION = 1
# A cure model is the competing-risks mixture in which the second outcome never comes.
never = {S_1(c): sp.exp(-rate * c), S_2(c): 1}
survival, relapse = f.censored.subs(never), f.death_given_censored.subs(never)
hazard = -survival.diff(c) / survival
POINT = {"theta": 0.6, "lambda": 0.4, "c": 2.0}


def draw(rng):
    return {"susceptible": rng.integers(35, 70) / 100, "yearly": rng.integers(30, 70) / 100}


def well(theta, lambda_, c):
    return 1 - integrate.quad(lambda u: theta * stats.expon.pdf(u, scale=1 / lambda_), 0, c)[0]


def later(theta, lambda_, c):
    return 1 - well(theta, lambda_, np.inf) / well(theta, lambda_, c)


def question(susceptible, yearly):
    known = {theta: susceptible, rate: yearly}
    (years,) = sp.solve(sp.Eq(relapse.subs(sp.exp(-rate * c), t), sp.Rational(1, 20)), t)
    years = (-sp.log(years) / rate).subs(known)
    return Question(
        title="When can a patient be called cured?",
        level="exam",
        lesson="01-likelihood",
        statement=r"""
        After surgery for a cancer, a proportion $\theta$ of patients will relapse, at a time that is exponential with
        rate $\lambda$. The rest are cured and never relapse. No test can tell the two groups apart.
        """,
        assume={"theta": "probability"},
        parts=[
            Formula(
                "survival",
                "Find the probability that a patient is free of relapse at time $c$.",
                answer=survival,
                marks=2,
                names=["S", "P(T > c)"],
                hints=["There are two ways to be free of relapse.", "The cured have survival 1 at all times."],
                mistakes=[
                    Mistake(theta * sp.exp(-rate * c), "The cured are free of relapse too."),
                    Mistake(survival.subs(theta, 1 - theta), r"Here $\theta$ is the share who will relapse."),
                ],
                solution=r"Weight each group's survival by its share. The curve levels off at $1 - \theta$.",
                verify=Independent(well, POINT),
            ),
            Formula(
                "hazard",
                r"Find the hazard of relapse at time $c$ in the whole cohort, which is $-S'(c)/S(c)$.",
                answer=hazard,
                marks=2,
                names=["h"],
                follow=lambda survival: -sp.Derivative(survival, c) / survival,
                hints=["Differentiate your last answer."],
                mistakes=[Mistake(theta * rate, "That holds at time 0. Later, the survivors are a different mixture.")],
                solution="The hazard falls towards zero, although no one's own risk changes: those at risk are used up.",
                verify=Independent(lambda: np.log(well(0.6, 0.4, 2 - 1e-4) / well(0.6, 0.4, 2 + 1e-4)) / 2e-4, POINT),
            ),
            Formula(
                "posterior",
                "A patient is well at time $c$. Find the probability that they will relapse later.",
                answer=relapse,
                marks=2,
                names=["w", "P"],
                follow=lambda survival: theta * sp.exp(-rate * c) / survival,
                hints=["Use Bayes' rule.", "The denominator is your first answer."],
                mistakes=[
                    Mistake(1 - relapse, "That is the probability of being cured."),
                    Mistake(theta, "Time without relapse is evidence of cure."),
                ],
                solution=r"It is the chance of relapsing after $c$, over the chance of being well at $c$. It equals the hazard over $\lambda$.",
                verify=Independent(later, POINT),
            ),
            Number(
                "discharge",
                rf"Let $\theta = {susceptible}$ and $\lambda = {yearly}$ a year. After how many years does that probability fall to 5%?",
                answer=years,
                marks=2,
                unit="years",
                follow=lambda posterior: optimize.brentq(lambda x: posterior.at(known, c=x) - 0.05, 1e-9, 200),
                hints=["Work with the odds of relapse, which decay exponentially."],
                mistakes=[
                    Mistake(
                        np.log(20 * susceptible) / yearly,
                        "That is when 5% of the *original* cohort have yet to relapse. Condition on being well.",
                    )
                ],
                solution=r"The odds are $e^{-\lambda c}\,\theta/(1 - \theta)$. Set them to $1/19$, and solve for $c$.",
                verify=Independent(lambda: optimize.brentq(lambda x: later(susceptible, yearly, x) - 0.05, 0, 50)),
            ),
            Written(
                "follow-up",
                r"A study follows everyone for only three months. Why can it hardly estimate $\theta$, even with thousands of patients?",
                checklist=[
                    r"For small $t$ the chance of relapse is close to $\theta\lambda t$, so only the product is well determined.",
                    r"To separate $\theta$ from $\lambda$, follow-up must be long enough to show the curve levelling off.",
                ],
                hints=["Expand the survival function for small times."],
                solution="Few patients relapsing fast look just like many relapsing slowly, until the first group runs out.",
            ),
        ],
    )
