"""The guide's table of spellings."""

import re

import pytest
from shared_material import ROOT

from clinedu import check

TABLE = (ROOT / "docs/answers.md").read_text(encoding="utf-8").split("## Spelling")[1].split("\n\n")[2]
ROWS = [re.findall(r"`(.*?)`", line.replace(r"\|", "|")) for line in TABLE.splitlines()[2:]]


@pytest.mark.parametrize("forms", ROWS, ids=lambda forms: forms[0])
def test_the_forms_in_a_row_are_equal(forms):
    first, *others = forms
    assert others and [form for form in others if not (check(form, first) and check(first, form))] == []
    # An inequality or an equation, given where a value is wanted, is queried.
    other = check(others[0], ROWS[ROWS.index(forms) - 1][0])
    assert other.status == "wrong" or (other.status == "unreadable" and re.search("[<=]", others[0] + other.message))
