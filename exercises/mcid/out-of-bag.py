from itertools import product

import numpy as np
import sympy as sp
from scipy import stats

from clinedu.exercises import Formula, Independent, Mistake, Number, Question, Table
from clinedu.mcid import formulas

VERSION = 1
n, m = sp.symbols("n m", positive=True, integer=True)
missed = (1 - 1 / n) ** m
DRAWS = list(product(range(4), repeat=3))


def draw(rng):
    return {
        "size": int(rng.integers(120, 260)),
        "training": int(rng.integers(17, 22)) / 100,
        "outside": int(rng.integers(26, 33)) / 100,
    }


def question(size, training, outside):
    resample, blend = round(size**0.9), 0.368 * training + 0.632 * outside
    ends = [
        sp.lambdify([formulas.p, formulas.n, formulas.kappa], end)
        for end in (formulas.wilson_low, formulas.wilson_high)
    ]

    def inverted():
        grid = np.linspace(0.01, 0.99, 980_001)
        return grid[np.abs(blend - grid) <= 1.96 * np.sqrt(grid * (1 - grid) / size)][[0, -1]]

    return Question(
        title="Who is left out?",
        level="standard",
        lesson="18-mcid-intervals",
        statement="A resample draws $m$ patients, with replacement, from the $n$ in a study.",
        parts=[
            Formula(
                "distinct",
                "Find the expected number of different patients in a resample.",
                answer=n * (1 - missed),
                marks=2,
                hints=["What is the chance that one given patient is never drawn?"],
                mistakes=[
                    Mistake(n * missed, "That is the number left out."),
                    Mistake(n * (1 - (1 - 1 / n) ** n), "There are $m$ draws, and not $n$."),
                ],
                solution="A patient is missed with chance $(1 - 1/n)^m$. Add up the indicators of being drawn.",
                verify=Independent(lambda: np.mean([len(set(each)) for each in DRAWS]), {"n": 4, "m": 3}),
            ),
            Number(
                "share",
                f"The paper's rule gives $m = {resample}$ for $n = {size}$. What share of the patients is left out, on average?",
                answer=float(missed.subs({n: size, m: resample})),
                possible=(0, 1),
                follow=lambda distinct: 1 - distinct.at(n=size, m=resample) / size,
                hints=["Use the chance of being missed."],
                solution="More than half are left out, against 37% for the ordinary bootstrap. Yet the paper measures the error on the patients who were drawn.",
                verify=Independent(lambda: stats.binom(resample, 1 / size).pmf(0)),
            ),
            Number(
                "blend",
                f"A rule has error {training} in its own {size} patients. In ordinary resamples, its mean out-of-bag error is {outside}. Find the .632 estimate.",
                answer=blend,
                hints=["The out-of-bag error has the larger weight."],
                mistakes=[Mistake(0.632 * training + 0.368 * outside, "The weights are the other way round.")],
                solution="The training error is too low. The out-of-bag error is too high, since each refit sees only 63% of the patients.",
                verify=Independent(lambda: np.interp(0.632, [0, 1], [training, outside])),
            ),
            Table(
                "interval",
                "Give the lower and upper ends of Wilson's 95% interval around that estimate, using 1.96 for the normal quantile.",
                answer=[end(blend, size, 1.96) for end in ends],
                possible=(0, 1),
                follow=lambda blend: [end(blend, size, 1.96) for end in ends],
                marks=2,
                hints=[r"Solve $(\hat p - p)^2 = 1.96^2\,p(1 - p)/n$ for $p$."],
                mistakes=[
                    Mistake(
                        (blend + 1.96 * np.sqrt(blend * (1 - blend) / size) * np.array([-1, 1])).tolist(),
                        "That is Wald's interval, which puts the estimate into the variance.",
                    )
                ],
                solution="The ends are the roots of a quadratic. The interval leans towards one half.",
                verify=Independent(inverted, rtol=1e-4),
            ),
        ],
    )
