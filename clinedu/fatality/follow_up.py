"""Follow-up that cannot bear an estimate: outcomes never recorded, a list that is out of date, or a far extrapolation.

The likelihood takes every open case for a true stay. Stays that never end can be explained only by a very long tail,
so it gives them all to one outcome, with great confidence. These checks refuse such fits.
"""

from typing import NoReturn

import numpy as np
from scipy.special import bdtr, expit, log_expit, logit

from clinedu.errors import NoEstimateError, counted
from clinedu.fatality.families import Family
from clinedu.fatality.patients import CENSORED, DEATH, NAMES, RECOVERY, Patients
from clinedu.fatality.search import Search
from clinedu.inference import newton
from clinedu.inference.fits import wilson

EVIDENCE = 2.7  # the gain in log-likelihood that a one-sided test at 1% needs
HORIZON, MOST_BEYOND = 10, 0.4  # at most this share of an outcome may lie past so many times the longest follow-up


def refuse(patients: Patients, cause: str) -> NoReturn:
    """Raise the cause, with what the counts alone can say."""
    (least, most), n = patients.bounds, len(patients.time)
    raise NoEstimateError(
        f"{cause} With {patients.described}, the share who die is between {least:.3f} and {most:.3f} "
        f"({wilson(least, n, 0.95)[0]:.3f} to {wilson(most, n, 0.95)[1]:.3f} allowing for chance). "
        "check_follow_up=False fits the model regardless."
    )


def _noise(patients: Patients) -> float:
    """The standard error that θ would have with every outcome known. A fault smaller than this is let pass."""
    deaths, recoveries = patients.count(DEATH) + 1, patients.count(RECOVERY) + 1
    return float(np.sqrt(deaths * recoveries / len(patients.time)) / (deaths + recoveries))


def _waiting(family: Family, point: np.ndarray, times: np.ndarray) -> np.ndarray:
    """S_j(t), with a row for each outcome."""
    with np.errstate(all="ignore"):
        return np.exp(family.survival(np.log(times) - point[1::2, None], point[2::2, None])[0])


def require_current(patients: Patients, admitted: np.ndarray, as_of: np.datetime64) -> None:
    """Refuse a line list whose outcomes dry up before `as_of`, though many patients are still open.

    The rate of outcomes per patient-day after each of the last few outcomes is set against that in the weeks before.
    """
    if patients.count(CENSORED) < _noise(patients) * len(patients.time):
        return
    first = admitted.min()
    start, days = (admitted - first).astype(int), int((as_of - first).astype(int)) + 1
    end = start + patients.time.astype(int)
    outcomes = np.bincount(end[patients.outcome != CENSORED], minlength=days).cumsum()
    exposure = (np.bincount(start, minlength=days + 1) - np.bincount(end + 1, minlength=days + 1)).cumsum().cumsum()
    for day in np.flatnonzero(np.diff(outcomes, prepend=0))[::-1][:10]:
        since = max(day - 14, 0)
        seen, before = outcomes[-1] - outcomes[day], outcomes[day] - outcomes[since]
        after, earlier = exposure[days - 1] - exposure[day], exposure[day] - exposure[since]
        expected = before * after / max(earlier, 1)
        if seen < expected / 10 and bdtr(seen, seen + before, after / (after + earlier)) < 1e-4:
            refuse(
                patients,
                f"The list has {counted(seen, 'outcome')} from {first + day + 1} to as_of, {as_of}, "
                f"where the rate until then would give about {expected:,.0f}. If it was last brought up to date on "
                f"{first + day}, give that as as_of. Otherwise the open cases' outcomes were never recorded.",
            )


def _with_unrecorded(search: Search, point: np.ndarray) -> tuple[float, float, float]:
    """Let a share ρ of patients never get an outcome. Returns the gain in log-likelihood, ρ, and θ among the rest.

    A censored patient then contributes ρ + (1 − ρ) S(c), and every other contribution is multiplied by 1 − ρ.
    """
    likelihood = search.coarse
    y, weight = likelihood.sample.censored
    resolved = likelihood.without_censored()
    finished = sum(times.weight.sum() for times in (*likelihood.sample.events, *likelihood.sample.early))

    def value_and_score(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value, score, _ = resolved(x[:, :5])
        theta, rho = expit(x[:, :1]), expit(x[:, 5:])
        log_tail, by_a, by_b, *_ = likelihood.family.survival(y - x[:, 1:5:2].T[..., None], x[:, 2:5:2].T[..., None])
        dying, recovering = (1 - rho) * np.array([theta, 1 - theta]) * np.exp(log_tail)
        chance = rho + dying + recovering
        slopes = [
            dying * (1 - theta) - recovering * theta, dying * by_a[0], dying * by_b[0], recovering * by_a[1],
            recovering * by_b[1], rho * (1 - chance),
        ]  # fmt: skip
        value = value + finished * log_expit(-x[:, 5]) + np.log(chance) @ weight
        return value, np.c_[score, -finished * rho] + ((slopes / chance) @ weight).T

    def objective(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        shifts = np.r_[np.zeros((1, 6)), 1e-5 * np.eye(6)]  # the Hessian only steers, so it is differenced
        values, scores = value_and_score((x[:, None] + shifts).reshape(-1, 6))
        scores = scores.reshape(len(x), 7, 6)
        hessian = (scores[:, 1:] - scores[:, :1]) / 1e-5
        return values[::7], scores[:, 0], (hessian + hessian.swapaxes(1, 2)) / 2

    low, high = likelihood.sample.theta_range
    plain = resolved.climb(point[None]).x[0]
    starts = np.array([[*plain, logit(share * (high - low))] for share in (0.2, 0.8)])
    ascent = newton.maximise(objective, starts, longest_step=1.0, tolerance=1e-3, rounds=40)
    best = ascent.x[ascent.value.argmax()]
    # The gain is over the maximum of this same coarsened likelihood, which for short stays is not quite at `point`.
    plain_maximum = likelihood.climb(np.array([point, best[:5]])).value.max()
    return ascent.value.max() - plain_maximum, expit(best[5]), expit(best[0])


def _outcomes_dry_up(patients: Patients) -> bool:
    """Whether outcomes per patient-day are markedly fewer in the longest stays than in the middling ones."""
    finished = np.sort(patients.time[patients.outcome != CENSORED])
    count = len(finished)
    ranks = np.array([count // 2, count - 1 - count // 10, count - 1 - min(max(count // 50, 6), count // 10)])
    days = np.maximum(patients.time - finished[ranks, None], 0).sum(axis=1)
    outcomes = count - finished.searchsorted(finished[ranks], "right")
    return bool((outcomes[1:] * (days[0] - days[1:]) <= 0.7 * (outcomes[0] - outcomes[1:]) * days[1:]).any())


def require_recorded(patients: Patients, search: Search, point: np.ndarray) -> None:
    """Refuse open cases that outlast the lognormal fit at `point`, whose tail is the longest of the families'."""
    noise, theta = _noise(patients), expit(point[0])
    # The second fit would double the time taken, and is needed only if there is a plateau to explain.
    if search.event_free < noise / 4 or not _outcomes_dry_up(patients):
        return
    gain, rho, among_rest = _with_unrecorded(search, point)
    if gain > EVIDENCE and np.ptp([theta, (1 - rho) * among_rest, (1 - rho) * among_rest + rho]) > noise:
        refuse(
            patients,
            f"About {100 * rho:.2g}% of patients stay open far longer than those who finish, as if their outcomes were "
            "never recorded, or the list is older than its date. The fit would take them for true stays. Look up the "
            "longest open cases, or censor each at the last day that they were seen.",
        )


def require_within_reach(patients: Patients, family: Family, peaks: np.ndarray) -> None:
    """Refuse a best maximum that puts much of an outcome far beyond anyone's follow-up."""
    longest = patients.time.max()
    beyond = _waiting(family, peaks[0], np.array([HORIZON * longest]))[:, 0]
    if beyond.max() > MOST_BEYOND:
        others = "".join(f" Another maximum is at theta = {expit(peak[0]):.3f}." for peak in peaks[1:3])
        refuse(
            patients,
            f"The best fit, theta = {expit(peaks[0, 0]):.3f}, rests on extrapolation: it has {beyond.max():.0%} of "
            f"times to {NAMES[1 + beyond.argmax()]} beyond {HORIZON * longest:g}, and nobody was followed beyond "
            f"{longest:g}.{others} It needs longer follow-up, or outcomes that have not been recorded.",
        )
