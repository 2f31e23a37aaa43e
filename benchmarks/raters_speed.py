"""The fit beside poLCA and StepMix at equal starts; the paper's Table 1; and growth with the data."""

import warnings
from time import perf_counter

import numpy as np
from harness import duration, in_r, peak_megabytes, report, seconds
from stepmix.stepmix import StepMix

from clinedu import raters

SHARPER = raters.paper.DESIGN**2
DESIGNS = {"the paper's": raters.paper.DESIGN, "accurate": SHARPER / SHARPER.sum(axis=2, keepdims=True)}
"""EM converges far sooner with accurate raters, which leaves less for acceleration to gain."""

POLCA = """
suppressMessages(library(poLCA))
data <- data + 1
model <- as.formula(paste0("cbind(", paste(names(data), collapse = ","), ") ~ 1"))
run <- function(seed) {{
  set.seed(seed)
  began <- Sys.time()
  fit <- poLCA(model, data, nclass = 4, nrep = {starts}, maxiter = 5000, tol = 1e-6, verbose = FALSE, calc.se = FALSE)
  c(as.numeric(Sys.time() - began, units = "secs"), fit$llik)
}}
runs <- sapply(1:{repeats}, run)
result <- list(seconds = median(runs[1, ]), loglik = median(runs[2, ]))
"""


def stepmix(data: np.ndarray, starts: int) -> tuple[float, float]:
    """Its time and log-likelihood. Its tolerance is on the mean over patients, and ours is on the sum."""
    model = StepMix(
        4, measurement="categorical", n_init=starts, max_iter=5000, abs_tol=1e-6 / len(data),
        random_state=0, verbose=0, progress_bar=0,
    )  # fmt: skip
    began = perf_counter()
    with warnings.catch_warnings(action="ignore"):
        model.fit(data)
    return perf_counter() - began, model.score(data) * len(data)


def compared(design: str, n: int, starts: int, sets: int) -> dict[str, object]:
    """Total times over several data sets. Every program stops when an iteration gains less than 1e-6."""
    times, logliks = [], []
    for seed in range(2027, 2027 + sets):
        data = raters.simulate(n, confusion=DESIGNS[design], seed=seed)
        polca = in_r(POLCA.format(starts=starts, repeats=5 if n < 100 else 1), data)
        other = stepmix(data.to_numpy(), starts)
        times.append([seconds(lambda data=data: raters.fit(data, starts=starts)), polca["seconds"], other[0]])
        ours = np.median([raters.fit(data, starts=starts, seed=each).loglik for each in range(5)])
        logliks.append([ours, polca["loglik"], other[1], raters.fit(data).loglik])
    time, loglik = np.mean(times, axis=0), np.mean(logliks, axis=0)
    gaps = loglik[3] - loglik[:3]
    return {
        "Raters": design,
        "Patients": f"{n:,}",
        "Starts": starts,
        "clinedu": duration(time[0]),
        "poLCA": f"{duration(time[1])} ({time[1] / time[0]:.1f}×)",
        "StepMix": f"{duration(time[2])} ({time[2] / time[0]:.1f}×)",
        "Mean log-likelihood below our default fit's, in the same order": ", ".join(f"{gap:z.2f}" for gap in gaps),
    }


def growth(n: int, panels: int) -> dict[str, object]:
    data = raters.simulate(n, confusion=np.tile(raters.paper.DESIGN, (panels, 1, 1)), seed=2027)
    return {
        "Patients": f"{n:,}",
        "Raters": data.shape[1],
        "Default fit": duration(seconds(lambda: raters.fit(data), 1)),
        "Vote start alone": duration(seconds(lambda: raters.fit(data, starts=1), 1)),
        "Peak memory": f"{peak_megabytes(lambda: raters.fit(data)):.0f} MB",
    }


if __name__ == "__main__":
    sizes = (34, 20, 8), (10_000, 1, 3)
    report("Five raters and four grades", [compared(design, *size) for design in DESIGNS for size in sizes])
    small = raters.fit(raters.simulate(34, seed=2027))
    jobs = {
        "Table 1: 30,000 data sets from the vote start": lambda: raters.table_1(progress=False),
        "Default fit, 34 patients": lambda: raters.fit(raters.simulate(34, seed=2027)),
        "1,000 resamples, 34 patients": lambda: small.bootstrap(progress=False),
        "Agreement check, 34 patients": lambda: small.agreement(progress=False),
    }
    report("Raters: other jobs", [{"Job": name, "Time": duration(seconds(job, 1))} for name, job in jobs.items()])
    report("Raters: growth", [growth(n, panels) for panels in (1, 2) for n in (1000, 10_000, 100_000)])
