"""Working out, from the values in a table's columns, how to read them and whose platform they are."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from corpus.errors import CorpusError
from corpus.options import ReadOptions
from corpus.readers.dates import is_day_first
from corpus.readers.headers import is_bare_id, is_sure, last_resort_for, plain_name
from corpus.readers.labels import class_named, given_meanings, label_meanings, labels_in
from corpus.readers.lookalikes import holds_classes
from corpus.readers.platforms import youtube_takeout
from corpus.readers.tables import keyed, label_studio, toloka
from corpus.readers.tables.layout import ANNOTATION_TOOLS, RUTWEETCORP_LABELS, Cells, Layout, filled_cells
from corpus.readers.tables.table_ids import chat_column
from corpus.readers.tables.table_platforms import platform_column, platform_of, telling_ids
from corpus.readers.values import is_missing, spell

_ACCOUNT = re.compile(r"(?:user|channel|id|club)\d+")
_HANDLE = re.compile(r"@?(?!x?\d+$)\w{2,20}")


def _with_answers(layout: Layout, rows: Sequence[Cells]) -> Layout:
    """Takes an annotation tool's answers as the labels, and leaves its numbers of tasks."""
    fields = dict(layout.fields)
    id_column = fields.get("tweet_id")
    is_bare = layout.id_may_be_row_number and layout.format == label_studio.FORMAT
    if is_bare and id_column is not None:
        ids = [row[id_column] for row in rows]
        if label_studio.are_task_numbers(layout.header, id_column, ids):
            del fields["tweet_id"]
    if "label" not in layout.options.columns:
        free = [column for column in range(layout.width) if column not in layout.fields.values()]
        by_values = [column for column in free if holds_classes(filled_cells([row[column] for row in rows[:200]]))]
        by_name = [column for column in free if is_sure(layout.header[column].rpartition(":")[2], "label")]
        choose = label_studio.answer_column if layout.format == label_studio.FORMAT else toloka.answer_column
        answers = choose(layout.header, by_values or by_name)
        if answers is not None:
            fields["label"] = answers
    return replace(layout, fields=fields)


def settle(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    """Decide what label numbers and numeric dates mean, or say why that cannot be known."""
    for wanted, column in options.columns.items():
        if column and wanted not in layout.fields:
            raise CorpusError(f"there is no column {column!r} for {wanted}. It has: {', '.join(layout.header)}")
    data = [row for row in rows[layout.first_row :] if len(row) >= layout.width]

    def cells(name: str) -> list[object]:
        return [row[layout.fields[name]] for row in data] if name in layout.fields else []

    layout = replace(layout, fields=_by_their_values(layout, cells, options))
    if layout.format in ANNOTATION_TOOLS:
        layout = _with_answers(layout, data)

    meanings = layout.meanings
    if meanings is None and "label" in layout.fields:
        index = layout.fields["label"]
        name = layout.header[index] if layout.header else str(index + 1)
        classes = [column for column in layout.header if class_named(column)]
        if name in classes and len(classes) > 1 and not options.label_map:
            raise CorpusError(
                f"the columns {', '.join(classes)} each name a class, so a 0 in one says nothing.\n"
                f"Make one column of labels, or read one class: --column label={name} --label-map 1={name},0="
            )
        known = RUTWEETCORP_LABELS if plain_name(name) == "ttype" else None
        meanings = known | given_meanings(options.label_map) if known else None
        meanings = meanings or label_meanings(name, cells("label"), options.label_map)
    layout = replace(layout, meanings=meanings, day_first=is_day_first(cells("created_at"), options.dates))
    return with_platform(layout, data, options)


def with_platform(layout: Layout, rows: Sequence[Cells], options: ReadOptions) -> Layout:
    if layout.format in ("RuTweetCorp", "twint", "twarc-csv"):
        return replace(layout, platform="x")
    if layout.format == youtube_takeout.FORMAT:
        return replace(layout, platform="youtube")
    column = platform_column(layout.header, rows)
    if told := telling_ids(layout.header, layout.fields.get("tweet_id"), rows):
        platform, ids = told
        is_free = ids == layout.fields.get("tweet_id") or (
            ids not in layout.fields.values() and "tweet_id" not in options.columns
        )
        if is_free and options.platform in (None, platform):
            fields = {**layout.fields, "tweet_id": ids}
            return replace(layout, fields=fields, platform=platform, platform_column=column)
    if options.platform in ("telegram", "vk") and chat_column(layout.header) is not None:
        layout = replace(layout, id_may_be_row_number=False)
    platform = options.platform or platform_of(layout.header, layout.fields, rows, layout.day_first)
    return replace(layout, platform=platform, platform_column=column)


def _by_their_values(layout: Layout, cells: Callable[[str], list[object]], options: ReadOptions) -> dict[str, int]:
    """Some names mislead."""
    fields = dict(layout.fields)

    def guessed(name: str) -> list[str]:
        return [spell(cell) for cell in cells(name) if not is_missing(cell)] if name not in options.columns else []

    has_handles = "author" in fields and (
        "author" in options.columns or not last_resort_for(layout.name(fields["author"]))
    )
    ids = guessed("author_id")
    if not has_handles and ids and all(_HANDLE.fullmatch(one) for one in ids) and not _are_accounts(layout, ids):
        fields["author"] = fields.pop("author_id")
    labels = {spell(label) for cell in set(guessed("label")) for label in labels_in(cell)}
    has_header = layout.header and layout.format not in (keyed.FORMAT, "fastText")
    is_doubtful = labels and has_header and not is_sure(layout.name(fields["label"]), "label")
    if is_doubtful and not (options.label_map or any(map(class_named, labels))):
        del fields["label"]
    # Comments may carry the id of the post that they stand under.
    is_post_id = layout.header and "tweet_id" in fields and plain_name(layout.name(fields["tweet_id"])) == "postid"
    own = next((place for place, name in enumerate(layout.header) if is_bare_id(name)), None)
    if is_post_id and own is not None and len(set(ids := guessed("tweet_id"))) < 0.8 * len(ids):
        fields |= {"reply_to": fields["tweet_id"], "tweet_id": own}
    elif is_post_id and _are_comments(layout) and len(set(ids := guessed("tweet_id"))) < 0.8 * len(ids):
        fields["reply_to"] = fields.pop("tweet_id")
    return fields


def _are_comments(layout: Layout) -> bool:
    return (
        "text" in layout.fields
        and re.search("comment|коммент", plain_name(layout.name(layout.fields["text"]))) is not None
    )


def _are_accounts(layout: Layout, ids: Sequence[str]) -> bool:
    """Whether the authors' ids are YouTube's, Telegram's or VK's, which are never handles."""
    is_from_a_chat = layout.options.platform or plain_name(layout.name(layout.fields["author_id"])) == "fromid"
    if is_from_a_chat and all(map(_ACCOUNT.fullmatch, ids)):
        return True
    is_named_so = last_resort_for(layout.name(layout.fields["author_id"])) is not None
    return is_named_so or layout.format == youtube_takeout.FORMAT
