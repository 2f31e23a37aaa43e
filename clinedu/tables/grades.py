"""Grades written as words, and their order."""

import re
from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clinedu.tables.columns import tidy

_LADDERS = [
    [rung.split("/") for rung in ladder.split()]
    for ladder in (
        "no/n/false/f/negative/neg/absent/- yes/y/true/t/positive/pos/present/+",
        "none/absent/normal/asymptomatic mild/slight moderate/middle severe",
        "low medium/moderate/intermediate high",
        "i ii iii iv v vi",
    )
]

_NUMBERED = re.compile(r"(?:grade |stage |level |class )?(-?\d+)(?:\s*[-–.:=)]?\s*\(?[^\W\d]\D*)?")


def spelt(label: object) -> Any:
    """`tidy`, with whole numbers as ints so that they print as grades do."""
    value = tidy(label)
    whole = isinstance(value, Real | np.bool_) and float(value).is_integer()
    return int(value) if whole else value


def rungs(labels: Collection[Any]) -> dict[Any, int] | None:
    """A rank for each tidied label, if the words have a known order or start with their numbers. Synonyms tie.

    >>> rungs(["high", "low"]), rungs(["2. moderate", "1. mild"]), rungs(["red", "blue"])
    ({'high': 2, 'low': 0}, {'2. moderate': 2, '1. mild': 1}, None)
    """
    for ladder in _LADDERS:
        rung = {word: j for j, words in enumerate(ladder) for word in words}
        if all(label in rung for label in labels):
            return {label: rung[label] for label in labels}
    numbered = {label: int(match[1]) for label in labels if (match := _NUMBERED.fullmatch(str(label)))}
    # "1a" and "1b" are different grades with one number, where "1. mild" and "1 - mild" are one grade.
    wordings = {re.sub(r"\W", "", label) for label in map(str, labels)}
    return numbered if len(numbered) == len(labels) and len(set(numbered.values())) == len(wordings) else None


def above_none(labels: Collection[Any]) -> bool:
    """Whether these tidied labels are all from mild to severe, so that a grade "none" is to be expected."""
    severities = {word for words in _LADDERS[1][1:] for word in words}
    return bool(labels) and set(labels) <= severities


def lacks_none(column: pd.Series) -> bool:
    """Whether the column may have had a grade "None", which pandas reads as missing."""
    return column.dtype.kind == "O" and column.isna().any() and above_none({*map(tidy, column.unique())} - {None})
