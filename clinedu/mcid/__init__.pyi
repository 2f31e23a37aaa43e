from . import dual as dual, formulas as formulas, losses as losses, paper as paper, plots as plots, widgets as widgets
from .comparison import Classic as Classic, classic as classic
from .fitting import fit as fit
from .models import Models as Models, four_models as four_models
from .resampling import Bootstrap as Bootstrap
from .result import MCIDFit as MCIDFit
from .simulation import DESIGNS as DESIGNS, Design as Design, simulate as simulate
from .studies import Study as Study, study as study, tables_1_and_2 as tables_1_and_2
