"""The MCID of a logistic model: where its fitted chance of improving is a given value."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, ndtri

from clinedu.errors import NoEstimateError
from clinedu.inference.newton import maximise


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
        half = float(ndtri((1 + level) / 2) * np.sqrt(gradient @ self.covariance @ gradient))
        return c - half, c + half
