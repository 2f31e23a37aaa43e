import numpy as np
import sympy as sp
from scipy import stats

from clinedu import raters
from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Table

VERSION = 1
a_1, a_2, b_1, b_2 = sp.symbols("a_1 a_2 b_1 b_2", positive=True)


def draw(rng):
    first, second = rng.integers(0, 6, 2).tolist()
    return {"well": [24 + first, 15 - first, 8, 3], "ill": [2, 6, 13 - second, 19 + second]}


def merged():
    table = np.array([[0.5, 0.3, 0.2], [0.1, 0.25, 0.65]])
    return raters.overall_accuracy(table) - raters.overall_accuracy(np.add.reduceat(table, [0, 2], axis=1))


def question(well, ill):
    a, b = np.array(well) / 50, np.array(ill) / 40
    healthy, diseased = np.repeat([1, 2, 3, 4], well), np.repeat([1, 2, 3, 4], ill)
    ordered, tied = np.triu(np.outer(a, b), 1).sum(), a @ b
    return Question(
        title="The area from a rating scale",
        level="warm-up",
        lesson="10-overall-accuracy",
        statement=f"""
        A radiologist scores scans from 1 to 4. Biopsy later gives the truth.

        | Score | 1 | 2 | 3 | 4 |
        |---|---|---|---|---|
        | 50 benign | {" | ".join(map(str, well))} |
        | 40 malignant | {" | ".join(map(str, ill))} |
        """,
        parts=[
            Table(
                "rates",
                "A score of 3 or more is called malignant. Give the true-positive and false-positive rates, in that order.",
                answer=[b[2:].sum(), a[2:].sum()],
                hints=["Each rate is a share of one row."],
                mistakes=[Mistake([b[3], a[3]], "A score of 3 is called malignant too.")],
                solution="Add the last two columns, and divide by each row's total.",
                verify=Independent(lambda: [(diseased >= 3).mean(), (healthy >= 3).mean()]),
            ),
            Number(
                "area",
                "Find $V$ with split ties.",
                answer=ordered + tied / 2,
                marks=2,
                hints=[
                    "There are 2,000 pairs of one benign and one malignant scan. Count those in order, and those tied."
                ],
                mistakes=[
                    Mistake(ordered, "That gives a tie no credit."),
                    Mistake(ordered + tied, "That gives a tie full credit."),
                ],
                solution=f"Of 2,000 pairs, {2000 * ordered:,.0f} are in order, and {2000 * tied:.0f} are tied and count a half.",
                verify=Independent(lambda: stats.mannwhitneyu(diseased, healthy).statistic / 2000),
            ),
            Number(
                "reported",
                "Her report gives only the call from (rates), and not the score. What is $V$ now?",
                answer=(1 + b[2:].sum() - a[2:].sum()) / 2,
                possible=(0, 1),
                follow=lambda rates: (1 + rates[0] - rates[1]) / 2,
                hints=["The ROC curve now has a single corner."],
                solution="The area under one corner is the mean of sensitivity and specificity.",
                verify=Independent(
                    lambda: stats.mannwhitneyu(1 * (diseased >= 3), 1 * (healthy >= 3)).statistic / 2000
                ),
            ),
            Formula(
                "merge",
                """
                In general, scores 1 and 2 have probabilities $a_1$ and $a_2$ in benign scans, and $b_1$ and $b_2$ in
                malignant ones. By how much does $V$ fall if those two scores are merged?
                """,
                answer=(a_1 * b_2 - a_2 * b_1) / 2,
                marks=2,
                hints=["Only pairs with one scan in each of the two scores change their credit."],
                mistakes=[Mistake(a_1 * b_2 / 2, "Pairs that were in the wrong order *gain* from becoming ties.")],
                solution="""
                Pairs in order, with probability $a_1 b_2$, lose a half. Pairs out of order, with probability $a_2 b_1$, gain a
                half. So merging loses nothing when the scores have the same likelihood ratio.
                """,
                verify=Independent(merged, {"a_1": 0.5, "a_2": 0.3, "b_1": 0.1, "b_2": 0.25}),
            ),
        ],
    )
