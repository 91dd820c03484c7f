"""What `Corpus.predict` does with each kind of input."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from corpus.annotation.labellers_api import Labellers
from corpus.api.arguments import Names
from corpus.errors import CorpusError, check_keywords
from corpus.learning.models import predicting
from corpus.learning.models.kept import load
from corpus.options import ReadOptions, listed, names_in
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.selection import Selection, select_within
from corpus.store import Store
from corpus.store.records import Row
from corpus.workspace import Workspace


@dataclass(frozen=True)
class Request:
    reading: ReadOptions
    texts: Any
    file: Any = None
    snapshot: str | None = None
    stored: bool = False
    collections: Names | None = None
    where: str | None = None

    @classmethod
    def of(cls, texts: Any, keywords: dict[str, Any]) -> "Request":
        check_keywords(keywords, ["file", "snapshot", "stored", "collections", "where", *names_in(ReadOptions)])
        return cls(ReadOptions.take(keywords), texts, **keywords)

    def __post_init__(self) -> None:
        is_selection = bool(self.snapshot or self.stored or self.collections or self.where)
        if (self.texts is not None) + (self.file is not None) + is_selection != 1:
            raise CorpusError("give one thing to predict: texts, --file, --snapshot or --stored.")
        if isinstance(self.texts, pd.DataFrame | Mapping):
            raise CorpusError("give the column of texts, such as frame['text'], or the whole table as file=frame.")

    def tweets(self, store: Store) -> Ints:
        return select_within(store, Selection(listed(self.collections), where=self.where), self.snapshot)


def rows_for(workspace: Workspace, name: str | None, request: Request) -> tuple[Sequence[str], Iterator[Row]]:
    model = load(workspace.store, name)
    if request.file is not None:
        return predicting.OF_FILES, predicting.of_files(workspace, model, request.file, request.reading)
    if request.texts is None:
        return predicting.OF_TWEETS, predicting.of_tweets(workspace, model, request.tweets(workspace.store))
    texts = [request.texts] if isinstance(request.texts, str) else request.texts
    return predicting.ANSWER, predicting.of_texts(model, map(_text, texts))


def _text(given: Any) -> str | None:
    if not pd.api.types.is_scalar(given) or isinstance(given, bytes):
        raise CorpusError(f"a text to predict must be a string, not {type(given).__name__}.")
    return None if pd.isna(given) else str(given)


def predict(workspace: Workspace, name: str | None, request: Request, save: str | None) -> pd.DataFrame:
    if save is not None:
        if request.texts is not None or request.file is not None:
            raise CorpusError("only stored tweets can keep labels. Ingest them, and add --stored or --collection.")
        model = load(workspace.store, name)
        tweets = request.tweets(workspace.store)
        predicting.save(workspace, model, tweets, save, request.reading.replace_labels)
        counts = Labellers(workspace).list()
        return counts[counts["labeller"] == save].reset_index(drop=True)
    frame = to_frame(*rows_for(workspace, name, request))
    frame = frame[["text", "label", "margin"]] if request.texts is not None else frame
    given = request.file if request.texts is None else request.texts
    return (
        frame.set_axis(given.index)
        if isinstance(given, pd.Series | pd.DataFrame) and len(given) == len(frame)
        else frame
    )
