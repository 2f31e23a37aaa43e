"""Clinical statistics, derived with sympy, checked numerically and fitted to data.

Everything loads on first use, so a fit never pays for sympy, matplotlib or ipywidgets.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
