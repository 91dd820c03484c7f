"""Matching columns and keys to our fields by their words, whatever the prefix, case or nesting."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from corpus.readers.values import cell_text

# For each field, its names from the surest to the least sure.
# One that ends in ! is so common a word that it takes only a prefix that means nothing.
_NAMES = {
    "long_text": "extended_tweet.full_text note_tweet.text",
    "text": "full_text rawcontent text ttext tweet! content! renderedcontent message! body! post! sentence! "
    "comment! review! texts! tweets! текст текст_твита твит! твиты! сообщение! текст_сообщения текст_поста пост! "
    "содержание! комментарий! отзыв! текст_комментария",
    "retweet_of": "retweet_of retweeted_status_id retweet_status_id retweeted_id retweeted_tweet_id retweet_id",
    "original_text": "retweeted_tweet.raw_content retweeted_tweet.content retweeted_tweet.text retweet.full_text "
    "retweet.text",
    "retweeted_author": "retweeted_status.user.screen_name retweet_screen_name retweeted_username "
    "retweeted_tweet.user.username retweet.author.username forwarded_from fwd_from_name forward_from_name",
    "retweeted_author_id": "retweeted_status.user.id retweet_user_id retweeted_user_id retweeted_tweet.user.id "
    "forwarded_from_id fwd_from_id forward_from_id",
    "reply_to": "in_reply_to_status_id reply_to_status_id in_reply_to_tweet_id replied_to.id in_reply_to_id "
    "reply_to_id reply_to! parent_id reply.parent.uri parent_uri",
    "reply_to_author": "reply_to_screen_name reply_to_username reply_to_user.username",
    "reply_to_author_id": "reply_to_user_id",
    "quote_of": "quote_of quoted_status_id quoted_tweet_id quoted.id quote_id",
    "conversation": "conversation_id conversation! thread_id reply.root.uri root_uri",
    "author_id": "user_id author_id user.rest_id from_id sender_id id_автора id_пользователя",
    "tweet_id": "id_str! twitid tweet_id status_id comment_id post_id msg_id twitter_id id_твита ид_твита "
    "rest_id! id! ид! идентификатор!",
    "created_at": "created_at tdate date_time! datetime! date! timestamp! created! published! published_at "
    "publish_date posted_at date_created date_utc! дата! дата_и_время дата_публикации дата_создания дата_твита "
    "опубликовано",
    "version_at": "version_at edited_at edit_date edited_date edited_unixtime дата_изменения",
    "time": "time! время! время_публикации",
    "author": "screen_name username tname author! user! handle login nickname автор! пользователь! имя_пользователя "
    "ник логин аккаунт",
    "lang": "lang language язык",
    "retweets": "retweets retweet_count retweets_count repost_count reposts reposts_count nretweets trtw "
    "ретвиты ретвитов репосты репостов",
    "favourites": "favourites! favorites! favorite_count favourite_count likes like_count likes_count nlikes tfav "
    "лайки лайков избранное",
    "replies": "replies reply_count replies_count nreplies trep ответы ответов",
    "quotes": "quotes! quote_count quotes_count",
    "followers": "followers followers_count tfoll подписчики подписчиков читатели",
    "friends": "friends following! friends_count following_count tfrien друзья подписки подписок",
    "listed": "listed listed_count listcount списки",
    "statuses": "statuses! statuses_count tweet_count! post_count! tstcount",
    "truncated": "truncated",
    "client": "client! source_label! source_app!",
    "links": "links! urls! urls_expanded_url! outlinks!",
    "label": "label sentiment sentiment_label ttype polarity class! target! tonality labels! метка тональность "
    "класс! оценка! разметка настроение сентимент positive! is_positive negative! is_negative позитив! негатив!",
}
# These count only where none of the above is found.
_LAST_RESORTS = {
    "created_at": "published_time publish_time published_date created_time created_date create_time creation_date "
    "created_utc",
    "author": "author_name author_display_name sender_name from_name from",
    "author_id": "author_channel_id author_channel_id.value",
}
_INTERNAL = ("time", "long_text", "original_text", "truncated")
FIELDS = tuple(field for field in _NAMES if field not in _INTERNAL)

_OF_THE_AUTHOR = ("author", "author_id", "followers", "friends", "listed", "statuses")
_REFERENCES = ("retweet_of", "reply_to", "reply_to_author", "reply_to_author_id", "quote_of")
AUTHOR_WORDS = frozenset({"user", "author", "from", "owner", "account", "profile", "автора"})
_EMPTY_WORDS = frozenset(
    (
        "tweet status post comment message data legacy node item result results record core doc public metrics stats "
        "snippet fields attributes value payload source twitter x"
    ).split()
)
# A prefix with one of these is about something else than the tweet.
ELSEWHERE = AUTHOR_WORDS | frozenset(
    (
        "retweeted retweet rt quoted quote reply replied replies parent original referenced in to place media "
        "entities urls url card video channel mention mentions mentioned hashtags hashtag geo pinned attachments link "
        "alt predicted pred prediction collected scraped display fwd forward forwarded"
    ).split()
)
_TEXT_WORDS = frozenset({"text", "content", "body", "message", "comment", "текст", "сообщение", "комментарий"})
_DERIVED = re.compile("lemm|stem|token|clean|norm|process|prep|lower|transl|display|html|лемм|очищ|обраб|норм|перев")
_LONGEST_NAME = 8  # words


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Splits a name into folded words, without what it has in brackets."""
    spaced = re.sub(r"\(.*?\)", "", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]))
    return tuple(re.findall(r"[^\W_]+", spaced.casefold().replace("ё", "е")))


def plain_name(cell: object) -> str:
    """Reduces a name to its letters and digits, for comparing.

    >>> plain_name(" Tweet ID "), plain_name("Дата (UTC)")
    ('tweetid', 'дата')
    """
    return "".join(words_of(cell_text(cell)))


class _Synonym(NamedTuple):
    order: int  # in its field's list
    is_common_word: bool


class _Rank(NamedTuple):
    """How well a name fits a field: the lower, the surer."""

    prefix: int
    order: int
    may_be_rounded: bool  # id_str never is, so it is the better of two


# What may stand before a field's name: nothing, words such as `tweet` and `data`, or words that we do not know.
_NO_PREFIX, _EMPTY_PREFIX, _UNKNOWN_PREFIX = range(3)

_SYNONYMS = {
    field: {plain_name(name): _Synonym(order, name.endswith("!")) for order, name in enumerate(names.split())}
    for field, names in _NAMES.items()
}


_LAST_RESORT_FIELDS = {plain_name(name): field for field, names in _LAST_RESORTS.items() for name in names.split()}


def is_bare_id(name: object) -> bool:
    """Whether a name is just "id", whose column may hold row numbers as well as tweet ids."""
    return plain_name(name) in ("id", "ид", "идентификатор")


@lru_cache(maxsize=4096)
def _meanings(name: str) -> dict[str, _Rank]:
    """Ranks the fields that a name may stand for, trying each of its endings as a field's name.

    >>> list(_meanings("tweet/full_text")), list(_meanings("author.userName")), list(_meanings("user_lang"))
    (['text'], ['author'], [])
    """
    words = words_of(name)
    is_string_id = words[-2:] == ("id", "str")
    is_prose = " " in name.strip() and (len(words) > 4 or not name.isascii())
    endings = 1 if is_prose or len(words) > _LONGEST_NAME else len(words)
    ranks: dict[str, _Rank] = {}
    for cut in range(endings):
        ending = "".join(words[cut:])
        for field, synonyms in _SYNONYMS.items():
            synonym = synonyms.get(ending)
            if synonym is None and is_string_id:
                synonym = synonyms.get(ending.removesuffix("str"))
            if synonym is None:
                continue
            prefix = _prefix_rank(words[:cut], field, synonym)
            if prefix is not None:
                rank = _Rank(prefix, synonym.order, may_be_rounded=not is_string_id)
                ranks[field] = min(ranks.get(field, rank), rank)
    return ranks


def _prefix_rank(prefix: Sequence[str], field: str, synonym: _Synonym) -> int | None:
    """Ranks the words before a field's name. None if they show that the name is about something else."""
    unknown = set(prefix) - _EMPTY_WORDS
    if field in _OF_THE_AUTHOR:
        unknown -= AUTHOR_WORDS
    if not unknown:
        return _EMPTY_PREFIX if prefix and field not in _OF_THE_AUTHOR else _NO_PREFIX
    if field in _REFERENCES:
        unknown -= {"in", "referenced"}
    if synonym.is_common_word or unknown & ELSEWHERE:
        return None
    return _UNKNOWN_PREFIX


@lru_cache(maxsize=4096)
def last_resort_for(name: str) -> str | None:
    """The field that a name stands for where no surer name is found.

    >>> last_resort_for("snippet.publishedTime"), last_resort_for("video.publishedTime")
    ('created_at', None)
    """
    plain = "".join(word for word in words_of(name) if word not in _EMPTY_WORDS)
    return _LAST_RESORT_FIELDS.get(plain)


def is_sure(name: str, field: str) -> bool:
    """Whether a name stands for a field, with no unknown words before it."""
    rank = _meanings(name).get(field)
    return rank is not None and rank.prefix != _UNKNOWN_PREFIX


def names_a_text(name: str) -> bool:
    """Whether a name speaks of the post's text as it was written.

    >>> [names_a_text(name) for name in ("text_original", "Исходный текст", "text_lemmatized", "parent_text")]
    [True, True, False, False]
    """
    words = set(words_of(name)) - {"original"}
    return bool(words & _TEXT_WORDS) and not words & ELSEWHERE and not _DERIVED.search(name.casefold())


def find_fields(
    header: Sequence[object], given: Mapping[str, str], matched_as: Sequence[str] | None = None
) -> dict[str, int]:
    """Finds the column of each field. `given` maps a field to a name or path, a number from 1, or '' for none.

    The other fields are looked for under the names in `matched_as`, by default the header's.
    """
    names = [cell_text(cell) for cell in header]
    fields = {}
    for field, choice in given.items():
        column = _chosen_column(names, choice)
        if column is not None:
            fields[field] = column

    names = list(matched_as or names)
    meanings = list(map(_meanings, names))
    for field in _NAMES:
        candidates = [
            (ranks[field], column)
            for column, ranks in enumerate(meanings)
            if field in ranks and column not in fields.values()
        ]
        if candidates and field not in given:
            _, fields[field] = min(candidates)

    if "time" in fields and "created_at" not in fields and "created_at" not in given:
        fields["created_at"] = fields.pop("time")
    if "long_text" in fields and "text" not in fields:
        fields["text"] = fields.pop("long_text")
    for column, name in enumerate(names):
        spare = last_resort_for(name)
        if spare and spare not in fields and spare not in given and column not in fields.values():
            fields[spare] = column
    return fields


def _chosen_column(names: Sequence[str], choice: str) -> int | None:
    """Finds the column that --column gives by its name, path or number."""
    plain_names = list(map(plain_name, names))
    steps = re.split("[./]", choice)
    # A path may begin with the lists that the records are wrapped in.
    for start in range(len(steps)):
        ending = plain_name(" ".join(steps[start:]))
        if ending and ending in plain_names:
            return plain_names.index(ending)
    if choice.isdecimal() and 0 < int(choice) <= len(names):
        return int(choice) - 1
    return None
