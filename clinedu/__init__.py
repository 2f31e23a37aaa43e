"""Clinical statistics, derived with sympy, checked numerically and fitted to data.

Everything loads on first use, so a fit never pays for sympy, matplotlib or ipywidgets.
"""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    answers=["check", "check_function", "check_number", "check_working"],
    errors=["InputError", "NoEstimateError"],
    modules="classroom datasets exercises fatality figures mcid multistage publishing raters sliders symbolic".split(),
)
