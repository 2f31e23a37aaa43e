import numpy as np
import sympy as sp
from scipy import optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Question, ShowThat, Written
from clinedu.raters.formulas import n, s_1, s_2, theta

VERSION = 1
x, y, z, gamma = sp.symbols("x y z gamma", positive=True)
TRUTH = np.array([0.3, 0.8, 0.6])
POINT = {"theta": 0.3, "s_1": 0.8, "s_2": 0.6, "gamma": 0.05, "x": 30, "y": 18, "z": 9, "n": 200}
missed = theta * (1 - s_1) * (1 - s_2)


def cells(parameters, covariance=0):
    """The chances of both positive, the first alone, the second alone, and neither."""
    prevalence, first, second = parameters
    infected = np.outer([first, 1 - first], [second, 1 - second]).ravel() + covariance * np.array([1, -1, -1, 1])
    return prevalence * infected + [0, 0, 0, 1 - prevalence]


def fitted(counts):
    options = {"method": "Nelder-Mead", "bounds": [(0.01, 0.99)] * 3, "tol": 1e-11}
    return optimize.minimize(lambda point: -np.log(cells(point)) @ counts, [0.5] * 3, **options).x


def inverse_information():
    slopes = np.array([(cells(TRUTH + h) - cells(TRUTH - h)) / 2e-6 for h in 1e-6 * np.eye(3)])
    return np.linalg.inv(200 * (slopes / cells(TRUTH)) @ slopes.T)[0, 0] / 0.3**2


def question():
    return Question(
        title="Two cultures that never give a false positive",
        level="exam",
        lesson="09-latent-classes",
        statement=r"""
        An infection has prevalence $\theta$. Each of $n$ independent patients has two cultures taken. Neither is ever positive
        in an uninfected patient. In an infected patient they are positive independently, with probabilities $s_1$ and $s_2$.
        Both are positive in $x > 0$ patients, only the first in $y$, and only the second in $z$. Assume that the likelihood has
        its maximum inside the parameter space.
        """,
        assume=dict.fromkeys(["theta", "s_1", "s_2"], "probability"),
        parts=[
            Formula(
                "hidden",
                r"""
                For the E-step of an EM algorithm, find the expected total number of infected patients given the data, in terms
                of the counts, $n$, and the present $\theta$, $s_1$ and $s_2$.
                """,
                answer=x + y + z + (n - x - y - z) * missed / (missed + 1 - theta),
                marks=3,
                hints=["Whose state is in doubt?", "Use Bayes' theorem for a patient with two negative cultures."],
                mistakes=[
                    Mistake(
                        x + y + z + (n - x - y - z) * missed, "Condition on both cultures being negative.", marks=1
                    ),
                    Mistake(
                        (n - x - y - z) * missed / (missed + 1 - theta),
                        "Add those who are known to be infected.",
                        marks=2,
                    ),
                ],
                solution=r"""
                Anyone with a positive culture is infected (one mark). Two negatives have probability
                $\theta(1 - s_1)(1 - s_2) + 1 - \theta$ (one mark). By Bayes' theorem, each of those $n - x - y - z$ patients is
                infected with probability equal to the first term's share of it (one mark).
                """,
                verify=Independent(lambda: [30, 18, 9, 143] @ (0.3 * cells([1, 0.8, 0.6]) / cells(TRUTH)), POINT),
            ),
            Formula(
                "sensitivity",
                r"EM is not in fact needed. Find the maximum likelihood estimate of $s_1$ in terms of the counts.",
                answer=x / (x + z),
                marks=3,
                names=["s_1", "shat_1"],
                hints=[
                    "Compare the numbers of parameters and free cells.",
                    "Whom does the second culture prove to be infected?",
                ],
                mistakes=[
                    Mistake((x + y) / (x + y + z), "That assumes that no infected patient was missed by both."),
                    Mistake(x / (x + y), "That estimates the *second* culture's sensitivity.", marks=2),
                ],
                solution=r"""
                Three parameters correspond one-to-one with three free cells, so an interior maximum matches the observed
                proportions (one mark). Hence $\theta s_1 s_2 = x/n$, $\theta s_1 = (x + y)/n$ and $\theta s_2 = (x + z)/n$
                (one mark). Divide the first by the third (one mark).
                """,
                verify=Independent(lambda: fitted([30, 18, 9, 143])[1], POINT, rtol=1e-5),
            ),
            Formula(
                "prevalence",
                r"Find the maximum likelihood estimate $\hat\theta$.",
                answer=(x + y) * (x + z) / (n * x),
                marks=2,
                names=["theta", "thetahat"],
                follow=lambda sensitivity: (x + y) / (n * sensitivity),
                hints=["What share of patients should have a positive first culture?"],
                mistakes=[
                    Mistake((x + y + z) / n, "That leaves out the infections that both cultures missed."),
                    Mistake((x + y) / n, r"That is $\hat\theta\hat s_1$. Now divide.", marks=1),
                ],
                solution=r"Use $\hat\theta \hat s_1 = (x + y)/n$ (one mark), and substitute for $\hat s_1$ (one mark).",
                verify=Independent(lambda: fitted([30, 18, 9, 143])[0], POINT, rtol=1e-5),
            ),
            Formula(
                "variance",
                r"Find the large-sample variance of $\log\hat\theta$, in terms of $n$, $\theta$, $s_1$ and $s_2$.",
                answer=(1 - theta + (1 - s_1) * (1 - s_2) / (s_1 * s_2)) / (n * theta),
                marks=5,
                hints=[
                    r"$\hat\theta$ is a function of the sample means of $Y_1$, $Y_2$ and $Y_1 Y_2$, where $Y_k$ is 1 for a positive.",
                    "Linearise its log, and find the variance of one patient's term.",
                ],
                mistakes=[
                    Mistake((1 - theta) / (n * theta), "That would hold if every patient's state were known."),
                    Mistake(
                        theta * (1 - theta + (1 - s_1) * (1 - s_2) / (s_1 * s_2)) / n,
                        r"That is the variance of $\hat\theta$, not of its log.",
                        marks=4,
                    ),
                ],
                solution=r"""
                With $Y_k$ the indicator of a positive culture,
                $\log\hat\theta = \log\bar Y_1 + \log\bar Y_2 - \log\overline{Y_1 Y_2}$ (one mark). By the delta method its
                variance is $\operatorname{Var}(U)/n$, where $\theta U = Y_1/s_1 + Y_2/s_2 - Y_1 Y_2/(s_1 s_2)$ (one mark).
                For an infected patient $\theta U = 1 - (1 - Y_1/s_1)(1 - Y_2/s_2)$, and otherwise it is 0 (one mark). The two
                factors are independent, with mean 0 and variances $(1 - s_k)/s_k$, so given infection $\theta U$ has mean 1 and
                variance $v = (1 - s_1)(1 - s_2)/(s_1 s_2)$ (one mark). By the law of total variance,
                $\operatorname{Var}(\theta U) = \theta v + \theta(1 - \theta)$ (one mark).
                """,
                verify=Independent(inverse_information, POINT),
            ),
            Formula(
                "dependence",
                r"""
                In truth the two results have covariance $\gamma > 0$ among infected patients, with the same sensitivities. To
                what does $\hat\theta$ converge as $n \to \infty$?
                """,
                answer=theta * s_1 * s_2 / (s_1 * s_2 + gamma),
                marks=3,
                hints=["Which of the three proportions changes its limit?"],
                mistakes=[
                    Mistake(theta, "The estimate relies on independence to predict how many were missed twice."),
                    Mistake(
                        theta**2 * s_1 * s_2 / (theta * s_1 * s_2 + gamma),
                        "The covariance is among the infected only.",
                        marks=2,
                    ),
                ],
                follow=lambda prevalence: prevalence.where(
                    {
                        x: n * theta * (s_1 * s_2 + gamma),
                        y: n * theta * (s_1 * (1 - s_2) - gamma),
                        z: n * theta * (s_2 * (1 - s_1) - gamma),
                    }
                ),
                solution=r"""
                $(x + y)/n$ and $(x + z)/n$ still tend to $\theta s_1$ and $\theta s_2$ (one mark), but $x/n$ tends to
                $\theta(s_1 s_2 + \gamma)$ (one mark). The estimate is continuous in these, so substitute them (one mark).
                """,
                verify=Independent(lambda: fitted(cells(TRUTH, 0.05))[0], POINT, rtol=1e-5),
            ),
            ShowThat(
                "alone",
                r"""
                Another laboratory takes only the first culture, and knows $s_1$. With $x$ positives in $n$ patients, its
                log-likelihood is $x\log(\theta s_1) + (n - x)\log(1 - \theta s_1)$. Show that this is stationary at
                $\theta = x/(n s_1)$.
                """,
                start="diff(x log(theta s_1) + (n - x) log(1 - theta s_1), theta) = 0",
                answer=[
                    "x/theta - (n - x) s_1/(1 - theta s_1) = 0",
                    "x (1 - theta s_1) = (n - x) theta s_1",
                    "theta = x/(n s_1)",
                ],
                unknown="theta",
                marks=3,
                milestones=[Milestone("x/theta - (n - x) s_1/(1 - theta s_1) = 0", "the score", marks=2)],
                hints=["The chain rule brings a factor of $s_1$ into both terms."],
                solution=r"""
                The score is $x/\theta - (n - x)s_1/(1 - \theta s_1)$ (two marks). Clear the fractions, and the terms in
                $x\theta s_1$ cancel (one mark).
                """,
                verify=Independent(
                    lambda: (
                        optimize.minimize_scalar(
                            lambda p: -stats.binom.logpmf(30, 200, 0.8 * p), bounds=(0.01, 1), options={"xatol": 1e-10}
                        ).x
                    ),
                    POINT,
                ),
            ),
            Written(
                "advice",
                """
                Why might such dependence arise, what does it do to the estimates, and could these data reveal it? Suggest a
                better design.
                """,
                checklist=[
                    "Gives a shared cause: a light infection, or recent antibiotics, makes both cultures likelier to fail.",
                    "Says that prevalence is underestimated and both sensitivities are overestimated.",
                    "Says that the model is saturated, so it fits as well with dependence as without.",
                    "Proposes a third test that works differently, or a definitive test on a sample of the double negatives.",
                ],
                hints=["Are all infections equally easy to grow?", "Count the degrees of freedom."],
                solution=r"""
                Patients differ in their load of organisms, and a low load defeats both cultures (one mark). Then $\hat\theta$ is
                too low, and $\hat s_1$ tends to $s_1 + \gamma/s_2$, which is too high, as does $\hat s_2$ likewise (one mark).
                Three parameters fit three free cells exactly, so no test of fit can show it (one mark). Add a test with a different
                mechanism, which leaves degrees of freedom, or verify a random sample of the double negatives (one mark).
                """,
            ),
        ],
    )
