"""The widget that carries requests from the browser to a desk, and its replies back."""

from typing import Any

import anywidget
import traitlets
from IPython.display import display

from clinedu.documents.course import PAGE_OUTPUT
from clinedu.exercises.page.desk import Message, SheetDesk
from clinedu.exercises.page.rendering import FOLDER, style

# A saved notebook outlives its kernel, and JupyterLab then puts an error where the widget was. This takes its place.
_FAILED = ".jp-OutputArea-child:has(> .jupyter-widgets):not(:has(> .jupyter-widgets > *))"
_CLOSED = f"""<style>
.jp-OutputArea-child:has(.clinedu-closed), {_FAILED}:has(+ * .clinedu-closed) {{ display: none; }}
{_FAILED} + .jp-OutputArea-child:has(.clinedu-closed) {{ display: flex; }}
</style><p class="clinedu-closed">Your work is saved. Run this cell, with <b>Shift+Enter</b>, to carry on.</p>"""


class Page(anywidget.AnyWidget):
    """The page. It keeps no state: `start` is the screen that each view of it asks for first."""

    _esm = (FOLDER / "page.js").read_text(encoding="utf-8")
    _css = style()
    start = traitlets.Dict().tag(sync=True)
    record = traitlets.Unicode().tag(sync=True)

    def __init__(self, desk: SheetDesk, start: Message) -> None:
        super().__init__(start=start, record=desk.name)
        self.desk = desk
        self.on_msg(self._received)

    def _received(self, _widget: Any, request: Message, _buffers: Any) -> None:
        address = {"view": request["view"], "number": request["number"]}
        # The browser waits for a reply, so it gets one even from a fault, which goes on to JupyterLab's log.
        reply = {"warning": "Something went wrong, and that was not done. View > Show Log Console has the details."}
        try:
            reply = self.desk.respond(request)
        finally:
            self.send(reply | address)

    def _ipython_display_(self) -> None:
        view = {"version_major": 2, "version_minor": 0, "model_id": self.model_id}
        shown = {"application/vnd.jupyter.widget-view+json": view, "text/plain": "Run this cell to open the page."}
        display(shown, raw=True, metadata={PAGE_OUTPUT: True})
        display({"text/html": _CLOSED, "text/plain": ""}, raw=True)
