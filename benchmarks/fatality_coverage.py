"""How often the 95% intervals for θ = 0.3 cover it, from exact times and from whole-day dates."""

from collections.abc import Callable

import numpy as np
from harness import report

from clinedu import NoEstimateError, fatality

THETA, SETS = 0.3, 400
Design = Callable[[int], fatality.FatalityFit]


def exact(n: int, days: int) -> Design:
    return lambda seed: fatality.fit("time", "outcome", data=fatality.simulate(n, deadline=days, seed=seed))


def dated(n: int, days: int, *, subtract: bool = False, **model: object) -> Design:
    """With `subtract`, the dates are merely subtracted, and the differences are fitted as exact times."""

    def fitted(seed: int) -> fatality.FatalityFit:
        data = fatality.simulate_line_list(n, days=days, growth=0, seed=seed, **model)
        cases = fatality.line_list(**data, as_of=np.datetime64("2030-01-01") + days - 1)
        return fatality.fit(np.floor(cases.patients.time), cases.patients.outcome) if subtract else cases.fit()

    return fitted


def coverage(name: str, design: Design) -> dict[str, object]:
    """A data set with no estimate counts as a miss."""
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
        "Profile": f"{covered[0] / SETS:.3f}",
        "Wald": f"{covered[1] / SETS:.3f}",
        "Median θ": f"{np.median(estimates):.3f}",
        "Rival maximum": rivals,
        "No estimate": SETS - len(estimates),
    }


if __name__ == "__main__":
    designs = {
        "300 patients, 60 days": exact(300, 60),
        "300 patients, 20 days": exact(300, 20),
        "100 patients, 25 days": exact(100, 25),
        "Dates: 10,000 patients, 20 days": dated(10_000, 20),
        "The same dates, subtracted and passed to `fit`": dated(10_000, 20, subtract=True),
        "Dates: 10,000 short stays, 6 days": dated(10_000, 6, mu=(0.3, 1.2)),
        "Dates: 300 patients, 20 days": dated(300, 20),
    }
    report(f"Coverage of 95% intervals ({SETS:,} data sets a row)", [coverage(*design) for design in designs.items()])
