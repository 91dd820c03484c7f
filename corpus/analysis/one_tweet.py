"""All that is stored of one tweet."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.errors import CorpusError
from corpus.identity.versions import standing_version
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.store import Store
from corpus.store.records import Row

if TYPE_CHECKING:
    import pandas as pd

_FACTS = ("platform", "post_id", "created_at", "author", "author_id", "lang", "retweets", "favourites", "client")
_IN_A_THREAD = ("id", "platform", "post_id", "reply_to", "created_at", "author", "text", "tweet_id", "version_at")
_MOST_ANCESTORS = 20
_MOST_REPLIES = 200


@dataclass(frozen=True, repr=False)
class TweetDetails(Result):
    text: str
    clean_text: str | None  # if it is tagged
    facts: dict[str, Any]
    labels: pd.DataFrame
    tokens: pd.DataFrame
    thread: pd.DataFrame


def details(store: Store, tweet: int) -> TweetDetails:
    """A tweet with its labels, tokens and thread. A withdrawn one is refused."""
    with store.reading():
        rows = store.tweets.shown([tweet], *_FACTS) if 0 < tweet < 2**31 else []
        if not rows:
            raise CorpusError(f"there is no tweet {tweet}, or it is withdrawn.")
        facts = {name: str(value) for name, value in zip(_FACTS, rows[0], strict=True) if value is not None}
        [post] = store.tweets.shown([tweet], *_IN_A_THREAD)
        thread = _thread(store, post)
        clean_text, tokens = _tags(store, tweet)
        labels = store.labels.on(tweet)
    thread_rows = [(row.id, relation, row.created_at, row.author, row.text) for relation, row in thread]
    return TweetDetails(
        text=post.text,
        clean_text=clean_text,
        facts=facts,
        labels=to_frame(["labeller", "label", "evidence"], labels),
        tokens=to_frame(["form", "kind", "lemma", "pos", "feats"], tokens),
        thread=to_frame(["tweet", "place", "created_at", "author", "text"], thread_rows),
    )


def _tags(store: Store, tweet: int) -> tuple[str | None, list[Row]]:
    """A tweet's clean text and tokens by the latest tagger, if any has tagged it."""
    taggings = store.tags.of_tweet(tweet)
    if not taggings:
        return None, []
    clean_text, tokens = taggings[0]
    ids = json.loads(tokens)
    distinct = sorted(set(ids))
    analyses = dict(zip(distinct, store.tags.analyses(distinct), strict=True))
    return clean_text, [analyses[token] for token in ids]


def _thread(store: Store, post: Row) -> list[tuple[str, Row]]:
    """What a post answers, the post, and its replies, each with its relation. Empty for a post that stands alone."""
    ancestors = _ancestors(store, post)
    replies = _posts(store, "reply_to", post.post_id, post.platform)
    if not ancestors and not replies:
        return []
    return [("earlier", row) for row in ancestors] + [("this one", post)] + [("reply", row) for row in replies]


def _ancestors(store: Store, post: Row) -> list[Row]:
    """The stored posts that lead up to this one, the earliest first."""
    ancestors = []
    for _ in range(_MOST_ANCESTORS):
        versions = _posts(store, "post_id", post.reply_to, post.platform)
        if not versions:
            break
        post = standing_version(versions)
        ancestors.append(post)
    return ancestors[::-1]


def _posts(store: Store, column: str, post_id: str | None, platform: str) -> list[Row]:
    """The platform's tweets that have this id in the column."""
    if not post_id:
        return []
    ids = [row.id for row in store.tweets.with_value(column, [post_id], "id")][:_MOST_REPLIES]
    return [row for row in store.tweets.shown(ids, *_IN_A_THREAD) if row.platform == platform]
