"""What the page does in an exam."""

from clinedu.exercises.hall import Hall
from clinedu.exercises.page.cards import Card
from clinedu.exercises.page.desk import Message, SheetDesk
from clinedu.exercises.page.rendering import piece
from clinedu.exercises.practice import Practice
from clinedu.exercises.sitting import Sitting
from clinedu.exercises.summary import sitting_total


class ExamDesk(SheetDesk):
    """The page of an exam. It shows no question before Start, and no mark before Hand in."""

    def __init__(self, hall: Hall) -> None:
        super().__init__(hall.shelf, hall.title)
        self.hall = hall

    def _sitting(self, request: Message) -> Sitting | None:
        """The running sitting, or else the past one that is asked for."""
        named = (each for each in self.hall.past() if each.key == request.get("sitting"))
        return self.hall.running() or next(named, None)

    def _count(self, sitting: Sitting) -> tuple[int, int]:
        parts = sum(len(self.hall.practice(sitting, id).question.parts) for id in self.shelf.ids)
        return sum(self.hall.answered(sitting, id) for id in self.shelf.ids), parts

    def list_screen(self, request: Message) -> Message:
        """The front of the paper or, for a sitting, its questions."""
        if not (sitting := self._sitting(request)):
            past = [(each, sitting_total(self.record, each)) for each in reversed(self.hall.past())]
            questions = list(map(self.shelf.at, self.shelf.ids))
            return self._screen("front", {"screen": "list"}, questions=questions, minutes=self.hall.minutes, past=past)
        rows = [(self.hall.practice(sitting, id), self.hall.answered(sitting, id)) for id in self.shelf.ids]
        latest = (history.last("mark", "ticks") for practice, _ in rows for history in practice.parts().values())
        unmarked = sum(1 for mark in latest if mark and mark.data["earned"] is None)
        place = {"screen": "list", "sitting": sitting.key}
        return self._screen("paper", place, sitting=sitting, rows=rows, count=self._count(sitting), unmarked=unmarked)

    def question_screen(self, request: Message) -> Message:
        """One question of a sitting. With none, the question is for practice."""
        sitting, id = self._sitting(request), request["question"]
        if not sitting or id not in sitting.attempts:
            return super().question_screen(request)
        mode = "script" if sitting.ended else "exam"
        reply = self._question(self.hall.practice(sitting, id), mode, sitting=sitting, count=self._count(sitting))
        reply["place"]["sitting"] = sitting.key
        return reply

    def review_screen(self, request: Message) -> Message:
        """What is blank or unreadable, and the button that really hands in."""
        if not (sitting := self.hall.running()):
            return self.list_screen(request)
        rows = [(self.hall.practice(sitting, id).question, self.hall.loose_ends(sitting, id)) for id in self.shelf.ids]
        place = {"screen": "review", "sitting": sitting.key}
        return self._screen("review", place, sitting=sitting, rows=rows, count=self._count(sitting))

    def _slots(self, practice: Practice, cards: list[Card], changed: list[Card], *macros: str) -> Message:
        reply = super()._slots(practice, cards, changed, *macros)
        if sitting := self.hall.running():
            reply["slots"]["answered"] = piece("answered", self._count(sitting))
        return reply

    def on_start(self, _request: Message) -> Message:
        """Start the clock, at the first question."""
        self.hall.start()
        return self.question_screen({"question": self.shelf.ids[0]})

    def on_hand_in(self, request: Message) -> Message:
        """Hand in the sitting that this tab is showing, and show its marks."""
        if (sitting := self.hall.running()) and sitting.key == request["sitting"]:
            self.hall.hand_in(sitting)
        return self.list_screen(request)
