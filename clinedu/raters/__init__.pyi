from . import formulas as formulas, paper as paper, plots as plots, widgets as widgets
from .accuracy import (
    call_rates as call_rates,
    classification_profile as classification_profile,
    continuous_accuracy as continuous_accuracy,
    overall_accuracy as overall_accuracy,
    roc_curve as roc_curve,
    roc_surface as roc_surface,
)
from .agreement import Agreement as Agreement
from .design import identified as identified
from .fitting import fit as fit
from .resampling import Bootstrap as Bootstrap
from .result import RatersFit as RatersFit
from .simulation import simulate as simulate
from .steps import (
    EMRun as EMRun,
    Parameters as Parameters,
    e_step as e_step,
    em as em,
    loglik as loglik,
    m_step as m_step,
    vote_start as vote_start,
)
from .studies import Study as Study, study as study, table_1 as table_1, table_2 as table_2
from .symptoms import SymptomsFit as SymptomsFit, fit_symptoms as fit_symptoms
