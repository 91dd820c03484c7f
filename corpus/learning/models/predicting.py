"""Applying a model to texts, files or stored tweets, a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from corpus.classes import as_settings
from corpus.errors import CorpusError
from corpus.labels.labellers import PREDICTED, check_free
from corpus.learning.models.kept import Predictor, load_predictor
from corpus.options import ReadOptions, listed
from corpus.readers.files.formats import open_contents
from corpus.readers.files.inputs import Input, Opened, Opener, inputs_of
from corpus.readers.records import Reject, Skipped, Tweet, UnrecognisedError
from corpus.readers.scopes import without_file
from corpus.readers.values import parse_text
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.scheme import MODEL
from corpus.selection import Selection, select_within
from corpus.store import Store
from corpus.store.records import BATCH, Row, in_batches
from corpus.text.storable import storable
from corpus.workspace import Workspace

_OF_TEXTS = ("label", "margin", "text")
_OF_FILES = ("source", "line", "post_id", "created_at", *_OF_TEXTS)
_OF_TWEETS = ("tweet", "post_id", "created_at", *_OF_TEXTS)

_BATCH = 1000  # its arrays stay in the processor's cache


@dataclass(frozen=True)
class Request:
    """What to predict: texts, or files, or stored tweets."""

    model: str | None
    texts: Any
    file: Any
    reading: ReadOptions
    selection: Selection
    snapshot: str | None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Request":
        """Takes it from the arguments of `Corpus.predict`."""
        texts = arguments["texts"]
        is_selection = any(arguments[name] for name in ("snapshot", "stored", "collections", "where"))
        if [texts is not None, arguments["file"] is not None, is_selection].count(True) != 1:
            raise CorpusError("give one thing to predict: texts, --file, --snapshot or --stored.")
        if isinstance(texts, pd.DataFrame | Mapping):
            raise CorpusError("give the column of texts, such as frame['text'], or the whole table as file=frame.")
        selection = Selection(listed(arguments["collections"]), where=arguments["where"])
        return cls(
            arguments["model"], texts, arguments["file"], ReadOptions.among(arguments), selection, arguments["snapshot"]
        )


def predict_rows(workspace: Workspace, request: Request) -> tuple[Sequence[str], Iterator[Row]]:
    """The names of the columns, and a row for each text, record or tweet."""
    model = load_predictor(workspace.store, request.model)
    if request.file is not None:
        inputs = inputs_of(request.file, request.reading)
        return _OF_FILES, _with_predictions(model, _records_in(workspace.store, inputs, request.reading))
    if request.texts is not None:
        return _OF_TEXTS, _of_texts(model, [request.texts] if isinstance(request.texts, str) else request.texts)
    tweets = select_within(workspace.store, request.selection, request.snapshot)
    return _OF_TWEETS, _of_tweets(workspace, model, tweets)


def predict_table(workspace: Workspace, request: Request) -> pd.DataFrame:
    """The predictions as one table, which has the index of a Series or DataFrame that was given."""
    table = to_frame(*predict_rows(workspace, request))
    given = request.file
    if request.texts is not None:
        given = request.texts
        table = table[["text", "label", "margin"]]
    if isinstance(given, pd.Series | pd.DataFrame) and len(given) == len(table):
        return table.set_axis(given.index)
    return table


def _with_predictions(model: Predictor, rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    """Puts the label and the margin into each row, before the text that it ends in."""
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        for row, prediction in zip(batch, model([row[-1] for row in batch]), strict=True):
            yield *row[:-1], *prediction, row[-1]


def _of_texts(model: Predictor, texts: Iterable[Any]) -> Iterator[Row]:
    """Each text is read as ingest would read it, and shown as it was given."""
    rows = ((text, text and parse_text(text)) for text in map(_as_text, texts))
    return ((label, margin, given) for given, label, margin, _ in _with_predictions(model, rows))


def _as_text(given: Any) -> str | None:
    if not pd.api.types.is_scalar(given) or isinstance(given, bytes):
        raise CorpusError(f"a text to predict must be a string, not {type(given).__name__}.")
    return None if pd.isna(given) else storable(str(given))


def _records_in(store: Store, inputs: Iterable[Input], options: ReadOptions) -> Iterator[Row]:
    opener = Opener(lambda skip: store.say(f"Skipped {skip}"), lambda amount: None)
    for opened in (opened for given in inputs for file in given.files for opened in opener.open(given, file)):
        try:
            yield from _records_of(opened, options)
        except CorpusError as error:
            if opened.is_named or not isinstance(error, UnrecognisedError):
                raise CorpusError(f"{opened.name}: {error}") from None
            store.say(f"Skipped {opened.name}: {error}")


def _records_of(opened: Opened, options: ReadOptions) -> Iterator[Row]:
    """A row for each record. One that cannot be read has no text, and so gets no label."""
    name = storable(Path(opened.name).name)
    with open_contents(opened, options) as contents:
        for record in (record for parse in contents.jobs for record in parse()):
            if isinstance(record, Tweet):
                post_id = without_file(record.post_id or str(record.tweet_id or "")) or None
                yield name, record.line, post_id, record.created_at, storable(record.text)
            elif isinstance(record, Reject | Skipped):
                yield name, getattr(record, "line", None), None, None, None


def _of_tweets(workspace: Workspace, model: Predictor, tweets: Ints) -> Iterator[Row]:
    with workspace.track("Predicting", len(tweets)) as advance:
        for ids in in_batches(tweets):
            rows = workspace.store.tweets.shown(ids, "id", "post_id", "created_at", "text")
            yield from _with_predictions(model, rows)
            advance(len(ids))


def save_predictions(workspace: Workspace, request: Request, labeller: str, replace_labels: bool) -> None:
    if request.texts is not None or request.file is not None:
        raise CorpusError("only stored tweets can keep labels. Ingest them, and add --stored or --collection.")
    store = workspace.store
    model = load_predictor(store, request.model)
    tweets = select_within(store, request.selection, request.snapshot)
    with store.writing():
        _claim_for(store, labeller, model, replace_labels)
        rows = _of_tweets(workspace, model, tweets)
        while batch := list(islice(rows, BATCH)):
            store.labels.replace(labeller, {row[0]: row[_OF_TWEETS.index("label")] for row in batch})


def _claim_for(store: Store, labeller: str, model: Predictor, replace_labels: bool) -> None:
    """Makes the labeller this model's. A model is known by its content, so one that is trained anew is another."""
    check_free(store, labeller, PREDICTED)
    stored = store.labels.labellers().get(labeller)
    if stored and stored.settings.get("content_hash") == model.content_hash:
        return
    held = len(store.labels.labelled_by([labeller]))
    if held and not replace_labels:
        raise CorpusError(
            f"{labeller!r} holds {held:,} of another model's labels, or of this one before it was trained "
            "again. Choose another name, or add --replace-labels to delete them all."
        )
    settings = as_settings(model.model.classes) | {"model": model.name, "content_hash": model.content_hash}
    store.labels.start_afresh(labeller, PREDICTED, MODEL, settings)
