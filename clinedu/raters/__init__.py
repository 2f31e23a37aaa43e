"""The accuracy of raters when there is no gold standard (Wang, Zhou and Wang 2011).

Each patient belongs to one of several ordered classes, which nobody observes. Given the class, raters
grade the patient independently, each by their own table of probabilities.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
