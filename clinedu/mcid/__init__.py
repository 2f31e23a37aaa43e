"""The minimal clinically important difference (Zhou, Zhao and Kluczynski 2020).

The MCID is the change in a score at which a patient becomes more likely than not to say that they have improved.
It may depend on their covariates. It is estimated as the threshold that best predicts their answers.
"""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    modules=["dual", "formulas", "losses", "paper", "plots", "widgets"],
    comparison=["Classic", "classic"],
    fitting=["fit"],
    models=["Models", "four_models"],
    resampling=["Bootstrap"],
    result=["MCIDFit"],
    simulation=["DESIGNS", "Design", "simulate"],
    studies=["Study", "study", "tables_1_and_2"],
)
