"""Tagging: tokens with lemma, part of speech and features, and the clean text, stored once per tweet."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from corpus.digests import digest, to_json
from corpus.morphology.taggers import load_tagger, tagger_version
from corpus.morphology.tokens import tag_spans
from corpus.pipeline.context import Context
from corpus.store.database import BATCH, Store, in_batches
from corpus.store.dialect import Columns, Row
from corpus.terms.token_table import PACKED, Ints
from corpus.text.scanner import SCANNER_VERSION, scanner_for


@dataclass(frozen=True)
class Tagging:
    """Everything that tags and clean texts depend on. A cue's polarity is not among it."""

    tagger: str
    version: str
    scanner: int
    extra_cues: tuple[str, ...]

    @classmethod
    def current(cls, tagger: str, extra_cues: tuple[str, ...]) -> "Tagging":
        return cls(tagger, tagger_version(tagger), SCANNER_VERSION, extra_cues)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Tagging":
        return cls(stored["tagger"], stored["version"], stored["scanner"], tuple(stored["extra_cues"]))


@dataclass(frozen=True)
class _Tagged:
    tweets: list[int]
    clean_texts: list[str]
    lengths: Ints
    tokens: Ints  # places in `analyses`
    analyses: bytes  # packed into one value, since the writer knows most of them and need not unpack those
    digests: list[int]


def tag(context: Context, tagging: Tagging, tweets: Ints) -> tuple[int, int]:
    """Tag those that are not tagged yet. Returns the tagger's id and how many there were."""
    store = context.store
    with store.writing():
        tagger = _register(store, tagging)
        sql = "SELECT tweet FROM tagged_tweets WHERE tagger = :tagger AND tweet IN :ids"
        done = [np.array(store.column(sql, tagger=tagger, ids=ids), int) for ids in in_batches(tweets, 50_000)]
        missing = np.setdiff1d(tweets, np.concatenate([[0], *done]))
        known = _known_analyses(store, tagger) if len(missing) else {}
        is_bulk = len(missing) > max(BATCH * 5, store.value("SELECT count(*) FROM tagged_tweets") / 10)
        sql = "SELECT id, text FROM tweets WHERE id IN :ids ORDER BY id"
        batches = (store.rows(sql, ids=ids) for ids in in_batches(missing, 2 * BATCH))
        with context.track(f"Tagging ({tagging.tagger})", len(missing)) as advance, store.loading_tokens(is_bulk):
            for tagged in context.workers.map(partial(_tag_batch, tagging), batches):
                _store_batch(store, tagger, tagged, known)
                advance(len(tagged.tweets))
    return tagger, len(missing)


def _register(store: Store, tagging: Tagging) -> int:
    """The first version of a tagger has its plain name; later ones are context#2 and so on."""
    settings = to_json(vars(tagging))
    if known := store.value("SELECT id FROM taggers WHERE settings = :settings", settings=settings):
        return int(known)
    earlier = sum(name.partition("#")[0] == tagging.tagger for name in store.column("SELECT name FROM taggers"))
    return store.add(
        "taggers", name=f"{tagging.tagger}#{earlier + 1}" if earlier else tagging.tagger, settings=settings
    )


def _known_analyses(store: Store, tagger: int) -> dict[int, int]:
    known: dict[int, int] = {}
    sql = "SELECT digest, id FROM analyses WHERE tagger = :tagger AND id > :start AND id <= :end"
    for start in range(0, store.last_id("analyses"), 100_000):
        known.update(store.rows(sql, tagger=tagger, start=start, end=start + 100_000))
    return known


def _tag_batch(tagging: Tagging, tweets: list[Row]) -> _Tagged:
    scanner, tagger = scanner_for(tagging.extra_cues), load_tagger(tagging.tagger)
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    clean_texts, lengths = [], []
    for _, text in tweets:
        spans = scanner.spans(text)
        tokens += map(places.__getitem__, tag_spans(spans, tagger) if tagger.uses_context else spans)
        lengths.append(len(spans))
        clean_texts.append(scanner.clean(text))
    # Without context, each distinct span of the batch needs tagging only once.
    distinct = places if tagger.uses_context else tag_spans(list(places), tagger)
    analyses = list(map("\t".join, distinct))  # no token holds a space of any kind
    ids, packed = [tweet for tweet, _ in tweets], "\n".join(analyses).encode()
    return _Tagged(ids, clean_texts, np.array(lengths), np.array(tokens, np.int32), packed, list(map(digest, analyses)))


def _store_batch(store: Store, tagger: int, tagged: _Tagged, known: dict[int, int]) -> None:
    with store.transaction():
        fresh = [place for place, analysis in enumerate(tagged.digests) if analysis not in known]
        lines = tagged.analyses.split(b"\n")
        numbered = list(enumerate(fresh, store.last_id("analyses") + 1))
        rows = [(row_id, tagged.digests[place], *lines[place].decode().split("\t")) for row_id, place in numbered]
        store.insert_rows("analyses", "id digest form kind lemma pos feats", rows, tagger=tagger)
        known.update((tagged.digests[place], row_id) for row_id, place in numbered)
        analyses = np.array([known[analysis] for analysis in tagged.digests], PACKED)[tagged.tokens]
        ends = np.cumsum(tagged.lengths)
        starts = ends - tagged.lengths
        packed = [analyses[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        tweets: Columns = {"tweet": tagged.tweets, "clean_text": tagged.clean_texts, "analyses": packed}
        store.insert("tagged_tweets", tweets, tagger=tagger)
        tokens = {
            "tweet": np.repeat(tagged.tweets, tagged.lengths).tolist(),
            "position": (np.arange(len(analyses)) - np.repeat(starts, tagged.lengths)).tolist(),
            "analysis": analyses.tolist(),
        }
        store.insert("tokens", tokens, tagger=tagger)
