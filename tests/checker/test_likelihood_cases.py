"""Sums, indicators, abstract functions and constrained domains. The cases are model-written and model-labelled."""

import pytest

from clinedu import check

POSITIVE = dict.fromkeys(["sigma", "lambda", "t_i", "w_i", "t", "c"], "positive")
SUMS = {"assume": POSITIVE | {"d_i": {0, 1}, "theta": "probability"}}
LOGLIK = SUMS | {"up_to": "constant", "parameters": ["lambda", "mu", "sigma"]}
KERNEL = SUMS | {"up_to": "factor", "parameters": ["lambda"]}
SIGNS = {"assume": {"y": {-1, 1}, "d": {0, 1}, "p": "probability", "delta": "positive"}}
LAWS = {"assume": POSITIVE | {"theta": "probability", "f_j": "density", "F_j": "cdf", "S_j": "survival"}}
ONE_LAW = {"assume": POSITIVE | {"f": "density", "F": "cdf", "S": "survival", "h": "hazard", "H": "cumulative_hazard"}}
ORDERED = {"given": ["L < U"]}
SIMPLEX = {"assume": dict.fromkeys("pqr", "probability"), "given": ["p + q + r = 1"]}
COUNTS = {"assume": {"k": "positive_integer", "n": "positive_integer", "p": "probability"}, "given": ["k < n"]}
DEFINED = {"assume": POSITIVE, "define": {"z": "(log(c) - mu)/sigma"}}
STRICT = {"assume": POSITIVE, "strict": True}

# options, reference, right answers, wrong answers
CASES = [
    (SUMS, "sum_i(d_i)/sum_i(t_i)",
     [r"\frac{\sum_{i=1}^n d_i}{\sum_{i=1}^n t_i}", "mean(d_i)/mean(t_i)", "Σ dᵢ / Σ tᵢ", "sum(d)/sum(t_i)",
      "sum(d_k, (k, 1, n))/sum(t_j, (j, 1, n))", "sum_i(d_i^2)/sum_i(t_i)"],
     ["sum_i(d_i/t_i)", "n/sum_i(t_i)", "sum_i(d_i)/sum_i(d_i t_i)", r"\frac{\sum_{i=2}^n d_i}{\sum_{i=1}^n t_i}"]),
    (SUMS, "sum_i(w_i (x_i - mu)^2)",
     ["sum_i(w_i x_i^2) - 2 mu sum_i(w_i x_i) + mu^2 sum_i(w_i)", r"\sum_i w_i(\mu-x_i)^2"],
     ["sum_i(w_i x_i^2) - mu^2 sum_i(w_i)", "(sum_i(w_i (x_i - mu)))^2", "sum_i(w_i) sum_i((x_i - mu)^2)"]),
    (SUMS, "sum_i(x_i - mu)", ["sum_i(x_i) - n mu", "n (mean(x_i) - mu)"], ["sum_i(x_i) - mu", r"\sum_i x_i - \mu"]),
    (SUMS, "prod_i(lambda^d_i exp(-lambda t_i))",
     ["lambda^(sum_i d_i) exp(-lambda sum_i t_i)", r"\prod_{i=1}^{n}\lambda^{d_i}e^{-\lambda t_i}"],
     ["lambda^n exp(-lambda sum_i t_i)", "sum_i(lambda^d_i exp(-lambda t_i))"]),
    (SUMS, "sum_i(d_i log(t_i))", [r"\sum_{i: d_i = 1} \log t_i", "log(prod_i(t_i^d_i))"],
     [r"\sum_{i: d_i = 0} \log t_i", "log(sum_i(d_i t_i))"]),
    (SUMS, "n (n + 1)/2", ["sum(k, (k, 1, n))", r"\sum_{k=0}^{n} k"], [r"\sum_{k=1}^{n-1} k"]),
    (LOGLIK, "sum_i(log(phi((x_i - mu)/sigma)/sigma))",
     ["-n log(sigma) - sum_i((x_i - mu)^2)/(2 sigma^2)", r"-\frac n2\log\sigma^2 - \frac{1}{2\sigma^2}\sum_i (x_i-\mu)^2"],
     ["-log(sigma) - sum_i((x_i - mu)^2)/(2 sigma^2)", "-sum_i((x_i - mu)^2)/(2 sigma^2)",
      "-2 n log(sigma) - sum_i((x_i - mu)^2)/sigma^2"]),
    (KERNEL, "prod_i((lambda t_i)^d_i exp(-lambda t_i))", ["lambda^sum(d_i) e^(-lambda sum(t_i))"],
     ["exp(-lambda sum(t_i))", "-lambda^sum(d_i) exp(-lambda sum(t_i))", "0"]),
    (SIGNS, "1{x > c}", ["1 - 1{x <= c}", "I(x > c)", r"\mathbb{1}\{c < x\}", "ifelse(x > c, 1, 0)", "(x - c > 0)"],
     ["1{x >= c}", "1{x < c}", "(1 + sign(x - c))/2", "1{x > c + 1/1000}"]),
    (SIGNS, "max(0, 1 - y x)", ["(1 - y x)_+", "(1 - y x) 1{y x < 1}", "(1 - y x + |1 - y x|)/2", "max(0, y (y - x))"],
     ["1 - y x", "max(0, 1 - x)", "min(0, 1 - y x)", "|1 - y x|"]),
    (SIGNS, "min(1, max(0, 1 - u/delta))", ["(delta - u)_+/delta - (-u)_+/delta", "1{u <= 0} + (1 - u/delta) 1{0 < u < delta}"],
     ["(delta - u)_+/delta", "1{u < 0} + (1 - u/delta) 1{0 < u < delta}"]),
    (SIGNS, "p^d (1 - p)^(1 - d)", ["d p + (1 - d)(1 - p)", "1 - p + d (2p - 1)"], ["p^d", "p^(1 - d) (1 - p)^d"]),
    (SUMS, "sum_i(1{log(t_i) > mu})", ["sum_i(1{t_i > e^mu})"], ["sum_i(1{t_i > 1.0001 e^mu})"]),
    (SIGNS, "1{p > 1/(1 + delta)}", ["1{p/(1 - p) > 1/delta}"], ["1{p > 1/(1.001 + delta)}"]),
    ({}, "floor(x + y)", ["-ceil(-x - y)"], ["floor(x + y + x y/10^6)"]),
    (SIGNS, "1{y = 1}", ["(1 + y)/2", "max(y, 0)"], ["y", "y^2"]),
    (LAWS, "theta S_1(c) + (1 - theta) S_2(c)",
     ["1 - theta F_1(c) - (1 - theta) F_2(c)", "theta (1 - F(c | I=1)) + (1 - theta)(1 - F(c | I=2))",
      r"\int_c^\infty (\theta f_1(u) + (1-\theta) f_2(u))\,du"],
     ["theta F_1(c) + (1 - theta) F_2(c)", "theta S_2(c) + (1 - theta) S_1(c)", "S_1(c) S_2(c)", "theta S_1(t) + (1 - theta) S_2(t)"]),
    (LAWS, "theta f_1(t)", ["theta F_1'(t)", "-theta d/dt S_1(t)", r"\theta f(t \mid I=1)"], ["f_1(t)", "theta f_2(t)", "theta f_1(t) S_2(t)"]),
    (ONE_LAW, "h(t)", ["f(t)/S(t)", "-d/dt log(S(t))", "H'(t)", "f(t)/(1 - F(t))"], ["f(t)/F(t)", "f(t) S(t)", "H(t)/t"]),
    (ONE_LAW, "S(t)", ["exp(-H(t))", "exp(-int_0^t h(u) du)"], ["exp(-h(t) t)", "1 - H(t)"]),
    ({}, "g(x + y)", ["g(y + x)"], ["g(x) + g(y)", "g(x - y)"]),
    (ORDERED, "U - L", ["|L - U|", "max(L, U) - min(L, U)", "(U - L)_+"], ["L - U", "|U| - |L|"]),
    (ORDERED, "1{L < x < U}", ["1{x < U} - 1{x <= L}", "1{x > L and x < U}"], ["1{x < U} - 1{x < L}", "1{x > L or x < U}"]),
    (SIMPLEX, "p/(p + q)", ["p/(1 - r)", "1 - q/(1 - r)"], ["p", "p/(1 - q)"]),
    (COUNTS, "binomial(n, k) p^k (1 - p)^(n - k)", ["n!/(k! (n - k)!) p^k (1-p)^(n-k)", "choose(n, n - k) (p/(1 - p))^k (1 - p)^n"],
     ["p^k (1 - p)^(n - k)", "binomial(n, k) p^(n - k) (1 - p)^k"]),
    ({}, "v_B/B^2 + n_h (a + b)", ["vB/B^2 + nh(a + b)"], ["vB/B + nh(a + b)"]),
    ({}, "v_B + v B", ["vB + v_B"], ["2 vB"]),
    (COUNTS, "k!", ["gamma(k + 1)", "k Gamma(k)"], ["gamma(k)"]),
    (COUNTS, "1", ["cos(2 pi k)", "(-1)^(2k)", "floor(n)/n"], ["(-1)^k", "1{k < 50}"]),
    (DEFINED, "mu + sigma psi(z)",
     ["mu + sigma dnorm(log(c), mu, sigma) sigma/pnorm(z, lower.tail=FALSE)", "log(c) + sigma (psi(z) - z)",
      "mu + sigma r where r = phi(z)/Phi(-z)", "u = (log(c) - mu)/sigma\nr = phi(u)/Phibar(u)\nm = mu + sigma*r",
      "mu +\n  sigma psi(z)", "mu\n+ sigma psi(z)", "mu + sigma r\nwhere r = psi(u)\nu = z"],
     ["mu + sigma psi((c - mu)/sigma)", "mu + sigma phi(z)/Phi(z)", "mu + sigma^2 psi(z)"]),
    (STRICT, "log((x - mu)^2)", ["2 log|x - mu|"], ["2 log(x - mu)"]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("answer", "reference", "options", "status"),
    [
        pytest.param(answer, reference, options, status, id=answer)
        for options, reference, right, wrong in CASES
        for status, answers in (("right", right), ("wrong", wrong))
        for answer in answers
    ],
)
def test_verdict(answer, reference, options, status):
    verdict = check(answer, reference, **options)
    assert verdict.status == status, verdict
    assert verdict.read_as and verdict.latex
    assert (verdict.counterexample is None) == (status == "right")
    assert check(answer, reference, **options) == verdict
