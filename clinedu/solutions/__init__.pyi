from .checking import check_solution as check_solution, claims_in as claims_in
from .claims import Claim as Claim
from .result import Solution as Solution
