"""Every topic reads its table in the same way."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
import shared_material
from pytest import approx

from clinedu import InputError, datasets, fatality, mcid, multistage
from clinedu.tables.covariates import Encoding
from clinedu.tables.missing import query_codes

TRIAL = mcid.simulate(300, design="trial")
CHILDREN = multistage.simulate_bile_duct()
TOPICS = {
    "fatality": (fatality.simulate(200), "time", lambda data, **k: fatality.fit("time", "outcome", data=data, **k)),
    "mcid": (TRIAL, "change", lambda data, **k: mcid.fit("change", "improved", ["age"], data=data, **k)),
    "classic": (TRIAL, "change", lambda data, **k: mcid.classic("change", "improved", data=data, **k)),
    "ordinal": (TRIAL, "age", lambda data, **k: multistage.fit_ordinal("damage", ["age"], data=data, **k)),
    "multistage": (CHILDREN, "age", lambda data, **k: multistage.fit(data, [["age"], ["duct_us"]], "stone", **k)),
}


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("code", [999, -999, 9999])
@pytest.mark.parametrize("topic", TOPICS)
def test_a_code_is_queried_then_refused_then_dropped_and_described(topic, code, text):
    clean, column, fit = TOPICS[topic]
    data = clean.copy()
    data.loc[[3, 8], column] = code
    data = data.astype({column: str}) if text else data
    with pytest.raises(InputError, match=rf"{code} in rows 3, 8.*missing=\[{code}\]"):
        fit(data)
    with pytest.raises(InputError, match="blank in rows 3, 8.*bad_rows"):
        fit(data, missing=code)
    expected = fit(clean.drop([3, 8]))._shown().to_numpy()
    for missing in (code, [code], {column.upper(): str(code)}):
        found = fit(data, missing=missing, bad_rows="drop")
        assert found._shown().to_numpy() == approx(expected, nan_ok=True)
        assert "Left out 2 rows" in repr(found) and "they are" in repr(found)


def test_real_values_can_be_vouched_for_and_a_misspelt_column_is_named():
    data = TRIAL.assign(age=TRIAL["age"].mask(TRIAL.index < 5, 99))
    with pytest.raises(InputError, match="99 in rows"):
        multistage.fit_ordinal("damage", "age", data=data)
    assert multistage.fit_ordinal("damage", "age", data=data, missing={"age": []}).patients == 300
    with pytest.raises(InputError, match="'agee'"):
        multistage.fit_ordinal("damage", "age", data=data, missing={"agee": 99})


def test_ordinary_columns_are_not_queried():
    rng = np.random.default_rng(0)
    real = [column for name in (datasets.heart_disease, datasets.transplant) for _, column in name().items()]
    made = [np.arange(10), np.arange(100), [-1, 0, 1], [-1, 1], [0, 33, 66, 99], rng.lognormal(6, 1, 5000).round()]
    for column in [*real, *map(pd.Series, made)]:
        assert query_codes(column) is None


def test_the_knee_files_codes():
    knees = shared_material.table("nhs_knee")
    rng = np.random.default_rng(0)
    before = knees["score_before"].mask(rng.random(len(knees)) < 0.05, 999)
    with pytest.raises(InputError, match="one score was 999"):
        mcid.classic(knees["score_after"] - before, knees["improved"])
    coded = knees.assign(success=knees["success"].mask(rng.random(len(knees)) < 0.02, 9))
    with pytest.raises(InputError, match=r"missing=\[9\]"):
        multistage.fit_ordinal("success", "change", data=coded)
    # A change of 9 is no code, though 9 is one in the anchor.
    found = mcid.classic("change", "success", data=coded, improved_if="<= 2", missing=[9, 999], bad_rows="drop")
    assert found.n == (coded["success"] != 9).sum() and "Kept 9 in column 'change'" in repr(found)


@pytest.mark.parametrize("words", [("Mild", "Severe"), ("Sludge", "Stone")])
def test_a_finding_of_none_is_not_taken_for_no_test(words):
    scan = pd.cut(CHILDREN["duct_us"], [0, 5, 8, 99], labels=["None", *words]).astype(object)
    text, stages = CHILDREN.assign(scan=scan).to_csv(index=False), [["alt"], ["scan"]]
    with pytest.raises(InputError, match="keep_default_na"):
        multistage.fit(pd.read_csv(StringIO(text)), stages, "stone")
    assert (
        multistage.fit(pd.read_csv(StringIO(text), keep_default_na=False), stages, "stone").counts.iloc[1].sum() == 189
    )


@pytest.mark.parametrize("kind", [object, "category"])
def test_f_t_and_n_are_three_levels(kind):
    assert Encoding.learn(pd.DataFrame({"site": list("FTNF")}, dtype=kind))[0].names == ["site: n", "site: t"]


def test_a_formula_is_its_columns_made_by_hand():
    data = TRIAL.assign(Sex=np.where(TRIAL["sex"], "F:1", "m")).drop(columns="sex")
    male = (data["Sex"] == "m").astype(float)
    by_hand = multistage.fit_ordinal(data["damage"], np.c_[np.log(data["age"]), male, male * np.log(data["age"])])
    fit = multistage.fit_ordinal("damage", "np.log(age) * sex", data=data)
    assert fit.coef.index.tolist() == ["np.log(age)", "Sex: m", "np.log(age) × Sex: m"]
    assert fit.params.tolist() == approx(by_hand.params.tolist())
    expected = by_hand.probabilities([[np.log(50), 1, np.log(50)]]).to_numpy()
    assert fit.probabilities({"age": 50, "sex": "M"}).to_numpy() == approx(expected)
    for formula, message in [
        ("np.log(damage)", "not a finite number in rows"), ("age * weight", "no column 'weight'"),
        ("damage ~ age", "no outcome"), ("age * (", "Could not read"), ("nosuch(age)", "nosuch"),
    ]:  # fmt: skip
        with pytest.raises(InputError, match=message):
            multistage.fit_ordinal("damage", formula, data=data)
    with pytest.raises(InputError, match="'age' is blank in row 4"):
        multistage.fit_ordinal("damage", "age * sex", data=data.assign(age=data["age"].mask(data.index == 4)))


def test_interactions_in_stages_and_thresholds():
    fit = multistage.fit(CHILDREN, [["age", "alt"], ["duct_us", "age:duct_us"]], "stone")
    data = CHILDREN.assign(both=CHILDREN["age"] * CHILDREN["duct_us"])
    assert fit.loglik == approx(multistage.fit(data, [["age", "alt"], ["duct_us", "both"]], "stone").loglik)
    assert fit.predict({"age": 12, "alt": 200})["order"].item() == "duct_us"
    threshold = mcid.fit("change", "improved", "age * treatment", data=TRIAL)
    by_hand = mcid.fit(TRIAL["change"], TRIAL["improved"], TRIAL[["age", "treatment"]].eval("both = age * treatment"))
    assert threshold.coef.tolist() == approx(by_hand.coef.tolist())
    x, y = threshold.plot_threshold(along="age").lines[-1].get_data()
    typical = TRIAL["treatment"].quantile(interpolation="lower")
    assert y == approx(threshold.predict({"age": x, "treatment": typical}, rounded=False))


def test_a_spline_keeps_its_knots_for_new_patients():
    fit = multistage.fit_ordinal("damage", "bs(age, df=4) + center(change)", data=TRIAL)
    assert fit.encoding.uses.sum(axis=0).tolist() == [4, 1]
    assert fit.probabilities(TRIAL[:3]).to_numpy() == approx(fit.probabilities(TRIAL)[:3].to_numpy())
