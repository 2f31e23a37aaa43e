"""Each result of the raters topic, stated once.

A lesson derives each of these and confirms that it has arrived here. Exercises take their answers from
here, and tests hold the numerical code to them. Sums run from 1, as sympy's do by habit.
"""

import sympy as sp

from clinedu.symbolic.functions import Indicator, Phi

i, j, k, d, e, n, C, K, M = sp.symbols("i j k d e n C K M", positive=True, integer=True)
theta, s_1, s_2, f_1, f_2 = sp.symbols("theta s_1 s_2 f_1 f_2", positive=True)
alpha, beta, mu = sp.symbols("alpha beta mu", real=True)
a, b, c, f, g, p, q, s, y = map(sp.IndexedBase, "abcfgpqsy")

ASSUME = {
    **dict.fromkeys(["theta", "s_1", "s_2", "f_1", "f_2", "s_k", "f_k", "q_i"], "probability"),
    **dict.fromkeys(["p_d", "g_d", "a_i", "b_j", "c_k"], "positive"),
}
"""What sympy's own assumptions cannot say about these names."""

# One patient: p[d] is a prevalence, and g[d] the chance of the patient's ratings in class d.
mixture = sp.Sum(p[e] * g[e], (e, 1, C))
posterior = p[d] * g[d] / mixture

# Two classes and yes/no ratings y[k]: prevalence theta, sensitivities s[k] and false-positive rates f[k].
binary_pattern = theta * sp.Product(s[k] ** y[k] * (1 - s[k]) ** (1 - y[k]), (k, 1, K)) + (1 - theta) * sp.Product(
    f[k] ** y[k] * (1 - f[k]) ** (1 - y[k]), (k, 1, K)
)
covariance = theta * (1 - theta) * (s_1 - f_1) * (s_2 - f_2)
agreement = theta * (s_1 * s_2 + (1 - s_1) * (1 - s_2)) + (1 - theta) * (f_1 * f_2 + (1 - f_1) * (1 - f_2))

# The M-step for one class, rater and grade: q[i] is the posterior, and y[i] is 1 if that grade was given.
prevalence_update = sp.Sum(q[i], (i, 1, n)) / n
confusion_update = sp.Sum(q[i] * y[i], (i, 1, n)) / sp.Sum(q[i], (i, 1, n))
free_parameters = C - 1 + C * K * (M - 1)

# Overall accuracy. a, b and c hold one rater's grade probabilities in the first, second and third class.
_pairs = (i, 1, M), (j, 1, M)
auc_strict = sp.Sum(a[i] * b[j] * Indicator(i < j), *_pairs)
auc_weak = sp.Sum(a[i] * b[j] * Indicator(i <= j), *_pairs)
auc_split = sp.Sum(a[i] * b[j] * (Indicator(i < j) + Indicator(sp.Eq(i, j)) / 2), *_pairs)
_credit = (
    Indicator(i < j) * Indicator(j < k)
    + Indicator(sp.Eq(i, j)) * Indicator(j < k) / 2
    + Indicator(i < j) * Indicator(sp.Eq(j, k)) / 2
    + Indicator(sp.Eq(i, j)) * Indicator(sp.Eq(j, k)) / 6
)
volume_split = sp.Sum(a[i] * b[j] * c[k] * _credit, *_pairs, (k, 1, M))
chance = 1 / sp.factorial(C)
binormal_auc = Phi(mu / sp.sqrt(2))

# Table 2: the mean of Phi(alpha + beta R), where R is normal with mean 0 and SD 1/2.
marginal_probit = Phi(alpha / sp.sqrt(1 + beta**2 / 4))
