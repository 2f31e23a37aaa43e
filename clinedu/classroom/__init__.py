"""For instructors: set a paper with each student's own numbers, and mark the class."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
