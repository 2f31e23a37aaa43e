"""Every fit has one shape. To hold a new kind of fit to it, add a line to FITS."""

import dataclasses
from functools import cache

import numpy as np
import pandas as pd
import pytest

from clinedu import InputError, Model, datasets, fatality, mcid, multistage, raters
from clinedu.inference.fits import COLUMNS, Fit


def staged(fitter):
    return fitter(multistage.simulate(800), multistage.STAGES, "decision")


FITS = {
    "fatality": lambda: fatality.fit("time", "outcome", data=fatality.simulate(200)),
    "fatality, from dates": lambda: fatality.line_list(**fatality.simulate_line_list(200), as_of="2030-04-01").fit(),
    "raters": lambda: raters.fit(datasets.carcinoma()),
    "raters, with fewer classes than grades": lambda: raters.fit(raters.simulate(60), 2, starts=5),
    "raters, on two symptoms": lambda: raters.fit_symptoms({k: raters.simulate(40, seed=k) for k in (1, 2)}, starts=1),
    "mcid": lambda: mcid.fit("change", "improved", data=mcid.simulate(design="steps of 5")),
    "mcid, with covariates": lambda: mcid.fit("change", "improved", ["z1", "z2"], data=mcid.simulate(150)),
    "multistage": lambda: staged(multistage.fit),
    "multistage, separately": lambda: staged(multistage.fit_separately),
    "a model": lambda: Model("Y_i ~ Gamma(a, b), i = 1..n").fit({"Y": [1.2, 0.7, 3.1, 2.2, 0.9, 1.6, 4.0]}),
    "ordinal": lambda: multistage.fit_ordinal([0, 1, 2, 1, 0, 2, 1], [1, 2, 3, 4, 3, 2, 0]),
}


@cache
def fitted(name):
    return FITS[name]()


@pytest.fixture(params=FITS)
def fit(request):
    return fitted(request.param)


def test_it_is_a_frozen_fit(fit):
    assert isinstance(fit, Fit)
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(fit, dataclasses.fields(fit)[0].name, None)


def test_the_summary_has_the_common_columns_and_holds_its_estimates(fit):
    table = fit.summary()
    assert tuple(table.columns) == COLUMNS and table.index.is_unique and (table.dtypes == "float64").all()
    bounded = table.dropna(subset=["low", "high"])
    assert len(bounded) and (bounded["low"] < bounded["high"]).all()
    assert bounded["estimate"].between(bounded["low"], bounded["high"]).all()


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_the_interval_is_that_of_the_first_rows(fit, level):
    low, high = fit.interval(level)
    assert all(isinstance(end, float) for end in (low, high)) or low.index.equals(high.index)
    np.testing.assert_allclose(fit.summary(level)[["low", "high"]].iloc[: np.size(low)], np.c_[low, high])


def test_the_default_level_is_95_percent_and_a_higher_one_is_wider(fit):
    ends = np.array([fit.interval(level=0.5), fit.interval(), fit.interval(0.99)])
    np.testing.assert_array_equal(ends[1], fit.interval(0.95))
    assert (np.diff(ends[:, 0], axis=0) <= 0).all() and (np.diff(ends[:, 1], axis=0) >= 0).all()
    assert np.sum(ends[2, 1] - ends[2, 0]) > np.sum(ends[0, 1] - ends[0, 0])


@pytest.mark.parametrize("level", [0, 95, np.nan])
def test_a_level_that_is_no_probability_is_refused(fit, level):
    for method in (fit.interval, fit.summary):
        with pytest.raises(InputError, match="level"):
            method(level)


def test_changing_a_summary_does_not_change_the_fit(fit):
    table = fit.summary()
    before = table.copy()
    table.iloc[:] = 0.0
    pd.testing.assert_frame_equal(fit.summary(), before)


def test_it_shows_as_text_and_as_a_table(fit):
    assert len(repr(fit).splitlines()) > 2 and "<table" in fit._repr_html_()


def test_a_lasso_has_the_common_columns_and_says_why_it_has_no_interval():
    lasso = staged(multistage.fit_lasso)
    assert tuple(lasso.summary().columns) == COLUMNS and lasso.summary()["low"].isna().all()
    with pytest.raises(InputError, match="shrunk"):
        lasso.interval()
