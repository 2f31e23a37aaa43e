import numpy as np
import pytest
import shared_material
from pytest import approx
from scipy import stats

from clinedu import InputError, fatality
from clinedu.fatality import outbreak_plots

STATES = ["event-free", "death", "recovery"]


def test_aalen_johansen_matches_r_survival():
    for name, expected in shared_material.expected("fatality")["fits"].items():
        curves = fatality.aalen_johansen(
            "time", "outcome", data=shared_material.table(name), outcomes={"transplant": 2}
        )
        peer = expected["aalen_johansen"]
        assert curves.at(peer["time"])[STATES].to_numpy() == approx(np.array(peer["probability"]), abs=1e-10, rel=0)
        assert [curves.patients.count(code) for code in range(3)] == list(expected["counts"].values())


@pytest.mark.parametrize("seed", range(10))
def test_tied_times_against_scipy_and_redistribution_to_the_right(seed):
    rng = np.random.default_rng(seed)
    time, outcome = rng.integers(0, 9, 40) / 2, rng.integers(0, 3, 40)
    table = fatality.aalen_johansen(time, outcome).table
    for column, censored in ((table["event-free"], outcome == 0), (1 - table["1 − Kaplan-Meier"], outcome != 1)):
        peer = stats.ecdf(stats.CensoredData.right_censored(time, censored)).sf
        assert column.to_numpy() == approx(peer.evaluate(table.index))
    mass = np.full(40, 1 / 40)
    for k in np.argsort(time):
        if outcome[k] == 0:
            later = (time > time[k]) | ((time == time[k]) & (outcome == 0))
            later[k] = False
            later &= mass > 0
            mass[later] += mass[k] * mass[later] / mass[later].sum()
            mass[k] = 0
    assert table["death"].tolist() == approx([mass[(outcome == 1) & (time <= t)].sum() for t in table.index])
    assert table[STATES].sum(axis=1).to_numpy() == approx(1)


def test_curves_say_nothing_past_a_censored_last_patient():
    open_ended, closed = (fatality.aalen_johansen([2, 5], [1, last]) for last in (0, 2))
    assert open_ended.at([0, 2, 5, 6])["death"].tolist() == approx([0, 0.5, 0.5, np.nan], nan_ok=True)
    assert closed.at(6)["death"].item() == 0.5
    with pytest.raises(InputError, match="not negative"):
        closed.at(-1)


def test_comparison_by_hand_where_no_mixture_exists():
    comparison = fatality.compare([1, 2, 3, 4, 5], [2, 0, 1, 2, 0])
    assert comparison.summary()["estimate"].tolist() == approx(
        [1 / 5, 1 / 3, 1 / 3, 4 / 15, *[np.nan] * 3], nan_ok=True
    )
    assert "no lognormal or weibull or gamma estimate. Every death is at time 3" in repr(comparison)
    assert len(comparison.plot_curves().lines) == 1


def test_comparison_holds_each_fit_and_the_figures_draw_them():
    data = fatality.simulate(300, seed=5)
    comparison, fit = (
        fatality.compare("time", "outcome", data=data, level=0.9),
        fatality.fit("time", "outcome", "gamma", data=data),
    )
    assert comparison.summary().loc["gamma mixture"].tolist() == approx([fit.theta, *fit.interval(0.9), fit.aic])
    days, drawn = comparison.plot_curves(until=90).lines[-1].get_data()
    assert days[-1] == 90 and drawn == approx(fit.cumulative_incidence(days))
    steps, smooth = fit.plot_against_aalen_johansen().lines[:2]
    assert steps.get_ydata()[1:] == approx(comparison.curves.table["death"].to_numpy())
    assert smooth.get_ydata() == approx(fit.cumulative_incidence(smooth.get_xdata()))


def test_unfolding_repeats_the_analysis_of_each_date():
    data = fatality.simulate_line_list(300, days=60)
    table = fatality.line_list(**data, as_of="2030-04-01").unfolding(points=5)
    assert table.index[0] == data["ended"].min() and np.isnan(table["mixture"].iloc[0])
    date = table.index[2]
    known = data[data["admitted"] <= date].copy()
    known.loc[known["ended"] > date, ["ended", "outcome"]] = None
    then = fatality.line_list(**known, as_of=date).compare().summary()
    assert table.iloc[2].tolist() == approx([len(known), *then["estimate"][:5], *then.iloc[4, 1:3]])
    for line in outbreak_plots.unfolding(table).lines:
        assert line.get_ydata() == approx(table[line.get_label()].to_numpy(), nan_ok=True)
