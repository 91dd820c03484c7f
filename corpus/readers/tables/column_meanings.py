"""Working out, from the values in a table's columns, how to read them and whose platform they are."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from corpus.classes import is_sentiment
from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.dates import is_day_first
from corpus.readers.headers import is_bare_id, is_sure, last_resort_for, plain_name
from corpus.readers.labels import class_named, given_meanings, label_key, label_meanings, labels_in
from corpus.readers.lookalikes import holds_classes
from corpus.readers.platforms import youtube_takeout
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.readers.tables.layout import ANNOTATION_TOOLS, RUTWEETCORP_LABELS, SAMPLE_ROWS, Cells, Layout, filled_cells
from corpus.readers.tables.table_ids import chat_column
from corpus.readers.tables.table_platforms import is_from_x, platform_column, unmistakable_ids
from corpus.readers.values import cell_text, is_missing
from corpus.scheme import UNKNOWN

_ACCOUNT = re.compile(r"(?:user|channel|id|club)\d+")
_HANDLE = re.compile(r"@?(?!x?\d+$)\w{2,20}")


def complete_layout(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    """Completes a layout from the table's values: what its labels and dates mean, and its platform.

    Raises an error that names an option where that cannot be known.
    """
    for field, column in options.columns.items():
        if column and field not in layout.fields:
            raise CorpusError(f"there is no column {column!r} for {field}. It has: {', '.join(layout.header)}")
    data = [row for row in rows[layout.first_row :] if len(row) >= layout.width]
    layout = replace(layout, fields=_corrected_fields(layout, data, options))
    if layout.format in ANNOTATION_TOOLS:
        layout = _with_answers(layout, data)
    if "label" not in layout.fields.keys() | options.columns.keys() and not is_sentiment(options.classes):
        _refuse_a_column_for_each_class(layout.header, options.classes)
    if layout.meanings is None and "label" in layout.fields:
        layout = replace(layout, meanings=_label_meanings(layout, data, options))
    layout = replace(layout, day_first=is_day_first(_cells(layout, "created_at", data), options.dates))
    return with_platform(layout, data, options)


def _cells(layout: Layout, field: str, rows: Sequence[Cells]) -> list[object]:
    column = layout.fields.get(field)
    return [] if column is None else [row[column] for row in rows]


def _with_answers(layout: Layout, rows: Sequence[Cells]) -> Layout:
    """Takes an annotation tool's answers as the labels, and leaves its numbers of tasks."""
    fields = dict(layout.fields)
    is_label_studio = layout.format == label_studio.FORMAT
    has_bare_id = layout.id_may_be_row_number and "tweet_id" in fields
    if is_label_studio and has_bare_id:
        ids = _cells(layout, "tweet_id", rows)
        if label_studio.are_task_numbers(layout.header, fields["tweet_id"], ids):
            del fields["tweet_id"]
    if "label" not in layout.options.columns:
        sample = rows[:SAMPLE_ROWS]
        free = [column for column in range(layout.width) if column not in layout.fields.values()]
        by_values = [column for column in free if holds_classes(filled_cells([row[column] for row in sample]))]
        by_name = [column for column in free if is_sure(layout.header[column].rpartition(":")[2], "label")]
        choose = label_studio.answer_column if is_label_studio else toloka.answer_column
        answers = choose(layout.header, by_values or by_name)
        if answers is not None:
            fields["label"] = answers
    return replace(layout, fields=fields)


def _refuse_a_column_for_each_class(header: Sequence[str], classes: Sequence[str]) -> None:
    """Sets of emotions often come so: text,anger,fear,joy with a 0 or a 1 in each."""
    class_columns = [name for name in header if name.strip().casefold() in classes]
    if len(class_columns) > 1:
        raise CorpusError(
            f"the columns {', '.join(class_columns)} each name a class, and a tweet has only one.\n"
            "Make one column of labels, or read one class: "
            f"--column label={class_columns[0]} --classes yes,no"
        )


def _label_meanings(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Mapping[str, str]:
    column = layout.fields["label"]
    name = layout.header[column] if layout.header else str(column + 1)
    class_columns = [other for other in layout.header if class_named(other)]
    if name in class_columns and len(class_columns) > 1 and not given_meanings(options):
        raise CorpusError(
            f"the columns {', '.join(class_columns)} each name a class, so a 0 in one says nothing.\n"
            f"Make one column of labels, or read one class: --column label={name} --label-map 1={name},0="
        )
    if plain_name(name) == "ttype":
        return RUTWEETCORP_LABELS | given_meanings(options)
    return label_meanings(name, _cells(layout, "label", rows), options)


def with_platform(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    """Gives a layout the platform that its format, its ids or --platform show."""
    if layout.format in ("RuTweetCorp", "twint", "twarc-csv"):
        return replace(layout, platform="x")
    if layout.format == youtube_takeout.FORMAT:
        return replace(layout, platform="youtube")
    layout = replace(layout, platform_column=platform_column(layout.header, rows))
    id_column = layout.fields.get("tweet_id")
    if shown := unmistakable_ids(layout.header, id_column, rows):
        platform, column = shown
        is_free = column not in layout.fields.values() and "tweet_id" not in options.columns
        if (column == id_column or is_free) and options.platform in (None, platform):
            return replace(layout, fields={**layout.fields, "tweet_id": column}, platform=platform)
    if options.platform in ("telegram", "vk") and chat_column(layout.header) is not None:
        layout = replace(layout, id_may_be_row_number=False)
    if options.platform:
        return replace(layout, platform=options.platform)
    return replace(layout, platform="x" if is_from_x(layout, rows) else UNKNOWN)


def _corrected_fields(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> dict[str, int]:
    """Corrects the fields whose columns' names mislead. A column that the user has named is left alone."""

    def values(field: str) -> list[str]:
        if field in options.columns:
            return []
        return [cell_text(cell) for cell in _cells(layout, field, rows) if not is_missing(cell)]

    fields = dict(layout.fields)
    if not _has_handles(layout, options) and _are_handles(layout, values("author_id")):
        fields["author"] = fields.pop("author_id")
    if not given_meanings(options) and _are_not_labels(layout, values("label")):
        del fields["label"]
    if "label" not in fields.keys() | options.columns.keys() and not is_sentiment(options.classes):
        fields |= _column_of_classes(rows, fields.values(), options.classes)
    # Comments may carry the id of the post that they stand under.
    if _column_name(layout, "tweet_id") == "postid" and _repeat_often(values("tweet_id")):
        own_id = next((column for column, name in enumerate(layout.header) if is_bare_id(name)), None)
        if own_id is not None:
            fields["reply_to"] = fields["tweet_id"]
            fields["tweet_id"] = own_id
        elif re.search("comment|коммент", _column_name(layout, "text")):
            fields["reply_to"] = fields.pop("tweet_id")
    return fields


def _column_of_classes(rows: Sequence[Cells], taken: Collection[int], classes: Sequence[str]) -> dict[str, int]:
    """The label's field, if just one free column mostly holds the user's own classes, whatever it is named."""
    keys = set(map(label_key, classes))
    matches = Counter(column for row in rows for column, cell in enumerate(row) if label_key(cell) in keys)
    columns = [column for column, count in matches.items() if 2 * count > len(rows) and column not in taken]
    return {"label": columns[0]} if len(columns) == 1 else {}


def _column_name(layout: Layout, field: str) -> str:
    """The plain name of a field's column, or "" if it has none."""
    return plain_name(layout.name(layout.fields[field])) if field in layout.fields else ""


def _repeat_often(ids: Sequence[str]) -> bool:
    return len(set(ids)) < 0.8 * len(ids)


def _are_not_labels(layout: Layout, values: Sequence[str]) -> bool:
    """Whether a column whose name only suggests labels has no class among its values."""
    labels = {cell_text(label) for cell in set(values) for label in labels_in(cell)}
    if not labels or not layout.header or layout.format in (keyed.FORMAT, "fastText"):
        return False
    return not is_sure(layout.name(layout.fields["label"]), "label") and not any(map(class_named, labels))


def _has_handles(layout: Layout, options: ReadOptions) -> bool:
    """Whether the table has a column of handles, and not just of display names."""
    if "author" not in layout.fields:
        return False
    return "author" in options.columns or not last_resort_for(layout.name(layout.fields["author"]))


def _are_handles(layout: Layout, ids: Sequence[str]) -> bool:
    """Whether the column of authors' ids in fact holds their handles."""
    return bool(ids) and all(map(_HANDLE.fullmatch, ids)) and not _are_accounts(layout, ids)


def _are_accounts(layout: Layout, ids: Sequence[str]) -> bool:
    """Whether the authors' ids are YouTube's, Telegram's or VK's, which are never handles."""
    is_from_a_chat = layout.options.platform or _column_name(layout, "author_id") == "fromid"
    if is_from_a_chat and all(map(_ACCOUNT.fullmatch, ids)):
        return True
    is_named_so = last_resort_for(layout.name(layout.fields["author_id"])) is not None
    return is_named_so or layout.format == youtube_takeout.FORMAT
