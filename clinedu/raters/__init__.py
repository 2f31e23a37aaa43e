"""The accuracy of raters when there is no gold standard (Wang, Zhou and Wang 2011).

Each patient belongs to one of several ordered classes, which nobody observes. Given the class, raters
grade the patient independently, each by their own table of probabilities.
"""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    modules=["formulas", "paper", "plots", "widgets"],
    accuracy=[
        "call_rates",
        "classification_profile",
        "continuous_accuracy",
        "overall_accuracy",
        "roc_curve",
        "roc_surface",
    ],
    agreement=["Agreement"],
    design=["identified"],
    fitting=["fit"],
    resampling=["Bootstrap"],
    result=["RatersFit"],
    simulation=["simulate"],
    steps=["EMRun", "Parameters", "e_step", "em", "loglik", "m_step", "vote_start"],
    studies=["Study", "study", "table_1", "table_2"],
    symptoms=["SymptomsFit", "fit_symptoms"],
)
