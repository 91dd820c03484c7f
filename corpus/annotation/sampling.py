"""Which tweets a task gets, and who sees each."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import compress, islice
from random import Random

import numpy as np

from corpus.annotation.labellers import label_reader
from corpus.errors import CorpusError
from corpus.filters.rules import TWEET_RULES
from corpus.filters.tweet_rules import RULE_COLUMNS, Candidates
from corpus.options import FilterOptions, TaskOptions
from corpus.runtime.arrays import Ints
from corpus.runtime.columns import cells
from corpus.runtime.digests import digest
from corpus.scheme import PERIOD_LENGTHS
from corpus.selection import Selection, digests_of, select_within
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.store.records import in_batches
from corpus.text.cue_labels import NO_LABEL
from corpus.text.folding import duplicate_key
from corpus.workspace import Workspace

_UNREADABLE = ("undecodable", "non_cyrillic", "other_language", "truncated")
_MOST_PREDICTED = 100_000
_ODD = np.uint64(0x9E3779B97F4A7C15)


def draw(workspace: Workspace, options: TaskOptions) -> list[int]:
    """Draws tweets that can be read and are unlike each other. With one seed, a larger size only adds to them."""
    store = workspace.store
    drawn_before = np.array([] if options.again else store.tasks.drawn(), int)
    order = _in_order_of_drawing(workspace, options, drawn_before)
    strata = np.array(strata_of(store, order, options) if options.stratify else [""] * len(order))
    seen: set[object] = set()
    deque(_readable(store, drawn_before, seen), maxlen=0)  # so that their copies stay out too
    streams = [_readable(store, order[strata == name], seen) for name in np.unique(strata)]
    chosen = list(islice(_in_turn(streams), options.size))
    if not chosen:
        raise CorpusError(f"no tweets were selected that are {_fit_to_draw(len(drawn_before) > 0)}.")
    if len(chosen) < options.size:
        store.say(f"Only {len(chosen):,} of the selected tweets are {_fit_to_draw(len(drawn_before) > 0)}.")
    if options.stratify:  # or a tweet's position would give its stratum away
        return _interleaved(chosen, dict(zip(order.tolist(), strata.tolist(), strict=True)), options.seed)
    return chosen


def _fit_to_draw(spares_earlier_draws: bool) -> str:
    """What a tweet must be, in words."""
    if spares_earlier_draws:
        return "whole, in Russian, unlike each other and in no other task; --again takes those too"
    return "whole, in Russian and unlike each other"


def _interleaved(tweets: list[int], stratum_of: dict[int, str], seed: int) -> list[int]:
    """Mixes the strata at random, and keeps the order within each."""
    queues: defaultdict[str, deque[int]] = defaultdict(deque)
    for tweet in tweets:
        queues[stratum_of[tweet]].append(tweet)
    turns = [stratum_of[tweet] for tweet in tweets]
    Random(seed).shuffle(turns)
    return [queues[stratum].popleft() for stratum in turns]


def _in_order_of_drawing(workspace: Workspace, options: TaskOptions, drawn_before: Ints) -> Ints:
    store = workspace.store
    if options.review and options.unsure:
        raise CorpusError("choose either --review or --unsure.")
    if options.review and not options.snapshot:
        raise CorpusError("a review is of a snapshot's labels. Name one with --snapshot.")
    tweets = select_within(store, Selection(options.collections, where=options.where), options.snapshot)
    tweets = tweets[~np.isin(tweets, drawn_before)]
    if options.review and options.snapshot:
        from corpus.annotation.review import least_believable  # scikit-learn takes a second to load

        ranked = least_believable(workspace, store.snapshots.find(options.snapshot))
        return ranked[np.isin(ranked, tweets)]
    shuffled = (digests_of(store, tweets) ^ digest(f"sample {options.seed}")).view(np.uint64) * _ODD
    tweets = tweets[np.argsort(shuffled)]
    if options.unsure:
        from corpus.annotation.review import least_sure

        return least_sure(workspace, options.unsure, tweets[: max(_MOST_PREDICTED, 10 * options.size)])
    return tweets


def _in_turn(streams: list[Iterator[int]]) -> Iterator[int]:
    while streams:
        for stream in list(streams):
            if (tweet := next(stream, None)) is None:
                streams.remove(stream)
            else:
                yield tweet


def strata_of(store: Store, order: Ints, options: TaskOptions) -> list[str]:
    """Each tweet's label, collection, month or year."""
    read = _stratum_reader(store, options)
    strata: dict[int, str] = {}
    for ids in in_batches(np.sort(order)):
        strata |= read(ids)
    return [strata.get(tweet, "") for tweet in order.tolist()]


def _stratum_reader(store: Store, options: TaskOptions) -> Callable[[list[int]], dict[int, str]]:
    if options.stratify == "label" and options.snapshot:
        members = partial(store.members.fetch, store.snapshots.find(options.snapshot))
        return lambda ids: dict(map(tuple, members(ids, "tweet", "label")))
    if options.stratify == "label":
        return label_reader(store, "distant")
    if options.stratify == "collection":
        collections = {source: name for name, sources in store.sources.collections().items() for source in sources}
        return lambda ids: {tweet: collections[source] for tweet, source in store.tweets.fetch(ids, "id", "source")}
    length = PERIOD_LENGTHS[options.stratify or ""]
    return lambda ids: {tweet: (date or "")[:length] for tweet, date in store.tweets.fetch(ids, "id", "created_at")}


def _readable(store: Store, order: Ints, seen: set[object]) -> Iterator[int]:
    """Yields the whole, Russian tweets whose text and post are not yet `seen`, and adds those."""
    for ids in in_batches(order, 500):
        keys_by_tweet = _keys_of_readable(store, ids)
        for tweet in ids:
            if tweet in keys_by_tweet and seen.isdisjoint(keys_by_tweet[tweet]):
                seen |= keys_by_tweet[tweet]
                yield tweet


def _keys_of_readable(store: Store, ids: list[int]) -> dict[int, set[object]]:
    """The duplicate key and the posts of each of these tweets that is shown, whole and Russian."""
    columns = *RULE_COLUMNS, "post_id", "repost_of"
    tweets = TweetBatch.unpacked(store.tweets.packed(sorted(ids), columns, only_shown=True))
    candidates = Candidates(tweets, np.full(len(tweets), NO_LABEL, object), store.labels.cues())
    limits = FilterOptions().with_limits()
    is_unreadable = np.any([TWEET_RULES[rule](candidates, limits) for rule in _UNREADABLE], axis=0)
    rows = zip(cells(candidates.scanned.clean_texts), cells(tweets["post_id"]), cells(tweets["repost_of"]), strict=True)
    keys = [{duplicate_key(clean_text), *posts} - {None} for clean_text, *posts in rows]
    return dict(compress(zip(tweets.ids.tolist(), keys, strict=True), ~is_unreadable))


def share_out(tweets: Sequence[int], annotators: Sequence[str], overlap: int, seed: int) -> list[tuple[int, list[str]]]:
    """Gives each tweet its annotators, in equal loads and changing company, so that any two can be compared."""
    random = Random(seed)
    loads = Counter[str]()
    shares = []
    for tweet in tweets:
        shares.append((tweet, sorted(annotators, key=lambda name: (loads[name], random.random()))[:overlap]))
        loads.update(shares[-1][1])
    return shares
