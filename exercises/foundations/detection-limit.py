import numpy as np
import sympy as sp
from scipy import stats

from clinedu.exercises import Choice, Formula, Independent, Mistake, Number, Option, Question
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import mu, sigma, z
from clinedu.symbolic import Phi, Phibar, evaluate, phi

VERSION = 1
L = sp.Symbol("L", real=True)
# Y below a limit is −Y above one.
mean = -f.truncated_mean.subs({mu: -mu, z: -z}, simultaneous=True)
variance = f.truncated_variance.subs(z, -z)
POINT = {"mu": 2.0, "sigma": 0.8, "L": 1.7}


def draw(rng):
    return {"centre": rng.integers(20, 28) / 10, "spread": rng.integers(7, 12) / 10}


def below(mu, sigma, L):
    return stats.truncnorm(-np.inf, (L - mu) / sigma, mu, sigma)


def question(centre, spread):
    known = {"mu": centre, "sigma": spread, "L": 1.7, "z": (1.7 - centre) / spread}
    return Question(
        title="Viral load below the limit of detection",
        level="warm-up",
        lesson="02-truncated-normal",
        statement=r"""
        Log viral load $Y$ is $N(\mu, \sigma^2)$. The assay reports a value only if it exceeds $L$, and otherwise says
        "undetectable". Let $z = (L - \mu)/\sigma$. You may use `phi`, `Phi`, `Phibar` and `psi`.
        """,
        define={"z": (L - mu) / sigma},
        parts=[
            Formula(
                "contribution",
                "What does an undetectable result contribute to the likelihood?",
                answer=Phi(z),
                names=["P(Y < L)", "P(Y <= L)"],
                hints=["Write down the event that was observed."],
                mistakes=[
                    Mistake(Phibar(z), "This value is censored on the *left*."),
                    Mistake(phi(z) / sigma, "That would be a value of exactly $L$."),
                ],
                solution="All we know is that $Y < L$, so the contribution is the probability of that.",
                verify=Independent(lambda: stats.norm(2, 0.8).cdf(1.7), POINT),
            ),
            Formula(
                "mean",
                r"Find $E[Y \mid Y < L]$.",
                answer=mean,
                marks=2,
                names=["m", "E[Y | Y < L]"],
                hints=[
                    "$-Y$ is normal too, and is truncated below.",
                    "Apply the lesson's result to $-Y$, and change the sign back.",
                ],
                mistakes=[
                    Mistake(f.truncated_mean, "That is the mean of the values *above* the limit."),
                    Mistake(
                        mu - sigma * phi(z) / Phibar(z),
                        "The sign is right. Now divide by the chance of the event that you condition on.",
                    ),
                ],
                solution=r"$-Y$ has mean $-\mu$ and exceeds $-L$, so its standardised limit is $-z$. Note that $\psi(-z) = \phi(z)/\Phi(z)$.",
                verify=Independent(lambda mu, sigma, L: below(mu, sigma, L).mean(), POINT),
            ),
            Formula(
                "variance",
                r"Find $\operatorname{Var}[Y \mid Y < L]$.",
                answer=variance,
                names=["v", "Var[Y | Y < L]"],
                hints=["A change of sign leaves a variance as it is."],
                mistakes=[Mistake(f.truncated_variance, "That is the variance of the values *above* the limit.")],
                solution="Put $-z$ for $z$ in the variance above a limit.",
                verify=Independent(lambda mu, sigma, L: below(mu, sigma, L).var(), POINT),
            ),
            Number(
                "value",
                rf"Evaluate the mean when $\mu = {centre}$, $\sigma = {spread}$ and $L = 1.7$.",
                answer=evaluate(mean, known),
                possible=(-np.inf, np.inf),
                follow=lambda mean: mean.at(known),
                hints=["Find $z$ first. The answer must be below 1.7."],
                solution=f"Here $z = {known['z']:.4f}$.",
                verify=Independent(lambda: below(centre, spread, 1.7).mean()),
            ),
            Choice(
                "substitution",
                "A laboratory records each undetectable result as $L$, and takes the sample mean and variance. In a large sample:",
                options=[
                    Option(
                        "the mean is too high and the variance too low.",
                        "Every replaced value moves up, and no two values move further apart.",
                        right=True,
                    ),
                    Option(
                        "the mean is too low and the variance too low.",
                        "The true values lie below $L$, so replacing them raises the mean.",
                    ),
                    Option(
                        "the mean is too high and the variance too high.",
                        "Piling the lower tail on one point brings values closer together.",
                    ),
                    Option("both are right.", "The bias comes from the rule, so more data do not remove it."),
                ],
                hints=[r"The laboratory is recording $\max(Y, L)$."],
                solution="This is why the likelihood, or EM with both moments, is worth the trouble.",
            ),
        ],
    )
