import datetime

import numpy as np
import pandas as pd
import pytest
import shared_material
from pytest import approx
from scipy import integrate, stats

from clinedu import InputError, NoEstimateError, fatality
from clinedu.fatality.families import FAMILIES
from clinedu.fatality.likelihood import Likelihood

LIST = pd.DataFrame(
    {
        "admitted": pd.to_datetime(["2013-04-02", "2013-04-25", "2013-05-01", "2013-09-03", "2013-03-05"]),
        "ended": pd.to_datetime(["2013-04-11", "2013-05-03", "2013-05-01", None, "2013-09-22"]),
        "outcome": ["death", "recovery", "death", None, "recovery"],
    }
)
TIMES = [9, 8, 0, 7.5, 189.5]


def read(data=LIST, as_of="2013-09-10", **options):
    return fatality.line_list("admitted", "ended", "outcome", data=data, as_of=as_of, **options)


def spelt(spell):
    return LIST.assign(**{name: LIST[name].map(spell, na_action="ignore") for name in ("admitted", "ended")})


@pytest.mark.parametrize(
    "spelling",
    "%Y-%m-%d|%Y/%m/%d|%Y%m%d|%d/%m/%Y|%m/%d/%Y|%d.%m.%y|%m-%d-%y|%d %B %Y|%d-%b-%y|%d%b%Y|%B %dth, %Y|%a, %d %b %Y"
    "|%A %d %B %Y| %Y-%m-%d |%Y-%m-%dT23:59:00+08:00|%Y-%m-%d 00:00:00.000|%m/%d/%Y 3:05 PM|%Y年%m月%d日".split("|"),
)
def test_date_spellings(spelling):
    assert read(spelt(lambda day: day.strftime(spelling).upper())).patients.time.tolist() == TIMES


@pytest.mark.parametrize(
    "spell",
    [
        lambda day: day.date(),
        lambda day: (day + datetime.timedelta(hours=1)).tz_localize("Asia/Shanghai"),
        lambda day: float(day.strftime("%Y%m%d")),
        lambda day: day.strftime("%d %b %Y" if day.day < 4 else "%d/%m/%Y"),
    ],
)
def test_date_objects_and_mixed_spellings(spell):
    assert read(spelt(spell)).patients.time.tolist() == TIMES


def test_untidy_table_gives_the_same_patients_and_says_what_it_left_out():
    untidy = spelt(str).assign(outcome=[" DIED", "Discharged", "dead", "", "recovered"]).reindex([0, 1, 9, 2, 3, 4])
    cases = read(untidy.rename(columns=str.title))
    assert cases.patients.time.tolist() == TIMES and cases.patients.outcome.tolist() == [1, 2, 1, 0, 0]
    for note in ("1 empty row", "1 patient with an outcome after", "1 outcome on the day of admission"):
        assert note in repr(cases)


def test_an_earlier_date_knows_nothing_later():
    then = read().on("1 May 2013")
    assert then.patients.time.tolist() == [9, 6.5, 0, 57.5] and "1 patient admitted after" in repr(then)
    with pytest.raises(InputError, match="runs from 2013-03-05 to 2013-09-10"):
        read().on("2013-09-11")


def test_a_dated_censoring_ends_follow_up_there():
    cases = read(LIST.replace("recovery", "moved"), outcomes={"Moved": "censored"})
    assert cases.patients.time.tolist() == [9, 8.5, 0, 7.5, 189.5]


@pytest.mark.parametrize(("dayfirst", "days"), [(True, 1), (False, 31)])
def test_swappable_dates_need_the_keyword(dayfirst, days):
    given = (["01/02/2013"], ["02/02/2013"], ["died"])
    with pytest.raises(InputError, match="could be swapped.*'01/02/2013' in row 0.*dayfirst="):
        fatality.line_list(*given, as_of="2013-06-01")
    assert fatality.line_list(*given, as_of="2013-06-01", dayfirst=dayfirst).patients.time == [days]


@pytest.mark.parametrize(
    ("admitted", "ended", "outcome", "options", "message"),
    [
        ("2013-05-09", "2013-05-08", "died", {}, "outcome before admission in row 1"),
        ("2013-05-09", None, "died", {}, "outcome with no date in row 1"),
        ("2013-05-09", "2013-05-10", None, {}, "date with no outcome in row 1"),
        ("", "2013-05-10", "died", {}, "no admission date in row 1"),
        ("2013-02-30", None, None, {}, "'2013-02-30' in row 1"),
        ("May 2013", None, None, {}, "'May 2013' in row 1"),
        ("1 Mayday 2013", None, None, {}, "Expected dates"),
        ("2013-05-09", "9999-12-31", None, {}, "'9999-12-31' in row 1"),
        (41395, None, None, {}, "spreadsheet"),
        ("25/04/2013", "04/28/2013", "died", {}, "two orders"),
        ("25/04/2013", None, None, {"dayfirst": False}, "dayfirst=False does not fit.*row 1"),
        ("13/04/02", "13/04/28", "died", {}, "year may come first"),
        ("2013-05-09", None, None, {"as_of": "01/06/2013"}, "as_of must be one date"),
        ("2013-05-09", None, None, {"as_of": None}, "as_of must be one date"),
        ("2013-05-09", None, None, {"as_of": "2012-06-01"}, "before the first admission"),
    ],
)
def test_faults_name_their_rows(admitted, ended, outcome, options, message):
    with pytest.raises(InputError, match=message):
        fatality.line_list(
            ["2013-05-01", admitted], [None, ended], [None, outcome], **{"as_of": "2013-06-01", **options}
        )


@pytest.mark.parametrize("date", ["2013-04-20", "2013-05-01", "2013-08-11"])
def test_h7n9_from_its_dates(date):
    data, dated = shared_material.table("h7n9_linelist"), shared_material.table(f"h7n9_{date}")
    cases = fatality.line_list("onset_date", "outcome_date", "outcome", data=data, as_of=date, bad_rows="drop")
    assert cases.patients.time.tolist() == (dated["time"] + 0.5 * (dated["outcome"] == "censored")).tolist()
    peer = shared_material.expected("fatality")["fits"][f"h7n9_{date}"]["aalen_johansen"]
    assert cases.aalen_johansen().at(peer["time"]).iloc[:, :3].to_numpy() == approx(
        np.array(peer["probability"]), abs=1e-10
    )
    fit = cases.fit(check_follow_up=date != "2013-08-11")  # by then 54 open cases had gone unrecorded for months
    assert "Left out 10 rows" in repr(fit)
    if date == "2013-05-01":
        (rival,) = fit.rivals
        assert (fit.theta, rival.theta) == approx((0.29, 0.68), abs=0.03) and "rival maximum" in repr(fit)
        assert fit.interval()[1] > rival.theta


def short_stays(n):
    data = fatality.simulate_line_list(n, days=6, growth=0, mu=(0.3, 1.2))
    return fatality.line_list(**data, as_of="2030-01-06")


@pytest.mark.parametrize("family", FAMILIES)
def test_whole_day_likelihood_matches_quadrature_over_the_hour_of_admission(family):
    cases = short_stays(300)
    fit = cases.fit(family)
    law = {
        "lognormal": lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)),
        "weibull": lambda scale, shape: stats.weibull_min(shape, scale=scale),
        "gamma": lambda mean, shape: stats.gamma(shape, scale=mean / shape),
    }[family]
    laws = law(*fit.params[1:3]), law(*fit.params[3:])
    time, outcome = cases.patients.time, cases.patients.outcome

    def by_end_of(day, hour):
        return np.array(
            [share * own.cdf(day + 1 - hour) for share, own in zip((fit.theta, 1 - fit.theta), laws, strict=True)]
        )

    def chance(hour):
        now, before = by_end_of(np.floor(time), hour), by_end_of(time - 1, hour)
        return np.choose(outcome, [1 - now.sum(axis=0), *(now - before)])

    assert (time == 0).any()
    assert fit.loglik == approx(np.log(integrate.quad_vec(chance, 0, 1, epsrel=1e-9)[0]).sum(), abs=1e-3)
    likelihood = Likelihood.of(FAMILIES[family], cases.patients.sample)
    x, steps = np.array([[0.3, 0.5, -0.3, 1.4, 0.2]]), np.eye(5) * 1e-5
    (_, gradient, hessian), above, below = likelihood(x), likelihood(x + steps), likelihood(x - steps)
    assert gradient[0] == approx((above[0] - below[0]) / 2e-5, rel=1e-6)
    assert hessian[0] == approx((above[1] - below[1]) / 2e-5, rel=1e-4, abs=1e-3)


def test_dates_leave_no_bias_even_when_stays_are_short():
    fit = short_stays(400_000).fit()
    assert (np.abs(fit.params - [0.3, 0.3, 0.7, 1.2, 0.45]) < 3.5 * fit.se).all()


@pytest.mark.parametrize("days", [[4, 5, 5], [0, 1, 1]])
def test_deaths_on_two_neighbouring_days_give_no_estimate(days):
    admitted = np.full(6, np.datetime64("2013-05-01"))
    cases = fatality.line_list(admitted, admitted + [*days, 8, 9, 15], [1, 1, 1, 2, 2, 2], as_of="2013-06-01")
    with pytest.raises(NoEstimateError, match=f"Every death is {days[0]} or {days[1]} days"):
        cases.fit()
