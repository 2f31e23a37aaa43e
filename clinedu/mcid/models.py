"""A two-arm trial under the paper's four models, in the form of its Tables 3 and 4."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from clinedu.errors import InputError, NoEstimateError, counted
from clinedu.inference.results import Result
from clinedu.mcid.fitting import fit
from clinedu.mcid.patients import groups_of, read
from clinedu.mcid.resampling import Bootstrap, tabulated
from clinedu.tables.design import split_formula

NO_MODEL = "No model"


@dataclass(frozen=True, repr=False, eq=False)
class Models(Result):
    """The bootstrap of each model that has an estimate, and of each arm alone. Each holds its `fit`."""

    bootstraps: dict[str, Bootstrap]
    arms: dict[str, Bootstrap]
    treatment: Any
    notes: tuple[str, ...]

    def _unmodelled(self, level: float) -> pd.DataFrame:
        rows = [(f"MCID, {name}", arm.fit.mcid, *arm.interval(level=level)) for name, arm in self.arms.items()]
        if len(self.arms) == 2:
            first, second = self.arms.values()
            draws = (arm.fit.group_means(arm.solution, None) for arm in (first, second))
            rows.append(("MCID, difference", first.fit.mcid - second.fit.mcid, *first.contrast(*draws, level=level)))
        everyone = self.bootstraps[NO_MODEL].summary(level)
        return pd.concat([everyone[:1], tabulated(rows), everyone[1:]])

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Table 3: each model's coefficients, its MCID overall and by arm, their difference, and its error."""
        blocks = {
            name: self._unmodelled(level) if name == NO_MODEL else boot.summary(level, by=self.treatment)
            for name, boot in self.bootstraps.items()
        }
        return pd.concat(blocks, names=["model", "quantity"])

    def sensitivity(self, resamples: Sequence[int] | None = None, level: float = 0.95) -> pd.DataFrame:
        """Table 4: each interval from the first few resamples. By default, from 40%, 60%, 80% and all of them."""
        total = len(self.bootstraps[NO_MODEL].in_resample)
        columns = {}
        for count in [max(total * k // 5, 20) for k in range(2, 6)] if resamples is None else resamples:
            boots, arms = ({name: b.first(count) for name, b in each.items()} for each in (self.bootstraps, self.arms))
            columns[count] = replace(self, bootstraps=boots, arms=arms).summary(level)[["low", "high"]].stack()
        return pd.DataFrame(columns).rename_axis(index=["model", "quantity", "end"], columns="resamples")

    def _heading(self) -> str:
        return self.bootstraps[NO_MODEL]._heading().replace("Population MCID", "MCIDs")

    def _remarks(self) -> list[str]:
        models = f"Model 1 is linear in {self.treatment}, Model 2 in every covariate, and Model 3 is a Gaussian kernel."
        return [models, *self.bootstraps[NO_MODEL]._remarks(), *self.notes]


def four_models(
    change: Any,
    improved: Any,
    treatment: Any,
    covariates: Any,
    *,
    data: pd.DataFrame | None = None,
    method: str = "centred",
    resamples: int = 1000,
    seed: int | None = 0,
    improved_if: Any = None,
    better: str = "higher",
    missing: Any = None,
    bad_rows: str = "refuse",
    balanced: bool = False,
    step: float | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Models:
    """Fit and bootstrap an MCID that is constant, or depends on the arm, or on every covariate linearly or freely.

    With no model, each arm is fitted and resampled by itself. An arm or a model with no estimate is left out, and
    the result says why. The options are those of `clinedu.mcid.fit` and its `bootstrap`.

    >>> from clinedu.mcid import simulate
    >>> trial = simulate(design="trial")
    >>> models = four_models("change", "improved", "treatment", ["age"], data=trial, resamples=20, progress=False)
    >>> list(models.bootstraps)
    ['No model', 'Model 1', 'Model 2', 'Model 3']
    """
    patients = read(
        change, improved, covariates, data, improved_if, better, missing=missing, bad_rows=bad_rows, treatment=treatment
    )
    if split_formula(covariates, data)[1]:
        raise InputError("The four models are the paper's own, and take names of columns. For a formula, use fit.")
    arm = patients.columns["treatment"]
    groups = groups_of(arm)
    if len(groups) != 2:
        raise InputError(f"Column {arm.name!r} must name two arms, but it has {counted(len(groups), 'value')}.")
    table = pd.concat([arm, patients.table.drop(columns=arm.name, errors="ignore")], axis=1)
    x, yes, everyone = patients.sign * patients.x, patients.y > 0, slice(None)
    jobs: dict[str, tuple[Any, pd.DataFrame | None, str]] = {
        NO_MODEL: (everyone, None, "linear"),
        **{name: (mask, None, "linear") for name, mask in groups.items()},
        "Model 1": (everyone, arm.to_frame(), "linear"),
        "Model 2": (everyone, table, "linear"),
        "Model 3": (everyone, table, "gaussian"),
    }
    found, notes = {}, list(patients.notes)
    options: dict[str, Any] = {"better": better, "balanced": balanced, "seed": seed, "progress": progress}
    streams = np.random.default_rng(seed).integers(2**32, size=len(jobs)).tolist()
    for (name, (who, z, kernel)), stream in zip(jobs.items(), streams, strict=True):
        try:
            fitted = fit(x[who], yes[who], z, kernel, method, step=step, missing=[], **options)
        except InputError as error:
            if name == NO_MODEL or not (isinstance(error, NoEstimateError) or kernel == "gaussian"):
                raise
            notes.append(f"{name} is left out. {error}")
            continue
        step = fitted.step
        found[name] = fitted.bootstrap(resamples, stream, n_jobs=n_jobs, progress=progress)
    arms = {name: found.pop(name) for name in groups if name in found}
    return Models(found, arms, arm.name, tuple(notes))
