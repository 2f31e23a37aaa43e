import numpy as np
import sympy as sp
from scipy import stats

from clinedu import multistage
from clinedu.exercises import Formula, Independent, Mistake, Number, Question

VERSION = 1
gamma, x = sp.symbols("gamma x", real=True)
H_1, H_2 = sp.symbols("H_1 H_2", positive=True)
RISK = sp.exp(gamma * x)

# A Weibull with cumulative hazard t² exp(γx), seen at times 0.5 and 1.2.
POINT = {"gamma": 0.4, "x": 1.5, "H_1": 0.25, "H_2": 1.44}
BASELINE, PATIENT = stats.weibull_min(2), stats.weibull_min(2, scale=np.exp(-0.6 / 2))
CUTOFF, SHIFTED = (stats.gumbel_l.ppf(law.cdf(0.5)) for law in (BASELINE, PATIENT))


def draw(rng):
    return {"control": rng.integers(55, 75), "treated": rng.integers(25, 45)}


def question(control, treated):
    def fitted():
        counts = [control, 100 - control, treated, 100 - treated]
        return np.exp(-multistage.fit_ordinal([0, 1, 0, 1], [0, 0, 1, 1], "cloglog", counts).coef.item())

    return Question(
        title="Proportional hazards, seen at clinic visits",
        lesson="12-ordinal-regression",
        statement=r"""
        A patient with covariate $x$ relapses with hazard $h_0(t)\,e^{\gamma x}$. Relapse is found only at visits, at
        times $t_1 < t_2 < \dots$, and $Y$ is the number of the first visit at which it is found. Write $H_j$ for the
        cumulative baseline hazard at $t_j$.
        """,
        given=["H_1 < H_2"],
        parts=[
            Formula(
                "cumulative",
                r"Find $P(Y \le 2)$.",
                answer=1 - sp.exp(-H_2 * RISK),
                names=["P(Y <= 2)"],
                hints=["Survival is the exponential of minus the cumulative hazard."],
                mistakes=[Mistake(sp.exp(-H_2 * RISK), "That is the chance of being still well at the second visit.")],
                solution=r"$Y \le 2$ means a relapse by $t_2$, when the cumulative hazard is $H_2 e^{\gamma x}$.",
                verify=Independent(lambda: PATIENT.cdf(1.2), POINT),
            ),
            Formula(
                "cutoff",
                r"""
                This is an ordinal regression, $P(Y \le j) = F(c_j - \beta x)$, with $F(u) = 1 - \exp(-e^u)$.
                Find $c_1$.
                """,
                answer=sp.log(H_1),
                names=["c_1"],
                hints=["Put $x = 0$."],
                mistakes=[Mistake(H_1, "$F$ exponentiates its argument once before it becomes a cumulative hazard.")],
                solution=r"Matching the two forms gives $e^{c_j - \beta x} = H_j e^{\gamma x}$ for every $x$.",
                verify=Independent(lambda: CUTOFF, POINT),
            ),
            Formula(
                "coefficient",
                r"Find $\beta$.",
                answer=-gamma,
                names=["beta"],
                hints=["Does a higher hazard make $Y$ larger or smaller?"],
                mistakes=[Mistake(gamma, r"A positive $\beta$ favours *later* visits.")],
                solution="Match the terms in $x$. A higher hazard means an earlier visit, so the sign changes.",
                verify=Independent(lambda: (CUTOFF - SHIFTED) / 1.5, POINT),
            ),
            Formula(
                "conditional",
                r"Find $P(Y = 2 \mid Y > 1)$, in terms of $H_1$, $H_2$, $\gamma$ and $x$.",
                answer=1 - sp.exp(-(H_2 - H_1) * RISK),
                marks=2,
                names=["P(Y = 2 | Y > 1)"],
                hints=["Divide a difference of survival probabilities by the first of them."],
                mistakes=[Mistake(sp.exp(-H_1 * RISK) - sp.exp(-H_2 * RISK), "Now condition on $Y > 1$.")],
                follow=lambda cumulative: 1 - (1 - cumulative) / (1 - cumulative.where({H_2: H_1})),
                solution="It is $1 - S(t_2)/S(t_1)$. Only the hazard between the two visits remains.",
                verify=Independent(lambda: 1 - PATIENT.sf(1.2) / PATIENT.sf(0.5), POINT),
            ),
            Number(
                "ratio",
                f"""
                At a trial's only visit, {control} of 100 controls and {treated} of 100 treated patients have relapsed.
                Estimate the hazard ratio of treatment to control.
                """,
                answer=np.log(1 - treated / 100) / np.log(1 - control / 100),
                marks=2,
                hints=["Estimate each arm's cumulative hazard."],
                mistakes=[Mistake(treated / control, "That is the ratio of risks, not of hazards.")],
                solution=r"Two parameters fit two proportions exactly. Take the ratio of the $-\log(1 - \hat p)$.",
                verify=Independent(fitted, rtol=1e-4),
            ),
        ],
    )
