"""The MCID of a logistic model: where its fitted chance of improving is a given value."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from clinedu.errors import NoEstimateError
from clinedu.inference.fits import wald
from clinedu.inference.newton import maximise
from clinedu.mcid.interior import combine, totals


class Logistic(NamedTuple):
    """The intercept, the slope of the change and those of any covariates, with their covariance."""

    coef: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, y: np.ndarray) -> "Logistic":
        """Maximum likelihood. The first of `columns` is the change, and `y` is 1 or -1."""
        centre, spread = columns.mean(axis=0), columns.std(axis=0)
        signed = y[:, None] * np.c_[np.ones(len(y)), (columns - centre) / spread]

        def loglik(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            margins = points @ signed.T
            miss = expit(-margins)
            return log_expit(margins).sum(axis=1), miss @ signed, -(signed.T * (miss * (1 - miss))[:, None]) @ signed

        found = maximise(loglik, np.zeros((1, signed.shape[1])))
        if not found.converged[0] or (signed @ found.x[0]).min() > -1e-6:
            raise NoEstimateError("The logistic model has no finite fit, because the two groups do not overlap.")
        back = np.diag(np.r_[1, 1 / spread])
        back[0, 1:] = -centre / spread
        return cls(back @ found.x[0], back @ np.linalg.solve(-found.hessian[0], back.T))

    def threshold(self, z: np.ndarray | tuple[()] = (), log_odds: float = 0.0) -> float:
        """The change at which a patient with covariates `z` has these log odds of improving."""
        return float((log_odds - self.coef[0] - self.coef[2:] @ np.asarray(z)) / self.coef[1])

    def interval(self, z: np.ndarray | tuple[()] = (), level: float = 0.95) -> tuple[float, float]:
        """The delta method's interval for the change at which the chance is 1/2."""
        c = self.threshold(z)
        gradient = np.r_[1, c, z] / self.coef[1]
        return wald(c, float(np.sqrt(gradient @ self.covariance @ gradient)), level)


def even_odds(a: np.ndarray, x: np.ndarray, y: np.ndarray, w: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """A start for the DC algorithm: each member's logistic threshold, in the columns of ``a[member, :, patient]``.

    A start need not be exact. A few Newton steps and a slight ridge keep it finite where the groups do not overlap.
    """
    signed = np.concatenate([x.clip(-10, 10)[:, None], -a], axis=1) * y[:, None]  # a wild score would swamp the rest
    ridge, coef = np.r_[0, ridge] + 1e-6, np.zeros(signed.shape[:2])
    for _ in range(5):
        miss = expit(-combine(coef, signed))
        information = (signed * (w * miss * (1 - miss))[:, None]) @ signed.swapaxes(1, 2) + np.diag(ridge)
        coef += np.linalg.solve(information, (totals(signed, w * miss) - ridge * coef)[..., None])[..., 0]
    return coef[:, 1:] / np.maximum(coef[:, :1], 1e-2)
