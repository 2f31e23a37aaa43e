"""Coverage of the bootstrap intervals, the agreement check's error rates, and the paper's Tables 1 and 2."""

import numpy as np
from harness import report

from clinedu import raters

TRUE = raters.overall_accuracy(raters.paper.DESIGN)


def coverage(n: int, sets: int = 400, resamples: int = 400) -> dict[str, object]:
    """The intervals do not depend on the number of starts in the first fit, so it takes few."""
    covered, widths = [], []
    for seed in range(sets):
        fit = raters.fit(raters.simulate(n, seed=seed), 4, starts=5)
        boot = fit.bootstrap(resamples, seed, progress=False)
        low, high = (end.to_numpy() for end in boot.interval())
        least, most = boot.difference("doctor 5", "doctor 1")
        covered.append([*((low <= TRUE) & (high >= TRUE)), least <= TRUE[4] - TRUE[0] <= most])
        widths.append(high - low)
    names = [*(f"V{k}" for k in range(1, 6)), "V5 − V1"]
    shares = {name: f"{share:.3f}" for name, share in zip(names, np.mean(covered, axis=0), strict=True)}
    return {"Patients": n, **shares, "Mean width": f"{np.mean(widths):.2f}"}


def alarms(n: int, copied: float, sets: int = 300) -> dict[str, object]:
    """How often the agreement check rejects, when doctor 2 copies a share of doctor 1's grades."""
    rejected = 0
    for seed in range(sets):
        data = raters.simulate(n, seed=seed)
        data.iloc[: round(copied * n), 1] = data.iloc[: round(copied * n), 0]
        rejected += raters.fit(data, 4, starts=20).agreement(39, seed, progress=False).p_value <= 0.05
    return {"Patients": n, "Share copied": copied, "Rejected at 5%": f"{rejected / sets:.2f}"}


def beside(name: str, study: raters.Study) -> dict[str, object]:
    table = study.accuracy
    ratio = table["MSE"] / table["paper's MSE"]
    spans = {column: f"{table[column].min():+.3f} to {table[column].max():+.3f}" for column in ("bias", "paper's bias")}
    entries = study.confusion["mean"].unstack()
    spans |= {f"Entries' mean {what}": f"{mean.min():.3f} to {mean.max():.3f}" for what, mean in entries.items()}
    return {"Study": name, "MSE over the paper's": f"{ratio.min():.2f} to {ratio.max():.2f}", **spans}


if __name__ == "__main__":
    report("Coverage of 95% intervals (400 data sets, 400 resamples)", [coverage(n) for n in (34, 200)])
    tables = {"Table 1": raters.table_1, "Table 2": raters.table_2}
    report("The paper's studies", [beside(name, run(progress=False)) for name, run in tables.items()])
    report(
        "The agreement check (300 data sets, 39 simulations)",
        [alarms(n, copied) for n in (34, 200) for copied in (0, 0.3)],
    )
