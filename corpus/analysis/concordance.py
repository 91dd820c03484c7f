"""Keyword in context, by form, lemma, part of speech or a sequence of them."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from corpus.errors import CorpusError, check_choice
from corpus.readers.dates import parse_period
from corpus.runtime.arrays import Ints
from corpus.runtime.frames import to_frame
from corpus.russian.taggers import PARTS
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches
from corpus.terms.token_table import load_analyses, unpack_tokens
from corpus.text.folding import fold

_COLUMNS = ["tweet", "created_at", "label", "left", "match", "right"]
_CONDITION = re.compile(r"(form|lemma|pos|feat)[=:](.+)", re.IGNORECASE)
_QUOTED = re.compile(r'^["«“„](?=\w)|(?<=[\w*])["»”“]$')  # a query is a phrase with or without them
_LONGEST_QUERY = 20
_RARE = 20_000  # tweets; up to this many, the index finds them faster than a scan does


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
    check_choice("class", label or CLASSES[0], CLASSES)
    if not 0 < len(query.split()) <= _LONGEST_QUERY:
        raise CorpusError(f"a query is 1 to {_LONGEST_QUERY} tokens, such as: не lemma=любить pos=NOUN")
    since, until = parse_period(since, until)

    def is_wanted(member: Row) -> bool:
        date = member.created_at
        in_period = not (since or until) or (date and (since or "") <= date < (until or "9"))
        return bool(in_period) and label in (None, member.label)

    with store.reading():
        steps = [_analyses_matching(store, snapshot.tagger, _QUOTED.sub("", token)) for token in query.split()]
        for token, step in zip(query.split(), steps, strict=True):
            if step is not None and not len(step):
                store.say(f"No token matches {token}.")
        found = (hit for hit in _hits(store, snapshot, steps) if is_wanted(hit[0]))
        hits = list(islice(found, max(limit or 0, 0) or None))
        used = np.unique(np.concatenate([np.zeros(0, int), *(tokens for _, tokens, _ in hits)]))
        forms = dict(zip(used.tolist(), load_analyses(store, used).forms, strict=True))
    rows = []
    for member, tokens, start in hits:
        words = [forms[token] for token in tokens.tolist()]
        end = start + len(steps)
        parts = words[max(start - width, 0) : start], words[start:end], words[end : end + width]
        rows.append((member.tweet, member.created_at, member.label, *map(" ".join, parts)))
    return to_frame(_COLUMNS, rows)


def _analyses_matching(store: Store, tagger: int, token: str) -> Ints | None:
    """None for `*`, which is any token. Conditions joined by & must all hold."""
    if token == "*":
        return None
    conditions = []
    features = set()
    for part in token.split("&") if len(token) > 1 else [token]:
        named = _CONDITION.fullmatch(part)
        field, value = (named[1].lower(), named[2]) if named else ("pos" if part in PARTS else "form", part)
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


def _hits(store: Store, snapshot: Snapshot, steps: list[Ints | None]) -> Iterator[tuple[Row, Ints, int]]:
    for members in _candidates(store, snapshot, steps):
        tokens, lengths = unpack_tokens([member.tokens for member in members])
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        starts = np.arange(max(len(tokens) - len(steps) + 1, 0))
        for shift, step in enumerate(steps):
            starts = starts if step is None else starts[np.isin(tokens[starts + shift], step)]
        for start, row in zip(starts.tolist(), (np.searchsorted(offsets, starts, "right") - 1).tolist(), strict=True):
            if start + len(steps) <= offsets[row + 1]:
                yield members[row], tokens[offsets[row] : offsets[row + 1]], start - int(offsets[row])


def _candidates(store: Store, snapshot: Snapshot, steps: list[Ints | None]) -> Iterator[list[Row]]:
    columns = "created_at", "label", "tokens"
    for step in sorted((step for step in steps if step is not None), key=len):
        if len(tweets := store.tags.index.tweets_with(step.tolist(), _RARE)) < _RARE:
            return (
                store.members.fetch(snapshot, ids, "tweet", *columns) for ids in in_batches(sorted(set(tweets)), 1000)
            )
    return store.members.batches(snapshot, *columns)
