import numpy as np

from clinedu import mcid
from clinedu.exercises import Choice, Independent, Mistake, Number, Option, Question, Table

VERSION = 1
SCORES = np.array([-5, 0, 5, 10, 15])


def draw(rng):
    return {
        "yes": rng.integers([1, 4, 14, 33, 45], [3, 7, 18, 40, 55]).tolist(),
        "no": rng.integers([9, 11, 9, 4, 1], [12, 14, 12, 7, 3]).tolist(),
    }


def question(yes, no):
    missed, claimed = np.cumsum([0, *yes[:-1]]), np.cumsum(no[::-1])[::-1]
    youden = 1 - missed / sum(yes) - claimed / sum(no)
    x, y = np.repeat(np.tile(SCORES, 2), yes + no), np.repeat([True, False], [sum(yes), sum(no)])
    return Question(
        title="A scan by hand",
        level="warm-up",
        lesson="16-what-change-matters",
        statement=f"""
        A pain score moves in steps of 5 points. A patient is called improved when their change is at least the cut-off.

        | Change | −5 | 0 | 5 | 10 | 15 |
        |---|---|---|---|---|---|
        | Said they improved | {" | ".join(map(str, yes))} |
        | Said they did not | {" | ".join(map(str, no))} |
        """,
        parts=[
            Table(
                "mistakes",
                "Give the number of patients called wrongly by each of the cut-offs −5, 0, 5, 10 and 15.",
                answer=(missed + claimed).tolist(),
                marks=2,
                hints=["Add the improved patients below the cut-off to the others at or above it."],
                mistakes=[
                    Mistake(missed.tolist(), "Those are the improved who are missed. Add the others who are claimed.")
                ],
                solution=f"The missed are {missed.tolist()}, and the wrongly claimed are {claimed.tolist()}.",
                verify=Independent(lambda: [((x >= c) != y).sum() for c in SCORES]),
            ),
            Number(
                "mcid",
                "Which of these cut-offs is the MCID?",
                answer=int(SCORES[np.argmin(missed + claimed)]),
                hints=["It makes the fewest mistakes."],
                follow=lambda mistakes: int(SCORES[np.argmin(mistakes)]),
                solution="It is also the first score at which more patients say yes than no.",
                verify=Independent(lambda: mcid.fit(x, y).mcid),
            ),
            Number(
                "youden",
                "Find the largest value of sensitivity + specificity − 1 over these cut-offs.",
                answer=float(youden.max()),
                marks=2,
                hints=["Divide each kind of mistake by the size of its own group."],
                solution=f"The values are {youden.round(3).tolist()}. The best is at {SCORES[youden.argmax()]} points, above the MCID, because most of these patients improved.",
                verify=Independent(lambda: max((x[y] >= c).mean() - (x[~y] >= c).mean() for c in SCORES)),
            ),
            Choice(
                "identified",
                "Suppose that a million patients gave the same proportions. What would we then know about the best threshold on the real line?",
                options=[
                    Option("It is exactly 5.", "A threshold of 1 makes the same calls as a threshold of 5."),
                    Option("It is exactly 2.5.", "The middle of the gap is a convention. No patient lies there."),
                    Option(
                        "It lies above 0 and at most 5.",
                        "All those thresholds make the same calls, so no data can choose among them.",
                        right=True,
                    ),
                    Option(
                        "It is at least 5 and below 10.", "A threshold of 7 would call the patients at 5 unimproved."
                    ),
                ],
                hints=["Which thresholds call every patient in the same way?"],
                solution="The threshold is identified only up to one step, which is why intervals are rounded outward.",
            ),
        ],
    )
