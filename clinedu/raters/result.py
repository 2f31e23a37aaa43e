"""A fitted latent class model, and what can be read from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from clinedu.errors import InputError, counted, listing, require_choice, require_level
from clinedu.inference.bootstrap import percentiles
from clinedu.inference.fits import Fit
from clinedu.raters.accuracy import call_rates, classification_profile, overall_accuracy
from clinedu.raters.agreement import Agreement, check_agreement
from clinedu.raters.engine import Batch, unpack
from clinedu.raters.posterior import posterior_draws
from clinedu.raters.ratings import Ratings
from clinedu.raters.resampling import Bootstrap, Refitter, described
from clinedu.raters.search import SAME, Search
from clinedu.tables.grades import spelt

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _plots() -> Any:
    from clinedu.raters import plots

    return plots


def _spanning(estimate: pd.Series, resampled: np.ndarray, drawn: np.ndarray, level: float) -> pd.DataFrame:
    """The summary of one class's figures, with intervals that span the bootstrap's and the posterior's.

    Weak raters' noise can pass for a rare class, and does so again in each resample. The posterior also visits the
    fits in which that class is all but empty.
    """
    table, (low, high) = described(estimate, resampled, level), percentiles(drawn, level)
    return table.assign(low=np.minimum(table["low"], low), high=np.maximum(table["high"], high).clip(upper=1))


@dataclass(frozen=True, repr=False, eq=False)
class RatersFit(Fit):
    """The result of `clinedu.raters.fit`. Classes are in order of their expected grade.

    Attributes
    ----------
    confusion
        ``confusion[rater, class, grade]``. A row is NaN if that rater saw nobody of that class.
    posterior
        ``posterior[patient, class]``, for the rows that `data.patients` names.
    prior
        The ordinal prior's pseudo-patients a row, or 0 for maximum likelihood.
    """

    prevalence: np.ndarray
    confusion: np.ndarray
    posterior: np.ndarray
    loglik: float
    prior: float
    data: Ratings
    _search: Search

    @classmethod
    def of(cls, data: Ratings, found: Search, prior: float) -> Self:
        """The result at the best point of a search."""
        batch = Batch.of(data.patterns, data.weights, len(found.point), prior)
        loglik, posterior = batch.expect(found.point[None])
        confusion = unpack(found.point, batch.grades)[1].copy()
        if not prior:
            seen = unpack((posterior[0] * data.weights) @ batch.x, batch.grades)[1].sum(axis=-1)
            confusion[seen < 1e-3] = np.nan
        confusion[confusion < 1e-15] = 0
        prevalence = unpack(found.point, batch.grades)[0].copy()
        return cls(prevalence, confusion, posterior[0].T[data.place], float(loglik[0]), prior, data, found)

    @property
    def raters(self) -> pd.Index:
        """The raters' names."""
        return self.data.raters.rename("rater")

    @property
    def grades(self) -> pd.Index:
        """The scale, lowest first."""
        return pd.Index(self.data.grades, name="grade")

    @property
    def classes(self) -> pd.Index:
        """The classes' names: the grades in use if there are as many, and otherwise 0, 1, ..."""
        count = len(self.prevalence)
        return pd.Index(self.grades[self.data.used] if count == len(self.data.used) else range(count), name="class")

    @property
    def history(self) -> np.ndarray:
        """The winning start's log-likelihood (plus log prior, if any) at each cycle of accelerated EM."""
        return self._search.history

    @property
    def start_logliks(self) -> np.ndarray:
        """Where each start ended, the vote start first. NaN marks one that failed or was screened out."""
        return self._search.reached

    @property
    def starts_at_best(self) -> int:
        """How many starts reached the best maximum."""
        return int((self.start_logliks > self.history[-1] - SAME).sum())

    @property
    def n_parameters(self) -> int:
        """The number of free parameters. As in poLCA, only the grades that a rater used are counted."""
        return len(self.prevalence) * (int((self.data.totals > 0).sum()) - len(self.data.raters) + 1) - 1

    @property
    def aic(self) -> float:
        """Akaike's criterion. Lower is better."""
        return 2 * self.n_parameters - 2 * self.loglik

    @property
    def bic(self) -> float:
        """The Bayesian information criterion. Lower is better."""
        return float(np.log(self.data.size) * self.n_parameters - 2 * self.loglik)

    def accuracy(self, ties: str = "split") -> pd.Series:
        """Each rater's overall accuracy V. See `clinedu.raters.overall_accuracy`."""
        return pd.Series(overall_accuracy(self.confusion, ties), index=self.raters, name="V")

    def _stacked(self, values: np.ndarray, columns: pd.Index) -> pd.DataFrame:
        index = pd.MultiIndex.from_product([self.raters, self.classes])
        return pd.DataFrame(values.reshape(len(index), -1), index=index, columns=columns)

    def confusion_table(self) -> pd.DataFrame:
        """`confusion`, with a row for each rater and class."""
        return self._stacked(self.confusion, self.grades)

    def posterior_table(self) -> pd.DataFrame:
        """`posterior`, with the patients and classes named."""
        return pd.DataFrame(self.posterior, index=self.data.patients, columns=self.classes)

    def _positions(self, cuts: Any) -> list[int] | None:
        if cuts is None:
            return self.data.used[1:].tolist() if len(self.data.used) == len(self.prevalence) else None
        position = {spelt(grade): j for j, grade in enumerate([*self.data.grades, None])}
        cuts = list(cuts) if np.ndim(cuts) else [cuts]
        found = [position.get(spelt(cut), -1) for cut in cuts]
        if -1 in found or found != sorted(found) or len(found) != len(self.prevalence) - 1:
            raise InputError(
                f"cuts must be {len(self.prevalence) - 1} of the grades {listing(self.data.grades, 30)}, in order: "
                f"the lowest grade of each call after the first. Got {cuts!r}."
            )
        return found

    def calls(self, cuts: Any = None) -> np.ndarray:
        """`rates` as an array, ``[rater, class, call]``."""
        return self._calls(self.confusion, cuts)

    def _calls(self, confusion: np.ndarray, cuts: Any) -> np.ndarray:
        if not isinstance(cuts, Mapping):
            return call_rates(confusion, self._positions(cuts))
        if set(cuts) != set(self.raters):
            raise InputError(f"cuts must name each of the raters {listing(self.raters, 20)}; got {listing(cuts, 20)}.")
        pairs = zip(self.raters, np.moveaxis(confusion, -3, 0), strict=True)
        return np.stack([call_rates(table, self._positions(cuts[name])) for name, table in pairs], axis=-3)

    def rates(self, cuts: Any = None) -> pd.DataFrame:
        """The chance of each call for each rater and class: a TPR where they match, and otherwise an FPR.

        `cuts` lists the lowest grade of each call after the first (None for a call never made), or maps
        each rater to such a list. It can be left out where there is a class for each grade.
        """
        return self._stacked(self.calls(cuts), self.classes.rename("call"))

    def profile(self, cuts: Any = None, *, weights: str = "equal") -> pd.DataFrame:
        """The chance that a call is so many classes too high, with classes weighted "equal" or by "prevalence"."""
        require_choice("weights", weights, ("equal", "prevalence"))
        values = classification_profile(self.calls(cuts), weights=None if weights == "equal" else self.prevalence)
        errors = pd.RangeIndex(1 - len(self.prevalence), len(self.prevalence), name="call less class")
        return pd.DataFrame(values, index=self.raters, columns=errors)

    @property
    def refitter(self) -> Refitter:
        """What the bootstrap needs in order to fit a resample."""
        # Noise buys about half a unit of log-likelihood a parameter. A vote start further behind has failed.
        failed = not self.history[-1] - self.start_logliks[0] < self.n_parameters / 2
        return Refitter(self.data, self._search.point, self.prior, failed)

    def bootstrap(
        self,
        resamples: int = 1000,
        seed: int | None = 0,
        *,
        ties: str = "split",
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Resample patients and refit, for intervals for V and for differences between raters."""
        estimate = self.accuracy(ties)
        prevalence, confusion = self.refitter.resample(resamples, seed=seed, n_jobs=n_jobs, progress=progress)
        return Bootstrap(estimate, overall_accuracy(confusion, ties), ties, prevalence, confusion)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return self.bootstrap()

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The ends of each rater's interval for V, from the default `bootstrap`, which is run once and kept."""
        require_level(level)
        return self._bootstrap.interval(level)

    def agreement(
        self, simulations: int = 200, seed: int | None = 0, *, n_jobs: int | None = None, progress: bool = True
    ) -> Agreement:
        """Check conditional independence: how often each two raters agree, against what the model expects."""
        return check_agreement(self.data, self._search.point, simulations, seed=seed, n_jobs=n_jobs, progress=progress)

    @property
    def _rate_names(self) -> list[str]:
        return ["specificity", "sensitivity"] if len(self.classes) == 2 else [f"TPR {name}" for name in self.classes]

    def summary(self, level: float = 0.95, *, cuts: Any = None, bootstrap: Bootstrap | None = None) -> pd.DataFrame:
        """V and the true-positive rates by rater, then the prevalences by class, each with its interval.

        With two classes the rates are called specificity and sensitivity. Unless there is a class for each grade,
        they need `cuts`, as in `rates`. The intervals come from the default `bootstrap`, or from the one given.
        """
        require_level(level)
        boot = self._bootstrap if bootstrap is None else bootstrap
        if boot.prevalence is None or boot.confusion is None or not boot.estimate.equals(self.accuracy(boot.ties)):
            raise InputError("bootstrap must be what this fit's own bootstrap() returned.")
        prevalence, confusion = posterior_draws(self.data, self._search.point, len(boot.values))
        blocks = {"V": boot.summary(level)}
        if cuts is not None or len(self.prevalence) == len(self.data.used):
            rates, resampled, drawn = (self._calls(each, cuts) for each in (self.confusion, boot.confusion, confusion))
            for d, name in enumerate(self._rate_names):
                estimate = pd.Series(rates[:, d, d], self.raters)
                blocks[name] = _spanning(estimate, resampled[..., d, d], drawn[..., d, d], level)
        shares = _spanning(pd.Series(self.prevalence, self.classes), boot.prevalence, prevalence, level)
        half = 0.5 / self.data.size  # a class holds a whole number of patients, so each end gains half of one
        blocks["prevalence"] = shares.assign(low=shares["low"] - half, high=shares["high"] + half).clip(0, 1)
        return pd.concat(blocks, names=["quantity", "of"])

    def _shown(self) -> pd.DataFrame:
        table = pd.DataFrame({"ratings": self.data.totals.sum(axis=1).astype(int), "V": self.accuracy().round(4)})
        if len(self.prevalence) == len(self.data.used):
            table[self._rate_names] = self.calls().diagonal(axis1=1, axis2=2).round(4)
        return table

    def plot_accuracy(self, ax: "Axes | None" = None, *, cuts: Any = None) -> "Axes":
        """The arachnoid graph of true-positive rates. `ax` must be polar."""
        return _plots().accuracy_arachnoid(self.calls(cuts), ax, raters=self.raters, classes=self.classes)

    def plot_inaccuracy(self, ax: "Axes | None" = None, *, cuts: Any = None) -> "Axes":
        """The arachnoid graph of false-positive rates. `ax` must be polar."""
        return _plots().inaccuracy_arachnoid(self.calls(cuts), ax, raters=self.raters, classes=self.classes)

    def plot_profile(self, ax: "Axes | None" = None, *, cuts: Any = None, weights: str = "equal") -> "Axes":
        """The classification profile."""
        return _plots().profile(self.profile(cuts, weights=weights), ax, raters=self.raters)

    def plot_confusion(self, ax: "Axes | None" = None) -> "Axes":
        """A heat map of each rater's confusion table."""
        return _plots().heat_maps(self.confusion, ax, raters=self.raters, classes=self.classes, grades=self.grades)

    def plot_roc(self, ax: "Axes | None" = None, *, rater: Any = None) -> "Axes":
        """ROC curves for two classes. For three, the surface of one `rater` (by default the first) on 3-D axes."""
        if rater is not None:
            require_choice("rater", rater, self.raters)
        chosen = np.arange(len(self.raters)) if rater is None else self.raters.get_indexer([rater])
        if len(self.prevalence) == 2:
            return _plots().roc_curves(self.confusion[chosen], ax, raters=self.raters[chosen])
        return _plots().surface(self.confusion[chosen[0]], ax, rater=self.raters[chosen[0]], classes=self.classes)

    def _heading(self) -> str:
        return (
            f"Raters without a gold standard: {counted(self.data.size, 'patient')}, "
            f"{counted(len(self.raters), 'rater')}, {len(self.grades)} grades, {len(self.prevalence)} classes"
        )

    def _remarks(self) -> list[str]:
        shares = ", ".join(f"{name}: {share:.3f}" for name, share in zip(self.classes, self.prevalence, strict=True))
        starts, failed = len(self.start_logliks), self._search.failed
        remarks = [
            f"Prevalence of class {shares}. summary() adds intervals.",
            f"Log-likelihood {self.loglik:.2f}, AIC {self.aic:.1f}, BIC {self.bic:.1f}"
            + (f", at the estimate under an ordinal prior of mass {self.prior:g}." if self.prior else "."),
            f"{self.starts_at_best:,} of {counted(starts, 'start')} reached this maximum."
            + (f" {failed:,} did not converge." if failed else "")
            + (" More starts may find a higher one." if self.starts_at_best < 3 <= starts else ""),
        ]
        if len(self.data.used) < len(self.grades):
            remarks.append(f"Nobody used grade {listing(self.grades.delete(self.data.used))}.")
        if (unknown := np.isnan(self.confusion).any(axis=(1, 2))).any():
            remarks.append(f"V has no estimate for {listing(self.raters[unknown])}, who saw nobody of some class.")
        return [*remarks, *self.data.notes]
