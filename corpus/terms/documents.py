"""A tweet as terms: what n-grams, features and lexicons see."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, offsets_of
from corpus.runtime.columns import Column, as_mask, cells, is_among, text_column
from corpus.russian.taggers import Tagger, load_tagger
from corpus.russian.tagging import Tagging
from corpus.russian.tokens import LONGEST_WORD, tag_each_alone, tag_spans
from corpus.text.folded_columns import folded_words
from corpus.text.scanner import ScannedTexts, Scanner
from corpus.text.spans import WORD_KINDS

UNITS = ("form", "lemma")
BREAK = ""

_SOFT_MARKS = frozenset(",-–—\"«»„“”'’")


class Document(NamedTuple):
    """BREAK stands where a sentence ends or something was removed. No n-gram spans one."""

    text: str
    forms: Sequence[str]
    lemmas: Sequence[str]


def terms_of(kinds: Column, spellings: Column) -> Column:
    """Each token's term, or BREAK, or null for a mark that an n-gram passes over."""
    is_word = is_among(kinds, WORD_KINDS) & (pc.utf8_length(spellings).to_numpy() < LONGEST_WORD)
    is_soft = is_among(kinds, ["punctuation"]) & is_among(spellings, _SOFT_MARKS)
    return pc.if_else(is_soft, None, folded_words(pc.if_else(is_word, spellings, BREAK)))


def documents_in(scanned: ScannedTexts, tagger: Tagger) -> list[Document]:
    """Tags scanned texts, and makes a document of each."""
    tagged = tag_spans(scanned.spans, tagger)
    forms, kinds, lemmas = (text_column([token[field] for token in tagged.analyses]) for field in range(3))
    by_unit = (terms_by_text(terms_of(kinds, spellings), tagged.ids, tagged.lengths) for spellings in (forms, lemmas))
    return list(map(Document, cells(scanned.clean_texts), *by_unit))


def terms_by_text(terms: Column, ids: Ints, lengths: Ints) -> list[list[str]]:
    """Each text's terms, less the nulls. Its tokens are given as indexes into `terms`."""
    is_term = as_mask(terms.is_valid())[ids]
    kept = terms.to_numpy(zero_copy_only=False)[ids[is_term]].tolist()
    return [kept[start:end] for start, end in pairwise(offsets_of(is_term)[offsets_of(lengths)].tolist())]


def quick_terms(texts: Sequence[str], scanner: Scanner, unit: str) -> list[list[str]]:
    """Each text's terms, without breaks, for passes over every tweet. Lemmas come from the fast tagger."""
    spans = scanner.scan(texts).spans.of_kinds(WORD_KINDS).compacted()
    if unit == "form":
        spellings = spans.table["text"]
    else:
        spellings = text_column([lemma for _, _, lemma, _, _ in tag_each_alone(spans.table, load_tagger("pymorphy"))])
    terms = terms_of(spans.table["kind"], spellings)
    return terms_by_text(pc.if_else(pc.equal(terms, BREAK), None, terms), spans.ids, spans.lengths)


def ngrams(terms: Sequence[str], longest: int) -> Iterator[str]:
    yield from filter(None, terms)
    if longest > 1:
        yield from (f"{first} {second}" for first, second in pairwise(terms) if first and second)


def documents_of(tagging: Tagging, texts: Iterable[str]) -> list[Document]:
    """Cleans and tags texts as a snapshot's members are."""
    return documents_in(tagging.make_scanner().scan(list(texts)), tagging.make_tagger())
