import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Question, Root, Written
from clinedu.mcid import losses

VERSION = 1
p, delta, n = sp.symbols("p delta n", positive=True)
c = sp.Symbol("c", real=True)
B, V = sp.symbols("B V", positive=True)
risk = p * c**2 + (1 - p) * (1 - c) ** 2
hinge = (p * c**3 + (1 - p) * (1 - c) ** 3) / 3
POINT = {"p": 0.7, "c": 0.4, "delta": 0.1}
GRID = (np.arange(200_000) + 0.5) / 200_000


def expected(loss, c):
    return np.mean(0.7 * 2 * GRID * loss(GRID - c) + 0.3 * 2 * (1 - GRID) * loss(c - GRID))


def distance(u):
    return np.maximum(-u, 0)


def least(loss):
    return optimize.minimize_scalar(lambda c: expected(loss, c), bounds=(0.11, 0.89), options={"xatol": 1e-8}).x


def question():
    return Question(
        title="What each loss aims at",
        level="exam",
        lesson="18-mcid-intervals",
        statement=r"""
        A change score $X$ lies in $(0, 1)$. A share $p$ of patients improve ($Y = 1$), and their scores have density $2x$. The
        others ($Y = -1$) have density $2(1 - x)$. A threshold $c$ in $(0, 1)$ gives a patient the margin $u = Y(X - c)$.
        """,
        assume={"p": "probability", "c": "probability"},
        parts=[
            Formula(
                "risk",
                "Find the probability that the margin is negative.",
                answer=risk,
                marks=2,
                hints=["Integrate each density over the side on which it is called wrongly."],
                mistakes=[Mistake(p * c**2 + (1 - p) * (1 - c**2), "The second group has its own density.")],
                milestones=[
                    Milestone(p * c**2, "the term for the improved"),
                    Milestone((1 - p) * (1 - c) ** 2, "the term for the others"),
                ],
                solution="The improved fall below $c$ with chance $c^2$ (one mark), and the others above it with chance $(1 - c)^2$ (one mark).",
                verify=Independent(lambda: expected(losses.zero_one, 0.4), POINT),
            ),
            Formula(
                "mcid",
                "Find the MCID, which minimises it.",
                answer=sp.solve(risk.diff(c), c)[0],
                names=["c", "MCID"],
                marks=2,
                hints=["It is a parabola."],
                mistakes=[Mistake(p, "The threshold should fall as more patients improve.", marks=1)],
                follow=lambda risk: Root(risk.slope(c), c),
                solution="The derivative is $2\\{c - (1 - p)\\}$ (one mark), which increases through zero (one mark).",
                verify=Independent(lambda: least(losses.zero_one), POINT, rtol=1e-4),
            ),
            Formula(
                "hinge",
                r"A narrow hinge is in effect the loss $\max(-u, 0)$. Find its expectation.",
                answer=hinge,
                marks=3,
                hints=[r"For the improved, it is $\int_0^c (c - x)\,2x\,dx$.", "The other group is its mirror image."],
                mistakes=[Mistake(hinge / 2, "Each density has a factor of 2.", marks=2)],
                milestones=[
                    Milestone(p * c**3 / 3, "the term for the improved"),
                    Milestone((1 - p) * (1 - c) ** 3 / 3, "the term for the others"),
                ],
                solution="The improved contribute $c^3/3$ (one mark). By symmetry the others contribute $(1 - c)^3/3$ (one mark). Weight them by their shares (one mark).",
                verify=Independent(lambda: expected(distance, 0.4), POINT),
            ),
            Formula(
                "start",
                "Find the threshold that minimises that expectation.",
                answer=sp.sqrt(1 - p) / (sp.sqrt(p) + sp.sqrt(1 - p)),
                names=["c", "MCID"],
                marks=3,
                hints=["At the minimum, the two kinds of mistake are equally common."],
                mistakes=[
                    Mistake(1 - p, "That is the MCID. The hinge aims elsewhere."),
                    Mistake(
                        sp.sqrt(p) / (sp.sqrt(p) + sp.sqrt(1 - p)),
                        "That is $1 - c$. The threshold should fall as more patients improve.",
                        marks=2,
                    ),
                ],
                solution=r"The derivative vanishes when $pc^2 = (1 - p)(1 - c)^2$ (one mark). Take positive roots (one mark) and solve (one mark). This is the MCID only if $p = 1/2$.",
                verify=Independent(lambda: least(distance), POINT, rtol=1e-4),
            ),
            Formula(
                "ramp",
                r"The ramp loss is 1 for $u \le 0$, and falls linearly to 0 at $u = \delta$. Find the threshold that minimises its expectation, when $\delta$ is small enough that $c \pm \delta$ lie in $(0, 1)$.",
                answer=1 - p + delta * (1 - 2 * p) / 2,
                names=["c", "MCID"],
                marks=4,
                hints=[
                    "Only patients on the ramp contribute to the derivative.",
                    r"They are the improved in $(c, c + \delta)$, and the others in $(c - \delta, c)$.",
                ],
                mistakes=[
                    Mistake(
                        1 - p - delta * (1 - 2 * p) / 2,
                        "The threshold is pushed *away* from the larger group.",
                        marks=3,
                    )
                ],
                solution=r"""
                The derivative is $1/\delta$ times the share of all patients who improved and are on the ramp, less the same for the others (one mark).
                Those terms are $p(2c + \delta)$ (one mark) and $(1 - p)(2 - 2c + \delta)$ (one mark). Equate them (one mark).
                """,
                verify=Independent(lambda: least(lambda u: losses.ramp(u, 0.1)), POINT, rtol=1e-4),
            ),
            Formula(
                "width",
                r"With curved densities, a centred ramp gives an estimate with bias $B\delta^2$ and variance $V/(n\delta)$, where $B > 0$. Find the $\delta$ of least mean squared error.",
                answer=(V / (4 * B**2 * n)) ** sp.Rational(1, 5),
                names=["delta"],
                marks=3,
                hints=["Square the bias."],
                mistakes=[
                    Mistake(
                        (V / (2 * B * n)) ** sp.Rational(1, 3),
                        "The mean squared error holds the *square* of the bias.",
                        marks=2,
                    )
                ],
                solution=r"Minimise $B^2\delta^4 + V/(n\delta)$ (one mark). Its derivative vanishes when $4B^2\delta^5 = V/n$ (one mark), so $\delta$ is of order $n^{-1/5}$ (one mark).",
                verify=Independent(
                    lambda: optimize.minimize_scalar(lambda d: (0.3 * d**2) ** 2 + 2 / (50 * d), bounds=(0.01, 5)).x,
                    {"B": 0.3, "V": 2.0, "n": 50.0},
                    rtol=1e-4,
                ),
            ),
            Written(
                "design",
                "A method minimises a very narrow ramp by the DC algorithm, starting from the hinge. It does well in simulations with $p = 1/2$. What do those simulations fail to show, and would a bootstrap reveal it?",
                checklist=[
                    "With $p = 1/2$ the design is symmetric, and the hinge, the ramp and the MCID all coincide.",
                    "Otherwise the start is biased, and a narrow ramp has so many local minima that the algorithm stays near it.",
                    "Each resample shares that bias, so the percentile interval is centred in the wrong place, and covers less as $n$ grows.",
                ],
                hints=["Put $p = 1/2$ into each of your thresholds."],
                solution="""
                All three thresholds are $1/2$ there, so the design cannot tell the losses apart (one mark). For other $p$ the hinge is biased
                towards $1/2$, and the algorithm stops at a nearby local minimum (one mark). The bootstrap measures spread about the estimate and
                cannot see this bias, which does not shrink with the interval (one mark).
                """,
            ),
        ],
    )
