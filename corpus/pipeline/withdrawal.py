"""Finding the stored tweets that a notice or a request to forget covers."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from corpus.digests import fingerprint
from corpus.pipeline.copies import Identified, Name, Originals, author_names, post_names, retweeted_names
from corpus.readers.records import DELETIONS
from corpus.store import Store
from corpus.store.records import ERASED, Row

_COLUMNS = ("id", *Identified._fields)


class Covered(NamedTuple):
    tweet: Identified
    relation: str  # named, version, retweet or copy
    cause: Name


def _identified(rows: Iterable[Row]) -> dict[int, Identified]:
    return {row_id: Identified(*cells) for row_id, *cells in rows}


def _with(store: Store, column: str, values: Collection[Any]) -> dict[int, Identified]:
    return _identified(store.tweets.with_value(column, values, *_COLUMNS))


def _numbers(values: Iterable[str]) -> list[int]:
    return [int(value) for value in values if value.removeprefix("-").isdecimal() and abs(int(value)) < 2**63]


def by_authors(store: Store, names: Collection[Name]) -> dict[int, Identified]:
    users = [name.value for name in names if name.kind == "user"]
    handles = store.tweets.spellings_of_handles({name.value for name in names if name.kind == "handle"})
    found = (
        _with(store, "author", handles) | _with(store, "account", users) | _with(store, "author_id", _numbers(users))
    )
    return {row: tweet for row, tweet in found.items() if any(name in names for name in author_names(tweet))}


def with_aliases(store: Store, named: Collection[Name]) -> dict[Name, Name]:
    """Each name of the same authors, with the one that was given. Many tweets carry an id or a handle but not both."""
    given = {name: name for name in named}
    aliases = dict(given)
    for tweet in by_authors(store, {name for name in named if name.kind != "tweet"}).values():
        cause = next(name for name in author_names(tweet) if name in given)
        for name in author_names(tweet):
            aliases.setdefault(name, cause)
    # A handle that changed hands is no alias.
    for tweet in by_authors(store, {name for name in aliases if name.kind == "handle" and name not in given}).values():
        *users, handle = author_names(tweet)
        if users and not any(user in aliases for user in users):
            aliases.pop(handle, None)
    return aliases


def named_tweets(store: Store, names: Mapping[Name, Name]) -> dict[int, Covered]:
    """Those that bear the names, their other versions, and what is known by its ids to retweet them."""
    found: dict[int, Covered] = {}
    causes = dict(names)

    def add(tweets: dict[int, Identified], relation: str) -> None:
        for row, tweet in tweets.items():
            borne = retweeted_names(tweet) if relation == "retweet" else [*post_names(tweet), *author_names(tweet)]
            if row not in found and (name := next((name for name in borne if name in causes), None)):
                found[row] = Covered(tweet, relation, causes[name])
                for own in post_names(tweet):
                    causes.setdefault(own, causes[name])

    def posts() -> list[str]:
        return [name.value for name in causes if name.kind == "tweet"]

    add(_with(store, "post_id", posts()) | by_authors(store, {name for name in names if name.kind != "tweet"}), "named")
    add(_with(store, "post_id", posts()) | _with(store, "first_version", _numbers(posts())), "version")
    users = _numbers(name.value for name in names if name.kind == "user")
    add(_with(store, "repost_of", posts()) | _with(store, "retweeted_author_id", users), "retweet")
    return found


def copies_of(
    store: Store, named: Mapping[int, Covered], names: Mapping[Name, Name], after: int = 0
) -> dict[int, Covered]:
    """Retweets and copies that only their text gives away."""
    found: dict[int, Covered] = {}
    if not named and all(name.kind != "handle" for name in names):
        return found
    originals = Originals({row: one.tweet for row, one in named.items()})
    unproven: dict[int, str] = {}
    for rows in store.tweets.possible_copies(after, *_COLUMNS):
        for row, tweet in _identified(rows).items():
            if row in named:
                continue
            if name := next((name for name in retweeted_names(tweet) if name in names), None):
                found[row] = Covered(tweet, "retweet", names[name])
            elif (copied := originals.copied_by(tweet)) is not None:
                found[row] = Covered(tweet, "copy", named[copied].cause)
            elif retweeted := min(originals.retweeted_by(tweet), key=lambda pair: pair[1] or "", default=None):
                found[row] = Covered(tweet, "retweet", named[retweeted[0]].cause)
                unproven |= {row: retweeted[1]} if retweeted[1] else {}
    # The original's author is unknown, but the retweeted one is known to have written the same.
    theirs = by_authors(store, {Name("handle", handle) for handle in unproven.values()})
    others = Originals({row: tweet for row, tweet in theirs.items() if row not in named and row not in found})
    return {row: one for row, one in found.items() if row not in unproven or not any(others.retweeted_by(one.tweet))}


def noticed(store: Store) -> dict[Name, str]:
    """What the notices in force name, each with its reason. A deletion outranks the others."""
    rows = sorted(store.notices.in_force(), key=lambda row: (row.reason in DELETIONS, row.reason))
    return {
        Name("tweet", row.subject) if row.kind == "post" else Name("user", row.subject, row.platform): row.reason
        for row in rows
    }


def settle(store: Store) -> None:
    """Bring `withdrawn_tweets` up to date with the notices, and then the vocabularies."""
    with store.writing():
        through, state = store.tweets.progress("withdrawal")
        if state or store.notices.any_active() or set(store.notices.withdrawn().values()) - {ERASED}:
            _withdraw(store, through, state)
        if store.terms.outdated():
            from corpus.terms.vocabulary import recount_outdated

            recount_outdated(store)


def _withdraw(store: Store, through: int, earlier_state: str | None) -> None:
    reasons = noticed(store)
    names = with_aliases(store, reasons)
    named = named_tweets(store, names)
    # While the same tweets are named, only newer ones can be their copies.
    state = fingerprint(
        [sorted((row, one.tweet.author) for row, one in named.items()), sorted(names), sorted(reasons.items())]
    )
    after = through if state == earlier_state else 0
    wanted = {row: reasons[one.cause] for row, one in (named | copies_of(store, named, names, after)).items()}
    stored = store.notices.withdrawn()
    restored = [row for row, reason in stored.items() if row > after and row not in wanted and reason != ERASED]
    with store.transaction():
        store.notices.withdraw({row: reason for row, reason in wanted.items() if stored.get(row) != reason}, restored)
        store.tweets.save_progress("withdrawal", store.tweets.last_id(), state if reasons else None)
