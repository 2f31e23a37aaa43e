"""Public names of a package that are imported on first use."""

import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any


def exports(
    package: str, *, modules: Sequence[str] = (), **names: Sequence[str]
) -> tuple[Callable[[str], Any], list[str]]:
    """Return ``__getattr__`` and ``__all__`` for a package.

    `modules` are public submodules. Each other keyword is a submodule and the names that it supplies.
    A supplied name must differ from every submodule's, because importing a submodule rebinds its name.
    """
    homes = {name: module for module, supplied in names.items() for name in supplied}
    public = sorted([*homes, *modules])
    namespace = vars(sys.modules[package])
    namespace["__dir__"] = lambda: public  # for tab completion

    def __getattr__(name: str) -> Any:
        if name in modules:
            return import_module(f"{package}.{name}")
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        namespace[name] = getattr(import_module(f"{package}.{homes[name]}"), name)
        return namespace[name]

    return __getattr__, public
