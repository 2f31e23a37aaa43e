"""Sequential decisions: at each stage a patient is called 0, called 1, or sent on for more tests.

The model is that of Tian, Cohen, Zhang and Mei (arXiv:2201.04807). Each stage is an ordinal regression
on all the features collected so far, and a feature keeps its coefficient from one stage to the next.
"""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    modules=["formulas", "illustrations", "plots", "widgets"],
    costs=["Costs"],
    fitting=["fit", "fit_separately"],
    joint=["Climb", "Likelihood", "likelihood"],
    ordinal=["OrdinalFit", "fit_ordinal"],
    penalised=["LassoFit", "fit_lasso"],
    result=["JointFit", "SeparateFit", "SharingTest"],
    simulation=["STAGES", "TRUTH", "decide", "simulate", "simulate_bile_duct"],
    studies=["Study", "study"],
)
