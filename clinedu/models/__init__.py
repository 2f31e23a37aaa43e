"""A model stated as text: its laws, its likelihood, claims about it, and its fit."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
