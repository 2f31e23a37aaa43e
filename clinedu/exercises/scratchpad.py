"""A page on which to state any model, and check claims about it."""

from collections.abc import Callable

import ipywidgets as widgets

from clinedu import solutions
from clinedu.checker.feedback.verdict import Verdict, as_text
from clinedu.documents.markup import maths
from clinedu.errors import InputError
from clinedu.exercises.magics import claims_by_line
from clinedu.models.model import Model

MOST_CLAIMS = 20
EXAMPLES = {
    "Censored stays": (
        "T_i ~ Exponential(lambda), i = 1..n\nknown c\nY_i = min(T_i, c)\nD_i = 1{T_i <= c}\nobserve Y_i, D_i",
        "E[T_1 | T_1 > c] = c + 1/lambda\nmle(lambda) = n/sum(Y_i)",
    ),
    "A normal sample": (
        "X_i ~ N(mu, sigma^2), i = 1..n\nQ = sum((X_i - Xbar)^2)",
        "Xbar and Q are independent\nQ/sigma^2 ~ ChiSquared(n)",
    ),
    "A prior and its posterior": (
        "theta ~ Beta(a, b)\nX_i ~ Bernoulli(theta), i = 1..n\nobserve X_i",
        "theta | X ~ Beta(a + sum(X_i), b + n - sum(X_i))\nE[theta | X] = Xbar",
    ),
    "A density of your own": (
        "X_i ~ density theta x^(theta - 1) on (0, 1), i = 1..n",
        "prod(X_i) is sufficient for theta\ninformation(theta) = 1/theta^2",
    ),
    "Extra zeros, and EM": (
        "Z_i ~ Bernoulli(q), i = 1..n\nK_i ~ Poisson(mu)\nY_i = (1 - Z_i) K_i\nobserve Y_i",
        "update(q) = w sum(1{Y_i = 0})/n where w = q/(q + (1 - q) e^(-mu))\nE[Y_1] = q mu",
    ),
    "The linear model": (
        "matrix X: n by p\nvector beta: p\nY ~ N(X beta, sigma^2 I)\nassume n > p",
        "mle(beta) = (X^T X)^(-1) X^T Y\nVar(mle(beta)) = sigma^2 X^T X",
    ),
}
"""A model for each, with one claim that is right and one that needs mending."""


def button(label: str, action: Callable[[], object], style: str = "") -> widgets.Button:
    """A button that calls `action`."""
    made = widgets.Button(description=label, button_style=style)
    made.on_click(lambda _: action())
    return made


def typeset() -> widgets.HTMLMath:
    """A place for HTML, whose mathematics is typeset, and which is styled as Markdown cells are."""
    return widgets.HTMLMath().add_class("jp-RenderedHTMLCommon")


class Scratchpad(widgets.VBox):
    """Boxes for a model and for claims, each with a live preview of how it is read."""

    def __init__(self) -> None:
        self.model: Model | None = None
        self.example = widgets.Dropdown(options=list(EXAMPLES), description="Example")
        wide = {"width": "min(46em, 95%)"}
        self.model_box = widgets.Textarea(rows=6, layout=wide, placeholder="The model, one statement a line")
        self.claim_box = widgets.Textarea(rows=3, layout=wide, placeholder="Your claims, one a line")
        self.model_view, self.verdicts, self.working, self.annotated = (typeset() for _ in range(4))
        self._drafts, self._showing = dict(EXAMPLES), self.example.value
        self.example.observe(lambda _: self.choose(), names="value")
        self.model_box.observe(lambda _: self.read_model(), names="value")
        self.claim_box.observe(lambda _: self.preview(), names="value")
        buttons = widgets.HBox([button("Check", self.check, "primary"), button("Derive", self.derive)])
        self.solution_box = widgets.Textarea(rows=8, layout=wide, placeholder="Or a whole solution, with its words")
        self.solution_box.observe(lambda _: setattr(self.annotated, "value", ""), names="value")
        claims = [self.example, self.model_box, self.model_view, self.claim_box, buttons, self.verdicts, self.working]
        super().__init__(
            [*claims, self.solution_box, button("Check the solution", self.check_solution), self.annotated]
        )
        self.model_box.value, self.claim_box.value = EXAMPLES[self.example.value]

    def choose(self) -> None:
        """Show another example. What was typed over the last one comes back with it."""
        self._drafts[self._showing], self._showing = (self.model_box.value, self.claim_box.value), self.example.value
        self.model_box.value, self.claim_box.value = self._drafts[self._showing]

    def read_model(self) -> None:
        """Show the model as it is read, and clear whatever was said about the one before."""
        self.model, self.working.value, self.annotated.value = None, "", ""
        try:
            self.model = Model(self.model_box.value)
            self.model_view.value = maths(self.model.latex, offline=False)
        except InputError as error:
            self.model_view.value = Verdict("unreadable", str(error)).html()
        self.preview()

    def _show(self, *, checked: bool) -> None:
        claims = claims_by_line(self.claim_box.value)
        if self.model is None:
            self.verdicts.value = Verdict("unreadable", "Mend the model first.").html() if checked else ""
        elif len(claims) > MOST_CLAIMS:
            self.verdicts.value = Verdict("unreadable", f"Give up to {MOST_CLAIMS} claims at a time.").html()
        else:
            judge = self.model.check if checked else self.model.preview
            self.verdicts.value = "".join(judge(claim).html() for claim in claims)

    def preview(self) -> None:
        """Show how each claim is read."""
        self._show(checked=False)

    def check(self) -> None:
        """Show the verdict on each claim."""
        self._show(checked=True)

    def check_solution(self) -> None:
        """Show the solution annotated. It is held to the model above, unless that box is empty."""
        claims = []
        try:
            if self.model is None and self.model_box.value.strip():
                raise InputError("Mend the model first, or empty its box.")
            for claim in solutions.claims_in(self.solution_box.value, self.model):
                claims.append(claim)
                self.annotated.value = as_text("\n".join([*map(str, claims[-12:]), "Still checking …"]))
            self.annotated.value = solutions.Solution(self.solution_box.value, claims).html()
        except InputError as error:
            self.annotated.value = Verdict("unreadable", str(error)).html()

    def derive(self) -> None:
        """Show the model's own derivation, folded so that it gives away one step at a time."""
        try:
            if self.model is None:
                raise InputError("Mend the model first.")
            self.working.value = self.model.derive().reveal()._repr_html_()
        except InputError as error:
            self.working.value = Verdict("undecided", str(error)).html()
