"""The bootstrap beside the paper's dense dual in piqp, and its time and memory on 42,470 knee replacements."""

from time import perf_counter

import numpy as np
import pandas as pd
import piqp
from harness import SHARED, duration, peak_megabytes, report, seconds

from clinedu import mcid
from clinedu.mcid.basis import gaussian

RESAMPLES, PEER_RESAMPLES = 1000, 20


def dense(Q: np.ndarray, linear: np.ndarray, y: np.ndarray, total: float) -> np.ndarray:
    """The dual (7) or (16) at piqp's default tolerances, scaled so that its linear term is of order one."""
    solver, scale = piqp.DenseSolver(), np.abs(linear).max()
    box = {"x_l": np.zeros(len(y)), "x_u": np.ones(len(y))}
    solver.setup(
        np.asfortranarray(2 * Q / scale), -linear / scale, np.asfortranarray(y[None]), np.array([total]), **box
    )
    solver.solve()
    return solver.result.x.copy()


def peer(fit: mcid.MCIDFit, data: pd.DataFrame) -> float:
    """The time of the same DC algorithm on a few resamples, scaled up.

    It runs from the hinge alone, though the paper's method here also has a logistic start.
    The dual has no unpenalised slopes, so the default kernel's linear part is given the kernel's penalty.
    """
    x, y, z = data["change"].to_numpy(), np.where(data["improved"], 1.0, -1.0), data[["z1", "z2"]].to_numpy()
    delta, centred = fit.delta, fit.method == "centred"
    if centred:
        x, delta, z = (x + y * delta / 2) / fit.problem.scale, fit.problem.delta, (z - z.mean(axis=0)) / z.std(axis=0)
    gram = z @ z.T if fit.bandwidth is None else gaussian(z, z, fit.bandwidth) + centred * z @ z.T
    drawn = np.random.default_rng(0).integers(
        len(x), size=(PEER_RESAMPLES, len(x) if centred else round(len(x) ** 0.9))
    )
    began = perf_counter()
    for rows in drawn:
        mcid.dual.descend(x[rows], y[rows], gram[np.ix_(rows, rows)], delta, fit.penalty, dense)
    return (perf_counter() - began) * RESAMPLES / PEER_RESAMPLES


def compared(kernel: str, method: str, design: str) -> dict[str, object]:
    data = mcid.simulate(500, design=design, seed=2027)
    fit = mcid.fit("change", "improved", ["z1", "z2"], kernel, method, data=data, progress=False)
    ours, theirs = (
        seconds(lambda: fit.bootstrap(RESAMPLES, progress=False), 3 if kernel == "linear" else 1),
        peer(fit, data),
    )
    times = {"clinedu": duration(ours), "Dense dual in piqp": duration(theirs), "Ratio": f"{theirs / ours:.0f}×"}
    return {"Kernel": kernel, "Method": method, "Design": design, **times}


def knees(data: pd.DataFrame, covariates: list[str]) -> dict[str, object]:
    """Memory is traced in a second, shorter run, because tracing is slow. Each chunk of resamples needs the same."""

    def work(resamples: int) -> None:
        mcid.fit("change", "improved", covariates, data=data).bootstrap(resamples, progress=False).summary()

    began = perf_counter()
    work(RESAMPLES)
    time = duration(perf_counter() - began)
    return {
        "Covariates": ", ".join(covariates) or "none",
        "Time": time,
        "Peak": f"{peak_megabytes(lambda: work(200)):.0f} MB",
    }


if __name__ == "__main__":
    plan = [("linear", "scenario 1"), ("gaussian", "scenario 2")]
    rows = [compared(kernel, method, design) for kernel, design in plan for method in ("centred", "paper")]
    report(f"{RESAMPLES:,} resamples at n = 500 (piqp extrapolated from {PEER_RESAMPLES})", rows)
    if (path := SHARED / "reference/data/nhs_knee.csv").exists():
        data = pd.read_csv(path).fillna({"age_band": "unknown"}).assign(male=lambda table: table["sex"] == "male")
        choices = [], ["score_before"], ["score_before", "male", "age_band"]
        report(
            f"Fit, {RESAMPLES:,} resamples and their table, on the knee data", [knees(data, each) for each in choices]
        )
