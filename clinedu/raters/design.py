"""Whether a design can identify the model, and whether its raters are really different people."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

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


def require_different(data: Ratings) -> None:
    """Refuse two raters who never differ, where chance is not a credible reason."""
    agree, pairs = pair_agreements(data.patterns, data.weights)
    varied = (data.totals > 0).sum(axis=1) > 1
    for a, b in np.argwhere(np.triu((agree == pairs) & (pairs >= 10) & varied & varied[:, None], 1)):
        others = (agree < pairs)[[a, b]]
        typical = agree[[a, b]][others].sum() / max(pairs[[a, b]][others].sum(), 1)
        if (data.readings[:, a] == data.readings[:, b]).all() or ((1 + typical) / 2) ** pairs[a, b] < 1e-4:
            raise InputError(
                f"Raters {listing(data.raters[[a, b]]).replace(', ', ' and ')} agree on all {pairs[a, b]:,.0f} "
                "ratings that they share, so one looks like a duplicate of the other. Both would be scored as nearly "
                "perfect. Remove one, or pass allow_identical=True if they really rated independently."
            )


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
