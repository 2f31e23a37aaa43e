import numpy as np
import sympy as sp
from scipy import optimize

from clinedu.exercises import Formula, Independent, Milestone, Mistake, Question, Written

VERSION = 1
i, n = sp.symbols("i n", positive=True, integer=True)
lam = sp.Symbol("lambda", positive=True)
x, y, z, tau = map(sp.IndexedBase, ["x", "y", "z", "tau"])
beta = sp.Symbol("beta", real=True)
slope = -sp.Sum(tau[i] * y[i] * z[i], (i, 1, n)) / lam
linear, squares = sp.Sum(tau[i] * (1 - y[i] * x[i]), (i, 1, n)), sp.Sum(tau[i] ** 2, (i, 1, n))
X, Y, Z, TAU = np.array([[0.3, -1.2, 0.8], [1, -1, -1], [0.5, -0.7, 1.1], [0.9, 0.2, 0.7]])
POINT = {"n": 3, "x": X, "y": Y, "z": Z, "tau": TAU, "lambda": 0.6}
LEAST = optimize.minimize(
    lambda w: w[1:] @ w[1:] / 2 + 0.3 * w[0] ** 2 - TAU @ (w[1:] - 1 + Y * (X - 0.4 - w[0] * Z)),
    np.zeros(4),
    tol=1e-12,
    jac="3-point",
)


def least_slack(u):
    return optimize.minimize(lambda s: s[0] ** 2, [5.0], bounds=[(1 - u, None)], tol=1e-14).x[0]


def question():
    u = sp.Symbol("u", real=True)
    return Question(
        title="The dual of a squared hinge",
        level="exam",
        lesson="17-ramp-loss",
        statement=r"""
        Patients $i = 1, \dots, n$ have a change $x_i$, an anchor $y_i = \pm1$ and one covariate $z_i$. With margins
        $u_i = y_i(x_i - \alpha - \beta z_i)$, an analyst minimises

        $$\frac12\sum_i \xi_i^2 + \frac\lambda2\beta^2 \quad\text{subject to}\quad \xi_i \ge 1 - u_i.$$

        Give that constraint the multiplier $\tau_i \ge 0$, so that the Lagrangian is the objective less $\sum_i \tau_i(\xi_i - 1 + u_i)$.
        """,
        indices={"i": (1, "n")},
        assume={"y_i": {-1, 1}},
        parts=[
            Formula(
                "slope",
                r"Find the $\beta$ that minimises the Lagrangian.",
                answer=slope,
                names=["beta"],
                marks=2,
                hints=[r"$\partial u_i/\partial\beta = -y_i z_i$."],
                mistakes=[
                    Mistake(-slope, "Raising the threshold *lowers* the margin of an improved patient.", marks=1)
                ],
                solution=r"The derivative is $\lambda\beta + \sum_i \tau_i y_i z_i$ (one mark). Set it to zero (one mark).",
                verify=Independent(lambda: LEAST.x[0], POINT),
            ),
            Formula(
                "intercept",
                r"Find the derivative of the Lagrangian with respect to $\alpha$. The dual requires it to vanish.",
                answer=sp.Sum(tau[i] * y[i], (i, 1, n)),
                hints=["The intercept appears only in the margins."],
                solution=r"Each margin has derivative $-y_i$ (one mark).",
                verify=Independent(lambda: -X @ (Y * (X - 1)) + X @ (Y * X), POINT | {"tau": X}),
            ),
            Formula(
                "dual",
                r"Given that it vanishes, find the dual function. You may write $\beta$ for your first answer.",
                answer=linear - squares / 2 - lam * beta**2 / 2,
                define={"beta": slope},
                marks=4,
                hints=[
                    r"Minimise over each $\xi_i$ first.",
                    r"The terms in $\beta$ are $\lambda\beta^2/2 - \lambda\beta^2$.",
                ],
                mistakes=[
                    Mistake(
                        linear - lam * beta**2 / 2, "The slacks do not cancel here, as they do for the plain hinge."
                    ),
                    Mistake(linear - squares / 2 + lam * beta**2 / 2, r"The constraints hold a term in $\beta$ too."),
                ],
                milestones=[
                    Milestone(-squares / 2, "the term from the slacks", marks=2),
                    Milestone(-lam * beta**2 / 2, "the term in the slope"),
                    Milestone(linear, "the linear term"),
                ],
                solution=r"""
                The best slack is $\xi_i = \tau_i$ (one mark), which leaves $-\tau_i^2/2$ (one mark). The terms in $\beta$ come to
                $-\lambda\beta^2/2$ (one mark). What holds no primal variable is $\sum_i \tau_i(1 - y_i x_i)$ (one mark).
                """,
                verify=Independent(lambda: LEAST.fun, POINT),
            ),
            Formula(
                "multiplier",
                "At the optimum, find the multiplier of a patient whose margin is $u$. You may use max.",
                answer=sp.Max(1 - u, 0),
                names=["tau"],
                marks=2,
                hints=[r"Use $\xi_i = \tau_i$ with complementary slackness."],
                mistakes=[Mistake(1 - u, "A multiplier cannot be negative. What if the margin exceeds 1?", marks=1)],
                solution=r"If $\tau_i > 0$ the constraint is tight, so $\tau_i = \xi_i = 1 - u_i$ (one mark). Otherwise $\xi_i = 0$ and $u_i \ge 1$ (one mark).",
                verify=Independent(least_slack, {"u": -1.5}, {"u": 2.0}, atol=1e-6),
            ),
            Written(
                "wild",
                "One patient who did not improve has their change mistyped as 999. Compare its effect here, under the plain hinge, and under the ramp.",
                checklist=[
                    "Here the multiplier has no upper bound and grows with the error, so the threshold is dragged far up.",
                    "Under the hinge the multiplier stops at 1, so the patient pulls as hard as any other mistake and no harder.",
                    r"Under the ramp they are given up: $t_i = \tau_i = 1$, and they have no pull at all.",
                ],
                hints=["A patient's pull on the fit is their multiplier. How large can it be?"],
                solution=r"""
                There is no box: $\tau_i = 1 - u_i$ grows with the mistyped value (one mark). The hinge's box caps it at 1 (one mark). In a DC step
                the pull is $\tau_i - t_i$, which is zero for a patient who stays wrong (one mark).
                """,
            ),
        ],
    )
