"""Time and peak memory from ten thousand to a million patients. Linear growth is tenfold a column."""

from collections.abc import Callable

import numpy as np
from harness import duration, peak_megabytes, report, seconds

from clinedu import fatality


def jobs(n: int) -> dict[str, Callable[[], object]]:
    exact = fatality.simulate(n, deadline=20, seed=2027)
    time, outcome = exact["time"].to_numpy(), exact["outcome"].to_numpy()
    dated = fatality.simulate_line_list(n, seed=2027)
    text = dated.assign(**{name: np.datetime_as_string(dated[name].to_numpy(), "D") for name in ("admitted", "ended")})
    cases = fatality.line_list(**dated, as_of="2030-03-01")
    return {
        "Lognormal fit, exact times": lambda: fatality.fit(time, outcome),
        "The same with its interval": lambda: fatality.fit(time, outcome).interval(),
        "Weibull fit, exact times": lambda: fatality.fit(time, outcome, "weibull"),
        "Gamma fit, exact times": lambda: fatality.fit(time, outcome, "gamma"),
        "Aalen-Johansen": lambda: fatality.aalen_johansen(time, outcome),
        "Dates as text, read and compared": lambda: fatality.line_list(**text, as_of="2030-03-01").compare(),
        "Unfolding over 20 dates": cases.unfolding,
    }


if __name__ == "__main__":
    rows: dict[str, dict[str, object]] = {}
    for n in (10_000, 100_000, 1_000_000):
        for name, job in jobs(n).items():
            rows.setdefault(name, {"Job": name})[f"{n:,}"] = (
                f"{duration(seconds(job, 1))}, {peak_megabytes(job):.1f} MB"
            )
    report("Case fatality as the number of patients grows", list(rows.values()))
