"""A task's shares as files, for people who work in a spreadsheet or another tool. No other label goes into them."""

from pathlib import Path

from corpus.annotation.doccano_files import write_doccano
from corpus.annotation.items import Share
from corpus.annotation.label_studio_files import write_label_studio
from corpus.annotation.merging import stamps_of
from corpus.annotation.sheets import keys_of
from corpus.annotation.tool_rows import ShareRow
from corpus.classes import answers_for
from corpus.errors import CorpusError, check_choice
from corpus.labels.guidelines import guidelines_of
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import save_new
from corpus.store import Store

FORMATS = ("table", "label-studio", "doccano")


def write_shares(store: Store, task: str, path: Path, annotator: str | None, format: str) -> int:
    """A table has the answers so far too. The tools get only what is unanswered. Returns the number of rows."""
    check_choice("format", format, FORMATS)
    if format == "table" and path.suffix.lower() in (".json", ".jsonl"):
        raise CorpusError(f"{path}: a table is written as CSV. For JSON, add --as label-studio or --as doccano.")
    rows = []
    with store.reading():
        store.tasks.find(task)
        for person in [annotator] if annotator else store.tasks.people(task):
            share = Share(store, task, person)
            items = share.shown(share.items if format == "table" else share.left)
            tweets = [item.tweet for item in items]
            keys = keys_of(store, tweets)
            stamps = stamps_of(store, task, person, tweets)
            rows += [
                (keys[item.tweet], person, item.label, item.note, item.text, item.context, stamps[item.tweet])
                for item in items
            ]
    if format == "table":
        save_new(to_frame(["key", "annotator", "label", "note", "text", "in_answer_to", "stamp"], rows), path)
        return len(rows)

    if not rows:
        raise CorpusError("no tweet is left to answer.")
    shares = [ShareRow(key, person, text, context, stamp) for key, person, _, _, text, context, stamp in rows]
    labels = list(answers_for(store.labels.labeller(task).classes).values())
    if format == "doccano":
        _, beside = write_doccano(path, shares, labels)
        store.say(f"Import {beside} as the project's labels.")
    else:
        _, beside = write_label_studio(path, shares, labels, guidelines_of(store, task)["ru"])
        store.say(f"Paste {beside} as the project's labelling configuration.")
    return len(rows)
