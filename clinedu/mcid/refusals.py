"""An optimiser returns a threshold for any data. These are the data for which it would mean nothing."""

import numpy as np

from clinedu.errors import NoEstimateError
from clinedu.mcid.patients import Patients
from clinedu.mcid.problem import Problem, Solution
from clinedu.mcid.scan import Curve

EVIDENCE = 2.326  # the normal's upper 1% point


def require_signal(patients: Patients, adjusted: np.ndarray) -> None:
    """Refuse scores (less their trend in the covariates) that a rank test does not find higher in the improved."""
    curve = Curve.of(adjusted, patients.y)
    yes, no, ties = float(curve.missed[-1]), float(curve.false[0]), np.diff(curve.missed - curve.false).astype(float)
    n, auc = yes + no, curve.auc
    z = (auc - 0.5) / np.sqrt(max(n + 1 - (ties**3 - ties).sum() / (n * (n - 1)), 1e-9) / (12 * yes * no))
    if z > EVIDENCE or auc > 1 - 1e-12:
        return
    given = ", given the covariates" if patients.z.shape[1] else ""
    stated, other = ("higher", "lower")[:: patients.sign]
    if z < -EVIDENCE or auc < 1e-12:
        raise NoEstimateError(
            f"The score runs the other way: patients who improved have {other} changes{given} (AUC {auc:.2f}), "
            f"but {stated} was taken to be better. Pass better={other!r}, or check the coding of the anchor."
        )
    raise NoEstimateError(
        f"The change score does not separate patients who improved from those who did not{given}: its AUC of "
        f"{auc:.2f} is within chance of 0.5 (one-sided rank test at 1%). Any MCID would be noise. "
        "It needs more patients, or an anchor that is closer to what the score measures."
    )


def require_finite(patients: Patients, problem: Problem, solution: Solution) -> None:
    """Refuse a rule that does not beat one call for everyone. A slope can always rescue one patient, so that is due."""
    weights = problem.weights(problem.counts())[0]
    share = weights @ (problem.y > 0)
    due = (problem.basis.plain - 1) / len(problem.row)
    if solution.open_ends[0, 0] == 0 and weights @ problem.wrong(solution)[0] + due < min(share, 1 - share) - 1e-12:
        return
    raise NoEstimateError(
        f"There is no finite MCID: no threshold was found that does better than calling "
        f"{'everyone' if patients.share >= 0.5 else 'nobody'} improved, and {patients.share:.0%} did improve. "
        + ("Use fewer covariates, or more patients." if problem.balanced else
           "Use another rule for the anchor, or pass balanced=True to give the two groups equal weight.")
    )  # fmt: skip
