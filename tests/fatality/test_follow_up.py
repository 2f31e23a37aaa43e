import re

import numpy as np
import pandas as pd
import pytest
import shared_material
from pytest import approx

from clinedu import InputError, NoEstimateError, fatality

AS_OF = np.datetime64("2030-04-30")


def korea(date):
    table = shared_material.table(f"korea_{date}")
    return table.loc[table.index.repeat(table["patients"])]


def known_by(date, seed):
    table = fatality.simulate_line_list(2000, theta=0.05, growth=0, seed=seed).astype({"outcome": object})
    table.loc[table["ended"] > date, ["ended", "outcome"]] = None
    return table


@pytest.mark.parametrize("family", ["lognormal", "weibull", "gamma"])
def test_koreas_unrecorded_discharges_are_refused_with_bounds(family):
    with pytest.raises(NoEstimateError, match=r"never recorded.*between 0\.022 and 0\.532"):
        fatality.fit("days", "outcome", family, data=korea("2020-04-30"))


def test_koreas_far_maximum_is_found_and_refused():
    fit = fatality.fit("days", "outcome", data=korea("2020-03-20"), check_follow_up=False)
    assert np.array([(peak.theta, peak.loglik) for peak in fit.maxima]) == approx(
        np.array([(0.666, -1488.232), (0.017, -1489.633)]), abs=1e-3
    )
    with pytest.raises(NoEstimateError, match="extrapolation.*0.017"):
        fatality.fit("days", "outcome", data=korea("2020-03-20"))


@pytest.mark.parametrize("seed", range(4))
def test_a_few_unrecorded_discharges_are_refused_and_the_clean_list_is_not(seed):
    table = known_by(AS_OF, seed)
    assert fatality.line_list(**table, as_of=AS_OF).fit().theta == approx(0.05, abs=0.015)
    lost = (table["outcome"] == "recovery") & (np.random.default_rng(seed + 100).random(2000) < 0.02)
    table.loc[lost, ["ended", "outcome"]] = None
    with pytest.raises(NoEstimateError, match="never recorded") as refusal:
        fatality.line_list(**table, as_of=AS_OF).fit()
    low, high = map(float, re.search(r"\((\S+) to (\S+) allowing", str(refusal.value)).groups())
    assert low < 0.05 < high


@pytest.mark.parametrize("late", [3, 30])
def test_a_stale_date_is_refused_with_the_right_one(late):
    cases = fatality.line_list(**known_by(AS_OF, 0), as_of=AS_OF + late)
    with pytest.raises(NoEstimateError, match="up to date on 2030-04-30"):
        cases.fit()
    assert len(cases.compare().failures) == 3 and cases.on(AS_OF).fit().theta == approx(0.05, abs=0.015)


def test_clean_early_outbreaks_are_answered():
    for seed in range(20):
        assert 0 < fatality.fit("time", "outcome", data=fatality.simulate(300, deadline=20, seed=seed)).theta < 1


def test_clean_lists_of_very_short_stays_are_answered():
    for seed in range(8):
        table = fatality.simulate_line_list(3000, days=4, growth=0, mu=(0.9, 1.2), seed=seed)
        assert 0 < fatality.line_list(**table, as_of="2030-01-04").fit().theta < 1


def test_whole_days_are_whole_days_by_any_route():
    cases = fatality.line_list(**fatality.simulate_line_list(3000, days=20, growth=0), as_of="2030-01-20")
    time, outcome = cases.patients.time, cases.patients.outcome
    for days in (time, np.floor(time), np.floor(time).astype(int), np.floor(time) + 66.3 - 66.3):
        assert fatality.fit(days, outcome).loglik == approx(cases.fit().loglik, abs=1e-9)
    assert fatality.compare(np.floor(time), outcome).fits["gamma"].theta == approx(cases.fit("gamma").theta)
    with pytest.raises(InputError, match="fraction in row 1"):
        fatality.fit([1, 2.5, 3], [1, 1, 2], whole_days=True)


def test_times_that_differ_by_rounding_error_are_tied():
    times = [66.3 - 66.1, 50.3 - 50.1, 1, 2]
    assert fatality.aalen_johansen(times, [1, 0, 2, 2]).at(0.2)["death"].item() == 0.25
    with pytest.raises(NoEstimateError, match="Every death is at time 0.2"):
        fatality.fit(times, [1, 1, 2, 2])


def test_standard_errors_of_the_bands_are_the_infinitesimal_jackknifes():
    data = fatality.simulate(60, deadline=30)
    time, outcome = np.ceil(data["time"].to_numpy()), data["outcome"].to_numpy()

    def incidence(weights, code):
        free, total = 1, 0
        for t in np.unique(time[time <= 20]):
            hazards = [weights @ ((time == t) & (outcome == j)) / (weights @ (time >= t)) for j in (1, 2)]
            total, free = total + free * hazards[code - 1], free * (1 - sum(hazards))
        return total

    bands = fatality.aalen_johansen(time, outcome).bands([0, 20, 99])
    for code, name in ((1, "death"), (2, "recovery")):
        slopes = [(incidence(1 + step, code) - incidence(1 - step, code)) / 2e-5 for step in 1e-5 * np.eye(60)]
        assert bands.loc[(name, 20), "standard error"] == approx(np.linalg.norm(slopes), rel=1e-6)
        assert bands.loc[(name, 0), "low"] == 0 < bands.loc[(name, 0), "high"]
        assert bands.loc[(name, 99)].isna().all()


def test_dropped_rows_are_described_by_outcome():
    table = known_by(AS_OF, 0)
    table.loc[table.index[table["outcome"] == "death"][:12], "ended"] = pd.NaT
    assert re.search(r"12 of \d+ with death, 0 of", repr(fatality.line_list(**table, as_of=AS_OF, bad_rows="drop")))


def test_a_hint_suggests_no_meaning_for_a_label():
    assert fatality.aalen_johansen([1, 2], ["Released", "deceased"]).table["recovery"].iloc[0] == 0.5
    with pytest.raises(InputError, match=r"outcomes=\{'home': \.\.\.\}"):
        fatality.fit([1, 2], ["home", "died"])
