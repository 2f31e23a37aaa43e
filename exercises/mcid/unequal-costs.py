import numpy as np
import sympy as sp
from scipy import integrate, optimize, special, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question

VERSION = 1
a, b, B, p = sp.symbols("a b B p", positive=True)
C = sp.Symbol("C", real=True)
threshold = (sp.log(b / a) - C) / B
POINT = {"a": 3.0, "b": 1.2, "B": 0.2, "C": -0.7}
CHANGE = stats.norm(8, 12)


def draw(rng):
    return {
        "ratio": int(rng.integers(2, 6)),
        "slope": int(rng.integers(11, 25)) / 100,
        "intercept": -int(rng.integers(19, 30)) / 10,
    }


def cheapest(a, b, B, C):
    grid = np.linspace(-60, 80, 280_001)
    chance = special.expit(C + B * grid)
    cost = integrate.cumulative_trapezoid((a * chance - b * (1 - chance)) * CHANGE.pdf(grid), grid, initial=0)
    return grid[cost.argmin()]


def chance_at_youden(p):
    def gap(c):
        return stats.norm(2).cdf(c) - stats.norm.cdf(c)

    c = optimize.minimize_scalar(gap, (0, 2), tol=1e-12).x
    return p * stats.norm(2).pdf(c) / (p * stats.norm(2).pdf(c) + (1 - p) * stats.norm.pdf(c))


def question(ratio, slope, intercept):
    values = {"a": ratio, "b": 1, "B": slope, "C": intercept}
    return Question(
        title="When mistakes cost different amounts",
        level="standard",
        lesson="16-what-change-matters",
        statement=r"""
        A patient is called improved when their change $X$ is at least $c$. It costs $a$ to miss a patient who did improve,
        and $b$ to claim one who did not. The change has a positive density, and $\eta(x) = P(\text{improved} \mid X = x)$
        rises continuously from 0 to 1. A share $p$ of all patients improve.
        """,
        assume={"p": "probability"},
        parts=[
            Formula(
                "chance",
                r"Find $\eta(c)$ at the threshold of least expected cost.",
                answer=b / (a + b),
                marks=2,
                hints=["Write the cost as two integrals, and differentiate their limits."],
                mistakes=[
                    Mistake(a / (a + b), "If misses are dear, we should call patients improved on weaker evidence.")
                ],
                solution=r"The cost has slope $f(c)\,[a\eta(c) - b\{1 - \eta(c)\}]$, which passes once from negative to positive.",
                verify=Independent(lambda: special.expit(-0.7 + 0.2 * cheapest(**POINT)), POINT, rtol=1e-3),
            ),
            Formula(
                "threshold",
                r"Find that threshold when $\operatorname{logit}\eta(x) = C + Bx$, with $B > 0$.",
                answer=threshold,
                names=["c"],
                marks=2,
                follow=lambda chance: (sp.log(chance / (1 - chance)) - C) / B,
                hints=["Turn the chance into log odds."],
                mistakes=[Mistake(-C / B, "That is the threshold for equal costs.")],
                solution="The odds at the threshold are $b/a$.",
                verify=Independent(cheapest, POINT, rtol=1e-3),
            ),
            Number(
                "value",
                f"Evaluate it when $C = {intercept}$, $B = {slope}$, and a miss costs {ratio} times as much as a false claim.",
                answer=float(threshold.subs({name: values[name.name] for name in threshold.free_symbols})),
                possible=(-np.inf, np.inf),
                follow=lambda threshold: threshold.at(**values),
                hints=["Only the ratio of the costs matters."],
                solution=f"Put $b/a = 1/{ratio}$.",
                verify=Independent(lambda: cheapest(**values), atol=1e-3),
            ),
            Formula(
                "youden",
                r"Find $\eta(c)$ at the cut-off that maximises sensitivity plus specificity.",
                answer=p,
                marks=2,
                hints=["Which costs turn the expected cost into the sum of the two error rates?"],
                mistakes=[Mistake(1 - p, "The rarer answer is the one whose mistakes are weighted up.")],
                solution="Take $a = 1/p$ and $b = 1/(1 - p)$. So Youden's cut-off is where the score leaves the chance of improving at its overall value.",
                verify=Independent(chance_at_youden, {"p": 0.8}, rtol=1e-5),
            ),
        ],
    )
