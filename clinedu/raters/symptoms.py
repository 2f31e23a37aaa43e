"""The same raters on several symptoms, as in Section 4 of the paper."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from clinedu.errors import InputError, counted, listing
from clinedu.inference.fits import Fit
from clinedu.raters.fitting import fit
from clinedu.raters.reading import groups
from clinedu.raters.resampling import Bootstrap, resample_together
from clinedu.raters.result import RatersFit
from clinedu.tables.columns import blank, named

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class SymptomsFit(Fit):
    """A separate fit for each symptom. ``result[symptom]`` is that fit."""

    fits: Mapping[Any, RatersFit]

    def __getitem__(self, symptom: Any) -> RatersFit:
        return self.fits[symptom]

    def accuracy(self, ties: str = "split") -> pd.DataFrame:
        """V, with a row for each symptom and a column for each rater."""
        table = pd.concat({name: each.accuracy(ties) for name, each in self.fits.items()}, axis=1, sort=False)
        return table.T.rename_axis("symptom")

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return self.bootstrap()

    def interval(self, level: float = 0.95) -> tuple[pd.Series, pd.Series]:
        """The ends of the interval for each rater's mean V, from the default `bootstrap`."""
        return self._bootstrap.interval(level)

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """Each rater's mean V, with its interval."""
        return self._bootstrap.summary(level)

    def spread(self, ties: str = "split") -> pd.DataFrame:
        """The mean, spread and range of each rater's V over the symptoms."""
        table = self.accuracy(ties).agg(["count", "mean", "std", "min", "max"]).T.astype({"count": int})
        return table.set_axis(["symptoms", "mean V", "SD", "lowest", "highest"], axis=1)

    def bootstrap(
        self,
        resamples: int = 1000,
        seed: int | None = 0,
        *,
        ties: str = "split",
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Intervals for each rater's mean V. A patient is resampled with all their symptoms, which may be related."""
        table, fits = self.accuracy(ties), list(self.fits.values())
        if not all(each.raters.equals(fits[0].raters) for each in fits):
            raise InputError("To compare mean accuracies, every symptom needs the same raters in the same order.")
        if len(fits) > 1 and not all(f.data.patients.is_unique and len(f.data.patients) == f.data.size for f in fits):
            raise InputError("To match patients across symptoms, each needs a row and a label of their own.")
        refitters = [each.refitter for each in fits]
        values = resample_together(refitters, resamples, ties, seed=seed, n_jobs=n_jobs, progress=progress)
        return Bootstrap(table.mean(skipna=False), values, ties)

    def plot_accuracy(self, ax: "Axes | None" = None, *, ties: str = "split") -> "Axes":
        """Each rater's V, symptom by symptom."""
        from clinedu.raters import plots

        return plots.by_symptom(self.accuracy(ties), ax)

    def _shown(self) -> pd.DataFrame:
        return self.spread()

    def _heading(self) -> str:
        return f"Overall accuracy on {counted(len(self.fits), 'symptom')}"

    def _remarks(self) -> list[str]:
        sizes = sorted({len(each.prevalence) for each in self.fits.values()})
        unlike = f"The symptoms have {listing(sizes)} classes, and V is harder to earn with more of them."
        notes = [f"{name}: {note}" for name, each in self.fits.items() for note in each.data.notes]
        return [unlike, *notes] if len(sizes) > 1 else notes


def fit_symptoms(ratings: Any, *, symptom: Any = None, **options: Any) -> SymptomsFit:
    """Fit each of several symptoms, with the `options` of `clinedu.raters.fit`.

    `ratings` maps each symptom to its table, or is one table, wide or long, whose column `symptom` says
    which symptom a row is about.

    >>> from clinedu.raters import simulate
    >>> fit_symptoms({"chills": simulate(60, seed=1), "pain": simulate(60, seed=2)}, starts=1).accuracy().shape
    (2, 5)
    """
    if isinstance(ratings, pd.DataFrame) and symptom is not None:
        table = ratings[~ratings.apply(blank).all(axis=1).to_numpy()]
        column = named(table, symptom)
        code, names = groups(column)
        ratings = {name: table[code == k].drop(columns=column.name) for k, name in enumerate(names)}
    elif not isinstance(ratings, Mapping):
        raise InputError("Give a mapping from each symptom to its table, or one table and its column symptom=.")
    if not ratings:
        raise InputError("There are no symptoms in the data.")
    fits = {}
    for name, table in ratings.items():
        try:
            fits[name] = fit(table, **options)
        except InputError as error:
            raise type(error)(f"Symptom {name!r}: {error}") from None
    return SymptomsFit(fits)
