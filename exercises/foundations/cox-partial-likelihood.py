import numpy as np
from scipy import optimize, special

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, ShowThat

VERSION = 1


def draw(rng):
    return {"treated": rng.integers(3, 8), "controls": rng.integers(9, 15)}


def partial(r, a, b):
    """From the list of patients, in the order in which they leave."""
    scores = np.log(r) * np.array([1, 0, *[1] * (a - 1), *[0] * (b - 1)])
    return sum(special.log_softmax(scores[k:])[0] for k in (0, 1))


def best(a, b):
    return np.exp(optimize.minimize_scalar(lambda beta: -partial(np.exp(beta), a, b), tol=1e-12).x)


def question(treated, controls):
    ratio = controls / np.sqrt(treated * (treated - 1))
    shares = np.array([treated, treated - 1]) * ratio / (np.array([treated, treated - 1]) * ratio + controls)
    information = (shares * (1 - shares)).sum()

    def curvature():
        values = [partial(best(treated, controls) * np.exp(step), treated, controls) for step in (-1e-3, 0, 1e-3)]
        return -np.diff(values, 2)[0] / 1e-6

    return Question(
        title="Cox's partial likelihood",
        lesson="03-hazards",
        statement=r"""
        A control's hazard of death is some unknown function of time, and a treated patient's is $r = e^\beta$ times that. A
        small trial has $a > 1$ treated patients and $b$ controls. The first to die is a treated patient, and the second a
        control. Then the trial ends, and all the rest are censored.
        """,
        assume={"r": "positive", "a": "positive", "b": "positive"},
        given=["a > 1"],
        parts=[
            Formula(
                "loglik",
                "Find the log partial likelihood, in terms of $r$, $a$ and $b$.",
                answer="log(r) - log(a r + b) - log((a - 1) r + b)",
                marks=3,
                names=["l", "log L"],
                up_to="constant",
                parameters=["r"],
                milestones=[
                    Milestone(["-log(a r + b)", "log(r/(a r + b))"], "the first risk set"),
                    Milestone(["-log((a - 1) r + b)", "log(1/((a - 1) r + b))"], "the second risk set"),
                ],
                hints=["At each death, divide the hazard of the one who died by the total hazard of those at risk."],
                mistakes=[
                    Mistake("log(r) - 2 log(a r + b)", "The first to die is not at risk at the second death.", marks=2)
                ],
                solution="""
                The baseline hazard cancels, which leaves numerators of $r$ and 1 (one mark). The first risk set has total
                $ar + b$ (one mark), and the second $(a - 1)r + b$ (one mark).
                """,
                verify=Independent(partial, {"r": 0.5, "a": 4, "b": 6}, {"r": 2.5, "a": 4, "b": 6}),
            ),
            ShowThat(
                "estimate",
                r"Starting from the score, show that the estimate is $r = b/\sqrt{a(a - 1)}$.",
                start="diff(log(r) - log(a r + b) - log((a - 1) r + b), r) = 0",
                answer=[
                    "1/r - a/(a r + b) - (a - 1)/((a - 1) r + b) = 0",
                    "a (a - 1) r^2 = b^2",
                    "r = b/sqrt(a (a - 1))",
                ],
                unknown="r",
                marks=3,
                milestones=[
                    Milestone(
                        [
                            "1/r - a/(a r + b) - (a - 1)/((a - 1) r + b) = 0",
                            "1 - a r/(a r + b) - (a - 1) r/((a - 1) r + b) = 0",
                        ],
                        "the score",
                    ),
                    Milestone(["a (a - 1) r^2 = b^2", "r^2 = b^2/(a (a - 1))"], "clearing the fractions"),
                ],
                hints=["When the fractions are cleared, the terms that are linear in $r$ cancel."],
                solution="""
                Write down the score (one mark). Clearing the fractions leaves $a(a - 1)r^2 = b^2$ (one mark), of which the
                positive root is wanted (one mark).
                """,
                verify=Independent(best, {"a": 4, "b": 6}),
            ),
            Number(
                "error",
                rf"With $a = {treated}$ and $b = {controls}$, find the standard error of $\hat\beta$.",
                answer=1 / np.sqrt(information),
                marks=2,
                hints=[
                    r"Each death adds $p(1 - p)$ to the information, where $p$ is the treated share of the total hazard."
                ],
                mistakes=[Mistake(1 / information, "That is the variance.", marks=1)],
                solution=rf"""
                The treated shares are {shares[0]:.4f} and {shares[1]:.4f}, so the information is {information:.4f} (one mark).
                The error is one over its square root (one mark).
                """,
                verify=Independent(lambda: 1 / np.sqrt(curvature()), rtol=1e-4),
            ),
        ],
    )
