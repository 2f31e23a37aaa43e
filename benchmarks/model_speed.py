"""Claims, derivations and fits: python benchmarks/model_speed.py [NAME OF A FUNCTION BELOW]"""

import json
import re
import warnings
import zlib
from functools import cache
from statistics import median
from time import process_time

import numpy as np
import sympy as sp
from harness import SHARED, duration, peak_megabytes, report, run_sections, seconds
from scipy import special
from sympy import stats as peer
from sympy.core.cache import clear_cache

from clinedu import Model

model_for = cache(Model)
CENSORED = "Y_i = min(T_i, c_i)\nD_i = 1{T_i <= c_i}\nobserve Y_i, D_i"


def claims():
    return [json.loads(line) for line in (SHARED / "claims/claims.jsonl").read_text(encoding="utf-8").splitlines()]


def corpus():
    rows = []
    for name, is_aside in (("developed on", False), ("set aside", True)):
        found, times = [], {}
        for row in (row for row in claims() if (zlib.crc32(row["model"].encode()) % 3 == 0) == is_aside):
            began = process_time()
            found.append((Model(row["model"]).check(row["claim"]).status, row["true"]))
            times[row["model"], row["claim"]] = process_time() - began
        slowest = sorted(times, key=times.get)[-4:]
        memory = max(peak_megabytes(lambda pair=pair: Model(pair[0]).check(pair[1])) for pair in slowest)
        right = sum(status == ("right" if true else "wrong") for status, true in found)
        false = sum(status == ("wrong" if true else "right") for status, true in found)
        timing = {"median": duration(median(times.values())), "slowest": duration(max(times.values()))}
        rows.append(
            {"models": name, "claims": len(found), "right": right, "false": false, **timing, "MB": round(memory)}
        )
    report("Claims", rows)


def seeds():
    found = [{model_for(row["model"]).check(row["claim"], seed=k).status for k in range(20)} for row in claims()]
    inflated = []
    for row in claims():
        sides = re.fullmatch(r"(.*[\])] = )(.*?)((?:, for| where) .*)?", row["claim"].split(" where ")[0])
        if row["true"] and sides and sides[2] != "0" and row["claim"].count("(") and "~" not in row["claim"]:
            rest = row["claim"][len(sides[1] + sides[2]) :]
            inflated.append(model_for(row["model"]).check(f"{sides[1]}1.02 * ({sides[2]}){rest}").status)
    flips = sum({"right", "wrong"} <= statuses for statuses in found)
    row = {"flipped": flips, "sometimes undecided": sum(len(statuses) > 1 for statuses in found) - flips}
    report("Over 20 seeds, and times 1.02", [{**row, "refuted": f"{inflated.count('wrong')} of {len(inflated)}"}])


def against_sympy():
    a, b, t = sp.symbols("a b t", positive=True)
    cases = [
        ("X ~ Exponential(a)", "Var(X) = 1/a^2", lambda: peer.variance(peer.Exponential("X", a)) - 1 / a**2),
        ("X ~ Exponential(a)", "P(X > t) = e^(-a t)", lambda: peer.P(peer.Exponential("X", a) > t) - sp.exp(-a * t)),
        ("X ~ N(a, b^2)", "E[X^2] = a^2 + b^2", lambda: peer.E(peer.Normal("X", a, b) ** 2) - a**2 - b**2),
        ("X ~ Gamma(a, 1/b)", "Var(X) = a b^2", lambda: peer.variance(peer.Gamma("X", a, b)) - a * b**2),
        ("X ~ Poisson(a)", "E[X^2] = a + a^2", lambda: peer.E(peer.Poisson("X", a) ** 2) - a - a**2),
        ("X ~ Beta(a, b)", "E[X] = a/(a + b)", lambda: peer.E(peer.Beta("X", a, b)) - a / (a + b)),
    ]
    rows = []
    for text, claim, gap in cases:
        assert Model(text).check(claim) and sp.simplify(gap()) == 0
        ours = seconds(lambda text=text, claim=claim: Model(text).check(claim), 3)
        theirs = seconds(lambda gap=gap: (clear_cache(), sp.simplify(gap())), 3)
        rows.append({"claim": f"{text}: {claim}", "ours": duration(ours), "times as fast": f"{theirs / ours:.1f}"})
    report("Against sympy.stats", rows)


def weibull(p, y, d, x):
    z = np.exp(p[0]) * (np.log(y) - p[1] - p[2] * x)
    return d * (p[0] - np.log(y) + z) - np.exp(z)


def frailty(p, y, d, x):
    k, a, b = np.exp(p)
    return d * (p[1] + p[2] + (b - 1) * np.log(y)) - (k + d) * np.log1p(a * y**b / k)


def cambridge(p, y, d, x):
    z = [(np.log(y) - p[1 + 2 * j]) / np.exp(p[2 + 2 * j]) for j in (0, 1)]
    shares = special.log_expit([p[0], -p[0]])
    seen = [shares[j] - z[j] ** 2 / 2 - p[2 + 2 * j] - np.log(y * np.sqrt(2 * np.pi)) for j in (0, 1)]
    unseen = np.logaddexp(*(shares[j] + special.log_ndtr(-z[j]) for j in (0, 1)))
    return np.select([d == 1, d == 2], seen, unseen)


MODELS = {
    weibull: ("T_i ~ Weibull(k, exp(a + b x_i)), i = 1..n\n" + CENSORED, {"k": 1.5, "a": 0.5, "b": 0.4, "c": 3}),
    frailty: (
        "Z_i ~ Gamma(k, k), i = 1..n\nT_i ~ hazard Z_i a b t^(b - 1)\n" + CENSORED,
        {"k": 1.2, "a": 0.5, "b": 1.5, "c": 6},
    ),
    cambridge: (
        "I_i ~ Categorical(theta, 1 - theta), i = 1..n\nlog T_i | I_i = j ~ N(mu_j, sigma_j^2)\n"
        + CENSORED.replace("= 1{", "= I_i 1{"),
        {"theta": 0.3, "mu_1": 1, "mu_2": 1.5, "sigma_1": 0.7, "sigma_2": 0.5, "c": 9},
    ),
}


def deriving():
    timed = {
        by_hand.__name__: seconds(lambda t=text: (clear_cache(), Model(t).derive()), 1)
        for by_hand, (text, _) in MODELS.items()
    }
    report("Deriving", [{name: duration(time) for name, time in timed.items()}])


def fitting():
    from statsmodels.base.model import GenericLikelihoodModel

    warnings.simplefilter("ignore")
    rows = []
    for by_hand, (text, values) in MODELS.items():
        model, row = Model(text), {"model": by_hand.__name__}
        for n in (300, 10_000, 200_000):
            covariate = {"x": np.random.default_rng(0).normal(size=n)} if by_hand is weibull else {}
            data = model.simulate(n, values | covariate)
            columns = (data["Y"].to_numpy(), data["D"].to_numpy(), covariate.get("x"))

            def theirs(by_hand=by_hand, columns=columns, start=np.zeros(len(model.parameters))):  # noqa: B008
                generic = GenericLikelihoodModel(columns[0])
                generic.loglikeobs = lambda p: by_hand(p, *columns)
                fit = generic.fit(start, method="bfgs", disp=0, maxiter=500)
                return fit.llf, fit.bse

            assert model.fit(data).loglik > theirs()[0] - 1e-6
            repeats = 1 if n > 10_000 else 5
            ours = seconds(lambda model=model, data=data: model.fit(data).se, repeats)
            row[f"{n:,} rows"] = f"{duration(ours)}, {seconds(theirs, repeats) / ours:.1f} times as fast"
        rows.append(row)
    report("A fit with standard errors, against statsmodels' GenericLikelihoodModel with BFGS", rows)


if __name__ == "__main__":
    run_sections(corpus, seeds, against_sympy, deriving, fitting)
