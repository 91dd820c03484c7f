"""What an annotator or a judge sees of a task's tweets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from corpus.annotation.answers import by_tweet, is_disputed
from corpus.annotation.people import role_of
from corpus.identity.versions import standing_version
from corpus.store import Store
from corpus.text.retweets import mask_handles


class Vote(NamedTuple):
    annotator: str
    label: str
    note: str | None

    def __str__(self) -> str:
        return f"{self.annotator}: {self.label} ({self.note})" if self.note else f"{self.annotator}: {self.label}"


@dataclass(frozen=True)
class Item:
    """A tweet with one person's own label. Only a judge sees others' labels, in `votes`."""

    tweet: int
    label: str | None
    note: str | None = None
    votes: list[Vote] = field(default_factory=list)
    text: str = ""
    context: str | None = None  # the tweet that it answers


def task_items(store: Store, task: str, annotator: str | None, around: int | None) -> tuple[list[Item], int, int]:
    """An annotator's tweets, or else the disputes; how many are done; and how many there are.

    `around` keeps only that many of the last that are done, and of the first that are not.
    """
    with store.reading():
        hides_cues = store.tasks.find(task).settings["hide_cues"]
        items = _disputes(store, task) if annotator is None else share_of(store, task, annotator)
        done = [item for item in items if item.label]
        left = [item for item in items if not item.label]
        wanted = [*done[-around:], *left[:around]] if around else items
        return with_texts(store, wanted, hides_cues), len(done), len(items)


def share_of(store: Store, task: str, annotator: str) -> list[Item]:
    role_of(store, task, annotator)
    return [Item(answer.tweet, answer.label, answer.note) for answer in store.tasks.answers(task, annotator)]


def _disputes(store: Store, task: str) -> list[Item]:
    return [
        Item(tweet, answers[0].ruling, votes=sorted(Vote(vote.annotator, vote.label, vote.note) for vote in answers))
        for tweet, answers in by_tweet(store.tasks.answers(task)).items()
        if is_disputed(answers)
    ]


def with_texts(store: Store, items: Sequence[Item], hides_cues: bool) -> list[Item]:
    """Adds each tweet's text and that of the tweet that it answers, as they are to be shown."""
    show: Callable[[str], str] = store.labels.cues().scanner.clean if hides_cues else mask_handles
    tweets = {row.id: row for row in store.tweets.shown([item.tweet for item in items], "id", "text", "reply_to")}
    parents = _texts_of_posts(store, {row.reply_to for row in tweets.values() if row.reply_to})
    contexts = {post_id: show(text) for post_id, text in parents.items()}
    return [
        replace(item, text=show(tweets[item.tweet].text), context=contexts.get(tweets[item.tweet].reply_to))
        for item in items
    ]


def _texts_of_posts(store: Store, post_ids: set[str]) -> dict[str, str]:
    ids = [row.id for row in store.tweets.with_value("post_id", post_ids, "id")]
    rows = sorted(store.tweets.shown(ids, "post_id", "text", "tweet_id", "version_at"), key=attrgetter("post_id"))
    return {post_id: standing_version(versions).text for post_id, versions in groupby(rows, attrgetter("post_id"))}
