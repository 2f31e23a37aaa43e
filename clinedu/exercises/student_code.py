"""A student's own Python, run in their own kernel when they ask."""

import ast
import inspect
import io
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import numpy as np

from clinedu.checker.feedback.verdict import Unreadable, Verdict

_FILE = "<your answer>"
MOST_SECONDS = 5
_MOST_OUTPUT = 4000


class _TooLong(BaseException):
    """Not an Exception, so that a student's ``except Exception`` cannot swallow it."""


@contextmanager
def _running() -> Iterator[None]:
    """Turn any failure of the student's code, or a loop that does not end, into a message."""
    deadline, before = time.monotonic() + MOST_SECONDS, sys.gettrace()

    def watch(frame: Any, _event: str, _arg: Any) -> Any:
        if frame.f_code.co_filename != _FILE:
            return None
        frame.f_trace_opcodes = True  # a loop on one line starts no new line
        if time.monotonic() > deadline:
            raise _TooLong
        return watch

    sys.settrace(watch)
    try:
        yield
    except _TooLong:
        raise Unreadable(f"Your code was stopped after {MOST_SECONDS} seconds. Does a loop never end?") from None
    except (Exception, SystemExit) as error:
        raise Unreadable(f"Your code did not run. {type(error).__name__}: {error}") from None
    finally:
        sys.settrace(before)


def preview(source: str) -> Verdict:
    """Whether the text is Python that could define a function. It is not run."""
    try:
        tree = ast.parse(source)
    except SyntaxError as error:
        return Verdict("unreadable", f"Line {error.lineno} is not Python: {error.msg}.")
    except (ValueError, RecursionError, MemoryError):
        return Verdict("unreadable", "This is not Python.")
    if not any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in ast.walk(tree)):
        return Verdict("unreadable", "This defines no function. Begin with def.")
    return Verdict("read", "", "a Python function")


def run(source: str, namespace: dict[str, Any]) -> dict[str, Any]:
    """Run the code among these names and `np`, and return the functions that it defines."""
    namespace.setdefault("np", np)
    before = dict(namespace)
    with _running():
        exec(compile(source, _FILE, "exec"), namespace)
    return {name: f for name, f in namespace.items() if inspect.isfunction(f) and f is not before.get(name)}


def tried(source: str, call: str, namespace: dict[str, Any]) -> str:
    """What the code prints, and then the value of an expression that calls it."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed):
            run(source, namespace)
            with _running():
                result = repr(eval(compile(call.strip(), _FILE, "eval"), namespace)) if call.strip() else "It ran."
    except Unreadable as error:
        result = str(error)
    return printed.getvalue()[:_MOST_OUTPUT] + result[:_MOST_OUTPUT]
