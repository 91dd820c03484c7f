"""A model that is ready to use, whether `model train` made it or an experiment kept it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from corpus.classes import Classes
from corpus.learning.cue_evidence import cue_features
from corpus.learning.encoder import Encoder
from corpus.learning.familiarity import UsualWords
from corpus.learning.linear import Linear, verdicts
from corpus.learning.methods.texts import Texts
from corpus.learning.models.features import features_of
from corpus.learning.models.word_table import WordTable
from corpus.runtime.arrays import Ints, Numbers
from corpus.russian.tagging import Tagging
from corpus.terms.documents import documents_of
from corpus.text.scanner import texts_with_cues


class Classifier(Protocol):
    @property
    def tagging(self) -> Tagging:
        """How its training texts were cleaned and tagged, and so how any text must be."""

    @property
    def classes(self) -> Classes: ...

    def predict(self, texts: Sequence[str], clean_texts: Sequence[str]) -> tuple[Ints, Numbers]:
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

    def scores(self, texts: Sequence[str], clean_texts: Sequence[str]) -> Numbers:
        """A score for each text and class. An encoder's are added to the linear model's."""
        if self.reads_cues:
            clean_texts = texts_with_cues(texts)
        if self.words:
            features = features_of(clean_texts, self.words)
        else:
            tagged = Texts(documents_of(self.tagging, texts))
            features = {block: block.matrix(tagged, np.arange(len(texts))) for block in self.linear.weights}
        if self.cues is not None:
            features = {**features, "cues": cue_features(texts, self.tagging.make_scanner(), self.cues)}
        scores = self.linear(features)
        return scores + self.encoder(clean_texts) if self.encoder else scores

    def predict(self, texts: Sequence[str], clean_texts: Sequence[str]) -> tuple[Ints, Numbers]:
        return verdicts(self.scores(texts, clean_texts))
