from .checks import (
    Checks as Checks,
    check_ascent as check_ascent,
    check_close as check_close,
    check_density as check_density,
    check_derivatives as check_derivatives,
    check_moment as check_moment,
)
from .derivation import CheckFailed as CheckFailed, Derivation as Derivation, confirm as confirm, evaluate as evaluate
from .functions import (
    Indicator as Indicator,
    Phi as Phi,
    Phibar as Phibar,
    phi as phi,
    psi as psi,
    written_out as written_out,
)
