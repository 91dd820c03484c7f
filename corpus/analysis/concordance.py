"""Keyword in context, by form, lemma, part of speech or a sequence of them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from corpus.classes import CLASSES
from corpus.errors import CorpusError, check_choice
from corpus.frames import to_frame
from corpus.pipeline.withdrawal import withdrawn
from corpus.readers.dates import parse_date
from corpus.store.database import Store, in_batches
from corpus.store.snapshots import Snapshot
from corpus.terms.token_table import PACKED, Ints, load_analyses
from corpus.text.folding import fold

PARTS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
)
_COLUMNS = ["tweet", "created_at", "label", "left", "match", "right"]
_CONDITION = re.compile(r"(form|lemma|pos|feat)[=:](.+)", re.IGNORECASE)
_LONGEST_QUERY = 20
_RARE = 20_000  # tokens; up to this many, the index finds their tweets faster than a scan does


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
    narrowing = {"m.label = :label": label, "t.created_at >= :since": since, "t.created_at < :until": until}
    conditions = "".join(f" AND {condition}" for condition, value in narrowing.items() if value)
    parameters = {"label": label, "since": _moment(since), "until": _moment(until)}
    with store.reading():
        steps = [_analyses_matching(store, snapshot.tagger, token) for token in query.split()]
        hidden = withdrawn(store)
        found = (hit for hit in _hits(store, snapshot, steps, conditions, parameters) if hit[0][0] not in hidden)
        hits = list(islice(found, max(limit or 0, 0) or None))
        used = np.unique(np.concatenate([np.zeros(0, int), *(tokens for _, tokens, _ in hits)]))
        forms = dict(zip(used.tolist(), load_analyses(store, used).forms, strict=True))
    rows = []
    for tweet, tokens, start in hits:
        words, end = [forms[token] for token in tokens.tolist()], start + len(steps)
        parts = words[max(start - width, 0) : start], words[start:end], words[end : end + width]
        rows.append((*tweet, *map(" ".join, parts)))
    return to_frame(_COLUMNS, rows)


def _moment(spelt: str | None) -> str | None:
    if spelt and re.fullmatch(r"\d{4}(-\d\d)?", spelt):
        spelt = f"{spelt}-01-01"[:10]
    try:
        return parse_date(spelt)
    except ValueError as error:
        raise CorpusError(f"{error}. Write it as 2020-12-31.") from None


def _analyses_matching(store: Store, tagger: int, token: str) -> Ints | None:
    """None for `*`, which is any token. Conditions joined by & must all hold."""
    if token == "*":
        return None
    tests, patterns = [], {}
    for place, part in enumerate(token.split("&") if len(token) > 1 else [token]):
        named = _CONDITION.fullmatch(part)
        field, value = (named[1].lower(), named[2]) if named else ("pos" if part in PARTS else "form", part)
        if field == "pos":
            check_choice("part of speech", value.upper(), PARTS)
        tests.append((field, value.upper() if field == "pos" else fold(value)))
        patterns["p" + "_" * place] = tests[-1][1]
    # Neither database folds Cyrillic case dependably, so SQL only narrows and Python decides.
    narrow = "".join(_narrowing(field, value, name) for (field, value), name in zip(tests, patterns, strict=True))
    spellings = {f"{name}s": _openings(value) for name, value in patterns.items()}
    rows = store.rows(
        f"SELECT id, form, lemma, pos, feats FROM analyses WHERE tagger = :tagger{narrow}",
        tagger=tagger,
        **patterns,
        **spellings,
    )
    return np.array([row[0] for row in rows if all(_holds(field, value, *row[1:]) for field, value in tests)], PACKED)


def _narrowing(field: str, value: str, name: str) -> str:
    if field == "pos":
        return f" AND pos = :{name}"
    return "" if field == "feat" or len(value) < 2 else f" AND substr({field}, 1, 2) IN :{name}s"


def _openings(value: str) -> list[str]:
    """Every spelling of a word's first two letters."""
    first, second = ({letter, letter.upper(), *("ёЁ" if letter == "е" else "")} for letter in value[:2].ljust(2))
    return [one + other for one in first for other in (*second, "\u0301")]


def _holds(field: str, value: str, form: str, lemma: str, part: str, features: str) -> bool:
    if field == "feat":
        return value in features.lower().split("|")
    return value == (part if field == "pos" else fold(form if field == "form" else lemma))


def _hits(
    store: Store, snapshot: Snapshot, steps: list[Ints | None], conditions: str, parameters: dict[str, Any]
) -> Iterator[tuple[tuple[Any, ...], Ints, int]]:
    sql = f"""
        SELECT m.tweet, t.created_at, m.label, g.analyses
        FROM members m JOIN tweets t ON t.id = m.tweet JOIN tagged_tweets g ON g.tweet = m.tweet AND g.tagger = :tagger
        WHERE m.snapshot = :snapshot AND m.tweet IN :ids{conditions} ORDER BY m.tweet"""
    for ids in _candidates(store, snapshot, steps):
        rows = store.rows(sql, tagger=snapshot.tagger, snapshot=snapshot.id, ids=ids, **parameters)
        tokens = np.frombuffer(b"".join([row[-1] for row in rows]), PACKED)
        offsets = np.cumsum([0, *(len(row[-1]) // PACKED.itemsize for row in rows)])
        starts = np.arange(max(len(tokens) - len(steps) + 1, 0))
        for shift, step in enumerate(steps):
            starts = starts if step is None else starts[np.isin(tokens[starts + shift], step)]
        for start, row in zip(starts.tolist(), (np.searchsorted(offsets, starts, "right") - 1).tolist(), strict=True):
            if start + len(steps) <= offsets[row + 1]:
                yield rows[row][:-1], tokens[offsets[row] : offsets[row + 1]], start - int(offsets[row])


def _candidates(store: Store, snapshot: Snapshot, steps: list[Ints | None]) -> Iterator[list[int]]:
    for step in sorted((step for step in steps if step is not None), key=len):
        if (
            len(
                tweets := store.column(
                    f"SELECT tweet FROM tokens WHERE analysis IN :ids LIMIT {_RARE}", ids=step.tolist()
                )
            )
            < _RARE
        ):
            yield from in_batches(sorted(set(tweets)), 1000)
            return
    sql, after = ("SELECT tweet FROM members WHERE snapshot = :id AND tweet > :after ORDER BY tweet LIMIT 4000", 0)
    while ids := store.column(sql, id=snapshot.id, after=after):
        yield ids
        after = ids[-1]
