from functools import cache

import numpy as np
import pandas as pd
import sympy as sp
from scipy import optimize

from clinedu import multistage
from clinedu.exercises import Formula, Independent, Mistake, Question, Root

VERSION = 1
beta, gamma, L, C, m, k, w = sp.symbols("beta gamma L C m k w", real=True)
s, u, v = sp.symbols("s u v", positive=True)
variance = u - 2 * m * w + m**2 * v

# The independent checks refit simulated patients after each change of units.
FEATURES = pd.DataFrame(np.random.default_rng(0).normal(2, 1, (300, 2)), columns=["x", "z"])
DATA = multistage.decide(FEATURES, [["x"], ["z"]], [1, 1, 1, 3, 4])


@cache
def refit(m=0.0, s=1.0, k=0.0):
    return multistage.fit(DATA.assign(x=(DATA["x"] - m) / s, z=DATA["z"] - k), [["x"], ["z"]], "decision")


def question():
    old, new = refit(), refit(1.5, 4.0, 0.7)
    point = dict(zip(["beta", "gamma", "L", "U", "C"], old.params, strict=True)) | {"m": 1.5, "s": 4.0, "k": 0.7}
    point |= {"u": old.covariance[2, 2], "v": old.covariance[0, 0], "w": old.covariance[0, 2]}
    return Question(
        title="Changing the units",
        lesson="13-joint-likelihood",
        statement=r"""
        A two-stage model has scores $\beta x$ and $\beta x + \gamma z$, and cut-offs $L$, $U$ and $C$. A colleague fits
        it to the same patients, but uses $(x - m)/s$ in place of $x$, and $z - k$ in place of $z$. Write
        $\beta$, $\gamma$, $L$ and $C$ for your own estimates.
        """,
        parts=[
            Formula(
                "coefficient",
                "What is your colleague's coefficient for the first feature?",
                answer=beta * s,
                names=["beta"],
                hints=["Every patient's chances must be the same in the two fits."],
                mistakes=[Mistake(beta / s, "One new unit is $s$ old ones, so its effect is larger.")],
                solution=r"$\beta x = \beta s \cdot (x - m)/s + \beta m$.",
                verify=Independent(lambda: new.coef["x"], point),
            ),
            Formula(
                "lower",
                "What is their lower cut-off?",
                answer=L - beta * m,
                names=["L"],
                hints=["The cut-off less the score must not change."],
                mistakes=[Mistake(L + beta * m, "Their scores are lower than yours, and the cut-off must follow.")],
                solution=r"Their stage-1 score is yours less $\beta m$. The noise is unchanged, so nothing is rescaled.",
                verify=Independent(lambda: new.cutoffs["L1"], point),
            ),
            Formula(
                "final",
                "What is their final cut-off?",
                answer=C - beta * m - gamma * k,
                names=["C"],
                hints=["Which features are in the stage-2 score?"],
                mistakes=[Mistake(C - gamma * k, "The first feature is still in the score at stage 2.")],
                solution=r"Their stage-2 score is yours less $\beta m + \gamma k$.",
                verify=Independent(lambda: new.cutoffs["C2"], point),
            ),
            Formula(
                "variance",
                r"""
                Your estimates of $L$ and $\beta$ have variances $u$ and $v$, and covariance $w$. Find the variance of
                your colleague's lower cut-off.
                """,
                answer=variance,
                marks=2,
                hints=["It is a linear combination of your two estimates."],
                mistakes=[Mistake(u + m**2 * v, "The two estimates are correlated.")],
                follow=lambda lower: (
                    lower.slope(L) ** 2 * u + 2 * lower.slope(L) * lower.slope(beta) * w + lower.slope(beta) ** 2 * v
                ),
                solution=r"Expand $\operatorname{Var}(\hat L - m\hat\beta)$.",
                verify=Independent(lambda: new.se["L1"] ** 2, point),
            ),
            Formula(
                "origin",
                "Which origin $m$ makes that variance least?",
                answer=sp.solve(variance.diff(m), m)[0],
                names=["m"],
                hints=["The variance is a quadratic in $m$."],
                follow=lambda variance: Root(variance.slope(m), m),
                solution=r"""
                Set $-2w + 2mv = 0$. There the cut-off is uncorrelated with the coefficient. A large standard error for
                a cut-off often means only that zero is far from the data.
                """,
                verify=Independent(lambda: optimize.brentq(lambda m: refit(m).covariance[0, 2], -5, 5), point),
            ),
        ],
    )
