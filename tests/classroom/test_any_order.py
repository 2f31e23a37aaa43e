"""Whatever is done, in whatever order, nothing entered is lost and no total changes without being reported.

The machine keeps its own account of what students and markers did, and compares it with the gradebook and with what
the commands printed. Kills are real: a forked command gets SIGKILL just before one of its writes.
"""

import os
import re
import signal
import sys
import traceback
from collections import defaultdict
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from a_class import BEN, ESSAY, FORMULA, LUKASZ, ZOE, Course, rows, write_rows
from hypothesis import HealthCheck, settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from clinedu import classroom
from clinedu.classroom.record import Decision, File, open_record

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills and races need fork")
WRITES = {"executemany", "fsync", "replace", "rename", "unlink", "write"}
PICK = st.integers(0, 99)
# Marking a script takes about 130 steps, and assigning about 220.
KILL = st.none() | st.sampled_from(range(130)) | st.sampled_from(range(130, 240))


def forked(work, kill_at=None):
    """Start some work in another process, which dies at its `kill_at`th write, commit or entry."""
    if child := os.fork():
        return child
    steps = count()

    def watch(frame, event, function):
        writing = event == "c_call" and function.__name__ in WRITES
        recording = event in ("call", "return") and frame.f_code.co_qualname in ("Record.add", "Record.commit")
        if (writing or recording) and next(steps) == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.setprofile(None if kill_at is None else watch)
        work()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


class Term(RuleBasedStateMachine):
    @initialize()
    def begin(self):
        self.scratch = TemporaryDirectory()
        self.course = Course(Path(self.scratch.name))
        self.log = self.course.home / "console"
        self.ids, self.fresh = [ZOE, BEN, LUKASZ], count(1)
        self.key, self.essay_worth = "d/T", 3
        self.downloads, self.sent, self.lists = [], set(), []
        self.typed = {}  # each student's formula and essay, in the file that should count
        self.judged = defaultdict(dict)  # the mark that each of their formulas was first given
        self.entered = defaultdict(list)  # by student and essay: each share of its marks that was entered
        self.standing = {}  # and the one that should count
        self.disputed = set()
        self.hand_in(0, "d/T", "A.", None)

    def teardown(self):
        if hasattr(self, "scratch"):
            self.scratch.cleanup()

    def tell(self, text):
        with self.log.open("a", encoding="utf-8") as file:
            file.write(text + "\n")

    def mark(self, *paths, kill_at=None, **options):
        def work():
            classroom.mark(self.course.folder, paths, tell=self.tell, **options)

        if kill_at is not None:
            assert os.waitstatus_to_exitcode(os.waitpid(forked(work, kill_at), 0)[1]) in (0, -signal.SIGKILL)
        work()
        self.check()

    def download(self, id, formula, essay):
        """A folder with one new file. It should count unless it drops an answer."""
        work = self.course.work(id).type(FORMULA, formula).type(ESSAY, essay)
        work.notebook["metadata"]["saved"] = number = next(self.fresh)
        work.save(path := self.course.home / f"download-{number}/work.ipynb")
        self.downloads.append(path.parent)
        self.sent.add(path.read_bytes())
        if essay or not self.typed.get(id, ("", ""))[1]:
            self.typed[id] = formula, essay
            self.judged[id].setdefault(formula, 2 * (formula == self.key))
        return path.parent

    @rule(
        who=PICK,
        formula=st.sampled_from(["d/T", "T/d"]),
        essay=st.sampled_from(["A.", "B.", ""]),
        kill_at=KILL,
    )
    def hand_in(self, who, formula, essay, kill_at):
        self.mark(self.download(self.ids[who % len(self.ids)], formula, essay), kill_at=kill_at)

    @rule(which=PICK)
    def mark_an_old_download(self, which):
        self.mark(self.downloads[which % len(self.downloads)])

    def fill(self, which, pick):
        """A copy of some list so far with one new mark in it. It counts unless it missed a later one."""
        table, known = self.lists[which % len(self.lists)]
        essays = [row for row in table if row["part"] == ESSAY and row["answer"]]
        if not essays:
            return table
        row = essays[pick % len(essays)]
        answer, mark = (row["id"], row["answer"]), 0.0137 * next(self.fresh)
        share = round(mark, 4) / float(row["out of"])
        self.entered[answer].append(share)
        if self.standing.get(answer) == known.get(answer):
            self.standing[answer] = share
            self.disputed.discard(answer)
        else:
            self.disputed.add(answer)
        return self.course.filled({(row["id"], ESSAY): f"{mark:.4f}"}, table)

    @rule(pick=PICK, kill_at=KILL)
    def edit(self, pick, kill_at):
        self.stale_edit(-1, pick, kill_at)

    @rule(which=PICK, pick=PICK, kill_at=KILL)
    def stale_edit(self, which, pick, kill_at):
        if table := self.fill(which, pick):
            write_rows(self.course.review, table)
        self.mark(kill_at=kill_at)

    def assign(self, accept=False, kill_at=None):
        def work():
            home = self.course.home
            classroom.assign(home / "w.toml", home / "class.csv", verify=False, remark=accept, tell=self.tell)

        if kill_at is not None:
            assert os.waitstatus_to_exitcode(os.waitpid(forked(work, kill_at), 0)[1]) in (0, -signal.SIGKILL)
        work()

    @precondition(lambda self: len(self.ids) < 5)
    @rule(kill_at=KILL)
    def add_a_student_to_a_list_without_zeros(self, kill_at):
        self.ids.append(str(900 + len(self.ids)))
        self.course.list_class(*(f"{int(id)}," for id in self.ids))
        self.assign(kill_at=kill_at)
        self.check()

    @rule(reweigh=st.booleans(), accept=st.booleans(), kill_at=KILL)
    def mend(self, reweigh, accept, kill_at):
        old, self.key = self.key, self.key[::-1]
        self.course.edit("rate.py", f'answer="{old}"', f'answer="{self.key}"')
        self.essay_worth = 9 - self.essay_worth if reweigh else self.essay_worth
        plan = f'title = "Rates"\nmode = "assessed"\nquestions = ["rate.py"]\n[marks]\nrate.essay = {self.essay_worth}'
        (self.course.home / "w.toml").write_text(plan)
        self.assign(accept, kill_at)
        # A mend that alters no mark needs no consent.
        now = {id: {formula: 2 * (formula == self.key)} for id, (formula, _) in self.typed.items()}
        if accept or "changes no mark" in self.log.read_text(encoding="utf-8")[self.read :]:
            self.judged = defaultdict(dict, now)
        self.check()

    @rule(which=PICK, pick=PICK)
    def two_runs_at_once(self, which, pick):
        copy = self.course.home / "colleague.csv"
        write_rows(copy, self.fill(which, pick) or [{"id": "", "part": "", "mark": ""}])
        jobs = [(self.download(ZOE, "T/d", "B."), [copy]), (self.download(BEN, "d/T", "A."), [])]
        children = [
            forked(lambda job=job: classroom.mark(self.course.folder, job[0], review=job[1], tell=self.tell))
            for job in jobs
        ]
        assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
        self.check()

    def check(self):
        gradebook, table = self.course.gradebook, rows(self.course.review)
        listed = {row["id"]: row for row in table if row["part"] == ESSAY}
        assert list(gradebook) == self.ids and not list(self.course.folder.rglob("*.partial"))
        for id, (formula, essay) in self.typed.items():
            assert float(gradebook[id][FORMULA]) == self.judged[id][formula]
            if (id, essay) in self.standing:
                share = float(gradebook[id][ESSAY]) / float(listed[id]["out of"])
                assert share == pytest.approx(self.standing[id, essay], abs=1e-4)
                assert ("Conflict" in listed[id]["why"]) == ((id, essay) in self.disputed)
            else:
                assert gradebook[id][ESSAY] == ("not marked" if essay else "0")

        with open_record(self.course.folder, "test") as record:
            assert {record.content(file.content) for file in record.all(File)} == self.sent
            kept = sorted(each.value / each.out_of for each in record.all(Decision))
        assert kept == pytest.approx(sorted(share for shares in self.entered.values() for share in shares))

        printed = self.log.read_text(encoding="utf-8")
        told, reported = defaultdict(lambda: {"not marked"}), {}
        for block in re.findall(r"^Totals that changed:\n((?:  .*\n)+)", printed, re.MULTILINE):
            for id, before, after in re.findall(r"(\d+)\)?: (.*?) -> (.*?) \(\w", block):
                assert before in told[id]  # a command that is killed as it ends may be repeated by the next
                told[id].add(after)
                reported[id] = after
        for id, row in gradebook.items():
            total = f"{row['so far']} of {row['out of']}{' so far' if row['total'] == 'not marked' else ''}"
            assert reported.get(id) == (total if id in self.typed else None)
        self.read = len(printed)
        self.lists.append((table, dict(self.standing)))


def test_a_kill_at_any_stage_of_marking():
    term = Term()
    term.begin()
    for step in range(0, 150, 3):
        if table := term.fill(-1, 0):
            write_rows(term.course.review, table)
        term.hand_in(0, ["T/d", "d/T"][step % 2], "A.", step)
    term.teardown()


TestTerm = Term.TestCase
TestTerm.settings = settings(
    max_examples=int(os.environ.get("CLINEDU_TERMS", 12)),
    stateful_step_count=15,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
