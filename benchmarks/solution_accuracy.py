"""Whole solutions, on published proofs: python benchmarks/solution_accuracy.py [developed_on] [set_aside]"""

import runpy
import zlib

from harness import SHARED, run_sections


def scored(is_aside):
    scorer = runpy.run_path(str(SHARED / "proofs/score.py"))
    paths = [path for path in SHARED.glob("proofs/texts/*.md") if (zlib.crc32(path.stem.encode()) % 3 == 0) == is_aside]
    return scorer["summary"](*scorer["score"]({path.stem: path.read_text(encoding="utf-8") for path in paths}))


def developed_on():
    print("Developed on:", scored(is_aside=False))


def set_aside():
    print("Set aside:", scored(is_aside=True))


if __name__ == "__main__":
    run_sections(developed_on, set_aside)
