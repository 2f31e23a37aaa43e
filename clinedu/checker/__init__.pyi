from .expressions import check as check
from .functions import check_function as check_function
from .numbers import check_number as check_number
from .verdict import Verdict as Verdict
from .working import check_working as check_working
