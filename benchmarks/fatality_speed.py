"""The default fit with standard errors, beside R's flexsurvmix and BFGS on a scipy.stats likelihood."""

import numpy as np
from harness import duration, in_r, report, seconds
from scipy import optimize, special, stats

from clinedu import fatality

FLEXSURV = """
suppressMessages(library(flexsurv))
data$event <- factor(ifelse(data$outcome == 0, NA, data$outcome))
data$status <- as.numeric(data$outcome > 0)
took <- system.time(fit <- flexsurvmix(Surv(time, status) ~ 1, event = event, data = data, dists = rep("lnorm", 2)))
result <- list(seconds = took[["elapsed"]], loglik = fit$loglik)
"""


def bfgs(time: np.ndarray, outcome: np.ndarray) -> float:
    """One run from the resolved cases' moments, as a careful user would write it."""
    censored, deaths, recoveries = (time[outcome == code] for code in range(3))

    def negative(x: np.ndarray) -> float:
        theta = special.expit(x[0])
        one, two = (np.exp(x[2]), 0, np.exp(x[1])), (np.exp(x[4]), 0, np.exp(x[3]))
        waiting = theta * stats.lognorm.sf(censored, *one) + (1 - theta) * stats.lognorm.sf(censored, *two)
        total = (np.log(theta) + stats.lognorm.logpdf(deaths, *one)).sum() + np.log(waiting).sum()
        return -total - (np.log1p(-theta) + stats.lognorm.logpdf(recoveries, *two)).sum()

    moments = [value for t in (deaths, recoveries) for value in (np.log(t).mean(), np.log(np.log(t).std()))]
    return -optimize.minimize(negative, [np.log(len(deaths) / len(recoveries)), *moments], method="BFGS").fun


def compared(n: int, deadline: float) -> dict[str, object]:
    data = fatality.simulate(n, deadline=deadline, seed=2027)
    time, outcome = data["time"].to_numpy(), data["outcome"].to_numpy()
    ours, scipy = seconds(lambda: fatality.fit(time, outcome).se, 21), seconds(lambda: bfgs(time, outcome), 5)
    peer, fit = in_r(FLEXSURV, data), fatality.fit(time, outcome)
    assert fit.loglik > max(peer["loglik"], bfgs(time, outcome)) - 1e-5
    return {
        "Patients": f"{n:,}",
        "Censored": f"{(outcome == 0).mean():.0%}",
        "clinedu": duration(ours),
        "flexsurvmix": f"{duration(peer['seconds'])} ({peer['seconds'] / ours:,.0f}×)",
        "BFGS": f"{duration(scipy)} ({scipy / ours:.1f}×)",
        "Profile interval": duration(seconds(fit.interval, 3)),
    }


if __name__ == "__main__":
    report("Case-fatality fit", [compared(n, deadline) for n in (300, 10_000) for deadline in (60, 20)])
