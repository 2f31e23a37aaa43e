"""Integrals for a whole batch at once, on nodes that move to where each integrand lies."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit

NODES = 81
_GRID = np.linspace(-4.4, 4.4, NODES)
_STEP = _GRID[1] - _GRID[0]


def mapped(s: np.ndarray, low: Any, high: Any) -> tuple[np.ndarray, np.ndarray]:
    """Points of the real line as points between two ends, either of which may be infinite, and log dx/ds."""
    has_low, has_high = np.isfinite(low), np.isfinite(high)
    if np.all(has_low & has_high):
        x = np.where(s < 0, low + (high - low) * expit(s), high - (high - low) * expit(-s))
        return x, np.log(np.maximum(high - low, 0)) + log_expit(s) + log_expit(-s)
    if not np.any(has_low | has_high):
        return np.sinh(s), np.logaddexp(s, -s) - np.log(2)
    if np.all(has_low & ~has_high):
        return low + np.exp(s), s + 0 * low
    if np.all(has_high & ~has_low):
        return high - np.exp(-s), 0 * high - s
    both = mapped(s, np.where(has_low, low, 0), np.where(has_high, high, 1))
    ways = [both, mapped(s, np.where(has_low, low, 0), np.inf), mapped(s, -np.inf, np.where(has_high, high, 1))]
    kinds, (x, slope) = [has_low & has_high, has_low, has_high], mapped(s, -np.inf, np.inf)
    return np.select(kinds, [way[0] for way in ways], x), np.select(kinds, [way[1] for way in ways], slope)


class Nodes(NamedTuple):
    """Points along the first axis, with the logs of their weights and of the integrand's size there.

    On the real line from which they are `mapped`, they lie round `centre`, spread by `width`.
    """

    x: np.ndarray
    log_weight: np.ndarray
    log_size: np.ndarray
    centre: np.ndarray
    width: np.ndarray


def nodes_for(log_size: Callable[[np.ndarray], Any], low: Any, high: Any, dimensions: int) -> Nodes:
    """Nodes for an integrand whose other axes number `dimensions`.

    Each round centres the nodes on the integrand's mean, and spreads them by its standard deviation.
    """
    grid = _GRID.reshape(-1, *[1] * dimensions)
    centre, width = np.zeros(1), np.ones(1)
    for _ in range(7):
        s = np.clip(centre + width * np.sinh(grid), -300, 300)
        spacing = _STEP * width * np.cosh(grid)
        x, log_slope = mapped(s, low, high)
        log_weight, logs = log_slope + np.log(spacing), log_size(x)
        # At the far ends a formula may overflow, or a node round to the end itself.
        lost = (x <= low) | (x >= high) | ((np.abs(s - centre) > 5 * width) & ~(logs < np.inf))
        logs = np.where(lost, -np.inf, logs)
        mass = np.nan_to_num(np.exp(logs + log_weight - (logs + log_weight).max(axis=0)))
        found = mass.sum(axis=0) > 0
        mass = mass / np.where(found, mass.sum(axis=0), 1)
        mean = (mass * s).sum(axis=0)
        spread = np.sqrt((mass * (np.square(s - mean) + np.square(spacing) / 6)).sum(axis=0))
        if np.all(~found | ((np.abs(mean - centre) < 0.7 * spread) & (spread > 0.6 * width) & (spread < 3 * width))):
            break
        centre, width = np.where(found, mean, centre), np.where(found, np.minimum(spread, 3), width)
    return Nodes(x, log_weight, logs, centre, width)


def log_total(nodes: Nodes, signs: Any = 1.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The log of an integral's size, its sign, and its relative error, judged by the rule on every other node."""
    logs = nodes.log_size + nodes.log_weight
    top = logs.max(axis=0)
    top = np.where(np.isfinite(top), top, 0)
    sizes = np.exp(logs - top)
    terms = np.where(sizes > 0, sizes * signs, sizes)
    whole, size = terms.sum(axis=0), np.maximum(sizes.sum(axis=0), 1e-300)
    error = (np.abs(whole - 2 * terms[::2].sum(axis=0)) + 10 * (sizes[0] + sizes[-1])) / size
    return top + np.log(np.abs(whole)), np.sign(whole), error
