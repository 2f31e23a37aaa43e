import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, Written
from clinedu.fatality.formulas import i, n, rate_1, rate_2, t

VERSION = 1
k, d_1, d_2 = sp.symbols("k d_1 d_2", positive=True)
L, x = sp.Symbol("L", real=True), sp.IndexedBase("x")
total = rate_1 + rate_2
exposure = sp.Sum(x[i] ** k, (i, 1, n))
events = d_1 * sp.log(rate_1) + d_2 * sp.log(rate_2) + (d_1 + d_2) * sp.log(k) + (k - 1) * L
TIMES, OUTCOME = np.array([2.0, 3.0, 5.0, 6.0, 8.0, 9.0, 4.0]), np.array([1, 2, 0, 2, 1, 2, 0])
POINT = {
    "lambda_1": 0.02, "lambda_2": 0.05, "k": 1.4, "t": 6.0,
    "n": 7, "x": TIMES, "d_1": 2, "d_2": 3, "L": np.log(TIMES[OUTCOME > 0]).sum(),
}  # fmt: skip


def draw(rng):
    return {"deaths": rng.integers(22, 36), "discharges": rng.integers(55, 80), "waiting": rng.integers(90, 130)}


def clock(rate, shape):
    return stats.weibull_min(shape, scale=rate ** (-1 / shape))


def loglik(lambda_1, lambda_2, k):
    """Two independent Weibull clocks have these cause-specific hazards."""
    clocks = enumerate((clock(lambda_1, k), clock(lambda_2, k)), start=1)
    return sum(np.where(j == OUTCOME, law.logpdf(TIMES), law.logsf(TIMES)).sum() for j, law in clocks)


def best_rate():
    return np.exp(optimize.minimize_scalar(lambda y: -loglik(np.exp(y), 0.05, 1.4), (-5, -3)).x)


def question(deaths, discharges, waiting):
    resolved = deaths + discharges
    error = np.sqrt(deaths * discharges / resolved**3)

    def by_delta_method():
        rates = np.array([deaths, discharges]) / 900
        slope = optimize.approx_fprime(rates, lambda y: y[0] / y.sum(), 1e-9)
        return np.sqrt(slope**2 @ (rates**2 / [deaths, discharges]))

    return Question(
        title="Hazards that keep pace",
        level="exam",
        lesson="08-outbreak",
        statement=r"""
        A hospital stay ends in death ($j = 1$) or discharge ($j = 2$). At time $t$ after admission, the cause-specific hazards are
        $h_j(t) = \lambda_j k t^{k-1}$, where $\lambda_1$, $\lambda_2$ and $k$ are positive. Patient $i$ of $n$ is followed for a time $x_i$, until the
        stay ends or is noninformatively censored. There are $d_1$ deaths and $d_2$ discharges, and $L$ is the sum of $\log x_i$ over those $d_1 + d_2$ patients.
        """,
        assume={"x_i": "positive"},
        parts=[
            Formula(
                "staying",
                "Find the probability that a patient is still in hospital at time $t$.",
                answer=sp.exp(-total * t**k),
                marks=2,
                names=["S", "S(t)", "P(T > t)"],
                hints=["Integrate the total hazard."],
                mistakes=[Mistake(sp.exp(-rate_1 * t**k), "A discharge ends the stay too.", marks=1)],
                milestones=[Milestone(total * t**k, "the cumulative hazard")],
                solution=r"The cumulative hazard of leaving is $(\lambda_1 + \lambda_2)t^k$ (one mark), and $S = e^{-H}$ (one mark).",
                verify=Independent(lambda: clock(0.02, 1.4).sf(6) * clock(0.05, 1.4).sf(6), POINT),
            ),
            Formula(
                "incidence",
                "Find the probability that a patient has died in hospital by time $t$.",
                answer=rate_1 / total * (1 - sp.exp(-total * t**k)),
                marks=3,
                names=["C_1", "F_1", "C_1(t)"],
                hints=["Integrate $S(u)\\,h_1(u)$.", "Substitute $v = u^k$."],
                mistakes=[Mistake(1 - sp.exp(-rate_1 * t**k), "That treats discharge as censoring.")],
                milestones=[
                    Milestone(1 - sp.exp(-total * t**k), "the chance of having left"),
                    Milestone(rate_1 / total, "the share of deaths"),
                ],
                solution=r"It is $\int_0^t S(u)\,h_1(u)\,du$ (one mark). With $v = u^k$ this is $\lambda_1\int_0^{t^k} e^{-(\lambda_1 + \lambda_2)v}\,dv$ (one mark), which is elementary (one mark).",
                verify=Independent(
                    lambda: integrate.quad(lambda u: clock(0.02, 1.4).pdf(u) * clock(0.05, 1.4).sf(u), 0, 6)[0], POINT
                ),
            ),
            Formula(
                "loglik",
                r"Find the log-likelihood of $(\lambda_1, \lambda_2, k)$, up to a constant. Your answer may hold a sum over $i = 1, \dots, n$.",
                answer=events - total * exposure,
                up_to="constant",
                parameters=["lambda_1", "lambda_2", "k"],
                marks=4,
                names=["l", "ell"],
                hints=["Everyone contributes $S(x_i)$. A stay that ended also contributes a hazard."],
                mistakes=[
                    Mistake(
                        events - (d_1 + d_2) * sp.log(k) - total * exposure,
                        "The factor $k$ in the hazard is a parameter, and cannot be dropped.",
                        marks=3,
                    )
                ],
                milestones=[
                    Milestone(events, "the log hazards", marks=2),
                    Milestone(-total * exposure, "the cumulative hazards", marks=2),
                ],
                solution=r"""
                A censored patient contributes $S(x_i)$ (one mark), and one with outcome $j$ contributes $h_j(x_i)\,S(x_i)$ (one mark). The log hazards add to
                $d_1\log\lambda_1 + d_2\log\lambda_2 + (d_1 + d_2)\log k + (k - 1)L$ (one mark). Subtract every patient's cumulative hazard (one mark).
                """,
                verify=Independent(loglik, POINT, POINT | {"lambda_1": 0.1, "lambda_2": 0.03, "k": 0.8}),
            ),
            Formula(
                "rate",
                r"For a given $k$, find the maximum likelihood estimate of $\lambda_1$.",
                answer=d_1 / exposure,
                marks=2,
                names=["lambda_1"],
                hints=[r"Only two terms hold $\lambda_1$."],
                mistakes=[Mistake(d_1 / sp.Sum(x[i], (i, 1, n)), "That is right only for $k = 1$.", marks=1)],
                solution=r"The score is $d_1/\lambda_1 - \sum_i x_i^k$ (one mark). It falls through zero once (one mark).",
                verify=Independent(best_rate, POINT, rtol=1e-5),
            ),
            Number(
                "error",
                rf"""
                Let $\theta$ be the probability of ever dying in hospital. A study has {deaths} deaths, {discharges} discharges and {waiting} censored stays, and $k$ is unknown.
                Use the observed information to find the standard error of the maximum likelihood estimate of $\theta$.
                """,
                answer=error,
                marks=4,
                hints=[r"Write the log-likelihood in terms of $\theta$, $k$ and $\lambda = \lambda_1 + \lambda_2$."],
                mistakes=[
                    Mistake(
                        error * np.sqrt(resolved / (resolved + waiting)),
                        r"In this model a censored stay carries no information about $\theta$.",
                        marks=3,
                    )
                ],
                solution=rf"""
                Letting $t \to \infty$ gives $\theta = \lambda_1/\lambda$, where $\lambda = \lambda_1 + \lambda_2$ (one mark). The log-likelihood is then
                $d_1\log\theta + d_2\log(1 - \theta)$ plus terms in $\lambda$ and $k$ alone (one mark). So $\hat\theta = {deaths}/{resolved}$, whatever $k$ is (one mark),
                with the binomial variance $\hat\theta(1 - \hat\theta)/{resolved}$ (one mark).
                """,
                verify=Independent(by_delta_method, rtol=1e-5),
            ),
            Written(
                "criticism",
                """
                Show that this model makes the length of a stay independent of its outcome. How would you check that from the data? If in truth deaths tend
                to come sooner than discharges, how does the estimate of $\\theta$ behave during a growing outbreak, and what would you fit instead?
                """,
                checklist=[
                    r"Shows that $P(\text{death} \mid T = t) = h_1/(h_1 + h_2) = \theta$ for every $t$.",
                    "Gives a valid check, such as the share of deaths among stays ending at each time, or the ratio of the two cumulative hazards.",
                    r"Says that the estimate is too high, because deaths are over-represented among resolved cases.",
                    "Says that the bias persists while growth lasts, however many cases there are.",
                    "Proposes a model with separate distributions, or separate shapes, for the two outcomes, and notes that it extrapolates.",
                ],
                hints=["Given that a stay ends at $t$, how likely is it to be a death?"],
                solution=r"""
                Given that a stay ends at $t$, it is a death with probability $h_1(t)/\{h_1(t) + h_2(t)\} = \lambda_1/(\lambda_1 + \lambda_2)$, which is free of $t$ (one mark).
                So plot the share of deaths against the length of finished stays, and look for a trend (one mark).

                The estimate is deaths over resolved cases. Quick outcomes are over-represented among those, so it is too high (one mark). Under steady
                growth the times since admission keep the same distribution, so more cases do not help (one mark). Fit a mixture with a distribution for each
                outcome, and try several families, since the answer then depends on their tails (one mark).
                """,
            ),
        ],
    )
