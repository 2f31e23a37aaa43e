"""Estimates against a peer's values and known truths, input as people keep it, and data that have no MCID."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from shared_material import expected, table

from clinedu import InputError, NoEstimateError, mcid
from clinedu.mcid import lattice

TRIAL = mcid.simulate(400, design="trial", seed=1)
SMOOTH = mcid.simulate(300, design="mostly improved")
X, YES, Z = SMOOTH["change"].to_numpy(), SMOOTH["improved"].to_numpy(), SMOOTH[["z1", "z2"]].to_numpy()


@pytest.mark.parametrize("anchor", ["improved", "much_better"])
def test_knee_replacements_match_the_peer(anchor):
    knees, peer = table("nhs_knee"), expected("mcid")["nhs_knee"][anchor]
    fit, classic = mcid.fit("change", anchor, data=knees), mcid.classic("change", anchor, data=knees)
    assert (classic.n, round(fit.share_improved * classic.n)) == (peer["n"], peer["n_positive"])
    assert [fit.predict()] == [classic.cutoffs["fewest errors"]] == peer["min_error_cutoffs"]
    assert [fit.balanced_cutoff] == [classic.cutoffs["ROC (Youden)"]] == peer["youden_cutoffs"]
    for each in (fit, mcid.fit("change", anchor, method="paper", data=knees)):
        assert each.error * peer["n"] == approx(peer["min_errors"])
    assert classic.table.loc["ROC (Youden)", ["sensitivity", "specificity"]].sum() - 1 == approx(peer["youden_J"])
    assert [classic.auc, *classic.logistic] == approx([peer["auc"], *peer["logistic_coef"]])


def test_classic_methods_by_hand():
    rng = np.random.default_rng(0)
    before, x = rng.normal(40, 12, 200), rng.normal(8, 10, 200)
    grade = np.digitize(x + rng.normal(0, 6, 200), [0, 10])
    options = {"improved_if": ">= 1", "minimal": 1, "baseline": before, "reliability": 0.84}
    found = mcid.classic(x, grade, **options)
    (C, B), odds = found.logistic, np.log((grade > 0).sum() / (grade == 0).sum())
    assert np.c_[np.ones(200), x].T @ ((grade > 0) - 1 / (1 + np.exp(-C - B * x))) == approx([0, 0], abs=1e-4)
    adjusted = (odds - C) / B - (0.09 + 0.103 * np.corrcoef(x, grade > 0)[0, 1]) * x.std(ddof=1) * odds
    by_hand = [x[grade == 1].mean(), (odds - C) / B, adjusted, -C / B, *np.array([0.5, 0.4]) * before.std(ddof=1)]
    assert found.cutoffs.drop(["ROC (Youden)", "fewest errors"]).tolist() == approx(by_hand)
    assert mcid.classic(-x, grade, better="lower", **options).cutoffs.tolist() == approx((-found.cutoffs).tolist())
    assert "do not overlap" in repr(mcid.classic(x, x > 5))


def test_the_papers_bias_when_most_improve_is_that_of_a_hinge_start():
    data = mcid.simulate(20_000, design="mostly improved")
    ours, papers = (mcid.fit("change", "improved", ["z1", "z2"], method=m, data=data) for m in ("centred", "paper"))
    hinge = mcid.fit(
        "change", "improved", ["z1", "z2"], method="paper", start="hinge", penalty=papers.penalty, data=data
    )
    assert ours.coef.tolist() == approx([-0.75, 1, 2], abs=0.1) == papers.coef.tolist()
    assert hinge.coef["intercept"] > -0.62 and papers.history[-1] < hinge.history[-1]


def test_balanced_classes_undo_the_share_improved():
    rng = np.random.default_rng(0)
    yes = rng.random(40_000) < 0.85
    x, z = rng.normal(2 * yes), rng.normal(size=(40_000, 1))
    assert mcid.fit(x, yes).mcid == approx(1 - np.log(0.85 / 0.15) / 2, abs=0.08)
    assert mcid.fit(x, yes, balanced=True).mcid == approx(1, abs=0.08)
    assert mcid.fit(x, yes, z, balanced=True).coef.tolist() == approx([1, 0], abs=0.08)


def test_the_kernel_follows_a_curved_threshold_and_cross_validation_picks_its_penalty():
    data = mcid.simulate(design="scenario 2")
    fit = mcid.fit("change", "improved", ["z1", "z2"], "gaussian", data=data)
    assert np.median(np.abs(fit.predict() - mcid.DESIGNS["scenario 2"].mcid(data))) < 0.3
    assert fit.penalty == fit.tuning.idxmin() < 1e-2


@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
@pytest.mark.parametrize(("data", "seed"), [(SMOOTH, 0), (TRIAL[:150], 1), (TRIAL[150:300], 2)])
def test_the_default_follows_a_change_of_units(kernel, data, seed):
    rng = np.random.default_rng(seed)
    x, z = data["change"].to_numpy(), data.iloc[:, 2:].to_numpy(dtype=float)
    unit, units = 10 ** rng.uniform(-6, 6), 10 ** rng.uniform(-6, 6, z.shape[1])
    before = mcid.fit(x, data["improved"], z, kernel)
    after = mcid.fit((x + 7.3) * unit, data["improved"], (z - 31.7) * units, kernel)
    for rounded in (True, False):
        moved = after.predict(rounded=rounded) / unit - 7.3
        assert moved == approx(before.predict(rounded=rounded), abs=1e-5 * x.std())


@pytest.mark.parametrize("wild", [999, -999, 1e9])
@pytest.mark.parametrize(("z", "kernel"), [(None, "linear"), (Z, "linear"), (Z, "gaussian")])
def test_one_wild_score_counts_as_one_patient(wild, z, kernel):
    x = X if z is not None else X - Z @ [1, 2]
    k = np.flatnonzero((wild > 0) != YES)[0]
    spoilt = np.where(np.arange(300) == k, wild, x)
    clean = mcid.fit(x, YES, z, kernel)  # any one patient can tip cross-validation, so the penalty is held
    assert mcid.fit(spoilt, YES, z, kernel, penalty=clean.penalty, missing=[]).mcid == approx(clean.mcid, abs=0.08)


def test_lattices():
    steps = np.random.default_rng(0).integers(-8, 14, (2, 200))
    assert lattice.find(5.0 * steps[0] + 2).step == 5
    assert lattice.find(np.r_[5.0 * steps[0], 999, 2.5, 2.5]).step == 5
    assert lattice.find(0.1 * steps[0] - 0.1 * steps[1]).step == approx(0.1)
    rounded = (steps * 100 / 24).round(1)
    assert lattice.find(rounded[0] - rounded[1]).step == approx(100 / 24, abs=0.01)
    assert lattice.find(X).step == lattice.find(np.r_[X, X]).step == 0


@pytest.mark.parametrize(
    ("anchor", "rule"),
    [
        (YES.astype(int), None),
        (np.where(YES, 1, -1), None),
        (np.where(YES, " Yes", "NO "), None),
        (pd.array(YES, dtype="boolean"), None),
        (pd.Categorical(np.where(YES, "Improved", "not_improved")), None),
        (np.where(YES, 4 + np.arange(300) % 2, 1 + np.arange(300) % 3), ">= 4"),
        (np.where(YES, 1, 2), 1),
        (np.where(YES, 1, np.arange(300) % 2 - 1), "> 0"),
        (np.where(YES, np.resize(["Much better", "a little"], 300), "same"), ["much better", "A little"]),
        (pd.Categorical.from_codes(YES * (1 + np.arange(300) % 2), ["same", "some", "lots"], ordered=True), ">= Some"),
    ],
)
def test_anchors_as_people_keep_them(anchor, rule):
    assert mcid.fit(X, anchor, Z, improved_if=rule).coef.equals(mcid.fit(X, YES, Z).coef)


def test_lower_is_better_mirrors_everything():
    z = TRIAL[["treatment", "age"]]
    up = mcid.fit(TRIAL["change"], TRIAL["improved"], z).bootstrap(40)
    down = mcid.fit(-TRIAL["change"], TRIAL["improved"], z, better="lower").bootstrap(40)
    first, second = (each.summary(by="treatment").to_numpy() for each in (up, down))
    assert second[:-1, :3] == approx(-first[:-1, [0, 2, 1]]) and second[-1] == approx(first[-1])
    assert np.array(down.interval(z[:3])) == approx(-np.array(up.interval(z[:3]))[::-1])


def test_categories_names_and_empty_rows():
    site = np.resize(["Hull", " leeds", "York", "HULL"], 400)
    data = TRIAL.assign(Site=site).set_axis(range(0, 800, 2)).reindex(range(800))
    fit = mcid.fit("Change", "improved ", ["site", "age"], data=data)
    plain = mcid.fit(TRIAL["change"], TRIAL["improved"], np.c_[site == " leeds", site == "York", TRIAL["age"]])
    assert fit.coef.index.tolist() == ["intercept", "Site: leeds", "Site: york", "age"]
    assert fit.coef.tolist() == approx(plain.coef.tolist())
    assert fit.predict({"age": 50, "site": "york"}) == plain.predict([[0, 1, 50]])
    assert fit.group({"site": "York"}) == fit.group(data["Site"] == "York") == approx(fit.predict()[2::4].mean())
    assert "400 empty rows" in repr(fit)


def test_a_level_in_which_everyone_improved_has_no_finite_mcid():
    rare = np.isin(np.arange(300), np.flatnonzero(YES)[:8])
    fit = mcid.fit(X, YES, pd.DataFrame({"z1": Z[:, 0], "z2": Z[:, 1], "rare": rare}))
    assert fit.predict([[0, 0, 1]]) == fit.group({"rare": "yes"}) == -np.inf and np.isfinite(fit.predict([[0, 0, 0]]))
    assert "no finite MCID where 'rare = True'" in repr(fit)
    low, high = fit.bootstrap(40).coef_interval()
    assert low["rare"] == -np.inf and np.isfinite(low.drop("rare")).all() and np.isfinite(high.drop("rare")).all()


@pytest.mark.parametrize("method", ["centred", "paper"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, np.ones(300)), "300 of 300 patients improved"),
        ((-X, YES, Z), "runs the other way.*better='lower'"),
        ((np.ones(300), YES), "constant"),
        ((X, YES, np.c_[Z[:, 0], X + Z[:, 0]]), "determine the change"),
        ((X, YES, np.c_[Z[:, 0], X + Z[:, 0]], "gaussian"), "determine the change"),
        ((np.arange(300.0), (np.arange(300) % 4 != 2) | (np.arange(300) > 150)), "no finite MCID"),
        ((X, YES, np.c_[Z, Z[:, 0]]), "collinear"),
        ((X[:20], YES[:20], np.random.default_rng(0).normal(size=(20, 12))), "too few"),
    ],
)
def test_data_with_no_mcid_are_refused(arguments, message, method):
    with pytest.raises(NoEstimateError, match=message):
        mcid.fit(*arguments, method=method)


@pytest.mark.parametrize("z", [None, Z])
def test_pure_noise_is_nearly_always_refused(z):
    rng, passed = np.random.default_rng(0), 0
    for _ in range(100):
        try:
            passed += bool(mcid.fit(X, rng.random(300) < 0.5, z))
        except NoEstimateError:
            continue
    assert passed <= 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"improved": np.arange(300) % 3 - 1}, "improved_if"),
        ({"improved": YES + 1}, "improved_if"),
        ({"improved": np.where(YES, "better", "same"), "improved_if": ["beter"]}, "'beter'"),
        ({"improved": np.where(YES, "better", "same"), "improved_if": ">= better"}, "ordered"),
        ({"improved": np.r_[np.nan, YES[1:]]}, "blank in row 0"),
        ({"change": np.r_[np.nan, X[1:]]}, "blank in row 0"),
        ({"kernel": "gaussian"}, "none were given"),
        ({"penalty": -1}, "positive"),
        ({"penalty": []}, "positive"),
        ({"delta": 0}, "positive"),
        ({"method": "centered"}, "'centred'"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises(InputError, match=message):
        mcid.fit(**{"change": X, "improved": YES} | options)


def test_a_kernel_too_large_is_refused_with_the_limit():
    with pytest.raises(InputError, match="limit is 10,000"):
        mcid.fit("change", "improved", ["z1", "z2"], "gaussian", data=mcid.simulate(10_001))


def test_a_fit_loads_no_sympy_or_plotting():
    code = "import sys; from clinedu import mcid; mcid.fit([1, 2, 3, 4], [0, 0, 1, 1]).bootstrap(20); "
    code += "assert not {'sympy', 'matplotlib', 'ipywidgets'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
