"""Reference material that sits beside the checkout and is not ours to ship."""

import json
import os
import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"


def path(name):
    if not SHARED.is_dir():
        pytest.skip("the reference material in ../shared is absent")
    return SHARED / name


def table(name, **options):
    return pd.read_csv(path(f"reference/data/{name}.csv"), **options)


def expected(topic):
    return json.loads(path(f"reference/expected/{topic}.json").read_text(encoding="utf-8"))


def skip_or_fail(reason):
    """Skip for want of a tool, except where CI has promised to install it."""
    (pytest.fail if os.environ.get("CLINEDU_NO_SKIPS") else pytest.skip)(reason)


def documented(page, name):
    """The code block in a page of the manual whose first line is a comment with this file name."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.search(rf"```\w*\n(# {re.escape(name)}\n.*?)```", text, re.DOTALL)[1]
