"""Questions that mark themselves: the bank, attempts, sheets, exams and saved progress."""

from clinedu.lazy import exports

__getattr__, __all__ = exports(
    __name__,
    attempt=["Attempt", "Mark"],
    catalogue=["bank", "get"],
    exam=["Exam"],
    formula_parts=["Formula", "Working"],
    other_parts=["Choice", "Function", "Number", "Option", "Table", "Written"],
    part=["Independent", "Mistake", "Part"],
    progress=["Progress"],
    question=["Question", "tex"],
    sheet=["Sheet"],
    verification=["verify"],
)
