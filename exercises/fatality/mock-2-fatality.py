import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Number, Question, ShowThat, Written
from clinedu.fatality.formulas import c, rate, t

VERSION = 1
m = sp.Symbol("m", positive=True)
late = sp.exp(-rate * c)
unseen = late / (1 - late)
update = 1 / ((1 - late) * m + late * (c + 1 / rate))
POINT = {"lambda": 0.12, "c": 14.0, "t": 5.0, "m": 4.5}


def draw(rng):
    return {"mean": rng.integers(50, 60) / 10, "deaths": rng.integers(31, 50), "cases": rng.integers(30, 40) * 10}


def law(rate):
    return stats.expon(scale=1 / rate)


def step(rate, mean):
    hidden = stats.nbinom.mean(1, law(rate).cdf(14))
    return (1 + hidden) / (mean + hidden * law(rate).expect(lb=14, conditional=True))


def question(mean, deaths, cases):
    def truncated(value):
        return stats.expon.logpdf(mean, scale=1 / value) - law(value).logcdf(14)

    estimate = round(optimize.minimize_scalar(lambda value: -truncated(value), bounds=(0.01, 1)).x, 3)
    return Question(
        title="A register of deaths",
        level="exam",
        lesson="08-outbreak",
        statement=r"""
        Many patients fell ill on one day, after a single exposure. Among those who will die, the time from then until death is exponential with rate
        $\lambda$. A register lists the deaths in the first $c$ days, and their mean time is $m$. It says nothing of anyone else: not even how
        many there are.
        """,
        given=["t < c", "m < c"],
        parts=[
            Formula(
                "density",
                "Find the density of a registered time, at $t < c$.",
                answer=rate * sp.exp(-rate * t) / (1 - late),
                marks=2,
                names=["f", "f(t)"],
                hints=["A death is registered only if it comes before $c$."],
                mistakes=[Mistake(rate * sp.exp(-rate * t), "That does not integrate to one between 0 and $c$.")],
                milestones=[Milestone(1 / (1 - late), "dividing by the chance of being registered")],
                solution=r"Condition on $T \le c$ (one mark), which has probability $1 - e^{-\lambda c}$ (one mark).",
                verify=Independent(lambda: stats.truncexpon.pdf(5, 0.12 * 14, scale=1 / 0.12), POINT),
            ),
            Formula(
                "unseen",
                """
                To use EM, imagine drawing times to death one by one until one falls before $c$. The earlier draws are the missing data. Find the expected
                number of missing draws for each registered death.
                """,
                answer=unseen,
                marks=3,
                hints=["Count the failures before the first success."],
                mistakes=[
                    Mistake(1 / (1 - late), "That counts the registered death too.", marks=2),
                    Mistake(late, "That is the chance that one draw is missed. There can be several.", marks=1),
                ],
                solution=r"A draw is missed with probability $p = e^{-\lambda c}$ (one mark). The number missed is $j$ with probability $p^j(1 - p)$ (one mark), and has mean $p/(1 - p)$ (one mark).",
                verify=Independent(lambda: stats.nbinom.mean(1, law(0.12).cdf(14)), POINT),
            ),
            Formula(
                "update",
                r"Find the new rate after one EM step from $\lambda$, in terms of $\lambda$, $c$ and $m$.",
                answer=update,
                names=["lambda", "lambda_new"],
                marks=4,
                follow=lambda unseen: (1 + unseen) / (m + unseen * (c + 1 / rate)),
                hints=[
                    "With complete data the estimate is the number of deaths over their total time.",
                    "How long does a missing draw last, on average?",
                ],
                mistakes=[
                    Mistake((1 + unseen) / (m + unseen / rate), "A missing time is known to exceed $c$.", marks=3),
                    Mistake(
                        1 / (m + unseen * (c + 1 / rate)),
                        "The missing draws are deaths, and belong in the numerator too.",
                        marks=2,
                    ),
                ],
                solution=r"""
                The complete-data log-likelihood is linear in the number of deaths and their total time, and is greatest at their ratio (one mark). A missing time has mean
                $c + 1/\lambda$ (one mark). With $g$ missing draws for each registered death, the expected number is $1 + g$ and the expected total is
                $m + g(c + 1/\lambda)$ (one mark). Divide, and put in $g$ (one mark).
                """,
                verify=Independent(lambda: step(0.12, 4.5), POINT),
            ),
            Number(
                "step",
                rf"Take $c = 14$ and $m = {mean}$. Start from the estimate that ignores the truncation, and find $\lambda$ after one step.",
                answer=update.subs({rate: 1 / mean, c: 14, m: mean}),
                marks=2,
                follow=lambda update: update.at(**{"lambda": 1 / mean, "c": 14, "m": mean}),
                hints=["The start is $1/m$."],
                mistakes=[Mistake(1 / mean, "That is the start. Take one step from it.", marks=1)],
                solution=rf"Start from $1/{mean}$ (one mark), at which $e^{{-\lambda c}} = {np.exp(-14 / mean):.4f}$, and use the update (one mark).",
                verify=Independent(lambda: step(1 / mean, mean)),
            ),
            Number(
                "fatality",
                rf"""
                EM converges to $\hat\lambda = {estimate}$. You now learn that {cases} people fell ill, and that the register holds {deaths} deaths. Estimate the
                probability that a patient eventually dies.
                """,
                answer=deaths / cases / (1 - np.exp(-14 * estimate)),
                marks=3,
                hints=["What is the chance that a patient is on the register?"],
                mistakes=[
                    Mistake(deaths / cases, "Some deaths are still to come."),
                    Mistake(
                        deaths / cases * (1 - np.exp(-14 * estimate)),
                        "The register holds only a share of the deaths, so scale *up*.",
                        marks=2,
                    ),
                ],
                solution=rf"""
                With case fatality $\theta$, a patient is registered with probability $\theta(1 - e^{{-14\lambda}})$ (one mark). The likelihood is a binomial term in this
                probability times the register's own likelihood, so $\hat\lambda$ is unchanged (one mark). Equate the probability to ${deaths}/{cases}$ and solve (one mark).
                """,
                verify=Independent(
                    lambda: (
                        optimize.minimize_scalar(
                            lambda p: -stats.binom.logpmf(deaths, cases, p * law(estimate).cdf(14)),
                            bounds=(0, 1),
                            options={"xatol": 1e-9},
                        ).x
                    ),
                    rtol=1e-5,
                ),
            ),
            ShowThat(
                "total",
                r"""
                At convergence the fitted mean of a registered time is $m$. Towards that mean, show that
                $\int_0^c t\,\lambda e^{-\lambda t}\,dt = (1 - e^{-\lambda c})/\lambda - c\,e^{-\lambda c}$.
                """,
                start="int_0^c t lambda exp(-lambda t) dt",
                answer=[
                    "-c exp(-lambda c) + int_0^c exp(-lambda t) dt",
                    "(1 - exp(-lambda c))/lambda - c exp(-lambda c)",
                ],
                marks=3,
                milestones=[
                    Milestone(
                        [
                            "-c exp(-lambda c) + int_0^c exp(-lambda t) dt",
                            "[-t exp(-lambda t)]_0^c + int_0^c exp(-lambda t) dt",
                            "-lambda diff((1 - exp(-lambda c))/lambda, lambda)",
                        ],
                        "removing the factor t",
                        marks=2,
                    )
                ],
                hints=["Integrate by parts, differentiating $t$."],
                solution=r"""
                By parts it is $-c\,e^{-\lambda c} + \int_0^c e^{-\lambda t}\,dt$ (two marks), and that integral is elementary
                (one mark).
                """,
                verify=Independent(lambda: law(0.12).expect(lambda t: t, ub=14), POINT),
            ),
            Written(
                "existence",
                r"""
                Show that the register's likelihood has a maximum with $\lambda > 0$ if and only if $m < c/2$. What does EM do otherwise, and what does that
                mean for estimating case fatality early in an outbreak?
                """,
                checklist=[
                    r"Shows that the score is proportional to $E_\lambda[T \mid T \le c] - m$.",
                    r"Shows that this conditional mean decreases in $\lambda$, for instance because its derivative is minus a variance.",
                    r"Finds its limits: $c/2$ as $\lambda \to 0$, and 0 as $\lambda \to \infty$.",
                    "Concludes that there is one root, a maximum, exactly when $m < c/2$.",
                    r"Says that otherwise EM drifts ever more slowly towards $\lambda = 0$, so that small steps do not show convergence.",
                    "Says that until deaths visibly slow down, the data cannot tell few quick deaths from many slow ones.",
                ],
                hints=[
                    "The registered times form an exponential family.",
                    r"What does their density look like as $\lambda \to 0$?",
                ],
                solution=r"""
                For each death the log-likelihood is $-\lambda m - \log\int_0^c e^{-\lambda t}\,dt$, so the score is $E_\lambda[T \mid T \le c] - m$ (one mark). Its derivative is
                $-\operatorname{var}_\lambda(T \mid T \le c) < 0$ (one mark). As $\lambda \to 0$ the density becomes uniform, with mean $c/2$, and as $\lambda \to \infty$ the mean
                tends to 0 (one mark). So the score has a root exactly when $m < c/2$, and it is the only maximum (one mark).

                Otherwise the likelihood rises as $\lambda$ falls to 0. EM follows it with ever smaller steps, imputing ever more unseen deaths (one mark). Until
                the daily deaths have begun to fall, the register cannot say how many are still to come, and so gives no useful upper limit for the case fatality (one mark).
                """,
            ),
        ],
    )
