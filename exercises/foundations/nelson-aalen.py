import numpy as np
from scipy import optimize, stats

from clinedu.exercises import Claim, Independent, Milestone, Mistake, Number, Question, ShowThat, Table

VERSION = 1


def draw(rng):
    return {"start": rng.integers(31, 48), "died": rng.integers(2, 5, 3), "lost": rng.integers(2, 6, 2)}


def best_jump(d, n):
    found = optimize.minimize_scalar(
        lambda h: -stats.poisson.logpmf(d, n * h), bounds=(1e-3, 1), options={"xatol": 1e-11}
    )
    return found.x


def question(start, died, lost):
    died = np.array(died)
    at_risk = start - np.r_[0, np.cumsum(died[:2] + lost)]
    hazard, variance = np.cumsum(died / at_risk), (died / at_risk**2).sum()
    jumps = np.array([best_jump(d, n) for d, n in zip(died, at_risk, strict=True)])

    def lower_limit(H, V):
        return np.exp(-H * np.exp(1.96 * np.sqrt(V) / H))

    def by_curvature():
        logs = [stats.poisson.logpmf(died, at_risk * (jumps + step)) for step in (-1e-4, 0, 1e-4)]
        return (-1e-8 / (logs[0] - 2 * logs[1] + logs[2])).sum()

    def by_search():
        H, error = jumps.sum(), np.sqrt(by_curvature())
        return optimize.brentq(lambda S: np.log(-np.log(S) / H) - 1.96 * error / H, 0.01, 0.99)

    return Question(
        title="The Nelson-Aalen estimate",
        lesson="03-hazards",
        statement=rf"""
        After a liver transplant, {start} patients are followed for rejection. There are {died[0]} rejections at month 2,
        {died[1]} at month 5 and {died[2]} at month 9. Follow-up ends, for reasons unrelated to rejection, for {lost[0]}
        patients at month 3 and for {lost[1]} at month 7. Treat the cumulative hazard $H$ as a step function. Where $d$ of
        the $n$ at risk have the event, a jump of $h$ contributes $d\log h - nh$ to the log-likelihood.
        """,
        assume={"d": "positive", "n": "positive", "h": "positive"},
        model="known n\nD ~ Poisson(n h)",
        parts=[
            ShowThat(
                "jump",
                r"Show that this contribution is stationary at $h = d/n$.",
                start="diff(d log(h) - n h, h) = 0",
                answer=["d/h - n = 0", "h = d/n"],
                unknown="h",
                marks=2,
                milestones=[Milestone("d/h - n = 0", "the score")],
                hints=["Differentiate with respect to $h$."],
                solution="The score is $d/h - n$ (one mark), which falls through zero at $d/n$ (one mark).",
                verify=Independent(best_jump, {"d": 3, "n": 20}),
            ),
            Claim(
                "information",
                "That is the log-likelihood of a Poisson count with mean $nh$. Find its expected information about $h$.",
                answer="information(h) = n/h",
                hints=["Differentiate twice, and then take the expectation of the count."],
                mistakes=[Mistake("h/n", "That is the variance of the estimate.")],
                solution="Minus the second derivative is the count over $h^2$, and the count has mean $nh$.",
            ),
            Table(
                "hazard",
                "Estimate $H$ just after each of months 2, 5 and 9.",
                answer=hazard,
                marks=3,
                hints=["Count those at risk just before each time, and add up the jumps."],
                mistakes=[Mistake(died / at_risk, "Those are the jumps. Now add them up.", marks=2)],
                solution=f"There are {at_risk[0]}, {at_risk[1]} and {at_risk[2]} at risk. Each entry earns a mark.",
                verify=Independent(lambda: np.cumsum(jumps)),
            ),
            Number(
                "variance",
                r"Use the observed information of each jump to estimate the variance of $\hat H$ at month 9.",
                answer=variance,
                marks=2,
                follow=lambda hazard: (np.diff(np.r_[0, hazard]) ** 2 / died).sum(),
                hints=["The log-likelihood is a sum over the jumps, so their variances add."],
                mistakes=[Mistake(np.sqrt(variance), "That is the standard error.", marks=1)],
                solution=r"A jump has information $d/h^2 = n^2/d$ (one mark), so the variance is $\sum d/n^2$ (one mark).",
                verify=Independent(by_curvature, rtol=1e-4),
            ),
            Number(
                "limit",
                r"""
                Form an interval of $\pm 1.96$ standard errors for $\log H$ at month 9. What lower limit does it give for the
                chance $e^{-H}$ of being free of rejection?
                """,
                answer=lower_limit(hazard[-1], variance),
                marks=2,
                possible=(0, 1),
                follow=lambda hazard, variance: lower_limit(hazard[-1], variance),
                hints=[
                    r"By the delta method, the standard error of $\log\hat H$ is that of $\hat H$ divided by $\hat H$."
                ],
                mistakes=[
                    Mistake(
                        np.exp(-hazard[-1] * np.exp(-1.96 * np.sqrt(variance) / hazard[-1])),
                        "That is the upper limit. A higher hazard means a lower chance.",
                        marks=1,
                    )
                ],
                solution=r"""
                The upper limit for $H$ is $\hat H\exp(1.96\,\mathrm{se}/\hat H)$ (one mark), and $e^{-H}$ is least there
                (one mark).
                """,
                verify=Independent(by_search, rtol=1e-4),
            ),
        ],
    )
