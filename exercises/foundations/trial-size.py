import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, Root, ShowThat
from clinedu.symbolic import Phi

VERSION = 1
POINT = {"delta": 0.4, "p": 0.6, "a": 1.96, "b": 1.28}


def draw(rng):
    return {"ratio": rng.integers(62, 80) / 100, "surviving": rng.integers(55, 75) / 100}


def deaths_for(delta, p, a, b):
    def shortfall(d):
        error = np.sqrt(1 / (d * p) + 1 / (d * (1 - p)))
        return stats.norm(delta, error).sf(a * error) - stats.norm.cdf(b)

    return optimize.brentq(shortfall, 1, 1e5)


def question(ratio, surviving):
    deaths = 4 * (1.96 + 1.28) ** 2 / np.log(ratio) ** 2
    dying = 1 - (surviving + surviving**ratio) / 2
    numbers = {"delta": -np.log(ratio), "p": 0.5, "a": 1.96, "b": 1.28}
    return Question(
        title="The size of a survival trial",
        lesson="07-uncertainty",
        statement=r"""
        A trial gives a share $p$ of its patients a new treatment, which lowers the log hazard by $\delta > 0$. With $d$ deaths
        in all, take the estimate of $\delta$ to be normal and unbiased, with variance $1/(dp) + 1/\{d(1 - p)\}$. The trial
        succeeds if the estimate exceeds $a > 0$ standard errors.
        """,
        assume={"p": "probability", **dict.fromkeys(["delta", "d", "a", "b"], "positive")},
        parts=[
            ShowThat(
                "variance",
                r"Show that the variance is $1/\{dp(1 - p)\}$.",
                start="1/(d p) + 1/(d (1 - p))",
                answer=["(1 - p + p)/(d p (1 - p))", "1/(d p (1 - p))"],
                marks=2,
                milestones=[
                    Milestone(
                        ["(1 - p + p)/(d p (1 - p))", "(d (1 - p) + d p)/(d^2 p (1 - p))"], "a common denominator"
                    )
                ],
                hints=["Put both terms over one denominator."],
                solution="Over a common denominator (one mark), the numerator is $(1 - p) + p$ (one mark).",
                verify=Independent(lambda: 1 / 60 + 1 / 40, {"d": 100, "p": 0.6}),
            ),
            Formula(
                "power",
                r"Find the probability of success. You may use $\Phi$.",
                answer="Phi(delta sqrt(d p (1 - p)) - a)",
                marks=2,
                milestones=[Milestone("delta sqrt(d p (1 - p))", "the effect in standard errors")],
                hints=["Measure the true effect in standard errors."],
                mistakes=[Mistake("Phi(a - delta sqrt(d p (1 - p)))", "That is the probability of failure.", marks=1)],
                solution=r"""
                The test statistic is normal with mean $\delta\sqrt{dp(1 - p)}$ (one mark) and variance 1. Take its upper tail
                (one mark).
                """,
                verify=Independent(
                    lambda: stats.norm(0.4, np.sqrt(1 / 24)).sf(1.96 * np.sqrt(1 / 24)), {**POINT, "d": 100}
                ),
            ),
            Formula(
                "deaths",
                r"Hence find the $d$ at which that probability is $\Phi(b)$, where $b > 0$.",
                answer="(a + b)^2/(delta^2 p (1 - p))",
                marks=2,
                names=["d"],
                follow=lambda power: Root(power - Phi(sp.Symbol("b")), "d"),
                hints=[r"$\Phi$ is increasing, so equate its arguments."],
                mistakes=[Mistake("(a + b)/(delta sqrt(p (1 - p)))", r"That is $\sqrt d$.", marks=1)],
                solution=r"We need $\delta\sqrt{dp(1 - p)} = a + b$ (one mark). Square it, and solve (one mark).",
                verify=Independent(deaths_for, POINT),
            ),
            Number(
                "count",
                f"""
                How many deaths does a trial with equal arms need for a hazard ratio of {ratio}, with $a = 1.96$ and $b = 1.28$?
                """,
                answer=deaths,
                tolerance=1,
                follow=lambda deaths: deaths.at(numbers),
                hints=[r"$\delta$ is minus the log of the hazard ratio."],
                solution="These values give a two-sided level of 5% and a power of 90%.",
                verify=Independent(lambda: deaths_for(**numbers)),
            ),
            Number(
                "patients",
                f"""
                Everyone is followed for two years, which a share {surviving} of controls survive. Hence, how many patients in all
                give that expected number of deaths?
                """,
                answer=deaths / dying,
                marks=2,
                tolerance=6,
                follow=lambda count: count / dying,
                hints=["Under proportional hazards, the treated survival is a power of the controls'."],
                mistakes=[Mistake(deaths / (1 - surviving), "The treated patients die less often.", marks=1)],
                solution=f"""
                A share {surviving**ratio:.4f} of the treated survive (one mark), so {dying:.4f} of all patients die. Divide the
                deaths by that (one mark).
                """,
                verify=Independent(
                    lambda: deaths_for(**numbers) / stats.expon.cdf(-np.log(surviving) * np.array([1, ratio])).mean()
                ),
            ),
        ],
    )
