import numpy as np
from scipy import stats

from clinedu.exercises import Choice, Independent, Mistake, Number, Option, Question, Table

VERSION = 1


def draw(rng):
    return {"died": rng.integers(7, 13, 3), "left": rng.integers(18, 28, 3), "lost": rng.integers(9, 15, 3)}


def question(died, left, lost):
    died, left, lost = np.array([died, left, lost])
    at_risk = 160 - np.r_[0, np.cumsum(died + left + lost)[:2]]
    rows = "\n        ".join(f"| {k + 1} | {died[k]} | {left[k]} | {lost[k]} |" for k in range(3))

    def staying(n):
        return np.cumprod(1 - (died + left) / n)

    def incidence(n, survival):
        return np.r_[1, survival[:2]] @ (died / n)

    # One record a patient, for the independent checks.
    counts = [*died, *left, *lost, 160 - (died + left + lost).sum()]
    week, state = np.repeat([1, 2, 3] * 3 + [4], counts), np.repeat([1] * 3 + [2] * 3 + [0] * 4, counts)

    def product_limit(event):
        return stats.ecdf(stats.CensoredData.right_censored(week, ~event)).sf.evaluate([1, 2, 3])

    def passed_on():
        mass = np.full(160, 1 / 160)
        for k in (1, 2):
            mass[week > k] += mass[(week == k) & (state == 0)].sum() / (week > k).sum()
        return mass[state == 1].sum()

    survival = staying(at_risk)
    return Question(
        title="Three weeks on a ward",
        level="warm-up",
        lesson="03-hazards",
        statement=f"""
        A study follows 160 patients from admission. Censoring is noninformative, and happens at the *end* of a week.

        | Week | Died | Discharged | Censored |
        |---|---|---|---|
        {rows}
        """,
        parts=[
            Table(
                "at-risk",
                "How many patients are at risk in each of the three weeks?",
                answer=at_risk.tolist(),
                hints=["There are three ways to leave the risk set."],
                mistakes=[
                    Mistake(
                        (160 - np.r_[0, np.cumsum(died + left)[:2]]).tolist(),
                        "Once censored, a patient is no longer watched, and so is not at risk.",
                    )
                ],
                solution="Start from 160, and subtract each week's whole row to get the next week's number.",
                verify=Independent(lambda: [(week >= k).sum() for k in (1, 2, 3)]),
            ),
            Table(
                "staying",
                "Estimate the probability of still being in hospital at the end of each week.",
                answer=survival,
                possible=(0, 1),
                marks=2,
                follow=lambda at_risk: staying(at_risk),
                hints=["Both deaths and discharges end a stay.", "Multiply the fractions who get through each week."],
                mistakes=[
                    Mistake(1 - (died + left) / at_risk, "Those are conditional on reaching the week. Multiply them."),
                    Mistake(np.cumprod(1 - died / at_risk), "A discharge ends a stay too."),
                ],
                solution=f"The first factor is $1 - {died[0] + left[0]}/160$ and the second $1 - {died[1] + left[1]}/{at_risk[1]}$. Keep a running product.",
                verify=Independent(lambda: product_limit(state > 0)),
            ),
            Number(
                "incidence",
                "Estimate the probability of dying in hospital within three weeks.",
                answer=incidence(at_risk, survival),
                possible=(0, 1),
                marks=2,
                follow=lambda at_risk, staying: incidence(at_risk, staying),
                hints=["To die in a week, a patient must be there at its start."],
                mistakes=[
                    Mistake(died.sum() / 160, "That assumes that none of the censored patients died."),
                    Mistake(
                        survival @ (died / at_risk), "Weight each week by the chance of being there at its *start*."
                    ),
                    Mistake(1 - np.prod(1 - died / at_risk), "That treats discharge as censoring."),
                ],
                solution=rf"It is ${died[0]}/160 + {survival[0]:.4f} \times {died[1]}/{at_risk[1]} + {survival[1]:.4f} \times {died[2]}/{at_risk[2]}$.",
                verify=Independent(passed_on),
            ),
            Number(
                "mistaken",
                "What would one minus Kaplan-Meier give for the same probability, with discharge treated as censoring at the end of the week?",
                answer=1 - np.prod(1 - died / at_risk),
                possible=(0, 1),
                follow=lambda at_risk: 1 - np.prod(1 - died / at_risk),
                hints=["The risk sets are the same, but only deaths are events."],
                mistakes=[
                    Mistake((died / at_risk).sum(), "That is the cumulative hazard, which is not a probability.")
                ],
                solution="Multiply the three factors (1 − deaths / at risk), and subtract the product from 1.",
                verify=Independent(lambda: 1 - product_limit(state == 1)[-1]),
            ),
            Choice(
                "total",
                "Your colleague finds one minus Kaplan-Meier for discharge in the same way. She adds it to her figure for death, and to your probability of still being in hospital. What is the total?",
                options=[
                    Option("Exactly 1.", "That is true of the Aalen-Johansen estimates."),
                    Option(
                        "More than 1.",
                        "Each of her figures credits some patients with an outcome that the other has ruled out.",
                        right=True,
                    ),
                    Option(
                        "Less than 1, because of the censored patients.",
                        "The estimates have already shared those patients out.",
                    ),
                ],
                hints=["Compare your last two answers."],
                solution="The two cumulative incidences and the chance of staying add to 1, and each of her figures exceeds its cumulative incidence.",
            ),
        ],
    )
