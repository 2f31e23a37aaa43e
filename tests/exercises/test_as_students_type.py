"""Answers to the bank's parts as students write them. The cases are model-written and model-labelled."""

import pytest

from clinedu import check, check_number, exercises

CAMBRIDGE = "cambridge-2010-37-5"
QUERIED = ("unreadable", "undecided")
CASES = {
    ("exponential-rate", "solve"): {
        ("right",): [
            "Setting d/λ - T = 0\nwhich gives λ = d/T",
            "Now we set the score to zero.\nd/λ = T -> d = λT, i.e. λ = d/T  # the MLE",
            "d/λ - T = 0\nthe MLE is λ = d/T",
            "d = λT [rearranging]\nλ = d/T",
            "d/λ = T (2)\nλ = d/T",
            "d/λ - T = 0\nλ = d/T = {infections}/{days}",
            "G = d/λ - T\nG = 0\nλ = d/T",
        ],
        ("wrong",): [
            "d/λ - T = 0\nλ = ±d/T",
            "d/λ - T = 0\nλ = d/T or λ = 0",
            "Setting d/λ + T = 0\nλ = d/T",
            "l' = 5(d/lambda - T) = 0\nlambda = d/T",
        ],
        QUERIED: ["d/lam - T = 0\nlam = d/T"],
    },
    ("exponential-rate", "loglik"): {
        ("right",): [
            "d*LN(lambda) - lambda*T",
            "l <- d*log(lambda) - lambda*T",
            "∴ d ln λ - λT # up to a constant",
            "d log λ - λT (up to a constant)",
            "{infections} log λ - {days} λ",
        ],
        QUERIED: ["d log(lam) - lam*T", "d log λ/T"],
        ("wrong",): ["d log λ - 2λT", "{days} log λ - {infections} λ", "d log λ - λT or d log λ + λT"],
    },
    ("cure-model", "survival"): {
        ("right",): ["1 - θ + θe^-λc", "The probability is 1 - θ + θe^(-λc)"],
        QUERIED: ["1 - theta + theta*e^-lambda*c", "1 - θ + θe^λc", "P(T < c) = 1 - θ + θe^(-λc)"],
        ("wrong",): ["θe^-λc"],
    },
    ("unequal-costs", "threshold"): {QUERIED: ["(log b/a - C)/B", "(log a/b - C)/B"]},
    ("left-truncation", "estimate"): {("right",): ["d/(Σt_i - a_i)"], ("wrong",): ["d/Σt_i"]},
    ("delta-method-mcid", "variance"): {("right",): ["(v_c + C^2 v_b/B^2 - 2Cw/B)/B^2"]},
    ("delta-method-mcid", "error"): {("right",): ["standard error = 1.78"], QUERIED: ["variance = 1.78"]},
    ("doubly-truncated-normal", "values"): {("right",): ["sd = 5.52, mean = 148.5"], QUERIED: ["a = 148.5, b = 5.52"]},
    ("day-zero", "hours"): {("right",): ["about 14.7 hours", "14.7 h"], QUERIED: ["14.7 days"]},
    ("grouped-hazards", "cumulative"): {("right",): [r"P(Y\le 2) = 1 - exp(-H_2 e^(gamma x))"]},
    ("repeated-readings", "update"): {("right",): ["sum(q*x)/sum(q*m)"]},
    (CAMBRIDGE, "censored"): {("right",): [r"\theta\bar F_1(c) + (1 - \theta)\bar F_2(c)"]},
    (CAMBRIDGE, "mu-update"): {("right",): [r"\frac{{\sum_i w_im_i}}{{\sum_i w_i}}"]},
    (CAMBRIDGE, "theta-update"): {("right",): [r"\bar w", r"\theta^{{(k+1)}} = 1/n sum w_i"]},
    (CAMBRIDGE, "complete"): {("right",): [r"\log\theta - \log\sigma_1 - (y - \mu_1)^2/(2\sigma^2_1)"]},
    (CAMBRIDGE, "variance"): {("right",): ["sigma^2 (1 - psi'(z))"], QUERIED: ["m = sigma^2 (1 - psi'(z))"]},
    (CAMBRIDGE, "variance-update"): {
        ("right",): [r"\frac{{\sum_i w_i s_i}}{{\sum_i w_i}} - (\mu^{{(k+1)}})^2", "sum(w_i s_i)/W - mu_new^2"],
        ("wrong",): [r"\frac{{\sum_i w_i s_i}}{{\sum_i w_i}} - (\mu^{{(k)}})^2", "sum(w_i s_i)/W - mu_old^2"],
    },
    (CAMBRIDGE, "incidence"): {("right",): ["CIF(t) = θ Φ((log t - μ1)/σ1)"], ("wrong",): ["theta F_1(t)"]},
    ("mock-1-multistage", "update"): {("right",): ["beta_new = beta_old + sum(x_i*m_i)/sum(x_i^2)"]},
    ("doubly-truncated-normal", "integral"): {("right",): ["[phi(u)]_b^a = phi(a) - phi(b)"]},
    ("squared-hinge", "intercept"): {("right",): ["∂L/∂α = Σ τ_i y_i = 0", "sum(τ_i/y_i)"]},
    ("lasso-threshold", "separated"): {("right",): ["max(0, log(m/λ - 1))"], ("wrong",): ["log(m/λ)"]},
    ("mock-1-raters", "update"): {("right",): ["max(0, (CQ/n - 1)/(C - 1))"]},
    ("two-patient-kernel", "multiplier"): {("right",): ["min(1, λδ(d + 2δ)/(1 - k))"]},
    ("mock-1-mcid", "mcid"): {("right",): ["max(0, ab log(a(1 - p)/(bp))/(a - b))"]},
    ("price-of-a-scan", "worth"): {("right",): ["C1 C2 |s + r - 1|/(C1 + C2)"]},
    ("mills-ratio", "sensitivity"): {("right",): ["∂m/∂μ = 1 - ψ(z)(ψ(z) - z)"]},
}


@pytest.mark.parametrize(
    ("id", "label", "typed", "statuses"),
    [(*part, typed, statuses) for part, kinds in CASES.items() for statuses, texts in kinds.items() for typed in texts],
)
def test_verdict(id, label, typed, statuses):
    question = exercises.get(id)
    verdict = question[label].check(typed.format(**question.values))
    assert verdict.status in statuses, verdict
    assert (question[label].reader.preview(typed.format(**question.values)).status == "read") == (statuses != QUERIED)


@pytest.mark.parametrize(
    ("typed", "reference", "status"),
    [
        *((typed, 0.0636, "right") for typed in ("0.0636 (3 s.f.)", "0.0636 to 4dp", "6.36 x 10^-2", "0.0636 # d/T")),
        ("7/110 = 0.0636 = 6.36%", 0.0636, "right"),
        ("110/7 = 0.0636", 0.0636, "unreadable"),
        ("2½", 2.5, "right"),
        ("2½", 1.0, "wrong"),
        ("0.0636 per line-day", 0.0636, "right"),
        ("5.18 to 13.1", [5.18, 13.1], "right"),
        ("upper = 5.18, lower = 13.1", [5.18, 13.1], "wrong"),
        ("0,615; 0,299", [0.615, 0.299], "unreadable"),
    ],
)
def test_number(typed, reference, status):
    assert check_number(typed, reference).status == status


@pytest.mark.parametrize(
    ("typed", "status"), [("21·9", "unreadable"), ("21.9 (35/1.6)", "right"), ("21.9 (3)", "unreadable")]
)
def test_a_number_with_a_second_reading(typed, status):
    part = exercises.Number("rate", "Find it.", answer=21.875)
    exercises.Question("A rate", "", [part])
    assert part.check(typed).status == status


def test_more_of_r_and_numpy():
    assert check("pnorm(z, lower=FALSE)", "1 - Phi(z)") and check("np.where(x > 0, x, 0)", "max(x, 0)")


def test_no_follow_through_to_what_is_impossible_or_trivial():
    question = exercises.get("exponential-rate")
    attempt, root = exercises.Attempt(question), question.values["infections"] ** 0.5
    for rate, state in ((5, "follow-through"), (-5, "wrong")):
        attempt.answer("rate", rate)
        assert attempt.answer("error", rate / root).state == state
    attempt = exercises.Attempt(exercises.get("detection-limit"))
    limit = attempt.question["mean"].carried("L")
    attempt.answer("mean", "L")
    assert attempt.answer("value", attempt.question["value"].follow(limit)).state == "wrong"
