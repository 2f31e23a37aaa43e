"""Whether a design can identify the model, and whether its raters are really different people."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import chdtrc, gammaincc

from clinedu.errors import InputError, NoEstimateError, counted, listing, require_count
from clinedu.raters.ratings import Ratings, distinct, pair_agreements

MOST_CLASSES = 30


def identified(classes: int, grades: int, raters: int) -> bool:
    """Whether Kruskal's condition guarantees that almost all parameters are identified, up to labelling.

    The raters must split into three groups of sizes k with Σ min(classes, grades^k) ≥ 2 classes + 2.
    Lesson 9 shows why counting parameters is not enough.

    >>> identified(2, 2, 3), identified(2, 5, 2), identified(3, 2, 4)
    (True, False, False)
    """
    require_count("classes", classes, least=2, most=MOST_CLASSES)
    require_count("grades", grades, most=1000)
    require_count("raters", raters, most=1000)
    return _kruskal(classes, (grades,) * raters)


@lru_cache(maxsize=4096)
def _kruskal(classes: int, levels: Sequence[int]) -> bool:
    """The condition for readings with these numbers of possible grades."""
    ranks = {(1, 1, 1)}
    for count in sorted(levels, reverse=True):
        grown = (sorted((min(classes, r[g] * count), r[g - 1], r[g - 2])) for r in ranks for g in range(3))
        ranks = {(a, b, c) for a, b, c in grown}
        if max(map(sum, ranks)) >= 2 * classes + 2:
            return True
    return False


def require_identified(data: Ratings, classes: int) -> None:
    """Refuse a design unless some raters, rating together, identify the classes, and the rest are tied to them."""
    levels = (data.totals > 0).sum(axis=1)
    panels, place = distinct(data.readings)
    # Panels whose readings have the same numbers of levels stand or fall together.
    kinds, kind = distinct(np.minimum(panels @ (levels[:, None] == np.arange(levels.max() + 1)), 15))
    views = [tuple(np.repeat(np.arange(len(row)), row).tolist()) for row in kinds]
    enough = np.array([_kruskal(classes, view) for view in views])[kind]
    patients = np.bincount(place, data.weights) * enough
    if patients.sum() < classes:
        most = max(map(len, views))
        fewer = [c for c in range(2, classes) if any(_kruskal(c, view) for view in views)]
        if most < 3:
            cause = f"no patient has more than {counted(most, 'rating')}, and it takes three raters or readings"
        elif enough.any():
            cause = f"only {counted(int(patients.sum()), 'patient')} had enough raters"
        else:
            cause = f"{most} ratings of a patient, with the grades that each rater used, fail Kruskal's condition"
        remedy = f"Fit classes={fewer[-1]} or fewer, or have" if fewer else "Have"
        raise NoEstimateError(
            f"The design is not identified for {classes} classes: {cause}. Different accuracies may fit "
            f"equally well. {remedy} more raters grade the same patients."
        )
    known = panels[patients.argmax()] > 0
    while not known.all():
        # Known raters carry the classes to another panel if they tell them all apart, or if it only needs labels.
        information = panels @ (np.log(levels) * known)
        reached = known | panels[(information > np.log(classes) - 1e-9) | (enough & (information > 0))].any(axis=0)
        if (reached == known).all():
            raise NoEstimateError(
                f"The design is not identified: raters {listing(data.raters[~known])} did not grade patients "
                f"together with enough of {listing(data.raters[known])}, so nothing ties their classes together. "
                "Fit the panels separately, or have some patients graded by both."
            )
        known = reached
    if len(data.patterns) < classes:
        raise NoEstimateError(f"{counted(len(data.patterns), 'pattern')} of ratings cannot identify {classes} classes.")


def require_agreement(data: Ratings) -> None:
    """Refuse raters whose grades are as good as unrelated. The likelihood would find classes in the noise.

    Each rater's grades are standardised. Under one class, the products of two readings of a patient have mean 0 and
    variance 1. Their total is referred to a gamma law with its own skewness, which is large where a grade is rare.
    """
    used = data.totals / data.totals.sum(axis=1, keepdims=True)
    centred = np.arange(len(data.grades)) - used @ np.arange(len(data.grades))[:, None]
    varied = (data.totals > 0).sum(axis=1) > 1
    scores = centred[varied] / np.sqrt((used * centred**2).sum(axis=1, keepdims=True)[varied])
    patterns, readings, weights = data.patterns[:, varied], data.readings[:, varied].astype(float), data.weights
    by_rater, count = np.einsum("pkj,kj->pk", patterns, scores), readings.sum(axis=1)
    products, pairs = (by_rater.T * weights) @ by_rater, (readings.T * weights) @ readings
    total = (products.sum() - (data.totals[varied] * scores**2).sum()) / 2
    variance = weights @ (count * (count - 1)) / 2
    if variance:
        cubes = (used[varied] * scores**3).sum(axis=1)
        third = weights @ (((readings @ cubes) ** 2 - readings @ cubes**2) / 2 + count * (count - 1) * (count - 2))
        shape = 4 / max(third / variance**1.5, 1e-3) ** 2
        if gammaincc(shape, max(shape + total * np.sqrt(shape / variance), 0)) < 0.01:
            return
        # A rater who uses the scale backwards cancels agreement in the total, but not in the squares.
        shared = np.triu(pairs, 1) > 0
        if shared.any() and chdtrc(shared.sum(), (products[shared] ** 2 / pairs[shared]).sum()) < 1e-4:
            return
    raise NoEstimateError(
        "The raters agree no more than chance allows (one-sided test at 1%), so one class fits as well as several, and "
        "any accuracies would be noise. Check that each row is one patient. Otherwise it needs more patients or raters."
    )


def identical_raters(data: Ratings, *, allowed: bool) -> tuple[str, ...]:
    """A note for each two raters who never differ. Unless `allowed`, they are refused where skill cannot explain it.

    Accurate raters may well agree on everything, but then they seldom differ from the other raters either.
    """
    agree, pairs = pair_agreements(data.patterns, data.weights)
    varied, notes = (data.totals > 0).sum(axis=1) > 1, []
    for a, b in np.argwhere(np.triu((agree == pairs) & (pairs >= 10) & varied & varied[:, None], 1)):
        fact = (
            f"Raters {listing(data.raters[[a]])} and {listing(data.raters[[b]])} agree on all {pairs[a, b]:,.0f} "
            "ratings that they share"
        )
        others = (agree < pairs)[a]
        # How often the pair would differ, if they differed as much as each other rater does from them.
        expected = pairs[a, b] * (1 - agree[a, others] / pairs[a, others])
        if not allowed and others.any() and expected.mean() >= 15 and expected.min() >= 6:
            raise InputError(
                f"{fact}, though they often differ from the rest, so one looks like a duplicate of the other. Both "
                "would be scored as nearly perfect. Remove one, or pass allow_identical=True if they really rated "
                "independently."
            )
        notes.append(f"{fact}. If one is a duplicate of the other, remove it.")
    return tuple(notes[:3])


def default_classes(data: Ratings, *, stated: bool) -> int:
    """One class for each grade in use. Unless the scale was `stated`, one rater's private grade is queried."""
    users = (data.totals > 0).sum(axis=0)
    if len(data.used) < 2:
        raise NoEstimateError(f"Every rating is {data.grades[data.used[0]]!r}, so there are no classes to tell apart.")
    if not stated and len(data.raters) > 2 and (users == 1).any():
        j = int(np.argmax(users == 1))
        given = data.patterns[:, :, j].sum(axis=1)[data.place] > 0
        raise InputError(
            f"Stray grade {data.grades[j]!r} (patient or row {listing(data.patients[given], 4)}): only rater "
            f"{listing(data.raters[data.totals[:, j] > 0])} used it, and it would add a class. Correct it, or check "
            "that all raters number the grades alike. If it is right, give the number of classes as classes=."
        )
    return len(data.used)
