"""Posts of API v2: pages, stream messages, twarc's flattened form and compliance results.

X's guides and its OpenAPI file spell several fields differently, so both spellings are read.
"""

from collections.abc import Mapping
from typing import Any

from corpus.readers.dates import parse_date
from corpus.readers.records import Notice, Record, Reject, Tweet
from corpus.readers.values import parse_count, parse_handle, parse_id, parse_language, parse_text
from corpus.text.retweets import whole_retweet

Json = dict[str, Any]

POST_KEYS = frozenset(
    {
        *("public_metrics", "referenced_tweets", "referenced_posts", "note_tweet", "note_post"),
        *("edit_history_tweet_ids", "edit_history_post_ids", "__twarc"),
    }
)
_GONE = {"resource-not-found": "deleted", "not-authorized-for-resource": "protected or suspended"}


def _either(holder: Json, old_name: str, new_name: str) -> Any:
    return holder.get(old_name, holder.get(new_name))


def read_page(page: Json, line: int) -> list[Record]:
    """`includes` only complete the results; they are not results themselves."""
    data = page.get("data") or []
    includes = page.get("includes") or {}
    users = {user.get("id"): user for user in includes.get("users") or ()}
    posts = {post.get("id"): post for post in _either(includes, "tweets", "posts") or ()}
    records: list[Record] = []
    for post in data if isinstance(data, list) else [data]:
        try:
            records.append(_compliance_event(post) or read_post(post, line, users, posts))
        except (ValueError, TypeError, AttributeError, KeyError) as error:
            cause = error if isinstance(error, ValueError) else "a post of the page has an unexpected shape"
            records.append(Reject.of(line, cause, repr(post)))
    for problem in page.get("errors") or ():
        reason = _GONE.get(str(problem.get("type")).rpartition("/")[2])
        if reason and problem.get("parameter") in ("id", "ids") and problem.get("resource_type") in ("tweet", "post"):
            records.append(Notice(parse_id(problem.get("resource_id") or problem.get("value")), reason))
    return records or [Notice(None, "empty page")]


def read_post(post: Json, line: int, users: Mapping[str, Json], posts: Mapping[str, Json]) -> Tweet:
    def author_of(post: Json) -> Json:
        return post.get("author") or users.get(post.get("author_id", "")) or {}

    text = _full_text(post)
    references = _either(post, "referenced_tweets", "referenced_posts") or ()
    retweeted = next((entry for entry in references if entry.get("type") in ("retweeted", "reposted")), None)
    if retweeted and (body := _full_text(original := posts.get(retweeted.get("id"), retweeted))):
        text = whole_retweet(text, author_of(original).get("username"), body) or text
    author = author_of(post)
    counts, profile = post.get("public_metrics") or {}, author.get("public_metrics") or {}
    versions = _either(post, "edit_history_tweet_ids", "edit_history_post_ids") or []
    return Tweet(
        line,
        text=parse_text(text),
        tweet_id=parse_id(post.get("id")),
        created_at=parse_date(post.get("created_at")),
        author=parse_handle(author.get("username")),
        author_id=parse_id(post.get("author_id") or author.get("id")),
        lang=parse_language(post.get("lang")),
        retweets=parse_count(_either(counts, "retweet_count", "repost_count")),
        favourites=parse_count(counts.get("like_count")),
        replies=parse_count(counts.get("reply_count")),
        followers=parse_count(profile.get("followers_count")),
        friends=parse_count(profile.get("following_count")),
        listed=parse_count(profile.get("listed_count")),
        statuses=parse_count(_either(profile, "tweet_count", "post_count")),
        retweet_of=parse_id(retweeted.get("id")) if retweeted else None,
        first_version=parse_id(versions[0]) if len(versions) > 1 else None,
    )


def _full_text(post: Json) -> str:
    text = (_either(post, "note_tweet", "note_post") or {}).get("text") or post.get("text") or ""
    if not isinstance(text, str):
        raise ValueError("the text is not a string")
    return text


def _compliance_event(data: Json) -> Notice | None:
    if "delete" not in data:
        return None
    return Notice(parse_id(_either(data["delete"], "tweet", "post")["id"]), "deleted")


def read_compliance_result(result: Json) -> Notice:
    reason = str(result.get("reason") or "deleted")[:40]
    # scrub_geo withdraws only the place, which we never store.
    return Notice(parse_id(result["id"]) if result["action"] == "delete" and reason != "scrub_geo" else None, reason)
