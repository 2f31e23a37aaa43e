"""Typed answers from other checkers' test suites and bug reports, and model-labelled statistics answers."""

import json

import pytest
import shared_material

from clinedu import check


@pytest.mark.parametrize("name", ["algebra", "statistics", "reported"])
def test_every_case_gets_its_verdict(name):
    lines = shared_material.path(f"answers/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    missed = []
    for case in map(json.loads, lines):
        verdict = check(case["student"], case["reference"], assume=case["assume"])
        if verdict.status not in (case.get("statuses") or ["right" if case["equivalent"] else "wrong"]):
            missed.append(f"{case['student']} against {case['reference']}: {verdict!r}")
    assert lines and not missed, "\n".join(missed)
