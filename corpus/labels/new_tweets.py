"""One pass over the tweets that are new, for their labels and entities, so that each text is scanned once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from corpus.store.records import BATCH, Labeller, StoredTweet, unpacked
from corpus.text.entities import entities_in
from corpus.workspace import Workspace

Verdict = tuple[int, str, str]  # tweet, label, evidence
Labelling = Callable[[Sequence[StoredTweet]], list[Verdict]]
Work = Callable[[Sequence[StoredTweet], Mapping[int, str]], Any]  # takes tweets, and the labels just given to them

_ALL_COLUMNS = StoredTweet.__struct_fields__
LABELLED_BY = _ALL_COLUMNS[: _ALL_COLUMNS.index("links") + 1]  # all that labels and entities depend on


@dataclass(frozen=True)
class AfterLabelling:
    """More work for a worker that has just labelled a range of tweets, and still has their scans."""

    work_for: Callable[[range], Work]
    take: Callable[[Any], None]


def read_new_tweets(
    workspace: Workspace, by: tuple[Labeller, Labelling] | None = None, after_labelling: AfterLabelling | None = None
) -> None:
    """Hold the writer's lock around it."""
    store = workspace.store
    last = workspace.store.tweets.last_id()
    name, labelled, labelling = (by[0].name, by[0].labelled_through, by[1]) if by else ("", last, None)
    searched = store.tweets.progress("entities")[0]
    ranges = [
        range(start, min(start + BATCH, last + 1)) for start in range(min(labelled, searched) + 1, last + 1, BATCH)
    ]
    batches = (
        (
            store.tweets.packed(ids, _ALL_COLUMNS if after_labelling else LABELLED_BY),
            after_labelling.work_for(ids) if after_labelling else None,
        )
        for ids in ranges
    )
    results = workspace.workers.map(partial(_read, labelling, labelled, searched), batches)
    description = f"Labelling ({name})" if labelled < last else "Hashtags and links"
    with workspace.track(description, sum(map(len, ranges))) as advance:
        for (verdicts, entities, outcome), ids in zip(results, ranges, strict=True):
            before = ids[0] - 1
            end = ids[-1]
            with store.transaction():
                if end > labelled:
                    store.labels.replace_range(name, max(before, labelled), end, verdicts)
                if end > searched:
                    store.tweets.replace_entities(max(before, searched), end, entities)
            if after_labelling:
                after_labelling.take(outcome)
            advance(len(ids))


def _read(
    labelling: Labelling | None, labelled: int, searched: int, batch: tuple[bytes, Work | None]
) -> tuple[list[Verdict], list[tuple[Any, ...]], Any]:
    tweets = unpacked(batch[0])
    work = batch[1]
    verdicts = labelling([tweet for tweet in tweets if tweet.id > labelled]) if labelling else []
    entities = [
        (tweet.id, *entity)
        for tweet in tweets
        if tweet.id > searched
        for entity in sorted(entities_in(tweet.text, tweet.links))
    ]
    return verdicts, entities, work(tweets, {tweet: label for tweet, label, _ in verdicts}) if work else None
