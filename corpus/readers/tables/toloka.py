"""Toloka's results: a row for each answer, with INPUT:, OUTPUT:, GOLDEN: and ASSIGNMENT: columns."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

from corpus.readers.paths import Json, flattened, objects_at
from corpus.readers.records import Record, Remark
from corpus.readers.values import cell_text, is_missing

FORMAT = "Toloka"

_INPUT = "INPUT:"
_OUTPUT = "OUTPUT:"
_GOLDEN = "GOLDEN:"
_STATUS = "ASSIGNMENT:STATUS"
_OWN = (_GOLDEN, "HINT:", "ASSIGNMENT:", "ACCEPT:", "TASK:", "TASKSUITE:", "CONFIDENCE:", "AI:")
_NOT_ACCEPTED = ("REJECTED", "SKIPPED", "EXPIRED", "ACTIVE")
_LEFT_OUT = Remark("have an answer from an assignment that was rejected or not finished, which gives no label")


def is_header(names: Collection[str]) -> bool:
    has_input = any(name.upper().startswith(_INPUT) for name in names)
    return has_input and any(name.upper().startswith((_OUTPUT, *_OWN)) for name in names)


def own_columns(header: Sequence[str]) -> set[int]:
    """The columns that describe the assignment, not the post."""
    return {column for column, name in enumerate(header) if name.upper().startswith(_OWN)}


def name_in_data(name: str) -> str:
    """A column's name as it was in the requester's table. An answer's is ""."""
    return "" if name.upper().startswith(_OUTPUT) else name.partition(":")[2] or name


def answer_column(header: Sequence[str], candidates: Sequence[int]) -> int | None:
    """Picks the answer that looks like a label, or else the only one. A file of control tasks has just known ones."""
    for prefix in (_OUTPUT, _GOLDEN):
        answers = [column for column, name in enumerate(header) if name.upper().startswith(prefix)]
        if likely := [column for column in answers if column in candidates or len(answers) == 1]:
            return likely[0]
    return None


def accepted_answers(
    header: Sequence[str], column: int, rows: Sequence[Sequence[object]], remarks: list[Record]
) -> list[object]:
    """Gives each row's answer: a control task's known one, or else the worker's, unless that was rejected."""
    names = [name.upper() for name in header]
    golden = names[column].replace(_OUTPUT, _GOLDEN)
    answers: list[object] = []
    for row in rows:
        cells = dict(zip(names, row, strict=True))
        if not is_missing(cells.get(golden)):
            answers.append(cells[golden])
        elif names[column].startswith(_OUTPUT) and cell_text(cells.get(_STATUS)).strip().upper() in _NOT_ACCEPTED:
            answers.append(None)
            remarks.append(_LEFT_OUT)
        else:
            answers.append(row[column])
    return answers


def rows_of(assignment: Json) -> list[Json]:
    """Makes rows with the same columns of an assignment from the API. Any other record gives none."""
    if "tasks" not in assignment or not objects_at(assignment, "tasks.0.input_values"):
        return []
    rows = []
    solutions = objects_at(assignment, "solutions")
    for task, solution in zip_longest(objects_at(assignment, "tasks"), solutions, fillvalue=Json()):
        row = flattened(task.get("input_values") or {}, _INPUT)
        row |= flattened(solution.get("output_values") or {}, _OUTPUT)
        for known in objects_at(task, "known_solutions.0.output_values"):
            row |= flattened(known, _GOLDEN)
        row["ASSIGNMENT:status"] = assignment.get("status")
        rows.append(row)
    return rows
