"""The raters' intervals and agreement check on designs drawn at random, and the paper's Tables 1 and 2.

Name sections to run only those. The methods were tuned on designs from seed TUNING, and never on those from HELD_OUT.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from harness import HELD_OUT, TUNING, report, run_sections

from clinedu import InputError, NoEstimateError, raters


class Design(NamedTuple):
    name: str
    n: int
    prevalence: np.ndarray
    confusion: np.ndarray
    missing: float = 0.0

    def sample(self, seed: Any) -> pd.DataFrame:
        return raters.simulate(
            self.n, prevalence=self.prevalence, confusion=self.confusion, missing=self.missing, seed=seed
        )

    def fit(self, seed: Any, **options: Any) -> raters.RatersFit:
        classes = len(self.prevalence)
        return raters.fit(self.sample(seed), classes, grades=range(classes), **options)


def drawn(rng: np.random.Generator, most: int = 600) -> Design:
    """Two to five grades, three to seven raters from weak to nearly perfect, and half the time a rare class."""
    grades, count = rng.choice([2, 2, 3, 4, 5]), rng.integers(3, 8)
    n = round(np.exp(rng.uniform(np.log(30), np.log(most))))
    prevalence = rng.dirichlet(np.full(grades, 5))
    if rng.random() < 0.5:
        rare = rng.uniform(max(0.03, 3 / n), 0.12)
        prevalence = np.r_[prevalence[:-1] / prevalence[:-1].sum() * (1 - rare), rare]
    # Skill runs from 0 for a guesser to 1 for a rater who is never wrong.
    kind, skills = [("weak", (0.3, 0.6)), ("fair", (0.55, 0.85)), ("strong", (0.85, 0.99)), ("mixed", (0.3, 0.98))][
        rng.integers(4)
    ]
    right = 1 - (1 - rng.uniform(*skills, (count, grades, 1))) * (1 - 1 / grades)
    distance = np.abs(np.arange(grades)[:, None] - np.arange(grades))
    wrong = rng.uniform(0.2, 1) ** distance * (distance > 0) * rng.gamma(4, size=(count, grades, grades))
    confusion = right * np.eye(grades) + (1 - right) * wrong / wrong.sum(axis=2, keepdims=True)
    name = f"{count} {kind} raters, {grades} grades, n = {n}, rarest class {prevalence.min():.2f}"
    return Design(name, n, prevalence, confusion, rng.choice([0, 0, 0.1]))


def binary(n: int, prevalence: float, sensitivity: float, specificity: float) -> Design:
    table = [[specificity, 1 - specificity], [1 - sensitivity, sensitivity]]
    name = f"4 raters at {sensitivity} and {specificity}, n = {n}, prevalence {prevalence}"
    return Design(name, n, np.array([1 - prevalence, prevalence]), np.array([table] * 4))


def papers(n: int) -> Design:
    return Design(f"The paper's, n = {n}", n, np.full(4, 0.25), raters.paper.DESIGN)


def coverage(design: Design, sets: int, resamples: int = 199) -> dict[str, Any]:
    """Coverage is pooled over raters, and is that of the worst class. The fit takes five starts, to save time."""
    rates = design.confusion.diagonal(axis1=1, axis2=2).T.ravel()
    truth = np.r_[raters.overall_accuracy(design.confusion), rates, design.prevalence]
    count, classes = design.confusion.shape[:2]
    kinds = np.repeat(["V", "Rates", "Prevalence"], [count, len(rates), classes])
    of_class = np.r_[np.zeros(count), np.arange(classes).repeat(count), np.arange(classes)]
    covered, widths, no_estimate, queried = [], [], 0, 0
    for seed in range(sets):
        try:
            fit = design.fit([design.n, seed], starts=5)
        except NoEstimateError:
            no_estimate += 1
            continue
        except InputError:
            queried += 1
            continue
        cuts = range(1, len(design.prevalence))
        table = fit.summary(cuts=cuts, bootstrap=fit.bootstrap(resamples, seed, progress=False))
        assert (table["low"] < table["high"]).all()
        covered.append(((table["low"] <= truth) & (truth <= table["high"])).to_numpy())
        widths.append((table["high"] - table["low"]).to_numpy()[kinds == "V"].mean())
    hits = pd.DataFrame(covered).mean().groupby([kinds, of_class]).mean().groupby(level=0).min()
    shares = {kind: round(hits[kind], 3) for kind in ("V", "Rates", "Prevalence")}
    width = round(pd.Series(widths).mean(), 2)
    return {"Design": design.name, **shares, "Width of V": width, "No estimate": no_estimate, "Queried": queried}


def known(sets: int = 200) -> None:
    plan = [(100, 0.1, 0.9, 0.98), (200, 0.1, 0.95, 0.95), (500, 0.05, 0.95, 0.99), (100, 0.1, 0.95, 0.99)]
    designs = [*(binary(*each) for each in plan), binary(34, 0.5, 0.95, 0.95), papers(34)]
    report(f"Designs that were known to be hard, {sets} data sets each", [coverage(each, sets) for each in designs])


def random(seed: int = HELD_OUT, designs: int = 24, sets: int = 120) -> None:
    rng = np.random.default_rng(seed)
    report(f"Designs from seed {seed}, {sets} data sets each", [coverage(drawn(rng), sets) for _ in range(designs)])


def tuning() -> None:
    random(TUNING, 24, 40)


def alarms(name: str, designs: list[Design], copied: float = 0.0, seed: int = HELD_OUT) -> dict[str, Any]:
    """How often the default check rejects, in one data set from each design. Rater 2 copies a share of rater 1."""
    found = []
    for k, design in enumerate(designs):
        data, classes = design.sample([seed, k]), len(design.prevalence)
        data.iloc[: round(copied * design.n), 1] = data.iloc[: round(copied * design.n), 0]
        try:
            found.append(raters.fit(data, classes).agreement(progress=False).p_value <= 0.05)
        except InputError:
            continue
    rate = np.mean(found)
    error = np.sqrt(rate * (1 - rate) / len(found))
    return {"Design": name, "Share copied": copied, "Data sets": len(found), "Rejected": f"{rate:.3f} ± {error:.3f}"}


def agreement() -> None:
    rng = np.random.default_rng(HELD_OUT)
    rows = [
        alarms("A new random design each time", [drawn(rng, 300) for _ in range(500)]),
        alarms("The paper's, n = 34", [papers(34)] * 400),
        alarms("The paper's, n = 200", [papers(200)] * 300),
        alarms("The paper's, n = 200", [papers(200)] * 40, 0.3),
    ]
    report("The agreement check at 5%, with every default", rows)


def coins(sets: int = 1000) -> None:
    rng, fitted = np.random.default_rng(HELD_OUT), 0
    for _ in range(sets):
        n, count, grades = rng.integers(30, 500), rng.integers(3, 8), rng.integers(2, 6)
        data = np.transpose([rng.choice(grades, n, p=rng.dirichlet(np.full(grades, 3))) for _ in range(count)])
        try:
            raters.fit(data, grades, starts=1, grades=range(grades))
        except NoEstimateError:
            continue
        fitted += 1
    report("Raters who ignore the patient", [{"Data sets": sets, "Given an estimate": fitted}])


def beside(name: str, study: raters.Study) -> dict[str, object]:
    table = study.accuracy
    ratio = table["MSE"] / table["paper's MSE"]
    spans = {column: f"{table[column].min():+.3f} to {table[column].max():+.3f}" for column in ("bias", "paper's bias")}
    entries = study.confusion["mean"].unstack()
    spans |= {f"Entries' mean {what}": f"{mean.min():.3f} to {mean.max():.3f}" for what, mean in entries.items()}
    spans["Negative biases"] = f"{(table['bias'] < 0).sum()} of {len(table)}"
    return {"Study": name, "MSE over the paper's": f"{ratio.min():.2f} to {ratio.max():.2f}", **spans}


def tables() -> None:
    runs = {
        "Table 1": raters.table_1,
        "Table 1, best of 50 starts (300 sets)": partial(raters.table_1, 300, starts=50),
        "Table 2, as printed": partial(raters.table_2, shared_by="doctor"),
        "Table 2, R for each patient": raters.table_2,
    }
    report("The paper's studies", [beside(name, run(progress=False)) for name, run in runs.items()])


if __name__ == "__main__":
    run_sections(known, tuning, random, agreement, coins, tables)
