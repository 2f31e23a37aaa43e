import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question
from clinedu.fatality.formulas import r

VERSION = 1
m, k = sp.symbols("m k", positive=True)
share = (1 + r * m / k) ** -k
POINT = {"r": 0.1, "m": 14.0, "k": 3.0}


def draw(rng):
    return {"doubling": rng.integers(5, 10), "mean": rng.integers(14, 20), "crude": rng.integers(21, 45) / 1000}


def seen(r, m, k):
    """Average, over the time since admission, the chance that the death has happened."""
    return integrate.quad(lambda ago: r * np.exp(-r * ago) * stats.gamma.cdf(ago, k, scale=m / k), 0, np.inf)[0]


def mean_seen(r, m, k):
    return stats.gamma(k, scale=m / k).expect(lambda time: time * stats.expon.sf(time, scale=1 / r)) / seen(r, m, k)


def question(doubling, mean, crude):
    growth = np.log(2) / doubling
    values = {r: growth, m: mean, k: 3}
    return Question(
        title="Correcting for growth",
        lesson="08-outbreak",
        statement=r"""
        Admissions have long been growing like $e^{rt}$, with $r > 0$. Among patients who die, the time from admission to death is gamma with
        mean $m$ and shape $k$, so its density is proportional to $t^{k-1} e^{-kt/m}$.
        """,
        parts=[
            Formula(
                "share",
                "Of the patients admitted so far who will die, what share have died already?",
                answer=share,
                marks=2,
                names=["q", "q_1"],
                hints=[
                    r"The share is $E[e^{-rT}]$.",
                    "The integrand is another gamma density, apart from its constant.",
                ],
                mistakes=[
                    Mistake(sp.exp(-r * m), "That would be right if every death took exactly $m$ days."),
                    Mistake((1 + r * m) ** -k, "The scale of this gamma distribution is $m/k$."),
                ],
                solution=r"Multiplying by $e^{-rt}$ changes the rate from $k/m$ to $k/m + r$. The integral is the ratio of the two rates, to the power $k$.",
                verify=Independent(seen, POINT),
            ),
            Number(
                "corrected",
                rf"Admissions double every {doubling} days, $m = {mean}$ days and $k = 3$. Deaths over cases is {crude}. Estimate the case fatality probability.",
                answer=crude / share.subs(values),
                possible=(0, 1),
                marks=2,
                follow=lambda share: crude / share.at(r=growth, m=mean, k=3),
                hints=["Find $r$ from the doubling time first."],
                mistakes=[
                    Mistake(
                        crude / share.subs(values | {r: 1 / doubling}),
                        r"The growth rate is $\log 2$ over the doubling time.",
                    ),
                    Mistake(
                        crude * share.subs(values), "Deaths over cases is too low, so the correction must raise it."
                    ),
                ],
                solution=rf"Here $r = \log 2/{doubling} = {growth:.4f}$, so the share is {float(share.subs(values)):.4f}. Divide {crude} by it.",
                verify=Independent(lambda: crude / seen(growth, mean, 3)),
            ),
            Formula(
                "observed-mean",
                "In a new outbreak $m$ is not known. Find the mean time to death among the deaths that have happened so far.",
                answer=sp.simplify(-sp.log(share).diff(r)),
                marks=2,
                hints=["A death that takes $t$ days has been seen with probability $e^{-rt}$."],
                mistakes=[Mistake(m, "Slow deaths are less likely to have happened yet.")],
                follow=lambda share: -share.slope(r) / share,
                solution=r"The density of the observed times is proportional to $t^{k-1}e^{-(k/m + r)t}$, which is gamma with the same shape and a higher rate.",
                verify=Independent(mean_seen, POINT),
            ),
            Number(
                "true-mean",
                "With the same growth and shape, the deaths seen so far in another outbreak took 9 days on average. Estimate its $m$.",
                answer=1 / (1 / 9 - growth / 3),
                marks=2,
                hints=["Set your last answer equal to 9, and solve."],
                mistakes=[Mistake(9 / (1 + 3 * growth), "The true mean is longer than the observed one.")],
                follow=lambda observed_mean: optimize.brentq(
                    lambda x: observed_mean.at(r=growth, m=x, k=3) - 9, 1, 500
                ),
                solution=r"The rates satisfy $k/9 = k/m + r$.",
                verify=Independent(
                    lambda: optimize.brentq(lambda x: mean_seen(growth, x, 3) - 9, 9, 20, xtol=1e-6), rtol=1e-5
                ),
            ),
            Choice(
                "fixed-lag",
                "An analyst who knows $m$ divides today's deaths by the number of cases $m$ days ago. What does this do in a large outbreak?",
                options=[
                    Option("It removes the bias.", "Only if every death takes exactly $m$ days."),
                    Option(
                        "It overestimates the case fatality.",
                        "Quick deaths among the many recent cases outweigh slow ones among the few early cases.",
                        right=True,
                    ),
                    Option("It still underestimates the case fatality.", "Compare $E[e^{-rT}]$ with $e^{-rm}$."),
                ],
                hints=["Use Jensen's inequality."],
                solution=r"The ratio tends to $\theta\,E[e^{-rT}]/e^{-rm}$. The exponential is convex, so this exceeds $\theta$.",
                verify=Independent(lambda: "b" if seen(growth, mean, 3) > np.exp(-growth * mean) else "c"),
            ),
        ],
    )
