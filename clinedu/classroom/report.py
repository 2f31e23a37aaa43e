"""The class's results as a command reports them: what changed, what waits, and which parts were hard."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from clinedu.checker.feedback.verdict import printable
from clinedu.classroom.assignment import Assignment
from clinedu.classroom.book import NOT_MARKED, Row
from clinedu.classroom.decisions import dispute
from clinedu.classroom.intake import label
from clinedu.classroom.record import Change, File, this_version
from clinedu.errors import counted, listing

MOST_LINES = 20


@dataclass(frozen=True, repr=False)
class Report:
    """The marking after a command.

    Attributes
    ----------
    rows
        One for each student who has not been dropped.
    waiting
        The files that wait for the instructor, from this run or any before it.
    changes
        Each change to a student's marks since the last report.
    """

    assignment: Assignment
    rows: list[Row]
    waiting: list[File]
    changes: list[Change]
    notices: list[str]
    folder: Path

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        """A line on each waiting file, under each student whom it may belong to."""
        found = defaultdict(list)
        for file in self.waiting:
            for code in {file.paper, file.named} - {""}:
                found[code].append(_waits(file))
        return found

    def note(self, row: Row) -> str:
        """Anything unusual about a student's files."""
        files = self._files.get(row.student.code, [])
        if not row.script:
            return " ".join(files) or "No submission."
        return " ".join(["Nothing is typed in the file.", *files] if row.script.blank else files)

    @property
    def strays(self) -> list[str]:
        """A line for each waiting file that belongs to nobody in the class."""
        codes = {row.student.code for row in self.rows}
        return [_waits(file) for file in self.waiting if not codes & {file.paper, file.named}]

    @cached_property
    def remarks(self) -> list[str]:
        """A line for each student or file that needs a look. Those who handed nothing in come last."""
        noted = [(row, note) for row in self.rows if (note := self.note(row))]
        absent = [f"{row.student}: {note}" for row, note in noted if note == "No submission."]
        return [f"{row.student}: {note}" for row, note in noted if note != "No submission."] + self.strays + absent

    @cached_property
    def conflicts(self) -> list[str]:
        """A line for each part on which two entries disagree."""
        outcomes = ((row, key, outcome) for row in self.rows for key, outcome in row.outcomes.items())
        return [f"{row.student}, {key}. {dispute(outcome)}" for row, key, outcome in outcomes if outcome.conflicts]

    @property
    def outdated(self) -> str:
        """A line on any marks that today's questions and checker did not give."""
        judgements = [each.judgement for row in self.rows for each in row.outcomes.values() if each.judgement]
        texts = self.assignment.texts
        mended = {id for each in judgements if each.question != texts[id := each.part.partition(".")[0]]}
        if mended:
            cause = f"Some marks were given before {listing(sorted(mended))} was mended"
        elif any(each.version != this_version() for each in judgements):
            cause = "Some marks were given by another version of clinedu"
        else:
            return ""
        return f"{cause}, and they stand. To see what would change, run: clinedu remark {self.folder.parent}"

    @property
    def standing(self) -> str:
        """How far the marking has got."""
        unreadable = {file.paper for file in self.waiting if file.fault}
        received = [row for row in self.rows if row.script or row.student.code in unreadable]
        by_hand = sum(row.waiting for row in received)
        said = [f"{len(received):,} of {counted(len(self.rows), 'student')} handed in."]
        if by_hand:
            said.append(f"{counted(by_hand, 'part')} to mark by hand, in review.csv.")
        if self.conflicts:
            said.append(f"{counted(len(self.conflicts), 'conflict')} to settle, in review.csv.")
        if self.waiting:
            said.append(f"{counted(len(self.waiting), 'file')} to choose or ignore, with clinedu choose.")
        return " ".join(said if len(said) > 1 or not received else [*said, "Every part is marked."])

    @property
    def changed(self) -> list[str]:
        """A line for every total that changed. Many totals that were marked for the first time share one."""
        first = [change for change in self.changes if change.before == NOT_MARKED]
        brief = len(first) > MOST_LINES
        lines = [
            f"  {self.assignment.by_code[change.paper]}: {change.before} -> {change.after} ({change.why})"
            for change in self.changes
            if not (brief and change.before == NOT_MARKED)
        ]
        if brief:
            lines.append(f"  {len(first):,} students have their first marks, as changes.csv lists.")
        return ["Totals that changed:", *lines] if lines else ["No total changed."]

    def __repr__(self) -> str:
        remarks = self.remarks[:MOST_LINES]
        if len(self.remarks) > MOST_LINES:
            remarks.append(f"... and {len(self.remarks) - MOST_LINES:,} more, in report.html.")
        where = f"The gradebook, review list, class report and feedback are in {self.folder}."
        # What was just said of re-marking need not be said again.
        outdated = "" if any("clinedu remark" in notice for notice in self.notices) else self.outdated
        lines = [*self.notices, *self.changed, self.standing, *self.conflicts, *remarks, outdated, where]
        return printable("\n".join(filter(None, lines)))

    def parts(self) -> list[dict[str, Any]]:
        """For each part, hardest first: the share of its marks earned, the count of each state, and its mistakes."""
        found = []
        for key in self.assignment.worth:
            outcomes = [row.outcomes[key] for row in self.rows if row.script]
            earned = [outcome.earned / outcome.out_of for outcome in outcomes if outcome.earned is not None]
            wrong = [
                outcome.verdict
                for outcome in outcomes
                if outcome.verdict is not None and outcome.verdict.status == "wrong"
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


def _waits(file: File) -> str:
    return f"F{label(file)[1:]} waits. {file.doubt}"
