import numpy as np

from clinedu.exercises import Choice, Independent, Mistake, Number, Option, Question, Table
from clinedu.mcid import dual, losses

VERSION = 1
Y = np.array([-1, -1, 1, 1, 1, 1, -1, -1])
GRID = np.arange(-10, 70, 0.25)


def draw(rng):
    return {"x": np.cumsum(rng.integers([1, 3, 3, 3, 3, 3, 3, 3], 7)).tolist()}


def question(x):
    x = np.array(x)
    start = (x[3] + x[4]) / 2 - 1
    wrong = (Y * (x - start) < 0).astype(int)

    def searched(t):
        u = Y * (x - GRID[:, None])
        bound = (losses.hinge(u, 1) + t * u).sum(axis=1)
        return GRID[bound <= bound.min() + 1e-9][[0, -1]]

    return Question(
        title="The DC algorithm by hand",
        level="standard",
        lesson="17-ramp-loss",
        statement=rf"""
        Eight patients have no covariates, so the threshold $c$ is a number. Use the paper's ramp with $\delta = 1$.

        | Change $x$ | {" | ".join(map(str, x))} |
        |---|---|---|---|---|---|---|---|---|
        | Anchor $y$ | {" | ".join(map(str, Y))} |
        """,
        parts=[
            Table(
                "hinge",
                r"The hinge loss $\sum_i \{1 - y_i(x_i - c)\}_+$ is least on an interval. Give its two ends, the lower first.",
                answer=[int(x[3] - 1), int(x[4] - 1)],
                marks=2,
                hints=["Each term has a kink at $x_i - y_i$.", "The slope starts at $-4$, and gains 1 at each kink."],
                mistakes=[Mistake([int(x[3]), int(x[4])], "The kinks are not at the scores: each is moved by $-y_i$.")],
                solution="Four patients have $y = -1$, so the slope is zero between the fourth and fifth smallest of the $x_i - y_i$.",
                verify=Independent(lambda: searched(0)),
            ),
            Table(
                "marks",
                f"Start from $c = {start:g}$. Give $t_1, \\dots, t_8$, which are 1 for the patients called wrongly and 0 for the rest.",
                answer=wrong.tolist(),
                hints=["Look at the sign of $y_i(x_i - c)$."],
                solution="Two improved patients lie below the threshold, and two others lie above it.",
                verify=Independent(lambda: (x >= start) != (Y > 0)),
            ),
            Number(
                "objective",
                r"The next step minimises $\sum_i [(1 - u_i)_+ + t_i u_i]$, where $u_i = y_i(x_i - c)$. Find its least value.",
                answer=4,
                marks=2,
                hints=["A patient with $t_i = 1$ contributes $\\max(1, u_i)$."],
                follow=lambda marks: min((np.maximum(1 - u, 0) + marks * u).sum() for u in Y * (x - GRID[:, None])),
                solution="Each of the four who were given up contributes at least 1. At the start they contribute exactly that, and the others nothing. The algorithm is stuck.",
                verify=Independent(lambda: 8 * dual.step(x, Y, np.zeros((8, 8)), wrong, 1.0, 1.0).objective),
            ),
            Table(
                "best",
                "The total ramp loss itself is least on an interval. Give its two ends, the lower first.",
                answer=[int(x[1] + 1), int(x[2] - 1)],
                marks=2,
                hints=["Find the fewest mistakes, and then keep every right call a margin of at least 1."],
                solution="Between the second and third patients only the last two are called wrongly, for a loss of 2.",
                verify=Independent(lambda: GRID[losses.ramp(Y * (x - GRID[:, None]), 1).sum(axis=1) <= 2][[0, -1]]),
            ),
            Choice(
                "lesson",
                "What went wrong?",
                options=[
                    Option("The bound was not minimised exactly.", "It was. Its minimum is at the start."),
                    Option(
                        "Two outlying patients dragged the hinge start into another basin.",
                        "The hinge charges by distance, and the DC algorithm finds only a local minimum.",
                        right=True,
                    ),
                    Option("The ramp loss rose.", "It never can. It stayed at 4."),
                ],
                hints=["Which patients would you have liked the algorithm to give up on?"],
                solution="A DC step never raises the objective, but need not reach its global minimum. Without covariates, scan instead.",
            ),
        ],
    )
