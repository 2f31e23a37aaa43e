"""A tab that is open on the page, with no browser: it sends what page.js would."""

import re
from html import unescape
from itertools import count

from clinedu.exercises.page import controls

_VIEWS = count()


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


class Tab:
    def __init__(self, page):
        self.desk, self.view, self.place = page.desk, f"tab-{next(_VIEWS)}", {}
        self.do("show", **page.start)

    def do(self, action, part=None, value=None, **more):
        """Send a request, and return the words that come back."""
        place = {} if "screen" in more else self.place
        self.reply = self.desk.respond(
            {**place, "view": self.view, "action": action, "part": part, "value": value, **more}
        )
        if "screen" in self.reply:
            self.place, self.html = self.reply["place"], self.reply["screen"]
            self.words = words(self.html)
        return words(
            " ".join([self.reply.get("screen", ""), *self.reply.get("slots", {}).values(), self.reply["warning"]])
        )

    def open(self, question, **more):
        return self.do("show", screen="question", question=question, **more)

    def box(self, label):
        """What a one-line or larger box holds on the screen that was last drawn."""
        found = re.search(
            rf'data-slot="control:{label}".*?(?:value="([^"]*)"|<textarea[^>]*>\n(.*?)</textarea)', self.html, re.S
        )
        return unescape(found[1] or found[2] or "")

    def fill_in(self, part, text):
        """Give an answer through the part's own control, and check it."""
        value = controls.value_of(part, text)
        assert part.kind != "table" or isinstance(value, list)
        return self.do("check", part.label, value)
