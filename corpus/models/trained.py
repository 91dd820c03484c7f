"""A trained model, and its stored form: JSON and plain arrays, in which nothing can run."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from corpus.models.encoder import Encoder
from corpus.models.features import measure
from corpus.models.linear import Linear
from corpus.models.wording import Wording
from corpus.terms.token_table import Ints
from corpus.terms.weights import Numbers

FORMAT = "senticorpus model 1"


@dataclass(frozen=True)
class Trained:
    """With an encoder, its scores are added to the linear model's. `keys` are the training texts' duplicate keys."""

    wording: Wording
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
        keys, linear = found.pop("keys"), Linear(found.pop("ngrams"), found.pop("dense"))
        return cls(Wording(**found), linear, keys, Encoder.unpacked(encoder) if encoder else None)
