"""Each result of the MCID topic, stated once.

A lesson derives each of these and confirms that it has arrived here. Exercises take their answers from
here, and tests hold the numerical code to them.
"""

import sympy as sp

from clinedu.symbolic.functions import Phi, Phibar

i, j, n = sp.symbols("i j n", positive=True, integer=True)
p, sigma, delta, lam, kappa = sp.symbols("p sigma delta lambda kappa", positive=True)
c, u, mu_0, mu_1, B, C = sp.symbols("c u mu_0 mu_1 B C", real=True)
x, y, z, t, tau = map(sp.IndexedBase, ["x", "y", "z", "t", "tau"])

ASSUME = {"p": "probability"}
"""What sympy's own assumptions cannot say about these names."""

# Two normal groups: a share p improved, with mean change mu_1, and the others have mean mu_0.
normal_error = p * Phi((c - mu_1) / sigma) + (1 - p) * Phibar((c - mu_0) / sigma)
normal_mcid = (mu_0 + mu_1) / 2 - sigma**2 * sp.log(p / (1 - p)) / (mu_1 - mu_0)

# The log odds of improving are C + B x.
logistic_mcid = -C / B
predictive_mcid = (sp.log(p / (1 - p)) - C) / B

# Losses of the margin u.
hinge = sp.Max(delta - u, 0) / delta
excess = sp.Max(-u, 0) / delta
ramp = sp.Min(1, sp.Max(1 - u / delta, 0))
centred_ramp = sp.Min(1, sp.Max(sp.Rational(1, 2) - u / delta, 0))

# One DC step with one covariate: the slope (8), and the dual, which is (7) times -1/(2 n delta^2) plus a constant.
dual_slope = sp.Sum(y[i] * (t[i] - tau[i]) * z[i], (i, 1, n)) / (n * lam * delta)
dual_objective = sp.Sum(tau[i] * (1 - y[i] * x[i] / delta), (i, 1, n)) / n - lam * dual_slope**2 / 2

# Wilson's interval for an observed share p, where kappa is the normal quantile.
_half = kappa * sp.sqrt(p * (1 - p) / n + kappa**2 / (4 * n**2))
wilson_low = (p + kappa**2 / (2 * n) - _half) / (1 + kappa**2 / n)
wilson_high = (p + kappa**2 / (2 * n) + _half) / (1 + kappa**2 / n)
left_out = (1 - 1 / n) ** n
