"""Coverage of the MCID's intervals, and the paper's Tables 1 and 2. Name sections to run only those."""

import sys

import numpy as np
import pandas as pd
from harness import report

from clinedu import NoEstimateError, mcid


def coverage(design: str, sets: int, resamples: int = 400, **options: object) -> dict[str, object]:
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


def contrasts(name: str, column: str, sets: int = 300) -> dict[str, object]:
    """Coefficients, a group's MCID and a difference. The groups are those above and below the column's mean."""
    design, covered = mcid.DESIGNS[name], []
    z = list(design.patient)
    corners = design.mcid(pd.DataFrame(np.eye(len(z) + 1)[:, 1:], columns=z)).to_numpy()
    coef = np.r_[corners[0], corners[1:] - corners[0]]
    for seed in range(sets):
        data = mcid.simulate(design=design, seed=seed)
        try:
            boot = mcid.fit("change", "improved", z, data=data).bootstrap(400, seed, progress=False)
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
    plan = [(name, 300 if each.patient else 1000) for name, each in mcid.DESIGNS.items() if name != "scenario 2"]
    rows = [coverage(*each) for each in plan]
    rows += [coverage(name, 300, n=5000) for name in ("steps of 5", "steps of 5, two arms")]
    report("The default, 400 resamples", rows)


def kernel() -> None:
    designs = ["scenario 1", "scenario 2", "mostly improved", "skewed", "trial"]
    report("The default kernel, 200 resamples", [coverage(name, 100, 200, kernel="gaussian") for name in designs])


def groups() -> None:
    plan = [("mostly improved", "z1"), ("steps of 5, two arms", "treatment"), ("trial", "treatment")]
    report("Coefficients, groups and differences, 400 resamples", [contrasts(*each) for each in plan])


def rivals() -> None:
    designs = ["scenario 1", "mostly improved", "skewed"]
    rows = [coverage(name, 300, method=method) for name in designs for method in ("paper", "logistic")]
    report("The paper's method and logistic regression, on the default's data sets", rows)


def tables() -> None:
    for name, sets in (("linear", 100), ("gaussian", 20)):
        both = mcid.tables_1_and_2(sets, kernels=[name], resamples=200, seed=2027, progress=False)
        cells = [
            table.apply(lambda row: "{low:.3f} to {high:.3f} ({coverage:.3f})".format(**row), axis=1) for table in both
        ]
        rows = pd.concat(cells, axis=1, keys=["MCID (coverage)", "Error (coverage of 1/4)"]).reset_index()
        report(f"Tables 1 and 2: {sets} data sets, 200 resamples", rows.to_dict("records"))


if __name__ == "__main__":
    sections = {each.__name__: each for each in (default, kernel, groups, rivals, tables)}
    for section in sys.argv[1:] or sections:
        sections[section]()
