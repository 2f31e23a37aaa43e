"""What the page does. It answers each request from the record alone, so any number of tabs can ask in any order.

A request has an `action`, the name of the `view` that sent it, and whichever it needs of `screen`, `question`,
`attempt`, `part` and `value`. A reply has a whole `screen` of HTML with its `place`, or `slots` to fill.
"""

import time
from typing import Any

from clinedu.errors import InputError, counted
from clinedu.exercises import cells, student_code
from clinedu.exercises.history import best_standing, standings
from clinedu.exercises.page import controls
from clinedu.exercises.page.cards import Card, cards_of
from clinedu.exercises.page.rendering import piece, screen
from clinedu.exercises.practice import Practice
from clinedu.exercises.record import digest
from clinedu.exercises.shelf import Shelf
from clinedu.exercises.sitting import sittings
from clinedu.exercises.summary import summarise

Message = dict[str, Any]


def _shows(card: Card, value: Any) -> bool:
    """Whether a control that holds this value is up to date."""
    part = card.part
    return controls.text_of(part, value) == controls.text_of(part, controls.value_of(part, card.text))


class SheetDesk:
    """The page of a practice sheet."""

    def __init__(self, shelf: Shelf, title: str) -> None:
        self.shelf, self.record, self.title = shelf, shelf.record, title
        self.name = digest(str(self.record.path))

    def respond(self, request: Message) -> Message:
        """Carry out a request. The reply also says whether anything is unsaved, and has any warning."""
        refusal = ""
        try:
            reply = getattr(self, f"on_{request['action']}")(request)
        except InputError as error:
            reply, refusal = {}, str(error)
        warning = " ".join(filter(None, [refusal, *self.record.notices, self.record.warning]))
        return reply | {"warning": warning, "saved": not refusal and not self.record.warning}

    # Screens

    def on_show(self, request: Message) -> Message:
        """Turn to a screen."""
        return getattr(self, f"{request['screen']}_screen")(request)

    def _screen(self, template: str, place: Message, **content: Any) -> Message:
        shared = {"title": self.title, "listed": bool(self.shelf.ids), "now": time.time(), "live": True}
        return {"screen": screen(template, **shared | content), "place": place}

    def list_screen(self, _request: Message) -> Message:
        """The questions, with the best marks so far."""
        questions = list(map(self.shelf.at, self.shelf.ids))
        rows = [(question, best_standing(self.record, question)) for question in questions]
        return self._screen("list", {"screen": "list"}, rows=rows)

    def progress_screen(self, _request: Message) -> Message:
        """Marks in the whole course."""
        return self._screen("progress", {"screen": "progress"}, summary=summarise(self.record))

    def question_screen(self, request: Message) -> Message:
        """One question, at the attempt that is named or else the latest."""
        id, key = request["question"], request.get("attempt")
        practice = self.shelf.attempt(id, key) if key else self.shelf.latest(id)
        mode, attempts = self._mode(practice), standings(self.record, practice.question)
        this = next((each for each in attempts if each.opened.attempt == practice.key), None)
        if request.get("chosen") and mode == "practice":
            practice.visit()
        ended = {each.attempts.get(id) for each in sittings(self.record) if each.ended}
        return self._question(
            practice,
            mode,
            attempts=[each for each in attempts if not each.exam or each.opened.attempt in ended],
            outdated=practice.parts() if this and not this.current else None,
            varies=self.shelf.source(id).varies,
        )

    def _question(self, practice: Practice, mode: str, **content: Any) -> Message:
        id, ids = practice.question.id, self.shelf.ids
        number = ids.index(id) + 1 if id in ids else 0
        place = {"screen": "question", "question": id, "attempt": practice.key}
        cards = list(cards_of(practice, mode).values())
        shown = {"question": practice.question, "cards": cards, "mode": mode, "key": practice.key, "sitting": None}
        return self._screen("question", place, ids=ids, number=number, **shown | content)

    def on_renew(self, request: Message) -> Message:
        """Start again with new numbers. The last attempt stays saved."""
        practice = self.shelf.with_new_numbers(request["question"])
        practice.visit()
        return self.question_screen({"question": request["question"], "attempt": practice.key})

    # Parts

    def _practice(self, request: Message) -> Practice:
        return self.shelf.attempt(request["question"], request["attempt"])

    def _mode(self, practice: Practice) -> str:
        for sitting in sittings(self.record):
            if sitting.attempts.get(practice.question.id) == practice.key:
                return "script" if sitting.ended else "exam"
        return "practice"

    def _in_practice(self, request: Message) -> Practice:
        practice = self._practice(request)
        if self._mode(practice) != "practice":
            raise InputError("This is part of an exam.")
        return practice

    def _slots(self, practice: Practice, cards: list[Card], changed: list[Card], *macros: str) -> Message:
        slots = {f"{macro}:{card.part.label}": piece(macro, card) for card in changed for macro in macros}
        return {"slots": slots | {"total": piece("total", cards)}}

    def _drawn(self, practice: Practice, label: str | None, *macros: str) -> Message:
        """Draw these pieces afresh for one part, or for all."""
        cards = cards_of(practice, self._mode(practice))
        return self._slots(practice, list(cards.values()), [cards[label]] if label else list(cards.values()), *macros)

    def _save(self, practice: Practice, request: Message, *, whole: bool = False) -> str:
        label = request["part"]
        text = controls.text_of(practice.question[label], request["value"])
        if text != practice.parts()[label].text:
            practice.type(label, text, request["view"], whole=whole)
        return text

    def on_type(self, request: Message) -> Message:
        """Save a box, and show how it is read."""
        practice = self._practice(request)
        self._save(practice, request)
        if self._mode(practice) == "script":
            raise InputError("This exam has been handed in, so what you type now is not marked.")
        return self._drawn(practice, request["part"], "feedback", "checklist", "earlier")

    def on_check(self, request: Message) -> Message:
        """Mark a box. In an exam, only save it."""
        practice, label = self._practice(request), request["part"]
        if self._mode(practice) != "practice":
            return self.on_type(request)
        text = self._save(practice, request)
        if not text.strip():
            return {"slots": {f"feedback:{label}": piece("nothing_to_check")}}
        if not controls.has_gaps(practice.question[label], text):
            practice.check(label, text)
        return self._drawn(practice, None, "feedback", "score", "earlier")

    def on_hint(self, request: Message) -> Message:
        """Show one more hint."""
        practice = self._in_practice(request)
        practice.hint(request["part"])
        return self._drawn(practice, request["part"], "hints")

    def on_solution(self, request: Message) -> Message:
        """Show the solution and, for a written part, its checklist."""
        practice = self._in_practice(request)
        practice.solution(request["part"])
        return self._drawn(practice, request["part"], "solution", "checklist")

    def on_tick(self, request: Message) -> Message:
        """Mark a written part by the points that are ticked."""
        practice = self._practice(request)
        if (mode := self._mode(practice)) == "exam":
            raise InputError("Hand the exam in first.")
        practice.self_mark(request["part"], request["value"], request["view"], handed_in=mode == "script")
        return self._drawn(practice, request["part"], "feedback", "score")

    def on_try(self, request: Message) -> Message:
        """Run a Python part, and a call of it. Nothing is marked."""
        source = self._save(self._practice(request), request)
        result = student_code.tried(source, request["call"], dict(cells.student_namespace()))
        return {"slots": {f"tried:{request['part']}": piece("tried", result)}}

    def on_restore(self, request: Message) -> Message:
        """Put an earlier answer back in its box."""
        practice = self._practice(request)
        self._save(practice, request, whole=True)
        return self._drawn(practice, request["part"], "control", "feedback", "checklist", "earlier")

    def on_refresh(self, request: Message) -> Message:
        """Catch up with other tabs and with cells. `values` is what this tab's boxes hold."""
        practice = self._practice(request)
        cards = list(cards_of(practice, self._mode(practice)).values())
        held = request["values"]
        stale = [c for c in cards if c.part.label in held and not _shows(c, held[c.part.label])]
        marks = self._slots(practice, cards, cards, "feedback", "score", "earlier")["slots"]
        return {"slots": marks | self._slots(practice, cards, stale, "control", "checklist")["slots"]}

    def on_recover(self, request: Message) -> Message:
        """Take what a browser kept while it could not reach Python. Anything typed later stays on top."""
        late, taken = 0, []
        for draft in request["drafts"]:
            try:
                practice = self._practice(draft)
                newer = practice.parts()[draft["part"]].last("text")
                text = self._save(practice, draft | {"view": "browser"})
            except InputError:  # it belongs to another notebook's own question, which will take it
                continue
            if newer and newer.time > draft["time"] and newer.by != draft["view"] and newer.text != text:
                practice.type(draft["part"], newer.text, newer.by)
            late += self._mode(practice) == "script"
            taken.append(draft["key"])
        if late:
            self.record.notices.append(f"{counted(late, 'answer')} arrived after the exam was handed in.")
        return {"taken": taken}
