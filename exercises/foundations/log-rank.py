import numpy as np
from scipy import stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, ShowThat, Table

VERSION = 1
TREATED, CONTROL = np.array([0, 1, 1]), np.array([2, 2, 1])  # the deaths in each month
POINT = {"n_0": 7, "n_1": 5}


def draw(rng):
    return {"treated": rng.integers(19, 26), "controls": rng.integers(11, 17)}


def question(treated, controls):
    n_1, n_0 = (size - np.r_[0, np.cumsum(died)[:2]] for size, died in ((treated, TREATED), (controls, CONTROL)))
    n, d = n_0 + n_1, TREATED + CONTROL
    expected = d * n_1 / n
    variance = (d * n_0 * n_1 * (n - d) / (n**2 * (n - 1))).sum()

    def sample(size, died):
        return stats.CensoredData(uncensored=np.repeat([1, 2, 3], died), right=[4] * (size - died.sum()))

    return Question(
        title="The log-rank test",
        lesson="03-hazards",
        statement=rf"""
        A trial has {treated} treated patients and {controls} controls. Nobody is censored before it ends.

        | Month | 1 | 2 | 3 |
        |---|---|---|---|
        | Treated deaths | 0 | 1 | 1 |
        | Control deaths | 2 | 2 | 1 |

        Suppose that treatment has no effect. Then, given that $d$ of the $n_1$ treated patients and $n_0$ controls at risk
        die in a month, those who die are a random sample of those at risk. Write $n = n_0 + n_1$.
        """,
        assume={"n_0": "positive", "n_1": "positive", "d": "positive"},
        define={"n": "n_0 + n_1"},
        parts=[
            Formula(
                "mean",
                "Find the expected number of treated deaths in such a month.",
                answer="d n_1/n",
                hints=["Each death is equally likely to be that of any patient at risk."],
                mistakes=[Mistake("d/2", "The two groups at risk need not be the same size.")],
                solution="Each of the $d$ deaths is a treated patient's with probability $n_1/n$.",
                verify=Independent(lambda: stats.hypergeom(12, 5, 3).mean(), {**POINT, "d": 3}),
            ),
            ShowThat(
                "single",
                r"With one death, the number of treated deaths has variance $n_1/n - (n_1/n)^2$. Show that this is $n_0 n_1/n^2$.",
                start="n_1/n - (n_1/n)^2",
                answer=["n_1 (n - n_1)/n^2", "n_0 n_1/n^2"],
                marks=2,
                milestones=[
                    Milestone(
                        ["n_1 (n - n_1)/n^2", "(n n_1 - n_1^2)/n^2", "(n_1/n) (1 - n_1/n)"],
                        "a common factor or denominator",
                    )
                ],
                hints=["Take out a common factor."],
                solution="It is $n_1(n - n_1)/n^2$ (one mark), and $n - n_1 = n_0$ (one mark).",
                verify=Independent(lambda: stats.hypergeom(12, 5, 1).var(), POINT),
            ),
            Table(
                "expected",
                "Give the expected number of treated deaths in each of the three months.",
                answer=expected,
                marks=3,
                follow=lambda mean: [mean.at(d=d[k], n_0=n_0[k], n_1=n_1[k]) for k in range(3)],
                hints=["Those who have died are no longer at risk."],
                solution=f"The treated at risk are {n_1.tolist()}, out of {n.tolist()}. Each entry earns a mark.",
                verify=Independent(lambda: stats.hypergeom(n, n_1, d).mean()),
            ),
            Number(
                "statistic",
                r"""
                With $d$ deaths, the variance for one death is multiplied by $d(n - d)/(n - 1)$. Find the log-rank
                $\chi^2$ statistic, without a continuity correction.
                """,
                answer=(TREATED.sum() - expected.sum()) ** 2 / variance,
                marks=2,
                follow=lambda expected: (TREATED.sum() - expected.sum()) ** 2 / variance,
                hints=["Add the observed counts, the expected counts and the variances over the months first."],
                mistakes=[
                    Mistake(
                        (TREATED.sum() - expected.sum()) / np.sqrt(variance),
                        "That is the normal deviate. Square it.",
                        marks=1,
                    )
                ],
                solution=rf"""
                The variances add to {variance:.4f} (one mark). Divide the square of observed less expected by that (one mark).
                """,
                verify=Independent(
                    lambda: stats.logrank(sample(treated, TREATED), sample(controls, CONTROL)).statistic ** 2
                ),
            ),
        ],
    )
