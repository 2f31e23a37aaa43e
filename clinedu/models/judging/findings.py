"""From measurements at several places to a decision, with more points wherever one is in doubt."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clinedu.checker.trees import tree
from clinedu.models.reading.claims import Claim
from clinedu.models.values.evidence import Evidence
from clinedu.models.values.frame import OutOfWork, TooLarge
from clinedu.models.values.samples import Effort, Unreliable

REFUTING = 7.0
"""Standard errors. A true claim lies this far out once in 5,000 times, and must do so twice running to be refuted."""

SUSPICIOUS = 4.0
CLOSE = 0.012
"""The relative difference that the points must rule out, before a claim is confirmed."""


class Measure(NamedTuple):
    """How far apart a claim's sides were, with the error of that `gap`, both relative to their size.

    `says` gives the two values in words. A measure is `firm` if it involved no simulation.
    """

    gap: float
    error: float
    says: str
    route: str
    firm: bool = False
    reach: float | None = None
    retest: Callable[[Claim], "Measure"] | None = None

    @property
    def bound(self) -> float:
        """The largest difference that is not ruled out."""
        return self.gap + 3 * self.error if self.reach is None else self.reach

    @property
    def fails(self) -> bool:
        """Whether the gap is far beyond its error."""
        return self.gap > REFUTING * self.error

    @property
    def agrees(self) -> bool:
        """Whether the gap is within its error, and that is small."""
        return self.gap <= SUSPICIOUS * self.error and self.bound < CLOSE


@dataclass(frozen=True)
class Finding:
    """`status` is "right", "wrong" or "undecided". A wrong one has the `place` at which it fails."""

    status: str
    message: str
    place: Evidence | None = None
    retest: Callable[[Claim], bool] | None = field(default=None, repr=False)


Trial = Callable[[Evidence, Effort], Measure]


def efforts(claim: Claim, seed: int) -> list[Effort]:
    """Three routes with more and more points, each with its own tilt. A point that needs a fit costs more."""
    calls = {part.text for node in claim.trees for part in tree.walk(node) if part.op == "call"}
    points = (8, 10, 12) if "mle" in calls else (8, 11, 14) if calls - {"density", "hazard"} else (10, 13, 16)
    most = 8_000 if "mle" in calls else 60_000
    return [
        Effort(count, tilt, most * (1 + k), 3 * seed + k)
        for k, (count, tilt) in enumerate(zip(points, (1, 0.8, 1), strict=True))
    ]


def weighed(
    claim: Claim,
    places: Iterable[Evidence],
    trial: Trial,
    rng: np.random.Generator,
    *,
    wanted: int = 5,
    searching: float = np.inf,
) -> Finding:
    """Refute at any place, twice over. Confirm only if several places agree closely, and none is in doubt.

    More places than are `wanted` are tried while the work that is left exceeds `searching`.
    """
    close: list[Measure] = []
    loose: list[tuple[Evidence, list[Effort]]] = []
    is_doubted = False

    def visit(place: Evidence, ladder: list[Effort], last: int) -> Finding | None:
        nonlocal is_doubted
        earlier, alarms = None, 0
        for rung, effort in enumerate(ladder):
            try:
                measure = trial(place, effort)
            except Unreliable:
                if rung >= last or len(close) > 1:
                    break
                continue
            except TooLarge:
                if not (close or loose or earlier):
                    raise
                break
            if measure.fails and (
                measure.firm or (earlier and earlier.gap > SUSPICIOUS * earlier.error and measure.gap > earlier.gap / 2)
            ):
                return _refuted(measure, place)
            if measure.agrees:
                close.append(measure)
                return None
            earlier, is_clear = measure, measure.gap <= SUSPICIOUS * measure.error
            alarms += 2 if measure.fails or measure.firm else not is_clear
            if is_clear and (rung >= last or len(close) > 2 or measure.firm):
                loose.append((place, ladder[rung + 1 :] if not measure.firm else []))
                return None
        is_doubted |= alarms > 1  # among many measures, one mild alarm is to be expected
        return None

    try:
        for place in places:
            if refuted := visit(place, efforts(claim, int(rng.integers(2**30))), 1):
                return refuted
            is_cheap = all(measure.firm for measure in close)
            if place.work.left > searching:
                continue
            if len(close) + len(loose) >= wanted + 3 * is_cheap and (len(close) > 1 or len(loose) > 2 * wanted):
                break
        for place, ladder in loose.copy():
            if len(close) < 2 and ladder and (refuted := visit(place, ladder[-1:], 0)):
                return refuted
    except OutOfWork:
        if len(close) < 2:
            raise
    if is_doubted:
        return Finding(
            "undecided",
            "The two sides differ by a little more than the simulation's error, but not by enough to be sure.",
        )
    if len(close) < 2:
        cause = (
            "is too noisy to confirm it to 1%"
            if loose
            else "met tails so heavy, or events so rare, that it cannot be trusted"
        )
        return Finding("undecided", f"No fault was found, but the simulation {cause}.")
    routes = " and ".join(dict.fromkeys(measure.route for measure in close))
    return Finding("right", f"Confirmed by {routes} at {len(close)} settings{closeness(max(m.bound for m in close))}.")


def _refuted(measure: Measure, place: Evidence) -> Finding:
    def retest(other: Claim) -> bool:
        again = measure.retest(other) if measure.retest else measure
        return again.gap <= SUSPICIOUS * again.error

    return Finding("wrong", f"{measure.says} (by {measure.route})", place, retest)


def closeness(bound: float) -> str:
    """How closely two sides agreed, rounded up so that it is the same on any machine."""
    if bound <= 0:
        return ""
    if bound > 1e-3:
        return f", to within {next(share for share in (0.2, 0.5, 1, 1.2, 100) if 100 * bound <= share):g}%"
    return f", to {min(8, int(-np.log10(bound)))} figures"


def across_copies(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The size of a mean over the last axis, and its standard error."""
    count = gaps.shape[-1]
    return np.abs(gaps.mean(axis=-1)), gaps.std(axis=-1, ddof=1) / np.sqrt(count) if count > 1 else 0 * gaps[..., 0]


def worst(gaps: np.ndarray, floor: float) -> tuple[int, float, float, float]:
    """Of tests in rows, with copies in columns: the most significant, its gap and error, and the widest reach."""
    if not np.isfinite(gaps).all():
        raise Unreliable
    gap, error = across_copies(gaps)
    # Among many tests, one will have too small an error by luck, so none is taken as far below the usual.
    error = np.maximum(error, np.median(error) * 0.8) + floor
    row = int(np.argmax(gap / error))
    return row, float(gap[row]), float(error[row]), float(np.max(gap + 3 * error))
