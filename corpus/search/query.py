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
from corpus.scheme import CLASSES, KNOWN_LABELS, OTHER_LABELS
from corpus.search.index import update_index
from corpus.selection import Selection, sources_of
from corpus.store import Store
from corpus.store.records import BATCH, Row
from corpus.store.search import Clause, Narrowing
from corpus.text.folding import search_words
from corpus.workspace import Workspace

COLUMNS = ("tweet", "post_id", "created_at", "author", "label", "text")
# A part of a query is its minus, and then either a quoted phrase or a bare word.
_PART = re.compile(r'(-?)(?:["«“„]([^"»”“]*)["»”“]?|(\S+))')
_OR = ("", "", "OR")
_NO_PART = ("", "", "")
_OPERATOR = re.compile(r"(?:from|to|lang|since|until|is|has|filter|min_\w+|form|lemma|pos|feat)[:=]\S")
_EXAMPLE = 'кот OR кошка "не люблю" хорош* -собака'
_MOST_WORDS = 32
_UNLIKELY = 0.05  # a reading's score


def parse_query(query: str) -> list[Clause]:
    """Splits a query into clauses, all of which must hold. OR joins its two neighbours first, as on X."""
    if len(search_words(query)) > _MOST_WORDS:
        raise CorpusError(f"a search is up to {_MOST_WORDS} words.")
    clauses: list[Clause] = []
    parts = iter(_PART.findall(query))
    for part in parts:
        if part == _OR:
            left = clauses.pop() if clauses else None
            right = _clause(*next(parts, _NO_PART))
            clauses.append(Clause([*_alternatives(left), *_alternatives(right)]))
        elif clause := _clause(*part):
            clauses.append(clause)
    if all(clause.is_excluded for clause in clauses):
        raise CorpusError(f"give a word to find, as in: {_EXAMPLE}. Emoticons are no words.")
    return clauses


def _alternatives(clause: Clause | None) -> Sequence[str]:
    """The words of a clause that stands beside OR."""
    if not clause or clause.is_excluded or (clause.is_phrase and len(clause.words) > 1):
        raise CorpusError(f"OR stands between two single words, as in: {_EXAMPLE}")
    return clause.words


def _clause(minus: str, quoted: str, bare: str) -> Clause | None:
    """The clause for one part of a query, if it has words. A bare word stands for all forms of its lemma."""
    if _OPERATOR.match(bare):
        raise CorpusError(
            f"search has no operator like {bare[:40]}. A word finds all of its forms; "
            "for more, see its options, corpus concordance and corpus sql."
        )
    words = []
    for piece in (quoted or bare).split():
        piece_words = search_words(piece)
        words += piece_words
        if piece_words and piece.rstrip(")").endswith("*"):
            words[-1] += "*"
    if bare and len(words) == 1 and not words[0].endswith("*"):
        return Clause(_forms_of(words[0]), is_excluded=bool(minus))
    return Clause(words, is_phrase=True, is_excluded=bool(minus)) if words else None


def _forms_of(word: str) -> list[str]:
    """The word, and every form of the lemmas that it is likely to belong to."""
    readings = russian_dictionary().parse(word) if re.fullmatch("[а-я]+", word) else []
    forms = []
    for rank, reading in enumerate(readings):
        _, _, lemma, score, _ = reading
        if score >= _UNLIKELY or rank == 0 or lemma == word:
            forms += [form for form, *_ in russian_dictionary().get_lexeme(reading)]
    spellings = map(search_words, forms)
    return sorted({word, *(words[0] for words in spellings if len(words) == 1)})


def holds(clause: Clause, words: Sequence[str]) -> bool:
    """Whether a text's words have one of the clause's words, or its phrase."""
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
    """Checks and gathers a search's options."""
    label = label and label.casefold()
    check_choice("label", label or KNOWN_LABELS[0], store.labels.known())
    sources = sources_of(store, Selection(collections)) if collections else []
    return Narrowing(label, labellers, *parse_period(since, until), sources)


def search(workspace: Workspace, query: str, narrowing: Narrowing, limit: int | None, after: int = 0) -> list[Row]:
    """Finds the tweets that match a query, in the order in which they were stored."""
    clauses = parse_query(query)
    narrowing = made_ready(workspace, narrowing)
    page = min(limit or BATCH, BATCH)
    with workspace.store.reading():
        return list(islice(matching_tweets(workspace.store, clauses, narrowing, after, page), limit or None))


def made_ready(workspace: Workspace, narrowing: Narrowing) -> Narrowing:
    """Settles whose labels count, and catches up with new tweets."""
    narrowing = replace(narrowing, labellers=_labellers(workspace.store, narrowing))
    _update_if_free(workspace, narrowing)
    return narrowing


def _labellers(store: Store, narrowing: Narrowing) -> Sequence[str]:
    """Whose labels count: those of the named labellers, or else people's, then distant and imported ones."""
    if named := narrowing.labellers:
        for name in named:
            if not is_computed(store, name):
                store.labels.labeller(name)  # refuses an unknown name
        return named
    names = [*store.labels.people(), "distant"]
    stored = store.labels.labellers()
    if narrowing.label and narrowing.label not in OTHER_LABELS:  # another scheme's label must not hide this one
        names = [name for name in names if narrowing.label in (stored[name].classes if name in stored else CLASSES)]
        if narrowing.label not in CLASSES:
            return list(dict.fromkeys(names + [name for name in stored if narrowing.label in stored[name].classes]))
    if "imported" in stored:
        names.append("imported")
    return list(dict.fromkeys(names))


def _update_if_free(workspace: Workspace, narrowing: Narrowing) -> None:
    """Brings the index up to date, and the labels that the search narrows by, if we may write just now."""
    store = workspace.store
    behind = _labellers_behind(store, narrowing.labellers) if narrowing.label else []
    if not behind and store.tweets.progress("search")[0] >= store.tweets.last_id():
        return
    with store.writing_if_free() as may_write:
        if may_write:
            update_index(store, workspace.track)
            for name in behind:
                label(workspace, name, LabelOptions())
        elif behind:
            store.say(f"{behind[0]} has not labelled the newest tweets yet, so they are not found by label.")


def _labellers_behind(store: Store, names: Sequence[str]) -> list[str]:
    """The computed labellers that have not read every tweet."""
    stored = store.labels.labellers()
    last = store.tweets.last_id()
    return [
        name
        for name in names
        if is_computed(store, name) and (name not in stored or stored[name].labelled_through < last)
    ]


def matching_tweets(
    store: Store, clauses: list[Clause], narrowing: Narrowing, after: int = 0, page: int = BATCH
) -> Iterator[Row]:
    """Yields the matching tweets: the indexed ones, then those stored since.

    The index only narrows, and the same test decides everywhere, so both databases give the same hits.
    """

    def matching(rows: list[Row]) -> Iterator[Row]:
        for row in rows:
            words = search_words(row.text)
            if all(holds(clause, words) != clause.is_excluded for clause in clauses):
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
