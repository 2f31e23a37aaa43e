import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Written

VERSION = 1
A, B, G, r, w = sp.symbols("A B G r w", positive=True)
D = sp.Symbol("D", real=True)
alone = sp.Matrix([[B, D], [D, G]])

# The independent checks use a linear model with this information, and the weights that least squares gives its rows.
ROWS = np.array([[3.0, 0], [1, 2], [1.5, 0.5]])
POINT = {"A": 9, "B": 3.25, "D": 2.75, "G": 4.25, "r": 2.75**2 / (3.25 * 4.25), "w": 3.25 / 12.25}


def variances(rows):
    return (np.linalg.pinv(rows) ** 2).sum(axis=1)


def best_weight():
    return optimize.minimize_scalar(lambda a: a**2 / 9 + (1 - a) ** 2 * variances(ROWS[1:])[0]).x


def other_efficiency(ratio):
    def both(size):
        rows = np.vstack([[size, 0], ROWS[1:]])
        return np.array([1 / size**2, variances(ROWS[1:])[0]]) / variances(rows)[0]

    return both(optimize.brentq(lambda size: both(size)[1] - ratio, 0.01, 100))[0]


def draw(rng):
    return {"ratio": rng.integers(40, 120) / 10}


def question(ratio):
    return Question(
        title="What pooling buys",
        level="exam",
        lesson="14-efficiency",
        statement=r"""
        A two-stage model has a coefficient $\beta$ that is shared by both stages, and a coefficient $\gamma$ that
        appears only at stage 2. The cut-offs are known. Stage 1 has expected information $A$ about $\beta$. Stage 2 has
        information $\begin{pmatrix} B & D \\ D & G \end{pmatrix}$ about $(\beta, \gamma)$. All variances are asymptotic.
        """,
        assume={"r": "probability", "w": "probability"},
        given=["D^2 < B*G"],
        parts=[
            Formula(
                "separate",
                r"Find the variance of $\hat\beta$ from stage 2 alone.",
                answer=alone.inv()[0, 0],
                marks=2,
                hints=["Invert the matrix first, and then take the entry."],
                mistakes=[
                    Mistake(1 / B, r"That would be right if $\gamma$ were known."),
                    Mistake(alone.inv()[1, 1], r"That is the variance of $\hat\gamma$.", marks=1),
                ],
                solution="The covariance is the inverse information (one mark), with determinant $BG - D^2$ (one mark).",
                verify=Independent(lambda: variances(ROWS[1:])[0], POINT),
            ),
            Formula(
                "joint",
                r"Find the variance of $\hat\beta$ from the joint fit.",
                answer=1 / (A + B - D**2 / G),
                marks=2,
                hints=["The log-likelihoods add."],
                mistakes=[Mistake(1 / (A + B), r"Some of stage 2's information is spent on $\gamma$.", marks=1)],
                follow=lambda separate: 1 / (A + 1 / separate),
                solution="Add $A$ to the top left entry (one mark), and invert (one mark).",
                verify=Independent(lambda: variances(ROWS)[0], POINT),
            ),
            Formula(
                "weight",
                r"""
                The two separate estimates of $\beta$ are asymptotically independent. What weight on stage 1's gives
                their weighted average the least variance?
                """,
                answer=A / (A + B - D**2 / G),
                marks=2,
                hints=["Weight each by one over its variance."],
                mistakes=[Mistake(A / (A + B), "Use the variance that you found for stage 2 alone.", marks=1)],
                follow=lambda separate: A / (A + 1 / separate),
                solution="""
                The precisions are $A$ and $B - D^2/G$ (one mark), and the weights are proportional to them (one mark).
                The average then has the same variance as the joint estimate.
                """,
                verify=Independent(best_weight, POINT),
            ),
            Formula(
                "gamma",
                r"""
                Let $r = D^2/(BG)$ and $w = B/(A + B)$. In terms of these, find the variance of $\hat\gamma$ from stage 2
                alone, divided by its variance from the joint fit.
                """,
                answer=(1 - w * r) / (1 - r),
                define={"r": D**2 / (B * G), "w": B / (A + B)},
                marks=3,
                hints=["Write each variance as $1/G$ times an inflation factor."],
                mistakes=[Mistake(1 / (1 - r), r"That is the limit in which stage 1 fixes $\beta$ exactly.", marks=1)],
                solution=r"""
                Alone it is $1/\{G(1 - r)\}$ (one mark). Jointly it is $1/\{G - D^2/(A + B)\}$ (one mark), which is
                $1/\{G(1 - wr)\}$ (one mark). So stage 1 helps with $\gamma$ only if $D \ne 0$.
                """,
                verify=Independent(
                    lambda: variances(ROWS[1:])[1] / variances(ROWS)[1], {name: POINT[name] for name in "ABDG"}
                ),
            ),
            Number(
                "other",
                rf"""
                For $\beta$, the joint fit is {ratio} times as efficient as stage 2 alone. How many times as efficient is
                it as stage 1 alone?
                """,
                answer=ratio / (ratio - 1),
                marks=3,
                hints=["Add the reciprocals of the two efficiencies."],
                mistakes=[
                    Mistake(1 - 1 / ratio, "That is stage 1's share of the information. Turn it upside down.", marks=2)
                ],
                solution="""
                The joint precision is the sum of the separate ones (one mark), so the reciprocals of the efficiencies
                add to 1 (one mark). Solve for the other (one mark). A huge gain over one stage implies a tiny gain over
                the other.
                """,
                verify=Independent(lambda: other_efficiency(ratio)),
            ),
            Written(
                "independence",
                "The two stages share patients. Why are their estimates nevertheless asymptotically independent?",
                checklist=[
                    "Given the features and the stage-1 label, the stage-2 score has mean zero, as its noise is fresh.",
                    "So the two scores are uncorrelated, by iterated expectation.",
                    "Each estimate is asymptotically linear in its own score, and the scores are jointly normal.",
                ],
                hints=["Condition on everything that is known at the end of stage 1."],
                solution=r"""
                The stage-1 score $S_1$ is fixed by the features and the first label. Given these, $S_2$ has mean zero.
                So $E[S_1 S_2] = 0$. The estimates are asymptotically linear in the scores, which are jointly normal by the
                central limit theorem, and uncorrelated normal variables are independent.
                """,
            ),
        ],
    )
