import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Table
from clinedu.multistage import formulas as f
from clinedu.multistage.formulas import F, L, U, eta

VERSION = 1
LABELS = [p.replace(F, sp.Lambda(f.t, f.logistic_cdf)) for p in (f.chance_zero, f.chance_on, f.chance_one)]


def draw(rng):
    return {"low": -rng.integers(5, 16) / 10, "high": rng.integers(17, 26) / 10, "score": rng.integers(7, 15) / 10}


def chances(score, low, high):
    return np.diff(stats.logistic(score).cdf([-np.inf, low, high, np.inf]))


def peak(L, U):
    return optimize.minimize_scalar(lambda score: -chances(score, L, U)[1], (L, U), tol=1e-12)


def question(low, high, score):
    at = {L: low, U: high, eta: score}
    return Question(
        title="Mild, moderate or severe",
        level="warm-up",
        lesson="12-ordinal-regression",
        statement=r"""
        A patient with score $\eta$ is graded mild if $\eta + \varepsilon < L$, severe if $\eta + \varepsilon \ge U$,
        and moderate otherwise. The noise has the logistic distribution function $F(t) = 1/(1 + e^{-t})$.
        """,
        define={"F(t)": "1/(1 + exp(-t))"},
        given=["L < U"],
        parts=[
            Table(
                "chances",
                rf"Give the chances of mild, moderate and severe when $L = {low}$, $U = {high}$ and $\eta = {score}$.",
                answer=[float(p.subs(at)) for p in LABELS],
                places=3,
                marks=2,
                hints=[r"Mild means $\varepsilon < L - \eta$."],
                solution=r"They are $F(L - \eta)$, $F(U - \eta) - F(L - \eta)$ and $1 - F(U - \eta)$.",
                verify=Independent(lambda: chances(score, low, high)),
            ),
            Formula(
                "peak",
                r"For general $L$ and $U$, at what score is moderate most probable?",
                answer=(L + U) / 2,
                names=["eta"],
                hints=["Set the derivative to zero.", "The logistic density is symmetric, with one peak."],
                mistakes=[Mistake((U - L) / 2, "That is half the width of the band, not its position.")],
                solution=r"We need $f(U - \eta) = f(L - \eta)$, so by symmetry $U - \eta = \eta - L$.",
                verify=Independent(lambda L, U: peak(L, U).x, {"L": -0.4, "U": 2.0}, rtol=1e-5),
            ),
            Formula(
                "height",
                "What is the chance of moderate at that score?",
                answer=sp.tanh((U - L) / 4),
                marks=2,
                hints=["The noise must lie within $(U - L)/2$ of zero."],
                mistakes=[Mistake(sp.tanh((U - L) / 2), "Each cut-off is only *half* the width from the score.")],
                follow=lambda peak: LABELS[1].subs(eta, peak),
                solution=r"With $h = (U - L)/2$, it is $F(h) - F(-h) = (e^h - 1)/(e^h + 1) = \tanh(h/2)$.",
                verify=Independent(lambda L, U: -peak(L, U).fun, {"L": -0.4, "U": 2.0}),
            ),
            Number(
                "width",
                "How large must $U - L$ be before moderate is the most probable grade for some patient?",
                answer=2 * np.log(2),
                marks=2,
                hints=["Its best hope is at the midpoint, where mild and severe are equally probable."],
                mistakes=[Mistake(2 * np.log(3), "It need only beat each of the others, not both together.")],
                solution=r"At the midpoint it needs a chance above $1/3$, so $F(-h) < 1/3$ and $h > \log 2$.",
                verify=Independent(lambda: optimize.brentq(lambda g: np.diff(chances(g / 2, 0, g))[0], 0.1, 9)),
            ),
        ],
    )
