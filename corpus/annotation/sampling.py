"""Which tweets a task gets, and who sees each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

import numpy as np

from corpus.annotation.alone import seeded_order
from corpus.annotation.labellers import reader_of
from corpus.errors import CorpusError
from corpus.filters.tweet_rules import TWEET_RULES, Candidate
from corpus.options import FilterOptions, TaskOptions
from corpus.runtime.arrays import Ints
from corpus.scheme import PERIOD_LENGTHS
from corpus.selection import Selection, select_within
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.text.folding import duplicate_key
from corpus.workspace import Workspace

_UNREADABLE = ("undecodable", "non_cyrillic", "other_language", "truncated")


def draw(workspace: Workspace, options: TaskOptions) -> list[int]:
    store = workspace.store
    if options.review and not options.snapshot:
        raise CorpusError("a review is of a snapshot's labels. Name one with --snapshot.")
    tweets = select_within(store, Selection(options.collections, where=options.where), options.snapshot)
    if options.review and options.snapshot:
        from corpus.annotation.review import least_believable

        ranked = least_believable(workspace, store.snapshots.find(options.snapshot))
        order = ranked[np.isin(ranked, tweets)]
    else:
        order = seeded_order(store, tweets, options.seed)
    strata = np.array(_strata(store, order, options) if options.stratify else [""] * len(order))
    seen: set[object] = set()
    streams = [_readable(store, order[strata == name], seen) for name in np.unique(strata)]
    chosen = list(islice(_in_turn(streams), options.size))
    if not chosen:
        raise CorpusError("no tweet was selected that is whole and in Russian.")
    if len(chosen) < options.size:
        store.say(f"Only {len(chosen):,} of the selected tweets are whole, in Russian and unlike each other.")
    if options.stratify:  # or a tweet's place would give its stratum away
        Random(options.seed).shuffle(chosen)
    return chosen


def _in_turn(streams: list[Iterator[int]]) -> Iterator[int]:
    while streams:
        for stream in list(streams):
            if (tweet := next(stream, None)) is None:
                streams.remove(stream)
            else:
                yield tweet


def _strata(store: Store, order: Ints, options: TaskOptions) -> list[str]:
    found: dict[int, str] = {}
    collections = {source: name for name, sources in store.sources.collections().items() for source in sources}
    labels = reader_of(store, "distant") if options.stratify == "label" else None
    snapshot = store.snapshots.find(options.snapshot) if options.snapshot else None
    for ids in in_batches(np.sort(order)):
        if labels:
            found |= dict(map(tuple, store.members.fetch(snapshot, ids, "tweet", "label"))) if snapshot else labels(ids)
        elif options.stratify == "collection":
            found |= {tweet: collections[source] for tweet, source in store.tweets.fetch(ids, "id", "source")}
        else:
            length = PERIOD_LENGTHS[options.stratify or ""]
            found |= {tweet: (date or "")[:length] for tweet, date in store.tweets.fetch(ids, "id", "created_at")}
    return [found.get(tweet, "") for tweet in order.tolist()]


def _readable(store: Store, order: Ints, seen: set[object]) -> Iterator[int]:
    cues = store.labels.cues()
    limits = FilterOptions().with_limits()
    for ids in in_batches(order, 200):
        rows = {
            row.id: row for row in store.tweets.shown(ids, "id", "text", "lang", "truncated", "post_id", "repost_of")
        }
        for row in (rows[tweet] for tweet in ids if tweet in rows):
            tweet = Candidate(row.text, cues.scanner.clean(row.text), "", row.lang, row.truncated)
            marks = {duplicate_key(tweet.clean_text), row.post_id, row.repost_of} - {None}
            if seen.isdisjoint(marks) and not any(TWEET_RULES[rule](tweet, limits, cues) for rule in _UNREADABLE):
                seen |= marks
                yield row.id


def share_out(tweets: Sequence[int], annotators: Sequence[str], overlap: int, seed: int) -> list[tuple[int, list[str]]]:
    """Equal loads, in changing company, so that any two annotators can be compared."""
    random = Random(seed)
    loads = Counter[str]()
    shares = []
    for tweet in tweets:
        shares.append((tweet, sorted(annotators, key=lambda name: (loads[name], random.random()))[:overlap]))
        loads.update(shares[-1][1])
    return shares
