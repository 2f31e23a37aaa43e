"""The minimal clinically important difference (Zhou, Zhao and Kluczynski 2020).

The MCID is the change in a score at which a patient becomes more likely than not to say that they have improved.
It may depend on their covariates. It is estimated as the threshold that best predicts their answers.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
