"""Calling a user's function on a table of tweets, and naming the tweet that it fails on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

from corpus.errors import CorpusError
from corpus.functions.loading import UserFunction, described
from corpus.runtime.frames import to_frame
from corpus.store import Store

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_COUNTS = ("retweets", "favourites", "replies", "followers")
COLUMNS = (
    "id",
    "text",
    "created_at",
    "platform",
    "post_id",
    "author",
    "account",
    "lang",
    "reply_to",
    "repost_of",
    "links",
    *_COUNTS,
)
BATCH_SIZE = 500

_TAKES_A_FRAME = f"It is given a DataFrame of many tweets, with the columns {', '.join(COLUMNS)}."


class _RaisedError(Exception):
    """The function raised an exception, which is this one's cause."""


def tweet_frame(store: Store, ids: Sequence[int]) -> DataFrame:
    """What a function sees of these tweets, in their order. Withdrawn ones are left out."""
    rows = {row.id: row for row in store.tweets.shown(ids, *COLUMNS)}
    tweets = to_frame(COLUMNS, [rows[tweet] for tweet in ids if tweet in rows])
    return tweets.astype(dict.fromkeys(_COUNTS, "Int64"))  # or their type would depend on the batch's gaps


def answers_of(function: UserFunction, tweets: DataFrame) -> Iterator[tuple[int, Any]]:
    """Yields each tweet's id and the function's answer, which is None where it is missing.

    If the function fails, it gets the tweets one by one, and the answers before the faulty tweet are still yielded.
    """
    ids = tweets["id"].tolist()
    try:
        answers = _call(function, tweets)
    except _RaisedError as failure:
        if len(ids) == 1:
            raise _failed_on(function, ids[0], failure) from failure.__cause__
        yield from _one_by_one(function, tweets)
        raise CorpusError(
            f"{function.name} failed on the {len(ids):,} tweets that begin with tweet {ids[0]}, "
            f"though on none of them alone: {failure}"
        ) from failure.__cause__
    yield from zip(ids, answers, strict=True)


def _one_by_one(function: UserFunction, tweets: DataFrame) -> Iterator[tuple[int, Any]]:
    for row, tweet in enumerate(tweets["id"].tolist()):
        try:
            [answer] = _call(function, tweets.iloc[[row]])
        except _RaisedError as failure:
            raise _failed_on(function, tweet, failure) from failure.__cause__
        yield tweet, answer


def _failed_on(function: UserFunction, tweet: int, failure: _RaisedError) -> CorpusError:
    advice = _TAKES_A_FRAME if "'DataFrame'" in str(failure) else how_to_see(tweet)
    return CorpusError(f"{function.name} failed on tweet {tweet}: {failure}\n{advice}")


def how_to_see(tweet: int) -> str:
    return f'To see it: corpus sql "SELECT text FROM tweets WHERE id = {tweet}"'


def _call(function: UserFunction, tweets: DataFrame) -> list[Any]:
    import pandas as pd

    try:
        returned = function.call(tweets.reset_index(drop=True).copy())  # it may change its table
        if isinstance(returned, Iterator):
            returned = list(returned)
    except (Exception, SystemExit) as error:
        raise _RaisedError(described(error)) from error

    is_unordered = isinstance(returned, str | bytes | Mapping | Set)
    if is_unordered or not isinstance(returned, Iterable) or getattr(returned, "ndim", 1) != 1:
        raise CorpusError(
            f"{function.name} must return a list or a Series with an answer for each row of its DataFrame, "
            f"but returned a value of type {type(returned).__name__}."
        )
    if isinstance(returned, pd.Series) and len(returned) == len(tweets):
        returned = _in_order_of(tweets, returned, function)
    answers = [None if pd.isna(answer) is True else answer for answer in returned]
    if len(answers) != len(tweets):
        raise CorpusError(
            f"{function.name} got {len(tweets):,} tweets, beginning with tweet {tweets['id'].iloc[0]}, "
            f"but returned {len(answers):,} answers. It must answer for each, if only with None."
        )
    return answers


def _in_order_of(tweets: DataFrame, answers: Series[Any], function: UserFunction) -> Series[Any]:
    """The function may have sorted or grouped its table, so the index says whose each answer is."""
    for index in (list(range(len(tweets))), tweets["id"].tolist()):
        if set(answers.index) == set(index):
            return answers.loc[index]
    raise CorpusError(
        f"{function.name} returned a Series whose index does not say which tweet each answer is for. "
        "Keep the DataFrame's index, or index it by id, or return a list in the order of the rows."
    )
