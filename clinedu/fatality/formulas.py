"""Each result of the case-fatality topic and its foundations, stated once.

A lesson derives each of these and confirms that it has arrived here. Exercises take their answers from
here, and tests hold the numerical code to them.
"""

import sympy as sp

from clinedu.symbolic.functions import Phi, Phibar, phi, psi

t, c, T, rate = sp.symbols("t c T lambda", positive=True)
theta, sigma, sigma_1, sigma_2 = sp.symbols("theta sigma sigma_1 sigma_2", positive=True)
y, z, z_1, z_2, mu, mu_1, mu_2 = sp.symbols("y z z_1 z_2 mu mu_1 mu_2", real=True)
i, n, d = sp.symbols("i n d", positive=True, integer=True)
w, m, s = sp.IndexedBase("w"), sp.IndexedBase("m"), sp.IndexedBase("s")
f_1, f_2, F_1, F_2, S_1, S_2 = sp.symbols("f_1 f_2 F_1 F_2 S_1 S_2", cls=sp.Function)

ASSUME = {
    "theta": "probability",
    "w_i": "probability",
    "s_i": "positive",
    "f_j": "density",
    "F_j": "cdf",
    "S_j": "survival",
}
"""What sympy's own assumptions cannot say about these names."""


def total(term: sp.Expr) -> sp.Expr:
    """The sum over patients."""
    return sp.Sum(term, (i, 1, n))


# Exponential times with censoring: d events in a total time at risk T.
exponential_loglik = d * sp.log(rate) - rate * T
exponential_score = d / rate - T
exponential_information = d / rate**2
exponential_estimate = d / T

# Y is N(mu, sigma²), and is known to exceed log c, which lies z standard deviations above mu.
standardised = (sp.log(c) - mu) / sigma
inverse_mills = phi(z) / Phibar(z)
truncated_mean = mu + sigma * psi(z)
truncated_variance = sigma**2 * (1 - psi(z) * (psi(z) - z))
truncated_second_moment = mu**2 + sigma**2 + sigma * (sp.log(c) + mu) * psi(z)

# What one patient contributes to the likelihood, and what follows from it.
death = theta * f_1(t)
discharge = (1 - theta) * f_2(t)
censored = theta * S_1(c) + (1 - theta) * S_2(c)
death_given_censored = theta * S_1(c) / censored
cumulative_incidence = theta * F_1(t)

# Lognormal times.
lognormal_cdf = Phi((sp.log(t) - mu) / sigma)
lognormal_density = phi((sp.log(t) - mu) / sigma) / (sigma * t)

# EM. `complete_loglik` is the term of a patient who dies at log time y, without its constant.
complete_loglik = sp.log(theta) - sp.log(sigma_1) - (y - mu_1) ** 2 / (2 * sigma_1**2)
weight = theta * Phibar(z_1) / (theta * Phibar(z_1) + (1 - theta) * Phibar(z_2))
expected_loglik = total(w[i] * (-sp.log(sigma) - (s[i] - 2 * mu * m[i] + mu**2) / (2 * sigma**2)))
theta_update = total(w[i]) / n
mu_update = total(w[i] * m[i]) / total(w[i])
variance_update = total(w[i] * s[i]) / total(w[i]) - mu_update**2

# Hazards. `h` is a hazard, and lambda_1 and lambda_2 are constant cause-specific hazards.
u, rate_1, rate_2 = sp.symbols("u lambda_1 lambda_2", positive=True)
h = sp.Function("h")
survival_from_hazard = sp.exp(-sp.Integral(h(u), (u, 0, t)))
discrete_hazard_estimate = d / n
constant_hazards_incidence = rate_1 / (rate_1 + rate_2) * (1 - sp.exp(-(rate_1 + rate_2) * t))
constant_hazards_kaplan_meier = 1 - sp.exp(-rate_1 * t)

# Information about theta from one censored patient, when the distributions of the times are known.
observed_information = ((S_1(c) - S_2(c)) / censored) ** 2
complete_information = death_given_censored / theta**2 + (1 - death_given_censored) / (1 - theta) ** 2
missing_information = death_given_censored * (1 - death_given_censored) / (theta * (1 - theta)) ** 2
em_rate = total(w[i] * (1 - w[i])) / (n * theta * (1 - theta))

# The simple estimators' limits, when a share q_j of those bound for outcome j have reached it.
q_1, q_2, r = sp.symbols("q_1 q_2 r", positive=True)
share_resolved = sp.Integral(sp.exp(-r * t) * f_1(t), (t, 0, sp.oo))  # q_1, if admissions grow at rate r
deaths_over_cases = theta * q_1
deaths_over_resolved = theta * q_1 / (theta * q_1 + (1 - theta) * q_2)
