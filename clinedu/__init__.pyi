from . import (
    classroom as classroom,
    datasets as datasets,
    exercises as exercises,
    fatality as fatality,
    figures as figures,
    mcid as mcid,
    models as models,
    multistage as multistage,
    publishing as publishing,
    raters as raters,
    sliders as sliders,
    solutions as solutions,
    symbolic as symbolic,
)
from .checker import (
    check as check,
    check_function as check_function,
    check_number as check_number,
    check_working as check_working,
)
from .errors import InputError as InputError, NoEstimateError as NoEstimateError
from .exercises.magics import load_ipython_extension as load_ipython_extension
from .models import Model as Model
from .solutions import check_solution as check_solution
