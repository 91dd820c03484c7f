"""Tweets cut into spans, as they are carried from the pass that scanned them to the tagger."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints
from corpus.runtime.columns import Table, mapped
from corpus.text.scanner import ScannedTexts
from corpus.text.span_table import Spans


@dataclass(frozen=True)
class Tokenised:
    """`tweets` has the columns tweet, clean_text, clean_start and clean_length.

    A clean text that is one piece of the tweet's text is given by its length and its start there, counted from 1.
    """

    tweets: Table
    spans: Spans

    def __len__(self) -> int:
        return len(self.tweets)

    @property
    def ids(self) -> Ints:
        ids: Ints = self.tweets["tweet"].to_numpy()
        return ids

    def take(self, rows: Ints) -> "Tokenised":
        """The tweets at these indexes."""
        return Tokenised(self.tweets.take(rows), self.spans.of_texts(rows))


def tokenise(ids: Ints, scanned: ScannedTexts, rows: Ints) -> Tokenised:
    """Keeps what tagging needs of the scanned tweets at these indexes."""
    clean_texts = scanned.clean_texts.take(rows)
    starts = mapped(str.find, np.int32, scanned.texts.take(rows), clean_texts)
    is_piece = starts >= 0
    columns = {
        "tweet": ids[rows],
        "clean_text": pc.if_else(is_piece, None, clean_texts),
        "clean_start": pc.if_else(is_piece, starts + 1, None),
        "clean_length": pc.if_else(is_piece, pc.utf8_length(clean_texts), None),
    }
    return Tokenised(pa.record_batch(columns), scanned.spans.of_texts(rows).compacted())
