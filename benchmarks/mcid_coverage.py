"""Coverage of the MCID's intervals, and the paper's Tables 1 and 2. Name sections to run only those."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from harness import HELD_OUT, TUNING, report, run_sections
from scipy.special import expit, logit

from clinedu import NoEstimateError, mcid


def coverage(design: str, sets: int, resamples: int = 199, **options: object) -> dict[str, object]:
    study = mcid.study(design, sets=sets, resamples=resamples, seed=2027, progress=False, **options)
    table = study.summary()
    shares = table.apply(lambda row: f"{row['coverage']:.3f} ± {row['Monte Carlo error']:.3f}", axis=1)
    row = {
        "Design": design,
        "n": options.get("n", mcid.DESIGNS[design].n),
        "Method": options.get("method", "centred"),
        "Sets (refused)": f"{sets} ({study.refused})",
        "MCID": shares["MCID"],
        "Error": shares.get("error of the fitted rule", ""),
        "Bias": f"{study.bias:+z.2f}",
        "RMSE": f"{study.rmse:.2f}",
        "Length": f"{table.loc['MCID', 'high'] - table.loc['MCID', 'low']:.2f}",
        "Open": f"{table.loc['MCID', 'open']:.2f}",
    }
    print(*row.values(), sep=", ", file=sys.stderr)  # a section takes many minutes
    return row


def contrasts(name: str, column: str, sets: int = 150) -> dict[str, object]:
    """Coefficients, a group's MCID and a difference. The groups are those above and below the column's mean."""
    design, covered = mcid.DESIGNS[name], []
    z = list(design.patient)
    corners = design.mcid(pd.DataFrame(np.eye(len(z) + 1)[:, 1:], columns=z)).to_numpy()
    coef = np.r_[corners[0], corners[1:] - corners[0]]
    for seed in range(sets):
        data = mcid.simulate(design=design, seed=seed)
        try:
            boot = mcid.fit("change", "improved", z, data=data).bootstrap(199, seed, progress=False)
        except NoEstimateError:
            continue
        upper, truth = data[column] > data[column].mean(), design.mcid(data)
        low, high = np.c_[boot.coef_interval(), boot.group_interval(upper), boot.difference(upper, ~upper)]
        targets = np.r_[coef, truth[upper].mean(), truth[upper].mean() - truth[~upper].mean()]
        covered.append((low <= targets) & (targets <= high))
    *slopes, group, difference = np.mean(covered, axis=0)
    shares = {"Coefficients": f"{min(slopes):.3f} to {max(slopes):.3f}", "Group": f"{group:.3f}"}
    return {"Design": name, "Sets": len(covered), **shares, "Difference": f"{difference:.3f}"}


def default() -> None:
    plan = [(name, 150 if each.patient else 500) for name, each in mcid.DESIGNS.items() if name != "scenario 2"]
    rows = [coverage(*each) for each in plan]
    rows += [coverage(name, 300, n=5000) for name in ("steps of 5", "steps of 5, two arms")]
    report("The default, 199 resamples", rows)


def kernel() -> None:
    designs = ["scenario 1", "scenario 2", "mostly improved", "skewed", "trial"]
    report("The default kernel, 100 resamples", [coverage(name, 40, 100, kernel="gaussian") for name in designs])


def groups() -> None:
    plan = [("mostly improved", "z1"), ("steps of 5, two arms", "treatment"), ("trial", "treatment")]
    report("Coefficients, groups and differences, 199 resamples", [contrasts(*each) for each in plan])


def rivals() -> None:
    designs = ["scenario 1", "mostly improved", "skewed"]
    rows = [coverage(name, 150, method=method) for name in designs for method in ("paper", "logistic")]
    rows += [coverage(name, 150, method="paper", start="hinge") | {"Method": "paper, hinge start"} for name in designs]
    report("The paper's method and logistic regression, on the default's data sets", rows)


def tables() -> None:
    hinge: dict[str, Any] = {"start": "hinge", "methods": ["paper"]}
    for name, sets, options in (("linear", 40, {}), ("linear", 40, hinge), ("gaussian", 10, {})):
        both = mcid.tables_1_and_2(sets, kernels=[name], resamples=100, seed=2027, progress=False, **options)
        cells = [
            table.apply(lambda row: "{low:.3f} to {high:.3f} ({coverage:.3f})".format(**row), axis=1) for table in both
        ]
        rows = pd.concat(cells, axis=1, keys=["MCID (coverage)", "Error (coverage of 1/4)"]).reset_index()
        report(f"Tables 1 and 2: {sets} data sets, 100 resamples {options}", rows.to_dict("records"))


def curve(floor: float, ceiling: float, below: float, above: float) -> Callable[[np.ndarray], np.ndarray]:
    """A chance that is 1/2 at zero, and levels off at `floor` and `ceiling`, each over its own scale."""
    return lambda t: 0.5 + np.where(t < 0, (0.5 - floor) * np.tanh(t / below), (ceiling - 0.5) * np.tanh(t / above))


def drawn(rng: np.random.Generator) -> tuple[str, mcid.Design]:
    """Changes with an SD of about 15, under a logistic or kinked curve that may be steep, lopsided or both."""
    covariates, shape = rng.choice([0, 0, 0, 1, 2]), rng.choice(["normal", "skewed", "heavy"])
    n = round(np.exp(rng.uniform(np.log(100), np.log(1500 if covariates else 6000))))
    scale, step, centre = np.exp(rng.uniform(np.log(0.3), np.log(10))), rng.choice([0, 0, 0, 1]), rng.uniform(-9, 6)
    floor, ceiling = rng.permutation([rng.uniform(0, 0.35), rng.uniform(0, 0.1)]) * [1, -1] + [0, 1]
    offset = scale * logit((0.5 - floor) / (ceiling - floor))
    kinked = curve(floor, ceiling, 2 * scale, 2 * scale * rng.uniform(0.5, 2))
    smooth, slopes = rng.random() < 0.7, rng.normal(0, 3, covariates)

    def chance(t: np.ndarray) -> np.ndarray:
        return floor + (ceiling - floor) * expit((t + offset) / scale) if smooth else kinked(t)

    def draw(rng: np.random.Generator, n: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        noise = {"normal": rng.normal(size=n), "skewed": (rng.gamma(4, size=n) - 4) / 2, "heavy": rng.standard_t(5, n)}
        change = 15 * noise[shape]
        return change.round() if step else change, {f"z{k}": rng.normal(size=n) for k in range(covariates)}

    def threshold(z: Any) -> Any:
        return centre + sum(slope * z[f"z{k}"] for k, slope in enumerate(slopes))

    name = f"{floor:.2f} to {ceiling:.2f} over {scale:.1f}, {shape}, step {step}, {covariates} covariates"
    return name, mcid.Design(draw, threshold, chance, n, {f"z{k}": 0.5 for k in range(covariates)})


def covers(name: str, design: mcid.Design, sets: int, resamples: int = 199) -> dict[str, object]:
    """The MCID's interval alone, which is far quicker than a study."""
    ends, z, truth = [], list(design.patient), design.mcid(design.patient)
    for seed in range(sets):
        try:
            fit = mcid.fit("change", "improved", z, data=mcid.simulate(design=design, seed=[design.n, seed]))
        except NoEstimateError:
            continue
        ends.append(np.ravel(fit.bootstrap(resamples, seed, progress=False).interval(design.patient or None)))
    low, high = np.transpose(ends)
    share, length = np.mean((low <= truth) & (truth <= high)), np.median(high - low)
    return {"Design": name, "n": design.n, "Sets": len(low), "MCID": f"{share:.3f}", "Median length": f"{length:.3g}"}


def steep(sets: int = 400) -> None:
    def design(scale: float, n: int) -> mcid.Design:
        offset = scale * logit(2 / 7)
        return mcid.Design(
            lambda rng, n: (rng.normal(10, 15, n), {}), lambda z: 5 + offset,
            lambda t: 0.3 + 0.7 * expit((t + offset) / scale), n,
        )  # fmt: skip

    rows = [covers(f"s = {s}", design(s, n), sets) for s in (0.25, 1, 2) for n in (150, 500, 3000)]
    report("Changes from N(10, 15²), and a chance of 0.3 + 0.7 expit((x − 5)/s)", rows)


def random(seed: int = HELD_OUT + 1, designs: int = 30, sets: int = 300) -> None:
    rng = np.random.default_rng(seed)
    plan = [drawn(rng) for _ in range(designs)]
    rows = [covers(name, design, sets // 2 if design.patient else sets) for name, design in plan]
    report(f"Designs from seed {seed}", rows)


def tuning() -> None:
    """The first held-out designs showed a fault, which was mended, so they now count as tuned on."""
    random(TUNING, 20, 150)
    random(HELD_OUT)


if __name__ == "__main__":
    run_sections(steep, tuning, random, default, kernel, groups, rivals, tables)
