"""A model as a function of texts. It needs no database."""

import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from corpus.classes import Classes
from corpus.errors import CorpusError
from corpus.learning.calibration import probabilities
from corpus.learning.familiarity import FAR, FEWEST_TEXTS
from corpus.learning.linear import verdicts
from corpus.learning.models.model import Classifier, Model
from corpus.readers.values import parse_text
from corpus.runtime.arrays import Numbers
from corpus.runtime.columns import cells
from corpus.runtime.frames import to_frame
from corpus.store.records import Row
from corpus.text.scanner import ScannedTexts
from corpus.text.storable import storable

# What zipfile, json and NumPy raise for bytes that are not what they should be.
_DAMAGE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


_BATCH = 15_000  # the more texts, the fewer distinct words for each
_MOST_CHARACTERS = 3_000_000  # in a batch, or a channel's long posts would take gigabytes
_SLOW_BATCH = 1000  # for a model with a tagger or an encoder, whose first rows would be long in coming
_FIRST_TEXTS = 1000  # that are compared with the model's training
_log = logging.getLogger("corpus")

Prediction = tuple[str | None, float | None]  # label and margin


@dataclass(frozen=True)
class Predictor:
    name: str
    model: Classifier
    content_hash: str = ""
    say: Callable[[str], None] = _log.warning

    @property
    def classes(self) -> Classes:
        return self.model.classes

    @property
    def has_probabilities(self) -> bool:
        return isinstance(self.model, Model) and self.model.temperature is not None

    @property
    def columns(self) -> list[str]:
        """Those of one prediction."""
        return ["label", "margin", *(f"p_{name}" for name in self.classes if self.has_probabilities)]

    def __call__(self, texts: str | Iterable[Any]) -> list[Prediction]:
        """Each text's label and margin. A text with nothing that the model reads gets neither."""
        labels, margins, *_ = self._predictions(list(_as_texts(texts)))
        return list(zip(labels, margins, strict=True))

    def predict(self, texts: str | Iterable[Any]) -> pd.DataFrame:
        """A row for each text, with its label, margin and any probabilities. A Series keeps its index."""
        table = to_frame([*self.columns, "text"], self.of_texts(texts))[["text", *self.columns]]
        return table.set_axis(texts.index) if isinstance(texts, pd.Series) else table

    def of_texts(self, texts: str | Iterable[Any]) -> Iterator[Row]:
        """Each text is read as ingest would read it, and shown as it was given."""
        shown = (text and storable(text) for text in _as_texts(texts))
        rows = ((text, text and parse_text(text)) for text in shown)
        return ((*prediction, given) for given, *prediction, _ in self.of_rows(rows))

    def of_rows(self, rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
        """Puts the prediction into each row, before the text that it ends in."""
        is_quick = isinstance(self.model, Model) and self.model.words and not self.model.encoder
        for number, batch in enumerate(_batches_of(rows, _BATCH if is_quick else _SLOW_BATCH)):
            *others, texts = zip(*batch, strict=True)
            if number == 0:
                self._say_if_unfamiliar([text for text in texts[:_FIRST_TEXTS] if text])
            yield from zip(*others, *self._predictions(texts), texts, strict=True)

    def _say_if_unfamiliar(self, texts: list[str]) -> None:
        usual = self.model.usual if isinstance(self.model, Model) else None
        distinct = set(self.model.tagging.make_scanner().clean_texts(texts)) if usual else ()
        if usual and len(distinct) >= FEWEST_TEXTS and (likeness := usual.likeness(list(distinct))) < FAR:
            self.say(
                f"These texts are unlike those that {self.name} trained on: their words' likeness is {likeness:.2f}, "
                f"where under {FAR} is far. Its scores do not hold for them, so have people label a sample."
            )

    def _predictions(self, texts: Sequence[str | None]) -> list[list[Any]]:
        """A list for each of `columns`, with an entry for each text."""
        model = self.model
        scanned = model.tagging.make_scanner().scan([text or "" for text in texts])
        clean_texts = np.array(cells(scanned.clean_texts), object)
        is_readable = np.array([any(map(str.isalnum, text)) for text in clean_texts], bool)
        if isinstance(model, Model) and model.sees_cues:
            is_readable |= scanned.cues.lengths > 0
        readable = np.flatnonzero(is_readable)
        predictions = np.full((len(self.columns), len(texts)), None)
        if len(readable):
            with undamaged(f"the model {self.name!r}"):
                codes, *numbers = self._verdicts(scanned.take(readable), clean_texts[readable].tolist())
                predictions[0, readable] = np.array(model.classes, object)[codes]
                predictions[1:, readable] = numbers
        return list(predictions.tolist())

    def _verdicts(self, texts: ScannedTexts, clean_texts: list[str]) -> list[Numbers]:
        model = self.model
        if isinstance(model, Model) and model.temperature is not None:
            scores = model.scores(texts, clean_texts)
            return [*verdicts(scores), *probabilities(scores, model.temperature).T]
        return list(model.predict(texts, clean_texts))


def _batches_of(rows: Iterable[Sequence[Any]], size: int) -> Iterator[list[Sequence[Any]]]:
    """Yields so many rows at a time, or fewer if the texts that they end in are long."""
    batch = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += len(row[-1] or "")
        if len(batch) == size or (characters > _MOST_CHARACTERS and len(batch) >= _FIRST_TEXTS):
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def _as_texts(given: Any) -> Iterator[str | None]:
    if isinstance(given, pd.DataFrame | Mapping):
        raise CorpusError("give the column of texts, such as frame['text'].")
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise CorpusError(f"give a text or a list of texts to predict, not {type(given).__name__}.")
    return map(_as_text, [given] if isinstance(given, str) else given)


def _as_text(given: Any) -> str | None:
    if type(given) is str:  # as nearly all are, and the checks below are slow
        return given
    if not pd.api.types.is_scalar(given) or isinstance(given, bytes):
        raise CorpusError(f"a text to predict must be a string, not {type(given).__name__}.")
    return None if pd.isna(given) else str(given)


@contextmanager
def undamaged(what: str) -> Iterator[None]:
    """Turns the failure to read a model's bytes into a message."""
    try:
        yield
    except _DAMAGE:
        raise CorpusError(f"{what} is damaged, or holds something other than plain numbers.") from None
