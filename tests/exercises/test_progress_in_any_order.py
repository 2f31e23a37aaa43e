"""A state machine: tabs, cells, restarts, new numbers and exams in any order, against a plain model."""

import tempfile
from pathlib import Path

from a_student import Tab
from hypothesis import settings, strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from clinedu.exercises import Exam, Progress, Sheet
from clinedu.exercises.history import standings

RATE = "exponential-rate"
ANSWERS = {"d log(lambda) - lambda T": 1, "d ln λ - Tλ": 1, "d log(lambda)": 0, "d log(": 0, "": 0}
TEXTS, TABS = st.sampled_from(list(ANSWERS)), st.integers(0, 1)


class Working(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "progress.json")
        self.restart()
        self.printed = self.latest = self.tabs[0].place["attempt"]
        self.text, self.best, self.cell, self.entries = {}, {}, None, []
        self.sitting, self.scripts = None, []

    def teardown(self):
        self.folder.cleanup()

    def earn(self, attempt, text):
        self.text[attempt] = text
        self.best[attempt] = max(self.best.get(attempt, 0), ANSWERS[text])

    @rule()
    def restart(self):
        self.sheet = Sheet(RATE, progress=self.path)
        self.tabs = [Tab(Sheet(RATE, progress=self.path).widget(RATE)) for _ in range(2)]

    @rule(tab=TABS, text=TEXTS)
    def type(self, tab, text):
        self.tabs[tab].do("type", "loglik", text)
        self.text[self.tabs[tab].place["attempt"]] = text

    @rule(tab=TABS, text=TEXTS)
    def check(self, tab, text):
        self.tabs[tab].do("check", "loglik", text)
        self.earn(self.tabs[tab].place["attempt"], text)

    @rule(tab=TABS)
    def new_numbers(self, tab):
        self.tabs[tab].do("renew")
        self.latest = self.tabs[tab].place["attempt"]
        assert self.latest not in {self.printed, *self.text}

    @rule(text=TEXTS.filter(bool))
    def edit_a_cell(self, text):
        self.cell = text + " " * len(self.entries)  # spaces make it an edit, and no rerun
        assert bool(self.sheet.answer(RATE, "loglik", self.cell)) == ANSWERS[text]
        self.earn(self.printed, text)

    @precondition(lambda self: self.cell)
    @rule()
    def run_all(self):
        self.restart()
        self.sheet.answer(RATE, "loglik", self.cell)

    @rule(text=TEXTS)
    def answer_in_an_exam(self, text):
        tab = Tab(Exam(RATE, progress=self.path).widget())
        tab.do("start")
        assert tab.box("loglik") == (self.sitting or "")
        tab.do("type", "loglik", text)
        self.sitting = text

    @precondition(lambda self: self.sitting is not None)
    @rule()
    def hand_in(self):
        self.scripts.append(ANSWERS[self.sitting])
        assert Exam(RATE, progress=self.path).hand_in().total == self.scripts[-1]
        self.sitting = None

    @invariant()
    def nothing_is_lost_or_lowered(self):
        record = Progress(self.path).record
        entries = record.all()
        assert entries[: len(self.entries)] == self.entries
        self.entries = entries
        found = standings(record, self.sheet.question(RATE))
        assert all(each.earned == self.best.get(each.opened.attempt, 0) for each in found if not each.exam)
        assert [each.earned for each in found if each.exam] == self.scripts + [0] * (self.sitting is not None)
        tab = Tab(self.sheet.widget(RATE))
        assert tab.place["attempt"] == self.latest
        for attempt, text in self.text.items():
            tab.open(RATE, attempt=attempt)
            assert tab.box("loglik").strip() == text


TestWorking = Working.TestCase
TestWorking.settings = settings(max_examples=15, stateful_step_count=20, deadline=None, derandomize=True)
