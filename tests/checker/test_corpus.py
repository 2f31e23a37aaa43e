"""Typed answers from other checkers' test suites and bug reports, and model-labelled statistics answers."""

import json
import zlib
from functools import cache

import pytest
import shared_material

from clinedu import check, exercises


@pytest.mark.parametrize("name", ["algebra", "statistics", "reported"])
def test_every_case_gets_its_verdict(name):
    lines = shared_material.path(f"answers/{name}.jsonl").read_text(encoding="utf-8").splitlines()
    missed = []
    for case in map(json.loads, lines):
        verdict = check(case["student"], case["reference"], assume=case["assume"])
        if verdict.status not in (case.get("statuses") or ["right" if case["equivalent"] else "wrong"]):
            missed.append(f"{case['student']} against {case['reference']}: {verdict!r}")
    assert lines and not missed, "\n".join(missed)


def natural_rows():
    return list(map(json.loads, shared_material.path("answers/natural.jsonl").read_text(encoding="utf-8").splitlines()))


def is_held_out(row):
    """A third of the parts, which the checker was not developed on."""
    return zlib.crc32(f"{row['question']}/{row['part']}".encode()) % 3 == 0


def outcomes(rows):
    question = cache(exercises.get)
    parts = [question(row["question"], seed=row["seed"])[row["part"]] for row in rows]
    marked = [
        (row, part.check(row["student"]), part.reader.preview(row["student"]))
        for row, part in zip(rows, parts, strict=True)
    ]
    plain = [verdict for row, verdict, _ in marked if row["correct"] and not row.get("probing")]
    slips = [verdict for row, verdict, _ in marked if not row["correct"]]
    return {
        "Right answers that earn their marks": sum(map(bool, plain)) / len(plain),
        "Wrong answers diagnosed": sum(bool(verdict.cause) for verdict in slips) / len(slips),
        "Misjudged": [row["student"] for row, v, _ in marked if v.status == ("wrong" if row["correct"] else "right")],
        "Previewed untruly": [
            row["student"] for row, v, p in marked if (p.status == "read") != (v.status in ("right", "wrong"))
        ],
    }


def test_answers_as_students_write_them():
    earned, diagnosed, misjudged, untrue = outcomes(natural_rows()).values()
    assert earned >= 0.97 and diagnosed >= 0.85 and misjudged == untrue == []
