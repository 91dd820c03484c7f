"""The tables as SQLAlchemy models. Views and triggers live in the migrations; docs/schema.md explains both.

Tables with a row per tweet or token have no foreign keys: checking them would cost more than the inserts,
and a tweet's row is never deleted.
"""

from datetime import datetime
from typing import Annotated, ClassVar

from sqlalchemy import BigInteger, DateTime, Double, ForeignKey, Index, Integer, LargeBinary, Text, sql
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Id = Annotated[int, mapped_column(primary_key=True, autoincrement=False)]
Name = Annotated[str, mapped_column(primary_key=True)]
Big = Annotated[int, 64]

_CLUSTERED = {"sqlite_with_rowid": False}
_NO_TWEET_ID = sql.text("tweet_id IS NULL")


def _part_of(parent: str) -> Mapped[int]:
    return mapped_column(ForeignKey(f"{parent}.id", ondelete="CASCADE"), primary_key=True)


class Base(DeclarativeBase):
    type_annotation_map: ClassVar = {
        int: Integer,
        Big: BigInteger,
        str: Text,
        float: Double,
        bytes: LargeBinary,
        # Under SQLite's DATETIME affinity, created_at >= '2015' would compare text with a number.
        datetime: DateTime().with_variant(Text(), "sqlite"),
    }


class Secret(Base):
    __tablename__ = "secrets"
    name: Mapped[Name]
    value: Mapped[str]


class Source(Base):
    __tablename__ = "sources"
    id: Mapped[Id]
    name: Mapped[str]
    fingerprint: Mapped[str] = mapped_column(unique=True)
    format: Mapped[str]
    added_at: Mapped[datetime]


class CollectionSource(Base):
    __tablename__ = "collection_sources"
    collection: Mapped[Name]
    source: Mapped[int] = _part_of("sources")


class Tweet(Base):
    __tablename__ = "tweets"
    __table_args__ = (
        Index("tweets_identity", "tweet_id", "digest", unique=True),
        Index(
            "tweets_without_id",
            "digest",
            unique=True,
            sqlite_where=_NO_TWEET_ID,
            postgresql_where=_NO_TWEET_ID,
        ),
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


class Repeat(Base):
    """A tweet met again in another source than its first."""

    __tablename__ = "repeats"
    __table_args__ = _CLUSTERED
    tweet: Mapped[Id]
    source: Mapped[Id]


class RejectedRecord(Base):
    __tablename__ = "rejected_records"
    id: Mapped[Id]
    source: Mapped[int] = mapped_column(ForeignKey("sources.id"), index=True)
    line: Mapped[Big]
    reason: Mapped[str]
    raw: Mapped[str | None]


class Notice(Base):
    __tablename__ = "notices"
    __table_args__ = _CLUSTERED
    tweet_id: Mapped[Big] = mapped_column(primary_key=True, autoincrement=False)
    reason: Mapped[str]


class Tombstone(Base):
    """A hash of a forgotten id, author or text, which keeps it from being ingested again."""

    __tablename__ = "tombstones"
    __table_args__ = _CLUSTERED
    mark: Mapped[Big] = mapped_column(primary_key=True, autoincrement=False)


class Cursor(Base):
    """How far a query to X has been fetched."""

    __tablename__ = "cursors"
    source: Mapped[int] = _part_of("sources")
    state: Mapped[str]


class Gap(Base):
    __tablename__ = "gaps"
    id: Mapped[Id]
    query: Mapped[str]
    since: Mapped[datetime | None]
    until: Mapped[datetime | None]
    reason: Mapped[str]


class Labeller(Base):
    __tablename__ = "labellers"
    name: Mapped[Name]
    kind: Mapped[str]
    settings: Mapped[str]
    labelled_through: Mapped[int]


class Label(Base):
    __tablename__ = "labels"
    __table_args__ = _CLUSTERED
    tweet: Mapped[Id]
    labeller: Mapped[Name]
    label: Mapped[str]
    evidence: Mapped[str | None]


class Pass(Base):
    __tablename__ = "passes"
    id: Mapped[Id]
    recipe: Mapped[str]
    fingerprint: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[datetime]


class Funnel(Base):
    __tablename__ = "funnels"
    pass_: Mapped[int] = mapped_column("pass", ForeignKey("passes.id"), primary_key=True)
    step: Mapped[Id]
    label: Mapped[Name]
    rule: Mapped[str]
    tweets: Mapped[int]


class DroppedTweet(Base):
    __tablename__ = "dropped_tweets"
    __table_args__ = _CLUSTERED
    pass_: Mapped[Id] = mapped_column("pass")
    tweet: Mapped[Id]
    rule: Mapped[str]


class Tagger(Base):
    __tablename__ = "taggers"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    settings: Mapped[str] = mapped_column(unique=True)


class Analysis(Base):
    __tablename__ = "analyses"
    id: Mapped[Id]
    tagger: Mapped[int]
    form: Mapped[str]
    kind: Mapped[str]
    lemma: Mapped[str] = mapped_column(index=True)
    pos: Mapped[str]
    feats: Mapped[str]
    digest: Mapped[Big]


class TaggedTweet(Base):
    """`analyses` repeats the tweet's tokens as little-endian int32, which loads far faster than rows."""

    __tablename__ = "tagged_tweets"
    __table_args__ = _CLUSTERED
    tweet: Mapped[Id]
    tagger: Mapped[Id]
    clean_text: Mapped[str]
    analyses: Mapped[bytes]


class Token(Base):
    __tablename__ = "tokens"
    __table_args__ = _CLUSTERED
    tweet: Mapped[Id]
    tagger: Mapped[Id]
    position: Mapped[Id]
    analysis: Mapped[int] = mapped_column(index=True)


class Snapshot(Base):
    __tablename__ = "snapshots"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    content_hash: Mapped[str]
    recipe: Mapped[str]
    created_at: Mapped[datetime]
    tweets: Mapped[int]
    tagger: Mapped[int] = mapped_column(ForeignKey("taggers.id"))
    pass_: Mapped[int] = mapped_column("pass", ForeignKey("passes.id"))


class Member(Base):
    __tablename__ = "members"
    __table_args__ = _CLUSTERED
    snapshot: Mapped[Id]
    tweet: Mapped[Id]
    label: Mapped[str]
    split: Mapped[str]
    duplicate_key: Mapped[Big]


class FrozenMetadata(Base):
    """What a snapshot knew of a member before a later source changed it. Most members have no row."""

    __tablename__ = "frozen_metadata"
    tweet: Mapped[Id]
    snapshot: Mapped[int] = _part_of("snapshots")
    created_at: Mapped[datetime | None]
    author: Mapped[str | None]
    author_id: Mapped[Big | None]
    lang: Mapped[str | None]
    retweets: Mapped[Big | None]
    favourites: Mapped[Big | None]
    replies: Mapped[Big | None]
    followers: Mapped[Big | None]
    friends: Mapped[Big | None]
    listed: Mapped[Big | None]
    statuses: Mapped[Big | None]


class Vocabulary(Base):
    __tablename__ = "vocabularies"
    snapshot: Mapped[int] = _part_of("snapshots")
    min_count: Mapped[int]


class Term(Base):
    __tablename__ = "terms"
    __table_args__ = _CLUSTERED
    snapshot: Mapped[Id]
    unit: Mapped[Name]
    n: Mapped[Id]
    term: Mapped[Name]
    label: Mapped[Name]
    a: Mapped[int]
    c: Mapped[int]
    rf: Mapped[float]
    log_odds: Mapped[float]
    authors: Mapped[int | None]
    example: Mapped[int]


class Lexicon(Base):
    __tablename__ = "lexicons"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    content_hash: Mapped[str]


class LexiconTerm(Base):
    __tablename__ = "lexicon_terms"
    lexicon: Mapped[int] = _part_of("lexicons")
    term: Mapped[Name]
    weight: Mapped[float]


class VectorSet(Base):
    __tablename__ = "vector_sets"
    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    content_hash: Mapped[str]
    settings: Mapped[str]


class WordVector(Base):
    __tablename__ = "word_vectors"
    vector_set: Mapped[int] = _part_of("vector_sets")
    word: Mapped[Name]
    vector: Mapped[bytes]


class Experiment(Base):
    __tablename__ = "experiments"
    id: Mapped[Id]
    protocol: Mapped[str]
    configuration: Mapped[str]
    created_at: Mapped[datetime]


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


class ClassScore(Base):
    __tablename__ = "class_scores"
    score: Mapped[int] = _part_of("scores")
    label: Mapped[Name]
    precision: Mapped[float]
    recall: Mapped[float]
    f1: Mapped[float]
    support: Mapped[int]


class Prediction(Base):
    __tablename__ = "predictions"
    __table_args__ = _CLUSTERED
    score: Mapped[Id]
    tweet: Mapped[Id]
    label: Mapped[str]
    predicted: Mapped[str]
    margin: Mapped[float]
    duplicate_key: Mapped[Big]


class TopFeature(Base):
    __tablename__ = "top_features"
    score: Mapped[int] = _part_of("scores")
    label: Mapped[Name]
    rank: Mapped[Id]
    block: Mapped[str]
    feature: Mapped[str]
    weight: Mapped[float]


class Model(Base):
    """Plain arrays and JSON, never a pickle: loading someone's model must not run their code."""

    __tablename__ = "models"
    name: Mapped[Name]
    experiment: Mapped[int] = mapped_column(ForeignKey("experiments.id", ondelete="CASCADE"))
    description: Mapped[str]
    arrays: Mapped[bytes]
