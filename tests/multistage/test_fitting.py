"""What the fits accept, what they refuse, and what must not change their answers."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import optimize, stats

from clinedu import InputError, NoEstimateError, multistage
from clinedu.multistage import STAGES, TRUTH, fit_ordinal
from clinedu.multistage.links import LINKS

DATA = multistage.simulate(600, params=TRUTH / 2)
LATER = DATA["reached"] == 2


def fit(data=DATA, stages=STAGES, **options):
    return multistage.fit(data, stages, "decision", **options)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("factor", [1e6, 1e-6])
def test_rescaling_a_feature_changes_only_its_coefficient(link, factor):
    plain, scaled = fit(link=link), fit(DATA.assign(x2=DATA["x2"] * factor, x6=DATA["x6"] * factor), link=link)
    undo = np.where(plain.params.index.isin(["x2", "x6"]), factor, 1)
    assert np.r_[scaled.params * undo, scaled.se * undo, scaled.loglik] == approx(
        np.r_[plain.params, plain.se, plain.loglik]
    )


def test_shifting_a_feature_moves_only_the_cutoffs_that_follow_it():
    plain, shifted = fit(), fit(DATA.assign(x6=DATA["x6"] + 1e4))
    assert shifted.point == approx(plain.point + np.eye(10)[-1] * 1e4 * plain.coef["x6"])


def test_a_table_as_people_keep_it_gives_the_same_fit():
    messy = DATA.assign(
        x1=DATA["x1"].map({1: " Yes", 0: "no"}),
        x5=DATA["x5"].map({1: "TRUE", 0: "false"}).fillna(""),
        x6=DATA["x6"].astype("Float64"),
        decision=DATA["decision"].map({1: "ERCP", 0: "ioc "}),
    ).rename(columns=str.upper)
    messy = messy.reindex(range(-2, 600)).sample(frac=1, random_state=0).set_axis(["same"] * 602)
    found = fit(messy, decisions={"ercp": 1, "IOC": 0})
    assert found.point == approx(fit().point)
    assert "Left out 2 empty rows" in repr(found)


def test_a_stated_stage_hides_later_features():
    assert fit(multistage.simulate(600, params=TRUTH / 2, complete=True), reached="reached").point == approx(
        fit().point
    )


def test_a_category_is_its_indicators():
    kind = pd.cut(DATA["x7"], [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"])
    by_hand = DATA.assign(mid=(kind == "mid").where(LATER), high=(kind == "high").where(LATER))
    found = fit(DATA.assign(kind=kind), [STAGES[0], ["kind", "x6"]])
    assert found.point == approx(fit(by_hand, [STAGES[0], ["mid", "high", "x6"]]).point)
    assert found.predict({"x1": 0, "x2": 0, "x3": 0, "x4": 0})["order"].item() == "kind, x6"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x3": 0.1}, "'x3' is constant"),
        ({"x7": np.where(LATER, 4.2, np.nan)}, "'x7' is constant"),
        ({"x3": DATA["x2"] * 1e6 - DATA["x4"] * 1e6}, "'x2', 'x3', 'x4' are collinear"),
        ({"x5": DATA["decision"].where(LATER)}, "separated by 'x5':"),
        ({"x1": ~LATER & (DATA["decision"] == 1) & (DATA.index < 20)}, "separated by 'x1':"),
        ({"decision": DATA["decision"].where(LATER, 0)}, "stage 1 .*'x4'.*no patient is called 1"),
        ({"decision": DATA["decision"].where(~LATER, 1)}, "stage 2 .*no patient is called 0"),
        (dict.fromkeys(STAGES[1], np.nan), "stage 1 .*no patient is sent on"),
        ({"x6": DATA["x6"].mask(DATA.index == LATER.idxmax())}, f"Stage 2 .*'x6' is blank in row {LATER.idxmax()}\\."),
        ({"x2": DATA["x2"].mask(DATA.index == 5)}, "Stage 1 .*'x2' is blank in row 5\\."),
        ({"decision": DATA["decision"].mask(DATA.index == 5, 0.5)}, "0.5 is unclear .row 5"),
        ({"decision": DATA["decision"].mask(DATA.index == 5, -1)}, "both -1 and 0"),
    ],
)
@pytest.mark.parametrize("link", ["logit", "cauchit"])
def test_each_fault_is_named(change, message, link):
    with pytest.raises(InputError, match=message):
        fit(DATA.assign(**change), link=link)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stages": ["x1", "x5"]}, "stages must list"),
        ({"stages": [["x1"], ["x1", "x5"]]}, "'x1' is named more than once"),
        ({"stages": [["x1"], ["nope"]]}, "no column 'nope'"),
        ({"link": "identity"}, "link must be"),
        ({"reached": "x2"}, "stage from 1 to 2"),
        ({"data": DATA.to_numpy()}, "DataFrame"),
        ({"data": DATA.head(0)}, "no patients"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        fit(**options)


def is_separated(y, x):
    """The whole linear program, written out afresh."""
    cut = np.eye(y.max())
    z = np.array(
        [np.r_[-row, cut[j]] for row, j in zip(x, y, strict=True) if j < y.max()]
        + [np.r_[row, -cut[j - 1]] for row, j in zip(x, y, strict=True) if j > 0]
    )
    return -optimize.linprog(-z.sum(axis=0), -z, np.zeros(len(z)), bounds=(-1, 1)).fun > 1e-7


@pytest.mark.parametrize("link", LINKS)
def test_separation_is_found_exactly_when_it_is_there(link):
    rng, verdicts = np.random.default_rng(list(LINKS).index(link)), []
    for _ in range(40):
        n = rng.integers(12, 40)
        x = np.c_[rng.normal(size=(n, 2)), np.arange(n) < rng.integers(1, 6)]
        y = pd.qcut(x @ rng.normal(0, 3, 3) + rng.logistic(size=n), rng.integers(2, 5), labels=False)
        verdicts.append(is_separated(y, x))
        if verdicts[-1]:
            with pytest.raises(NoEstimateError, match="separated"):
                fit_ordinal(y, x, link)
        else:
            assert np.isfinite(fit_ordinal(y, x, link).se).all()
    assert 5 < sum(verdicts) < 35


def test_one_overlapping_pair_among_many_is_not_separation():
    x = np.linspace(-1, 1, 5000)
    y = (x > 0).astype(int)
    with pytest.raises(NoEstimateError, match="separated by 'x1':"):
        fit_ordinal(y, np.c_[x, np.cos(9 * x)])
    y[[2499, 2500]] = 1, 0
    assert fit_ordinal(y, x).coef.item() > 1000


def test_counts_are_repeated_rows():
    rng = np.random.default_rng(0)
    y, x, counts = rng.integers(0, 6, 60), rng.normal(size=(60, 2)), rng.integers(0, 5, 60)
    short, long = fit_ordinal(y, x, "probit", counts), fit_ordinal(y.repeat(counts), x.repeat(counts, axis=0), "probit")
    assert np.r_[short.point, short.se, short.loglik, short.patients] == approx(
        np.r_[long.point, long.se, long.loglik, long.patients]
    )
    with pytest.raises(InputError, match="counts must be whole"):
        fit_ordinal(y, x, counts=counts - 1)


def test_levels_in_words():
    y = ["Mild", "none", "severe", "mild ", "none", "mild"]
    with pytest.raises(InputError, match="levels="):
        fit_ordinal(["red", "amber", "green"])
    assert fit_ordinal(y).levels == ("none", "Mild", "severe")
    found = fit_ordinal(y, levels=["none", "mild", "moderate", "severe"])
    assert found.cutoff_probabilities.to_dict() == approx({"none|mild": 2 / 6, "mild|severe": 5 / 6})
    assert "nobody has: 'moderate'" in repr(found)
    with pytest.raises(NoEstimateError, match="two levels"):
        fit_ordinal([1, 1, 1])


def test_ordinal_probabilities_give_the_likelihood():
    y, x = pd.qcut(DATA["x2"] + DATA["x3"], 5, labels=False), DATA[["x1", "x2"]]
    found = fit_ordinal(y, x, "cloglog")
    assert np.log(found.probabilities(x).to_numpy()[np.arange(600), y]).sum() == approx(found.loglik)
    assert found.predict([[0, -9], [0, 9]]).tolist() == [0, 4]


def test_the_baseline_is_two_ordinary_regressions():
    separate, test = multistage.fit_separately(DATA, STAGES, "decision"), fit().test_sharing()
    first = fit_ordinal(DATA["decision"].mask(LATER, 0.5), DATA[list(STAGES[0])])
    second = fit_ordinal("decision", [*STAGES[0], *STAGES[1]], data=DATA[LATER])
    assert np.r_[separate.stages[0].point, separate.stages[1].point] == approx(np.r_[first.point, second.point])
    assert (test.statistic, test.df) == (approx(2 * (first.loglik + second.loglik - fit().loglik)), 4)


def test_the_sharing_test_has_its_size_and_some_power():
    features = pd.DataFrame(np.random.default_rng(0).normal(size=(800, 3)), columns=list("abc"))
    stages, params = [["a"], ["b"], ["c"]], [1, 1, 1, -1.5, 1.5, -1, 1, 0]
    tests = [fit(multistage.decide(features, stages, params, seed=seed), stages).test_sharing() for seed in range(50)]
    assert tests[0].df == 3 and stats.kstest([test.p for test in tests], "uniform").pvalue > 0.01
    assert fit(DATA.assign(x2=DATA["x2"].mask(LATER, -2 - DATA["x2"]))).test_sharing().p < 1e-3


@pytest.mark.parametrize("typed", ["Zoé.", " ZOÉ", "Zoe\u0301", "Ｚoé"])
def test_a_label_typed_another_way_is_the_same_category(typed):
    y, clinic = [0, 1, 1, 1, 0, 0, 0, 1], ["Zoé"] * 4 + ["A+"] * 4
    fit = multistage.fit_ordinal(y, {"clinic": [*clinic[:3], typed, *clinic[4:]]})
    assert fit.coef.to_dict() == approx({"clinic: zoé": np.log(9)})
