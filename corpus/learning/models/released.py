"""Opens a model that an experiment kept in a database of senticorpus_1 or senticorpus_2.

That format spells its words out, and names its vectors instead of holding them. Nothing writes it any more.
"""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.classes import Classes
from corpus.errors import CorpusError
from corpus.learning.linear import NEGATIVE_CODE, NEUTRAL_CODE, POSITIVE_CODE, Linear, verdicts
from corpus.learning.methods.blocks import Block, MeasureBlock, TermBlock, block_features
from corpus.learning.methods.terms import hashes_of_terms
from corpus.learning.methods.texts import STYLE, HashedVectors, Texts, hashed_lexicon
from corpus.learning.models.packing import PackedModel
from corpus.runtime.arrays import Ints, Numbers
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.terms.documents import documents_in
from corpus.terms.lexicons import Lexicon
from corpus.terms.vectors.stored import Vectors, load_vectors
from corpus.terms.words import Hashes
from corpus.text.scanner import ScannedTexts


@dataclass(frozen=True)
class ReleasedModel:
    """Without voters, the classifier's best class wins.

    With them, their sum is the polarity, and a tweet is neutral where the size of that is at most `threshold`.
    A classifier of all three classes then adds its polar classes' lead to the size.
    """

    tagging: Tagging
    known: list[int]  # the classes that the classifier has seen
    classifier: Linear | None
    voters: list[Linear]
    threshold: float | None

    @property
    def classes(self) -> Classes:
        return CLASSES

    def predict(self, texts: ScannedTexts, clean_texts: Sequence[str]) -> tuple[Ints, Numbers]:
        tagged = Texts(documents_in(texts, self.tagging.make_tagger()))

        def scores_by(linear: Linear) -> Numbers:
            return linear(block_features(linear.weights, tagged, np.arange(len(texts))))

        if self.classifier and not self.voters:
            columns, margins = verdicts(scores_by(self.classifier))
            return np.array(self.known)[columns], margins
        polarity = np.sum([scores_by(voter)[:, 0] for voter in self.voters], axis=0)
        labels = np.where(polarity >= 0, POSITIVE_CODE, NEGATIVE_CODE)
        feeling = np.abs(polarity)
        if self.threshold is None:
            return labels, feeling
        if self.classifier:
            scores = scores_by(self.classifier)
            feeling += scores[:, [POSITIVE_CODE, NEGATIVE_CODE]].max(1) - scores[:, NEUTRAL_CODE]
        return np.where(feeling <= self.threshold, NEUTRAL_CODE, labels), np.abs(feeling - self.threshold)


def open_released(store: Store, packed: PackedModel) -> ReleasedModel:
    description = json.loads(packed.description)
    archive = np.load(io.BytesIO(packed.arrays), allow_pickle=False)
    terms = {kind: hashes_of_terms(kind, spellings) for kind, spellings in description["terms"].items()}
    vectors = _named_vectors(store, *description["vectors"]) if description["vectors"] else None

    linears = []
    for blocks, coefficients, bias in description["linears"]:
        remaining = archive[f"arr_{coefficients}"].T
        weights = {}
        for fields in blocks:
            block, order = _block_and_order(fields, archive, terms, vectors)
            weights[block] = remaining[order]
            remaining = remaining[len(order) :]
        linears.append(Linear(weights, archive[f"arr_{bias}"]))
    voters = linears[: description["voters"]]
    classifier = linears[-1] if len(linears) > len(voters) else None
    tagging = Tagging.of(description["tagging"])
    return ReleasedModel(tagging, description["classes"], classifier, voters, description["threshold"])


def _named_vectors(store: Store, name: str, content_hash: str) -> Vectors:
    if store.vectors.find(name).content_hash != content_hash:
        raise CorpusError(f"the vectors {name!r} have changed since the model was trained. Train it again.")
    return load_vectors(store, name)


def _block_and_order(
    fields: dict[str, Any], archive: Any, terms: dict[str, Hashes], vectors: Vectors | None
) -> tuple[Block, Ints]:
    """Today's block for a stored one, and which stored column each of its columns is."""
    kind = fields["kind"]
    scale = archive[f"arr_{fields['scale']}"]
    if kind in terms:
        hashes = terms[kind][archive[f"arr_{fields['columns']}"]]
        order = np.argsort(hashes)
        return TermBlock(kind, hashes[order], scale[order], fields["binary"], fields["length"]), order
    source: Lexicon | HashedVectors | None = None
    if fields["lexicon"]:
        source = hashed_lexicon(Lexicon(*fields["lexicon"]))
    elif vectors and kind != STYLE:
        source = HashedVectors.of(vectors if kind == "vectors" else vectors.centred())
    centre = archive[f"arr_{fields['centre']}"]
    return MeasureBlock(kind, source, centre, scale, fields["length"]), np.arange(len(scale))
