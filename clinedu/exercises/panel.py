"""The widget in which a question is answered."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from clinedu.documents.markup import rendered
from clinedu.exercises.other_parts import Function, Written
from clinedu.exercises.practice import Practice

_WIDE = {"width": "min(46em, 95%)"}


def button(label: str, action: Callable[[], object], style: str = "") -> widgets.Button:
    """A button that calls `action`."""
    made = widgets.Button(description=label, button_style=style)
    made.on_click(lambda _: action())
    return made


def typeset(html: str = "") -> widgets.HTMLMath:
    """HTML with its mathematics typeset, and styled as Markdown cells are."""
    return widgets.HTMLMath(html).add_class("jp-RenderedHTMLCommon")


class PartBox(widgets.VBox):
    """A prompt, a box to type in with a live preview under it, and the buttons."""

    def __init__(self, practice: Practice, label: str, changed: Callable[[], None]) -> None:
        self.practice, self.label, self.changed = practice, label, changed
        self.part = part = practice.question[label]
        rows = {"working": 5, "function": 8, "written": 4, "table": 3}.get(part.kind)
        options = {"value": practice.typed.get(label, ""), "layout": _WIDE, "placeholder": f"Your answer to ({label})"}
        self.entry = widgets.Textarea(rows=rows, **options) if rows else widgets.Text(**options)
        self.entry.observe(lambda _: self.preview(), names="value")
        self.feedback, self.help, self.checklist = typeset(), typeset(), widgets.VBox()
        actions = [button("Save" if isinstance(part, Written) else "Check", self.check, "primary")]
        actions += [button("Hint", self.hint), button("Solution", self.solution)]
        self.buttons = widgets.HBox([] if practice.exam else actions)
        super().__init__(
            [typeset(rendered(part.markdown())), self.entry, self.buttons, self.feedback, self.help, self.checklist]
        )
        self.preview() if practice.exam else self.show_mark()

    def preview(self) -> None:
        """Show how the text in the box is read. An exam also saves it, having no Check button."""
        text = self.entry.value
        if self.practice.exam:
            self.practice.draft(self.label, text)
        verdict = self.part.reader.preview(text)
        quiet = not text.strip() or isinstance(self.part, Function | Written)
        self.feedback.value = "" if quiet else verdict.html()

    def show_mark(self) -> None:
        """Show the mark of the saved answer, unless the box now holds something else."""
        if self.practice.attempt.answers.get(self.label) and self.entry.value == self.practice.typed[self.label]:
            self.feedback.value = self.practice.attempt[self.label]._repr_html_()

    def check(self) -> None:
        """Mark and save what is in the box."""
        shown = self.practice.answer(self.label, self.entry.value)._repr_html_()
        self.changed()
        self.feedback.value = shown

    def hint(self) -> None:
        """Show one more hint."""
        self.help.value = self.practice.hint(self.label)._repr_html_()

    def solution(self) -> None:
        """Show the solution and, for a written part, a tick box for each point."""
        self.help.value = self.practice.solution(self.label)._repr_html_()
        if isinstance(self.part, Written):
            ticked = self.practice.attempt.ticks.get(self.label, [])
            points = range(1, len(self.part.checklist) + 1)
            self.checklist.children = [
                widgets.Checkbox(k in ticked, description=f"I made point {k}", indent=False) for k in points
            ]
            for box in self.checklist.children:
                box.observe(self._ticked, names="value")

    def _ticked(self, _change: Any) -> None:
        points = [k for k, box in enumerate(self.checklist.children, 1) if box.value]
        self.feedback.value = self.practice.self_mark(self.label, points)._repr_html_()
        self.changed()


class QuestionPanel(widgets.VBox):
    """A whole question. `renew` gives the same question with new numbers, where it has any."""

    def __init__(self, practice: Practice, renew: Callable[[], Practice] | None = None) -> None:
        super().__init__()
        self.renew, self.total = renew, widgets.HTML()
        self._show(practice)

    def _show(self, practice: Practice) -> None:
        self.practice = practice
        self.boxes = {label: PartBox(practice, label, self._changed) for label in practice.question}
        footer = [self.total] + [button("New numbers", self.new_numbers)] * bool(self.renew)
        self.children = [typeset(rendered(practice.question.heading())), *self.boxes.values(), widgets.HBox(footer)]
        self._changed()

    def _changed(self) -> None:
        if not self.practice.exam:
            for box in self.boxes.values():
                box.show_mark()
            saved = self.practice.progress.parts(self.practice.question).values()
            earned = sum(part.get("earned") or 0 for part in saved)
            self.total.value = f"<b>Saved: {earned:g} of {self.practice.question.marks} marks</b>&emsp;"

    def new_numbers(self) -> None:
        """Start again with fresh numbers. The last attempt stays saved."""
        if self.renew:
            self._show(self.renew())
