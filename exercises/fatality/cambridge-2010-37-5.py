import numpy as np
import sympy as sp
from scipy import integrate, optimize, stats

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Question, ShowThat, Written, tex
from clinedu.fatality import formulas as f
from clinedu.fatality.formulas import F_1, S_1, S_2, c, f_1, f_2, i, m, mu, n, s, sigma, t, theta, total, w, z, z_1, z_2
from clinedu.symbolic import Phi, Phibar, phi, psi

VERSION = 1

# The independent checks use these two distributions, and quadrature or an optimiser in place of algebra.
DYING, RECOVERING = stats.lognorm(0.7, scale=np.exp(2.2)), stats.lognorm(0.45, scale=np.exp(3.0))
WARD = {"theta": 0.3, "t": 9.0, "c": 14.0, "mu_1": 2.2, "sigma_1": 0.7, "mu_2": 3.0, "sigma_2": 0.45}
WARD |= {"f_1": DYING.pdf, "F_1": DYING.cdf, "S_1": DYING.sf, "f_2": RECOVERING.pdf, "S_2": RECOVERING.sf}
ONE_CLASS = {"mu": 2.2, "sigma": 0.7, "c": 14.0}
W, M, V = np.array([1, 0.4, 0.7, 0.1]), np.array([1.2, 2.9, 2.1, 3.3]), np.array([0.01, 0.2, 0.3, 0.1])
E_STEP = {"n": 4, "w": W, "m": M, "s": M**2 + V}


def chance(dies, low, high):
    """The probability of this outcome at a time between the limits."""
    return integrate.quad(lambda u: 0.3 * DYING.pdf(u) if dies else 0.7 * RECOVERING.pdf(u), low, high)[0]


def tail_mean(function):
    return stats.norm(2.2, 0.7).expect(function, lb=np.log(14), conditional=True)


def maximiser():
    def negative(x):
        return -W @ stats.norm(*x).logpdf([M - np.sqrt(V), M + np.sqrt(V)]).mean(axis=0)

    return optimize.minimize(negative, [2, 1], method="Nelder-Mead", tol=1e-12).x


ONE_PATIENT = {"t_i": "t", "c_i": "c"}
ANY_CLASS = {"mu_j": "mu", "sigma_j": "sigma", "z_ij": "z", "z_j": "z", "z_i": "z", "c_i": "c"}
ANY_COLUMN = {"w_ij": "w_i", "m_ij": "m_i", "s_ij": "s_i", "W_j": "W", "mu_j": "mu", "muhat": "mu", "muhat_j": "mu"}


def question():
    return Question(
        title="Case fatality from censored data",
        level="exam",
        lesson="05-em",
        statement=r"""
        *After University of Cambridge, Mathematical Tripos Part III, 2010, Paper 37, Question 5. The wording and
        the marks are our own, and have no official standing.*

        During an outbreak, each patient admitted to hospital eventually dies ($I = 1$, with probability $\theta$)
        or is discharged ($I = 2$). Given $I = j$, the time $T$ from admission to that outcome has density $f_j$,
        distribution function $F_j$ and survival function $S_j = 1 - F_j$. The data are collected while some
        patients are still in hospital.

        From part (complete) on, suppose that $Y = \log T$ given $I = j$ is $N(\mu_j, \sigma_j^2)$. Write $\phi$ and
        $\Phi$ for the standard normal density and distribution function, $\bar\Phi = 1 - \Phi$ and
        $\psi = \phi/\bar\Phi$. You may type these as `phi`, `Phi`, `Phibar` and `psi`.
        """,
        assume={**f.ASSUME, "mu_j": "real", "sigma_j": "positive"},
        given=["m_i^2 <= s_i"],
        define={"z": f.standardised, "z_j": "(log(c) - mu_j)/sigma_j", "pi_1": theta, "pi_2": 1 - theta},
        parts=[
            Written(
                "censoring",
                "Which patients are censored, and what is unknown about them? Is discharge a form of censoring? "
                "What must you assume about the date of collection?",
                checklist=[
                    "Those still in hospital are right-censored: we know only that $T > c$, and $I$ is unknown too.",
                    "Discharge is an observed outcome that competes with death. It is not censoring.",
                    "The time $c$ from admission to collection must be noninformative for $(T, I)$.",
                ],
                hints=["Go through the three kinds of patient, and ask what is known of $T$ and of $I$ for each."],
                solution="""
                A patient still in hospital $c$ days after admission is right-censored, and both $T$ and $I$ are
                missing. A discharged patient has been observed completely: there is no later death in hospital
                waiting to be seen. We assume that $c$ says nothing about $(T, I)$ beyond $T > c$, which is fair
                if the date was fixed without looking at the patients and the disease is not changing.
                """,
            ),
            Formula(
                "death",
                "What does a patient who dies at time $t$ contribute to the likelihood?",
                answer=f.death,
                names=["L", "L_1", "P(T = t, I = 1)", "P(I = 1, T = t)"],
                aliases=ONE_PATIENT,
                hints=["You have observed two things about this patient.", "Use $P(A, B) = P(A) P(B \\mid A)$."],
                mistakes=[
                    Mistake(f_1(t), "That is the density *given* death. The outcome is an observation too."),
                    Mistake(theta * F_1(t), "That is the chance of death *by* time $t$. We saw the exact time."),
                    Mistake(
                        theta * f_1(t) * S_2(t),
                        "Here the outcome is chosen first and has one time. There is no second clock to outlast.",
                    ),
                ],
                solution=r"We see $I = 1$, which has probability $\theta$, and then $T = t$, with density $f_1(t)$.",
                verify=Independent(lambda: chance(True, 9 - 1e-4, 9 + 1e-4) / 2e-4, WARD),
            ),
            Formula(
                "discharge",
                "What does a patient who is discharged at time $t$ contribute?",
                answer=f.discharge,
                names=["L", "L_2", "P(T = t, I = 2)", "P(I = 2, T = t)"],
                aliases=ONE_PATIENT,
                hints=["A discharge is an observed outcome, just as a death is."],
                mistakes=[
                    Mistake(f_2(t), "That is the density *given* recovery. The outcome is an observation too."),
                    Mistake(S_1(t), "That treats discharge as censoring a death. This patient's outcome is known."),
                    Mistake(theta * f_2(t), r"$\theta$ is the chance of death."),
                ],
                solution=r"We see $I = 2$, which has probability $1 - \theta$, and then $T = t$, with density $f_2(t)$.",
                verify=Independent(lambda: chance(False, 9 - 1e-4, 9 + 1e-4) / 2e-4, WARD),
            ),
            Formula(
                "censored",
                "What does a patient who is still in hospital at time $c$ contribute?",
                answer=f.censored,
                marks=2,
                names=["L", "L_0", "L_3", "S(c)", "P(T > c)"],
                aliases={"c_i": "c"},
                hints=["All you know is that $T > c$.", "Split that event according to the outcome, and add."],
                mistakes=[
                    Mistake(
                        S_1(c) * S_2(c), "The patient has one outcome or the other, so add the two cases.", marks=1
                    ),
                    Mistake(S_1(c) + S_2(c), "Weight each outcome by its probability.", marks=1),
                    Mistake(1 - f.censored, "That is the chance of having *left* hospital by time $c$.", marks=1),
                    Mistake(
                        theta * f_1(c) + (1 - theta) * f_2(c),
                        "Nothing happened *at* $c$, so no density is needed.",
                        marks=1,
                    ),
                ],
                milestones=[
                    Milestone(theta * S_1(c), "the term for those who will die"),
                    Milestone((1 - theta) * S_2(c), "the term for those who will recover"),
                ],
                solution=r"""
                By the law of total probability, $P(T > c) = \sum_j P(I = j)\, P(T > c \mid I = j)$. One mark is for
                using survival functions, and one for the weighted sum.
                """,
                verify=Independent(lambda: chance(True, 14, np.inf) + chance(False, 14, np.inf), WARD),
            ),
            Formula(
                "complete",
                "If nothing were missing, what would a patient who dies with log time $y$ add to the log-likelihood?",
                answer=f.complete_loglik,
                marks=2,
                names=["l", "l_c", "log L"],
                up_to="constant",
                parameters=["theta", "mu_1", "sigma_1"],
                aliases={"y_i": "y", "Y": "y", "Y_i": "y"},
                hints=[
                    "Take the log of your answer to (death), on the scale of $Y$.",
                    r"$Y$ is $N(\mu_1, \sigma_1^2)$.",
                ],
                mistakes=[
                    Mistake(f.complete_loglik - sp.log(theta), "The outcome is part of the complete data."),
                    Mistake(
                        f.complete_loglik + sp.log(f.sigma_1),
                        r"The normal density's constant depends on $\sigma_1$, so it cannot be dropped.",
                    ),
                ],
                milestones=[
                    Milestone(sp.log(theta), "the term for the outcome"),
                    Milestone(f.complete_loglik - sp.log(theta), "the log of the normal density"),
                ],
                follow=lambda death: sp.log(death.where({f_1(t): phi((f.y - f.mu_1) / f.sigma_1) / f.sigma_1})),
                solution=r"""
                It is $\log\theta$ (one mark) plus the log of a normal density (one mark). The Jacobian from $Y$ to $T$
                and the $\sqrt{2\pi}$ hold no parameter. The whole of $\ell_c$ adds such terms over patients, with
                $1 - \theta$, $\mu_2$ and $\sigma_2$ for those who recover.
                """,
                verify=Independent(
                    lambda theta, mu_1, sigma_1: np.log(theta * stats.lognorm(sigma_1, 0, np.exp(mu_1)).pdf(np.e**1.4)),
                    {"theta": 0.3, "mu_1": 2.2, "sigma_1": 0.7, "y": 1.4},
                    {"theta": 0.6, "mu_1": 1.0, "sigma_1": 1.9, "y": 1.4},
                ),
            ),
            Formula(
                "weight",
                r"""
                **The E-step.** For a patient censored at $c$, let $z_j = (\log c - \mu_j)/\sigma_j$ at the present
                parameters. Find $w_1$, the probability that this patient will die, in terms of $\theta$, $z_1$ and $z_2$.
                """,
                answer=f.weight,
                marks=2,
                names=["w_1", "w", "P(I = 1 | T > c)", "P(I = 1 | Y > log c)"],
                define={"S_j(t)": "Phibar((log(t) - mu_j)/sigma_j)", "F_j(t)": "Phi((log(t) - mu_j)/sigma_j)"},
                aliases={"z_i1": "z_1", "z_i2": "z_2", "c_i": "c"},
                hints=["Use Bayes' rule, with the evidence $T > c$.", "The denominator is your answer to (censored)."],
                mistakes=[
                    Mistake(theta, "That is the chance on admission. Having stayed until $c$ is evidence."),
                    Mistake(
                        f.weight.replace(Phibar, Phi), "The patient's time lies *above* $c$. Check the tail.", marks=1
                    ),
                    Mistake(
                        f.weight.replace(Phibar, phi),
                        "No time was observed, so use probabilities, not densities.",
                        marks=1,
                    ),
                    Mistake(theta * Phibar(z_1), "That is the joint probability. Now condition on $T > c$.", marks=1),
                    Mistake(Phibar(z_1) / (Phibar(z_1) + Phibar(z_2)), "The prior probabilities are missing.", marks=1),
                ],
                solution=r"""
                Here $S_j(c) = P(Y > \log c \mid I = j) = \bar\Phi(z_j)$ (one mark). Bayes' rule divides the chance of
                dying after $c$ by the chance of any outcome after $c$ (one mark).
                """,
                verify=Independent(lambda: 1 / (1 + chance(False, 14, np.inf) / chance(True, 14, np.inf)), WARD),
            ),
            Formula(
                "mean",
                r"""
                Fix one outcome and drop its subscript, so that $Y \sim N(\mu, \sigma^2)$ and $z = (\log c - \mu)/\sigma$.
                Find $m = E[Y \mid Y > \log c]$.
                """,
                answer=f.truncated_mean,
                marks=2,
                names=["m", "E[Y | Y > log c]", "E[Y | T > c]", "E[Y | Y > c]", "E[log T | T > c]"],
                aliases=ANY_CLASS,
                hints=[
                    r"Write $Y = \mu + \sigma U$, and condition on $U > z$.",
                    r"$u\,\phi(u)$ is minus the derivative of $\phi$.",
                ],
                mistakes=[
                    Mistake(mu - sigma * psi(z), "Cutting off the lower tail must *raise* the mean.", marks=1),
                    Mistake(
                        mu + sigma * phi(z), "Divide by the probability of the event that you condition on.", marks=1
                    ),
                    Mistake(
                        mu + sigma * phi(z) / Phi(z), "The event is $U > z$. Check which tail you divide by.", marks=1
                    ),
                    Mistake(
                        mu + sigma**2 * psi(z),
                        r"Check the units: $Y - \mu$ scales with the standard deviation.",
                        marks=1,
                    ),
                ],
                solution=r"""
                With $Y = \mu + \sigma U$, we have $\int_z^\infty u\,\phi(u)\,du = \phi(z)$ (one mark). Dividing by
                $\bar\Phi(z)$ gives $E[U \mid U > z] = \psi(z)$, which we stretch and shift (one mark).
                """,
                verify=Independent(lambda: tail_mean(lambda y: y), ONE_CLASS),
            ),
            ShowThat(
                "by-parts",
                r"Show that $\int_z^\infty u^2\phi(u)\,du = z\,\phi(z) + \bar\Phi(z)$.",
                start="int_z^oo u^2 phi(u) du",
                answer=["-int_z^oo u phi'(u) du", "z phi(z) + int_z^oo phi(u) du", "z phi(z) + Phibar(z)"],
                marks=2,
                milestones=[
                    Milestone(
                        ["z phi(z) + int_z^oo phi(u) du", "int_z^oo (phi''(u) + phi(u)) du"],
                        "an integral that can be done at sight",
                    )
                ],
                hints=[r"Split the integrand as $u \cdot u\,\phi(u)$."],
                solution=r"""
                Since $\phi'(u) = -u\,\phi(u)$, integrating by parts gives $z\,\phi(z) + \int_z^\infty \phi(u)\,du$ (one mark).
                The last integral is the upper tail (one mark).
                """,
                verify=Independent(lambda: stats.norm.expect(lambda u: u**2, lb=0.6), {"z": 0.6}),
            ),
            Formula(
                "variance",
                r"Find $v = \operatorname{Var}[Y \mid Y > \log c]$.",
                answer=f.truncated_variance,
                marks=2,
                names=["v", "Var[Y | Y > log c]", "Var[Y | T > c]", "Var[Y | Y > c]"],
                aliases=ANY_CLASS,
                hints=[r"Find $E[U^2 \mid U > z]$ first.", r"Integrate $u \cdot u\,\phi(u)$ by parts."],
                mistakes=[
                    Mistake(sigma**2, "Truncation changes the spread as well as the mean."),
                    Mistake(
                        sigma**2 * (1 + z * psi(z)),
                        r"That is $E[(Y - \mu)^2]$, but $\mu$ is no longer the mean.",
                        marks=1,
                    ),
                    Mistake(
                        f.truncated_variance / sigma, "A variance scales with the *square* of the stretch.", marks=1
                    ),
                    Mistake(
                        f.truncated_variance.subs(psi(z) - z, psi(z) + z),
                        "Check the sign of the boundary term.",
                        marks=1,
                    ),
                ],
                solution=r"""
                By parts, $\int_z^\infty u^2\phi(u)\,du = z\,\phi(z) + \bar\Phi(z)$, so $E[U^2 \mid U > z] = 1 + z\,\psi(z)$
                (one mark). Subtract $\psi(z)^2$ and multiply by $\sigma^2$ (one mark).
                """,
                verify=Independent(lambda: tail_mean(lambda y: y**2) - tail_mean(lambda y: y) ** 2, ONE_CLASS),
            ),
            Formula(
                "second-moment",
                r"Hence find $s = E[Y^2 \mid Y > \log c]$, written out without $m$ and $v$.",
                answer=f.truncated_second_moment,
                names=["s", "E[Y^2 | Y > log c]", "E[Y^2 | T > c]", "E[Y^2 | Y > c]"],
                aliases=ANY_CLASS,
                follow=lambda mean, variance: mean**2 + variance,
                hints=["You have a mean and a variance."],
                mistakes=[Mistake(f.truncated_mean**2, "The mean of a square is not the square of the mean.")],
                solution=r"""
                $s = m^2 + v$. The terms in $\psi^2$ cancel, and $\sigma z = \log c - \mu$ tidies the rest. Any equal form
                earns the mark.
                """,
                verify=Independent(lambda: tail_mean(lambda y: y**2), ONE_CLASS),
            ),
            ShowThat(
                "tail-score",
                r"""
                As a check on an E-step, its expected score must be the score of what was observed. For a patient whose
                outcome is known but whose time is censored, show that the derivative of $\log\bar\Phi(z)$ with respect to
                $\sigma$ is $z\,\psi(z)/\sigma$.
                """,
                start="diff(log(Phibar((log(c) - mu)/sigma)), sigma)",
                answer=["phi(z) (log(c) - mu)/(sigma^2 Phibar(z))", "z psi(z)/sigma"],
                marks=2,
                aliases=ANY_CLASS,
                milestones=[
                    Milestone(
                        [
                            "phi(z) z/(sigma Phibar(z))",
                            "phi(z) (log(c) - mu)/(sigma^2 Phibar(z))",
                            "psi(z) (log(c) - mu)/sigma^2",
                            "phi(z) z/(sigma (1 - Phi(z)))",
                            "-psi(z) diff((log(c) - mu)/sigma, sigma)",
                            "-(phi(z)/Phibar(z)) diff((log(c) - mu)/sigma, sigma)",
                        ],
                        "the chain rule",
                    )
                ],
                hints=[r"$z$ depends on $\sigma$, and $\bar\Phi' = -\phi$."],
                solution=r"""
                The chain rule gives $-\phi(z)/\bar\Phi(z)$ times $\partial z/\partial\sigma$ (one mark), which is $-z/\sigma$
                (one mark).
                """,
                verify=Independent(
                    lambda: np.diff(stats.norm(2.2, [0.7 - 1e-6, 0.7 + 1e-6]).logsf(np.log(14)))[0] / 2e-6, ONE_CLASS
                ),
            ),
            Formula(
                "theta-update",
                r"""
                **The M-step.** For one outcome, patient $i = 1, \dots, n$ now has a weight $w_i$ and moments $m_i$ and
                $s_i$. (If the outcome was seen, $w_i$ is 0 or 1, $m_i = \log t_i$ and $s_i = m_i^2$.) Taking that outcome to be
                death, give the new $\theta$. Type a sum as `sum(w_i)` or `\sum_i w_i`. You may write $W$ for that one.
                """,
                answer=f.theta_update,
                names=["theta"],
                define={"W": total(w[i])},
                aliases={"w_i1": "w_i", "W_1": "W"},
                hints=["What would the estimate be if every outcome were known?"],
                mistakes=[Mistake(total(w[i]), "That is the expected *number* of deaths.")],
                solution=r"""
                The terms in $\theta$ are $W \log\theta + (n - W)\log(1 - \theta)$, a binomial log-likelihood with the
                expected number of deaths in place of the real one.
                """,
                verify=Independent(
                    lambda: optimize.brentq(lambda p: (W / p - (1 - W) / (1 - p)).sum(), 0.01, 0.99), E_STEP
                ),
            ),
            Formula(
                "mu-update",
                r"Give the new $\mu$ for that outcome.",
                answer=f.mu_update,
                names=["mu"],
                define={"W": total(w[i])},
                aliases=ANY_COLUMN,
                hints=[r"Take the expectation of $\ell_c$, and set its derivative in $\mu$ to zero."],
                mistakes=[
                    Mistake(
                        total(w[i] * m[i]) / n, "Not all $n$ patients have this outcome. What do the weights add to?"
                    ),
                    Mistake(total(m[i]) / n, "Each patient counts in proportion to the chance of this outcome."),
                ],
                solution=rf"""
                The terms of the expected log-likelihood for this outcome are
                $${tex(f.expected_loglik)}.$$
                Their derivative in $\mu$ is zero where $\sum_i w_i (m_i - \mu) = 0$.
                """,
                verify=Independent(lambda: maximiser()[0], E_STEP),
            ),
            Formula(
                "variance-update",
                r"Give the new $\sigma^2$. You may write $\mu$ for the *new* mean.",
                answer=f.variance_update,
                marks=2,
                names=["sigma^2"],
                define={"W": total(w[i]), "mu": f.mu_update},
                aliases=ANY_COLUMN,
                follow=lambda mu_update: total(w[i] * s[i]) / total(w[i]) - mu_update**2,
                hints=[
                    r"What is $E[(Y_i - \mu)^2]$ in terms of $m_i$ and $s_i$?",
                    r"Set the derivative in $\sigma$ to zero.",
                ],
                mistakes=[
                    Mistake(
                        total(w[i] * m[i] ** 2) / total(w[i]) - f.mu_update**2,
                        "That fills in each missing time with its mean, and forgets how uncertain it is. You need $s_i$.",
                        marks=1,
                    ),
                    Mistake(
                        total(w[i] * s[i]) / total(w[i]), "That is a second moment about zero, not about the mean."
                    ),
                ],
                solution=r"""
                The derivative in $\sigma$ is zero where $W\sigma^2 = \sum_i w_i (s_i - 2\mu m_i + \mu^2)$ (one mark). At
                the new mean, $\sum_i w_i m_i = W\mu$, which simplifies it (one mark).
                """,
                verify=Independent(lambda: maximiser()[1] ** 2, E_STEP),
            ),
            Formula(
                "incidence",
                r"""
                After convergence, what is the fitted probability that a newly admitted patient dies within time $t$?
                Use $\theta$, $\mu_1$ and $\sigma_1$ for the estimates.
                """,
                answer=theta * f.lognormal_cdf.subs({mu: f.mu_1, sigma: f.sigma_1}),
                in_terms_of=["theta", "mu_1", "sigma_1"],
                names=["CIF(t)", "CIF_1(t)", "C_1(t)", "P(T <= t, I = 1)", "P(I = 1, T <= t)"],
                define={"F_j(t)": "Phi((log(t) - mu_j)/sigma_j)", "S_j(t)": "Phibar((log(t) - mu_j)/sigma_j)"},
                aliases={"thetahat": "theta", "muhat_1": "mu_1", "sigmahat_1": "sigma_1", "Fhat_1": "F_1"},
                hints=["Two things must happen: the patient must be one who dies, and must die by time $t$."],
                mistakes=[
                    Mistake(
                        f.lognormal_cdf.subs({mu: f.mu_1, sigma: f.sigma_1}),
                        "That is the distribution among those who die, which rises to 1. Not everyone dies.",
                    )
                ],
                solution=r"""
                Among those who die, $F_1(t) = \Phi((\log t - \mu_1)/\sigma_1)$. The cumulative incidence is
                $\theta F_1(t)$, which levels off at $\theta$.
                """,
                verify=Independent(lambda: chance(True, 0, 9), WARD),
            ),
        ],
    )
