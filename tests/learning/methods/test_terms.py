import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from corpus.learning.methods import terms
from corpus.learning.methods.terms import CHARACTERS, LEMMAS, WORD_NGRAMS, WORDS, count_terms_of, hashes_of_terms
from corpus.learning.methods.texts import Texts
from corpus.terms.documents import Document, ngrams
from tests.support.tweets import filler

ODD_TEXTS = ["", "а" * 700, "".join(map(chr, range(0x4E00, 0x4E00 + 2500)))]


def document(number):
    words = [*filler(number % 90, number % 4).split(), "не", "да", "", "не", "да", "да-да", "#да"][: number % 11]
    return Document(f"{filler(number, number % 4)} е😊a", words, words)


def characters(one):
    text = f" {one.text} "
    return [text[start : start + size] for size in (2, 3, 4, 5) for start in range(len(text) - size + 1)]


def lemmas(one):
    def is_negated(position):
        before = one.lemmas[max(position - 2, 0) : position]
        return before and before[-1] and "не" in before

    return [f"не_{lemma}" if is_negated(position) else lemma for position, lemma in enumerate(one.lemmas) if lemma]


PLAIN_STATEMENTS = {
    CHARACTERS: characters,
    LEMMAS: lemmas,
    WORD_NGRAMS: lambda one: list(ngrams(one.forms, 2)),
    WORDS: lambda one: list(ngrams(one.forms, 1)),
}


@pytest.mark.parametrize("kind", PLAIN_STATEMENTS)
def test_hashed_terms_are_those_that_scikit_learn_finds_and_can_be_spelt_again(kind, monkeypatch):
    monkeypatch.setattr(terms, "_TEXTS_AT_ONCE", 70)
    documents = [*map(document, range(300)), *(Document(text, [], []) for text in ODD_TEXTS)]
    vectoriser = CountVectorizer(analyzer=PLAIN_STATEMENTS[kind], binary=kind != WORDS)
    expected = vectoriser.fit_transform(documents)
    spellings = list(vectoriser.get_feature_names_out())

    counts = count_terms_of(kind, documents)
    hashes = hashes_of_terms(kind, spellings)
    assert sorted(hashes) == sorted(counts.terms)
    assert (counts.matrix[:, np.argsort(counts.terms)] != expected[:, np.argsort(hashes)]).nnz == 0
    assert Texts(documents).spell(kind, hashes[::7]) == spellings[::7]
