import numpy as np
import pandas as pd
import sympy as sp
from scipy import stats

from clinedu import multistage
from clinedu.exercises import Formula, Independent, Mistake, Number, Question
from clinedu.multistage import formulas as f
from clinedu.multistage.formulas import C, F, L, U, eta, eta_1, eta_2

VERSION = 1
L_1, U_1, L_2, U_2, eta_3, z = sp.symbols("L_1 U_1 L_2 U_2 eta_3 z", real=True)
c_2, c_3 = sp.symbols("c_2 c_3", positive=True)
on_1, on_2 = f.chance_on.subs({L: L_1, U: U_1, eta: eta_1}), f.chance_on.subs({L: L_2, U: U_2, eta: eta_2})
second = f.logistic_score.subs({f.x: z, f.a: L_2 - eta_2, f.b: U_2 - eta_2})
POINT = {"L_1": -1, "U_1": 2, "L_2": -0.5, "U_2": 1.5, "C": 0.4, "eta_1": 0.3, "eta_2": 0.9, "eta_3": 1.6}
POINT |= {"z": 1.3, "c_2": 40, "c_3": 300}


def draw(rng):
    return {"sizes": [rng.integers(4, 8), rng.integers(2, 4), rng.integers(1, 3)]}


def exits(nudge=0.0):
    """The chance of each label at each stage, with the stage-2 coefficient nudged."""
    stages = [(0.3, [-1, 2]), (0.9 + 1.3 * nudge, [-0.5, 1.5]), (1.6 + 1.3 * nudge, [0.4, 0.4])]
    return np.array([np.diff(stats.logistic(score).cdf([-np.inf, *cuts, np.inf])) for score, cuts in stages])


def path(nudge=0.0):
    return exits(nudge)[[0, 1, 2], [1, 1, 2]].prod()


def bill():
    stops = np.r_[1, exits()[:2, 1].cumprod()] * exits()[:, [0, 2]].sum(axis=1)
    return stops @ [0, 40, 340]


def question(sizes):
    def freed():
        features = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, sum(sizes))))
        stages = np.split(features.columns.to_numpy(), np.cumsum(sizes)[:-1])
        data = multistage.decide(features, stages, [0.2] * sum(sizes) + [-1, 1, -1, 1, 0])
        joint = multistage.fit(data, stages, "decision")
        return len(joint.separately().summary()) - len(joint.params)

    return Question(
        title="Blood test, ultrasound, MRI",
        lesson="13-joint-likelihood",
        statement=r"""
        A pathway has three stages, with cut-offs $L_1 < U_1$, $L_2 < U_2$ and $C$. A patient's scores are $\eta_1$,
        $\eta_2$ and $\eta_3$, each adding new features to the one before. The noises are independent and logistic,
        with distribution function $F$, which you may use in your answers.
        """,
        define={"F(t)": "1/(1 + exp(-t))", "f(t)": "exp(-t)/(1 + exp(-t))^2"},
        given=["L_1 < U_1", "L_2 < U_2"],
        parts=[
            Formula(
                "path",
                "What is the chance that the patient is called 1 at stage 3?",
                answer=on_1 * on_2 * (1 - F(C - eta_3)),
                marks=2,
                hints=["They must first be sent on twice."],
                mistakes=[Mistake(1 - F(C - eta_3), "That is the chance *given* that they reach stage 3.")],
                solution="The noises are independent, so multiply two middle bands and an upper tail.",
                verify=Independent(lambda: path(), POINT),
            ),
            Formula(
                "score",
                r"""
                A feature $z$, first measured at stage 2, has coefficient $\gamma$. Differentiate that patient's
                log-likelihood with respect to $\gamma$.
                """,
                answer=second + z * F(C - eta_3),
                marks=3,
                hints=[r"Which of the three scores hold $\gamma z$?", "Each visit gives $z\\,[F(a) + F(b) - 1]$."],
                mistakes=[
                    Mistake(second, "The feature stays in the score at stage 3."),
                    Mistake(second - z * F(C - eta_3), "A call of 1 pulls the score *up*."),
                ],
                follow=lambda path: z * (path.slope(eta_2) + path.slope(eta_3)) / path,
                solution=r"""
                Stage 1 does not involve $\gamma$. Stage 2 has $a = L_2 - \eta_2$ and $b = U_2 - \eta_2$. Stage 3 has
                $a = C - \eta_3$ and $F(b) = 1$.
                """,
                verify=Independent(lambda: np.log(path(1e-5) / path(-1e-5)) / 2e-5, POINT),
            ),
            Formula(
                "bill",
                "Stage 1 is free, stage 2 costs $c_2$, and stage 3 a further $c_3$. Find this patient's expected bill.",
                answer=on_1 * (c_2 + c_3 * on_2),
                marks=2,
                hints=["Multiply each price by the chance of reaching that stage."],
                mistakes=[Mistake(c_2 * on_1 + c_3 * on_2, "To reach stage 3 they must be sent on at *both* stages.")],
                solution="The bill is a sum of prices times indicators, and the mean of an indicator is a probability.",
                verify=Independent(bill, POINT),
            ),
            Number(
                "freedom",
                f"""
                The stages add {sizes[0]}, {sizes[1]} and {sizes[2]} numerical features. How many degrees of freedom has
                the likelihood-ratio test of the joint model against three separate fits?
                """,
                answer=2 * sizes[0] + sizes[1],
                hints=["A separate fit uses every feature known at its stage. Both models have five cut-offs."],
                solution="Each stage-1 feature gains two more coefficients, and each stage-2 feature one.",
                verify=Independent(freed),
            ),
        ],
    )
