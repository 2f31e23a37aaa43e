"""Questions that mark themselves: the bank, attempts, sheets, exams and saved progress."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
