"""Sequential decisions: at each stage a patient is called 0, called 1, or sent on for more tests.

The model is that of Tian, Cohen, Zhang and Mei (arXiv:2201.04807). Each stage is an ordinal regression
on all the features collected so far, and a feature keeps its coefficient from one stage to the next.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
