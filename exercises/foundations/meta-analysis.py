import numpy as np
from scipy import optimize

from clinedu.exercises import Claim, Formula, Independent, Milestone, Mistake, Number, Question, ShowThat

VERSION = 1
ERRORS = np.array([0.1, 0.2, 0.25])


def draw(rng):
    return {"effects": [-rng.integers(5, 15) / 100, -rng.integers(65, 85) / 100, -rng.integers(35, 55) / 100]}


def least(v_1, v_2):
    return optimize.minimize_scalar(lambda w: np.array([w, 1 - w]) ** 2 @ [v_1, v_2], tol=1e-12)


def question(effects):
    y, w = np.array(effects), 1 / ERRORS**2
    pooled = w @ y / w.sum()
    spread = w @ (y - pooled) ** 2
    divisor = w.sum() - w @ w / w.sum()
    fit = np.linalg.lstsq(1 / ERRORS[:, None], y / ERRORS)

    def by_moments():
        """The variance at which the expectation of the quadratic form is what was seen."""
        form = np.diag(w) - np.outer(w, w) / w.sum()
        return optimize.brentq(lambda extra: np.diag(form) @ (ERRORS**2 + extra) - y @ form @ y, 0, 5)

    return Question(
        title="Meta-analysis",
        lesson="07-uncertainty",
        statement=r"""
        Independent trials each give an unbiased, normal estimate of a log hazard ratio, with a variance that is taken as known.
        In the first three parts there are two trials of one common effect, with variances $v_1$ and $v_2$, and their estimates are
        averaged with weights $w$ and $1 - w$.
        """,
        assume={"v_1": "positive", "v_2": "positive", "w": "real"},
        model="known v_1, v_2\nY_1 ~ N(theta, v_1)\nY_2 ~ N(theta, v_2)",
        parts=[
            ShowThat(
                "weight",
                r"The average has variance $w^2 v_1 + (1 - w)^2 v_2$. Show that this is stationary at $w = v_2/(v_1 + v_2)$.",
                start="diff(w^2 v_1 + (1 - w)^2 v_2, w) = 0",
                answer=["2 w v_1 - 2 (1 - w) v_2 = 0", "w = v_2/(v_1 + v_2)"],
                unknown="w",
                marks=2,
                milestones=[Milestone("2 w v_1 - 2 (1 - w) v_2 = 0", "the derivative")],
                hints=["Differentiate with respect to $w$."],
                solution="The derivative is $2wv_1 - 2(1 - w)v_2$ (one mark). Solve for its zero (one mark).",
                verify=Independent(lambda v_1, v_2: least(v_1, v_2).x, {"v_1": 0.3, "v_2": 0.8}),
            ),
            Formula(
                "variance",
                "That is its minimum. Find the variance there, in terms of $v_1$ and $v_2$.",
                answer="v_1 v_2/(v_1 + v_2)",
                hints=["Put the weight back in."],
                mistakes=[Mistake("(v_1 + v_2)/4", "That is the variance with equal weights.")],
                solution="It is $1/(1/v_1 + 1/v_2)$: precisions add.",
                verify=Independent(lambda v_1, v_2: least(v_1, v_2).fun, {"v_1": 0.3, "v_2": 0.8}),
            ),
            Claim(
                "likelihood",
                r"Call the two estimates $Y_1$ and $Y_2$. Find the maximum likelihood estimate of the common effect $\theta$.",
                answer="mle(theta) = (v_2 Y_1 + v_1 Y_2)/(v_1 + v_2)",
                hints=["The log-likelihood is minus half a weighted sum of squares."],
                mistakes=[Mistake("(v_1 Y_1 + v_2 Y_2)/(v_1 + v_2)", "The more precise trial should count for more.")],
                solution="It is the same average that has the least variance.",
            ),
            Number(
                "pooled",
                f"""
                Three trials give {y[0]}, {y[1]} and {y[2]}, with standard errors 0.1, 0.2 and 0.25. Find their average with
                weights $w_i$ that are the reciprocals of their variances.
                """,
                answer=pooled,
                marks=2,
                hints=["Square the standard errors first."],
                mistakes=[
                    Mistake(np.average(y, weights=1 / ERRORS), "Weight by variances, not standard errors.", marks=1)
                ],
                solution="The weights are 100, 25 and 16 (one mark). Divide the weighted total by their sum (one mark).",
                verify=Independent(lambda: fit[0][0]),
            ),
            Number(
                "heterogeneity",
                "Hence find Cochran's $Q$, the weighted sum of squares about that average.",
                answer=spread,
                follow=lambda pooled: w @ (y - pooled) ** 2,
                hints=["Use the same weights."],
                solution=r"With a common effect, $Q$ is $\chi^2$ on two degrees of freedom.",
                verify=Independent(lambda: fit[1][0]),
            ),
            Number(
                "between",
                r"""
                If the trials' true effects vary with variance $\tau^2$, the mean of $Q$ rises by
                $\tau^2(\sum_i w_i - \sum_i w_i^2/\sum_i w_i)$. Estimate $\tau^2$ by the method of moments.
                """,
                answer=(spread - 2) / divisor,
                marks=2,
                follow=lambda heterogeneity: (heterogeneity - 2) / divisor,
                hints=[r"What is the mean of $Q$ when $\tau^2 = 0$?"],
                mistakes=[Mistake(spread / divisor, "Even with a common effect, $Q$ has a positive mean.", marks=1)],
                solution=f"The bracket is {divisor:.2f} (one mark). Divide $Q - 2$ by it (one mark).",
                verify=Independent(by_moments),
            ),
        ],
    )
