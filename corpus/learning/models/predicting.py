"""Applying a model to texts, files or stored tweets, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from corpus.errors import CorpusError
from corpus.labels.labellers import PREDICTED, check_free
from corpus.learning.models.kept import Predictor
from corpus.options import ReadOptions
from corpus.readers.files.formats import open_contents
from corpus.readers.files.inputs import Opener, inputs_of
from corpus.readers.records import Reject, Skipped, Tweet, UnrecognisedError
from corpus.readers.scopes import without_file
from corpus.readers.values import parse_text
from corpus.runtime.arrays import Ints
from corpus.scheme import MODEL
from corpus.store.records import Row, in_batches
from corpus.text.storable import storable
from corpus.workspace import Workspace

ANSWER = ("label", "margin", "text")
OF_FILES = ("source", "line", "post_id", "created_at", *ANSWER)
OF_TWEETS = ("tweet", "post_id", "created_at", *ANSWER)

_BATCH = 1000  # its arrays stay in the processor's cache


def _answered(model: Predictor, rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    """Each row ends in its text, before which the answer goes."""
    rows = iter(rows)
    while batch := list(islice(rows, _BATCH)):
        for row, verdict in zip(batch, model([row[-1] for row in batch]), strict=True):
            yield *row[:-1], *verdict, row[-1]


def of_texts(model: Predictor, texts: Iterable[str | None]) -> Iterator[Row]:
    rows = ((text, text and parse_text(text)) for text in (text and storable(text) for text in texts))
    return ((label, margin, given) for given, label, margin, _ in _answered(model, rows))


def of_files(workspace: Workspace, model: Predictor, files: Any, options: ReadOptions) -> Iterator[Row]:
    """A row for each record. One that cannot be read, or has no text, gets no label."""

    def records() -> Iterator[Row]:
        opener = Opener(lambda skip: workspace.store.say(f"Skipped {skip}"), lambda amount: None)
        for given in inputs:
            for opened in (opened for file in given.files for opened in opener.open(given, file)):
                try:
                    with open_contents(opened, options) as contents:
                        name = storable(Path(opened.name).name)
                        for one in (record for parcel in contents.parcels for record in parcel()):
                            if isinstance(one, Tweet):
                                post = without_file(one.post_id or str(one.tweet_id or "")) or None
                                yield name, one.line, post, one.created_at, storable(one.text)
                            elif isinstance(one, Reject | Skipped):
                                yield name, getattr(one, "line", None), None, None, None
                except CorpusError as error:
                    if opened.is_named or not isinstance(error, UnrecognisedError):
                        raise CorpusError(f"{opened.name}: {error}") from None
                    workspace.store.say(f"Skipped {opened.name}: {error}")

    inputs = inputs_of(files, options)
    return _answered(model, records())


def of_tweets(workspace: Workspace, model: Predictor, tweets: Ints) -> Iterator[Row]:
    with workspace.track("Predicting", len(tweets)) as advance:
        for ids in in_batches(tweets):
            yield from _answered(model, workspace.store.tweets.shown(ids, "id", "post_id", "created_at", "text"))
            advance(len(ids))


def save(workspace: Workspace, model: Predictor, tweets: Ints, labeller: str, replace_labels: bool) -> None:
    """A labeller holds one model's labels. A model is known by its content, so one that is trained anew is another."""
    store = workspace.store
    with store.writing():
        check_free(store, labeller, PREDICTED)
        stored = store.labels.labellers().get(labeller)
        if stored is None or stored.settings.get("content_hash") != model.content_hash:
            if not replace_labels and (held := len(store.labels.labelled_by([labeller]))):
                raise CorpusError(
                    f"{labeller!r} holds {held:,} of another model's labels, or of this one before it was trained "
                    "again. Choose another name, or add --replace-labels to delete them all."
                )
            settings = {"model": model.name, "content_hash": model.content_hash}
            store.labels.start_afresh(labeller, PREDICTED, MODEL, settings)
        rows = of_tweets(workspace, model, tweets)
        while batch := list(islice(rows, 4 * _BATCH)):
            store.labels.replace(labeller, {row[0]: row[OF_TWEETS.index("label")] for row in batch})
