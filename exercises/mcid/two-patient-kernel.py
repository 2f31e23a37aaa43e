import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Formula, Independent, Mistake, Question

VERSION = 1
d, k, lam, delta = sp.symbols("d k lambda delta", positive=True)
tau, x_1, x_2 = sp.symbols("tau x_1 x_2", real=True)
objective = tau * (1 + d / (2 * delta)) - tau**2 * (1 - k) / (4 * lam * delta**2)
(best,) = sp.solve(objective.diff(tau), tau)
POINT = {"x_1": 1.0, "x_2": 1.7, "d": 0.7, "k": 0.4, "lambda": 0.1, "delta": 0.5, "tau": 0.3}
K, X, Y = np.array([[1, 0.4], [0.4, 1]]), np.array([1.0, 1.7]), np.array([1, -1])


def dual_value(tau):
    """The Lagrangian, minimised numerically over the kernel's coefficients."""
    return optimize.minimize(
        lambda v: tau * np.mean(1 - Y * (X - K @ v) / 0.5) + 0.05 * v @ K @ v, [0, 0], tol=1e-12
    ).fun


def primal(penalty=0.1):
    """The intercept, two coefficients and two slacks."""
    room = {"type": "ineq", "fun": lambda w: np.r_[w[3:], w[3:] - 1 + Y * (X - w[0] - K @ w[1:3]) / 0.5]}
    return optimize.minimize(
        lambda w: w[3:].mean() + penalty / 2 * w[1:3] @ K @ w[1:3], np.ones(5), constraints=room, tol=1e-14
    ).x


def question():
    return Question(
        title="A kernel fit to two patients",
        level="standard",
        lesson="17-ramp-loss",
        statement=r"""
        Patient 1 improved, with change $x_1$. Patient 2 did not, although their change $x_2 = x_1 + d$ is larger. Their covariates
        differ, and a Gaussian kernel between them is $k$. The threshold is $c(z) = \alpha + v_1 K(z, z_1) + v_2 K(z, z_2)$, and the
        hinge start minimises $\frac12\sum_i (1 - u_i/\delta)_+ + \frac\lambda2 v^\top K v$. Its dual is to maximise

        $$g = \frac12\sum_i \tau_i\Big(1 - \frac{y_i x_i}{\delta}\Big) - \frac\lambda2 v^\top K v, \qquad v_i = -\frac{y_i\tau_i}{2\lambda\delta},$$

        subject to $0 \le \tau_i \le 1$ and $\sum_i y_i\tau_i = 0$.
        """,
        assume={"k": "probability", "tau": "probability"},
        define={"x_2": "x_1 + d"},
        given=["lambda delta (d + 2 delta) < 1 - k"],
        parts=[
            Formula(
                "dual",
                r"The equality makes both multipliers equal to some $\tau$. Write $g$ as a function of it.",
                answer=objective,
                names=["g"],
                marks=3,
                hints=["A Gaussian kernel is 1 on the diagonal.", "$v^\\top K v = v_1^2 + v_2^2 + 2kv_1v_2$."],
                mistakes=[Mistake(objective.subs(k, -k), "The two coefficients have opposite signs.")],
                solution=r"With $v_2 = -v_1 = \tau/(2\lambda\delta)$, the quadratic form is $2v_2^2(1 - k)$.",
                verify=Independent(dual_value, POINT),
            ),
            Formula(
                "multiplier",
                r"Find the maximising $\tau$, when $\lambda$ is small enough for it to lie inside the box.",
                answer=best,
                names=["tau"],
                marks=2,
                hints=["It is the top of a parabola."],
                solution=r"Set the derivative to zero. For larger $\lambda$ the answer is 1, and the fit accepts some loss.",
                verify=Independent(lambda: primal()[2] * 2 * 0.1 * 0.5, POINT, rtol=1e-5),
            ),
            Formula(
                "intercept",
                r"Find $\alpha$ in that case. It is the MCID of a new patient who is unlike both.",
                answer=x_1 + d / 2,
                names=["alpha"],
                marks=2,
                hints=[r"By the KKT conditions both margins are exactly $\delta$."],
                mistakes=[Mistake(x_1 - delta, "That is the first patient's own threshold, which includes the bumps.")],
                solution=r"$c(z_1) = x_1 - \delta$ and $c(z_2) = x_2 + \delta$. The bumps cancel in their mean.",
                verify=Independent(lambda: primal()[0], POINT, rtol=1e-5),
            ),
            Formula(
                "height",
                "Find $v_2$ in that case.",
                answer=sp.factor(best / (2 * lam * delta)),
                names=["v_2"],
                follow=lambda multiplier: multiplier / (2 * lam * delta),
                hints=["Use your multiplier."],
                solution=r"It does not depend on $\lambda$, and grows without limit as $k \to 1$. To fit two similar patients who disagree, the curve must swing wildly. The box on $\tau$ is what stops it.",
                verify=Independent(lambda: primal()[2], POINT, rtol=1e-5),
            ),
        ],
    )
