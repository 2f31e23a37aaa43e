"""The paper's simulation study at 2,000 replications: spread, efficiency, Wald coverage and accuracy."""

import numpy as np
import pandas as pd
from harness import report

from clinedu import multistage

REPLICATIONS = 2000


def span(values: pd.Series, digits: int = 2) -> str:
    return f"{values.min():.{digits}f} to {values.max():.{digits}f}"


def accuracy(study: multistage.Study) -> str:
    found = study.scores.xs(2, level="stage")["accuracy"].unstack("method")
    gain = found["joint"] - found["separate"]
    return f"{found['joint'].mean():.4f}, {found['separate'].mean():.4f} (gain {gain.mean():.4f} ± {gain.sem():.4f})"


if __name__ == "__main__":
    large, small = (multistage.study(n, replications=REPLICATIONS, seed=2027) for n in (10_000, 200))
    sd, efficiency, coverage = large.sd, large.efficiency, large.coverage().stack().dropna()
    separate = sd["stage 1 alone"].fillna(sd["stage 2 alone"])
    # Each run of 100 replications is one study of the paper's size.
    draws = np.random.default_rng(0).integers(len(large.estimates), size=(5000, 100))
    joint, alone = (large.estimates[method].to_numpy()[draws, :4].var(axis=1) for method in ("joint", "stage 2 alone"))
    rows = {
        "SD of L, U, C, joint": " ".join(f"{value:.3f}" for value in sd["joint"].iloc[7:]),
        "SD of L, U, C, separate": " ".join(f"{value:.3f}" for value in separate.iloc[7:]),
        "Efficiency of stage-1 β against stage 2 alone": span(efficiency["stage 2 alone"].iloc[:4], 1),
        "The same against stage 1 alone": span(efficiency["stage 1 alone"].iloc[:4]),
        "Efficiency of stage-2 β": span(efficiency["stage 2 alone"].iloc[4:7]),
        "Studies of 100 whose best efficiency reaches 19.38": f"{((alone / joint).max(axis=1) >= 19.38).mean():.1%}",
        "Coverage of 95% Wald intervals, all three fits": span(coverage, 3),
        "Stage-2 accuracy, joint and separate": accuracy(large),
        f"The same at n = 200, without the {small.failed:,} cohorts that had no estimate": accuracy(small),
    }
    report(f"{REPLICATIONS:,} cohorts of 10,000", [{"": name, "clinedu": value} for name, value in rows.items()])
    assert not large.failed and coverage.between(0.93, 0.97).all()
