"""For instructors: set a paper with each student's own numbers, and mark the class."""

from clinedu.lazy import exports

__getattr__, __all__ = exports(__name__, batch=["mark"], handouts=["assign"], paper=["Paper"])
