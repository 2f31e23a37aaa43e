import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question, Table

VERSION = 1
B, v_C, v_B = sp.symbols("B v_C v_B", positive=True)
C, w = sp.symbols("C w", real=True)
gradient = sp.Matrix([-C / B]).jacobian([C, B])
variance = sp.factor((gradient * sp.Matrix([[v_C, w], [w, v_B]]) * gradient.T)[0])


def draw(rng):
    return {"intercept": -int(rng.integers(70, 120)) / 100, "slope": int(rng.integers(10, 16)) / 100}


def linearised(C, B, v_C, v_B, w):
    """The variance of the ratio over four points that have a tiny multiple of the covariance."""
    points = (
        np.array([C, B]) + 1e-5 * np.sqrt(2) * np.r_[np.eye(2), -np.eye(2)] @ np.linalg.cholesky([[v_C, w], [w, v_B]]).T
    )
    return np.var(points[:, 0] / points[:, 1]) / 1e-10


def question(intercept, slope):
    values = {"C": intercept, "B": slope, "v_C": 0.09, "v_B": 0.0009, "w": -0.006}
    q = 1.96**2
    roots = np.sort(np.roots([slope**2 - q * 0.0009, 2 * (intercept * slope + q * 0.006), intercept**2 - q * 0.09]))

    def score(c):
        return (intercept + slope * c) / np.sqrt(np.array([1, c]) @ [[0.09, -0.006], [-0.006, 0.0009]] @ [1, c])

    return Question(
        title="An interval from a logistic model",
        level="standard",
        lesson="18-mcid-intervals",
        statement=r"""
        A logistic regression estimates the log odds of improving at change $x$ as $C + Bx$, so its MCID is $-C/B$. The two
        estimates are nearly normal, with variances $v_C$ and $v_B$ and covariance $w$.
        """,
        parts=[
            Formula(
                "variance",
                "Find the variance of the MCID by the delta method.",
                answer=variance,
                marks=3,
                hints=["The gradient of $-C/B$ is $(-1/B,\\ C/B^2)$."],
                mistakes=[
                    Mistake(variance.subs(w, 0), "The two estimates are correlated."),
                    Mistake(variance.subs(w, -w), "The two partial derivatives have opposite signs in front."),
                ],
                solution="Multiply the covariance matrix by the gradient on both sides.",
                verify=Independent(linearised, values, rtol=1e-5),
            ),
            Number(
                "error",
                f"Find the standard error when $C = {intercept}$, $B = {slope}$, $v_C = 0.09$, $v_B = 0.0009$ and $w = -0.006$.",
                answer=float(sp.sqrt(variance).subs({name: values[name.name] for name in variance.free_symbols})),
                follow=lambda variance: np.sqrt(variance.at(**values)),
                hints=["Remember the square root."],
                solution="Put the numbers into your variance.",
                verify=Independent(lambda: np.sqrt(linearised(**values)), rtol=1e-5),
            ),
            Table(
                "fieller",
                "Fieller's interval holds each $c$ at which $C + Bc$ is within 1.96 of its own standard errors of zero. Give its two ends, the lower first.",
                answer=roots.tolist(),
                marks=3,
                hints=["$C + Bc$ has variance $v_C + 2cw + c^2v_B$.", "Square both sides, and solve the quadratic."],
                solution="Solve $(C + Bc)^2 = 1.96^2(v_C + 2cw + c^2v_B)$. Unlike the delta method's, this interval need not be symmetric.",
                verify=Independent(
                    lambda: [optimize.brentq(lambda c, k=k: score(c) - k, -50, 80) for k in (-1.96, 1.96)]
                ),
            ),
            Choice(
                "weak",
                "What happens to Fieller's set if $B$ is less than 1.96 of its standard errors from zero?",
                options=[
                    Option("It is empty.", "It always holds the estimate, where $C + Bc$ is zero."),
                    Option(
                        "It is unbounded.",
                        "For large $c$ the statistic tends to that of $B$, which is not significant.",
                        right=True,
                    ),
                    Option(
                        "It is the delta method's interval.",
                        "They agree when $B$ is precisely known, which is the opposite case.",
                    ),
                ],
                hints=[r"Let $c \to \infty$ in the statistic."],
                solution="If the score may be unrelated to the anchor, the data cannot bound the MCID. The bootstrap's open ends say the same.",
            ),
        ],
    )
