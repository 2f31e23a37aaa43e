import numpy as np
from scipy import stats

from clinedu.exercises import Claim, Formula, Independent, Milestone, Mistake, Number, Question, ShowThat

VERSION = 1
POINT = {"k": 2.5, "lambda": 0.3, "t": 4.0, "r": 0.6}


def draw(rng):
    return {"shape": rng.integers(12, 30) / 10, "benefit": rng.integers(45, 75) / 100}


def mean_over_frailty(function, k):
    return stats.gamma(k, scale=1 / k).expect(function)


def hazard(k, lambda_, t):
    surviving = mean_over_frailty(lambda u: np.exp(-u * lambda_ * t), k)
    return mean_over_frailty(lambda u: u * lambda_ * np.exp(-u * lambda_ * t), k) / surviving


def question(shape, benefit):
    return Question(
        title="Frailty",
        lesson="03-hazards",
        statement=r"""
        A patient with frailty $u$ has the constant hazard $u\lambda$. Frailty is never seen. At the start it is gamma with
        mean 1 and shape $k$, so its density is $k^k u^{k-1} e^{-ku}/\Gamma(k)$. You may quote that
        $\int_0^\infty u^{s-1} e^{-cu}\,du = \Gamma(s)/c^s$ for positive $s$ and $c$.
        """,
        assume=dict.fromkeys(["k", "lambda", "t", "r"], "positive"),
        model="U ~ Gamma(k, k)\nT ~ Exponential(U lambda)",
        parts=[
            ShowThat(
                "survival",
                r"Show that the survival function of the whole population is $(1 + \lambda t/k)^{-k}$.",
                start="int_0^oo exp(-u lambda t) k^k u^(k - 1) exp(-k u)/Gamma(k) du",
                answer=[
                    "(k^k/Gamma(k)) int_0^oo u^(k - 1) exp(-(k + lambda t) u) du",
                    "(k^k/Gamma(k)) Gamma(k)/(k + lambda t)^k",
                    "(1 + lambda t/k)^(-k)",
                ],
                marks=3,
                milestones=[
                    Milestone(
                        "(k^k/Gamma(k)) int_0^oo u^(k - 1) exp(-(k + lambda t) u) du",
                        "the gamma integral",
                        marks=2,
                    )
                ],
                hints=[r"Average $e^{-u\lambda t}$ over the frailty, and combine the exponentials."],
                solution=r"""
                The integral is the quoted one, with $c = k + \lambda t$ (two marks), so the average is $k^k/(k + \lambda t)^k$.
                Divide above and below by $k^k$ (one mark).
                """,
                verify=Independent(lambda: mean_over_frailty(lambda u: np.exp(-1.2 * u), 2.5), POINT),
            ),
            Claim(
                "survivors",
                "Find the mean frailty of those who survive to time $t$.",
                answer="E[U | T > t] = k/(k + lambda t), for t > 0",
                marks=2,
                hints=[r"Among them, the density of frailty is the first one times $e^{-u\lambda t}$, rescaled."],
                mistakes=[
                    Mistake("(k + 1)/(k + lambda t)", "That is the mean among those who *die* at that time.", marks=1)
                ],
                solution=r"""
                Their frailty is gamma, with shape $k$ (one mark) and rate $k + \lambda t$ (one mark). So the survivors are ever
                hardier.
                """,
            ),
            Formula(
                "hazard",
                "Find the hazard of the whole population at time $t$.",
                answer="lambda/(1 + lambda t/k)",
                marks=2,
                names=["h", "h(t)"],
                hints=["A hazard is minus the derivative of the log of a survival function."],
                mistakes=[
                    Mistake("lambda", "That is so at the start. The frail die first."),
                    Mistake("k log(1 + lambda t/k)", "That is the cumulative hazard. Differentiate it.", marks=1),
                ],
                solution=r"The cumulative hazard is $k\log(1 + \lambda t/k)$ (one mark). Differentiate it (one mark).",
                verify=Independent(hazard, POINT),
            ),
            Formula(
                "ratio",
                "A drug multiplies every patient's own hazard by $r$. What hazard ratio does a large trial see at time $t$?",
                answer="r (k + lambda t)/(k + r lambda t)",
                marks=2,
                follow=lambda hazard: hazard.where({"lambda": "r lambda"}) / hazard,
                hints=[r"In the treated arm, $\lambda$ becomes $r\lambda$."],
                mistakes=[Mistake("r", "The survivors in the two arms are no longer equally frail.")],
                solution="It is the ratio of the two populations' hazards. It starts at $r$ and fades to 1.",
                verify=Independent(lambda: hazard(2.5, 0.18, 4) / hazard(2.5, 0.3, 4), POINT),
            ),
            Number(
                "value",
                rf"Evaluate that ratio when $r = {benefit}$, $k = {shape}$, $\lambda = 0.2$ and $t = 10$.",
                answer=benefit * (shape + 2) / (shape + 2 * benefit),
                follow=lambda ratio: ratio.at({"r": benefit, "k": shape, "lambda": 0.2, "t": 10}),
                hints=[r"Here $\lambda t = 2$."],
                solution="The drug still works as well as ever in each patient, but the trial sees less of it.",
                verify=Independent(lambda: hazard(shape, 0.2 * benefit, 10) / hazard(shape, 0.2, 10)),
            ),
        ],
    )
