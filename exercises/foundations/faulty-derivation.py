import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Option, Question, Working, tex
from clinedu.fatality.formulas import d, rate

VERSION = 1
Q = sp.Symbol("Q", positive=True)
loglik = d * sp.log(rate) - rate**2 * Q
TIMES, DIED = np.array([1.5, 2.0, 4.0, 7.0]), np.array([1, 1, 0, 1])
DATA = {"d": 3, "Q": (TIMES**2).sum()}


def weibull(lambda_):
    law = stats.weibull_min(2, scale=1 / lambda_)
    return np.where(DIED, law.logpdf(TIMES), law.logsf(TIMES)).sum()


def question():
    right = loglik + d * sp.log(rate)
    (estimate,) = [root for root in sp.solve(right.diff(rate), rate) if root.is_positive]
    information = sp.simplify(-right.diff(rate, 2).subs(rate, estimate))
    best = optimize.minimize_scalar(lambda x: -weibull(x), bounds=(0.01, 2), options={"xatol": 1e-10}).x
    return Question(
        title="Mend a derivation",
        lesson="01-likelihood",
        statement=rf"""
        Hip implants wear out, so their time to failure is modelled by $S(t) = \exp(-\lambda^2 t^2)$, with
        $\lambda > 0$. Of $n$ implants, $d$ fail. Let $Q = \sum_i t_i^2$, over failure and censoring times alike.
        A colleague writes:

        1. The density is $f(t) = -S'(t) = 2\lambda^2 t \exp(-\lambda^2 t^2)$.
        2. A failure contributes $f(t_i)$, and a censored implant $S(t_i)$.
        3. So, up to a constant, $\ell = {tex(loglik)}$.
        4. Setting the derivative to zero gives $\hat\lambda = \sqrt{{d/(2Q)}}$.
        """,
        parts=[
            Choice(
                "line",
                "Which is the first line that is wrong?",
                options=[
                    Option("Line 1", r"The chain rule does give $2\lambda^2 t$."),
                    Option("Line 2", "Those are the usual contributions under noninformative censoring."),
                    Option("Line 3", r"Each failure brings a factor of $\lambda^2$, not $\lambda$.", right=True),
                    Option("Line 4", "It is wrong, but it follows correctly from the line before."),
                ],
                hints=["Check each line against the one before it, and not against the truth."],
                solution="Line 3 copies the exponential's first term without looking at the new density.",
            ),
            Formula(
                "loglik",
                r"Give the right log-likelihood, in terms of $\lambda$, $d$ and $Q$.",
                answer=right,
                names=["l", "log L"],
                up_to="constant",
                parameters=["lambda"],
                hints=["Take the log of the density in line 1."],
                mistakes=[Mistake(loglik, "That is line 3 again.")],
                solution=r"A failure contributes $2\log\lambda + \log 2t_i - \lambda^2 t_i^2$, and the middle term is a constant.",
                verify=Independent(weibull, {**DATA, "lambda": 0.2}, {**DATA, "lambda": 0.5}),
            ),
            Working(
                "solve",
                r"Set its derivative to zero, and solve for $\lambda$.",
                start=sp.Eq(sp.Derivative(right, rate), 0),
                answer=[sp.Eq(right.diff(rate), 0), sp.Eq(rate**2, estimate**2), sp.Eq(rate, estimate)],
                unknown=rate,
                marks=2,
                follow=lambda loglik: sp.Eq(sp.Derivative(loglik, rate), 0),
                hints=[r"Multiply through by $\lambda$, which is positive."],
                mistakes=[Mistake([sp.Eq(right.diff(rate), 0), sp.Eq(rate, d / Q)], r"That is $\lambda^2$.")],
                solution=r"As a check, $T^2$ is exponential with rate $\lambda^2$, whose estimate is events over total time.",
                verify=Independent(lambda: best, DATA),
            ),
            Formula(
                "information",
                r"Find the observed information at $\hat\lambda$, in terms of $d$ and $Q$ alone.",
                answer=information,
                names=["J", "I"],
                free_of=["lambda"],
                hints=["Differentiate twice, change the sign, and then put in the estimate."],
                mistakes=[Mistake(information / 2, "Both terms of the log-likelihood have a second derivative.")],
                follow=lambda loglik, solve: -loglik.slope(rate).slope(rate).where({rate: solve}),
                solution=rf"The information is ${tex(-right.diff(rate, 2))}$, and at the estimate its two terms are equal.",
                verify=Independent(
                    lambda: -(weibull(best + 1e-4) - 2 * weibull(best) + weibull(best - 1e-4)) / 1e-8, DATA, rtol=1e-4
                ),
            ),
        ],
    )
