"""One pass over the tweets that are new, for their labels and entities, so that each text is scanned once."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from corpus.runtime.arrays import Numbers
from corpus.runtime.columns import Table, by_name, text_column
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.store.records import PackedTweets
from corpus.text.cue_labels import NO_LABEL, CueLabels
from corpus.text.entities import entities_in
from corpus.text.scanner import scanner_for
from corpus.workspace import Workspace

Labelling = Callable[[TweetBatch], CueLabels]
Work = Callable[[TweetBatch, Numbers], Any]  # takes tweets, and the labels just given to them

# All that labels and entities depend on.
LABELLING_COLUMNS = ("text", "author", "author_id", "account", "platform", "truncated", "links")


@dataclass(frozen=True)
class AfterLabelling:
    """More work for a worker that has just labelled a range of tweets, and still has their scans."""

    columns: Sequence[str]  # that it reads
    work_for: Callable[[Sequence[int]], Work]
    take: Callable[[Any], None]


class LabelJob(NamedTuple):
    """A labeller that is to catch up, and the function that gives its labels."""

    labeller: str
    labelled_through: int  # the last tweet that it has read
    labelling: Labelling


class _Findings(NamedTuple):
    verdicts: Table
    entities: Table
    work_result: Any


def labels_of(store: Store, labelling: Labelling, tweets: Sequence[int]) -> dict[int, str]:
    """Computes the labels of some tweets, and stores nothing."""
    batch = TweetBatch.unpacked(store.tweets.packed(sorted(tweets), LABELLING_COLUMNS))
    labels = zip(batch.ids.tolist(), labelling(batch).labels.tolist(), strict=True)
    return {tweet: label for tweet, label in labels if label != NO_LABEL}


def read_new_tweets(
    workspace: Workspace, job: LabelJob | None = None, after_labelling: AfterLabelling | None = None
) -> None:
    """Stores the entities of new tweets, and their labels if there is a job. Hold the writer's lock around it."""
    store = workspace.store
    last = store.tweets.last_id()
    labelled_through = job.labelled_through if job else last
    searched_through = store.tweets.progress("entities")[0]
    new = range(min(labelled_through, searched_through) + 1, last + 1)
    columns = (*LABELLING_COLUMNS, *after_labelling.columns) if after_labelling else LABELLING_COLUMNS
    under_way: deque[Sequence[int]] = deque()

    def tasks() -> Iterator[tuple[PackedTweets, Work | None]]:
        for ids, packed in store.tweets.packed_batches(new, columns):
            under_way.append(ids)
            yield packed, after_labelling.work_for(ids) if after_labelling else None

    description = f"Labelling ({job.labeller})" if job and labelled_through < last else "Hashtags and links"
    with workspace.track(description, len(new)) as advance:
        for findings in workspace.workers.map(partial(_read, job, searched_through), tasks()):
            ids = under_way.popleft()
            before = ids[0] - 1
            end = ids[-1]
            with store.transaction():
                if job and end > labelled_through:
                    verdicts = by_name(findings.verdicts)
                    store.labels.replace_range(job.labeller, max(before, labelled_through), end, verdicts)
                if end > searched_through:
                    store.tweets.replace_entities(max(before, searched_through), end, by_name(findings.entities))
            if after_labelling and job:
                after_labelling.take(findings.work_result)
            advance(len(ids))


def _read(job: LabelJob | None, searched_through: int, task: tuple[PackedTweets, Work | None]) -> _Findings:
    """Labels a batch, finds its entities, and does the further work. It runs in a worker."""
    packed, work = task
    tweets = TweetBatch.unpacked(packed)
    entities = _entities(tweets.take(np.flatnonzero(tweets.ids > searched_through)))
    if job is None:
        return _Findings(None, entities, None)
    unread = tweets.take(np.flatnonzero(tweets.ids > job.labelled_through))
    labels, evidence = job.labelling(unread)
    verdicts = pa.record_batch({"tweet": unread.ids, "label": text_column(labels), "evidence": evidence})
    return _Findings(verdicts.filter(labels != NO_LABEL), entities, work(unread, labels) if work else None)


def _entities(tweets: TweetBatch) -> Table:
    entities = entities_in(tweets.scanned(scanner_for()), tweets["links"])
    return entities.set_column(0, "tweet", tweets["id"].take(entities["row"]))
