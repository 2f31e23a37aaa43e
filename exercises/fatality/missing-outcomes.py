import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question, Table
from clinedu.fatality.formulas import theta

VERSION = 1
alpha, beta = sp.symbols("alpha beta", positive=True)
unreported = theta * (1 - alpha) / (theta * (1 - alpha) + (1 - theta) * (1 - beta))
POINT = {"theta": 0.3, "alpha": 0.9, "beta": 0.6}


def draw(rng):
    return {"deaths": rng.integers(28, 40), "recoveries": rng.integers(55, 75), "unknown": rng.integers(45, 60)}


def table(theta, alpha, beta):
    """Rows are death and recovery. Columns are reported and not."""
    return np.diag([theta, 1 - theta]) @ [[alpha, 1 - alpha], [beta, 1 - beta]]


def question(deaths, recoveries, unknown):
    cases = deaths + recoveries + unknown

    def matched():
        def gap(x):
            return cases * table(x[0], 0.9, x[1])[:, 0] - [deaths, recoveries]

        return optimize.fsolve(gap, [0.3, 0.5])[0]

    def odds_ratio(hidden):
        return hidden / (unknown - hidden) / (deaths / recoveries)

    return Question(
        title="Outcomes that were never reported",
        lesson="08-outbreak",
        statement=rf"""
        An outbreak ended long ago, and every stay is over. Each patient died with probability $\theta$. A death was reported with probability
        $\alpha$, and a recovery with probability $\beta$. The line list shows {deaths} deaths, {recoveries} recoveries, and {unknown} patients with no outcome.
        """,
        assume=dict.fromkeys(["theta", "alpha", "beta"], "probability"),
        parts=[
            Formula(
                "hidden",
                r"In terms of $\theta$, $\alpha$ and $\beta$, find the probability that a patient with no recorded outcome died.",
                answer=unreported,
                marks=2,
                hints=["Use Bayes' rule."],
                mistakes=[
                    Mistake(theta, r"That holds only if $\alpha = \beta$."),
                    Mistake(theta * (1 - alpha), "Divide by the probability of having no recorded outcome."),
                ],
                solution="An outcome is missing after an unreported death or an unreported recovery. Take the first one's share.",
                verify=Independent(lambda: table(**POINT)[0, 1] / table(**POINT)[:, 1].sum(), POINT),
            ),
            Table(
                "bounds",
                "With no assumption about reporting, give the least and the greatest proportion of these patients who can have died.",
                answer=[deaths / cases, 1 - recoveries / cases],
                hints=["Give all the unknown patients one outcome, and then the other."],
                mistakes=[
                    Mistake(
                        [deaths / cases, deaths / (deaths + recoveries)],
                        "The unknown patients might have died more often than the rest.",
                    )
                ],
                solution=f"Between {deaths} and {deaths + unknown} of the {cases} died.",
                verify=Independent(lambda: np.quantile((deaths + np.arange(unknown + 1)) / cases, [0, 1])),
            ),
            Number(
                "audit",
                r"An audit of death certificates shows that $\alpha = 0.9$. Nothing is known of $\beta$. Estimate $\theta$.",
                answer=deaths / (0.9 * cases),
                marks=2,
                hints=["What proportion of all patients do you expect to be reported dead?"],
                mistakes=[Mistake(deaths / (0.9 * (deaths + recoveries)), "The denominator must count every patient.")],
                solution=rf"The chance of a reported death is $\theta\alpha$, which is estimated by ${deaths}/{cases}$.",
                verify=Independent(matched),
            ),
            Number(
                "sensitivity",
                r"Suppose instead that the odds of death among the unknown patients are a quarter of the odds among the rest. Estimate $\theta$.",
                answer=(deaths + unknown * deaths / (deaths + 4 * recoveries)) / cases,
                marks=2,
                hints=["Turn the odds into a probability, and find the expected number of hidden deaths."],
                mistakes=[
                    Mistake(
                        (deaths + unknown * deaths / (deaths + recoveries) / 4) / cases,
                        "It is the odds that are quartered, and not the probability.",
                    )
                ],
                solution=rf"The odds are ${deaths}/{4 * recoveries}$, so the probability is ${deaths}/{deaths + 4 * recoveries}$. Add that share of the {unknown} to the deaths, and divide by {cases}.",
                verify=Independent(
                    lambda: (deaths + optimize.brentq(lambda x: odds_ratio(x) - 0.25, 0, unknown - 1)) / cases
                ),
            ),
            Choice(
                "censor",
                "Someone fits the mixture to this list, with the unknown patients censored at today's date. What is wrong with that?",
                options=[
                    Option(
                        "Nothing, since the likelihood allows for censoring.",
                        "It allows for stays that are really still going on.",
                    ),
                    Option(
                        "The estimate is sound, but its interval is too narrow.", "The estimate itself can be far out."
                    ),
                    Option(
                        "It asserts that their stays lasted until today, which is false.",
                        "One outcome must then be given a very long tail, and takes nearly all of these patients.",
                        right=True,
                    ),
                ],
                hints=["What exactly does a censored patient's contribution say?"],
                solution="Censoring at $c$ says that $T > c$. These stays ended, at unknown times. Trace the patients, or report the bounds and a sensitivity analysis.",
            ),
        ],
    )
