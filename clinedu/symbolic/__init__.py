"""Whether two expressions are equal, derivations that check themselves, and numerical checks."""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    checks=["Checks", "check_ascent", "check_close", "check_density", "check_derivatives", "check_moment"],
    derivation=["CheckFailed", "Derivation", "confirm", "evaluate"],
    functions=["Indicator", "Phi", "Phibar", "phi", "psi", "written_out"],
)
