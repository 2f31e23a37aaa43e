from .deck import slides as slides
from .website import site as site
