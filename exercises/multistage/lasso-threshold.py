import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Function, Independent, Milestone, Mistake, Number, Question, Written

VERSION = 1
n_0, n_h, n_1, m = sp.symbols("n_0 n_h n_1 m", positive=True, integer=True)
p_0, p_1, rate = sp.symbols("p_0 p_1 lambda", positive=True)
score = n_1 * (1 - p_1) + n_h * (p_0 - p_1) - n_0 * (1 - p_0)


def draw(rng):
    return {"counts": [rng.integers(18, 25), rng.integers(11, 20), rng.integers(2, 6)]}


def soft_threshold(g, J, penalty):
    return np.sign(g) * np.maximum(np.abs(g) - penalty, 0) / J


@np.vectorize
def searched(g, J, penalty):
    """Bisection on the slope, which jumps at zero."""
    return optimize.bisect(lambda b: g - J * b - penalty * np.sign(b), -1e3, 1e3, xtol=1e-13)


def null_slope(counts):
    def loglik(beta):
        return np.log(np.diff(stats.logistic(beta).cdf(stats.logistic.ppf([0, 0.3, 0.8, 1])))) @ counts

    return (loglik(1e-5) - loglik(-1e-5)) / 2e-5


def question(counts):
    values = {"n_0": counts[0], "n_h": counts[1], "n_1": counts[2], "p_0": 0.3, "p_1": 0.2}
    return Question(
        title="When a feature enters",
        level="exam",
        lesson="15-bedside",
        statement=r"""
        One stage calls patients 0, sends them on, or calls them 1, by an ordinal logistic model with one yes/no feature,
        coded 1 and 0. Its coefficient $\beta$ and the two cut-offs maximise $\ell - \lambda|\beta|$, where $\ell$ is the
        whole log-likelihood. Of all the patients, a share $p_0$ were called 0 and a share $p_1$ were called 1. Among those
        with the feature, $n_0$ were called 0, $n_h$ were sent on and $n_1$ were called 1.
        """,
        assume={"p_0": "probability", "p_1": "probability"},
        given=["p_0 + p_1 < 1", "2 lambda < m"],
        parts=[
            Formula(
                "score",
                r"Find $\partial\ell/\partial\beta$ at $\beta = 0$, with the cut-offs at their best values there.",
                answer=score,
                marks=4,
                hints=[r"With $\beta = 0$ the cut-offs reproduce the shares.", "Add up $F(a) + F(b) - 1$."],
                mistakes=[
                    Mistake(n_1 * (1 - p_1) - n_0 * (1 - p_0), "Those who are sent on have a residual too.", marks=3)
                ],
                milestones=[
                    Milestone(-n_0 * (1 - p_0), "those called 0"),
                    Milestone(n_h * (p_0 - p_1), "those sent on"),
                    Milestone(n_1 * (1 - p_1), "those called 1"),
                ],
                solution="""
                At the null fit $F(L) = p_0$ and $F(U) = 1 - p_1$ (one mark). The residuals of the three labels are then
                $p_0 - 1$, $p_0 - p_1$ and $1 - p_1$ (two marks). Only patients with the feature count (one mark).
                """,
                verify=Independent(lambda: null_slope([4, 9, 7]), values | {"n_0": 4, "n_h": 9, "n_1": 7}),
            ),
            Number(
                "entry",
                rf"""
                Let $p_0 = 0.3$, $p_1 = 0.2$ and $(n_0, n_h, n_1) = ({counts[0]}, {counts[1]}, {counts[2]})$. Find the least
                $\lambda$ for which $\hat\beta = 0$.
                """,
                answer=abs(float(score.subs({name: values[name.name] for name in score.free_symbols}))),
                follow=lambda score: abs(score.at(**values)),
                marks=2,
                hints=["Zero is the maximum if a small move either way loses more than it gains."],
                mistakes=[
                    Mistake(
                        -abs(float(score.subs({name: values[name.name] for name in score.free_symbols}))),
                        "A penalty is not negative. Take the size of the score.",
                        marks=1,
                    )
                ],
                solution=r"""
                By concavity, zero is the maximum exactly when the score lies between $-\lambda$ and $\lambda$ (one mark).
                So take the size of the score (one mark).
                """,
                verify=Independent(lambda: abs(null_slope(counts))),
            ),
            Function(
                "update",
                r"""
                Coordinate descent maximises $g\beta - J\beta^2/2 - \lambda|\beta|$ at each step, where $J > 0$. Write a
                function of numpy arrays `(g, J, penalty)` that returns the maximiser.
                """,
                answer=soft_threshold,
                inputs=lambda rng, size: (rng.normal(0, 3, size), rng.uniform(0.5, 4, size), rng.uniform(0, 3, size)),
                edges=[tuple(np.array([x]) for x in (g, 2.0, 1.5)) for g in (0.0, 1.5, -1.5)],
                marks=3,
                hints=[r"Treat $\beta > 0$, $\beta < 0$ and $\beta = 0$ in turn."],
                solution=r"""
                It is $(g - \lambda)/J$ if $g > \lambda$, $(g + \lambda)/J$ if $g < -\lambda$, and otherwise 0.
                """,
                verify=Independent(searched),
            ),
            Formula(
                "separated",
                r"""
                In another cohort, all $m$ patients with the feature are called 1. Hold the upper cut-off at 0, and find
                $\hat\beta$ for $0 < \lambda < m/2$.
                """,
                answer=sp.log(m / rate - 1),
                names=["beta"],
                marks=3,
                hints=[r"Each of them contributes $\log F(\beta)$.", r"The maximum is at a positive $\beta$."],
                mistakes=[Mistake(sp.log(rate / (m - rate)), "These patients pull the coefficient *up*.", marks=2)],
                solution=r"""
                The score is $m\{1 - F(\beta)\}$ (one mark), which exceeds $\lambda$ at zero, so the maximum is where it
                has fallen to $\lambda$ (one mark). Solve (one mark). The estimate is finite, despite the separation.
                """,
                verify=Independent(
                    lambda: (
                        optimize.minimize_scalar(lambda b: 1.5 * abs(b) - 9 * stats.logistic.logcdf(b), tol=1e-12).x
                    ),
                    {"m": 9, "lambda": 1.5},
                ),
            ),
            Written(
                "caution",
                "Give three cautions about using and reporting such a fit when there are many features.",
                checklist=[
                    "The penalty depends on each feature's units, so standardise them, or weight them deliberately.",
                    "Estimates are shrunk and selected, so ordinary standard errors and p-values do not apply.",
                    "Of several correlated features it may keep any one, so a dropped feature need not be irrelevant.",
                ],
                hints=["Think about units, about standard errors, and about two nearly identical blood tests."],
                solution="""
                Rescaling a feature rescales its penalty, so the choice of units is a choice of model. The estimates are
                biased towards zero, and chosen by the same data, so Wald intervals are not valid. Among correlated features
                the choice is unstable, and being dropped is no evidence of having no effect.
                """,
            ),
        ],
    )
