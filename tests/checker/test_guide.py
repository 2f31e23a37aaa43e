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
    above = ROWS[ROWS.index(forms) - 1][0]
    is_statement = re.search(r"^[^{(]*[<=]", above + first) and "if" not in above + first  # never a value's equal
    assert check(others[0], above).status in (("wrong", "unreadable") if is_statement else ("wrong",))
