"""The public views as mapped classes. None shows a withdrawn tweet's words."""

from sqlalchemy.orm import Mapped

from corpus.store.columns import Big, Id, Key, View


class TweetSource(View):
    __tablename__ = "tweet_sources"
    tweet: Mapped[Id]
    source: Mapped[str]
    source_id: Mapped[Id]


class TweetCollection(View):
    __tablename__ = "tweet_collections"
    tweet: Mapped[Id]
    collection: Mapped[Key]


class Reject(View):
    __tablename__ = "rejects"
    source: Mapped[str]
    line: Mapped[Big]
    reason: Mapped[str]
    raw: Mapped[str | None]
    id: Mapped[Id]


class Notice(View):
    __tablename__ = "notices"
    tweet_id: Mapped[Big | None]
    reason: Mapped[Key]
    platform: Mapped[Key]
    kind: Mapped[Key]
    subject: Mapped[Key]


class Author(View):
    __tablename__ = "authors"
    platform: Mapped[Key]
    author_id: Mapped[Big]
    author: Mapped[Key]
    account: Mapped[str | None]


class Hashtag(View):
    __tablename__ = "tweet_hashtags"
    tweet: Mapped[Id]
    hashtag: Mapped[Key]


class Mention(View):
    __tablename__ = "tweet_mentions"
    tweet: Mapped[Id]
    mention: Mapped[Key]


class Link(View):
    __tablename__ = "tweet_links"
    tweet: Mapped[Id]
    url: Mapped[Key]
    domain: Mapped[str]


class _Tagged:
    """The columns that both views of tokens have."""

    tweet: Mapped[Id]
    position: Mapped[Id]
    form: Mapped[str]
    lemma: Mapped[str]
    pos: Mapped[str]
    feats: Mapped[str]
    kind: Mapped[str]
    folded_form: Mapped[str]
    folded_lemma: Mapped[str]


class Token(_Tagged, View):
    __tablename__ = "tweet_tokens"
    tagger: Mapped[Key]


class SnapshotToken(_Tagged, View):
    __tablename__ = "snapshot_tokens"
    snapshot: Mapped[Key]
    label: Mapped[str]


class Term(View):
    __tablename__ = "vocabulary"
    snapshot: Mapped[Key]
    unit: Mapped[Key]
    n: Mapped[Id]
    term: Mapped[Key]
    label: Mapped[Key]
    a: Mapped[int]
    c: Mapped[int]
    rf: Mapped[float]
    log_odds: Mapped[float]
    authors: Mapped[int | None]
    example: Mapped[int]
    polarity: Mapped[float | None]
