from . import formulas as formulas, illustrations as illustrations, plots as plots, widgets as widgets
from .costs import Costs as Costs
from .fitting import fit as fit, fit_separately as fit_separately
from .joint import Climb as Climb, Likelihood as Likelihood, likelihood as likelihood
from .ordinal import OrdinalFit as OrdinalFit, fit_ordinal as fit_ordinal
from .penalised import LassoFit as LassoFit, fit_lasso as fit_lasso
from .proportional import ParallelTest as ParallelTest
from .result import JointFit as JointFit, SeparateFit as SeparateFit, SharingTest as SharingTest
from .simulation import (
    STAGES as STAGES,
    TRUTH as TRUTH,
    decide as decide,
    simulate as simulate,
    simulate_bile_duct as simulate_bile_duct,
)
from .studies import Study as Study, study as study
