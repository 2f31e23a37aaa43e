"""`fit_ordinal` with standard errors beside R's clm and statsmodels, and how the fits grow with the cohort."""

import numpy as np
import pandas as pd
from harness import duration, in_r, peak_megabytes, report, seconds
from statsmodels.miscmodels.ordinal_model import OrderedModel

from clinedu import multistage

CLM = """
suppressMessages(library(ordinal))
data$y <- factor(data$y, ordered = TRUE)
run <- function() { fit <- clm(y ~ ., data = data); fit$se <- sqrt(diag(vcov(fit))); fit }
fit <- run()
took <- replicate(if (nrow(data) > 50000) 3 else 15, system.time(run())[["elapsed"]])
result <- list(seconds = median(took), loglik = fit$logLik)
"""


def cohort(n: int, strength: float) -> tuple[pd.Series, pd.DataFrame]:
    """Three levels and the paper's seven features, with its coefficients multiplied by `strength`."""
    X = multistage.simulate(n, complete=True, seed=2027).iloc[:, :7]
    latent = strength * X @ multistage.TRUTH.iloc[:7] + np.random.default_rng(1).logistic(size=n)
    return pd.qcut(latent, 3, labels=False).rename("y"), X


def compared(n: int, strength: float) -> dict[str, object]:
    y, X = cohort(n, strength)
    found = {}

    def statsmodels() -> None:
        result = OrderedModel(y, X, distr="logit").fit(method="bfgs", maxiter=500, disp=False)
        found.update(loglik=result.llf, se=result.bse)

    ours = seconds(lambda: multistage.fit_ordinal(y, X).se, 41 if n < 50_000 else 9)
    r, python = in_r(CLM, X.assign(y=y)), seconds(statsmodels, 5 if n < 50_000 else 1)
    loglik = multistage.fit_ordinal(y, X).loglik
    assert abs(loglik - r["loglik"]) < 1e-5 and loglik > found["loglik"] - 1e-6
    return {
        "Patients": f"{n:,}",
        "Coefficients": f"{strength:g} × the paper's",
        "clinedu": duration(ours),
        "R clm": f"{duration(r['seconds'])} ({r['seconds'] / ours:.0f}×)",
        "statsmodels": f"{duration(python)} ({python / ours:.0f}×)",
    }


def scaling(n: int) -> dict[str, object]:
    (y, X), data = cohort(n, 1), multistage.simulate(n, seed=2027)
    model = multistage.fit(data, multistage.STAGES, "decision")
    row: dict[str, object] = {"Patients": f"{n:,}"}
    for name, work in {
        "fit_ordinal": lambda: multistage.fit_ordinal(y, X).se,
        "fit, two stages": lambda: multistage.fit(data, multistage.STAGES, "decision").se,
        "predict": lambda: model.predict(data),
    }.items():
        row[name] = f"{duration(seconds(work, 3))}, {peak_megabytes(work):.1f} MB"
    return row


if __name__ == "__main__":
    report("Ordinal fit", [compared(n, strength) for n in (10_000, 200_000) for strength in (0.25, 1)])
    report("Time and peak memory", [scaling(n) for n in (10_000, 100_000, 1_000_000)])
