"""Simulation studies and bootstraps: seeded chunks of work, spread over cores."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from clinedu.errors import require_count

T = TypeVar("T")
MOST_REPLICATES = 1_000_000


def replicate(
    task: Callable[[np.random.Generator, int], T],
    total: int,
    *,
    chunk: int,
    seed: int | None,
    n_jobs: int | None = None,
    progress: bool = True,
    label: str = "replicates",
) -> list[T]:
    """Call ``task(rng, size)`` on chunks whose sizes add up to `total`, and list what it returns.

    Each chunk has its own random stream, so the result depends on `seed` and `chunk` and never on
    `n_jobs`. With ``n_jobs=None``, an enclosing ``joblib.parallel_config`` decides where the chunks
    run. A bar appears after two seconds unless `progress` is false. `label` is the caller's keyword
    for `total`.

    >>> sum(replicate(lambda rng, size: size, 10, chunk=4, seed=0))
    10
    """
    from joblib import Parallel, delayed
    from tqdm import tqdm

    require_count(label, total, most=MOST_REPLICATES)
    sizes = [min(chunk, total - done) for done in range(0, total, chunk)]
    streams = np.random.default_rng(seed).spawn(len(sizes))
    jobs = (delayed(task)(rng, size) for rng, size in zip(streams, sizes, strict=True))
    results = []
    with tqdm(total=total, desc=label, delay=2, disable=not progress, leave=False) as bar:
        for size, result in zip(sizes, Parallel(n_jobs=n_jobs, return_as="generator")(jobs), strict=True):
            results.append(result)
            bar.update(size)
    return results
