from itertools import product

import numpy as np
import sympy as sp
from scipy import stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Root

VERSION = 1
theta, J_1, J_2, J_3, c_12, c_13, c_23 = sp.symbols("theta J_1 J_2 J_3 c_12 c_13 c_23", positive=True)
r = sp.Symbol("r", real=True)
ANSWERS = np.array(list(product((0, 1), repeat=3)))


def moments(prevalence, s, f=(0.1, 0.2, 0.05)):
    """The moments of the three answers, by listing all eight patterns."""
    chance = sum(w * stats.bernoulli(p).pmf(ANSWERS).prod(axis=1) for w, p in ((prevalence, s), (1 - prevalence, f)))
    u = (ANSWERS - chance @ ANSWERS).T
    found = {f"c_{j + 1}{k + 1}": chance @ (u[j] * u[k]) for j, k in ((0, 1), (0, 2), (1, 2))}
    third = chance @ u.prod(axis=0)
    return found | {"r": third / np.sqrt(np.prod(list(found.values()))), "t": third, "m": chance @ ANSWERS[:, 0]}


WORLD = moments(0.3, (0.9, 0.7, 0.65))
POINT = {name: WORLD[name] for name in ("c_12", "c_13", "c_23", "r")} | {
    "theta": 0.3,
    "J_1": 0.8,
    "J_2": 0.5,
    "J_3": 0.6,
}


def draw(rng):
    return {"percent": rng.integers(20, 40), "first": rng.integers(78, 95)}


def question(percent, first):
    seen = moments(percent / 100, (first / 100, 0.7, 0.65))
    skill = np.sqrt(seen["c_12"] * seen["c_13"] / seen["c_23"] / (percent / 100 * (1 - percent / 100)))
    return Question(
        title="Three raters are enough",
        level="standard",
        lesson="09-latent-classes",
        statement=r"""
        Three conditionally independent raters answer $Y_k = 1$ or $0$. The prevalence is $\theta$, and rater $k$ has
        sensitivity $s_k$, false-positive rate $f_k$ and skill $J_k = s_k - f_k > 0$. The lesson showed that
        $c_{jk} = \operatorname{Cov}(Y_j, Y_k) = \theta(1 - \theta) J_j J_k$. You will recover the parameters from
        moments that can be observed.
        """,
        assume={"theta": "probability"},
        parts=[
            Formula(
                "skill",
                r"Find $J_1$ in terms of $\theta$, $c_{12}$, $c_{13}$ and $c_{23}$.",
                answer=sp.sqrt(c_12 * c_13 / (c_23 * theta * (1 - theta))),
                aliases={"c_21": "c_12", "c_31": "c_13", "c_32": "c_23"},
                marks=2,
                names=["J_1"],
                hints=["Find a product and quotient of covariances in which $J_2$ and $J_3$ cancel."],
                mistakes=[Mistake(c_12 * c_13 / (c_23 * theta * (1 - theta)), "That is $J_1^2$.")],
                solution=r"$c_{12} c_{13} / c_{23} = \theta(1 - \theta) J_1^2$. Take the positive root.",
                verify=Independent(lambda: 0.9 - 0.1, POINT),
            ),
            Formula(
                "third",
                r"Find $t = E\prod_{k=1}^3 (Y_k - EY_k)$ in terms of $\theta$, $J_1$, $J_2$ and $J_3$.",
                answer=theta * (1 - theta) * (1 - 2 * theta) * J_1 * J_2 * J_3,
                marks=2,
                names=["t"],
                hints=[r"Given the class $S$, which is 0 or 1, $Y_k - EY_k$ has mean $J_k (S - \theta)$."],
                mistakes=[
                    Mistake(theta * (1 - theta) * J_1 * J_2 * J_3, r"You need the *third* central moment of $S$.")
                ],
                solution=r"""
                Condition on $S$ and use independence: $t = J_1 J_2 J_3\, E(S - \theta)^3$, and
                $E(S - \theta)^3 = \theta(1 - \theta)^3 - (1 - \theta)\theta^3$.
                """,
                verify=Independent(lambda: WORLD["t"], POINT),
            ),
            Formula(
                "prevalence",
                r"Let $r = t / \sqrt{c_{12} c_{13} c_{23}}$. Find $\theta$ in terms of $r$ alone.",
                answer=(1 - r / sp.sqrt(r**2 + 4)) / 2,
                marks=2,
                names=["theta"],
                hints=[
                    "The skills cancel from $r$.",
                    r"Put $u = 1 - 2\theta$, so that $4\theta(1 - \theta) = 1 - u^2$.",
                ],
                mistakes=[
                    Mistake((1 + r / sp.sqrt(r**2 + 4)) / 2, "That root switches the labels. Check the sign of $t$.")
                ],
                follow=lambda third: Root(third / (J_1 * J_2 * J_3 * sp.sqrt(theta * (1 - theta)) ** 3) - r, theta),
                solution=r"With $u = 1 - 2\theta$, $r = 2u/\sqrt{1 - u^2}$, so $u = r/\sqrt{r^2 + 4}$, with the sign of $r$.",
                verify=Independent(lambda: 0.3, POINT),
            ),
            Number(
                "sensitivity",
                rf"""
                A very large study has $EY_1 = {seen["m"]:.5f}$, $c_{{12}} = {seen["c_12"]:.6f}$,
                $c_{{13}} = {seen["c_13"]:.6f}$ and $c_{{23}} = {seen["c_23"]:.6f}$, and gives $\theta = {percent / 100}$.
                Find $s_1$.
                """,
                answer=seen["m"] + (1 - percent / 100) * skill,
                hints=[r"$EY_1 = f_1 + \theta J_1$."],
                mistakes=[Mistake(skill, "That is $J_1$. Now use the mean to separate $s_1$ from $f_1$.")],
                follow=lambda skill: (
                    seen["m"]
                    + (1 - percent / 100)
                    * skill.at(theta=percent / 100, c_12=seen["c_12"], c_13=seen["c_13"], c_23=seen["c_23"])
                ),
                solution=rf"$J_1 = {skill:.3f}$, and $s_1 = EY_1 + (1 - \theta) J_1$.",
                verify=Independent(lambda: first / 100),
            ),
        ],
    )
