"""The class's results: the gradebook, and the report on hard parts and common mistakes."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from clinedu.checker.feedback.verdict import printable
from clinedu.classroom import spreadsheets
from clinedu.classroom.assignment import Assignment, Student
from clinedu.classroom.marking import Outcome, Script
from clinedu.classroom.rendering import write_page
from clinedu.errors import counted

NOT_MARKED = "not marked"


@dataclass(frozen=True)
class Row:
    """One student's outcomes, keyed QUESTION.PART. `script` is None if they handed nothing in."""

    student: Student
    script: Script | None
    outcomes: dict[str, Outcome]

    @property
    def so_far(self) -> float | None:
        """The total of the parts that are marked, or None if none is."""
        earned = [outcome.earned for outcome in self.outcomes.values() if outcome.earned is not None]
        return sum(earned) if earned else None

    @property
    def waiting(self) -> int:
        """How many parts are not marked."""
        return sum(outcome.earned is None for outcome in self.outcomes.values())

    @property
    def note(self) -> str:
        """Anything unusual about the student's files."""
        if self.script is None:
            return "No submission."
        several = [f"{len(self.script.files)} files: {', '.join(self.script.files)}."] * (len(self.script.files) > 1)
        return " ".join(several + self.script.faults)


@dataclass(frozen=True, repr=False)
class Report:
    """What `mark` found. `strays` has a line for each file that could not be given to a student."""

    assignment: Assignment
    rows: list[Row]
    strays: list[str]
    folder: Path

    @property
    def remarks(self) -> list[str]:
        """A line for each student or file that needs a look."""
        return [f"{row.student}: {row.note}" for row in self.rows if row.note] + self.strays

    @property
    def standing(self) -> str:
        """How far the marking has got."""
        received = [row for row in self.rows if row.script]
        waiting = sum(row.waiting for row in received)
        return (
            f"{len(received):,} of {counted(len(self.rows), 'student')} handed in. "
            + (f"{counted(waiting, 'part')} to mark by hand, in review.csv." if waiting else "Every part is marked.")
        )  # fmt: skip

    def __repr__(self) -> str:
        remarks = self.remarks
        more = [f"... and {len(remarks) - 20:,} more, in report.html."] * (len(remarks) > 20)
        where = f"The gradebook, review list, class report and feedback are in {self.folder}."
        return printable("\n".join([self.standing, *remarks[:20], *more, where]))

    def parts(self) -> list[dict[str, Any]]:
        """For each part, hardest first: the share of its marks earned, the count of each state, and its mistakes."""
        found = []
        for key, worth in self.assignment.worth.items():
            outcomes = [row.outcomes[key] for row in self.rows if row.script]
            earned = [outcome.earned / worth for outcome in outcomes if outcome.earned is not None]
            wrong = [
                outcome.verdict for outcome in outcomes if outcome.state == "wrong" and outcome.verdict is not None
            ]
            kinds = [v.advice or (f"A slip of the kind: {v.cause}." if v.cause else "") for v in wrong]
            found.append(
                {
                    "key": key,
                    "share": fmean(earned) if earned else None,
                    "states": Counter(outcome.state for outcome in outcomes),
                    "waiting": len(outcomes) - len(earned),
                    "mistakes": Counter(filter(None, kinds)).most_common(4),
                    "answers": [pair for pair in Counter(v.read_as for v in wrong).most_common(3) if pair[1] > 1],
                }
            )
        return sorted(found, key=lambda part: 2 if part["share"] is None else part["share"])

    def write(self) -> None:
        """Write gradebook.csv and report.html."""
        worth = self.assignment.worth

        def cell(earned: float | None) -> object:
            return NOT_MARKED if earned is None else earned

        lines = (
            [row.student.id, row.student.name, *(cell(row.outcomes[key].earned) for key in worth)]
            + [cell(row.so_far), cell(None if row.waiting else row.so_far), sum(worth.values()), row.note]
            for row in self.rows
        )
        header = ["id", "name", *worth, "so far", "total", "out of", "note"]
        spreadsheets.write(self.folder / "gradebook.csv", [header, *lines])
        write_page(self.folder / "report.html", "report", f"{self.assignment.plan.title}: class report", report=self)
