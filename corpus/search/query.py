"""Searching all stored tweets by lemma, "phrase" or prefix*."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from corpus.errors import CorpusError, check_choice
from corpus.labels.computed import is_computed, label
from corpus.options import LabelOptions
from corpus.readers.dates import parse_period
from corpus.russian.dictionary import russian_dictionary
from corpus.scheme import KNOWN_LABELS
from corpus.search.index import update_index
from corpus.selection import Selection, sources_of
from corpus.store import Store
from corpus.store.records import BATCH, Row
from corpus.store.search import Clause, Narrowing
from corpus.text.folding import search_words
from corpus.workspace import Workspace

COLUMNS = ("tweet", "post_id", "created_at", "author", "label", "text")
_PART = re.compile(r'(-?)(?:["«“„]([^"»”“]*)["»”“]?|(\S+))')
_OPERATOR = re.compile(r"(?:from|to|lang|since|until|is|has|filter|min_\w+|form|lemma|pos|feat)[:=]\S")
_EXAMPLE = 'кот OR кошка "не люблю" хорош* -собака'
_MOST_WORDS = 32
_UNLIKELY = 0.05  # a reading's score


def parse_query(query: str) -> list[Clause]:
    """All parts must hold. OR joins its two neighbours first, as on X."""
    if len(search_words(query)) > _MOST_WORDS:
        raise CorpusError(f"a search is up to {_MOST_WORDS} words.")
    clauses: list[Clause] = []
    parts = iter(_PART.findall(query))
    for part in parts:
        if part == ("", "", "OR"):
            both = clauses.pop() if clauses else None, _clause(*next(parts, ("", "", "")))
            if not all(one and not (one.is_excluded or (one.is_phrase and len(one.words) > 1)) for one in both):
                raise CorpusError(f"OR stands between two single words, as in: {_EXAMPLE}")
            clauses.append(Clause([word for one in both if one for word in one.words]))
        elif clause := _clause(*part):
            clauses.append(clause)
    if all(clause.is_excluded for clause in clauses):
        raise CorpusError(f"give a word to find, as in: {_EXAMPLE}. Emoticons are no words.")
    return clauses


def _clause(minus: str, quoted: str, bare: str) -> Clause | None:
    """A bare word stands for all forms of its lemma."""
    if _OPERATOR.match(bare):
        raise CorpusError(
            f"search has no operator like {bare[:40]}. A word finds all of its forms; "
            "for more, see its options, corpus concordance and corpus sql."
        )
    words = []
    for piece in (quoted or bare).split():
        words += (found := search_words(piece))
        if found and piece.rstrip(")").endswith("*"):
            words[-1] += "*"
    if bare and len(words) == 1 and not words[0].endswith("*"):
        return Clause(_forms_of(words[0]), is_excluded=bool(minus))
    return Clause(words, is_phrase=True, is_excluded=bool(minus)) if words else None


def _forms_of(word: str) -> list[str]:
    readings = russian_dictionary().parse(word) if re.fullmatch("[а-я]+", word) else []
    likely = [one for one in readings if one.score >= _UNLIKELY or one is readings[0] or one.normal_form == word]
    spellings = (search_words(form.word) for reading in likely for form in reading.lexeme)
    return sorted({word, *(words[0] for words in spellings if len(words) == 1)})


def _holds(clause: Clause, words: Sequence[str]) -> bool:
    if not clause.is_phrase:
        beginnings = tuple(wanted[:-1] for wanted in clause.words if wanted.endswith("*"))
        return not set(words).isdisjoint(clause.words) or any(word.startswith(beginnings) for word in words)
    return any(
        all(
            word.startswith(wanted[:-1]) if wanted.endswith("*") else word == wanted
            for wanted, word in zip(clause.words, words[start : start + len(clause.words)], strict=True)
        )
        for start in range(len(words) - len(clause.words) + 1)
    )


def narrowing_of(
    store: Store, label: str | None, labellers: list[str], since: str | None, until: str | None, collections: list[str]
) -> Narrowing:
    check_choice("label", label or KNOWN_LABELS[0], KNOWN_LABELS)
    sources = sources_of(store, Selection(collections)) if collections else []
    return Narrowing(label, labellers, *parse_period(since, until), sources)


def search(workspace: Workspace, query: str, narrowing: Narrowing, limit: int | None, after: int = 0) -> list[Row]:
    """In the order in which they were stored. The index and labels are brought up to date if we may write just now."""
    store = workspace.store
    clauses = parse_query(query)
    stored = store.labels.labellers()
    labellers = narrowing.labellers or list(
        dict.fromkeys([*store.labels.people(), "distant", *stored.keys() & {"imported"}])
    )
    last = store.tweets.last_id()
    behind = [
        name
        for name in labellers
        if is_computed(store, name) and narrowing.label and (name not in stored or stored[name].labelled_through < last)
    ]
    for name in narrowing.labellers:
        if not is_computed(store, name):
            store.labels.labeller(name)
    if behind or store.tweets.progress("search")[0] < last:
        with store.writing_if_free() as may_write:
            if may_write:
                update_index(store, workspace.track)
                for name in behind:
                    label(workspace, name, LabelOptions())
            elif behind:
                store.say(f"{behind[0]} has not labelled the newest tweets yet, so they are not found by label.")
    with store.reading():
        hits = _hits(store, clauses, replace(narrowing, labellers=labellers), after, min(limit or BATCH, BATCH))
        return list(islice(hits, limit or None))


def _hits(store: Store, clauses: list[Clause], narrowing: Narrowing, after: int, page: int) -> Iterator[Row]:
    """The index only narrows and the same test decides everywhere, so both databases give the same hits."""

    def matching(rows: list[Row]) -> Iterator[Row]:
        for row in rows:
            words = search_words(row.text)
            if all(_holds(clause, words) != clause.is_excluded for clause in clauses):
                yield row

    while rows := store.search.indexed(clauses, narrowing, after, page):
        yield from matching(rows)
        after = rows[-1].tweet
        if len(rows) < page:
            break
    after = max(after, store.tweets.progress("search")[0])
    while rows := store.search.unindexed(narrowing, after, BATCH):
        yield from matching(rows)
        after = rows[-1].tweet
