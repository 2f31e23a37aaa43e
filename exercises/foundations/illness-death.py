import numpy as np
from scipy import linalg, optimize

from clinedu.exercises import Claim, Formula, Independent, Milestone, Mistake, Number, Question, ShowThat, Table

VERSION = 1
POINT = {"a": 0.3, "b": 0.1, "c": 0.9, "t": 2.0}


def draw(rng):
    return {"relapse": rng.integers(15, 30) / 100, "after": rng.integers(55, 90) / 100}


def chances(a, b, c, t):
    return linalg.expm(t * np.array([[-a - b, a, b], [0, -c, c], [0, 0, 0]]))[0]


def question(relapse, after):
    leaving = relapse + 0.08
    well = np.exp(-3 * leaving)
    ill = relapse * (well - np.exp(-3 * after)) / (after - leaving)
    return Question(
        title="An illness-death model",
        lesson="04-competing-risks",
        statement=r"""
        A patient in remission (state 1) relapses (state 2) at rate $a$, and dies (state 3) at rate $b$. After a relapse they
        die at rate $c$, where $c > a + b$, and never return to remission. The process is Markov, and starts in state 1.
        """,
        assume=dict.fromkeys("abct", "positive"),
        given=["c > a + b"],
        model="A ~ Exponential(a)\nB ~ Exponential(b)\nC ~ Exponential(c)\nT = min(A, B) + C 1{A < B}",
        parts=[
            Formula(
                "intensities",
                r"Write down the $3 \times 3$ matrix of transition intensities, whose rows add to zero.",
                answer="[[-a - b, a, b], [0, -c, c], [0, 0, 0]]",
                marks=3,
                names=["Q"],
                hints=["Row $j$ holds the rates out of state $j$."],
                mistakes=[
                    Mistake("[[-a - b, 0, 0], [a, -c, 0], [b, c, 0]]", "That is its transpose.", marks=2),
                ],
                solution="The diagonal holds minus the total rate of leaving. Marks go in proportion to the right entries.",
                verify=Independent(
                    lambda a, b, c: np.array([[0, a, b], [0, 0, c], [0, 0, 0]]) - np.diag([a + b, c, 0]), POINT
                ),
            ),
            ShowThat(
                "relapsed",
                r"""
                By conditioning on the time $u$ of relapse, show that the chance of being in state 2 at time $t$ is
                $a\{e^{-(a + b)t} - e^{-ct}\}/(c - a - b)$.
                """,
                start="int_0^t exp(-(a + b) u) a exp(-c (t - u)) du",
                answer=[
                    "a exp(-c t) int_0^t exp((c - a - b) u) du",
                    "a exp(-c t) (exp((c - a - b) t) - 1)/(c - a - b)",
                    "a (exp(-(a + b) t) - exp(-c t))/(c - a - b)",
                ],
                marks=3,
                milestones=[
                    Milestone(
                        "a exp(-c t) int_0^t exp((c - a - b) u) du",
                        "collecting the terms in u",
                    ),
                    Milestone(
                        [
                            "a exp(-c t) (exp((c - a - b) t) - 1)/(c - a - b)",
                            "a exp(-c t) [exp((c - a - b) u)/(c - a - b)]_0^t",
                        ],
                        "the integral",
                    ),
                ],
                hints=["The patient stays well until $u$, relapses then, and survives from $u$ to $t$."],
                solution=r"""
                Take $ae^{-ct}$ outside the integral (one mark). What is left integrates to $\{e^{(c - a - b)t} - 1\}/(c - a - b)$
                (one mark). Multiply out (one mark).
                """,
                verify=Independent(lambda a, b, c, t: chances(a, b, c, t)[1], POINT),
            ),
            Claim(
                "lifetime",
                "Find the mean time $T$ to death.",
                answer="E[T] = 1/(a + b) + a/(c (a + b))",
                marks=2,
                hints=["Add the mean times that are spent in states 1 and 2."],
                mistakes=[Mistake("1/(a + b) + 1/c", "Not every patient relapses.", marks=1)],
                solution="""
                The mean time in remission is $1/(a + b)$ (one mark). A share $a/(a + b)$ then relapse, and live $1/c$ longer
                (one mark).
                """,
            ),
            Table(
                "states",
                rf"With $a = {relapse}$, $b = 0.08$ and $c = {after}$ a year, give the chances of states 1, 2 and 3 at three years.",
                answer=[well, ill, 1 - well - ill],
                marks=3,
                hints=["The time in state 1 is exponential, and the three chances add to 1."],
                solution="State 1 is left at rate $a + b$. Each entry earns a mark.",
                verify=Independent(lambda: chances(relapse, 0.08, after, 3)),
            ),
            Number(
                "prevalence",
                "Hence, what share of those who are alive at three years have relapsed?",
                answer=ill / (well + ill),
                possible=(0, 1),
                follow=lambda states: states[1] / (states[0] + states[1]),
                hints=["Condition on being in state 1 or state 2."],
                mistakes=[Mistake(ill, "That is a share of all the patients, dead or alive.")],
                solution="Divide the chance of state 2 by the chance of being alive.",
                verify=Independent(
                    lambda: optimize.brentq(lambda p: chances(relapse, 0.08, after, 3)[:2] @ [p, p - 1], 0, 1)
                ),
            ),
        ],
    )
