from . import (
    formulas as formulas,
    illustrations as illustrations,
    outbreak_plots as outbreak_plots,
    plots as plots,
    widgets as widgets,
)
from .cases import LineList as LineList, line_list as line_list
from .comparison import Comparison as Comparison, compare as compare
from .fitting import fit as fit
from .incidence import AalenJohansen as AalenJohansen, aalen_johansen as aalen_johansen
from .result import FatalityFit as FatalityFit, Maximum as Maximum
from .simulation import simulate as simulate, simulate_line_list as simulate_line_list
from .steps import (
    EMRun as EMRun,
    Expectations as Expectations,
    Parameters as Parameters,
    e_step as e_step,
    em as em,
    loglik as loglik,
    m_step as m_step,
    truncated_moments as truncated_moments,
)
