import numpy as np
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, Table

VERSION = 1
X, Y, BETA = np.array([[1, 0.5], [1, -1.0], [1, 2.0]]), np.array([2, 0, 5]), np.array([0.2, 0.4])
MEANS = np.exp(X @ BETA)
POINT = {"n": 3, "p": 2, "X": X, "y": Y, "beta": BETA, "mu": MEANS, "W": np.diag(MEANS)}
WARDS = np.array([[1, 0], [1, 0], [1, 1], [1, 1]])


def draw(rng):
    return {"counts": [*rng.integers(14, 25, 2), *rng.integers(4, 11, 2)]}


def loglik(beta, design=X, counts=Y):
    return stats.poisson.logpmf(counts, np.exp(design @ beta)).sum()


def gradient(function, at):
    return np.array([(function(at + step) - function(at - step)) / 2e-4 for step in 1e-4 * np.eye(2)])


def information(at, *data):
    return -gradient(lambda b: gradient(lambda c: loglik(c, *data), b), at)


def question(counts):
    old, new = sum(counts[:2]), sum(counts[2:])

    def at_maximum():
        best = optimize.minimize(lambda b: -loglik(b, WARDS, counts), [2, 0], method="Nelder-Mead", tol=1e-11).x
        return information(best, WARDS, counts)

    return Question(
        title="Poisson regression in matrix form",
        lesson="07-uncertainty",
        statement=r"""
        The numbers of infections on $n$ wards are independent Poisson counts, collected in the vector $y$. Their vector of
        means $\mu$ has $\log\mu_i = (X\beta)_i$, where $X$ is an $n \times p$ matrix of full column rank. Let $W$ be the
        diagonal matrix of the $\mu_i$. Type a transpose as `X^T`, and an inverse as `A^-1`.
        """,
        assume={
            "X": "matrix(n, p)",
            "y": "vector(n)",
            "mu": "vector(n)",
            "beta": "vector(p)",
            "W": "diagonal(n)",
        },
        parts=[
            Formula(
                "score",
                r"Find the score for $\beta$, as a column vector, in terms of $X$, $y$ and $\mu$.",
                answer="X^T (y - mu)",
                marks=2,
                names=["U", "U(beta)"],
                hints=[r"The log-likelihood is $y^\top X\beta - \sum_i \mu_i$, up to a constant."],
                mistakes=[
                    Mistake("X^T (mu - y)", "Counts above their means should pull the coefficients *up*.", marks=1),
                    Mistake("X^T y", r"The term $-\sum_i \mu_i$ depends on $\beta$ too.", marks=1),
                ],
                solution=r"The first term gives $X^\top y$ (one mark), and the second $-X^\top\mu$ (one mark).",
                verify=Independent(lambda: gradient(loglik, BETA), POINT),
            ),
            Formula(
                "information",
                "Find the information matrix, in terms of $X$ and $W$.",
                answer="X^T W X",
                marks=2,
                names=["I", "J", "I(beta)"],
                hints=[r"The derivative of $\mu$ with respect to $\beta$ is $WX$."],
                mistakes=[Mistake("-X^T W X", "That is the Hessian. Change its sign.", marks=1)],
                solution=r"The score's derivative is $-X^\top WX$ (one mark). It is not random, so just change its sign (one mark).",
                verify=Independent(lambda: information(BETA), POINT, rtol=1e-5),
            ),
            Formula(
                "step",
                r"Hence give the next $\beta$ in Fisher scoring.",
                answer="beta + (X^T W X)^-1 X^T (y - mu)",
                marks=2,
                milestones=[Milestone("(X^T W X)^-1", "the inverse of the information")],
                hints=["It is Newton's method, with the information for minus the Hessian."],
                mistakes=[Mistake("beta - (X^T W X)^-1 X^T (y - mu)", "That steps downhill.", marks=1)],
                solution=r"Multiply the score by the inverse of the information (one mark), and add it to $\beta$ (one mark).",
                verify=Independent(
                    lambda: BETA + np.linalg.solve(information(BETA), gradient(loglik, BETA)), POINT, rtol=1e-5
                ),
            ),
            Table(
                "fitted",
                f"""
                Two wards with the old cleaning have {counts[0]} and {counts[1]} infections, and two with the new have
                {counts[2]} and {counts[3]}. The columns of $X$ are a constant and an indicator of the new cleaning. Give the
                information matrix at the estimate.
                """,
                answer=[[old + new, new], [new, new]],
                marks=2,
                hints=["The score is zero when each group's fitted mean is its average count."],
                solution="The fitted means add to the observed total in each group. Two right entries earn a mark.",
                verify=Independent(at_maximum, rtol=1e-4),
            ),
            Number(
                "error",
                "Hence find the standard error of the log rate ratio.",
                answer=np.sqrt(1 / old + 1 / new),
                marks=2,
                follow=lambda fitted: np.sqrt(np.linalg.inv(fitted)[1, 1]),
                hints=["Invert the whole matrix first."],
                mistakes=[
                    Mistake(1 / np.sqrt(new), "That would be right if the old rate were known."),
                    Mistake(1 / old + 1 / new, "That is the variance.", marks=1),
                ],
                solution="Take the last entry of the inverse (one mark), and then its square root (one mark).",
                verify=Independent(lambda: np.sqrt(np.linalg.inv(at_maximum())[1, 1]), rtol=1e-4),
            ),
        ],
    )
