"""Lexicons: terms with a signed weight, stored by name and matched on lemmas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from corpus.errors import CorpusError
from corpus.runtime.digests import fingerprint
from corpus.russian.taggers import load_tagger
from corpus.store import Store
from corpus.terms.documents import Document
from corpus.text.folding import fold

# Stands for a vocabulary of ours, which an experiment refits on its training rows.
OWN_VOCABULARY = "vocabulary"

LexiconHit = tuple[int, float]  # where in the document a term begins, and its weight


@dataclass(frozen=True)
class Lexicon:
    name: str
    weights: Mapping[str, float]

    @cached_property
    def content_hash(self) -> str:
        return fingerprint(sorted(self.weights.items()))

    @cached_property
    def strongest(self) -> float:
        return max(map(abs, self.weights.values()), default=0.0) or 1.0

    @cached_property
    def _phrase_lengths(self) -> dict[str, list[int]]:
        lengths: dict[str, set[int]] = {}
        for words in map(str.split, self.weights):
            lengths.setdefault(words[0], set()).add(len(words))
        return {first: sorted(found, reverse=True) for first, found in lengths.items()}

    def polar_terms(self, share_of_strongest: float) -> list[str]:
        return [term for term, weight in self.weights.items() if abs(weight) >= share_of_strongest * self.strongest]

    def with_lemmas(self) -> "Lexicon":
        """Adds each term as our tagger would lemmatise it, since people list "нравится" for "нравиться"."""
        tagger = load_tagger("context")
        lemmatised = {
            " ".join(fold(lemma) for lemma, _, _ in tagger.read(term.split())): weight
            for term, weight in sorted(self.weights.items())
        }
        return Lexicon(
            self.name, {term: weight for term, weight in lemmatised.items() if term.strip()} | dict(self.weights)
        )

    def matches(self, document: Document) -> list[LexiconHit]:
        """The longest phrase wins, and its words are not counted again."""
        found = []
        resume = 0
        lengths = self._phrase_lengths
        lemmas = document.lemmas
        for start, (lemma, form) in enumerate(zip(lemmas, document.forms, strict=True)):
            if start < resume or (lemma not in lengths and form not in lengths):
                continue
            for length in lengths.get(lemma, ()):
                if (weight := self.weights.get(" ".join(lemmas[start : start + length]))) is not None:
                    found.append((start, weight))
                    resume = start + length
                    break
            else:
                if form in self.weights:
                    found.append((start, self.weights[form]))
        return found


def add_lexicon(store: Store, lexicon: Lexicon) -> None:
    """Results name their lexicons, so a name keeps its content."""
    if lexicon.name == OWN_VOCABULARY or not lexicon.name.strip() or set(lexicon.name) & set("+:,"):
        raise CorpusError(f"a lexicon's name cannot be empty or {OWN_VOCABULARY!r}, nor hold + : or a comma.")
    with store.transaction():
        stored = store.lexicons.hashes().get(lexicon.name)
        if stored is None:
            store.lexicons.add(lexicon.name, lexicon.content_hash, lexicon.weights)
        elif stored != lexicon.content_hash:
            raise CorpusError(f"the lexicon {lexicon.name!r} exists with other terms. Choose another name, or drop it.")


def load_lexicons(store: Store, names: Sequence[str] | None = None) -> list[Lexicon]:
    """Those named, or all."""
    return [
        Lexicon(name, store.lexicons.weights(name)) for name in (store.lexicons.hashes() if names is None else names)
    ]
