import numpy as np
from scipy import optimize

from clinedu import raters
from clinedu.exercises import Choice, Function, Independent, Mistake, Number, Option, Question, Table

VERSION = 1
SENSITIVITY, FALSE = np.array([0.9, 0.8, 0.6]), np.array([0.2, 0.3, 0.1])
SAID = np.array([1, 1, 0, 1, 0])


def draw(rng):
    return {"percent": rng.integers(15, 41), "tenths": [9, int(rng.integers(6, 9)), int(rng.integers(3, 6)), 2, 1]}


def posterior(theta, s, f, y):
    ill, well = np.where(y == 1, s, 1 - s).prod(axis=1), np.where(y == 1, f, 1 - f).prod(axis=1)
    return theta * ill / (theta * ill + (1 - theta) * well)


def library(theta, s, f, y):
    tables = [[[1 - b, b], [1 - a, a]] for a, b in zip(s, f, strict=True)]
    return raters.e_step(y, ([1 - theta, theta], tables), grades=[0, 1])[:, 1]


def inputs(rng, size):
    return rng.uniform(0.1, 0.9), rng.uniform(0.6, 0.95, 4), rng.uniform(0.05, 0.4, 4), rng.integers(0, 2, (size, 4))


def best(weights):
    return optimize.brentq(lambda p: weights @ (SAID / p - (1 - SAID) / (1 - p)), 0.001, 0.999)


def question(percent, tenths):
    theta, q = percent / 100, np.array(tenths) / 10
    ill, well = theta * 0.9 * 0.2 * 0.6, (1 - theta) * 0.2 * 0.7 * 0.1
    return Question(
        title="One step of EM by hand",
        level="warm-up",
        lesson="09-latent-classes",
        statement=f"""
        Three radiologists read scans independently, given the truth. At the present iteration of EM the prevalence is
        {theta}, their sensitivities are 0.9, 0.8 and 0.6, and their false-positive rates are 0.2, 0.3 and 0.1.
        """,
        parts=[
            Number(
                "posterior",
                "They say yes, no and yes. What is the probability that the patient is ill?",
                answer=ill / (ill + well),
                hints=["Find the chance of these three answers in each class.", "Weight by the prevalences."],
                mistakes=[Mistake(0.108 / 0.122, "You have left out the prevalences.")],
                solution=f"Ill and these answers: {ill:.5f}. Well and these answers: {well:.5f}. Divide by their sum.",
                verify=Independent(lambda: library(theta, SENSITIVITY, FALSE, [[1, 0, 1]])[0]),
            ),
            Number(
                "missing",
                "For another patient the first says no, the third says yes, and the second was on leave. Find it again.",
                answer=theta * 0.06 / (theta * 0.06 + (1 - theta) * 0.08),
                hints=["Add over what the second might have said."],
                mistakes=[
                    Mistake(theta * 0.012 / (theta * 0.012 + (1 - theta) * 0.056), "A missing rating is not a no.")
                ],
                solution=r"The second's factors add to one, which leaves $0.1 \times 0.6$ against $0.8 \times 0.1$.",
                verify=Independent(lambda: library(theta, SENSITIVITY[::2], FALSE[::2], [[0, 1]])[0]),
            ),
            Table(
                "update",
                f"""
                A study of five patients has posterior probabilities {q.tolist()}. The first radiologist's answers were
                {SAID.tolist()}, where 1 is yes. Give her new sensitivity and false-positive rate, in that order.
                """,
                answer=[q @ SAID / q.sum(), (1 - q) @ SAID / (1 - q).sum()],
                marks=2,
                hints=["Each patient counts as $q$ of an ill patient and $1 - q$ of a well one."],
                solution=f"""
                She said yes to {q @ SAID:.1f} of the {q.sum():.1f} expected ill patients, and to {(1 - q) @ SAID:.1f} of
                the {(1 - q).sum():.1f} expected well ones.
                """,
                verify=Independent(lambda: [best(q), best(1 - q)]),
            ),
            Function(
                "code",
                """
                Write `posterior(theta, s, f, y)`. The arrays `s` and `f` hold each rater's sensitivity and
                false-positive rate, and `y` is a patients × raters array of 0 and 1. Return each patient's chance of
                being ill.
                """,
                answer=posterior,
                marks=2,
                inputs=inputs,
                hints=["`np.where(y == 1, s, 1 - s)` gives every factor for the ill class."],
                solution="Multiply the factors along each row, and apply Bayes' theorem.",
                verify=Independent(library),
            ),
            Choice(
                "zero",
                "Suppose that you start EM with a radiologist's false-positive rate at exactly 0. What happens to it?",
                options=[
                    Option("It rises if she disagrees with the others.", "Work out $q$ for a patient she calls ill."),
                    Option("It stays at 0.", "Her every yes has $q = 1$, so no well patient gets a yes.", right=True),
                    Option("It moves to the share of patients she calls ill.", "That ignores the weights $1 - q$."),
                ],
                hints=["What is the posterior for a patient to whom she says yes?"],
                solution="A zero is a fixed point of EM, whatever the data say. So never start on the boundary.",
            ),
        ],
    )
