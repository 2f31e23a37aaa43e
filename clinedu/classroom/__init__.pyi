from .commands import (
    assign as assign,
    change_student as change_student,
    choose as choose,
    files as files,
    mark as mark,
    remark as remark,
)
from .paper import Paper as Paper
