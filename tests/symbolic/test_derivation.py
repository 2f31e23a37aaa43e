"""Checked derivations and numerical checks pass what is true, and raise on what is not."""

import numpy as np
import pytest
import sympy as sp

from clinedu import InputError
from clinedu.symbolic import (
    CheckFailed,
    Derivation,
    Phibar,
    check_ascent,
    check_close,
    check_density,
    check_derivatives,
    check_moment,
    confirm,
    phi,
)  # fmt: skip

x, z = sp.symbols("x z", real=True)
t, rate = sp.symbols("t lambda", positive=True)
DENSITY, OVER, AT = rate * sp.exp(-rate * t), (t, 0, sp.oo), {rate: 2.0}


def test_a_step_says_how_it_was_checked():
    chain = Derivation(sp.Integral(x * phi(x), (x, z, sp.oo)), name="m")
    chain.step(phi(z), "integrate").step(phi(z) * (z + 1) - z * phi(z), "add and subtract $z$")
    assert [step.basis for step in chain.steps] == ["confirmed numerically", "proved"]
    assert all(words in chain._repr_latex_() for words in ("aligned", "integrate", "confirmed numerically", "proved"))
    assert chain.reveal()._repr_html_().count("<details>") == 2


@pytest.mark.parametrize(
    ("left", "right"),
    [(sp.sqrt(x**2), x), (Phibar(z), 1 - Phibar(z)), (sp.log(x**2), 2 * sp.log(x)), (x + sp.Rational(1, 10**40), x)],
)
def test_a_false_step_raises_with_a_counterexample_and_is_not_kept(left, right):
    chain = Derivation(left)
    with pytest.raises(CheckFailed, match="is false") as raised:
        chain.step(right, "wishful")
    assert set(raised.value.counterexample) <= {"x", "z"} and not chain.steps


def test_a_dropped_constant_must_be_free_of_the_parameters():
    confirm(sp.log(rate * t), sp.log(rate), "drop", up_to="constant", parameters=[rate])
    with pytest.raises(CheckFailed):
        confirm(sp.log(rate * t), sp.log(t), "drop", up_to="constant", parameters=[rate])


def test_a_reason_is_not_what_is_proved():
    assert repr(Derivation(sp.Derivative(-(x**2), x)).step(-2 * x, "positive")).endswith("[positive; equality proved]")


def _true_and_false():
    from sympy.stats import Expectation, Variance
    from sympy.stats.rv import RandomSymbol

    n = sp.Symbol("n", positive=True, integer=True)
    a, b, y = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n), RandomSymbol(sp.Symbol("Y"))
    vector = sp.Matrix([x**2, x * z])
    return {
        "vector": (vector.diff(x), sp.Matrix([2 * x, z]), sp.Matrix([2 * x, x]), {}),
        "matrices": (sp.Transpose(a * b), b.T * a.T, a.T * b.T, {}),
        "shapes": (sp.Trace(a * b), sp.Trace(b * a), a * b, {}),
        "limit": (sp.Limit((1 + x / n) ** n, n, sp.oo), sp.exp(x), sp.exp(-x), {}),
        "expectation": (Variance(y), Expectation(y**2) - Expectation(y) ** 2, Expectation(y**2), {}),
        "inequality": (sp.log(t), t - 1, t - 2, {"relation": "<="}),
        "strict inequality": (sp.log(t), t, t - 1, {"relation": "<"}),
        "equivalence": (1 - 2 * x < 5, x > -2, x < -2, {}),
    }


@pytest.mark.parametrize("kind", _true_and_false())
def test_other_kinds_of_step(kind):
    left, true, false, options = _true_and_false()[kind]
    chain = confirm(left, true, "so", **options)
    assert ("inequality" in repr(chain)) == bool(options) and "aligned" in chain._repr_latex_()
    with pytest.raises(CheckFailed, match="is false"):
        confirm(left, false, "so", **options)


def test_text_is_refused_before_sympy_could_run_it():
    with pytest.raises(InputError):
        Derivation("x + 1")


def draws(scale):
    return np.random.default_rng(0).exponential(scale, 20_000)


CHECKS = {
    "density": lambda k: check_density(k * DENSITY, OVER, AT),
    "moment by quadrature": lambda k: check_moment(k / rate, t, DENSITY, OVER, AT),
    "moment by simulation": lambda k: check_moment(1 / rate, t, DENSITY, OVER, AT, draws=draws(0.5 * k**10)),
    "score": lambda k: check_derivatives(3 * sp.log(rate) - rate, [rate], AT, score=3 * k / rate - 1),
    "information": lambda k: check_derivatives(3 * sp.log(rate) - rate, [rate], AT, information=3 * k / rate**2),
    "ascent": lambda k: check_ascent([-5, -4, -4 * k]),
    "close": lambda k: check_close("title", {"row": ([1, k], [1, 1])}),
}


@pytest.mark.parametrize("name", CHECKS)
def test_a_numerical_check_catches_an_error_of_one_per_cent(name):
    assert "<table" in CHECKS[name](1)._repr_html_()
    for factor in (1.01, float("nan")):
        with pytest.raises((CheckFailed, InputError)):
            CHECKS[name](factor)


def test_a_density_that_goes_negative_fails_though_it_integrates_to_one():
    with pytest.raises(CheckFailed, match="negative"):
        check_density(4 * t - 1, (t, 0, 1))
