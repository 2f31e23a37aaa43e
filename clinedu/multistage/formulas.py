"""Each result of the multistage topic, stated once.

A lesson derives each of these and confirms that it has arrived here. Exercises take their answers from
here, and tests hold the numerical code to them.
"""

import sympy as sp

t, a, b, x, eta, L, U, C = sp.symbols("t a b x eta L U C", real=True)
c, C_1, C_2, p_0, p_h, p_1 = sp.symbols("c C_1 C_2 p_0 p_h p_1", positive=True)
F, f = sp.symbols("F f", cls=sp.Function)

ASSUME = {"F": "real_cdf", "f": "real_density"}
"""What sympy's own assumptions cannot say about these names."""

# The three labels at one stage, for a patient with score eta.
chance_zero = F(L - eta)
chance_on = F(U - eta) - F(L - eta)
chance_one = 1 - F(U - eta)

# The derivative of the log of each, in the coefficient of a feature whose value is x.
score_zero = -x * f(L - eta) / chance_zero
score_on = -x * (f(U - eta) - f(L - eta)) / chance_on
score_one = x * f(U - eta) / chance_one

# A patient who is sent on at stage 1 and called 0 at stage 2, with scores eta_1 and eta_2.
eta_1, eta_2 = sp.symbols("eta_1 eta_2", real=True)
two_stage_loglik = sp.log(chance_on.subs(eta, eta_1)) + sp.log(F(C - eta_2))

# Logistic noise, known to lie between a = lower cut-off − eta and b = upper cut-off − eta.
logistic_cdf = 1 / (1 + sp.exp(-t))
logistic_interval = F(b) * F(-a) * (1 - sp.exp(a - b))
logistic_score = x * (F(a) + F(b) - 1)
logistic_information = x**2 * (F(a) * (1 - F(a)) + F(b) * (1 - F(b)))

# The expected information about eta in one logistic stage whose labels have these chances.
stage_information = (1 - p_0**3 - p_h**3 - p_1**3) / 3

# The logit cut-offs when a false negative costs C_1, a false positive C_2, and going on c.
costed_lower = L + sp.log(c / (C_1 - c))
costed_upper = U - sp.log(c / (C_2 - c))
costed_final = C + sp.log(C_2 / C_1)
