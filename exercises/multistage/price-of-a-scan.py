import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Root
from clinedu.multistage.formulas import C_1, C_2, c

VERSION = 1
p, s, r = sp.symbols("p s r", positive=True)
scanning = c + C_1 * p * (1 - s) + C_2 * (1 - p) * (1 - r)
(lower,), (upper,) = sp.solve(scanning - C_1 * p, p), sp.solve(scanning - C_2 * (1 - p), p)
worth = C_1 * C_2 * (s + r - 1) / (C_1 + C_2)
POINT = {"p": 0.3, "s": 0.9, "r": 0.8, "c": 1.0, "C_1": 12.0, "C_2": 7.0}


def draw(rng):
    return {"miss": rng.integers(8, 14), "needless": rng.integers(16, 25), "sensitivity": rng.integers(80, 93) / 100}


def losses(p, s=0.9, r=0.8, c=1.0, miss=12.0, needless=7.0):
    """The mean loss of calling 0, scanning and calling 1, from the table of disease against scan."""
    table, loss = (
        np.array([[(1 - p) * r, (1 - p) * (1 - r)], [p * (1 - s), p * s]]),
        np.array([[0, needless], [miss, 0]]),
    )
    return np.array([(table * loss[:, calls]).sum() for calls in ([0, 0], [0, 1], [1, 1])]) + [0, c, 0]


def most_saved(**setting):
    def extra(p):
        found = losses(p, c=0, **setting)
        return found[1] - found[::2].min()

    return -optimize.minimize_scalar(extra, bounds=(0, 1), options={"xatol": 1e-10}).fun


def question(miss, needless, sensitivity):
    values = {"C_1": miss, "C_2": needless, "s": sensitivity, "r": 0.95}
    return Question(
        title="The price of a scan",
        lesson="15-bedside",
        statement=r"""
        After her blood tests, a child has a stone with probability $p$. Missing a stone costs $C_1$, a needless
        procedure costs $C_2$, and a right decision costs nothing. You may decide now, or pay $c$ for a scan with
        sensitivity $s$ and specificity $r$, and then do as it says.
        """,
        assume=dict.fromkeys("psr", "probability"),
        given=["s + r > 1"],
        parts=[
            Formula(
                "scanning",
                "Find the whole expected cost of ordering the scan.",
                answer=scanning,
                marks=2,
                hints=["The scan can be wrong in two ways."],
                mistakes=[Mistake(scanning - c, "The scan itself must be paid for.")],
                solution="A miss has probability $p(1 - s)$, and a needless procedure $(1 - p)(1 - r)$.",
                verify=Independent(lambda p: losses(p)[1], POINT),
            ),
            Formula(
                "lower",
                "At what $p$ does scanning cost the same as deciding now that there is no stone?",
                answer=lower,
                names=["p"],
                marks=2,
                hints=["Deciding that there is no stone costs $C_1 p$."],
                mistakes=[Mistake(c / C_1, "That is the threshold for a scan that is never wrong.")],
                follow=lambda scanning: Root(scanning - C_1 * p, p),
                solution="The scan saves $C_1 p s$ in misses, at a cost of $c + C_2 (1 - p)(1 - r)$. Equate them.",
                verify=Independent(lambda: optimize.brentq(lambda p: np.diff(losses(p))[0], 0, 1), POINT),
            ),
            Formula(
                "upper",
                "At what $p$ does it cost the same as going straight to the procedure?",
                answer=upper,
                names=["p"],
                marks=2,
                hints=["Going straight to the procedure costs $C_2 (1 - p)$."],
                mistakes=[Mistake(1 - c / C_2, "That is the threshold for a scan that is never wrong.")],
                follow=lambda scanning: Root(scanning - C_2 * (1 - p), p),
                solution="The scan saves $C_2 (1 - p) r$, at a cost of $c + C_1 p (1 - s)$. Equate them.",
                verify=Independent(lambda: optimize.brentq(lambda p: np.diff(losses(p))[1], 0, 1), POINT),
            ),
            Formula(
                "worth",
                "Suppose that $s + r > 1$. Above what price $c$ is the scan worth ordering for no child at all?",
                answer=worth,
                names=["c"],
                marks=2,
                hints=["The scan helps most where the two immediate decisions cost the same."],
                mistakes=[Mistake(worth.subs({s: 1, r: 1}), "That is the worth of a perfect scan.")],
                follow=lambda lower, upper: Root(lower - upper, c),
                solution=r"""
                At $p = C_2/(C_1 + C_2)$, deciding now costs $K = C_1 C_2/(C_1 + C_2)$, and scanning costs
                $c + K(2 - s - r)$. The thresholds meet when these are equal.
                """,
                verify=Independent(lambda: most_saved(), POINT, rtol=1e-5),
            ),
            Number(
                "value",
                f"Evaluate that price when $C_1 = {miss}$, $C_2 = {needless}$, $s = {sensitivity}$ and $r = 0.95$.",
                answer=worth.subs({C_1: miss, C_2: needless, s: sensitivity, r: 0.95}),
                follow=lambda worth: worth.at(**values),
                hints=["Use your formula."],
                solution="Substitute. Accuracy enters only through Youden's index, $s + r - 1$.",
                verify=Independent(lambda: most_saved(s=sensitivity, r=0.95, miss=miss, needless=needless), rtol=1e-5),
            ),
        ],
    )
