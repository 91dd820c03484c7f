"""The public tables as mapped classes. docs/schema.md explains their columns.

Tables with a row per tweet have no foreign keys: checking them would cost more than the inserts,
and a tweet's row is never deleted.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, Index, sql
from sqlalchemy.orm import Mapped, mapped_column, relationship

from corpus.store.columns import CLUSTERED, QUERYABLE_JSON, Base, Big, ExactMoment, Id, Key, View, joined
from corpus.store.mapped_views import Hashtag, Mention, SnapshotToken, Term, Token

_WITHOUT_ID = sql.text("tweet_id IS NULL AND text IS NOT NULL")
_WITH_ACCOUNT = sql.text("account IS NOT NULL")
_EDITED = sql.text("version_at IS NOT NULL OR first_version IS NOT NULL")


class Source(Base):
    __tablename__ = "sources"
    id: Mapped[Id]
    name: Mapped[str]
    fingerprint: Mapped[str] = mapped_column(unique=True)
    format: Mapped[str]
    added_at: Mapped[datetime]
    made_up: Mapped[int | None]
    checksum: Mapped[str | None]
    reading: Mapped[dict[str, Any] | None]
    inherited: Mapped[int | None]  # its tweets have the digests of senticorpus_2


class Tweet(Base):
    __tablename__ = "tweets"
    __table_args__ = (
        Index("tweets_identity", "tweet_id", "digest", unique=True),
        Index("tweets_without_id", "digest", unique=True, sqlite_where=_WITHOUT_ID, postgresql_where=_WITHOUT_ID),
        Index("tweets_account", "account", sqlite_where=_WITH_ACCOUNT, postgresql_where=_WITH_ACCOUNT),
        Index("tweets_edited", "id", sqlite_where=_EDITED, postgresql_where=_EDITED),
    )
    id: Mapped[Id]
    tweet_id: Mapped[Big | None]
    created_at: Mapped[datetime | None]
    author: Mapped[str | None]
    author_id: Mapped[Big | None]
    text: Mapped[str | None]
    lang: Mapped[str | None]
    retweets: Mapped[Big | None]
    favourites: Mapped[Big | None]
    replies: Mapped[Big | None]
    followers: Mapped[Big | None]
    friends: Mapped[Big | None]
    listed: Mapped[Big | None]
    statuses: Mapped[Big | None]
    retweet_of: Mapped[Big | None]
    first_version: Mapped[Big | None]
    truncated: Mapped[int | None]
    digest: Mapped[Big]
    source: Mapped[int]
    platform: Mapped[str] = mapped_column(server_default="x")
    post_id: Mapped[str | None] = mapped_column(index=True)
    account: Mapped[str | None]
    reply_to: Mapped[str | None]
    reply_to_author: Mapped[str | None]
    reply_to_author_id: Mapped[Big | None]
    quote_of: Mapped[str | None]
    conversation: Mapped[str | None]
    repost_of: Mapped[str | None]
    retweeted_author: Mapped[str | None]
    retweeted_author_id: Mapped[Big | None]
    quotes: Mapped[Big | None]
    client: Mapped[str | None]
    links: Mapped[str | None]
    extra: Mapped[dict[str, Any] | None] = mapped_column(QUERYABLE_JSON)
    version_at: Mapped[datetime | None] = mapped_column(ExactMoment)
    retweeted_account: Mapped[str | None]

    labels: Mapped[list["Label"]] = joined("Tweet.id == foreign(Label.tweet)")
    tokens: Mapped[list[Token]] = joined("Tweet.id == foreign(Token.tweet)", order_by="Token.tagger, Token.position")
    hashtags: Mapped[list[Hashtag]] = joined("Tweet.id == foreign(Hashtag.tweet)")
    mentions: Mapped[list[Mention]] = joined("Tweet.id == foreign(Mention.tweet)")
    parent: Mapped["Tweet | None"] = joined("foreign(Tweet.reply_to) == remote(Tweet.post_id)")
    quoted: Mapped["Tweet | None"] = joined("foreign(Tweet.quote_of) == remote(Tweet.post_id)")
    answers: Mapped[list["Tweet"]] = joined("Tweet.post_id == remote(foreign(Tweet.reply_to))")


class WithdrawnTweet(Base):
    __tablename__ = "withdrawn_tweets"
    tweet: Mapped[Id]
    reason: Mapped[str]


class Gap(Base):
    __tablename__ = "gaps"
    id: Mapped[Id]
    query: Mapped[str]
    since: Mapped[datetime | None]
    until: Mapped[datetime | None]
    reason: Mapped[str]


class Labeller(Base):
    __tablename__ = "labellers"
    name: Mapped[Key]
    kind: Mapped[str]
    settings: Mapped[dict[str, Any]]
    labelled_through: Mapped[int]
    origin: Mapped[str] = mapped_column(server_default="unknown")


class Label(Base):
    __tablename__ = "labels"
    __table_args__ = CLUSTERED
    tweet: Mapped[Id]
    labeller: Mapped[Key]
    label: Mapped[str]
    evidence: Mapped[str | None]
    post: Mapped[Tweet] = joined("foreign(Label.tweet) == Tweet.id")


class Pass(Base):
    __tablename__ = "passes"
    id: Mapped[Id]
    recipe: Mapped[dict[str, Any]]
    fingerprint: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]


class Funnel(Base):
    __tablename__ = "funnels"
    pass_: Mapped[int] = mapped_column("pass", ForeignKey("passes.id"), primary_key=True)
    step: Mapped[Id]
    label: Mapped[Key]
    rule: Mapped[str]
    tweets: Mapped[int]


class DroppedTweet(Base):
    __tablename__ = "dropped_tweets"
    __table_args__ = CLUSTERED
    pass_: Mapped[Id] = mapped_column("pass")
    tweet: Mapped[Id]
    rule: Mapped[str]


class Tagger(Base):
    __tablename__ = "taggers"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    settings: Mapped[dict[str, Any]] = mapped_column(unique=True)
    requested: Mapped[int | None]  # by `corpus tag`, so that pruning spares its tokens


class SnapshotTweet(View):
    """A view, which stands here because it leads to `Tweet`."""

    __tablename__ = "snapshot_tweets"
    snapshot: Mapped[Key]
    tweet: Mapped[Id]
    label: Mapped[str]
    split: Mapped[str]
    text: Mapped[str]
    clean_text: Mapped[str]
    created_at: Mapped[datetime | None]
    author: Mapped[str | None]
    duplicate_key: Mapped[Big]
    author_id: Mapped[Big | None]
    origin: Mapped[str]
    post: Mapped[Tweet] = joined("foreign(SnapshotTweet.tweet) == Tweet.id")
    tokens: Mapped[list[SnapshotToken]] = joined(
        "and_(SnapshotTweet.snapshot == foreign(SnapshotToken.snapshot), "
        "SnapshotTweet.tweet == foreign(SnapshotToken.tweet))",
        order_by="SnapshotToken.position",
    )


class Snapshot(Base):
    __tablename__ = "snapshots"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    content_hash: Mapped[str]
    recipe: Mapped[dict[str, Any]]
    created_at: Mapped[datetime]
    tweets: Mapped[int]
    tagger: Mapped[int] = mapped_column(ForeignKey("taggers.id"))
    pass_: Mapped[int] = mapped_column("pass", ForeignKey("passes.id"))
    members: Mapped[list[SnapshotTweet]] = joined("Snapshot.name == foreign(SnapshotTweet.snapshot)")
    terms: Mapped[list[Term]] = joined("Snapshot.name == foreign(Term.snapshot)")


class Experiment(Base):
    __tablename__ = "experiments"
    id: Mapped[Id]
    protocol: Mapped[str]
    configuration: Mapped[dict[str, Any]]
    created_at: Mapped[datetime]
    scores: Mapped[list["Score"]] = relationship(viewonly=True, order_by="Score.id")


class Score(Base):
    __tablename__ = "scores"
    id: Mapped[Id]
    experiment: Mapped[int] = mapped_column(ForeignKey("experiments.id", ondelete="CASCADE"))
    method: Mapped[str]
    train: Mapped[str]
    test: Mapped[str]
    protocol: Mapped[str]
    accuracy: Mapped[float]
    precision: Mapped[float]
    recall: Mapped[float]
    macro_f1: Mapped[float]
    f1_low: Mapped[float]
    f1_high: Mapped[float]
    train_size: Mapped[int]
    test_size: Mapped[int]
    majority_f1: Mapped[float | None]
    against: Mapped[str] = mapped_column(server_default="unknown")
    classes: Mapped[list["ClassScore"]] = relationship(viewonly=True)
    predictions: Mapped[list["Prediction"]] = joined("Score.id == foreign(Prediction.score)")


class ClassScore(Base):
    __tablename__ = "class_scores"
    score: Mapped[int] = mapped_column(ForeignKey("scores.id", ondelete="CASCADE"), primary_key=True)
    label: Mapped[Key]
    precision: Mapped[float]
    recall: Mapped[float]
    f1: Mapped[float]
    support: Mapped[int]


class Prediction(Base):
    __tablename__ = "predictions"
    __table_args__ = CLUSTERED
    score: Mapped[Id]
    tweet: Mapped[Id]
    label: Mapped[str]
    predicted: Mapped[str]
    margin: Mapped[float]
    duplicate_key: Mapped[Big]
    post: Mapped[Tweet] = joined("foreign(Prediction.tweet) == Tweet.id")


class Task(Base):
    __tablename__ = "tasks"
    name: Mapped[Key]
    guidelines: Mapped[str | None]
    settings: Mapped[dict[str, Any]]
    created_at: Mapped[datetime]


class TaskTweet(Base):
    __tablename__ = "task_tweets"
    task: Mapped[str] = mapped_column(ForeignKey("tasks.name", ondelete="CASCADE"), primary_key=True)
    tweet: Mapped[Id]
    place: Mapped[int]
    ruling: Mapped[str | None]
    judge: Mapped[str | None]
    version: Mapped[str] = mapped_column(server_default="")
    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")


class Annotation(Base):
    __tablename__ = "annotations"
    task: Mapped[str] = mapped_column(ForeignKey("tasks.name", ondelete="CASCADE"), primary_key=True)
    tweet: Mapped[Id]
    annotator: Mapped[Key]
    label: Mapped[str | None]
    note: Mapped[str | None]
    seconds: Mapped[float | None]
    made_at: Mapped[datetime | None]
    version: Mapped[str] = mapped_column(server_default="")
    turn: Mapped[int] = mapped_column(BigInteger, server_default="0")
