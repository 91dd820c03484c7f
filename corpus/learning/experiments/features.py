"""What is measured of each document before anything is fitted, and so is safe to share between folds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from corpus.errors import CorpusError
from corpus.learning.experiments.counts import SIZES, Counts, count_characters, count_words
from corpus.runtime.arrays import Numbers
from corpus.russian.negation import NEGATED, NEGATIONS
from corpus.terms.documents import Document, ngrams
from corpus.terms.lexicons import Lexicon
from corpus.terms.vectors import Vectors
from corpus.text.folding import fold


def _is_negated(document: Document, place: int) -> bool:
    """By either of the two words before it, within a sentence."""
    before = document.lemmas[max(place - 2, 0) : place]
    return bool(before and before[-1]) and not NEGATIONS.isdisjoint(before)


def _lemmas(document: Document) -> list[str]:
    if NEGATIONS.isdisjoint(document.lemmas):
        return list(filter(None, document.lemmas))
    return [
        f"не_{lemma}" if _is_negated(document, place) else lemma for place, lemma in enumerate(document.lemmas) if lemma
    ]


def _characters(document: Document) -> list[str]:
    text = f" {fold(document.text)} "
    return [text[start : start + size] for size in SIZES for start in range(len(text) - size + 1)]


TERM_KINDS: dict[str, Callable[[Document], Iterable[str]]] = {
    "words": lambda document: ngrams(document.forms, 1),
    "word 1-2-grams": lambda document: ngrams(document.forms, 2),
    "lemmas": _lemmas,
    "characters": _characters,
}


def _paper_measures(document: Document, lexicon: Lexicon) -> list[float]:
    weights = [weight for _, weight in lexicon.matches(document)]
    return [len(weights), sum(weights), max(weights, default=0)]


def _signed_measures(document: Document, lexicon: Lexicon) -> list[float]:
    weights = [
        weight / lexicon.strongest * (NEGATED if _is_negated(document, place) else 1)
        for place, weight in lexicon.matches(document)
    ]
    good = [weight for weight in weights if weight > 0]
    bad = [-weight for weight in weights if weight < 0]
    return [np.log1p(sum(good)), np.log1p(sum(bad)), max(good, default=0), max(bad, default=0)]


STYLE = ("length", "capitals", "exclamation", "question")


def _style(document: Document) -> list[float]:
    text = document.text
    words = sum(map(bool, document.forms))
    capitals = sum(map(str.isupper, text)) / max(len(text), 1)
    return [np.log1p(words) / 2, 2 * capitals, "!" in text, "?" in text]


LEXICON_KINDS = {
    "lexicon": (_paper_measures, ("count", "sum", "maximum")),
    "signed lexicon": (_signed_measures, ("positive sum", "negative sum", "positive maximum", "negative maximum")),
}


def _counter(terms_of: Callable[[Any], Any], **options: Any) -> CountVectorizer:
    """Terms are folded already. It would warn of the capitals that folding leaves, such as styled letters."""
    return CountVectorizer(analyzer=terms_of, lowercase=False, **options)


class Features:
    """`vocabularies` fixes the columns of term counts, as a kept model needs."""

    def __init__(
        self,
        documents: Sequence[Document],
        vectors: Vectors | None,
        vocabularies: Mapping[str, list[str]] | None = None,
    ) -> None:
        self.documents = documents
        self._vectors = vectors
        self._vocabularies = vocabularies or {}
        self._terms: dict[str, Counts] = {}
        self._dense: dict[tuple[str, str], Numbers] = {}

    def terms(self, kind: str) -> Counts:
        if kind not in self._terms:
            self._terms[kind] = self._count(kind)
            if not self._terms[kind].matrix.shape[1]:
                raise CorpusError("the tweets have no words left after cleaning.")
        return self._terms[kind]

    def _count(self, kind: str) -> Counts:
        if kind not in self._vocabularies:
            if kind != "characters":
                texts = [_lemmas(one) if kind == "lemmas" else one.forms for one in self.documents]
                return count_words(texts, pairs=kind == "word 1-2-grams")
            if counted := count_characters([f" {fold(one.text)} " for one in self.documents]):
                return counted
        counter = _counter(TERM_KINDS[kind], dtype=np.float32, vocabulary=self._vocabularies.get(kind))
        matrix = counter.fit_transform(self.documents)
        terms = cache(counter.get_feature_names_out)
        return Counts(matrix, lambda columns: terms()[columns].tolist())

    def dense(self, kind: str, lexicon: Lexicon | None) -> Numbers:
        key = kind, lexicon.content_hash if lexicon else ""
        if key not in self._dense:
            self._dense[key] = np.asarray(self._measure(kind, lexicon), float)
        return self._dense[key]

    def _measure(self, kind: str, lexicon: Lexicon | None) -> Any:
        if lexicon:
            return [LEXICON_KINDS[kind][0](document, lexicon) for document in self.documents]
        if kind == "style":
            return list(map(_style, self.documents))
        return self._word_shares @ (self.vectors.matrix if kind == "vectors" else self.centred_vectors)

    @property
    def vectors(self) -> Vectors:
        if self._vectors is None:
            raise CorpusError("this method needs word vectors. See: corpus vectors train --help")
        return self._vectors

    @cached_property
    def centred_vectors(self) -> Numbers:
        return np.asarray(normalize(self.vectors.matrix - self.vectors.matrix.mean(0)))

    @cached_property
    def _word_shares(self) -> Any:
        """The 2018 paper averages over a text's distinct known words."""
        unit = 1 if self.vectors.settings["unit"] == "form" else 2
        counter = _counter(lambda document: document[unit], binary=True, vocabulary=self.vectors.places)
        return normalize(sparse.csr_matrix(counter.transform(self.documents), dtype=np.float32), "l1")
