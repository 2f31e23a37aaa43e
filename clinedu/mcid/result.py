"""A fitted MCID, with its bootstrap and its figures."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from clinedu.mcid.resampling import Bootstrap, resample
from clinedu.mcid.rule import Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class MCIDFit(Rule):
    """The result of `clinedu.mcid.fit`: a threshold for the change score. A patient who reaches it is called improved.

    Attributes
    ----------
    history
        The penalised ramp loss at the start and after each DC iteration. A scan has one value.
    tuning
        The held-out loss at each penalty, if it was cross-validated.
    """

    def bootstrap(
        self,
        resamples: int = 1000,
        seed: int | None = 0,
        *,
        size: int | None = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Refit resamples of `size` patients, keeping the units, ramp, penalty and bandwidth. Lesson 18 tests it.

        The default size is n, or round(n^0.9) for the paper's method.
        """
        return resample(self, resamples, seed, size=size, n_jobs=n_jobs, progress=progress)

    def plot_errors(self, ax: "Axes | None" = None) -> "Axes":
        """The classification error against the cut-off. With covariates, against a shift of every threshold."""
        from clinedu.mcid import plots

        return plots.errors(self, ax)

    def plot_threshold(self, ax: "Axes | None" = None, *, along: Any = None) -> "Axes":
        """The patients and the threshold against one covariate, with the others held at typical values."""
        from clinedu.mcid import plots

        return plots.threshold(self, ax, along=along)
