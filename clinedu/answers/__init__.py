"""Reading typed mathematics, giving a verdict on it, and explaining a difference."""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    expressions=["check"],
    functions=["check_function"],
    numbers=["check_number"],
    verdict=["Verdict"],
    working=["check_working"],
)
