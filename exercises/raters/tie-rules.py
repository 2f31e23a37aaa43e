from itertools import product

import numpy as np
import sympy as sp

from clinedu import raters
from clinedu.exercises import Formula, Function, Independent, Mistake, Number, Question
from clinedu.raters.formulas import C, M

VERSION = 1
x, y, z = sp.symbols("x y z", positive=True)
all_tied = (1 - x) * (1 - y) * (1 - z) + x * y * z


def guesser(ties):
    return raters.overall_accuracy(np.full((3, 5), 0.2), ties)


def binary(x, y, z):
    return raters.overall_accuracy([[1 - p, p] for p in (x, y, z)])


def weak(table):
    ending = table[0]
    for row in table[1:]:
        ending = np.cumsum(ending) * row
    return ending.sum()


def listed(table):
    choices = product(range(table.shape[1]), repeat=len(table))
    return sum(table[range(len(table)), grades].prod() for grades in choices if sorted(grades) == list(grades))


def question():
    return Question(
        title="What ties are worth",
        level="standard",
        lesson="10-overall-accuracy",
        statement=r"""
        One patient is drawn from each of $C$ ordered classes, and graded on a scale of $M \ge C$ grades. $V$ is the
        probability that the grades are in order. Type a binomial coefficient as `binomial(n, k)`.
        """,
        given=["C <= M"],
        parts=[
            Formula(
                "strict",
                "A rater picks each grade uniformly at random. Find $V$ under the strict rule, where a tie fails.",
                answer=sp.binomial(M, C) / M**C,
                names=["V"],
                hints=["How many strictly increasing sequences of grades are there?"],
                mistakes=[Mistake(1 / sp.factorial(C), "That is the chance level when ties are split.")],
                solution="Each set of $C$ different grades gives one increasing sequence, out of $M^C$ equally likely ones.",
                verify=Independent(lambda: guesser("strict"), {"C": 3, "M": 5}),
            ),
            Formula(
                "weak",
                "Find the same rater's $V$ under the weak rule, where a tie succeeds.",
                answer=sp.binomial(M + C - 1, C) / M**C,
                marks=2,
                names=["V"],
                hints=["Add 0 to the first grade, 1 to the second, and so on. What kind of sequence results?"],
                mistakes=[Mistake(sp.binomial(M + C, C) / M**C, "The last grade is raised by $C - 1$, not by $C$.")],
                solution=r"""
                Adding $0, 1, \dots, C - 1$ matches the non-decreasing sequences with the increasing ones on $M + C - 1$ grades.
                """,
                verify=Independent(lambda: guesser("weak"), {"C": 3, "M": 5}),
            ),
            Formula(
                "yes-or-no",
                """
                Now use only two grades for three classes. The higher grade has probability $x$, $y$ and $z$ in the lowest,
                middle and highest class. Find $V$ with split ties.
                """,
                answer=all_tied / 6 + (1 - x) * z / 2,
                marks=2,
                names=["V"],
                hints=["Only 000, 001, 011 and 111 earn anything.", "A run of $r$ ties is worth $1/r!$."],
                mistakes=[
                    Mistake(all_tied / 4 + (1 - x) * z / 2, "Three tied patients have six orders, not four."),
                    Mistake(all_tied + (1 - x) * z, "That is the weak rule."),
                ],
                solution="000 and 111 earn a sixth. 001 and 011 earn a half, and together have probability $(1 - x)z$.",
                verify=Independent(binary, {"x": 0.1, "y": 0.4, "z": 0.85}),
            ),
            Number(
                "ceiling",
                "What is the largest value that this $V$ can take?",
                answer=0.5,
                hints=["What is the most that any one triple of grades can earn?"],
                solution="Two of three patients must tie, so no triple earns more than a half. $x = 0$ and $z = 1$ attain it.",
                verify=Independent(lambda: max(binary(*point) for point in product((0, 0.5, 1), repeat=3))),
            ),
            Function(
                "code",
                "Write `weak(table)`, which returns $V$ under the weak rule for a class × grade array of any size.",
                answer=weak,
                marks=2,
                inputs=lambda rng, size: (rng.dirichlet(np.ones(rng.integers(2, 6)), rng.integers(2, 5)),),
                hints=["Keep the chance that the classes so far are in order and that the last has grade $j$."],
                solution="The next class may take grade $j$ if the last took $j$ or less: a cumulative sum, then a product.",
                verify=Independent(listed),
            ),
        ],
        assume=dict.fromkeys("xyz", "probability"),
    )
