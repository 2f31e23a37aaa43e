"""The cells that ``%load_ext clinedu`` adds to a notebook. Their text is plain, so LaTeX needs no escaping."""

from typing import Any

from IPython.core.magic import Magics, cell_magic, magics_class

from clinedu.errors import InputError
from clinedu.models.model import Model


@magics_class
class Cells(Magics):
    """``%%model`` states a model, and each later ``%%claim`` is checked against it."""

    latest: Model | None = None

    def model_called(self, name: str) -> Model:
        """The model in this variable or, with no name, that of the last ``%%model`` cell that was run."""
        found = self.shell.user_ns.get(name) if name and self.shell else self.latest
        if not isinstance(found, Model):
            missing = f"There is no model called {name}" if name else "There is no model yet"
            raise InputError(f"{missing}. Run a cell that starts with %%model {name}".rstrip() + " first.")
        return found

    @cell_magic
    def model(self, line: str, cell: str) -> Model | None:
        """State a model, one statement a line: %%model [NAME]. It is kept in the variable NAME, or else in `model`."""
        assert self.shell
        name, self.latest = line.strip() or "model", None  # so that no claim is checked against an earlier one
        if isinstance(self.shell.user_ns.get(name), Model):
            del self.shell.user_ns[name]
        try:
            if not name.isidentifier():
                raise InputError("The first line is %%model, and perhaps a name. The model starts on the next line.")
            self.latest = self.shell.user_ns[name] = Model(cell)
        except InputError as error:
            print(error)
        return self.latest

    @cell_magic
    def claim(self, line: str, cell: str) -> None:
        """Check each line of this cell as a claim about a model: %%claim [NAME]."""
        from IPython.display import display

        try:
            model = self.model_called(line.strip())
        except InputError as error:
            return print(error)
        for claim in claims_by_line(cell):
            display(model.check(claim))

    @cell_magic
    def solution(self, line: str, cell: str) -> None:
        """Check every claim in a written solution: %%solution [NAME]. NAME is a model, if the text states none."""
        from clinedu.solutions.cell import show_solution

        try:
            show_solution(cell, self.model_called(line.strip()) if line.strip() else None)
        except InputError as error:
            print(error)


def claims_by_line(text: str) -> list[str]:
    """Each line is a claim, unless it is a comment or carries on with `where` or `for`."""
    claims: list[str] = []
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        if claims and line.startswith(("where ", "for ")):
            claims[-1] += f" {line}"
        else:
            claims.append(line)
    return claims


def load_ipython_extension(shell: Any) -> None:
    """What ``%load_ext clinedu`` calls."""
    shell.register_magics(Cells)
