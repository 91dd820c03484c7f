"""Keyword in context, by form, lemma, part of speech or a sequence of them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpus.errors import CorpusError, check_choice
from corpus.readers.dates import parse_period
from corpus.runtime.arrays import Ints, offsets_of
from corpus.runtime.frames import to_frame
from corpus.russian.taggers import PARTS
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches
from corpus.terms.token_table import load_analyses, unpack_tokens
from corpus.text.folding import fold

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["tweet", "created_at", "label", "left", "match", "right"]
_CONDITION = re.compile(r"(form|lemma|pos|feat)[=:](.+)", re.IGNORECASE)
_QUOTED = re.compile(r'^["«“„](?=\w)|(?<=[\w*])["»”“]$')  # a query is a phrase with or without them
_LONGEST_QUERY = 20
_RARE = 20_000  # tweets; up to this many, the index finds them faster than a scan does

# For each token of a query, the ids of the analyses that it matches, or None if it matches any.
Pattern = list[Ints | None]


class _Hit(NamedTuple):
    member: Row
    tokens: Ints  # all of the member's
    start: int  # of the match among them


def concordance(
    store: Store,
    snapshot: Snapshot,
    query: str,
    label: str | None,
    since: str | None,
    until: str | None,
    width: int,
    limit: int | None,
) -> pd.DataFrame:
    """Finds a query among a snapshot's tokens, and shows each match with `width` tokens on either side."""
    label = label and label.casefold()
    check_choice("class", label or snapshot.classes[0], snapshot.classes)
    if not 0 < len(query.split()) <= _LONGEST_QUERY:
        raise CorpusError(f"a query is 1 to {_LONGEST_QUERY} tokens, such as: не lemma=любить pos=NOUN")
    since, until = parse_period(since, until)

    with store.reading():
        pattern = _pattern(store, snapshot, query)
        wanted = (
            hit
            for hit in _hits(store, snapshot, pattern)
            if label in (None, hit.member.label) and is_in_period(hit.member.created_at, since, until)
        )
        hits = list(islice(wanted, limit if limit and limit > 0 else None))
        return _in_context(store, hits, len(pattern), width)


def is_in_period(date: str | None, since: str | None, until: str | None) -> bool:
    if not date:
        return not since and not until
    return (not since or since <= date) and (not until or date < until)


def _in_context(store: Store, hits: list[_Hit], length: int, width: int) -> pd.DataFrame:
    """A row for each hit: the match of `length` tokens, and what stands left and right of it."""
    used = np.unique(np.concatenate([np.zeros(0, int), *(hit.tokens for hit in hits)]))
    forms = dict(zip(used.tolist(), load_analyses(store, used).forms, strict=True))
    rows = []
    for member, tokens, start in hits:
        words = [forms[token] for token in tokens.tolist()]
        end = start + length
        left = " ".join(words[max(start - width, 0) : start])
        match = " ".join(words[start:end])
        right = " ".join(words[end : end + width])
        rows.append((member.tweet, member.created_at, member.label, left, match, right))
    return to_frame(_COLUMNS, rows)


def _pattern(store: Store, snapshot: Snapshot, query: str) -> Pattern:
    """Looks up a query's tokens, and names those that match nothing."""
    tokens = query.split()
    pattern = [_analyses_matching(store, snapshot.tagger, _QUOTED.sub("", token)) for token in tokens]
    for token, analyses in zip(tokens, pattern, strict=True):
        if analyses is not None and not len(analyses):
            store.say(f"No token matches {token}.")
    return pattern


def _analyses_matching(store: Store, tagger: int, token: str) -> Ints | None:
    """The analyses that meet all of a token's conditions, which are joined by &. None for `*`, which is any token."""
    if token == "*":
        return None
    conditions = []
    features = set()
    parts = [token] if token == "&" else token.split("&")
    for field, value in map(_condition, parts):
        if field == "feat":
            features.add(value.lower())
        elif field == "pos":
            check_choice("part of speech", value.upper(), PARTS)
            conditions.append((field, value.upper(), False))
        else:
            is_prefix = value.endswith("*") and value[-2:-1].isalnum()  # хорош*, but not :*
            conditions.append((field, fold(value[:-1] if is_prefix else value), is_prefix))
    rows = store.tags.analyses_like(tagger, conditions)
    return np.array([row.id for row in rows if not features or features <= set(row.feats.lower().split("|"))], int)


def _condition(text: str) -> tuple[str, str]:
    """The field and the value of `lemma=кот`. A bare `NOUN` is a part of speech, and a bare `кот` a form."""
    if named := _CONDITION.fullmatch(text):
        return named[1].lower(), named[2]
    field = "pos" if text in PARTS else "form"
    return field, text


def _hits(store: Store, snapshot: Snapshot, pattern: Pattern) -> Iterator[_Hit]:
    """Matches the pattern against a batch's tokens end to end, and keeps the matches that lie within one tweet."""
    for members in _candidates(store, snapshot, pattern):
        tokens, lengths = unpack_tokens([member.tokens for member in members])
        offsets = offsets_of(lengths)
        starts = np.arange(max(len(tokens) - len(pattern) + 1, 0))
        for shift, analyses in enumerate(pattern):
            if analyses is not None:
                starts = starts[np.isin(tokens[starts + shift], analyses)]
        rows = np.searchsorted(offsets, starts, "right") - 1
        for start, row in zip(starts.tolist(), rows.tolist(), strict=True):
            if start + len(pattern) <= offsets[row + 1]:
                yield _Hit(members[row], tokens[offsets[row] : offsets[row + 1]], start - int(offsets[row]))


def _candidates(store: Store, snapshot: Snapshot, pattern: Pattern) -> Iterator[list[Row]]:
    """Batches of the members that may match: those with one of the pattern's rare tokens, or else all."""
    columns = "created_at", "label", "tokens"
    for analyses in sorted((analyses for analyses in pattern if analyses is not None), key=len):
        tweets = store.tags.index.tweets_with(analyses.tolist(), _RARE)
        if len(tweets) < _RARE:
            batches = in_batches(sorted(set(tweets)), 1000)
            return (store.members.fetch(snapshot, ids, "tweet", *columns) for ids in batches)
    return store.members.batches(snapshot, *columns)
