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
from corpus.learning.models.files import kept_or_saved
from corpus.learning.models.predictor import Predictor
from corpus.options import FilePath, ReadOptions, listed
from corpus.readers.files.formats import open_contents
from corpus.readers.files.inputs import Input, Opened, Opener, inputs_of
from corpus.readers.records import Reject, Skipped, Tweet, UnrecognisedError
from corpus.readers.scopes import without_file
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.scheme import MODEL
from corpus.selection import Selection, select_within
from corpus.store import Store
from corpus.store.records import BATCH, Row, in_batches
from corpus.text.storable import storable
from corpus.workspace import Workspace

_OF_FILES = ("source", "line", "post_id", "created_at")
_OF_TWEETS = ("tweet", "post_id", "created_at")


@dataclass(frozen=True)
class Request:
    """What to predict: texts, or files, or stored tweets."""

    model: FilePath | None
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
    model = kept_or_saved(workspace.store, request.model)
    columns = [*model.columns, "text"]
    if not model.has_probabilities:
        workspace.store.say(f"{model.name} has no probabilities, which take people's labels. The margin is not one.")
    if request.file is not None:
        inputs = inputs_of(request.file, request.reading)
        return [*_OF_FILES, *columns], model.of_rows(_records_in(workspace.store, inputs, request.reading))
    if request.texts is not None:
        return columns, model.of_texts(request.texts)
    tweets = select_within(workspace.store, request.selection, request.snapshot)
    return [*_OF_TWEETS, *columns], _of_tweets(workspace, model, tweets, "post_id", "created_at")


def predict_table(workspace: Workspace, request: Request) -> pd.DataFrame:
    """The predictions as one table, which has the index of a Series or DataFrame that was given."""
    table = to_frame(*predict_rows(workspace, request))
    given = request.file
    if request.texts is not None:
        given = request.texts
        table = table[["text", *table.columns[:-1]]]
    if isinstance(given, pd.Series | pd.DataFrame) and len(given) == len(table):
        return table.set_axis(given.index)
    return table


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
        for record in contents.records():
            if isinstance(record, Tweet):
                post_id = without_file(record.post_id or str(record.tweet_id or "")) or None
                yield name, record.line, post_id, record.created_at, storable(record.text)
            elif isinstance(record, Reject | Skipped):
                yield name, getattr(record, "line", None), None, None, None


def _of_tweets(workspace: Workspace, model: Predictor, tweets: Ints, *columns: str) -> Iterator[Row]:
    """Rows of each tweet's id, these columns, the prediction and the text."""

    def rows() -> Iterator[Row]:
        with workspace.track("Predicting", len(tweets)) as advance:
            for ids in in_batches(tweets):
                yield from workspace.store.tweets.shown(ids, "id", *columns, "text")
                advance(len(ids))

    return model.of_rows(rows())


def save_predictions(workspace: Workspace, request: Request, labeller: str, replace_labels: bool) -> None:
    if request.texts is not None or request.file is not None:
        raise CorpusError("only stored tweets can keep labels. Ingest them, and add --stored or --collection.")
    store = workspace.store
    model = kept_or_saved(store, request.model)
    tweets = select_within(store, request.selection, request.snapshot)
    with store.writing():
        _claim_for(store, labeller, model, replace_labels)
        store_predictions(workspace, model, labeller, tweets)


def store_predictions(workspace: Workspace, model: Predictor, labeller: str, tweets: Ints) -> None:
    """Labels tweets under a labeller that is this model's."""
    rows = _of_tweets(workspace, model, tweets)
    while batch := list(islice(rows, BATCH)):
        workspace.store.labels.replace(labeller, {tweet: label for tweet, label, *_ in batch})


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
