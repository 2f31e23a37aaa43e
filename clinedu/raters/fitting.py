"""Maximum likelihood for raters without a gold standard."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from clinedu.errors import InputError, require_count
from clinedu.raters.design import MOST_CLASSES, default_classes, identical_raters, require_agreement, require_identified
from clinedu.raters.reading import read
from clinedu.raters.result import RatersFit
from clinedu.raters.search import search

MOST_STARTS = 10_000


def prior_mass(prior: Any) -> float:
    """The pseudo-patients a row that the `prior` option asks for."""
    if prior is None or (isinstance(prior, str) and prior == "ordinal"):
        return float(prior is not None)
    if not isinstance(prior, Real) or not 0 <= float(prior) <= 1e6:
        raise InputError(f"prior must be None, 'ordinal' or a number of pseudo-patients a row; got {prior!r}.")
    return float(prior)


def fit(
    ratings: Any,
    classes: int | None = None,
    counts: Any = None,
    seed: int | None = 0,
    *,
    starts: int = 200,
    prior: str | float | None = None,
    patient: Any = None,
    rater: Any = None,
    grade: Any = None,
    grades: Sequence[Any] | None = None,
    missing: Any = None,
    bad_rows: str = "refuse",
    allow_identical: bool = False,
) -> RatersFit:
    """Estimate each rater's accuracy, and each patient's class, from the ratings alone.

    A patient is in class d with probability ``prevalence[d]``. Rater k then gives grade j with probability
    ``confusion[k, d, j]``, independently of the other raters. Lesson 9 derives the EM algorithm.

    Parameters
    ----------
    ratings
        A row for each patient and a column for each rater, blank or NaN where there is no rating.
    classes
        The number of true classes. By default, one for each grade that was used.
    counts
        The number of patients with each row's pattern, or the name of that column.
    starts
        How many times EM is run. The first starts from the raters' votes, and the rest at random.
    prior
        "ordinal" adds one pseudo-patient to each row of each table, most of it near the right grade,
        which steadies small samples (lesson 11). A number adds that many.
    patient, rater, grade
        The columns of a long table, with one rating a row and perhaps repeated readings. `patient`
        alone names a wide table's identifier.
    grades
        The scale, lowest first, where numbers or ordered categories do not give it.
    missing
        Codes that mean "not rated", such as 9. A grade that looks like one is queried.
    bad_rows
        "drop" leaves out, and reports, the rows of a long table that name no patient or no rater.
    allow_identical
        Accept two raters who never differ, though they often differ from the rest.

    Examples
    --------
    >>> from clinedu import datasets
    >>> result = fit(datasets.carcinoma())
    >>> round(result.loglik, 2), result.prevalence.round(2).tolist()
    (-317.26, [0.5, 0.5])
    """
    require_count("starts", starts, most=MOST_STARTS)
    mass = prior_mass(prior)
    layout = {"counts": counts, "patient": patient, "rater": rater, "grade": grade}
    data = read(ratings, grades=grades, missing=missing, bad_rows=bad_rows, **layout)
    if classes is None:
        classes = default_classes(data, stated=grades is not None)
    require_count("classes", classes, least=2, most=MOST_CLASSES)
    require_identified(data, classes)
    if notes := identical_raters(data, allowed=allow_identical):
        data = replace(data, notes=data.notes + notes)
    require_agreement(data)
    return RatersFit.of(data, search(data, classes, starts, mass, seed), mass)
