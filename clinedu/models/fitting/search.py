"""The maximum of a model's likelihood, and what is odd about it."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clinedu.checker.trees.printing import plain_name
from clinedu.errors import InputError, NoEstimateError
from clinedu.inference.newton import Ascent, maximise
from clinedu.models.fitting.generated import Generated
from clinedu.models.fitting.result import ModelFit
from clinedu.models.fitting.surface import GeneratedSurface, Surface
from clinedu.models.values.arrays import Array
from clinedu.models.values.climbing import differences
from clinedu.models.values.evidence import Evidence

MOST_PARAMETERS = 40
_SUBSAMPLE = 1000
_CANDIDATES = 24


class _Top(NamedTuple):
    """A place where the climb ended. `edge` marks the coordinates that went a long way and no longer matter."""

    z: np.ndarray
    height: float
    hessian: np.ndarray
    edge: np.ndarray
    is_peak: bool


def fitted(frame: Evidence, code: Generated | None, seed: int) -> ModelFit:
    """Climb from several starts on a subsample, and then from each distinct summit on all the data."""
    spec = frame.spec

    def surface_of(data: Evidence) -> Surface:
        return GeneratedSurface(data, code) if code and GeneratedSurface.suits(data) else Surface(data)

    surface, rng = surface_of(frame), np.random.default_rng(seed)
    if len(surface.names) > MOST_PARAMETERS:
        raise InputError(f"A fit may have up to {MOST_PARAMETERS} parameters; this has {len(surface.names)}.")
    few = _subsample(frame, rng)
    small = surface if few is frame else surface_of(few)
    is_mixed = any(len(group.cases) > 1 for block in frame.theory.root.walk() for group in block.groups)
    is_tiny = max(np.prod(frame.extent(name)) for name in spec.observed) < 60  # where rival maxima are commonest
    tops = _tops(small, _starts(small, rng, 24 if is_tiny else 5 if is_mixed else 2), 150)
    if few is not frame:
        starts = surface.free(
            small.parameters(np.array([top.z for top in tops[:3] if top.height > tops[0].height - 10]))
        )
        tops = _tops(surface, np.clip(np.nan_to_num(starts, nan=0.1), -np.inf if tops[0].is_peak else -4, np.inf), 100)
    rows = max(int(np.prod(frame.extent(name))) for name in spec.observed)
    return _described(
        surface, tops, max([rows, *(frame.whole(spec.shapes[n][0]) for n in spec.observed if n in spec.shapes)])
    )


def _subsample(frame: Evidence, rng: np.random.Generator) -> Evidence:
    spec = frame.spec
    if len(spec.ranges) != 1 or spec.shapes or (end := min(spec.ranges.values())).op != "sym":
        return frame
    if frame.whole(end) < 3 * _SUBSAMPLE:
        return frame
    rows = rng.choice(frame.whole(end), _SUBSAMPLE, replace=False)
    families = {name: value[rows] for name, value in frame.values.items() if spec.axes(name)}
    return frame.varied({**families, end.text: np.array([float(_SUBSAMPLE)])})


def _starts(surface: Surface, rng: np.random.Generator, count: int) -> np.ndarray:
    """The best of some guesses, in which each parameter is near 0 or 1, or on one of the scales of the data."""
    frame, p = surface.frame, len(surface.names)
    guesses = [0.0, 1.0]
    for value in (frame.values[name] for name in frame.spec.observed if name in frame.values):
        x = np.ravel(value.data if isinstance(value, Array) else value)[:_SUBSAMPLE]
        for y in (x, np.log(x[x > 0])) if x.max() > 2 or (x % 1).any() else ():
            guesses += [y.mean(), y.std(), y.var(), 1 / y.mean(), -y.mean(), *rng.choice(y, 2)] if len(y) else []
    noise = rng.normal(size=(_CANDIDATES, p)) * np.linspace(0, 1.5, _CANDIDATES)[:, None] + 0.1 * np.array(
        surface.reached
    )
    informed = surface.free(rng.choice(guesses, (_CANDIDATES, p)))
    z = np.where(np.isfinite(informed) & (np.arange(_CANDIDATES) % 2 == 1)[:, None], informed + noise / 10, noise)
    heights = np.nan_to_num(surface.height(surface.parameters(z)), nan=-np.inf, neginf=-np.inf, posinf=-np.inf)
    if not np.isfinite(heights).any():
        raise NoEstimateError(
            "These data have no chance at any of the parameter values that were tried. Check their units."
        )
    return z[np.argsort(-heights)[: min(count, np.isfinite(heights).sum())]]


def _tops(surface: Surface, starts: np.ndarray, rounds: int) -> list[_Top]:
    """The distinct ends of the climbs, the highest first. One that was still rising counts only if all were."""
    longest = max(4.0, float(np.abs(starts).max()))
    found: Ascent = maximise(surface.in_coordinates, starts, longest_step=longest, tolerance=1e-12, rounds=rounds)
    is_still = found.history[-1] - found.history[max(-6, -len(found.history))] < 1e-6 + 1e-12 * np.abs(found.value)
    is_rest = (
        np.isfinite(found.value)
        & (found.converged | is_still | (len(found.history) < rounds))
        & (np.abs(found.x).max(axis=1) < 1e9)
    )
    is_spike = (
        (found.x < -12) & (np.abs(found.hessian.diagonal(0, 1, 2)) > 1e-2) | (np.abs(found.hessian) > 1e18).any(axis=1)
    ).any(axis=1) & ~found.converged
    tops: list[_Top] = []
    for k in sorted(
        np.flatnonzero(np.isfinite(found.value)), key=lambda k: (not is_rest[k] or is_spike[k], -found.value[k])
    ):
        z, hessian = found.x[k], found.hessian[k]
        is_peak = bool(is_rest[k] and not is_spike[k])
        is_new = all(np.abs(z - top.z)[~top.edge].max(initial=0) > 1e-2 * (1 + np.abs(z).max() / 100) for top in tops)
        if not tops or (is_new and found.converged[k]):
            tops.append(
                _Top(z, found.value[k], hessian, (np.abs(z) > 7) & (np.abs(hessian.diagonal()) < 1e-4), is_peak)
            )
    if not tops:
        raise NoEstimateError("The likelihood could not be worked out near any start. Check the data's units.")
    return tops


def _described(surface: Surface, tops: list[_Top], rows: int) -> ModelFit:
    top, names = tops[0], np.array(surface.names)

    def listed(chosen: np.ndarray) -> str:
        return " and ".join(map(plain_name, names[chosen]))

    theta = surface.parameters(top.z[None])[0]
    further = surface.parameters((top.z + 10 * top.edge * np.sign(top.z))[None])[0]
    runaway = np.abs(further - theta) > 1e-2
    if not top.is_peak or runaway.any():
        which = runaway if runaway.any() else np.abs(top.z) >= 0.5 * np.abs(top.z).max()
        raise NoEstimateError(
            f"The likelihood has no maximum: it keeps rising as {listed(which)} goes to an extreme. "
            "More data, a simpler model, or a bound set with `assume` would give an estimate."
        )
    edge = top.edge | (np.array(surface.reached) & (np.abs(np.sin(2 * top.z)) < 1e-3))
    on_boundary, rough = edge, np.zeros(len(names), dtype=bool)
    if not isinstance(surface, GeneratedSurface) and not edge.any():
        wide = differences(
            lambda z, _: surface.height(surface.parameters(z.T)), top.z[:, None], np.zeros(1, dtype=int), 1e-2
        )[2][0]
        rough = np.abs(wide.diagonal() - top.hessian.diagonal()) > 0.3 * np.abs(wide.diagonal()) + 1e-2
        edge = edge | rough
    inner = np.ix_(~edge, ~edge)
    sizes = np.sqrt(np.maximum(np.abs(top.hessian.diagonal()), 1e-12))
    curvature, axes = np.linalg.eigh((-top.hessian / np.outer(sizes, sizes))[inner])
    is_flat = curvature < (1e-7 if isinstance(surface, GeneratedSurface) else 1e-5)
    unknown = np.zeros(len(names), dtype=bool)
    unknown[~edge] = (np.abs(axes[:, is_flat]) > 1e-2).any(axis=1) | (sizes[~edge] < 1e-5)
    steps = 1e-5 * np.eye(len(names))
    slopes = (surface.parameters(top.z + steps) - surface.parameters(top.z - steps))[~edge].T / 2e-5 / sizes[~edge]
    root = slopes @ axes[:, ~is_flat] / np.sqrt(curvature[~is_flat])
    covariance = np.where(np.outer(~edge & ~unknown, ~edge & ~unknown), root @ root.T, np.nan)
    theta = np.where(top.edge, np.round(further, 9), theta)
    remarks = []
    if rough.any():
        remarks.append(f"The likelihood has corners in {listed(rough)}, so its curvature gives no standard error.")
    if on_boundary.any():
        remarks.append(
            f"The estimate of {listed(on_boundary)} lies on the boundary of what is allowed, so it "
            "has no standard error."
        )
    if unknown.any():
        remarks.append(f"These data do not identify {listed(unknown)}: other values fit them exactly as well.")
    rivals = [other for other in tops[1:] if other.height > top.height - 4 and not unknown.any()]
    for rival in rivals[:2]:
        place = ", ".join(
            f"{plain_name(n)} = {x:.4g}" for n, x in zip(names, surface.parameters(rival.z[None])[0], strict=True)
        )
        gap = top.height - rival.height
        height = (
            f"a log-likelihood {gap:.2g} lower"
            if gap > 1e-5
            else "the same likelihood, as when classes swap their labels"
        )
        remarks.append(f"There is a rival maximum at {place}, with {height}.")
    index = pd.Index(surface.names, dtype=object)
    return ModelFit(
        params=pd.Series(np.where(unknown, np.nan, theta), index),
        covariance=pd.DataFrame(covariance, index, index),
        loglik=float(top.height),
        n=rows,
        remarks=tuple(remarks),
        _surface=surface,
        _top=theta,
    )
