import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Question, Root, ShowThat, Written

VERSION = 1
a, b, c, p, x, n_0, n_1 = sp.symbols("a b c p x n_0 n_1", positive=True)
risk = p * (1 - sp.exp(-c / a)) + (1 - p) * sp.exp(-c / b)
log_odds = sp.log(p * b / ((1 - p) * a)) + x * (1 / b - 1 / a)
threshold = a * b / (a - b) * sp.log((1 - p) * a / (p * b))
youden = threshold.subs(p, sp.Rational(1, 2))
POINT = {"a": 12.0, "b": 4.0, "p": 0.6, "c": 5.0, "x": 5.0, "n_0": 30.0, "n_1": 50.0}


def error(c, a=12.0, b=4.0, p=0.6):
    return p * stats.expon(scale=a).cdf(c) + (1 - p) * stats.expon(scale=b).sf(c)


def best(a=12.0, b=4.0, p=0.6):
    return optimize.brentq(lambda c: error(c + 1e-4, a, b, p) - error(c - 1e-4, a, b, p), 0.01, 40, xtol=1e-13)


def linearised(h=1e-3):
    by_a, by_b = best(12 + h, 4, 0.5) - best(12 - h, 4, 0.5), best(12, 4 + h, 0.5) - best(12, 4 - h, 0.5)
    return (by_a**2 * stats.expon(scale=12).var() / 50 + by_b**2 * stats.expon(scale=4).var() / 30) / (2 * h) ** 2


def question():
    return Question(
        title="Exponential gains in walking distance",
        level="exam",
        lesson="18-mcid-intervals",
        statement=r"""
        After rehabilitation, a share $p$ of patients say that they have improved. Their gain in walking distance $X$ is exponential
        with mean $a$. The gain of the others is exponential with mean $b < a$. A patient is called improved when $X \ge c$, where $c \ge 0$.
        """,
        assume={"p": "probability"},
        given=["b < a", "p b < (1 - p) a"],
        parts=[
            Formula(
                "risk",
                "Find the probability that a patient is called wrongly.",
                answer=risk,
                marks=2,
                hints=["There are two kinds of mistake, each weighted by its group's share."],
                mistakes=[Mistake(1 - risk, "That is the probability of a right call.", marks=1)],
                milestones=[
                    Milestone(p * (1 - sp.exp(-c / a)), "the improved who are missed"),
                    Milestone((1 - p) * sp.exp(-c / b), "the others who are claimed"),
                ],
                solution="The improved are missed when $X < c$ (one mark), and the others are claimed when $X \\ge c$ (one mark).",
                verify=Independent(lambda: error(5), POINT),
            ),
            Formula(
                "odds",
                "Find the log odds that a patient with gain $x$ says that they have improved.",
                answer=log_odds,
                marks=3,
                hints=["Use Bayes' rule with the two densities."],
                mistakes=[
                    Mistake(log_odds - sp.log(b / a), "Each density has a factor of one over its mean.", marks=2)
                ],
                milestones=[
                    Milestone(sp.log(p / (1 - p)), "the prior odds"),
                    Milestone(x * (1 / b - 1 / a), "the slope"),
                ],
                solution="The prior odds are $p/(1 - p)$ (one mark). Multiply by the ratio of the densities (one mark). The log is linear and increasing in $x$, so a logistic regression is exactly right (one mark).",
                verify=Independent(
                    lambda: np.log(1.5 * stats.expon(scale=12).pdf(5) / stats.expon(scale=4).pdf(5)), POINT
                ),
            ),
            Formula(
                "mcid",
                "Find the threshold that minimises the probability of a wrong call, supposing that it is positive.",
                answer=threshold,
                names=["c"],
                marks=3,
                hints=["The slope of the risk has the sign of the log odds."],
                mistakes=[Mistake(youden, "That ignores the share who improved.", marks=1)],
                solution="The risk is stationary where the log odds vanish (one mark). They rise with $x$, so this is the minimum (one mark). Solve (one mark).",
                verify=Independent(lambda: best(), POINT),
            ),
            Formula(
                "limit",
                "Find the least $p$ at which it is best to call everyone improved.",
                answer=a / (a + b),
                names=["p"],
                marks=2,
                hints=["Look at a patient who gained nothing."],
                mistakes=[
                    Mistake(
                        b / (a + b),
                        "The improved have the *lower* density at zero, so they must be the majority.",
                        marks=1,
                    )
                ],
                follow=lambda odds: Root(odds.where({x: 0}), p),
                solution="That happens when the log odds are not negative at $x = 0$ (one mark), so when $pb \\ge (1 - p)a$ (one mark).",
                verify=Independent(
                    lambda: optimize.brentq(lambda p: error(1e-7, p=p) - error(0, p=p), 0.1, 0.99), POINT, rtol=1e-5
                ),
            ),
            Formula(
                "youden",
                "Find the cut-off $k$ that maximises sensitivity plus specificity.",
                answer=youden,
                names=["k"],
                marks=2,
                hints=["Which value of $p$ weights the two error rates equally?"],
                mistakes=[Mistake(-youden, "The densities cross at a positive gain. Check the sign.", marks=1)],
                follow=lambda mcid: mcid.where({p: sp.Rational(1, 2)}),
                solution="It minimises the risk with $p = 1/2$ (one mark), so it is where the two densities cross (one mark).",
                verify=Independent(lambda: best(p=0.5), POINT),
            ),
            Formula(
                "variance",
                "We estimate $a$ and $b$ by the mean gains of $n_1$ improved patients and $n_0$ others. Find the large-sample variance of the estimate of $k$. You may use $k$ in your answer.",
                answer=(b**2 * (a - sp.Symbol("k")) ** 2 / n_1 + a**2 * (sp.Symbol("k") - b) ** 2 / n_0) / (a - b) ** 2,
                define={"k": youden},
                marks=5,
                hints=["Use the delta method.", r"Differentiate $k(1/b - 1/a) = \log a - \log b$ implicitly."],
                milestones=[
                    Milestone((b * (a - sp.Symbol("k")) / (a - b)) ** 2 / n_1, "the term for the improved", marks=2),
                    Milestone((a * (sp.Symbol("k") - b) / (a - b)) ** 2 / n_0, "the term for the others", marks=2),
                ],
                solution=r"""
                The means are independent, with variances $a^2/n_1$ and $b^2/n_0$ (one mark). Implicit differentiation (one mark) gives
                $\partial k/\partial a = b(a - k)/\{a(a - b)\}$ (one mark) and $\partial k/\partial b = a(k - b)/\{b(a - b)\}$ (one mark).
                Square, weight and add (one mark).
                """,
                verify=Independent(linearised, POINT, rtol=1e-4),
            ),
            ShowThat(
                "area",
                r"""
                The area under the ROC curve is the chance that an improved patient gains more than one who is not. Show that
                $\int_0^\infty e^{-x/a}\, b^{-1} e^{-x/b}\,dx = a/(a + b)$.
                """,
                start="int_0^oo exp(-x/a) exp(-x/b)/b dx",
                answer=["int_0^oo exp(-(1/a + 1/b) x)/b dx", "1/(b (1/a + 1/b))", "a/(a + b)"],
                marks=3,
                milestones=[
                    Milestone(
                        ["int_0^oo exp(-(1/a + 1/b) x)/b dx", "int_0^oo exp(-x (a + b)/(a b))/b dx"],
                        "a single exponential",
                        marks=2,
                    )
                ],
                hints=["Combine the two exponentials."],
                solution=r"""
                The integrand is one exponential, with rate $1/a + 1/b$ (two marks), so the integral is $1/\{b(1/a + 1/b)\}$.
                Multiply above and below by $a$ (one mark).
                """,
                verify=Independent(lambda: stats.expon(scale=4).expect(stats.expon(scale=12).sf), POINT),
            ),
            Written(
                "compare",
                "A colleague prefers the cut-off that maximises the sample's own sensitivity plus specificity. Compare the two estimators, and their intervals.",
                checklist=[
                    "The parametric estimate has error of order $n^{-1/2}$, but is inconsistent in general if the gains are not exponential.",
                    "The empirical cut-off needs no model, but maximises a step function and converges only as $n^{-1/3}$.",
                    "Its limit is not normal, so the delta method does not apply and the ordinary bootstrap is inconsistent: smooth, or take smaller resamples.",
                ],
                hints=["Think about the rate of convergence, and about what each assumes."],
                solution="""
                The model buys the usual root-$n$ rate, at the risk of bias (one mark). The empirical maximiser is decided by the few patients near
                the cut-off, and has the cube-root rate (one mark). It is not asymptotically linear, so its interval needs a smoothed loss or an
                $m$-out-of-$n$ bootstrap (one mark).
                """,
            ),
        ],
    )
