"""The spread of the change score among patients with the same covariates, which sets the width of the ramp."""

import numpy as np


def _regression(design: np.ndarray, plain: int, x: np.ndarray) -> np.ndarray:
    """Least squares. Columns after the `plain` ones have a ridge, chosen by generalised cross-validation."""
    fixed, rest = design[:, :plain], design[:, plain:]
    explained = np.linalg.lstsq(fixed, np.c_[x, rest])[0]
    left = np.c_[x, rest] - fixed @ explained
    sizes, directions = np.linalg.eigh(left[:, 1:].T @ left[:, 1:])
    scores = directions.T @ (left[:, 1:].T @ left[:, 0])
    ridges = len(x) * 10.0 ** -np.arange(0, 6.5, 0.5)[:, None]
    tried = scores / (sizes + ridges) @ directions.T
    freedom = len(x) - plain - 1.4 * (sizes / (sizes + ridges)).sum(axis=1)  # 1.4 guards against interpolating
    squares = ((left[:, 0] - tried @ left[:, 1:].T) ** 2).sum(axis=1)
    best = tried[np.argmin(squares / np.maximum(freedom, 1e-6) ** 2)]
    return np.r_[explained[:, 0] - explained[:, 1:] @ best, best]


def _usual(residual: np.ndarray) -> np.ndarray:
    """Which residuals lie within five standard deviations, as judged by the nearest nine tenths of them."""
    size = np.abs(residual - np.median(residual))
    limit = 3 * np.quantile(size, 0.9, method="lower")
    return size <= (limit if limit > 1e-9 * size.mean() else np.inf)


def trend(design: np.ndarray, plain: int, x: np.ndarray) -> tuple[np.ndarray, float]:
    """The coefficients of x on the design, and the residual standard deviation, both without the wild scores."""
    kept = _usual(x)
    for _ in range(3):
        coefficients = _regression(design[kept], plain, x[kept])
        residual = x - design @ coefficients
        before, kept = kept, _usual(residual)
        if (kept == before).all():
            break
    return coefficients, float(residual[kept].std())
