"""Case fatality from censored data: a mixture of times to death and times to recovery.

A patient dies with probability θ and otherwise recovers. The time to either outcome has its own
distribution. For a patient still in hospital, both the outcome and its time are unknown.
"""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    modules=["formulas", "illustrations", "outbreak_plots", "plots", "widgets"],
    cases=["LineList", "line_list"],
    comparison=["Comparison", "compare"],
    incidence=["AalenJohansen", "aalen_johansen"],
    fitting=["fit"],
    result=["FatalityFit", "Maximum"],
    simulation=["simulate", "simulate_line_list"],
    steps=["EMRun", "Expectations", "Parameters", "e_step", "em", "loglik", "m_step", "truncated_moments"],
)
