"""A model that is ready to use, whether `model train` made it or an experiment kept it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from corpus.classes import Classes
from corpus.learning.cue_evidence import cue_features
from corpus.learning.encoder import Encoder
from corpus.learning.familiarity import UsualWords
from corpus.learning.linear import Features, Linear, verdicts
from corpus.learning.methods.blocks import block_features
from corpus.learning.methods.texts import Texts
from corpus.learning.models.features import features_in_parts
from corpus.learning.models.word_table import WordTable
from corpus.runtime.arrays import Ints, Numbers
from corpus.russian.tagging import Tagging
from corpus.terms.documents import documents_in
from corpus.text.scanner import ScannedTexts, texts_with_cues


class Classifier(Protocol):
    @property
    def tagging(self) -> Tagging:
        """How its training texts were cleaned and tagged, and so how any text must be."""

    @property
    def classes(self) -> Classes: ...

    def predict(self, texts: ScannedTexts, clean_texts: Sequence[str]) -> tuple[Ints, Numbers]:
        """Each text's class and margin."""


@dataclass(frozen=True)
class Model:
    """With a word table, `linear` weighs the features of `model train`. Without one, it weighs a method's blocks."""

    tagging: Tagging
    linear: Linear
    keys: Ints  # the duplicate keys of its training texts
    classes: Classes
    words: WordTable | None = None
    encoder: Encoder | None = field(default=None, repr=False)
    reads_cues: bool = False  # within its texts
    cues: Mapping[str, str] | None = None  # their polarities, where it has weights for cues
    temperature: float | None = None  # which turns its scores into probabilities
    usual: UsualWords | None = None

    @property
    def sees_cues(self) -> bool:
        return self.reads_cues or self.cues is not None

    def blind_to_cues(self) -> "Model":
        weights = {block: matrix for block, matrix in self.linear.weights.items() if block != "cues"}
        return replace(self, linear=Linear(weights, self.linear.bias), reads_cues=False, cues=None)

    def scores(self, texts: ScannedTexts, clean_texts: Sequence[str]) -> Numbers:
        """A score for each text and class. An encoder's are added to the linear model's."""
        if self.reads_cues:
            clean_texts = texts_with_cues(texts.texts)
        cues = None if self.cues is None else cue_features(texts, self.cues)
        parts = []
        for rows, features in self._features_in_parts(texts, clean_texts):
            parts.append(self.linear(features if cues is None else {**features, "cues": cues[rows]}))
        scores = np.concatenate(parts)
        return scores + self.encoder(clean_texts) if self.encoder else scores

    def _features_in_parts(self, texts: ScannedTexts, clean_texts: Sequence[str]) -> Iterable[tuple[slice, Features]]:
        if self.words:
            return features_in_parts(clean_texts, self.words)
        tagged = Texts(documents_in(texts, self.tagging.make_tagger()))
        return [(slice(None), block_features(self.linear.weights, tagged, np.arange(len(texts))))]

    def predict(self, texts: ScannedTexts, clean_texts: Sequence[str]) -> tuple[Ints, Numbers]:
        return verdicts(self.scores(texts, clean_texts))
