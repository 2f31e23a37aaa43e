from .batch import mark as mark
from .handouts import assign as assign
from .paper import Paper as Paper
