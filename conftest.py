"""Keep every test, and every notebook's kernel, away from a real student's progress and from the screen."""

import os
import sys

import pytest


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("CLINEDU_PROGRESS", str(tmp_path / "progress.json"))
    monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def pytest_configure(config):
    # Fixtures do not reach nbval's kernels, but the environment does.
    from tempfile import TemporaryDirectory

    folder = TemporaryDirectory(prefix="clinedu-")
    config.add_cleanup(folder.cleanup)
    os.environ["CLINEDU_PROGRESS"] = os.path.join(folder.name, "progress.json")
    for threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(threads, "1")


def pytest_collection_finish(session):
    if "matplotlib" in sys.modules:
        sys.modules["matplotlib"].use("agg")
