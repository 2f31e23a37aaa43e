import numpy as np
import sympy as sp

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, Table, Written
from clinedu.raters.formulas import f_1, f_2, s_1, s_2, theta

VERSION = 1
a, b = sp.symbols("a b", positive=True)
G = sp.Symbol("G", positive=True, integer=True)


def results(prevalence, s=(0.9, 0.7), f=(0.1, 0.05)):
    """The 2 × 2 table of the two tests' results."""
    return sum(w * np.outer([1 - p[0], p[0]], [1 - p[1], p[1]]) for w, p in ((prevalence, s), (1 - prevalence, f)))


def rates(table):
    return table[1].sum(), table[:, 1].sum(), table[1, 1]


POINT = {"theta": 0.3, "s_1": 0.9, "s_2": 0.7, "f_1": 0.1, "f_2": 0.05, "a": 0.34, "b": 0.245}


def draw(rng):
    return {"first": rng.choice([75, 80, 85, 90]), "false": rng.choice([5, 10, 15]), "clinic": rng.choice([5, 6, 7])}


def question(first, false, clinic):
    village, hospital = (
        np.array(rates(results(p, (first / 100, 0.7), (0.2, false / 100)))) for p in (0.1, clinic / 10)
    )
    da, db, dc = hospital - village
    # Subtracting the two populations' equations gives f_2 = (dc - s_1 db)/da, and then a quadratic for s_1.
    quadratic = [db / da, village[1] - (village[0] * db + dc) / da, village[0] * dc / da - village[2]]
    low, high = np.sort(np.roots(quadratic))
    return Question(
        title="Two tests in two populations",
        level="exam",
        lesson="09-latent-classes",
        statement=r"""
        Two tests for an infection are independent given the patient's true state. Test $k$ has sensitivity $s_k$ and
        false-positive rate $f_k < s_k$. There is no gold standard. In a population with prevalence $\theta$, let $a$ and $b$
        be the probabilities that tests 1 and 2 are positive, and $c$ the probability that both are.
        """,
        assume=dict.fromkeys(["theta", "s_1", "s_2", "f_1", "f_2", "a", "b"], "probability"),
        parts=[
            Formula(
                "posterior",
                r"""
                Test 1 is positive and test 2 negative. Find the probability of infection, as the E-step would, in terms of
                $\theta$, $s_1$, $s_2$, $f_1$ and $f_2$.
                """,
                answer=theta * s_1 * (1 - s_2) / (theta * s_1 * (1 - s_2) + (1 - theta) * f_1 * (1 - f_2)),
                marks=2,
                names=["q"],
                hints=["Find the chance of this pair of results in each class."],
                mistakes=[
                    Mistake(theta * s_1 * (1 - s_2), "That is a joint probability. Condition on the results.", marks=1)
                ],
                solution="Multiply within each class (one mark), and apply Bayes' theorem (one mark).",
                verify=Independent(lambda: 0.3 * results(1)[1, 0] / results(0.3)[1, 0], POINT),
            ),
            Formula(
                "freedom",
                """
                Both tests are given to samples from $G$ populations. Each has its own prevalence, but the tests behave alike
                in all. Find the number of free cell probabilities less the number of parameters.
                """,
                answer=2 * G - 4,
                marks=2,
                hints=[r"Each population gives a $2 \times 2$ table with a fixed total."],
                mistakes=[Mistake(3 * G - 5, "Each population has a prevalence of its own.", marks=1)],
                solution="There are $3G$ free cells (one mark) and $G + 4$ parameters (one mark). Two populations just suffice.",
                verify=Independent(
                    lambda: 5 * (results(0.3).size - 1) - len([s_1, s_2, f_1, f_2, *range(5)]), {"G": 5}
                ),
            ),
            Formula(
                "identity",
                r"Eliminate $\theta$, $f_1$ and $s_2$, to give $c$ in terms of $a$, $b$, $s_1$ and $f_2$ alone.",
                answer=s_1 * b + f_2 * a - s_1 * f_2,
                marks=4,
                names=["c"],
                hints=[
                    "Let $Y_k$ be 1 if test $k$ is positive.",
                    "Consider $E[(Y_1 - s_1)(Y_2 - f_2)]$ in each class.",
                ],
                mistakes=[Mistake(a * b, "The tests are independent only within a class.")],
                milestones=[Milestone(s_1 * b, "the term in b"), Milestone(f_2 * a, "the term in a")],
                solution=r"""
                Within a class, $E[(Y_1 - s_1)(Y_2 - f_2)]$ factorises (one mark). The first factor has mean zero among the
                infected, and the second among the rest (one mark). So it is zero overall (one mark), and expanding gives
                $c - s_1 b - f_2 a + s_1 f_2 = 0$ (one mark).
                """,
                verify=Independent(lambda: results(0.3)[1, 1], POINT),
            ),
            Table(
                "solve",
                f"""
                In a village $(a, b, c)$ is {tuple(village.round(6).tolist())}, and in a clinic it is
                {tuple(hospital.round(6).tolist())}. Find $s_1$ and $f_2$, in that order.
                """,
                answer=[high, (dc - high * db) / da],
                marks=4,
                hints=[
                    "Write the identity for each population, and subtract.",
                    "You will reach a quadratic. Why two roots?",
                ],
                mistakes=[
                    Mistake(
                        [low, (dc - low * db) / da], "That root switches the labels: it is $f_1$ and $s_2$.", marks=3
                    )
                ],
                solution=f"""
                Subtracting removes the product: ${db:.4f} s_1 + {da:.4f} f_2 = {dc:.4f}$ (one mark). Substitution gives a
                quadratic for $s_1$ (one mark), with roots {low:.2f} and {high:.2f} (one mark). The identity also holds with
                the labels switched, so the roots are $f_1$ and $s_1$, and $s_1$ is the larger (one mark).
                """,
                verify=Independent(lambda: [first / 100, false / 100]),
            ),
            Number(
                "prevalence",
                "Find the prevalence in the clinic.",
                answer=(hospital[0] - low) / (high - low),
                marks=2,
                hints=["The other root of your quadratic is $f_1$."],
                mistakes=[
                    Mistake(
                        (hospital[0] - low) / high,
                        "A true infection raises the chance of a positive by $s_1 - f_1$, not by $s_1$.",
                        marks=1,
                    )
                ],
                follow=lambda solve: (hospital[0] - (low + high - solve[0])) / (2 * solve[0] - low - high),
                solution=rf"The other root gives $f_1 = {low:.2f}$ (one mark), and $a = f_1 + \theta(s_1 - f_1)$ (one mark).",
                verify=Independent(lambda: clinic / 10),
            ),
            Written(
                "assumptions",
                "What does this design assume, why might it fail, and can these data tell you?",
                checklist=[
                    "The prevalences must differ: otherwise the two equations are the same one.",
                    "Accuracy must be the same in both, yet clinic patients may have heavier infections that are easier to find.",
                    "With two populations no degrees of freedom remain to test the fit; a third population or test is needed.",
                ],
                hints=["Look again at the subtraction, and at your count of degrees of freedom."],
                solution="""
                The subtraction gives nothing unless the prevalences differ (one mark). Sensitivity often rises with severity,
                and so differs between village and clinic (one mark). Six parameters use up all six free cells, so a good
                fit is no evidence for the model (one mark).
                """,
            ),
        ],
    )
