import numpy as np
import sympy as sp
from scipy import integrate, stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import S_1, S_2, c, f_1, t, theta

VERSION = 1
rate_1, rate_2 = sp.symbols("lambda_1 lambda_2", positive=True)
exponential = {S_1(c): sp.exp(-rate_1 * c), S_2(c): sp.exp(-rate_2 * c), f_1(t): rate_1 * sp.exp(-rate_1 * t)}
posterior = f.death_given_censored.subs(exponential)
log_odds = sp.log(theta / (1 - theta)) + sp.expand_log(sp.log((S_1(c) / S_2(c)).subs(exponential)))
POINT = {"theta": 0.3, "lambda_1": 0.2, "lambda_2": 0.05, "c": 6.0}


def draw(rng):
    return {
        "fatality": rng.integers(20, 45) / 100,
        "to_death": rng.integers(4, 9),
        "to_discharge": rng.integers(14, 25),
        "day": rng.integers(6, 13),
    }


def after(share, rate, c):
    return integrate.quad(lambda u: share * stats.expon.pdf(u, scale=1 / rate), c, np.inf)[0]


def dies(theta, lambda_1, lambda_2, c):
    return 1 / (1 + after(1 - theta, lambda_2, c) / after(theta, lambda_1, c))


def question(fatality, to_death, to_discharge, day):
    known = {theta: fatality, rate_1: 1 / to_death, rate_2: 1 / to_discharge, c: day}
    left = f.censored.subs(exponential).subs(known)
    return Question(
        title="What a long stay says",
        level="warm-up",
        lesson="04-competing-risks",
        statement=rf"""
        A patient dies with probability $\theta$, after a time that is exponential with rate $\lambda_1$. Otherwise they
        are discharged, after a time that is exponential with rate $\lambda_2$. On one ward $\theta = {fatality}$, the mean
        time to death is {to_death} days, and the mean time to discharge is {to_discharge} days.
        """,
        assume={"theta": "probability"},
        parts=[
            Number(
                "remaining",
                f"What proportion of patients are still in hospital after {day} days?",
                answer=left,
                hints=[
                    "A rate is one over a mean.",
                    "Add the two outcomes' survival probabilities, each with its weight.",
                ],
                mistakes=[
                    Mistake(
                        np.exp(-day / to_death - day / to_discharge),
                        "Each patient has one clock, chosen by their outcome. The two do not race.",
                    )
                ],
                solution=rf"It is ${fatality}\,e^{{-{day}/{to_death}}} + {1 - fatality:.2f}\,e^{{-{day}/{to_discharge}}}$.",
                verify=Independent(
                    lambda: after(fatality, 1 / to_death, day) + after(1 - fatality, 1 / to_discharge, day)
                ),
            ),
            Number(
                "prognosis",
                "What proportion of those patients will die?",
                answer=posterior.subs(known),
                possible=(0, 1),
                follow=lambda remaining: fatality * np.exp(-day / to_death) / remaining,
                hints=["Use Bayes' rule. You already have the denominator."],
                mistakes=[
                    Mistake(fatality, "That is the proportion on admission. Many of the deaths have happened by now.")
                ],
                solution="Divide the first term of the last sum by the whole of it.",
                verify=Independent(lambda: dies(fatality, 1 / to_death, 1 / to_discharge, day)),
            ),
            Formula(
                "log-odds",
                r"In general, find the log odds of death for a patient still in hospital at time $c$.",
                answer=log_odds,
                marks=2,
                hints=[
                    "The posterior odds are the prior odds times a likelihood ratio.",
                    "The likelihood ratio is $S_1(c)/S_2(c)$.",
                ],
                mistakes=[
                    Mistake(
                        log_odds.subs(c, -c), "If deaths come quickly, a long stay should *lower* the odds of death."
                    )
                ],
                solution=r"The log odds are linear in $c$, with slope $\lambda_2 - \lambda_1$.",
                verify=Independent(lambda: np.log(after(0.3, 0.2, 6) / after(0.7, 0.05, 6)), POINT),
            ),
            Choice(
                "naive",
                r"Suppose that admissions are still going on. When do deaths divided by resolved cases estimate $\theta$ without bias in large samples?",
                options=[
                    Option(r"When $\theta$ is small.", "A small number can still be wrong by a large factor."),
                    Option(
                        r"When $\lambda_1 > \lambda_2$.",
                        "Then deaths are over-represented among the cases that have resolved.",
                    ),
                    Option("Always.", "Resolved cases are the quick ones, and speed can depend on the outcome."),
                    Option(
                        r"When $\lambda_1 = \lambda_2$.",
                        "Then time says nothing about the outcome, so the resolved cases are a fair sample.",
                        right=True,
                    ),
                ],
                hints=["When do your log odds not depend on $c$?"],
                solution="The resolved cases are a fair sample exactly when the unresolved ones are.",
            ),
        ],
    )
