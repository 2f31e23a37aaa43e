import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import T, d, i, t, total
from clinedu.symbolic import evaluate

VERSION = 1
a = sp.Symbol("a", positive=True)
density, survival = sp.symbols("f S", cls=sp.Function)
entries, exits = sp.IndexedBase("a"), sp.IndexedBase("t")
estimate = f.exponential_estimate.subs(T, total(exits[i] - entries[i]))
LAW = stats.weibull_min(1.5, scale=4)
POINT = {"a": 1.0, "t": 3.0, "f": LAW.pdf, "S": LAW.sf}
TRUNCATED = stats.truncweibull_min(1.5, 1 / 4, 50, scale=4)


def draw(rng):
    entered = rng.integers(2, 8, 6)
    return {"entered": entered, "left": entered + rng.integers(1, 9, 6), "died": rng.permutation([1, 1, 1, 1, 0, 0])}


def best(entered, left, died):
    def negative(log_rate):
        law = stats.expon(scale=np.exp(-log_rate))
        return -(np.where(died, law.logpdf(left), law.logsf(left)) - law.logsf(entered)).sum()

    return np.exp(optimize.minimize_scalar(negative, bracket=(-3, -2), tol=1e-12).x)


def row(values):
    return " | ".join(map(str, values))


def question(entered, left, died):
    data = {"n": 6, "d": sum(died), "a": entered, "t": left}
    return Question(
        title="A registry that patients join late",
        lesson="01-likelihood",
        statement=rf"""
        Survival from diagnosis has density $f$ and survival function $S$. A registry enrols a patient at time $a$
        after diagnosis, and never hears of those who die before they can enrol. This is **left truncation**. Six
        patients' records, in years since diagnosis, are:

        | Patient $i$ | 1 | 2 | 3 | 4 | 5 | 6 |
        |---|---|---|---|---|---|---|
        | Enrolled, $a_i$ | {row(entered)} |
        | Last seen, $t_i$ | {row(left)} |
        | Died then | {row("yes" if death else "no" for death in died)} |
        """,
        assume={"f": "density", "S": "survival", "F": "cdf", "a_i": "positive", "t_i": "positive"},
        given=["a < t"],
        parts=[
            Formula(
                "death",
                "What does a patient who enrols at $a$ and dies at $t$ contribute to the likelihood?",
                answer=density(t) / survival(a),
                names=["L"],
                hints=["What must have happened for this patient to be in the registry at all?", "Condition on it."],
                mistakes=[
                    Mistake(density(t), "The registry holds only those who survived to enrol."),
                    Mistake(density(t - a), "The clock starts at diagnosis, not at enrolment."),
                    Mistake(
                        density(t) * survival(a), "You are *given* that the patient reached $a$. It was not an outcome."
                    ),
                ],
                solution="Everyone in the registry has survived to enrolment, so we need the density given survival to $a$.",
                verify=Independent(lambda: TRUNCATED.pdf(3), POINT),
            ),
            Formula(
                "alive",
                "What does a patient who enrols at $a$ and is censored at $t$ contribute?",
                answer=survival(t) / survival(a),
                names=["L"],
                hints=["Condition on the same event."],
                mistakes=[Mistake(survival(t), "This patient too had to survive to enrol.")],
                solution="It is the probability of surviving to $t$, given survival to $a$.",
                verify=Independent(lambda: TRUNCATED.sf(3), POINT),
            ),
            Formula(
                "estimate",
                r"""
                Now let survival be exponential with rate $\lambda$. With $d$ deaths among $n$ patients, find
                $\hat\lambda$ in terms of $d$ and the $a_i$ and $t_i$. Type a sum as `sum(t_i)`.
                """,
                answer=estimate,
                marks=2,
                names=["lambda"],
                hints=[
                    r"Put $S(t) = e^{-\lambda t}$ in both contributions.",
                    "For how long could the registry have seen each death?",
                ],
                mistakes=[
                    Mistake(d / total(exits[i]), "That counts years in which a death could never have been recorded.")
                ],
                solution=r"""
                The log-likelihood is $d\log\lambda - \lambda\sum_i (t_i - a_i)$. It has the usual form, with the time
                at risk counted from enrolment.
                """,
                verify=Independent(lambda: best(entered, left, died), data),
            ),
            Number(
                "value",
                "Evaluate your estimate, in deaths per year.",
                answer=evaluate(estimate, data),
                follow=lambda estimate: estimate.at(data),
                hints=["Add up the years that each patient spent in the registry."],
                solution=f"There were {sum(died)} deaths in {sum(left) - sum(entered)} years at risk.",
                verify=Independent(lambda: best(entered, left, died)),
            ),
            Choice(
                "bias",
                "An analyst ignores the truncation, and counts time at risk from diagnosis. What happens?",
                options=[
                    Option("Survival looks worse than it is.", "The analyst adds years at risk, and no deaths."),
                    Option(
                        "Survival looks better than it is.",
                        "The added years are *immortal time*: no death in them could have been recorded.",
                        right=True,
                    ),
                    Option(
                        "Nothing, since the exponential has no memory.",
                        "Lack of memory lets you restart the clock at $a$. It does not let you count the years before.",
                    ),
                ],
                hints=["Which of $d$ and the time at risk changes?"],
                solution=f"The estimated rate falls to ${sum(died)}/{sum(left)}$.",
            ),
        ],
    )
