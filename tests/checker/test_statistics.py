"""Matrices, moments, laws, statements and calculus. The cases are model-written and model-labelled."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from clinedu import check, check_number

LINEAR = {"assume": {"X": "matrix(n, p)", "y": "vector(n)", "beta": "vector(p)", "V": "positive_definite(n)"}}
SQUARE = {"assume": {"A": "matrix(n, n)", "B": "matrix(n, n)", "S": "symmetric(n)", "t": "real"}}
POSITIVE = {"assume": dict.fromkeys(["sigma", "lambda", "a", "b", "t", "n"], "positive") | {"alpha": "probability"}}
DATA = {"assume": dict.fromkeys(["D_0", "D_1", "T_0", "T_1"], "positive")}
RISK = {"assume": {"t_i": "positive", "d_i": {0, 1}}, "define": {"R_i": "{j: t_j >= t_i}"}}
ORDERED = {"given": ["x_i < x_{i+1}"]}
IID = {"assume": {"X_i": "iid"}}

# options, reference, right answers, wrong answers, answers that are neither
CASES = [
    ({}, "E(X)^2", ["E[X] E[X]", r"\mathbb{E}[X]^2", "E(X^2) - Var(X)"], ["E(X^2)"], []),
    ({}, "Var(a X + b Y)", ["a^2 Var(X) + b^2 Var(Y) + 2ab Cov(X, Y)"], ["a^2 Var(X) + b^2 Var(Y)"], []),
    ({"given": ["X and Y are independent"]}, "Var(X - Y)", ["Var(X) + Var(Y)"], ["Var(X) - Var(Y)"], []),
    ({}, "Var(Y)", ["E[Var(Y | X)] + Var(E[Y | X])", "Cov(Y, Y)", "SD(Y)^2"], ["E[Var(Y|X)]", "Var(E(Y|X))"], []),
    ({}, "Corr(X, Y)", ["Cov(X, Y)/sqrt(Var(X) Var(Y))"], ["Cov(X, Y)/(Var(X) Var(Y))"], []),
    ({}, "E(x^2)", ["Var(x) + E(x)^2"], ["E(x)^2"], []),
    (IID, "Var(Xbar)", ["Var(X_1)/n", "Var(sum(X_i))/n^2"], ["Var(X_1)", "Var(X_1)/n^2"], []),
    ({}, "P(A) + P(B) - P(A and B)", [r"P(A \cup B)", "1 - P(A^c ∩ B^c)"], ["P(A) + P(B)"], ["P(A+B)"]),
    ({}, "P(A | B)", ["P(B | A) P(A)/P(B)", r"\Pr(A \cap B)/\Pr(B)"], ["P(B | A)", "P(A)"], []),
    ({}, "P(a < X <= b)", ["P(X > a, X <= b)"], ["P(X <= b)"], []),
    ({}, "P(T > t)", ["1 - P(T <= t)", "E[1{T > t}]"], ["P(T <= t)"], ["1 - P(T < t)", "S(t)"]),
    ({}, "E[U | T > t]", ["E[U 1{T > t}]/P(T > t)"], ["E[U]", "E[U 1{T > t}]"], []),
    ({}, "P(X = 1)", ["1 - P(X != 1)"], ["P(X = 2)", "0"], []),
    ({}, "P(X + Y = 30)", [], [], ["P(X + Y = 40)"]),
    ({}, "(X^T X)^{-1} X^T Y", ["(X'X)^-1 X'Y", "solve(t(X) %*% X) %*% t(X) %*% Y"], ["X^T Y (X^T X)^{-1}"], ["X^-1 Y"]),
    ({}, "(A B)^T", ["B^T A^T", r"B^\top A^\top"], ["A^T B^T"], []),
    ({}, "(A B)^-1", ["B^-1 A^-1"], [], ["A^-1 B^-1"]),
    ({}, r"\mathbf{A}\mathbf{B}", ["A B"], [r"\mathbf{B}\mathbf{A}"], []),
    ({}, "(y - X b)^T (y - X b)", ["y^T y - 2 b^T X^T y + b^T X^T X b", "||y - X b||^2"], ["y^T y - b^T X^T X b"], []),
    ({}, "p^T (1 - p)^(n - T)", ["exp(T log(p)) (1-p)^(n-T)"], ["p (1 - p)^(n - T)"], []),
    (LINEAR, "(X^T V^-1 X)^-1 X^T V^-1 y", ["np.linalg.inv(X.T @ inv(V) @ X) @ X.T @ inv(V) @ y"], ["(X^T X)^-1 X^T y", "X^T y X"], []),
    (LINEAR, "tr(I - X (X^T X)^-1 X^T)", ["n - p", "n - rank(X)"], ["n", "p"], []),
    (LINEAR, "y^T y", ["sum(y_i^2)", r"\|y\|^2", "tr(y y^T)"], ["y y^T", "(1_n^T y)^2"], []),
    (LINEAR, "d/dbeta (y - X beta)^T (y - X beta)", ["-2 X^T (y - X beta)", "-2 (y - X beta)^T X"], ["-X^T (y - X beta)"], []),
    (LINEAR, r"\frac{\partial^2}{\partial\beta\partial\beta^T} \|y - X\beta\|^2", ["2 X^T X"], ["X^T X"], []),
    (LINEAR, "det(sigma^2 V)", ["sigma^(2n) |V|"], ["sigma^2 det(V)"], []),
    (LINEAR, "V", ["V^(1/2) V^(1/2)", "V^T"], ["V^-1"], []),
    (LINEAR, "Var(X^T Y)", ["X^T Var(Y) X"], ["X^T X"], []),
    (SQUARE, "d/dt exp(t A)", ["A exp(t A)", "e^(t A) A"], ["exp(t A)"], []),
    (SQUARE, "exp(A + B)", ["exp(B + A)"], ["exp(A) exp(B)"], []),
    (SQUARE, "det([[A, S], [0 A, B]])", ["det(A) det(B)"], ["det(A + B)"], []),
    ({}, "[[a, b], [c, d]]^-1", [r"\frac{1}{ad - bc}\begin{pmatrix} d & -b \\ -c & a \end{pmatrix}"], ["[[d, -b], [-c, a]]", "1/a"], []),
    ({}, "[[N/v, 0], [0, N/(2 v^2)]]", ["N [1/v, 0; 0, 1/(2 v^2)]", "diag(N/v, N/(2v^2))"], ["[[N/v, 0], [0, N/v^2]]"], []),
    (POSITIVE, "N(mu, sigma^2/n)", [r"\bar X \sim \mathcal{N}(\mu, \sigma^2/n)", "Normal(mu, sd=sigma/sqrt(n))"], ["N(mu, sigma^2)"], []),
    (POSITIVE, "Exponential(lambda)", ["Exp(lambda)", "Gamma(1, lambda)", "T ~ Exponential(scale=1/lambda)"], ["Exp(1/lambda)", "Poisson(lambda)"], []),
    (POSITIVE, "Gamma(n/2, 1/2)", [r"\chi^2_n", "chi^2(n)"], [r"\chi^2_{n-1}"], []),
    ({}, "x < 2", ["2 > x", "3 - x > 1", "x in (-inf, 2)", "(-oo, 2)"], ["x <= 2", "x > 2"], []),
    ({}, "|x - 1| <= 2", ["-1 <= x <= 3", "x >= -1 and x <= 3", "[-1, 3]"], ["-1 < x < 3", "x <= 3"], []),
    ({}, "x^2 > 4", ["x < -2 or x > 2"], ["x > 2"], []),
    (POSITIVE, "xbar +- 2 sigma", ["xbar ∓ 2σ", "(xbar - 2 sigma, xbar + 2 sigma)"], ["xbar - 2 sigma", "xbar ± σ"], []),
    ({}, "xbar - 2 s", [], ["xbar +- 2 s", "xbar - 2s or xbar"], []),
    (POSITIVE, "(m - a, m + b)", ["m - a < mu < m + b"], ["(m - b, m + a)", "m ± a"], ["[m - a, m + b]"]),
    ({}, "x = 1 or x = -3", ["x = -1 ± 2", "{-3, 1}"], ["x = 1"], []),
    ({}, "x + y = 3, x - y = 1", ["x = 2, y = 1", "y = 1 and x = 2", "2x - 2y = 2, y = 3 - x"], ["x = 1, y = 2"], []),
    ({}, "2x + 2y = 6", ["y = 3 - x"], ["y = 3 + x"], []),
    ({}, "max(x, 0)", [r"\begin{cases} x & \text{if } x > 0 \\ 0 & \text{otherwise} \end{cases}", "x if x > 0 else 0", "0 if x < 0, x otherwise"],
     [r"\begin{cases} x, & x > 1 \\ 0, & x \le 1 \end{cases}"], []),
    ({}, "exp(x)", [r"\lim_{n \to \infty} (1 + x/n)^n"], [r"\lim_{n\to\infty} (1 - x/n)^n"], []),
    (POSITIVE, "log(t)", ["lim_{h -> 0} (t^h - 1)/h"], ["limit(t^h, h, 0)"], []),
    ({}, r"\int x e^{-x} dx", ["-(x + 1) e^(-x) + C", "-x e^(-x) + int e^(-x) dx"], ["(x + 1) e^(-x)"], []),
    ({}, "b^2 - a^2", [r"x^2 \Big|_a^b", "[x^2] from a to b"], [r"\left. x^2 \right|_b^a"], []),
    ({}, "binomial(n, k)", [r"{n \choose k}", "nCk", "C(n, k)"], [], []),
    ({}, "2 beta_j", ["d/dbeta_j sum_l(beta_l^2)"], [], []),
    ({}, "d/dbeta_j sum_l(beta_l^2)", ["2 beta_j"], ["0"], []),
    ({}, "d^2/(dx dy) (x^2 y)", ["2x"], ["x"], []),
    (DATA, "d/dtheta ((D_0+D_1) log(theta) + D_1 beta - theta (T_0 + e^beta T_1)) where theta = D_0/T_0, beta = log(D_1 T_0/(D_0 T_1))", ["0"], ["1"], []),
    ({}, "max(x_i)", ["-min(-x_i)", r"\max_i x_i", "x_{(n)}"], ["min(x_i)", "xbar"], []),
    ({}, "sum((x_i - xbar)^2)", [r"\sum x_i^2 - n\bar{x}^2"], ["sum(x_i^2) - xbar^2"], []),
    ({}, "sum(w_i)/n", ["1/n sum w_i", r"\bar w"], [], []),
    ({}, "log(x)/2", ["1/2 log x"], [], ["1/2x", "log x/y"]),
    (POSITIVE, "probit(1 - alpha/2)", [r"z_{1-\alpha/2}", r"z_{\alpha/2}", "qnorm(alpha/2, lower.tail=FALSE)"], [r"z_{1-\alpha}"], []),
    (RISK, r"\sum_i d_i (b x_i - \log \sum_{j \in R_i} e^{b x_j})", [r"\sum_{i: d_i = 1} [b x_i - \log \sum_{t_j \ge t_i} e^{b x_j}]"],
     [r"\sum_i d_i (b x_i - \log \sum_j e^{b x_j})"], []),
    (RISK, "sum(d_i 1{t_i <= t})", [r"\sum_{t_i \le t} d_i"], [r"\sum_{t_i < t} d_i"], []),
    (ORDERED, "n - i + 1", [r"\sum_{j=1}^n 1\{x_j \ge x_i\}"], [r"\sum_{j=1}^n 1\{x_j > x_i\}"], []),
    ({}, "(sum(x_i)^2 - sum(x_i^2))/2", [r"\sum_{i<j} x_i x_j"], [r"\sum_{i \ne j} x_i x_j"], []),
    ({}, "d/T", ["so d/T", "The MLE is $d/T$.", "**Answer:** d/T", "lambda = d/T = 1/(T/d)"], ["T/d = d/T", "d/T or T/d"],
     ["not d/T", "twice d/T", "p^2 = d/T", "m ∝ d/T", "the log of d/T"]),
    ({}, "mu_new - mu_old", [r"\mu^{(k+1)} - \mu^{(k)}", r"\mu^{\text{new}} - \mu^{old}"], [r"\mu^{(k)} - \mu^{(k+1)}"], []),
    ({}, "mu + sigma psi(z)", [], [], ["u + sigma psi(z)", "mu + sigma Psi(z)", "mu + sigma x psi(z)"]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("answer", "reference", "options", "statuses"),
    [
        pytest.param(answer, reference, options, statuses, id=f"{answer} for {reference[:30]}")
        for options, reference, *kinds in CASES
        for statuses, answers in zip((["right"], ["wrong"], ["unreadable", "undecided"]), kinds, strict=True)
        for answer in answers
    ],
)
def test_verdict(answer, reference, options, statuses):
    verdict = check(answer, reference, **options)
    assert verdict.status in statuses and "checker failed" not in verdict.message, verdict


def test_sympy_matrices_and_symbols_that_do_not_commute():
    a, b = sp.symbols("A B", commutative=False)
    assert check(a * b + b * a, b * a + a * b) and check(a * b, b * a).cause == "order"
    x, y = sp.MatrixSymbol("X", sp.Symbol("n"), 2), sp.MatrixSymbol("y", sp.Symbol("n"), 1)
    assert check("(X'X)^-1 X'y", (x.T * x).I * x.T * y)
    assert check("[[1, t], [0, 1]]", sp.Matrix([[0, sp.Symbol("t")], [0, 0]]).exp())


R_AND_SCIPY = {
    "dpois(3, 2.5)": stats.poisson.pmf(3, 2.5),
    "ppois(3, lambda=2.5, lower.tail=FALSE)": stats.poisson.sf(3, 2.5),
    "dbinom(3, size=10, prob=0.2, log=TRUE)": stats.binom.logpmf(3, 10, 0.2),
    "pbinom(3, 10, 0.2)": stats.binom.cdf(3, 10, 0.2),
    "dgeom(2, 0.3)": stats.geom.pmf(3, 0.3),
    "pnbinom(2, 3, 0.4)": stats.nbinom.cdf(2, 3, 0.4),
    "dgamma(2, shape=3, scale=1.5)": stats.gamma.pdf(2, 3, scale=1.5),
    "qgamma(0.9, 3, 2)": stats.gamma.ppf(0.9, 3, scale=0.5),
    "qchisq(0.95, df=1)": stats.chi2.ppf(0.95, 1),
    "qt(0.975, 9)": stats.t.ppf(0.975, 9),
    "t_{9, 0.025}": stats.t.ppf(0.975, 9),
    "2*pt(-2.1, 7)": 2 * stats.t.cdf(-2.1, 7),
    "qf(0.95, 3, 12)": stats.f.ppf(0.95, 3, 12),
    "qbeta(0.025, 4, 7)": stats.beta.ppf(0.025, 4, 7),
    "plnorm(2, meanlog=0.3, sdlog=0.8)": stats.lognorm.cdf(2, 0.8, scale=np.exp(0.3)),
    "qweibull(0.5, 2, 3)": stats.weibull_min.ppf(0.5, 2, scale=3),
    "pexp(2, rate=0.3)": stats.expon.cdf(2, scale=1 / 0.3),
    "dunif(2, 1, 5)": 0.25,
}


@pytest.mark.parametrize("typed", R_AND_SCIPY)
def test_r_functions_agree_with_scipy(typed):
    assert check_number(typed, float(R_AND_SCIPY[typed]), figures=10)


def test_every_scipy_function_agrees_with_scipy():
    from clinedu.checker.reading.laws import SCIPY

    for name, spelling in SCIPY.items():
        law = getattr(stats, name)
        shapes = [{"p": 0.3, "n": 7}.get(shape, 2.5) for shape in spelling.arguments.split() if "=" not in shape]
        discrete = isinstance(law, stats.rv_discrete)
        options = {"loc": 1} if discrete else {"loc": 0.25, "scale": 1.5}
        at = 2 if discrete else float(law.ppf(0.4, *shapes, **options))
        jobs = {"pmf": at, "logpmf": at} if discrete else {"pdf": at, "logpdf": at, "ppf": 0.3, "isf": 0.3}
        for job, x in (jobs | ({} if name == "bernoulli" else {"cdf": at, "sf": at})).items():
            arguments = ", ".join([*map(str, [x, *shapes]), *(f"{key}={value}" for key, value in options.items())])
            expected = float(getattr(law, job)(x, *shapes, **options))
            assert check_number(f"stats.{name}.{job}({arguments})", expected, figures=9), (name, job)
