"""The scan and the DC algorithm, against exhaustive search, an independent QP solver and the paper's dual."""

import numpy as np
import pytest
from pytest import approx
from scipy import sparse
from scipy.spatial.distance import pdist
from shared_material import skip_or_fail

from clinedu import mcid
from clinedu.mcid import dc, dual, losses
from clinedu.mcid.basis import Kernel, gaussian
from clinedu.mcid.scan import Curve, scan
from clinedu.mcid.screening import leverage


def sample(n, seed, design="mostly improved"):
    data = mcid.simulate(n, design=design, seed=seed)
    return data["change"].to_numpy(), np.where(data["improved"], 1.0, -1.0), data.iloc[:, 2:].to_numpy(dtype=float)


def step_objective(x, y, t, w, c, delta):
    return w @ (losses.hinge(y * (x - c), delta) - t * y * c / delta)


def by_piqp(x, y, t, w, design, quadratic, delta):
    """The least value of the primal (24) or (25), with a slack for each patient."""
    try:
        import piqp
    except ImportError:
        skip_or_fail("piqp is not installed")
    n, k = design.shape
    solver = piqp.SparseSolver()
    solver.settings.eps_abs, solver.settings.eps_rel = 1e-10, 1e-11
    solver.setup(
        sparse.block_diag([quadratic, sparse.csc_matrix((n, n))], "csc"), np.r_[-(w * t * y) @ design / delta, w],
        G=sparse.hstack([sparse.csc_matrix(y[:, None] * design / delta), -sparse.eye(n)], "csc"),
        h_u=y * x / delta - 1, x_l=np.r_[np.full(k, -np.inf), np.zeros(n)],
    )  # fmt: skip
    solver.solve()
    theta = solver.result.x[:k]
    return step_objective(x, y, t, w, design @ theta, delta) + theta @ quadratic @ theta / 2


def ours(x, y, t, w, design, penalty, delta):
    batch = dc.Batch(design.T[None], (x - delta * y)[None], y[None], w[None], leverage(design)[None])
    theta = dc.step(batch, t[None], delta, penalty, np.zeros((1, len(penalty))))[0]
    return step_objective(x, y, t, w, design @ theta, delta) + theta**2 @ penalty / 2


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("delta", [0.01, 0.6])
def test_a_linear_step_reaches_the_minimum_of_the_primal(seed, delta):
    rng = np.random.default_rng(seed)
    x, y, z = sample([40, 300, 1500][seed % 3], seed)
    if seed % 2:
        x, z = x.round(), z.round()
    design, w = np.c_[np.ones(len(x)), z], rng.multinomial(len(x), np.full(len(x), 1 / len(x))) / len(x)
    t = (y * (x - z @ [1, 2] + 0.6) < 0) & (seed % 4 > 0)
    penalty = np.r_[0, 1, 1] * 10.0 ** rng.integers(-5, 0)
    expected = by_piqp(x, y, t, w, design, np.diag(penalty), delta)
    assert ours(x, y, t, w, design, penalty, delta) == approx(expected, abs=1e-5)


@pytest.mark.parametrize(("delta", "penalty"), [(0.01, 1e-1), (0.01, 1e-2), (0.6, 1e-2), (0.6, 1e-4)])
def test_a_kernel_step_reaches_the_minimum_with_the_whole_kernel_matrix(delta, penalty):
    x, y, z = sample(150, 1, "scenario 2")
    t, w = y * (x - z @ [1, 2] + z**2 @ [1, 2]) < 0, np.full(150, 1 / 150)
    kernel = Kernel.of(z, None)
    assert kernel.bandwidth == approx(np.median(pdist(z))) and len(kernel.pivots) < 80
    sizes, directions = np.linalg.eigh(gaussian(z, z, kernel.bandwidth))
    whole, few = np.c_[np.ones(150), directions * np.sqrt(sizes.clip(0))], np.c_[np.ones(150), kernel.features(z)]
    expected = by_piqp(x, y, t, w, whole, np.diag(np.r_[0, np.full(150, penalty)]), delta)
    assert ours(x, y, t, w, few, np.r_[0, np.full(few.shape[1] - 1, penalty)], delta) == approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kernel", ["linear", "gaussian"])
def test_the_papers_method_follows_the_papers_dual_in_raw_units(kernel, seed):
    x, y, z = sample(70, seed)
    x, z = 3 * x + 5, z * [1, 2] + 4
    fit = mcid.fit(x, y, z, kernel, "paper", penalty=0.3, start="hinge")
    gram = z @ z.T if kernel == "linear" else gaussian(z, z, np.median(pdist(z)))
    steps = dual.descend(x, y, gram, 0.01, 0.3)
    assert fit.history == approx([each.objective for each in steps], abs=2e-3 if kernel == "gaussian" else 1e-5)
    assert fit.predict(z) == approx(steps[-1].alpha + gram @ steps[-1].v, abs=1e-2 if kernel == "gaussian" else 1e-5)


def test_the_default_is_the_same_algorithm_on_shifted_scores():
    x, y, z = sample(90, 5)
    fit, unit = mcid.fit(x, y, z, penalty=0.01), (z - z.mean(axis=0)) / z.std(axis=0)
    scale = fit.delta / (2 * 90**-0.2)
    assert scale == approx(np.std(x - np.c_[np.ones(90), z] @ np.linalg.lstsq(np.c_[np.ones(90), z], x)[0]))
    steps = dual.descend((x + y * fit.delta / 2) / scale, y, unit @ unit.T, fit.delta / scale, 0.01)
    assert len(steps) > 2 and fit.history == approx([each.objective for each in steps], abs=1e-6)
    assert (np.diff(fit.history) < 0).all()
    assert fit.at_iteration(1).predict(z) == approx(scale * (steps[1].alpha + unit @ unit.T @ steps[1].v), abs=1e-4)


def test_the_dual_has_an_intercept_when_no_multiplier_is_inside_the_box():
    x, y = np.array([1.0, 2, 3, 4]), np.array([-1.0, 1, -1, 1])
    found = dual.step(x, y, np.zeros((4, 4)), np.zeros(4), 0.1, 1.0)
    assert set(found.tau.round(9)) == {0, 1}
    assert found.alpha == approx(2.5)


@pytest.mark.parametrize("seed", range(20))
def test_scans_match_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=25).round(seed % 3)
    y, delta = np.where(x + rng.normal(size=25) > -0.5, 1.0, -1.0), rng.choice([0.01, 0.4, 2.5])
    weights, grid = rng.multinomial(25, np.full(25, 0.04), 30) / 25, np.arange(-8, 8, 0.005)
    found = scan(x - y * delta, y, delta, weights)
    table = weights @ losses.ramp(y[:, None] * (x[:, None] - grid), delta)
    reached = np.vecdot(
        weights, losses.ramp(y * (x - np.nan_to_num(found[:, None], posinf=9, neginf=-9, nan=9)), delta)
    )
    assert reached == approx(table.min(axis=1), abs=1e-9)
    assert (np.isfinite(found) == (table[:, [0, -1]].min(axis=1) > table.min(axis=1) + 1e-9)).all()
    curve = Curve.of(x, y)
    assert curve.errors() == approx([np.mean((x >= c) != (y > 0)) for c in curve.cutoffs])
    assert curve.auc == approx(1 - losses.zero_one(x[y > 0, None] - x[y < 0]).mean())


def test_a_resample_with_more_features_than_patients_matches_the_dual():
    x, y, _ = sample(60, 2, "symmetric, no covariates")
    z = np.random.default_rng(2).normal(size=(60, 6))
    fit = mcid.fit(x, y, z, "gaussian", "paper", penalty=3.0)
    rows, gram = np.random.default_rng(0).spawn(1)[0].integers(60, size=40), gaussian(z, z, fit.bandwidth)
    last = dual.descend(x[rows], y[rows], gram[np.ix_(rows, rows)], 0.01, 3.0)[-1]
    assert fit.bootstrap(20).values(z)[0] == approx(last.alpha + gram[:, rows] @ last.v, abs=1e-4)


def test_the_solvers_cautious_steps_reach_the_same_fit(monkeypatch):
    x, y, z = sample(120, 0)
    bold = mcid.fit(x, y, z).history
    monkeypatch.setattr("clinedu.mcid.interior.BOLD_ROUNDS", 0)
    assert mcid.fit(x, y, z).history == approx(bold, abs=1e-6)
