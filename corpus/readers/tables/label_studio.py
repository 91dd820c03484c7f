"""Label Studio's exports. JSON holds tasks with their annotations; JSON-MIN and CSV hold a row for each annotation."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from corpus.errors import CorpusError
from corpus.readers.dates import FIRST_TIMED_ID
from corpus.readers.headers import is_sure, plain_name
from corpus.readers.lookalikes import holds_classes
from corpus.readers.paths import Json, at, flattened, objects_at
from corpus.readers.values import cell_text, is_missing

FORMAT = "Label Studio"

# The columns that a task's row is given.
_TASK = "label_studio_task"
_ANSWERS = "annotations"
_ALWAYS_THERE = frozenset({"annotator", "annotationid", "leadtime"})
_OF_THE_ANNOTATION = _ALWAYS_THERE | {"createdat", "updatedat", "agreement", "history"}


def is_header(names: Collection[str]) -> bool:
    return _TASK in names or _ALWAYS_THERE.issubset(map(plain_name, names))


def own_columns(header: Sequence[str]) -> set[int]:
    """The columns that describe the annotation, not the post."""
    if _TASK in header:
        return {header.index(_TASK)}
    return {column for column, name in enumerate(header) if plain_name(name) in _OF_THE_ANNOTATION}


def are_task_numbers(header: Sequence[str], column: int, cells: Sequence[object]) -> bool:
    """Whether a column holds tasks' numbers, as a flat export's `id` does unless the data had an id of that name."""
    if _TASK in header or plain_name(header[column]) != "id":
        return False
    numbers = [cell_text(cell).strip() for cell in cells if not is_missing(cell)]
    return all(number.isdecimal() and len(number) < len(str(FIRST_TIMED_ID)) for number in numbers)


def answer_column(header: Sequence[str], candidates: Sequence[int]) -> int | None:
    """Picks the annotators' among the columns that look like labels. The others came with the data."""
    if _TASK in header:
        return header.index(_ANSWERS)
    # JSON-MIN has the answers after the data, but CSV sorts its columns.
    if len(candidates) < 2 or list(header) != sorted(header):
        return max(candidates, default=None)
    names = [header[column] for column in candidates]
    if "sentiment" in names:  # the name in Label Studio's own template
        return header.index("sentiment")
    raise CorpusError(
        f"any of the columns {', '.join(names)} could hold the annotators' answers.\n"
        f"Say which: --column label={names[0]}"
    )


def row_of(record: Json) -> Json | None:
    """Makes a table's row of a task, or of a record of JSON-MIN. Returns None for anything else."""
    if "annotation_id" in record and is_header(record):
        return flattened({name: _without_wrapping(value) for name, value in record.items()})
    annotations = record.get("annotations", record.get("completions"))
    if not isinstance(annotations, list) or not isinstance(record.get("data"), dict):
        return None
    answers = _answers(objects_at(record, "annotations | completions"))
    row = flattened(record["data"])
    row[_TASK] = record.get("id")
    row[_ANSWERS] = answers.pop(_sentiment_control(answers), [])
    for control, others in answers.items():
        row[f"annotations.{control}"] = others
    for control, predicted in _answers(objects_at(record, "predictions")).items():
        row[f"predictions.{control}"] = predicted
    return row


def _without_wrapping(value: Any) -> Any:
    """Unwraps several choices, which are written {"choices": ["a", "b"]}."""
    return value["choices"] if isinstance(value, dict) and value.keys() == {"choices"} else value


def _answers(annotations: list[Json]) -> dict[str, list[Any]]:
    """Gathers what was chosen in each control of the form. An annotation is cancelled when its task is skipped."""
    answers: dict[str, list[Any]] = defaultdict(list)
    for annotation in annotations:
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        for result in objects_at(annotation, "result"):
            chosen = at(result, "value.choices | value.labels | value.rating")
            if paths := at(result, "value.taxonomy"):
                chosen = [path[-1] for path in paths]
            if chosen is None:
                continue
            # A label on a stretch of the text is not the whole text's.
            suffix = ".spans" if at(result, "value.start") is not None else ""
            answers[f"{result.get('from_name')}{suffix}"] += chosen if isinstance(chosen, list) else [chosen]
    return answers


def _sentiment_control(answers: dict[str, list[Any]]) -> str:
    """Picks the control whose answers, or else whose name, look most like sentiment."""
    controls = [control for control in answers if not control.endswith(".spans")]

    def likelihood(control: str) -> tuple[bool, bool]:
        return holds_classes([answers[control]]), is_sure(control, "label")

    return max(controls, key=likelihood, default="")
