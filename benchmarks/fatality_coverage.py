"""How often the 95% intervals for θ cover it, on sound follow-up and on faulty. Name sections to run only those."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from harness import HELD_OUT, TUNING, report, run_sections
from scipy.special import ndtr

from clinedu import NoEstimateError, fatality

THETA, SETS = 0.3, 400
Design = Callable[[int], fatality.FatalityFit]


def exact(n: int, days: int) -> Design:
    return lambda seed: fatality.fit("time", "outcome", data=fatality.simulate(n, deadline=days, seed=seed))


def dated(n: int, days: int, *, subtract: bool = False, **model: object) -> Design:
    """With `subtract`, the dates are merely subtracted, and the differences are passed to `fit`."""

    def fitted(seed: int) -> fatality.FatalityFit:
        data = fatality.simulate_line_list(n, days=days, growth=0, seed=seed, **model)
        cases = fatality.line_list(**data, as_of=np.datetime64("2030-01-01") + days - 1)
        return fatality.fit(np.floor(cases.patients.time), cases.patients.outcome) if subtract else cases.fit()

    return fitted


def coverage(name: str, design: Design) -> dict[str, object]:
    """Among the data sets that have an estimate."""
    estimates, covered, rivals = [], np.zeros(2), 0
    for seed in range(SETS):
        try:
            fit = design(seed)
        except NoEstimateError:
            continue
        estimates.append(fit.theta)
        rivals += bool(fit.rivals)
        covered += [low <= THETA <= high for low, high in (fit.interval(), fit.interval(method="wald"))]
    return {
        "Design": name,
        "Profile": f"{covered[0] / len(estimates):.3f}",
        "Wald": f"{covered[1] / len(estimates):.3f}",
        "Median θ": f"{np.median(estimates):.3f}",
        "Rival maximum": rivals,
        "No estimate": SETS - len(estimates),
    }


def fixed() -> None:
    designs = {
        "300 patients, 60 days": exact(300, 60),
        "300 patients, 20 days": exact(300, 20),
        "100 patients, 25 days": exact(100, 25),
        "Dates: 10,000 patients, 20 days": dated(10_000, 20),
        "The same dates, subtracted and passed to `fit`": dated(10_000, 20, subtract=True),
        "Dates: 10,000 short stays, 6 days": dated(10_000, 6, mu=(0.3, 1.2)),
        "2,000 such stays, subtracted and passed to `fit`": dated(2000, 6, subtract=True, mu=(0.3, 1.2)),
        "Dates: 300 patients, 20 days": dated(300, 20),
    }
    report(f"Coverage of 95% intervals ({SETS:,} data sets a row)", [coverage(*design) for design in designs.items()])


def outbreak(rng: np.random.Generator, fault: str) -> tuple[float, fatality.LineList]:
    """An outbreak drawn from a wide family, as known on a day from early to late, and its true θ."""

    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    theta, median = between(0.02, 0.6), between(3, 25)
    model = {"theta": theta, "mu": np.log([median * between(0.4, 1.6), median]), "sigma": rng.uniform(0.3, 0.9, 2)}
    days = round(median * (between(1, 2) if fault == "none, early" else between(2, 8)))
    n, growth = round(between(max(150, 15 / theta), 5000)), rng.choice([0, 3 / days])
    table = fatality.simulate_line_list(n, days=days, growth=growth, seed=rng, **model).astype({"outcome": object})
    as_of = np.datetime64("2030-01-01") + days - 1
    table.loc[table["ended"] > as_of, ["ended", "outcome"]] = None
    if fault == "discharges unrecorded":
        table.loc[(table["outcome"] == "recovery") & (rng.random(n) < between(0.01, 0.3)), ["ended", "outcome"]] = None
    if fault == "stale as_of":
        as_of += round(between(2, 60))
    return theta, fatality.line_list(**table, as_of=as_of)


def random(seed: int = HELD_OUT + 1, sets: int = 400) -> None:
    rng, rows = np.random.default_rng(seed), []
    for fault in ("none, early", "none", "discharges unrecorded", "stale as_of"):
        found = []
        for _ in range(sets):
            theta, cases = outbreak(rng, fault)
            try:
                low, high = cases.fit(check_follow_up=False).interval()
            except NoEstimateError:
                continue
            try:
                refused = not cases.fit()
            except NoEstimateError:
                refused = True
            found.append((refused, not low <= theta <= high, max(low - theta, theta - high) > theta / 4))
        refused, missed, far = np.transpose(found)
        shares = {
            "Refused": refused, "Answered, and missed": missed & ~refused, "By over θ/4": far & ~refused,
            "Missed, with the checks off": missed,
        }  # fmt: skip
        rows.append({"Fault": fault, "Outbreaks": len(found), **{k: f"{v.mean():.3f}" for k, v in shares.items()}})
    report(f"A new outbreak each time, from seed {seed}", rows)


def tuning() -> None:
    """The first held-out outbreaks showed a fault, which was mended, so they now count as tuned on."""
    random(TUNING, 120)
    random(HELD_OUT)


def maxima(sets: int = 400) -> None:
    """The default starts against 150 drawn at random, in early outbreaks, where a second maximum is commonest."""
    rng, tried, missed = np.random.default_rng(HELD_OUT), 0, 0
    for _ in range(sets):
        try:
            fit = outbreak(rng, "none, early")[1].fit(check_follow_up=False)
        except NoEstimateError:
            continue
        starts = fit.maxima[0].point * [0, 1, 0, 1, 0] + rng.normal(size=(150, 5)) * [2, 1.5, 0.6, 1.5, 0.6]
        rough = fit._search.coarse.climb(starts)
        tried += 1
        missed += fit._search.exact.climb(rough.x[[rough.value.argmax()]]).value[0] > fit.loglik + 1e-3
    report("The search", [{"Outbreaks": tried, "A random start went higher": missed}])


def bands(sets: int = 2000) -> None:
    rng, covered = np.random.default_rng(HELD_OUT), []
    for _ in range(sets):
        theta, n = rng.uniform(0.03, 0.6), round(np.exp(rng.uniform(np.log(30), np.log(1000))))
        data = fatality.simulate(n, theta=theta, deadline=rng.uniform(15, 60), seed=rng)
        times = data["time"].quantile([0.25, 0.5, 0.9, 0.99]).to_numpy()
        truth = np.r_[theta * ndtr((np.log(times) - 2.3) / 0.7), (1 - theta) * ndtr((np.log(times) - 3) / 0.45)]
        band = fatality.aalen_johansen("time", "outcome", data=data).bands(times)
        covered.append(((band["low"] <= truth) & (truth <= band["high"])).to_numpy())
    shares = pd.DataFrame(np.mean(covered, axis=0).reshape(2, 4).round(3), columns=["25%", "50%", "90%", "99%"])
    report("Aalen-Johansen bands for death and recovery, at quantiles of follow-up", shares.to_dict("records"))


if __name__ == "__main__":
    run_sections(fixed, tuning, random, maxima, bands)
