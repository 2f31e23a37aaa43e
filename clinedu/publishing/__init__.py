"""The course outside Jupyter: slides and a web site, both of which work offline."""

from clinedu.lazy import exports

__getattr__, __all__ = exports(__name__, deck=["slides"], website=["site"])
