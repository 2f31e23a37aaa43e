"""The course outside Jupyter: slides and a web site, both of which work offline."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
