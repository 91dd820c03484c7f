"""Tagging: tokens with lemma, part of speech and features, and the clean text, stored once per tweet."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from corpus.digests import digest
from corpus.morphology.taggers import Tagger, load_tagger, tagger_version
from corpus.morphology.tokens import tag_spans
from corpus.pipeline.workspace import Workspace
from corpus.store import Store
from corpus.store.records import BATCH, Columns, Row, in_batches
from corpus.terms.token_table import PACKED, Ints
from corpus.text.folding import fold
from corpus.text.scanner import SCANNER_VERSION, Scanner, scanner_for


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

    def make_scanner(self) -> Scanner:
        return scanner_for(self.extra_cues, self.scanner)

    def make_tagger(self) -> Tagger:
        return load_tagger(self.tagger, int(self.version.rpartition(" ")[2]))


@dataclass(frozen=True)
class _Tagged:
    tweets: list[int]
    clean_texts: list[str]
    lengths: Ints
    tokens: Ints  # places in `analyses`
    analyses: bytes  # packed into one value, since the writer knows most of them and need not unpack those
    digests: list[int]


def tag(workspace: Workspace, tagging: Tagging, tweets: Ints) -> tuple[int, int]:
    """Tag those that are not tagged yet. Returns the tagger's id and how many there were."""
    store = workspace.store
    with store.writing():
        tagger = _register(store, tagging)
        done = [np.array(store.tags.tagged_among(tagger, ids), int) for ids in in_batches(tweets, 50_000)]
        missing = np.setdiff1d(tweets, np.concatenate([[0], *done]))
        known = store.tags.analysis_ids(tagger) if len(missing) else {}
        is_bulk = len(missing) > max(BATCH * 5, store.tags.count_tagged() / 10)
        batches = (list(map(tuple, store.tweets.fetch(ids, "id", "text"))) for ids in in_batches(missing, 2 * BATCH))
        with workspace.track(f"Tagging ({tagging.tagger})", len(missing)) as advance, store.tags.loading(is_bulk):
            for tagged in workspace.workers.map(partial(_tag_batch, tagging), batches):
                _store_batch(store, tagger, tagged, known)
                advance(len(tagged.tweets))
    return tagger, len(missing)


def _register(store: Store, tagging: Tagging) -> int:
    """The first version of a tagger has its plain name; later ones are context#2 and so on."""
    stored = store.tags.taggers()
    if known := next((one.id for one in stored if Tagging.of(one.settings) == tagging), None):
        return int(known)
    earlier = sum(one.name.partition("#")[0] == tagging.tagger for one in stored)
    return store.tags.add_tagger(f"{tagging.tagger}#{earlier + 1}" if earlier else tagging.tagger, vars(tagging))


def _tag_batch(tagging: Tagging, tweets: list[Row]) -> _Tagged:
    scanner, tagger = tagging.make_scanner(), tagging.make_tagger()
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
        digests = [tagged.digests[place] for place in fresh]
        rows = [_analysis_row(tagged.digests[place], lines[place].decode()) for place in fresh]
        known.update(zip(digests, store.tags.add_analyses(tagger, rows), strict=True))
        analyses = np.array([known[analysis] for analysis in tagged.digests], PACKED)[tagged.tokens]
        ends = np.cumsum(tagged.lengths)
        starts = ends - tagged.lengths
        packed = [analyses[start:end].tobytes() for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        tweets: Columns = {"tweet": tagged.tweets, "clean_text": tagged.clean_texts, "analyses": packed}
        tokens = {
            "tweet": np.repeat(tagged.tweets, tagged.lengths).tolist(),
            "position": (np.arange(len(analyses)) - np.repeat(starts, tagged.lengths)).tolist(),
            "analysis": analyses.tolist(),
        }
        store.tags.add_tweets(tagger, tweets, tokens)


def _analysis_row(analysis_digest: int, line: str) -> tuple[Any, ...]:
    form, kind, lemma, part, features = line.split("\t")
    folded = (None if (plain := fold(word)) == word else plain for word in (form, lemma))
    return analysis_digest, form, kind, lemma, part, features, *folded
