"""Case fatality from censored data: a mixture of times to death and times to recovery.

A patient dies with probability θ and otherwise recovers. The time to either outcome has its own
distribution. For a patient still in hospital, both the outcome and its time are unknown.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
