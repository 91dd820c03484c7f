"""All that is stored of one tweet."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from corpus.errors import CorpusError
from corpus.identity.versions import standing_version
from corpus.runtime.frames import to_frame
from corpus.runtime.results import Result
from corpus.store import Store
from corpus.store.records import Row

_FACTS = ("platform", "post_id", "created_at", "author", "author_id", "lang", "retweets", "favourites", "client")
_IN_A_THREAD = ("id", "platform", "post_id", "reply_to", "created_at", "author", "text", "tweet_id", "version_at")
_FARTHEST = 20
_MOST_REPLIES = 200


@dataclass(frozen=True, repr=False)
class TweetDetails(Result):
    text: str
    clean_text: str | None  # if it is tagged
    facts: dict[str, Any]
    labels: pd.DataFrame
    tokens: pd.DataFrame
    thread: pd.DataFrame


def _posts(store: Store, column: str, post_id: str | None, platform: str) -> list[Row]:
    ids = [row.id for row in store.tweets.with_value(column, [post_id] if post_id else [], "id")][:_MOST_REPLIES]
    return [row for row in store.tweets.shown(ids, *_IN_A_THREAD) if row.platform == platform]


def details(store: Store, tweet: int) -> TweetDetails:
    with store.reading():
        if not 0 < tweet < 2**31 or not (found := store.tweets.shown([tweet], *_FACTS)):
            raise CorpusError(f"there is no tweet {tweet}, or it is withdrawn.")
        [own] = chain = store.tweets.shown([tweet], *_IN_A_THREAD)
        while len(chain) <= _FARTHEST and (parents := _posts(store, "post_id", chain[0].reply_to, own.platform)):
            chain.insert(0, standing_version(parents))
        replies = _posts(store, "reply_to", own.post_id, own.platform)
        clean_text, tokens = next(iter(store.tags.of_tweet(tweet)), (None, "[]"))
        ids = json.loads(tokens)
        analyses = dict(zip(sorted(set(ids)), store.tags.analyses(set(ids)), strict=True))
        labels = store.labels.on(tweet)
    places = ["earlier"] * (len(chain) - 1) + ["this one"] + ["reply"] * len(replies)
    thread = [
        (one.id, place, one.created_at, one.author, one.text)
        for place, one in zip(places, chain + replies, strict=True)
    ]
    return TweetDetails(
        own.text,
        clean_text,
        {name: str(value) for name, value in zip(_FACTS, found[0], strict=True) if value is not None},
        to_frame(["labeller", "label", "evidence"], labels),
        to_frame(["form", "kind", "lemma", "pos", "feats"], [analyses[token] for token in ids]),
        to_frame(["tweet", "place", "created_at", "author", "text"], thread if len(thread) > 1 else []),
    )
