import numpy as np
import sympy as sp
from scipy import integrate, linalg

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import rate_1, rate_2, t

VERSION = 1
a, b = sp.symbols("a b", positive=True)
risk = sp.limit(f.constant_hazards_incidence, t, sp.oo)
ratio = sp.factor(risk.subs({rate_1: a * rate_1, rate_2: b * rate_2}) / risk)
density = sp.simplify(f.constant_hazards_incidence.diff(t))
POINT = {"lambda_1": 0.03, "lambda_2": 0.1, "a": 0.8, "b": 0.5, "t": 7.0}


def draw(rng):
    return {
        "death": rng.integers(15, 30) / 1000,
        "safer": rng.integers(75, 90) / 100,
        "slower": rng.integers(45, 60) / 100,
    }


def states(time, death=0.03, discharge=0.1):
    """The chances of being in hospital, dead and discharged."""
    return linalg.expm(time * np.array([[-death - discharge, death, discharge], [0, 0, 0], [0, 0, 0]]))[0]


def relative(death, safer, slower):
    return states(2000, safer * death, slower * 0.1)[1] / states(2000, death)[1]


def question(death, safer, slower):
    values = {"lambda_1": death, "lambda_2": 0.1, "a": safer, "b": slower}
    return Question(
        title="A drug that lowers the hazard and raises the risk",
        lesson="03-hazards",
        statement=r"""
        Without treatment, the cause-specific hazards of death and of discharge are constants, $\lambda_1$ and $\lambda_2$.
        A sedative multiplies the first by $a$ and the second by $b$.
        """,
        parts=[
            Formula(
                "ratio",
                "Find the probability of ever dying in hospital with the drug, divided by that probability without it.",
                answer=ratio,
                marks=2,
                hints=["Each probability is death's share of the total hazard."],
                mistakes=[Mistake(a, "That is the ratio of hazards. The risk depends on how long patients stay, too.")],
                solution=r"Divide $a\lambda_1/(a\lambda_1 + b\lambda_2)$ by $\lambda_1/(\lambda_1 + \lambda_2)$. The result exceeds 1 exactly when $a > b$.",
                verify=Independent(lambda: relative(0.03, 0.8, 0.5), POINT),
            ),
            Number(
                "value",
                rf"Evaluate it for $\lambda_1 = {death}$, $\lambda_2 = 0.1$, $a = {safer}$ and $b = {slower}$.",
                answer=ratio.subs({rate_1: death, rate_2: 0.1, a: safer, b: slower}),
                follow=lambda ratio: ratio.at(**values),
                hints=["Use your formula."],
                mistakes=[Mistake(safer / slower, "That is the ratio of the odds.")],
                solution="Each day in hospital is safer, but there are so many more of them that more patients die there.",
                verify=Independent(lambda: relative(death, safer, slower)),
            ),
            Formula(
                "stay",
                "Without the drug, find the mean time to death among the patients who die in hospital.",
                answer=sp.integrate(t * sp.simplify(density / risk), (t, 0, sp.oo)),
                marks=2,
                hints=["Differentiate the cumulative incidence, and scale the result so that it integrates to one."],
                mistakes=[
                    Mistake(
                        1 / rate_1,
                        "A slow death is usually forestalled by discharge, so the deaths that happen are quicker than that.",
                    )
                ],
                solution=r"Given death, the density is proportional to $e^{-(\lambda_1 + \lambda_2)t}$. It is the same given discharge: with constant hazards, the length of a stay says nothing about its outcome.",
                verify=Independent(
                    lambda: integrate.quad(lambda u: 1 - states(u)[1] / states(2000)[1], 0, 400)[0], POINT
                ),
            ),
            Formula(
                "subdistribution",
                r"""
                Let $C_1$ be the cumulative incidence of death. The *subdistribution hazard* is the function whose integral from 0
                to $t$ is $-\log\{1 - C_1(t)\}$. Find it at time $t$, without the drug, in terms of $\lambda_1$, $\lambda_2$ and $t$.
                """,
                answer=density / (1 - f.constant_hazards_incidence),
                marks=2,
                hints=[r"It is $C_1'(t)/\{1 - C_1(t)\}$."],
                mistakes=[
                    Mistake(
                        rate_1,
                        "That divides by the chance of being in hospital. Here the discharged stay in the denominator.",
                    ),
                    Mistake(density, "Divide by the chance of not having died in hospital."),
                ],
                solution=r"The numerator is $\lambda_1 e^{-(\lambda_1 + \lambda_2)t}$. The ratio starts at $\lambda_1$ and falls to 0, as the denominator fills with patients who have gone home.",
                verify=Independent(lambda: np.log((1 - states(6.9999)[1]) / (1 - states(7.0001)[1])) / 2e-4, POINT),
            ),
            Choice(
                "trial",
                "A large trial of this drug treats discharge as censoring, and compares the arms' Kaplan-Meier curves for death. With the values above, what will it show?",
                options=[
                    Option(
                        "The drug looks better, though more of its patients die in hospital.",
                        "The curves depend on the hazards of death alone, and $a < 1$.",
                        right=True,
                    ),
                    Option(
                        "The drug looks worse, since more of its patients die in hospital.",
                        "The cumulative incidences would show that, in the end. Kaplan-Meier ignores $b$.",
                    ),
                    Option("No difference, since both curves fall to zero.", "They do, but at different rates."),
                ],
                hints=["Which hazards does that curve depend on?"],
                solution=r"The curves estimate $e^{-a\lambda_1 t}$ and $e^{-\lambda_1 t}$. Report both hazards and the cumulative incidence, and follow patients after discharge if you can.",
            ),
        ],
    )
