import mpmath
import numpy as np
import sympy as sp
from scipy import stats

from clinedu.exercises import Choice, Formula, Function, Independent, Mistake, Option, Question
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import sigma, z
from clinedu.symbolic import psi

VERSION = 1
POINT = {"z": 0.6, "mu": 1.0, "sigma": 2.0}


def mills(z):
    from scipy.special import erfcx

    return np.sqrt(2 / np.pi) / erfcx(z / np.sqrt(2))


def one_minus(z):
    return stats.norm.pdf(z) / (1 - stats.norm.cdf(z))


def upper_tail(z):
    return stats.norm.pdf(z) / stats.norm.sf(z)


def precisely(z):
    return float(mpmath.npdf(z) / mpmath.ncdf(-z))


def mean_above(limit, centre):
    return stats.norm(centre, 2).expect(lb=limit, conditional=True)


def question():
    return Question(
        title="Working with the inverse Mills ratio",
        lesson="02-truncated-normal",
        statement=r"Let $\psi(z) = \phi(z)/\bar\Phi(z)$, typed `psi(z)`. Recall that $\phi'(z) = -z\,\phi(z)$.",
        parts=[
            Formula(
                "derivative",
                r"Find $\psi'(z)$ in terms of $\psi(z)$ and $z$.",
                answer=f.inverse_mills.diff(z),
                marks=2,
                names=["psi'(z)"],
                hints=["Use the quotient rule.", r"The derivative of $\bar\Phi$ is $-\phi$."],
                mistakes=[
                    Mistake(-psi(z) * (psi(z) + z), r"The upper tail *falls* as $z$ rises."),
                    Mistake(-z * psi(z), "The denominator depends on $z$ too."),
                ],
                solution=r"The quotient rule gives $-z\psi + \psi^2$, which is $\psi\,(\psi - z)$.",
                verify=Independent(lambda: (precisely(0.6001) - precisely(0.5999)) / 2e-4, POINT),
            ),
            Formula(
                "sensitivity",
                r"""
                Let $m = \mu + \sigma\psi(z)$ be the mean of $N(\mu, \sigma^2)$ above a fixed limit $L$, where
                $z = (L - \mu)/\sigma$. Find $\partial m/\partial\mu$, in terms of $z$ and $\psi(z)$.
                """,
                answer=f.truncated_variance / sigma**2,
                marks=2,
                follow=lambda derivative: 1 - derivative,
                hints=[r"$z$ depends on $\mu$.", "Use the chain rule with your last answer."],
                mistakes=[
                    Mistake(sp.S.One, r"The limit stays put while $\mu$ moves, so $z$ changes."),
                    Mistake(1 + psi(z).diff(z), r"$z$ *falls* as $\mu$ rises."),
                ],
                solution=r"It is $1 - \psi'(z)$, which is the truncated variance over $\sigma^2$.",
                verify=Independent(lambda: (mean_above(2.2, 1.001) - mean_above(2.2, 0.999)) / 2e-3, POINT),
            ),
            Choice(
                "range",
                r"The truncated variance is $\sigma^2[1 - \psi'(z)]$, and $\psi(z) > z$. What follows, for every $z$?",
                options=[
                    Option(r"$\psi'(z) > 1$", "That would make the variance negative."),
                    Option(r"$\psi'(z) < 0$", r"$\psi$ and $\psi - z$ are both positive."),
                    Option(r"$0 < \psi'(z) < 1$", "So truncation always shrinks a normal's variance.", right=True),
                ],
                hints=["A variance is positive. What is the sign of each factor in your first answer?"],
                solution=r"The derivative $\psi\,(\psi - z)$ is positive, and one minus it is a variance.",
            ),
            Function(
                "code",
                r"Write code for $\psi(z)$ that is accurate for any single number $z$ up to a million.",
                answer=mills,
                marks=2,
                inputs=lambda rng, size: (round(rng.normal(0, 1.5), 1),),
                edges=[(-30.0,), (9.0,), (50.0,), (1e6,)],
                hints=["Both the numerator and the denominator underflow.", "Look up `scipy.special.erfcx`."],
                mistakes=[
                    Mistake(one_minus, r"The formula is right, but $1 - \Phi(z)$ loses every digit by $z = 9$."),
                    Mistake(
                        upper_tail,
                        "That lasts until about $z = 38$, where it becomes 0/0. Cancel the common factor on paper.",
                    ),
                ],
                solution=r"Since $\bar\Phi(z) = \frac12 e^{-z^2/2}\operatorname{erfcx}(z/\sqrt2)$, the exponentials cancel.",
                verify=Independent(precisely, (-3.0,), (0.5,), (9.0,), (50.0,)),
            ),
        ],
    )
