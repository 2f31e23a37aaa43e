import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu import raters
from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question

VERSION = 1
l_0, l_1, l_2, u, rho = sp.symbols("lambda_0 lambda_1 lambda_2 u rho", positive=True)
POINT = {"lambda_0": 3.0, "lambda_1": 1.2, "lambda_2": 0.5, "u": 0.2}
WELL, MILD = stats.expon(scale=1 / 3), stats.expon(scale=1 / 1.2)


def continuous(*rates):
    return raters.continuous_accuracy([stats.expon(scale=1 / rate) for rate in rates])


def best_cut(well, ill):
    found = optimize.minimize_scalar(lambda t: -(well.cdf(t) + ill.sf(t)) / 2, bounds=(0, 10))
    return found.x, -found.fun


def draw(rng):
    return {"ratio": rng.integers(3, 10)}


def question(ratio):
    area = ratio / (ratio + 1)
    cut = np.log(ratio) / (ratio - 1)
    binary = (1 - np.exp(-ratio * cut) + np.exp(-cut)) / 2
    return Question(
        title="A marker with exponential levels",
        level="exam",
        lesson="10-overall-accuracy",
        statement=r"""
        In stage $d = 0, 1, \dots$ of a disease, a blood marker $T_d$ is exponential with rate $\lambda_d$, where
        $\lambda_0 > \lambda_1 > \dots$. High levels suggest a later stage. $V$ is the probability that independent patients,
        one from each stage, have levels in the order of their stages.
        """,
        assume={"u": "probability", "rho": "probability"},
        given=["lambda_1 < lambda_0"],
        parts=[
            Formula(
                "roc",
                "For stage 1 against stage 0, find the true-positive rate when the false-positive rate is $u$.",
                answer=u ** (l_1 / l_0),
                marks=2,
                names=["TPR", "ROC(u)", "R(u)"],
                hints=["Find the threshold $t$ with $P(T_0 > t) = u$."],
                mistakes=[
                    Mistake(
                        u ** (l_0 / l_1),
                        "That curve lies below the diagonal. Which stage gives false positives?",
                        marks=1,
                    )
                ],
                solution=r"The threshold is $t = -\log u/\lambda_0$ (one mark), and the TPR is $e^{-\lambda_1 t}$ (one mark).",
                verify=Independent(lambda: MILD.sf(WELL.isf(0.2)), POINT),
            ),
            Formula(
                "area",
                "Find the area under that curve.",
                answer=l_0 / (l_0 + l_1),
                marks=2,
                names=["V", "AUC"],
                hints=["Integrate over $u$, or ask which of two exponential clocks rings first."],
                mistakes=[
                    Mistake(l_1 / (l_0 + l_1), "That is $P(T_1 < T_0)$. A higher rate means a *lower* level.", marks=1)
                ],
                follow=lambda roc: sp.Integral(roc, (u, 0, 1)),
                solution=r"The area is $\int_0^1 u^{\lambda_1/\lambda_0}\,du$ (one mark), a power integral (one mark).",
                verify=Independent(lambda: integrate.quad(lambda t: WELL.pdf(t) * MILD.sf(t), 0, np.inf)[0], POINT),
            ),
            Formula(
                "volume",
                "Find $V$ for stages 0, 1 and 2.",
                answer=l_0 * l_1 / ((l_0 + l_1 + l_2) * (l_1 + l_2)),
                marks=3,
                names=["V", "VUS"],
                hints=["First $T_0$ must be the least of three.", "The exponential distribution has no memory."],
                mistakes=[
                    Mistake(
                        l_0 * l_1 / ((l_0 + l_1) * (l_1 + l_2)),
                        "$T_0 < T_1$ and $T_1 < T_2$ are not independent, since both involve $T_1$.",
                    )
                ],
                milestones=[
                    Milestone(l_0 / (l_0 + l_1 + l_2), "the chance that the first is least"),
                    Milestone(l_1 / (l_1 + l_2), "the chance that the second comes next"),
                ],
                solution=r"""
                $T_0$ is least with probability $\lambda_0/(\lambda_0 + \lambda_1 + \lambda_2)$ (one mark). The others' excesses
                over it are again independent exponentials with the same rates (one mark), so $T_1$ is next with
                probability $\lambda_1/(\lambda_1 + \lambda_2)$ (one mark).
                """,
                verify=Independent(lambda: continuous(3, 1.2, 0.5), POINT),
            ),
            Formula(
                "four",
                r"Now take four stages with $\lambda_d = \lambda_0 \rho^d$, where $0 < \rho < 1$. Find $V$ in terms of $\rho$.",
                answer=1 / ((1 + rho) * (1 + rho + rho**2) * (1 + rho + rho**2 + rho**3)),
                marks=3,
                names=["V"],
                hints=["Repeat the argument, removing one stage at a time.", r"As $\rho \to 1$ you should get $1/24$."],
                mistakes=[Mistake(1 / (1 + rho) ** 3, "Each level must be below *all* the later ones.")],
                milestones=[
                    Milestone(1 / (1 + rho + rho**2 + rho**3), "the first factor"),
                    Milestone(1 / (1 + rho + rho**2), "the second factor"),
                ],
                solution=r"""
                By induction $V = \prod_d \lambda_d / \sum_{e \ge d} \lambda_e$ (one mark). With $m$ stages left, the factor is
                $1/(1 + \rho + \dots + \rho^{m-1})$ (one mark). Multiply those for $m = 4, 3, 2$ (one mark).
                """,
                verify=Independent(lambda rho: continuous(*(2 * rho ** np.arange(4))), {"rho": 0.4}),
            ),
            Formula(
                "cut",
                """
                Return to stages 0 and 1. The laboratory will report only whether the level exceeds $t$. Which $t$ maximises
                the $V$ of that report, with split ties?
                """,
                answer=sp.log(l_0 / l_1) / (l_0 - l_1),
                marks=3,
                names=["t"],
                hints=["With one cut, $V$ is the mean of sensitivity and specificity."],
                mistakes=[
                    Mistake((1 / l_0 + 1 / l_1) / 2, "Halfway between the means is best for normal levels, not here."),
                    Mistake(
                        sp.log(l_0 / l_1) / (l_1 - l_0),
                        "The densities cross at a positive level. Check the sign.",
                        marks=2,
                    ),
                ],
                solution=r"""
                $V = (1 - e^{-\lambda_0 t} + e^{-\lambda_1 t})/2$ (one mark). Its derivative vanishes only where the densities
                cross (one mark), and that is the maximum since $V = 1/2$ at both ends and is larger between (one mark).
                """,
                verify=Independent(lambda: best_cut(WELL, MILD)[0], POINT, rtol=1e-4),
            ),
            Number(
                "loss",
                rf"If $\lambda_0 = {ratio}\lambda_1$, by how much is that best $V$ below the area for the level itself?",
                answer=area - binary,
                marks=2,
                hints=[r"The units do not matter, so take $\lambda_1 = 1$."],
                mistakes=[Mistake(binary, "That is the report's $V$. Subtract it from the area.", marks=1)],
                follow=lambda area, cut: (
                    area.at({l_0: ratio, l_1: 1})
                    - (1 + np.diff(np.exp(-np.array([ratio, 1]) * cut.at({l_0: ratio, l_1: 1})))[0]) / 2
                ),
                solution=f"The best report has $V = {binary:.5f}$ (one mark), against an area of {area:.5f} (one mark).",
                verify=Independent(
                    lambda: continuous(ratio, 1) - best_cut(stats.expon(scale=1 / ratio), stats.expon())[1], rtol=1e-5
                ),
            ),
        ],
    )
