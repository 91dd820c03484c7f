"""What an annotator or a judge sees of a task's tweets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import NamedTuple

from corpus.annotation.answers import REPLACED, votes_of
from corpus.annotation.people import role_of
from corpus.identity.versions import standing_version
from corpus.labels.votes import by_tweet, is_disputed
from corpus.store import Store
from corpus.store.records import Row
from corpus.text.retweets import mask_handles
from corpus.text.scanner import Scanner


class Vote(NamedTuple):
    annotator: str
    label: str
    note: str | None

    def __str__(self) -> str:
        return f"{self.annotator}: {self.label} ({self.note})" if self.note else f"{self.annotator}: {self.label}"


@dataclass(frozen=True)
class Item:
    """A tweet with one person's own label, or with its ruling. Only a judge sees others' labels, in `votes`."""

    tweet: int
    label: str | None
    version: str
    turn: int  # higher for a later answer
    note: str | None = None
    judge: str | None = None
    votes: list[Vote] = field(default_factory=list)
    votes_key: str | None = None
    earlier: list[str | None] = field(default_factory=list)  # the labels that it had, the oldest first
    text: str = ""
    context: str | None = None  # the tweet that it answers


class Share:
    """An annotator's tweets or, without an annotator, the disputes."""

    def __init__(self, store: Store, task: str, annotator: str | None, tweets: Collection[int] | None = None) -> None:
        self._store = store
        self._task = store.tasks.find(task)
        self._annotator = annotator
        if annotator is None:
            self.items = _disputes(store.tasks.answers(task, tweets=tweets))
        else:
            role_of(store, task, annotator)
            answers = store.tasks.answers(task, annotator, tweets)
            self.items = [Item(row.tweet, row.label, row.version, row.turn, row.note) for row in answers]

    @property
    def done(self) -> list[Item]:
        """In the order in which they were last answered."""
        return sorted((item for item in self.items if item.label), key=attrgetter("turn"))

    @property
    def left(self) -> list[Item]:
        return [item for item in self.items if not item.label]

    def shown(self, items: Sequence[Item], hides_cues: bool | None = None) -> list[Item]:
        """Adds the items' texts and their earlier labels. By default the task says whether cues are hidden."""
        history = by_tweet(self._store.tasks.earlier(self._task.name, [item.tweet for item in items]))
        with_earlier = [replace(item, earlier=self._earlier(item, history.get(item.tweet, []))) for item in items]
        hides_cues = self._task.settings["hide_cues"] if hides_cues is None else hides_cues
        return _with_texts(self._store, with_earlier, bool(hides_cues))

    def _earlier(self, item: Item, history: list[Row]) -> list[str | None]:
        own = [row for row in history if row.votes == item.votes_key and self._annotator in (None, row.person)]
        labels = [label for label, _ in groupby([*(row.label for row in own if row.fate == REPLACED), item.label])]
        return labels[:-1]


def _disputes(rows: Sequence[Row]) -> list[Item]:
    return [
        Item(
            tweet,
            answers[0].ruling,
            answers[0].ruling_version,
            answers[0].ruling_turn,
            judge=answers[0].judge,
            votes=sorted(Vote(vote.annotator, vote.label, vote.note) for vote in answers),
            votes_key=votes_of(answers),
        )
        for tweet, answers in by_tweet(rows).items()
        if is_disputed(answers)
    ]


def _with_texts(store: Store, items: Sequence[Item], hides_cues: bool) -> list[Item]:
    """Adds each tweet's text and that of the tweet that it answers, as they are to be shown."""
    tweets = {row.id: row for row in store.tweets.shown([item.tweet for item in items], "id", "text", "reply_to")}
    parents = _texts_of_posts(store, {row.reply_to for row in tweets.values() if row.reply_to})
    texts = list({*parents.values(), *(row.text for row in tweets.values())})
    as_shown = _without_cues(store.labels.cues().scanner, texts) if hides_cues else map(mask_handles, texts)
    shown = dict(zip(texts, as_shown, strict=True))
    contexts = {post_id: shown[text] for post_id, text in parents.items()}
    return [
        replace(item, text=shown[tweets[item.tweet].text], context=contexts.get(tweets[item.tweet].reply_to))
        for item in items
        if item.tweet in tweets
    ]


def _without_cues(scanner: Scanner, texts: list[str]) -> list[str]:
    """Cleans the texts line by line."""
    lines = [text.splitlines() for text in texts]
    clean_lines = iter(scanner.clean_texts(list(chain.from_iterable(lines))))
    return ["\n".join(islice(clean_lines, len(its_lines))).strip() for its_lines in lines]


def _texts_of_posts(store: Store, post_ids: set[str]) -> dict[str, str]:
    ids = [row.id for row in store.tweets.with_value("post_id", post_ids, "id")]
    rows = sorted(store.tweets.shown(ids, "post_id", "text", "tweet_id", "version_at"), key=attrgetter("post_id"))
    return {post_id: standing_version(versions).text for post_id, versions in groupby(rows, attrgetter("post_id"))}
