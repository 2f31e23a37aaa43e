import numpy as np
import sympy as sp
from scipy import optimize, special, stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question

VERSION = 1
beta, C = sp.symbols("beta C", real=True)
k, m, n = sp.symbols("k m n", positive=True, integer=True)
loglik = -m * sp.log(1 + sp.exp(C - beta))


def draw(rng):
    return {"signs": rng.integers(6, 13), "ill": rng.integers(150, 300)}


def with_sign(beta, C, m):
    return m * stats.logistic(beta).logsf(C)


def best_cutoff(k, n):
    return optimize.minimize_scalar(lambda C: -stats.binom.logpmf(k, n, stats.logistic.sf(C)), tol=1e-12).x


def newton_step(beta, C, m, h=1e-3):
    down, here, up = with_sign(beta + h * np.array([-1, 0, 1]), C, m)
    return -(up - down) * h / (2 * (up - 2 * here + down))


def question(signs, ill):
    cutoff = np.log((1000 - ill) / ill)
    return Question(
        title="An empty cell",
        lesson="12-ordinal-regression",
        statement=r"""
        A patient is ill with probability $F(\beta x - C)$, where $F(t) = 1/(1 + e^{-t})$ and $x$ is 1 if a rare sign is
        present and 0 if not. Of $n$ patients without the sign, $k$ are ill. All $m$ patients with the sign are ill.
        """,
        define={"F(t)": "1/(1 + exp(-t))"},
        given=["k < n"],
        parts=[
            Formula(
                "cutoff",
                "Estimate $C$ from the patients without the sign.",
                answer=sp.log((n - k) / k),
                names=["C"],
                hints=["Their fitted probability is $k/n$."],
                mistakes=[Mistake(sp.log(k / (n - k)), "That is the intercept. A high cut-off makes illness *rare*.")],
                solution="Solve $F(-C) = k/n$.",
                verify=Independent(best_cutoff, {"k": 3, "n": 10}, rtol=1e-5),
            ),
            Formula(
                "loglik",
                r"In terms of $\beta$, $C$ and $m$, what do the patients with the sign add to the log-likelihood?",
                answer=loglik,
                names=["l", "l(beta)"],
                hints=[r"Each contributes $\log F(\beta - C)$."],
                mistakes=[Mistake(-m * sp.log(1 + sp.exp(beta - C)), "That would be right if none were ill.")],
                solution=r"It is $m \log F(\beta - C)$, which rises towards 0 and never reaches it.",
                verify=Independent(with_sign, {"beta": 1.2, "C": 0.5, "m": 7}),
            ),
            Formula(
                "step",
                r"Hold $C$ fixed. By how much does one step of Newton's method increase $\beta$? Answer in terms of $\beta$ and $C$.",
                answer=1 + sp.exp(C - beta),
                marks=2,
                hints=["The step is the score over the information.", r"Write both with $p = F(\beta - C)$."],
                mistakes=[Mistake(loglik.diff(beta), "That is the score. Divide it by the information.")],
                follow=lambda loglik: -loglik.slope(beta) / loglik.slope(beta).slope(beta),
                solution="The score is $m(1 - p)$ and the information $mp(1 - p)$. The step, $1/p$, is always above 1.",
                verify=Independent(newton_step, {"beta": 1.2, "C": 0.5, "m": 7}, rtol=1e-5),
            ),
            Choice(
                "wald",
                r"What happens to the Wald statistic, $\beta$ over its standard error, as the steps go on?",
                options=[
                    Option("It grows without limit.", "The standard error grows too, and faster."),
                    Option("It settles at a positive value.", "Compare linear growth with exponential growth."),
                    Option("It tends to zero.", "So the strongest sign can look like no effect at all.", right=True),
                ],
                hints=[r"How does the information behave for large $\beta$?"],
                solution=r"The information falls like $e^{-\beta}$, so the statistic behaves like $\beta e^{-\beta/2}$.",
            ),
            Number(
                "limit",
                rf"""
                Let $n = 1000$, $k = {ill}$ and $m = {signs}$, and treat your estimate of $C$ as exact. Find the least
                $\beta$ whose log-likelihood is within 1.92 of the supremum.
                """,
                answer=cutoff + special.logit(np.exp(-1.92 / signs)),
                marks=2,
                hints=["The supremum of these patients' term is 0."],
                follow=lambda cutoff: cutoff.at(n=1000, k=ill) + special.logit(np.exp(-1.92 / signs)),
                solution=r"""
                Solve $m \log p = -1.92$, and then $\beta = C + \log\{p/(1 - p)\}$. There is no estimate, but there is a
                useful interval, from this value to infinity.
                """,
                verify=Independent(
                    lambda: optimize.brentq(lambda b: with_sign(b, best_cutoff(ill, 1000), signs) + 1.92, -9, 20),
                    rtol=1e-5,
                ),
            ),
        ],
    )
