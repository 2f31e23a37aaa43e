import numpy as np
from scipy import optimize, stats

from clinedu import fatality
from clinedu.exercises import Choice, Independent, Mistake, Number, Option, Question, Table

VERSION = 1
START = fatality.Parameters(0.4, 2.0, 0.8, 3.0, 0.5)
OUTCOME = [1, 1, 2, 2, 0, 0]
LAWS = stats.norm(2.0, 0.8), stats.norm(3.0, 0.5)


def draw(rng):
    limits = [(12, 17), (19, 24), (26, 30), (31, 36), (18, 23), (25, 29)]
    return {"y": [rng.integers(*pair) / 10 for pair in limits]}


def tail(j, power, limit):
    return (0.4, 0.6)[j] * LAWS[j].expect(lambda y: y**power, lb=limit)


def maximiser(y):
    """The death parameters that maximise the expected log-likelihood, by quadrature and a general optimiser."""
    moments = [[1, v, v**2] for v in y[:2]] + [
        [tail(0, k, v) / (tail(0, 0, v) + tail(1, 0, v)) for k in range(3)] for v in y[4:]
    ]
    count, first, second = np.sum(moments, axis=0)

    def negative(x):
        return count * x[1] + (second - 2 * x[0] * first + count * x[0] ** 2) / (2 * np.exp(2 * x[1]))

    mu, log_sigma = optimize.minimize(negative, [2, -1], method="Nelder-Mead", tol=1e-11).x
    return count / 6, mu, np.exp(log_sigma)


def question(y):
    found = fatality.e_step(np.exp(y), OUTCOME, START)
    update = fatality.m_step(found)
    w, m, seen = found.w[4:, 0], found.m[4:, 0], y[0] + y[1]
    z = [f"{(v - mu) / sigma:.3f}" for v in y[4:] for mu, sigma in ((2, 0.8), (3, 0.5))]
    return Question(
        title="One iteration of EM by hand",
        lesson="05-em",
        statement=rf"""
        Six patients have these *log* times. The present parameters of the lognormal mixture are $\theta = 0.4$,
        $\mu_1 = 2$, $\sigma_1 = 0.8$ for death, and $\mu_2 = 3$, $\sigma_2 = 0.5$ for recovery. Use a table or a calculator for
        $\phi$ and $\Phi$, and keep four figures as you go.

        | Patient | 1 | 2 | 3 | 4 | 5 | 6 |
        |---|---|---|---|---|---|---|
        | Log time | {" | ".join(map(str, y))} |
        | Outcome | died | died | recovered | recovered | censored | censored |
        """,
        parts=[
            Table(
                "weights",
                "Find the probability of death for patient 5, and for patient 6.",
                answer=w,
                places=3,
                marks=2,
                hints=[
                    "Standardise each log time twice, once for each outcome.",
                    r"Weigh $0.4\,\bar\Phi(z_1)$ against $0.6\,\bar\Phi(z_2)$.",
                ],
                mistakes=[Mistake(1 - w, "Those are the probabilities of recovery.")],
                solution=f"Patient 5 has $z_1 = {z[0]}$ and $z_2 = {z[1]}$. Patient 6 has $z_1 = {z[2]}$ and $z_2 = {z[3]}$.",
                verify=Independent(lambda: [tail(0, 0, v) / (tail(0, 0, v) + tail(1, 0, v)) for v in y[4:]]),
            ),
            Table(
                "means",
                "Find the expected log time of each of those two, given that they will die.",
                answer=m,
                places=2,
                marks=2,
                hints=[r"Use $\mu_1 + \sigma_1\psi(z_1)$."],
                mistakes=[Mistake(found.m[4:, 1], "Those are the means given recovery.")],
                solution="Each lies above the patient's own log time, as it must.",
                verify=Independent(lambda: [tail(0, 1, v) / tail(0, 0, v) for v in y[4:]]),
            ),
            Number(
                "theta",
                r"Find the new $\theta$.",
                answer=update.theta,
                possible=(0, 1),
                places=3,
                follow=lambda weights: (2 + weights.sum()) / 6,
                hints=["Count the expected deaths among all six."],
                mistakes=[Mistake(w.mean(), "Include the patients whose outcome is known, with weights of 1 and 0.")],
                solution=f"There are {2 + w.sum():.4f} expected deaths among six patients.",
                verify=Independent(lambda: maximiser(y)[0]),
            ),
            Number(
                "mu",
                r"Find the new $\mu_1$.",
                answer=update.mu_1,
                possible=(-np.inf, np.inf),
                places=2,
                follow=lambda weights, means: (seen + weights @ means) / (2 + weights.sum()),
                hints=["It is a weighted mean over four patients."],
                mistakes=[Mistake((seen + w @ m) / 6, "Divide by the total weight, not by the number of patients.")],
                solution=f"The weighted total is {seen + w @ m:.4f}, and the weights add up to {2 + w.sum():.4f}.",
                verify=Independent(lambda: maximiser(y)[1]),
            ),
            Number(
                "sigma",
                r"Find the new $\sigma_1$.",
                answer=update.sigma_1,
                places=2,
                marks=2,
                follow=lambda weights, means, mu: np.sqrt(
                    (y[0] ** 2 + y[1] ** 2 + weights @ (means**2 + found.v[4:, 0])) / (2 + weights.sum()) - mu**2
                ),
                hints=[
                    "You need the two truncated variances as well as the means.",
                    r"Subtract the square of the *new* $\mu_1$, unrounded.",
                ],
                solution=f"The censored patients' second moments are {found.s[4, 0]:.4f} and {found.s[5, 0]:.4f}, and the new variance is {update.sigma_1**2:.4f}.",
                verify=Independent(lambda: maximiser(y)[2]),
            ),
            Choice(
                "guarantee",
                "What does this iteration guarantee?",
                options=[
                    Option(
                        r"$\theta$ has moved closer to its true value.",
                        "EM knows only the data. It climbs the likelihood, wherever that leads.",
                    ),
                    Option(
                        "The observed log-likelihood has not fallen.",
                        "That is the ascent property, and it is all that one iteration promises.",
                        right=True,
                    ),
                    Option("Further iterations will reach the global maximum.", "They may stop at a lesser maximum."),
                ],
                hints=["Recall the argument with Jensen's inequality."],
                solution=f"Here it rises from {fatality.loglik(np.exp(y), OUTCOME, START):.2f} to {fatality.loglik(np.exp(y), OUTCOME, update):.2f}.",
            ),
        ],
    )
