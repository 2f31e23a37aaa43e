"""The answer checker beside sympy's parse-and-simplify, at its limits, on injected slips, and over the whole bank."""

import json
import signal
import sys
from pathlib import Path
from time import perf_counter

import numpy as np
import sympy as sp
from harness import SHARED, duration, report
from sympy.parsing.latex import parse_latex
from sympy.parsing.sympy_parser import convert_xor, implicit_multiplication, parse_expr, standard_transformations

from clinedu import check, exercises

TESTS = Path(__file__).parent.parent / "tests"
sys.path += [str(TESTS), str(TESTS / "checker")]


def timed(work, *args):
    began = perf_counter()
    return work(*args), perf_counter() - began


def by_sympy(case):
    """Sympy's verdict, or None where it cannot read the case. It has 5 s, and is told the symbols and what Φ means."""
    flags = {"positive": {"positive": True}, "probability": {"positive": True}}
    names = {name: sp.Symbol(name, **flags.get(str(kind), {"real": True})) for name, kind in case["assume"].items()}
    names |= {"e": sp.E, "ln": sp.log, "Phi": lambda z: (1 + sp.erf(z / sp.sqrt(2))) / 2}
    names |= {"phi": lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)}

    def parsed(text):
        if "\\" in text or "{" in text:
            return parse_latex(text, backend="lark")
        return parse_expr(text, dict(names), (*standard_transformations, convert_xor, implicit_multiplication))

    signal.alarm(5)
    try:
        return sp.simplify(parsed(case["student"]) - parsed(case["reference"])) == 0
    except TimeoutError:
        return False
    except Exception:
        return None
    finally:
        signal.alarm(0)


def ours(case):
    return check(case["student"], case["reference"], assume=case["assume"]).status


def out_of_time(*_):
    raise TimeoutError


def corpora():
    signal.signal(signal.SIGALRM, out_of_time)
    warm = {"student": r"\frac{1}{q}", "reference": "q^-1 + 0*Phi(q)", "assume": {}}
    ours(warm), by_sympy(warm)
    rows = []
    for name in ("algebra", "statistics"):
        cases = list(map(json.loads, (SHARED / f"answers/{name}.jsonl").read_text(encoding="utf-8").splitlines()))
        cases = [case for case in cases if "equivalent" in case]
        truth = np.array([case["equivalent"] for case in cases])
        status, mine = map(np.array, zip(*(timed(ours, case) for case in cases), strict=True))
        verdicts, theirs = map(np.array, zip(*(timed(by_sympy, case) for case in cases), strict=True))
        read = np.array([verdict is not None for verdict in verdicts])
        rows.append(
            {
                "Cases": f"{len(cases)} {name}",
                "Right verdicts": f"{np.mean(status == np.where(truth, 'right', 'wrong')):.0%}",
                "Read by sympy": read.sum(),
                "Median on those": duration(np.median(mine[read])),
                "sympy's median": duration(np.median(theirs[read])),
                "Ratio": f"{np.median(theirs[read]) / np.median(mine[read]):.1f}×",
                "Our slowest": duration(mine.max()),
            }
        )
    report("Each case checked once", rows)


def the_rest():
    from test_safety import PAST_A_LIMIT
    from test_slips import named

    times = []
    for question in (exercises.get(id, seed=101) for id in exercises.bank()):
        for part in (part for part in question.parts.values() if part.kind != "written"):
            for answer in (part.answer, *(mistake.answer for mistake in part.mistakes)):
                times.append(timed(part.check, answer if part.kind == "function" else part.typed(answer))[1])
    slips = named(seed=2027, count=2000)
    figures = {
        f"A check over the bank ({len(times):,} model answers and mistakes): median": duration(np.median(times)),
        "95th percentile": duration(np.quantile(times, 0.95)),
        "Slowest": duration(max(times)),
        "Slowest refusal of input past a limit": duration(max(timed(check, t, "x")[1] for t in PAST_A_LIMIT.values())),
        "Kind of slip named, of 2,000 injected": f"{np.mean([made == cause for made, cause, *_ in slips]):.1%}",
    }
    report("The bank, limits and slips", [{"Measure": key, "Result": value} for key, value in figures.items()])


def as_students_write():
    from test_corpus import is_held_out, natural_rows, outcomes

    rows = natural_rows()
    sets = {"Developed on": [r for r in rows if not is_held_out(r)], "Set aside": list(filter(is_held_out, rows))}
    report("Answers as students write them", [{"Rows": name, **outcomes(chosen)} for name, chosen in sets.items()])


def dear_cases():
    from test_safety import DEAR

    times = {name: timed(work)[1] for name, work in DEAR.items()}
    report("The dearest inputs found", [{"Input": name, "Time": duration(time)} for name, time in times.items()])


if __name__ == "__main__":
    as_students_write()
    dear_cases()
    the_rest()
    corpora()
