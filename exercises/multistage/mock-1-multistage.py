import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Question, ShowThat, Written
from clinedu.symbolic import Phi, phi

VERSION = 1
a, b, beta, x, m, v, rho = sp.symbols("a b beta x m v rho", real=True)
i, n = sp.symbols("i n", positive=True, integer=True)
xs, ms = sp.IndexedBase("x"), sp.IndexedBase("m")
chance = Phi(b) - Phi(a)
mean = (phi(a) - phi(b)) / chance
square = 1 + (a * phi(a) - b * phi(b)) / chance
MOMENTS = {"m": mean, "v": square - mean**2}
products, squares = sp.Sum(xs[i] * ms[i], (i, 1, n)), sp.Sum(xs[i] ** 2, (i, 1, n))

POINT = {"L": -0.5, "U": 2.0, "beta": 0.3, "x": 1.4, "rho": 0.6}
BAND = (-0.5 - 0.42, 2.0 - 0.42)
X, M = np.array([1.0, -2, 0.5]), np.array([0.3, 0.9, -0.4])


def differences(h=1e-3):
    down, here, up = (np.log(np.diff(stats.norm(1.4 * at).cdf([-0.5, 2]))[0]) for at in (0.3 - h, 0.3, 0.3 + h))
    return (up - down) / (2 * h), -(up - 2 * here + down) / h**2


def second_variance():
    """The second noise's variance within the band, by quadrature over the bivariate density."""
    first, second = np.linspace(*BAND, 201), np.linspace(-9, 9, 401)
    density = stats.multivariate_normal(cov=[[1, 0.6], [0.6, 1]]).pdf(np.dstack(np.meshgrid(first, second)))
    return np.cov(second, aweights=integrate.simpson(density, x=first), ddof=0).item()


def question():
    return Question(
        title="Triage with normal noise",
        level="exam",
        lesson="13-joint-likelihood",
        statement=r"""
        A patient with covariate $x$ has an unobserved severity $Y = \beta x + \varepsilon$, where
        $\varepsilon \sim N(0, 1)$. They are discharged if $Y < L$, treated if $Y \ge U$, and otherwise sent for a scan.
        Only the action is recorded, and the cut-offs are known. Write $a = L - \beta x$ and $b = U - \beta x$, and
        $\phi$ and $\Phi$ for the standard normal density and distribution function.
        """,
        assume={"rho": "probability"},
        define={"a": "L - beta*x", "b": "U - beta*x"},
        given=["L < U"],
        parts=[
            Formula(
                "chance",
                "What is the probability that the patient is sent for a scan?",
                answer=chance,
                hints=[r"Write the event in terms of $\varepsilon$."],
                mistakes=[Mistake(phi(b) - phi(a), "A probability needs the distribution function.")],
                solution=r"The event is $a \le \varepsilon < b$ (one mark).",
                verify=Independent(lambda: integrate.quad(stats.norm.pdf, *BAND)[0], POINT),
            ),
            Formula(
                "mean",
                r"Find $m$, the mean of $\varepsilon$ given that the patient is sent for a scan.",
                answer=mean,
                names=["m"],
                marks=2,
                hints=[r"$u\,\phi(u) = -\phi'(u)$."],
                mistakes=[Mistake(-mean, "Check the sign: a band above zero must have a positive mean.", marks=1)],
                milestones=[Milestone(phi(a) - phi(b), "the integral")],
                solution=r"""
                $\int_a^b u\,\phi(u)\,du = \phi(a) - \phi(b)$ (one mark). Divide by the chance of the band (one mark).
                """,
                verify=Independent(lambda: stats.truncnorm(*BAND).mean(), POINT),
            ),
            Formula(
                "variance",
                r"Find $v$, the corresponding variance. From now on you may use $m$.",
                answer=square - mean**2,
                names=["v"],
                define={"m": mean},
                marks=3,
                hints=[r"Integrate $u \cdot u\,\phi(u)$ by parts."],
                mistakes=[Mistake(square, "That is the second moment. Subtract the square of the mean.", marks=2)],
                milestones=[Milestone(a * phi(a) - b * phi(b), "the boundary terms")],
                solution=r"""
                By parts, $\int_a^b u^2\phi(u)\,du = a\phi(a) - b\phi(b) + \Phi(b) - \Phi(a)$ (one mark for the boundary
                terms, one for the rest). Normalise, and subtract $m^2$ (one mark).
                """,
                verify=Independent(lambda: stats.truncnorm(*BAND).var(), POINT),
            ),
            Formula(
                "score",
                r"Find this patient's contribution to the score for $\beta$. From now on you may use $v$ too.",
                answer=x * m,
                define=MOMENTS,
                marks=2,
                hints=["Both $a$ and $b$ have derivative $-x$."],
                mistakes=[Mistake(-x * m, r"Raising $\beta$ *lowers* both ends, if $x$ is positive.", marks=1)],
                solution=r"""
                The chance has derivative $-x\{\phi(b) - \phi(a)\}$ (one mark). Dividing by the chance gives $xm$ (one
                mark), the conditional mean of the score $x\varepsilon$ that we would have if $Y$ were seen.
                """,
                verify=Independent(lambda: differences()[0], POINT, rtol=1e-5),
            ),
            Formula(
                "information",
                "Find their contribution to the observed information.",
                answer=x**2 * (1 - v),
                define=MOMENTS,
                marks=3,
                hints=["Differentiate $m$ by the quotient rule, and compare the result with $v$."],
                mistakes=[Mistake(x**2 * v, "That is the information that is *lost* by not seeing $Y$.", marks=1)],
                solution=r"""
                The numerator of $m$ has derivative $x\{a\phi(a) - b\phi(b)\}$ (one mark), so
                $\partial m/\partial\beta = x(v - 1)$ (one mark). Multiply by $-x$ (one mark). This is the complete
                information $x^2$, less the conditional variance of the complete score.
                """,
                verify=Independent(lambda: differences()[1], POINT, rtol=1e-5),
            ),
            Formula(
                "update",
                r"""
                For patients $i = 1, \dots, n$, let $m_i$ be the mean of $\varepsilon_i$ given the action taken, at the
                present $\beta$. Treating the $Y_i$ as missing data, give the next $\beta$ of the EM algorithm.
                """,
                answer=beta + products / squares,
                names=["beta"],
                marks=3,
                hints=["With complete data this is least squares through the origin.", "What is the mean of $Y_i$?"],
                mistakes=[Mistake(products / squares, r"$m_i$ is the mean of the noise, not of $Y_i$.", marks=2)],
                solution=r"""
                The complete log-likelihood is linear in the $Y_i$, apart from terms free of $\beta$ (one mark). The
                E-step replaces $Y_i$ by $\beta x_i + m_i$ (one mark). The M-step regresses these on $x_i$ (one mark).
                """,
                verify=Independent(
                    lambda: optimize.minimize_scalar(lambda new: ((0.3 * X + M - new * X) ** 2).sum()).x,
                    {"beta": 0.3, "n": 3, "x": X, "m": M},
                ),
            ),
            Formula(
                "second",
                r"""
                The decision after the scan has its own noise $\varepsilon_2$. In the whole population, the two noises are
                standard bivariate normal with correlation $\rho > 0$. Find the variance of $\varepsilon_2$ among patients
                with covariate $x$ who are scanned.
                """,
                answer=1 - rho**2 + rho**2 * v,
                define=MOMENTS,
                marks=3,
                hints=[r"Write $\varepsilon_2$ as a multiple of $\varepsilon$ plus something independent of it."],
                mistakes=[Mistake(1 - rho**2, r"That is the variance given $\varepsilon$ exactly.", marks=2)],
                solution=r"""
                $\varepsilon_2 = \rho\varepsilon + \sqrt{1 - \rho^2}\,Z$, with $Z$ independent of $\varepsilon$ (one mark).
                Selection leaves $Z$ alone (one mark) and gives $\varepsilon$ variance $v$ (one mark).
                """,
                verify=Independent(second_variance, POINT),
            ),
            ShowThat(
                "third",
                r"Selection also skews the noise. Show that $\int_a^b u^3\phi(u)\,du = (a^2 + 2)\phi(a) - (b^2 + 2)\phi(b)$.",
                start="int_a^b u^3 phi(u) du",
                answer=[
                    "a^2 phi(a) - b^2 phi(b) + 2 int_a^b u phi(u) du",
                    "(a^2 + 2) phi(a) - (b^2 + 2) phi(b)",
                ],
                marks=3,
                milestones=[
                    Milestone("a^2 phi(a) - b^2 phi(b) + 2 int_a^b u phi(u) du", "integrating by parts", marks=2)
                ],
                hints=[r"Split the integrand as $u^2 \cdot u\,\phi(u)$."],
                solution=r"""
                By parts it is $a^2\phi(a) - b^2\phi(b) + 2\int_a^b u\,\phi(u)\,du$ (two marks). That integral is
                $\phi(a) - \phi(b)$ (one mark).
                """,
                verify=Independent(lambda: stats.norm.expect(lambda u: u**3, lb=BAND[0], ub=BAND[1]), POINT),
            ),
            Written(
                "bias",
                r"""
                An analyst fits a probit regression to the decisions after the scan, as though $\rho = 0$. The true
                coefficients of $x$ and of the scan result are positive, and the scan result is independent of $x$ and of
                both noises. Explain what goes wrong with each estimate.
                """,
                checklist=[
                    r"Among scanned patients $\varepsilon_2$ has mean $\rho m$, which acts as an omitted covariate.",
                    r"$m$ falls as $\beta x$ rises, so part of the effect of $x$ is cancelled.",
                    "The remaining noise has variance below 1, which inflates the coefficient of the scan result.",
                ],
                hints=["A patient with a high score who is only scanned must have had low noise."],
                solution=r"""
                The selected noise has mean $\rho m$, which depends on $x$ (one mark). Since
                $\partial m/\partial(\beta x) = v - 1 < 0$, the slope in $x$ falls by about $\rho\beta(1 - v)$ (one mark).
                A probit measures effects in standard deviations of the noise, which is now less variable, so both slopes
                are then scaled up, and the scan result looks stronger than it is (one mark).
                """,
            ),
        ],
    )
