from itertools import product

import numpy as np
import sympy as sp
from scipy import optimize

from clinedu import raters
from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question

VERSION = 1
J, kappa = sp.symbols("J kappa", positive=True)
POINT = {"J": 0.6, "kappa": 0.3}
ANSWERS = list(product((0, 1), repeat=3))
shared = kappa + (1 - kappa) * J**2


def chances(skill, copies):
    """The probability of each pattern, by listing the class, the raters' own opinions and whether the second copies."""
    found = dict.fromkeys(ANSWERS, 0.0)
    for status, own, copied in product((0, 1), ANSWERS, (False, True)):
        chance = np.prod([(1 + skill) / 2 if y == status else (1 - skill) / 2 for y in own]) / 2
        found[own[0], own[0 if copied else 1], own[2]] += chance * (copies if copied else 1 - copies)
    return np.array(list(found.values()))


def fitted(skill, copies):
    """The skills that EM finds in a very large study."""
    counts = np.round(1e6 * chances(skill, copies))
    table = raters.fit(ANSWERS, counts=counts, starts=1).confusion
    return table[:, 1, 1] - table[:, 0, 1]


def draw(rng):
    return {"skill": rng.integers(50, 71), "bias": rng.integers(3, 8)}


def question(skill, bias):
    true, seen = skill / 100, (skill + 2 * bias) / 100
    needed = (seen**2 - true**2) / (1 - true**2)
    return Question(
        title="A rater who copies",
        level="standard",
        lesson="11-small-samples",
        statement=r"""
        The prevalence is $1/2$. Three raters each form an independent opinion, which is right with probability $(1 + J)/2$ in
        either class, so that each has skill (sensitivity less false-positive rate) $J > 0$. But for each patient, with
        probability $\kappa$, rater 2 reports rater 1's answer in place of his own. The answers $Y_k$ are 0 or 1. An analyst with
        a very large sample fits the two-class model that assumes conditional independence.
        """,
        assume={"J": "probability", "kappa": "probability"},
        parts=[
            Formula(
                "covariance",
                r"Find $\operatorname{Cov}(Y_1, Y_2)$.",
                answer=shared / 4,
                marks=2,
                names=["c_12", "Cov(Y_1, Y_2)"],
                hints=[r"Without copying it is $J^2/4$. What is it when he always copies?"],
                mistakes=[
                    Mistake(J**2 / 4, "Copying leaves his accuracy unchanged, but not his agreement with rater 1.")
                ],
                solution=r"The means are $1/2$ either way, so mix $\operatorname{Var} Y_1 = 1/4$ and $J^2/4$.",
                verify=Independent(
                    lambda: np.cov(np.transpose(ANSWERS), aweights=chances(0.6, 0.3), ddof=0)[0, 1], POINT
                ),
            ),
            Formula(
                "flattered",
                r"""
                By symmetry the fitted prevalence is $1/2$, and the fit matches each covariance to $\hat J_j \hat J_k / 4$.
                Find the skill $\hat J_1$ that it gives rater 1.
                """,
                answer=sp.sqrt(shared),
                marks=2,
                names=["Jhat_1", "J_1"],
                follow=lambda covariance: 2 * sp.sqrt(covariance),
                hints=["The covariances with rater 3 are untouched, and equal."],
                mistakes=[Mistake(shared, r"That is $\hat J_1 \hat J_2$.")],
                solution=r"Equal covariances with rater 3 make $\hat J_1 = \hat J_2$, so $\hat J_1^2$ is four times your covariance.",
                verify=Independent(lambda: fitted(0.6, 0.3)[0], POINT, rtol=1e-4),
            ),
            Formula(
                "wronged",
                r"Find the skill $\hat J_3$ that it gives the honest third rater.",
                answer=J**2 / sp.sqrt(shared),
                names=["Jhat_3", "J_3"],
                follow=lambda flattered: J**2 / flattered,
                hints=[r"$\operatorname{Cov}(Y_1, Y_3)$ is still $J^2/4$."],
                mistakes=[Mistake(J, "She is judged against a truth that now leans towards the other two.")],
                solution=r"$\hat J_1 \hat J_3 = J^2$, so she loses by the factor that they gain.",
                verify=Independent(lambda: fitted(0.6, 0.3)[2], POINT, rtol=1e-4),
            ),
            Number(
                "rate",
                rf"Take $J = {true}$. What $\kappa$ raises rater 1's estimated $V$, with split ties, by {bias / 100}?",
                answer=needed,
                marks=2,
                hints=["For a yes or a no, $V = (1 + J)/2$."],
                follow=lambda flattered: optimize.brentq(lambda k: flattered.at(J=true, kappa=k) - seen, 0, 1),
                solution=rf"It needs $\hat J_1 = {seen}$, and $\kappa = (\hat J_1^2 - J^2)/(1 - J^2)$.",
                verify=Independent(lambda: searched(true, bias / 100), rtol=1e-3),
            ),
            Choice(
                "detect",
                "Would comparing observed and expected agreement expose the copying?",
                options=[
                    Option("Yes, in a large enough sample.", "Count the parameters and the free cells."),
                    Option(
                        "Yes, because rater 2's accuracy has changed.", "It has not: he copies an equally good rater."
                    ),
                    Option(
                        "No, because the wrong model fits exactly.", "Seven parameters match seven cells.", right=True
                    ),
                ],
                hints=["You have just matched every covariance."],
                solution="The model reproduces all eight pattern probabilities. It takes a fourth rater to see the excess.",
            ),
        ],
    )


def searched(skill, bias):
    return optimize.brentq(lambda copies: (fitted(skill, copies)[0] - skill) / 2 - bias, 0, 0.8, xtol=1e-6)
