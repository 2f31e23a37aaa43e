import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Working, tex
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import T, d, rate

VERSION = 1


def draw(rng):
    return {"infections": rng.integers(11, 40), "days": rng.integers(90, 200) * 10}


def loglik(lambda_, d, T):
    """From scipy's Poisson distribution, which has the same kernel."""
    return stats.poisson.logpmf(d, lambda_ * T)


def best(d, T):
    return np.exp(optimize.minimize_scalar(lambda x: -loglik(np.exp(x), d, T), bracket=(-5, -4), tol=1e-12).x)


def curvature(d, T):
    at, h = best(d, T), 1e-3 * d / T
    return -(loglik(at + h, d, T) - 2 * loglik(at, d, T) + loglik(at - h, d, T)) / h**2


def question(infections, days):
    data = {d: infections, T: days}
    estimate = f.exponential_estimate.subs(data)
    error = 1 / sp.sqrt(f.exponential_information.subs(rate, estimate).subs(data))
    return Question(
        title="The rate of catheter infection",
        level="warm-up",
        lesson="01-likelihood",
        statement=rf"""
        The time until a central line becomes infected is exponential, with rate $\lambda$ a day. Lines that are
        removed while still clean are censored. An audit sees $d$ infections in a total of $T$ line-days: here,
        $d = {infections}$ and $T = {days}$.
        """,
        parts=[
            Formula(
                "loglik",
                r"Write down the log-likelihood in terms of $\lambda$, $d$ and $T$.",
                answer=f.exponential_loglik,
                names=["l", "log L"],
                up_to="constant",
                parameters=["lambda"],
                hints=[
                    "An infected line contributes a density, and a clean one a survival probability.",
                    "Take logs, and add.",
                ],
                mistakes=[
                    Mistake(-d * sp.log(rate) - T / rate, r"Here $\lambda$ is the rate, not the mean."),
                    Mistake(rate**d * sp.exp(-rate * T), "That is the likelihood. Take its log."),
                ],
                solution=r"Each line pays $\lambda$ for each day at risk, and each infection earns $\log\lambda$.",
                verify=Independent(loglik, {"lambda": 0.1, "d": 3, "T": 20}, {"lambda": 0.4, "d": 3, "T": 20}),
            ),
            Working(
                "solve",
                r"Set the derivative of the log-likelihood to zero, and solve for $\lambda$.",
                start=sp.Eq(sp.Derivative(f.exponential_loglik, rate), 0),
                answer=[sp.Eq(f.exponential_score, 0), sp.Eq(rate, f.exponential_estimate)],
                unknown=rate,
                marks=2,
                follow=lambda loglik: sp.Eq(sp.Derivative(loglik, rate), 0),
                hints=["Your first line should have the form `... = 0`, and your last `lambda = ...`."],
                mistakes=[Mistake([sp.Eq(f.exponential_score, 0), sp.Eq(rate, T / d)], "That is days per infection.")],
                solution=f"The score is ${tex(f.exponential_score)}$, which falls through zero once.",
                verify=Independent(best, {"d": 3, "T": 20}),
            ),
            Number(
                "rate",
                "Estimate the number of infections per 1,000 line-days.",
                answer=1000 * estimate,
                follow=lambda solve: 1000 * solve.at(data),
                hints=[r"Your estimate of $\lambda$ is per line-day."],
                mistakes=[Mistake(estimate, "That is the rate per line-day. The question asks for it per 1,000.")],
                solution=rf"It is $1000 \times {infections}/{days}$.",
                verify=Independent(lambda: 1000 * best(infections, days)),
            ),
            Number(
                "error",
                "Find the standard error of that rate, from the observed information.",
                answer=1000 * error,
                follow=lambda rate: rate / np.sqrt(infections),
                hints=[
                    "The information is minus the second derivative.",
                    "The variance is its reciprocal, at the estimate.",
                ],
                mistakes=[
                    Mistake(1000 * estimate / sp.sqrt(days), "Precision comes from events, not from days at risk.")
                ],
                solution=rf"The information is ${tex(f.exponential_information)}$, so the error is the rate over $\sqrt{{d}}$.",
                verify=Independent(lambda: 1000 / np.sqrt(curvature(infections, days)), rtol=1e-4),
            ),
        ],
    )
