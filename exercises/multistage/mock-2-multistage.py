import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Written
from clinedu.multistage.formulas import F, eta

VERSION = 1
h, p, q = sp.symbols("h p q", positive=True)
k, n, T = sp.symbols("k n T", positive=True, integer=True)
one, zero = 1 - F(h - eta), F(-h - eta)
loglik = k * sp.log(p) + (n - k) * sp.log(q) + (T - n) * sp.log(1 - p - q)
POINT, COUNTS = {"eta": 0.6, "h": 1.5}, {"k": 2, "n": 5, "T": 12}


def draw(rng):
    return {"treated": rng.integers(25, 45), "visits": rng.integers(210, 300)}


def endings(eta, h):
    """The chance of each label at visits 1 to 2,000, having got that far."""
    chances = np.diff(stats.logistic(eta).cdf([-np.inf, -h, h, np.inf]))
    return chances[1] ** np.arange(2000)[:, None] * chances[::2]


def patient_by_patient(p, q):
    calls, visits = np.array([1, 0, 0, 1, 0]), np.array([1, 4, 2, 3, 2])
    return (stats.geom(p + q).logpmf(visits) + stats.bernoulli(p / (p + q)).logpmf(calls)).sum()


def numerical_fit(k, n, T, step=1e-3):
    """The upper cut-off and its variance, by a general optimiser and a differenced Hessian."""

    def negative(cuts):
        return -np.log(np.diff(stats.logistic.cdf([-np.inf, *np.sort(cuts), np.inf]))) @ [n - k, T - n, k]

    best = optimize.minimize(negative, [-1, 1], method="Nelder-Mead", options={"xatol": 1e-8, "fatol": 1e-12}).x
    moves = step * np.eye(2)
    bend = [
        [sum(s * t * negative(best + s * u + t * v) for s in (1, -1) for t in (1, -1)) for u in moves] for v in moves
    ]
    return best[1], np.linalg.inv(np.array(bend) / (4 * step**2))[1, 1]


def question(treated, visits):
    values = {"k": treated, "n": 100, "T": visits}
    return Question(
        title="Watchful waiting",
        level="exam",
        lesson="13-joint-likelihood",
        statement=r"""
        A patient with a fixed score $\eta$ is seen once a week until a decision is made. At each visit the doctor
        perceives $\eta + \varepsilon$, where the noises are independent with distribution function
        $F(t) = 1/(1 + e^{-t})$. The patient is discharged if this is below $L$, has an operation if it is at least $U$,
        and otherwise comes back. In the first three parts, $L = -h$ and $U = h$.
        """,
        assume={"p": "probability", "q": "probability"},
        define={"F(t)": "1/(1 + exp(-t))"},
        given=["p + q < 1", "k < n", "n < T"],
        parts=[
            Formula(
                "operation",
                "Find the probability that the patient eventually has the operation. You may use $F$.",
                answer=one / (one + zero),
                define={"L": "-h", "U": "h"},
                marks=2,
                hints=["Sum over the visit at which the decision is made."],
                mistakes=[Mistake(one, "That is the chance at the first visit alone.", marks=1)],
                solution=r"""
                Each visit ends in an operation with chance $F(\eta - h)$, and in discharge with chance $F(-h - \eta)$
                (one mark). Sum the geometric series over the number of returns (one mark).
                """,
                verify=Independent(lambda eta, h: endings(eta, h)[:, 1].sum(), POINT),
            ),
            Formula(
                "visits",
                "Find the expected number of visits, counting the last.",
                answer=1 / (one + zero),
                define={"L": "-h", "U": "h"},
                marks=2,
                hints=["What is the chance that a given visit is the last?"],
                mistakes=[Mistake(1 / (one + zero) - 1, "Count the visit at which the decision is made too.", marks=1)],
                solution="The number is geometric (one mark), with mean one over the chance of a decision (one mark).",
                verify=Independent(lambda eta, h: endings(eta, h).sum(axis=1) @ np.arange(1, 2001), POINT),
            ),
            Formula(
                "patience",
                r"Find the limit, as $h \to \infty$, of the log odds that the patient eventually has the operation.",
                answer=2 * eta,
                marks=3,
                hints=["How does $F(t)$ behave for large negative $t$?"],
                mistakes=[
                    Mistake(eta, "That is the log odds for $h = 0$, when the doctor must decide at once."),
                    Mistake(sp.exp(2 * eta), "Those are the odds. Take their log.", marks=2),
                ],
                solution=r"""
                The odds are $F(\eta - h)/F(-\eta - h)$ (one mark). As $t \to -\infty$, $F(t) \sim e^t$ (one mark), so they
                tend to $e^{2\eta}$ (one mark). Unlimited patience only doubles the log odds, because the doctor forgets
                each earlier visit.
                """,
                verify=Independent(lambda eta: stats.logistic(eta).logsf(40) - stats.logistic(eta).logcdf(-40), POINT),
            ),
            Formula(
                "loglik",
                r"""
                Now $n$ patients, all with $\eta = 0$, are followed to a decision. They make $T$ visits in all, and $k$ have
                the operation. At any visit, an operation has chance $p$ and discharge has chance $q$. Give the
                log-likelihood of $(p, q)$.
                """,
                answer=loglik,
                names=["l", "l(p, q)", "log L"],
                up_to="constant",
                parameters=["p", "q"],
                marks=2,
                hints=["How many of the visits ended with a return?"],
                mistakes=[
                    Mistake(loglik + n * sp.log(1 - p - q), "Each patient's last visit is not a return.", marks=1)
                ],
                solution="Each visit contributes one factor (one mark), and $T - n$ of them are returns (one mark).",
                verify=Independent(patient_by_patient, COUNTS | {"p": 0.2, "q": 0.3}, COUNTS | {"p": 0.5, "q": 0.1}),
            ),
            Formula(
                "cutoff",
                "With $L$ and $U$ both unknown, find the maximum likelihood estimate of $U$.",
                answer=sp.log((T - k) / k),
                names=["U"],
                marks=3,
                hints=["The likelihood has the form of a multinomial's.", "$p = 1 - F(U)$."],
                mistakes=[
                    Mistake(sp.log((n - k) / k), "$p$ is a chance per visit, not per patient.", marks=1),
                    Mistake(k / T, r"That is $\hat p$. Now find the cut-off that gives it.", marks=2),
                ],
                solution=r"""
                The score equations give $k/p = (n - k)/q = (T - n)/(1 - p - q)$ (one mark), so $\hat p = k/T$ (one mark).
                By invariance, solve $1 - F(\hat U) = \hat p$ (one mark).
                """,
                verify=Independent(lambda k, n, T: numerical_fit(k, n, T)[0], COUNTS, rtol=1e-5),
            ),
            Formula(
                "variance",
                r"Use the observed information to estimate the variance of $\hat U$, in terms of the counts.",
                answer=1 / k + 1 / (T - k),
                marks=3,
                hints=["Maximise over $q$ first, which leaves a binomial log-likelihood in $p$."],
                mistakes=[Mistake(k * (T - k) / T**3, r"That is the variance of $\hat p$. Change the scale.", marks=1)],
                solution=r"""
                The profile log-likelihood is $k\log p + (T - k)\log(1 - p)$ plus a constant (one mark). As a function of
                $U$, minus its second derivative is $Tp(1 - p)$ (one mark). Invert this at $\hat p$ (one mark).
                """,
                verify=Independent(lambda k, n, T: numerical_fit(k, n, T)[1], COUNTS, rtol=1e-4),
            ),
            Number(
                "limit",
                f"Give the upper 95% Wald limit for $U$ when $n = 100$, $k = {treated}$ and $T = {visits}$.",
                answer=np.log(visits / treated - 1) + 1.96 * np.sqrt(1 / treated + 1 / (visits - treated)),
                possible=(-np.inf, np.inf),
                follow=lambda cutoff, variance: cutoff.at(**values) + 1.96 * variance.at(**values) ** 0.5,
                marks=2,
                hints=["Add 1.96 standard errors to the estimate."],
                mistakes=[
                    Mistake(
                        np.log(visits / treated - 1) + 1.96 * (1 / treated + 1 / (visits - treated)),
                        "Add 1.96 standard errors, not variances.",
                        marks=1,
                    )
                ],
                solution="Evaluate the estimate and its variance (one mark), and add 1.96 standard errors (one mark).",
                verify=Independent(lambda: np.power(numerical_fit(**values), [1, 0.5]) @ [1, 1.96], rtol=1e-4),
            ),
            Written(
                "frailty",
                r"""
                In fact $\eta$ varies between patients, in ways that were not recorded. What pattern would reveal this, and
                how would you test for it?
                """,
                checklist=[
                    "Patients with extreme scores leave early, so those who remain lie near the middle of the band.",
                    "So the chance of a decision falls with the visit number, where the model says that it is constant.",
                    "Give later visits their own cut-offs, and compare the two fits by a likelihood-ratio test.",
                ],
                hints=["Who is still coming back at the fifth visit?"],
                solution=r"""
                Returning selects the patients who are least likely to get a decision (one mark). The number of visits is
                then a mixture of geometric variables, whose hazard falls (one mark). Fit one $(p, q)$ to first visits and
                another to later ones, and refer twice the gain in log-likelihood to $\chi^2_2$ (one mark).
                """,
            ),
        ],
    )
