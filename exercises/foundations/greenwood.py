import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Written
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import d, i, n

VERSION = 1
p, S, N, V = sp.symbols("p S N V", positive=True)
m = sp.Symbol("m", positive=True, integer=True)
events, at_risk = sp.IndexedBase("d"), sp.IndexedBase("n")
loglik = d * sp.log(p) + (n - d) * sp.log(1 - p)
variance = sp.factor(-1 / loglik.diff(p, 2).subs(p, f.discrete_hazard_estimate))
terms = sp.Sum(events[i] / (at_risk[i] * (at_risk[i] - events[i])), (i, 1, m))


def draw(rng):
    return {"estimate": rng.integers(86, 94) / 100, "error": rng.integers(55, 75) / 1000}


def delta(function, means, variances):
    return optimize.approx_fprime(np.array(means, dtype=float), function, 1e-8) ** 2 @ np.array(variances)


def survival_variance(deaths, numbers):
    hazards = np.divide(deaths, numbers)
    return delta(lambda x: np.prod(1 - x), hazards, stats.binom.var(numbers, hazards) / np.square(numbers))


def question(estimate, error):
    spread = error / (estimate * -np.log(estimate))

    def upper():
        scale = np.sqrt(delta(lambda x: np.log(-np.log(x[0])), [estimate], [error**2]))
        return optimize.brentq(lambda x: np.log(np.log(estimate) / np.log(x)) - 1.96 * scale, estimate, 1 - 1e-9)

    return Question(
        title="The standard error of Kaplan-Meier",
        level="exam",
        lesson="03-hazards",
        statement=r"""
        Up to time $t$ there are $m$ distinct times of death. At the $i$th, $d_i$ of the $n_i$ patients at risk die, with
        $d_i < n_i$. The likelihood is $\prod_i p_i^{d_i}(1 - p_i)^{n_i - d_i}$. Write $S$ for the Kaplan-Meier estimate at $t$.
        You may use the delta method: the variance of $g(X)$ is about $g'(X)^2$ times that of $X$.
        """,
        assume={"S": "probability", "d_i": range(1, 7), "n_i": range(7, 40)},
        given=["d < n"],
        indices={"i": (1, "m")},
        parts=[
            Formula(
                "hazard",
                r"Take one time, and drop its subscript. Use the observed information to estimate the variance of $\hat p$, in terms of $d$ and $n$.",
                answer=variance,
                marks=2,
                hints=[r"Differentiate the log of one factor twice, and put $p = \hat p$."],
                mistakes=[Mistake(1 / variance, "That is the information. The variance is its reciprocal.")],
                solution=r"The information is $d/p^2 + (n - d)/(1 - p)^2$. At $\hat p = d/n$ it is $n^3/\{d(n - d)\}$.",
                verify=Independent(lambda: stats.binom.var(20, 0.15) / 400, {"d": 3, "n": 20}),
            ),
            Formula(
                "greenwood",
                r"Estimate the variance of the Kaplan-Meier estimate, in terms of $S$ and a sum over $i = 1, \dots, m$.",
                answer=S**2 * terms,
                marks=4,
                hints=[
                    r"The information matrix is diagonal, so the $\hat p_i$ are nearly independent. Take logs to get a sum.",
                    r"Use the delta method twice: to $\log(1 - \hat p_i)$, and back from $\log S$.",
                ],
                mistakes=[
                    Mistake(terms, r"That is the variance of $\log S$."),
                    Mistake(S * terms, "The delta method squares the derivative."),
                ],
                follow=lambda hazard: (
                    S**2
                    * sp.Sum(hazard.where({d: events[i], n: at_risk[i]}) / (1 - events[i] / at_risk[i]) ** 2, (i, 1, m))
                ),
                solution=r"""
                We have $\log S = \sum_i \log(1 - \hat p_i)$. Each term has variance about
                $\operatorname{var}(\hat p_i)/(1 - \hat p_i)^2 = d_i/\{n_i(n_i - d_i)\}$, and these add. Exponentiating multiplies the
                variance by $S^2$. This is Greenwood's formula.
                """,
                verify=Independent(
                    lambda: survival_variance([2, 3], [20, 15]),
                    {"S": 0.72, "m": 2, "d": [2, 3], "n": [20, 15]},
                    rtol=1e-5,
                ),
            ),
            Formula(
                "uncensored",
                r"Suppose that $N$ patients start and none is censored. Simplify that variance to a function of $S$ and $N$.",
                answer=S * (1 - S) / N,
                marks=3,
                hints=[r"Now $n_{i+1} = n_i - d_i$. Split each term into partial fractions."],
                mistakes=[Mistake((1 - S) / (N * S), "That is the sum. Multiply it by $S^2$.")],
                solution=r"Each term is $1/n_{i+1} - 1/n_i$, so the sum collapses to $1/(NS) - 1/N$. The result is the binomial variance, as it should be.",
                verify=Independent(lambda: survival_variance([2, 3], [20, 18]), {"S": 0.75, "N": 20}, rtol=1e-5),
            ),
            Formula(
                "log-log",
                r"Let $V$ be the variance of $S$. Find the variance of $\log(-\log S)$, in terms of $V$ and $S$.",
                answer=V * sp.log(-sp.log(S)).diff(S) ** 2,
                marks=2,
                hints=["Use the chain rule, and square."],
                mistakes=[Mistake(V / sp.log(S) ** 2, r"The inner logarithm has a derivative too.")],
                solution=r"The derivative is $1/(S\log S)$.",
                verify=Independent(
                    lambda: delta(lambda x: np.log(-np.log(x[0])), [0.7], [0.01]), {"S": 0.7, "V": 0.01}, rtol=1e-5
                ),
            ),
            Number(
                "limit",
                rf"""
                A study finds $S = {estimate}$ with standard error {error}. Form the interval of $\pm 1.96$ standard errors on the
                $\log(-\log)$ scale, and transform it back. What is the upper limit for the survival probability?
                """,
                answer=estimate ** np.exp(-1.96 * spread),
                possible=(0, 1),
                marks=2,
                follow=lambda log_log: estimate ** np.exp(-1.96 * np.sqrt(float(log_log.at(S=estimate, V=error**2)))),
                hints=["The transformation is decreasing, so it swaps the ends."],
                mistakes=[Mistake(estimate ** np.exp(1.96 * spread), "That is the lower limit.")],
                solution=rf"The standard error on that scale is {spread:.4f}, so the limit is ${estimate}^{{\exp(-1.96 \times {spread:.4f})}}$.",
                verify=Independent(upper, rtol=1e-5),
            ),
            Written(
                "comment",
                "Why might you prefer that interval to $S$ plus or minus 1.96 standard errors? Where on the curve would you trust neither?",
                checklist=[
                    "Says that the transformed interval stays between 0 and 1, or that it allows for skewness.",
                    "Says that both rest on large-sample theory, which fails where few are at risk or few have died.",
                ],
                hints=["Try the plain interval on the numbers above."],
                solution="""
                The plain interval is symmetric, and can pass 0 or 1; the transformed one cannot. Both need a fair number of deaths
                and of patients at risk, so both are poor at the very start of the curve and in its far tail.
                """,
            ),
        ],
    )
