"""Ratings in the one form that the numerical code uses: distinct patterns, each with a weight."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd


def distinct(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of a table of counts, in a fixed order, and the place of each row among them."""
    base = int(table.max()) + 2
    width = max(1, int(40 / np.log2(base)))  # leaves 23 bits of the key for the place so far
    place = np.zeros(len(table), dtype=np.int64)
    for first in range(0, table.shape[1], width):
        block = table[:, first : first + width]
        key = (place << 40) + block @ base ** np.arange(block.shape[1], dtype=np.int64)
        keys, place = np.unique(key, return_inverse=True)
    example = np.empty(len(keys), dtype=np.int64)
    example[place] = np.arange(len(table))
    return table[example], place


def collapse(counts: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge patients with equal ``counts[patient, rater, grade]``: the patterns, their weights, and whose is which."""
    patterns, place = distinct(counts.reshape(len(counts), -1))
    return patterns.reshape(-1, *counts.shape[1:]), np.bincount(place, weights).astype(float), place


def pair_agreements(patterns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each two raters, how many pairs of their readings of one patient agree, and how many there are."""
    by_grade = patterns.transpose(2, 1, 0).astype(float, order="C")
    readings = by_grade.sum(axis=0)
    return np.sum([(given * weights) @ given.T for given in by_grade], axis=0), (readings * weights) @ readings.T


@dataclass(frozen=True, eq=False)
class Ratings:
    """A table of ratings, read and collapsed.

    Attributes
    ----------
    patterns
        ``patterns[pattern, rater, grade]`` is how often that rater gave that grade: 0 or 1, unless
        readings were repeated.
    weights
        The number of patients with each pattern.
    place, counts
        The pattern of each entry of `patients`, and how many patients that entry stands for.
    """

    patterns: np.ndarray
    weights: np.ndarray
    place: np.ndarray
    counts: np.ndarray | float
    patients: pd.Index
    raters: pd.Index
    grades: tuple[Any, ...]
    notes: tuple[str, ...]

    @property
    def size(self) -> int:
        """The number of patients."""
        return round(self.weights.sum())

    @cached_property
    def totals(self) -> np.ndarray:
        """How often each rater gave each grade."""
        return np.einsum("p,pkj->kj", self.weights, self.patterns)

    @cached_property
    def used(self) -> np.ndarray:
        """The positions of the grades that somebody gave."""
        return np.flatnonzero(self.totals.any(axis=0))

    @cached_property
    def readings(self) -> np.ndarray:
        """How often each rater read a patient of each pattern."""
        return np.einsum("pkj->pk", self.patterns)
