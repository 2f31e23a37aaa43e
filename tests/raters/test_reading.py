from io import StringIO
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from clinedu import datasets, raters
from clinedu.errors import InputError, NoEstimateError
from clinedu.raters.paper import DESIGN

WIDE = raters.simulate(120, seed=4)
LONG = WIDE.rename_axis("id").reset_index().melt("id", var_name="who", value_name="score")
COLUMNS = {"patient": "id", "rater": "who", "grade": "score"}
WORDS = ["none", "mild", "moderate", "severe"]
PATTERNS = WIDE.value_counts().reset_index()
CLEAN = raters.fit(WIDE, starts=5)


def changed(row, column, value):
    table = WIDE.astype(object)
    table.iloc[row, column] = value
    return table


def gapped(table):
    return table.reindex([*table.index[:7], -1, *table.index[7:]])


SAME = {
    "array": (WIDE.to_numpy(), {}),
    "lists": (WIDE.to_numpy().tolist(), {}),
    "from one": (WIDE + 1, {}),
    "in tens": (WIDE * 10, {}),
    "in halves": (WIDE / 2, {}),
    "shuffled": (WIDE.sample(frac=1, random_state=0), {}),
    "nullable": (gapped(WIDE.astype("Int64")), {}),
    "text": (WIDE.map(lambda j: f" {j}.0"), {}),
    "words": (WIDE.map(lambda j: WORDS[j].title() + " "), {}),
    "own words": (WIDE.map("dcba".__getitem__), {"grades": list("DCBA")}),
    "ordered": (WIDE.map("dcba".__getitem__).astype(pd.CategoricalDtype(list("dcba"), ordered=True)), {}),
    "identifier": (WIDE.rename_axis("Patient_ID").reset_index(), {}),
    "named identifier": (WIDE.assign(mrn=range(120)), {"patient": "MRN"}),
    "empty column": (WIDE.assign(notes=np.nan), {}),
    "patterns": (gapped(PATTERNS), {"counts": "count"}),
    "counts apart": (PATTERNS.iloc[:, :5], {"counts": PATTERNS["count"]}),
    "counts in both": (PATTERNS, {"counts": PATTERNS["count"]}),
    "long": (gapped(LONG), COLUMNS),
    "long and untidy": (
        LONG.assign(who=LONG["who"].where(LONG["id"] % 2 == 0, LONG["who"].str.upper() + " ")),
        COLUMNS,
    ),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_fit(form):
    table, options = SAME[form]
    fit = raters.fit(table, starts=5, **options)
    assert (fit.loglik, fit.bic) == approx((CLEAN.loglik, CLEAN.bic))
    assert fit.confusion == approx(CLEAN.confusion, abs=1e-6)


def test_binary_labels_and_row_order():
    slides = datasets.carcinoma()
    expected = raters.fit(slides).posterior_table()
    for table in (slides == 1, 2 * slides - 1, slides.map(["No", "yes"].__getitem__), slides[::-1]):
        assert raters.fit(table).posterior_table().sort_index().to_numpy() == approx(expected.to_numpy(), abs=1e-8)


def test_missing_codes_are_blanks():
    expected = raters.fit(changed(3, 1, None), starts=5)
    assert expected.data.size == 120 and expected.loglik != approx(CLEAN.loglik)
    assert raters.fit(changed(3, 1, 9), starts=5, missing=9).loglik == approx(expected.loglik)
    assert "Left out 1 patient or row" in repr(raters.fit(gapped(WIDE), starts=1))


def test_repeated_readings_multiply_the_likelihood():
    twice = pd.concat([LONG, LONG[LONG["who"] == "doctor 1"]])
    as_six = raters.loglik(WIDE.assign(again=WIDE["doctor 1"]), ([0.25] * 4, DESIGN[[0, 1, 2, 3, 4, 0]]))
    assert raters.loglik(twice, ([0.25] * 4, DESIGN), **COLUMNS) == approx(as_six)


def test_unused_grades_add_no_class():
    fit = raters.fit(WIDE.replace({2: 3, 3: 4}), starts=5)
    assert list(fit.classes) == [0, 1, 3, 4] and "Nobody used grade 2" in repr(fit)
    assert fit.accuracy().to_numpy() == approx(CLEAN.accuracy().to_numpy(), abs=1e-5)
    assert fit.calls() == approx(CLEAN.confusion, abs=1e-5)
    assert raters.fit(WIDE, grades=range(6), starts=5).aic == approx(CLEAN.aic)
    assert not raters.fit(WIDE.replace({"doctor 2": {3: 2}}), starts=5).confusion[1, :, 3].any()


def only(panels):
    """The ratings if patients are dealt in turn to these panels of raters."""
    data = raters.simulate(600, confusion=np.tile(DESIGN, (2, 1, 1))[: max(map(max, panels)) + 1])
    return data.where(np.array([[k in panels[i % len(panels)] for k in range(data.shape[1])] for i in range(600)]))


REFUSED = {
    "Stray grade 9 .rater 'doctor 2'; patient or row 3": (changed(3, 1, 9), {}),
    "Stray grade 9": (changed(slice(40), 1, 9), {"classes": 4}),
    "Stray grade 5": (changed(3, 1, 5), {}),
    "Stray grade 4 .patient or row 3.: only rater 'doctor 2'": (changed(3, 1, 4), {}),
    "number the grades alike": (WIDE + [0, 0, 1, 0, 0], {}),
    "Stray grade 2.5": (changed(3, 1, 2.5), {}),
    "Stray grade -1": (changed(3, 1, -1), {}),
    "Stray grade inf": (changed(3, 1, np.inf), {}),
    "Stray grade 'o'": (changed(3, 1, "O"), {}),
    "not among the grades": (WIDE, {"grades": [0, 1, 2]}),
    "order of the grades": (WIDE.map("dcba".__getitem__), {}),
    "keep_default_na": (pd.read_csv(StringIO(WIDE.map(lambda j: WORDS[j].title()).to_csv(index=False))), {}),
    "'doctor 1' and 'copy' agree on all 120": (WIDE.assign(copy=WIDE["doctor 1"]), {}),
    "'doctor 1' and 'part' agree on all 60": (WIDE.assign(part=WIDE["doctor 1"][:60]), {}),
    "share a name": (WIDE.iloc[:, [0, 1, 2, 2]], {}),
    "'mrn' has the most": (WIDE.assign(mrn=range(120)), {}),
    "counts='count'": (PATTERNS, {}),
    "whole numbers": (WIDE, {"counts": [0.5] * 120}),
    "one value for each": (WIDE, {"counts": [1, 2]}),
    "repeats a patient": (LONG, {}),
    "needs all three": (LONG, {"rater": "who"}),
    "'who' is blank in row 2": (LONG.assign(who=LONG["who"].drop(2)), COLUMNS),
    "sep=": (pd.read_csv(StringIO(WIDE.to_csv(sep=";"))), {}),
    "skiprows=": (pd.read_csv(StringIO("Ratings\n" + WIDE.to_csv(index=False))), {}),
    "must be a table": ([0, 1, 2], {}),
    "differ in length": ([[0, 1], [1]], {}),
    "no ratings": (WIDE[:0], {}),
    "Patients should be rows": (raters.simulate(300).T, {}),
    "Every rating is 0": (WIDE * 0, {}),
    "no patient has more than 2 ratings": (WIDE.iloc[:, :2], {"classes": 2}),
    "no patient has more than 1 rating": (only([[0], [1], [2]]), {}),
    "takes three raters": (only(list(combinations(range(5), 2))), {}),
    "Kruskal's condition.*classes=2": (datasets.carcinoma().iloc[:, :4], {"classes": 3}),
    "'doctor 4', 'doctor 5', 'doctor 6' did not grade|'doctor 1', 'doctor 2', 'doctor 3' did not grade": (
        only([[0, 1, 2], [3, 4, 5]]),
        {},
    ),
    "'doctor 4' did not grade": (only([[0, 1, 2], [3]]), {}),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusal_names_the_cause(message):
    table, options = REFUSED[message]
    with pytest.raises(InputError, match=message):
        raters.fit(table, **options)


def test_overlapping_panels_and_stated_exceptions_are_fitted():
    assert len(raters.fit(only([[0, 1, 2], [2, 3, 4], [4, 5]]), starts=1).raters) == 6
    assert len(raters.fit(changed(3, 1, 4), 4, starts=1).grades) == 5
    assert raters.fit(WIDE.assign(copy=WIDE["doctor 1"]), allow_identical=True).accuracy()["copy"] > 0.95
    with pytest.raises(NoEstimateError):
        raters.fit([[0, 1, 0], [1, 0, 1]], 3)


@pytest.mark.parametrize("design", [(2, 5, 2), (3, 8, 2), (3, 2, 4), (2, 2, 3), (3, 2, 5), (4, 4, 3)])
def test_kruskals_condition_matches_the_rank_of_the_jacobian(design):
    classes, grades, count = design

    def cells(x):
        shares, tables = np.exp(x[:classes]), np.exp(x[classes:]).reshape(count, classes, grades)
        joint = (shares / shares.sum())[:, None]
        for table in tables / tables.sum(axis=2, keepdims=True):
            joint = (joint[:, :, None] * table[:, None]).reshape(classes, -1)
        return joint.sum(axis=0)

    x = np.random.default_rng(0).normal(size=classes * (1 + count * grades))
    rank = np.linalg.matrix_rank([cells(x + 1e-30j * h).imag * 1e30 for h in np.eye(len(x))], tol=1e-11)
    assert raters.identified(*design) == (rank == classes - 1 + classes * count * (grades - 1))


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_columns_does_not_choose_among_local_maxima(seed):
    data = raters.simulate(34, seed=seed)
    fit, turned = (raters.fit(table, starts=5) for table in (data, data.iloc[::-1, ::-1]))
    assert turned.start_logliks == approx(fit.start_logliks, abs=1e-3)
    assert turned.confusion[::-1] == approx(fit.confusion, abs=1e-3)


@pytest.mark.parametrize("typed", ["Zoé.", " ZOÉ", "Zoe\u0301"])
def test_a_name_typed_another_way_is_the_same_rater(typed):
    wide = raters.simulate(40).rename(columns={"doctor 1": "Zoé"})
    long = wide.reset_index().melt("index", var_name="who")
    long.loc[3, "who"] = typed
    fit = raters.fit(long, patient="index", rater="who", grade="value", starts=1)
    assert fit.raters.tolist() == list(wide) and fit.loglik == approx(raters.fit(wide, starts=1).loglik)
