"""Simulation studies of the intervals, among them the paper's Tables 1 and 2. Lesson 18 runs them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, require_choice, require_count
from clinedu.inference.studies import SimulationStudy, monte_carlo, one_by_one, run_study
from clinedu.mcid import paper
from clinedu.mcid.fitting import fit
from clinedu.mcid.logistic import Logistic
from clinedu.mcid.simulation import Design, design_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NEW_PATIENTS = 20_000  # on whom a fitted rule's true error is measured
_COLUMNS = ["estimate", "low", "high", "error", "error low", "error high"]


@dataclass(frozen=True, repr=False, eq=False)
class Study(SimulationStudy):
    """How the intervals did in simulated data sets.

    Attributes
    ----------
    runs
        For each data set that had an estimate: the new patient's MCID and its interval, and the fitted rule's true
        error and its interval.
    truth, best_error
        The new patient's true MCID, and the error of the true thresholds.
    """

    runs: pd.DataFrame
    truth: float
    best_error: float

    def _row(self, low: pd.Series, high: pd.Series, truth: Any) -> dict[str, float]:
        coverage, luck = monte_carlo((low <= truth) & (truth <= high))
        closed = np.isfinite(high - low)
        return {
            "truth": np.mean(truth), "low": low[closed].mean(), "high": high[closed].mean(), "open": 1 - closed.mean(),
            "coverage": coverage, "Monte Carlo error": luck,
        }  # fmt: skip

    @property
    def bias(self) -> float:
        """The mean estimate of the new patient's MCID, less the truth."""
        return float(self.runs["estimate"].mean() - self.truth)

    @property
    def rmse(self) -> float:
        """Its root mean squared error."""
        return float(np.sqrt(((self.runs["estimate"] - self.truth) ** 2).mean()))

    def summary(self) -> pd.DataFrame:
        """For each target: the mean ends of the closed intervals, the share left open, and the coverage."""
        runs = self.runs
        rows = {"MCID": self._row(runs["low"], runs["high"], self.truth)}
        if runs["error"].notna().any():
            for name, truth in (("error of the fitted rule", runs["error"]), ("best possible error", self.best_error)):
                rows[name] = self._row(runs["error low"], runs["error high"], truth)
        return pd.DataFrame(rows).T

    def plot_intervals(self, ax: "Axes | None" = None) -> "Axes":
        """The new patient's interval in each of the first hundred data sets, against the truth."""
        from clinedu.mcid import plots

        return plots.intervals(self.runs[:100], self.truth, ax)

    def _heading(self) -> str:
        return f"95% intervals in {counted(len(self.runs), 'simulated data set')}"

    def _remarks(self) -> list[str]:
        return [f"The MCID has bias {self.bias:.2g} and RMSE {self.rmse:.2g}.", *super()._remarks()]


def _run(design: Design, n: int, resamples: int, options: dict[str, Any], rng: np.random.Generator) -> Any:
    data, z, seed = design.sample(rng, n)[0], list(design.patient), int(rng.integers(2**32))
    patient = np.array([list(design.patient.values())], dtype=float)
    if options["method"] == "logistic":
        model = Logistic.of(data[["change", *z]].to_numpy(dtype=float), np.where(data["improved"], 1, -1))
        return model.threshold(patient[0]), *model.interval(patient[0]), np.nan, np.nan, np.nan
    fitted = fit("change", "improved", z, data=data, seed=seed, progress=False, **options)
    boot = fitted.bootstrap(resamples, seed, progress=False)
    new, chance = design.sample(rng, NEW_PATIENTS)
    called = new["change"].to_numpy() >= fitted.predict(new[z] if z else None)
    return (
        fitted.predict(patient)[0],
        *np.ravel(boot.interval(patient)),
        np.abs(called - chance).mean(),
        *boot.error_interval(),
    )


def study(
    design: str | Design = "scenario 1",
    *,
    n: int | None = None,
    sets: int = 500,
    resamples: int = 1000,
    kernel: str = "linear",
    method: str = "centred",
    penalty: Any = None,
    start: str | None = None,
    seed: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Study:
    """Simulate `sets` data sets from a design in `DESIGNS`, or your own, and score the intervals of each.

    The options are those of `fit`, and ``method="logistic"`` is a logistic regression with the delta method.
    One seed gives the same data sets to every method.

    >>> study("mostly improved, no covariates", sets=5, resamples=50).truth
    -0.75
    """
    design = design_of(design)
    n = design.n if n is None else n
    require_count("n", n, least=10, most=1_000_000)
    require_choice("method", method, ["centred", "paper", "logistic"])
    if method == "logistic" and kernel != "linear":
        raise InputError("The logistic model is linear. Leave out kernel.")
    task = partial(_run, design, n, resamples, {"kernel": kernel, "method": method, "penalty": penalty, "start": start})
    runs, refused = run_study(one_by_one(task), sets, chunk=1, seed=seed, n_jobs=n_jobs, progress=progress)
    chance = design.sample(np.random.default_rng(0), 20 * NEW_PATIENTS)[1]
    truth, best_error = float(design.mcid(design.patient)), float(np.minimum(chance, 1 - chance).mean())
    return Study(pd.DataFrame(runs, columns=_COLUMNS), truth, best_error, sets=sets, refused=refused)


def tables_1_and_2(
    sets: int = 500,
    *,
    sizes: Sequence[int] = (500, 1000),
    kernels: Sequence[str] = ("linear", "gaussian"),
    methods: Sequence[str] = ("paper", "centred"),
    **options: Any,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's two tables as printed, each row followed by ours under each method. The options are `study`'s.

    As in the paper, the coverage in Table 2 is of the best possible error, and not of the fitted rule's.
    """
    for keyword, chosen in (("n", sizes), ("kernel", kernels)):
        for each in chosen:
            require_choice(keyword, each, paper.TABLE_1.index.unique(keyword))
    first, second = {}, {}
    for design, n, kernel in paper.TABLE_1.index:
        if n in sizes and kernel in kernels:
            setting = design, n, kernel
            first[*setting, "printed"], second[*setting, "printed"] = (
                paper.TABLE_1.loc[setting],
                paper.TABLE_2.loc[setting],
            )
            for method in methods:
                table = study(design, n=n, sets=sets, kernel=kernel, method=method, **options).summary()
                first[*setting, method], second[*setting, method] = table.loc["MCID"], table.loc["best possible error"]

    def laid_out(rows: dict[Any, pd.Series]) -> pd.DataFrame:
        table = pd.DataFrame(rows).T.rename_axis([*paper.TABLE_1.index.names, "source"])
        return table.assign(length=table["high"] - table["low"])[["low", "high", "length", "coverage"]]

    return laid_out(first), laid_out(second)
