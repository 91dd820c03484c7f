"""The usual names of columns."""

import re
from collections.abc import Mapping, Sequence

from corpus.readers.values import spell

# For each field, its names from the surest to the least sure.
_NAMES = {
    "text": "full_text rawcontent text ttext tweet_text tweet content renderedcontent message body post sentence "
    "comment review texts tweets текст текст_твита твит твиты сообщение текст_сообщения текст_поста пост "
    "содержание комментарий отзыв",
    "tweet_id": "id_str twitid tweet_id status_id post_id twitter_id id_твита ид_твита id ид идентификатор",
    "created_at": "created_at tdate date_time datetime date timestamp created published published_at publish_date "
    "tweet_date posted_at date_created дата дата_и_время дата_публикации дата_создания дата_твита опубликовано",
    "time": "time время время_публикации",
    "author": "screen_name user.screen_name author.username user.username username tname author user handle login "
    "nickname автор пользователь имя_пользователя ник логин аккаунт",
    "author_id": "user_id_str user.id_str author_id user_id id_автора id_пользователя",
    "lang": "lang language язык",
    "retweets": "retweets retweet_count retweets_count public_metrics.retweet_count public_metrics.repost_count "
    "repost_count reposts nretweets trtw ретвиты ретвитов репосты репостов",
    "favourites": "favourites favorites favorite_count likes like_count likes_count public_metrics.like_count "
    "nlikes tfav лайки лайков избранное",
    "replies": "replies reply_count replies_count public_metrics.reply_count nreplies trep ответы ответов",
    "followers": "followers followers_count user_followers user.followers_count "
    "author.public_metrics.followers_count tfoll подписчики подписчиков читатели",
    "friends": "friends following friends_count following_count user_friends user.friends_count "
    "author.public_metrics.following_count tfrien друзья подписки подписок",
    "listed": "listed listed_count user.listed_count author.public_metrics.listed_count listcount списки",
    "statuses": "statuses statuses_count user.statuses_count author.public_metrics.tweet_count "
    "author.public_metrics.post_count tstcount",
    "retweet_of": "retweet_of retweeted_status_id retweeted_status.id_str "
    "referenced_tweets.retweeted.id retweetedtweet.id",
    "long_text": "extended_tweet.full_text note_tweet.text",
    "truncated": "truncated",
    "label": "label sentiment sentiment_label ttype polarity class target tonality labels метка тональность "
    "класс оценка разметка "
    "настроение сентимент positive is_positive negative is_negative позитив негатив",
}
FIELDS = tuple(field for field in _NAMES if field not in ("time", "long_text", "truncated"))
_BARE_IDS = ("id", "ид", "идентификатор")


def plain_name(cell: object) -> str:
    """
    >>> plain_name(" Tweet ID "), plain_name("Дата (UTC)")
    ('tweetid', 'дата')
    """
    return re.sub(r"\(.*?\)|[\W_]", "", spell(cell)[:200].casefold().replace("ё", "е"))


_PLAIN_NAMES = {field: [plain_name(name) for name in names.split()] for field, names in _NAMES.items()}


def is_bare_id(name: object) -> bool:
    """A column that may hold row numbers as well as tweet ids."""
    return plain_name(name) in _BARE_IDS


def find_fields(header: Sequence[object], given: Mapping[str, str]) -> dict[str, int]:
    """The column of each field. `given` maps a field to a name, a number from 1, or '' for none."""
    names = [plain_name(cell) for cell in header]
    fields = {}
    for field, column in given.items():
        if column and plain_name(column) in names:
            fields[field] = names.index(plain_name(column))
        elif column.isdecimal() and 0 < int(column) <= len(names):
            fields[field] = int(column) - 1
    for field, usual in _PLAIN_NAMES.items():
        if field not in given:
            free = (names.index(name) for name in usual if name in names and names.index(name) not in fields.values())
            if (index := next(free, None)) is not None:
                fields[field] = index
    if "time" in fields and "created_at" not in fields and "created_at" not in given:
        fields["created_at"] = fields.pop("time")
    return fields
