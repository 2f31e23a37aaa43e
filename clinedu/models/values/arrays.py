"""Vectors and matrices, each with a value for every member of a batch."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable
from clinedu.inference.normal import LOG_ROOT_TWO_PI
from clinedu.models.specification import Unsupported


@dataclass(frozen=True)
class Array:
    """`data` has the axes of a number, and then rows and columns. An identity is `sizeless` until it meets another."""

    data: np.ndarray
    sizeless: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        """Its rows and columns."""
        return self.data.shape[-2:]

    def sized(self, rows: int) -> np.ndarray:
        """Its entries, which for an identity are those of this size."""
        return self.data * np.eye(rows) if self.sizeless else self.data


IDENTITY = Array(np.ones((1, 1, 1)), sizeless=True)


def _made(data: np.ndarray) -> Any:
    """A product with one entry is a number."""
    return data[..., 0, 0] if data.shape[-2:] == (1, 1) else Array(data)


def _misfit(what: str, *arrays: Array) -> Unreadable:
    shapes = " and ".join(f"{rows} by {columns}" for rows, columns in (array.shape for array in arrays))
    return Unreadable(f"The shapes do not fit: this {what} arrays that are, for example, {shapes}.", cause="shape")


def _lifted(number: Any) -> np.ndarray:
    return np.asarray(number, dtype=float)[..., None, None]


def times(left: Any, right: Any) -> Any:
    """A product of two numbers or arrays."""
    if not isinstance(left, Array):
        return Array(_lifted(left) * right.data, right.sizeless) if isinstance(right, Array) else left * right
    if not isinstance(right, Array):
        return times(right, left)
    if left.sizeless or right.sizeless:
        return Array(left.data * right.data, left.sizeless and right.sizeless)
    if left.shape[1] != right.shape[0]:
        raise _misfit("multiplies", left, right)
    return _made(left.data @ right.data)


def plus(left: Any, right: Any) -> Any:
    """A sum of two numbers or arrays. A number is added to each entry of a vector."""
    if not isinstance(left, Array):
        return plus(right, left) if isinstance(right, Array) else left + right
    if not isinstance(right, Array):
        if (left.sizeless or left.shape[1] > 1) and np.any(right != 0):
            raise Unreadable("This adds a number to a matrix. For the identity, write I.", cause="shape")
        return Array(left.data + _lifted(right), left.sizeless)
    if left.sizeless and right.sizeless:
        return Array(left.data + right.data, sizeless=True)
    first, second = left.sized(right.shape[0]), right.sized(left.shape[0])
    if first.shape[-2:] != second.shape[-2:]:
        raise _misfit("adds", Array(first), Array(second))
    return Array(first + second)


def _square(array: Array) -> tuple[np.ndarray, np.ndarray]:
    """Its entries, with any that is singular or not finite made harmless, and which are not."""
    if array.shape[0] != array.shape[1]:
        raise _misfit("inverts or takes a power of", array)
    usable = np.isfinite(array.data).all(axis=(-2, -1), keepdims=True)
    data = np.where(usable, array.data, np.eye(array.shape[0]))
    usable &= (np.linalg.cond(data) < 1e8)[..., None, None]
    return np.where(usable, data, np.eye(array.shape[0])), usable


def raised(array: Array, exponent: Any) -> Array:
    """A whole power of a square matrix, or any power of a symmetric one."""
    if isinstance(exponent, Array) or np.size(exponent) > 1:
        raise Unsupported("a matrix can be raised only to a fixed power")
    p = float(np.ravel(exponent)[0])
    if array.sizeless:
        return Array(array.data**p, sizeless=True)
    data, usable = _square(array)
    if p.is_integer() and p >= 0:
        return Array(np.linalg.matrix_power(array.data, int(p)))
    if p.is_integer():
        return Array(np.where(usable, np.linalg.matrix_power(data, int(p)), np.nan))
    values, axes = np.linalg.eigh(data)
    usable &= np.isclose(data, data.mT).all(axis=(-2, -1), keepdims=True)
    return Array(np.where(usable, (axes * values[..., None, :] ** p) @ axes.mT, np.nan))


def assembled(rows: list[list[Any]]) -> Any:
    """A matrix from its entries."""
    if any(isinstance(entry, Array) for row in rows for entry in row):
        raise Unsupported("it has a matrix made of blocks")
    entries = np.broadcast_arrays(*(np.atleast_1d(entry) for row in rows for entry in row))
    return _made(np.stack(entries, axis=-1).reshape(*entries[0].shape, len(rows), len(rows[0])))


def covariance(variance: Any, rows: int) -> np.ndarray:
    """The variance of a vector as a matrix, where it may have been given as a number or an identity."""
    matrix = (variance if isinstance(variance, Array) else times(variance, IDENTITY)).sized(rows)
    if matrix.shape[-2:] != (rows, rows):
        raise Unreadable(f"The variance of a vector of length {rows} must be {rows} by {rows}.", cause="shape")
    return matrix


def log_normal_density(at: Array, mean: Any, *factors: Any) -> np.ndarray:
    """The log density of the normal law whose variance is a product. Its numbers are kept out of the algebra."""
    rows, residual = at.shape[0], plus(at, times(-1.0, mean)).data[..., 0]
    scale = total("mul", [1.0, *(factor for factor in factors if not isinstance(factor, Array))])
    variance = total("mul", [IDENTITY, *(factor for factor in factors if isinstance(factor, Array))])
    matrix, usable = _square(Array(covariance(variance, rows)))
    values, axes = np.linalg.eigh(matrix)
    turned = residual @ axes[0] if len(axes) == 1 else np.einsum("...r,...rs->...s", residual, axes)
    logged = np.log(values).sum(axis=-1) + rows * np.log(scale) + (np.square(turned) / values).sum(axis=-1) / scale
    return np.where(usable[..., 0, 0], -logged / 2 - rows * LOG_ROOT_TWO_PI, np.nan)


def applied(name: str, args: list[Any]) -> Any:
    """A function of arrays."""
    first = args[0]
    if name in ("eye", "ones"):
        rows = int(np.ravel(first)[0])
        return Array((np.eye(rows) if name == "eye" else np.ones((rows, 1)))[None])
    if name == "multinormal":
        return np.exp(log_normal_density(*args))
    if not isinstance(first, Array):
        if name in ("entry", "diag", "rank"):
            raise Unreadable(f"A vector or matrix is wanted for {name}.", cause="shape")
        return np.abs(first) if name == "norm" else 1 / first if name == "inv" else first
    if name in ("transpose", "prime"):
        return Array(first.data.mT, first.sizeless)
    if name in ("inv", "sqrt"):
        return raised(first, -1 if name == "inv" else 0.5)
    if first.sizeless:
        raise Unreadable("Give the size of the identity here, as in I_n.", cause="shape")
    if name == "entry":
        return _entry(first, *args[1:])
    if name == "norm" or (name == "abs" and first.shape[1] == 1):
        return np.sqrt(np.square(first.data).sum(axis=(-2, -1)))
    if name == "rank":
        return np.linalg.matrix_rank(np.nan_to_num(first.data), tol=1e-8).astype(float)
    if name == "diag" and first.shape[1] == 1:
        return Array(first.data * np.eye(first.shape[0]))
    if name in ("tr", "det", "abs") and first.shape[0] == first.shape[1]:
        return np.trace(first.data, axis1=-2, axis2=-1) if name == "tr" else np.linalg.det(first.data)
    raise Unsupported(f"it takes {name} of an array, which has no one meaning")


def _entry(array: Array, row: Any, column: Any = 1) -> np.ndarray:
    rows, columns = (np.arange(1, size + 1) for size in array.shape)
    chosen = (_lifted(row) == rows[:, None]) & (_lifted(column) == columns)
    return np.where(chosen.any(axis=(-2, -1)), (array.data * chosen).sum(axis=(-2, -1)), np.nan)


def total(op: str, args: list[Any]) -> Any:
    """An "add" or a "mul" of numbers and arrays."""
    return reduce(plus if op == "add" else times, args)
