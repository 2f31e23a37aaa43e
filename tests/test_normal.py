import mpmath
import numpy as np
import pytest

from clinedu import InputError, fatality


def test_moments_match_mpmath_from_far_left_to_far_right():
    z = np.r_[np.linspace(-37, 12, 491), 5 + 1e-9, np.geomspace(12, 1e6, 120)]
    with mpmath.workdps(80):
        psi = [mpmath.npdf(x) / mpmath.ncdf(-x) for x in z.tolist()]
        variance = [float(1 - p * (p - x)) for p, x in zip(psi, z.tolist(), strict=True)]
    found = fatality.truncated_moments(0, 1, z)
    np.testing.assert_allclose(found[0], np.array(psi, dtype=float), rtol=1e-12)
    np.testing.assert_allclose(found[1], variance, rtol=1e-11)


def test_a_cut_far_to_the_left_changes_nothing():
    mean, variance = fatality.truncated_moments([1.0, 2.0], [[1.0], [3.0]], [-np.inf, -200])
    assert mean.tolist() == [[1, 2], [1, 2]] and variance.tolist() == [[1, 1], [9, 9]]


@pytest.mark.parametrize("args", [(0, 0, 1), (0, -1, 1), (np.nan, 1, 1), (0, 1, np.inf), (0, 1, np.nan)])
def test_impossible_arguments_are_refused(args):
    with pytest.raises(InputError):
        fatality.truncated_moments(*args)
