"""The log-likelihood of one data set, as a function of the parameters or of free coordinates for them."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit, logit

from clinedu.checker.trees import tree
from clinedu.checker.trees.names import reindexed
from clinedu.models.fitting.generated import Generated
from clinedu.models.values.climbing import differences
from clinedu.models.values.evidence import Evidence

Derivatives = tuple[np.ndarray, np.ndarray, np.ndarray]


class Surface:
    """Works for any model, by evaluating its likelihood's tree and taking differences. Points are rows."""

    def __init__(self, frame: Evidence) -> None:
        self.frame, self.coordinates = frame, frame.theory.coordinates
        self.names, self.reached = list[str](), list[bool]()
        for limits in self.coordinates.limits:
            name, axes = limits.name, frame.spec.axes(limits.name)
            for place in np.ndindex(self.coordinates.shape(name, frame)):
                members = dict(zip(axes, (k + 1 for k in place), strict=False))
                self.names.append(f"{name}_{place[0] + 1}" if name in frame.spec.shapes else reindexed(name, members))
                self.reached.append(limits.reached)

    def parameters(self, z: np.ndarray) -> np.ndarray:
        """The parameters at some coordinates."""
        return self.coordinates.flat(self.coordinates.values(z.T, self.frame)).T

    def free(self, theta: np.ndarray) -> np.ndarray:
        """The coordinates of some parameters, which are NaN where those are not allowed."""
        return self.coordinates.of(self.coordinates.placed(theta.T, self.frame)).T

    def height(self, theta: np.ndarray) -> np.ndarray:
        """The log-likelihood, which is −∞ where the parameters are not allowed."""
        frame = self.coordinates.placed(theta.T, self.frame)
        allowed = self.coordinates.allows(frame) & ~np.isnan(self.coordinates.of(frame)).any(axis=0)
        return np.where(allowed, self.frame.theory.loglik(frame), -np.inf)

    def in_coordinates(self, z: np.ndarray) -> Derivatives:
        """The log-likelihood with its derivatives in the coordinates."""
        return differences(lambda points, _: self.height(self.parameters(points.T)), z.T, np.zeros(len(z), dtype=int))  # type: ignore[return-value]

    def in_parameters(self, theta: np.ndarray, scale: np.ndarray) -> Derivatives:
        """The same in the parameters, each of which varies on about this `scale`."""
        owners = np.zeros(len(theta), dtype=int)
        value, slope, bend = differences(lambda u, _: self.height(u.T * scale), (theta / scale).T, owners, 5e-3)
        return value, slope / scale, bend / np.outer(scale, scale)


class GeneratedSurface(Surface):
    """For a model with generated code, and bounds that are plain numbers."""

    def __init__(self, frame: Evidence, code: Generated) -> None:
        super().__init__(frame)
        self.function = code.bound_to(frame)
        limits = self.coordinates.limits
        self.low = np.array([max([-np.inf, *(np.max(frame.value(end)) for end in one.lows)]) for one in limits])
        self.high = np.array([min([np.inf, *(np.max(frame.value(end)) for end in one.highs)]) for one in limits])

    @staticmethod
    def suits(frame: Evidence) -> bool:
        """Whether no bound depends on another parameter or on the data."""
        coordinates = frame.theory.coordinates
        ends = tree.add(*(end for limits in coordinates.limits for end in (*limits.lows, *limits.highs)))
        return not coordinates.others and not frame.spec.listed(ends) & {*frame.spec.parameters, *frame.spec.lines}

    @cached_property
    def _kinds(self) -> tuple[Any, ...]:
        has_low, has_high = np.isfinite(self.low), np.isfinite(self.high)
        start = np.where(has_low, self.low, np.where(has_high, self.high, 0))
        return (
            has_low & has_high,
            has_low ^ has_high,
            start,
            np.where(has_low & has_high, self.high - self.low, np.where(has_high, -1, 1)),
        )

    def _mapped(self, z: np.ndarray) -> Derivatives:
        """The parameters, and their first two derivatives in their coordinates."""
        between, beyond, start, width = self._kinds
        share, gap = expit(z), np.exp(np.where(beyond, z, 0))
        slope = np.where(between, share * expit(-z), gap)
        bend = np.where(between, slope * (1 - 2 * share), gap * beyond)
        return start + width * np.where(between, share, np.where(beyond, gap, z)), width * slope, width * bend

    def parameters(self, z: np.ndarray) -> np.ndarray:
        return self._mapped(z)[0]

    def free(self, theta: np.ndarray) -> np.ndarray:
        between, beyond, start, width = self._kinds
        share = (theta - start) / width
        return np.where(between, logit(share), np.where(beyond, np.log(share), share))

    def height(self, theta: np.ndarray) -> np.ndarray:
        return self.in_parameters(theta, theta)[0]

    def in_coordinates(self, z: np.ndarray) -> Derivatives:
        theta, slope, bend = self._mapped(z)
        value, gradient, hessian = self.function(theta)
        hessian = hessian * slope[:, :, None] * slope[:, None, :] + (gradient * bend)[:, None] * np.eye(z.shape[1])
        return value, gradient * slope, hessian

    def in_parameters(self, theta: np.ndarray, scale: np.ndarray) -> Derivatives:
        value, gradient, hessian = self.function(theta)
        return np.where(((theta >= self.low) & (theta <= self.high)).all(axis=1), value, -np.inf), gradient, hessian
