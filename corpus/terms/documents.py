"""A tweet as terms: what n-grams, features and lexicons see."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from corpus.russian.taggers import load_tagger
from corpus.russian.tagging import Tagging
from corpus.russian.tokens import LONGEST_WORD, Token, tag_text
from corpus.text.folding import fold
from corpus.text.scanner import Scanner
from corpus.text.spans import WORD_KINDS

UNITS = ("form", "lemma")
BREAK = ""

_SOFT_MARKS = frozenset(",-–—\"«»„“”'’")


class Document(NamedTuple):
    """BREAK stands where a sentence ends or something was removed. No n-gram spans one."""

    text: str
    forms: Sequence[str]
    lemmas: Sequence[str]


def term_of(kind: str, spelling: str) -> str | None:
    """A token's term, or BREAK, or None for a mark that an n-gram passes over."""
    if kind in WORD_KINDS and len(spelling) < LONGEST_WORD:
        return fold(spelling)
    return None if kind == "punctuation" and spelling in _SOFT_MARKS else BREAK


def document_of(clean_text: str, tokens: Iterable[Token]) -> Document:
    pairs = [(term_of(kind, form), term_of(kind, lemma)) for form, kind, lemma, _, _ in tokens]
    return Document(
        clean_text, [form for form, _ in pairs if form is not None], [lemma for _, lemma in pairs if lemma is not None]
    )


def quick_terms(text: str, scanner: Scanner, unit: str) -> list[str]:
    """For passes over every tweet, tagged or not: lemmas come from the fast tagger."""
    if unit == "form":
        return [term for span in scanner.spans(text) if (term := term_of(span.kind, span.text))]
    return list(filter(None, document_of("", tag_text(text, scanner, load_tagger("pymorphy"))).lemmas))


def ngrams(terms: Sequence[str], longest: int) -> Iterator[str]:
    yield from filter(None, terms)
    if longest > 1:
        yield from (f"{first} {second}" for first, second in pairwise(terms) if first and second)


def documents_of(tagging: Tagging, texts: Iterable[str]) -> list[Document]:
    """Cleans and tags texts as a snapshot's members are."""
    scanner = tagging.make_scanner()
    tagger = tagging.make_tagger()
    return [document_of(scanner.clean(text), tag_text(text, scanner, tagger)) for text in texts]
