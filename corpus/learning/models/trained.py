"""A trained model, and its stored form: JSON and plain arrays, in which nothing can run."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corpus.learning.features import measure
from corpus.learning.models.encoder import Encoder
from corpus.learning.models.linear import Linear
from corpus.learning.word_table import WordTable
from corpus.runtime.arrays import Ints, Numbers

FORMAT = "senticorpus model 1"


@dataclass(frozen=True)
class Trained:
    """With an encoder, its scores are added to the linear model's. `keys` are the training texts' duplicate keys."""

    wording: WordTable
    linear: Linear
    keys: Ints
    encoder: Encoder | None = field(default=None, repr=False)

    def scores(self, clean_texts: Sequence[str]) -> Numbers:
        scores = self.linear(measure(clean_texts, self.wording))
        return scores + self.encoder(clean_texts) if self.encoder else scores

    def arrays(self) -> bytes:
        packed = io.BytesIO()
        np.savez_compressed(packed, keys=self.keys, **vars(self.wording), **vars(self.linear))
        return packed.getvalue()

    @classmethod
    def unpacked(cls, arrays: bytes, encoder: bytes) -> "Trained":
        found: dict[str, Any] = dict(np.load(io.BytesIO(arrays), allow_pickle=False))
        keys = found.pop("keys")
        linear = Linear(found.pop("ngrams"), found.pop("dense"))
        return cls(WordTable(**found), linear, keys, Encoder.unpacked(encoder) if encoder else None)
