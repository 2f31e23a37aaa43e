from .attempt import Attempt as Attempt, Mark as Mark
from .catalogue import bank as bank, get as get
from .course_pages import open_page as open_page
from .exam import Exam as Exam
from .formula_parts import Formula as Formula
from .milestones import Milestone as Milestone
from .model_parts import Claim as Claim
from .other_parts import (
    Choice as Choice,
    Function as Function,
    Number as Number,
    Option as Option,
    Table as Table,
    Written as Written,
)
from .part import Independent as Independent, Mistake as Mistake, Part as Part, Root as Root
from .progress import Progress as Progress
from .question import Question as Question, tex as tex
from .scratchpad import Scratchpad as Scratchpad
from .sheet import Sheet as Sheet
from .verification import verify as verify
from .working_parts import ShowThat as ShowThat, Working as Working
