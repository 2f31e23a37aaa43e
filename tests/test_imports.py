"""Imports point one way, and a fit loads only what it uses."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from shared_material import ROOT

TOPICS = [path.parent.name for path in sorted(ROOT.glob("clinedu/*/formulas.py"))]
DOWNWARDS = [
    ["cli"], ["classroom", "publishing"], ["exercises"], ["solutions"], ["models"], TOPICS, ["symbolic"], ["checker"],
    ["figures", "sliders"], ["inference"], ["tables"], ["documents", "datasets"], ["errors"],
]  # fmt: skip
LAYERS = {name: -depth for depth, names in enumerate(DOWNWARDS) for name in names}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, path
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_down_the_layers():
    edges = {
        (path.relative_to(ROOT).parts[1].removesuffix(".py"), name.split(".")[1])
        for path in ROOT.glob("clinedu/**/*.py")
        for name in imported(path)
        if name.startswith("clinedu.")
    }
    assert ("classroom", "exercises") in edges
    assert not [(a, b) for a, b in edges if a != b and LAYERS[b] >= LAYERS[a]]


@pytest.mark.parametrize(
    "use",
    [
        "fatality.fit('time', 'outcome', data=datasets.icu_pneumonia()).interval()",
        "raters.fit(datasets.carcinoma(), classes=2).accuracy()",
        "multistage.fit_ordinal([0, 1, 2, 1, 0, 2, 1], [[1], [2], [3], [4], [3], [2], [0]]).summary()",
        "mcid.fit([1, 2, 3, 4, 5, 6, 7, 8] * 5, [0, 0, 1, 0, 1, 0, 1, 1] * 5).summary()",
    ],
    ids=lambda use: use.split(".")[0],
)
def test_a_fit_loads_no_algebra_or_plotting(use):
    code = f"import sys; from clinedu import datasets, {use.split('.')[0]}; {use}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded and not {"sympy", "matplotlib", "ipywidgets"} & set(loaded)


def test_no_files_import_each_other_in_a_circle():
    files = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("clinedu/**/*.py")}
    graph = {
        module: {name if name in files else name.rpartition(".")[0] for name in imported(path)} & set(files)
        for module, path in files.items()
    }
    assert graph["clinedu.checker.expressions"] and len(list(TopologicalSorter(graph).static_order())) == len(files)


def test_the_checker_needs_only_flint():
    code = (
        "import sys; before = set(sys.modules); from clinedu import check, check_number, check_working;"
        "assert check('E(X)', 'E[X]') and check_number('1/2', 0.5) and check_working(['x^3 = 8', 'x = 2']);"
        "print(*{name.partition('.')[0] for name in set(sys.modules) - before} - set(sys.stdlib_module_names))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in loaded if "cython" not in name} == {"clinedu", "flint", "lazy_loader"}
