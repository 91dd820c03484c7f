"""One pass over the tweets that are new, for their labels and entities, so that each text is scanned once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from corpus.store import Store
from corpus.store.records import BATCH, StoredTweet, unpacked
from corpus.text.entities import entities_in
from corpus.workspace import Workspace

Verdict = tuple[int, str, str]  # tweet, label, evidence
Labelling = Callable[[Sequence[StoredTweet]], list[Verdict]]
Work = Callable[[Sequence[StoredTweet], Mapping[int, str]], Any]  # takes tweets, and the labels just given to them

_ALL_COLUMNS = StoredTweet.__struct_fields__
LABELLING_COLUMNS = _ALL_COLUMNS[: _ALL_COLUMNS.index("links") + 1]  # all that labels and entities depend on


@dataclass(frozen=True)
class AfterLabelling:
    """More work for a worker that has just labelled a range of tweets, and still has their scans."""

    work_for: Callable[[range], Work]
    take: Callable[[Any], None]


class LabelJob(NamedTuple):
    """A labeller that is to catch up, and the function that gives its labels."""

    labeller: str
    labelled_through: int  # the last tweet that it has read
    labelling: Labelling


class _Batch(NamedTuple):
    tweets: bytes  # packed
    work: Work | None


class _Findings(NamedTuple):
    verdicts: list[Verdict]
    entities: list[tuple[Any, ...]]
    work_result: Any


def read_new_tweets(
    workspace: Workspace, job: LabelJob | None = None, after_labelling: AfterLabelling | None = None
) -> None:
    """Stores the entities of new tweets, and their labels if there is a job. Hold the writer's lock around it."""
    store = workspace.store
    last = store.tweets.last_id()
    labelled_through = job.labelled_through if job else last
    searched_through = store.tweets.progress("entities")[0]
    first = min(labelled_through, searched_through) + 1
    ranges = [range(start, min(start + BATCH, last + 1)) for start in range(first, last + 1, BATCH)]
    batches = (_batch(store, ids, after_labelling) for ids in ranges)
    results = workspace.workers.map(partial(_read, job, searched_through), batches)
    description = f"Labelling ({job.labeller})" if job and labelled_through < last else "Hashtags and links"
    with workspace.track(description, sum(map(len, ranges))) as advance:
        for findings, ids in zip(results, ranges, strict=True):
            before = ids[0] - 1
            end = ids[-1]
            with store.transaction():
                if job and end > labelled_through:
                    store.labels.replace_range(job.labeller, max(before, labelled_through), end, findings.verdicts)
                if end > searched_through:
                    store.tweets.replace_entities(max(before, searched_through), end, findings.entities)
            if after_labelling:
                after_labelling.take(findings.work_result)
            advance(len(ids))


def _batch(store: Store, ids: range, after_labelling: AfterLabelling | None) -> _Batch:
    if after_labelling:
        return _Batch(store.tweets.packed(ids, _ALL_COLUMNS), after_labelling.work_for(ids))
    return _Batch(store.tweets.packed(ids, LABELLING_COLUMNS), None)


def _read(job: LabelJob | None, searched_through: int, batch: _Batch) -> _Findings:
    """Labels a batch, finds its entities, and does the further work. It runs in a worker."""
    tweets = unpacked(batch.tweets)
    verdicts = []
    if job:
        verdicts = job.labelling([tweet for tweet in tweets if tweet.id > job.labelled_through])
    entities = [
        (tweet.id, *entity)
        for tweet in tweets
        if tweet.id > searched_through
        for entity in sorted(entities_in(tweet.text, tweet.links))
    ]
    work_result = None
    if batch.work:
        work_result = batch.work(tweets, {tweet: label for tweet, label, _ in verdicts})
    return _Findings(verdicts, entities, work_result)
