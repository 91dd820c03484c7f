"""Working out what a request to forget would take. Nothing here changes the database."""

from collections.abc import Mapping
from dataclasses import dataclass

from corpus.deletion.matching import Match, copies_of, named_tweets, with_aliases
from corpus.deletion.withdrawal import NoticeIndex
from corpus.identity.authors import author_names
from corpus.identity.names import NUMBER, POST, Name
from corpus.identity.posts import post_names
from corpus.identity.training_records import trained_on_any
from corpus.identity.tweets import TweetIdentity
from corpus.readers.records import DELETIONS
from corpus.store import Store


@dataclass(frozen=True)
class ErasurePlan:
    """What a request to forget would take."""

    names: Mapping[Name, Name]  # with aliases, each leading to the name that was given
    tweets: Mapping[int, Match]
    same_text: int  # other tweets that say the same, and stay
    snapshots: list[str]
    experiments: list[int]  # that trained on any of the tweets
    models: list[str]

    @property
    def by_named_authors(self) -> dict[int, TweetIdentity]:
        """The tweets that go because their own author was named."""
        return {
            row: match.tweet
            for row, match in self.tweets.items()
            if match.relation == "named" and match.cause.kind not in (POST, NUMBER)
        }

    @property
    def unmatched(self) -> list[Name]:
        """The given names that led to no stored tweet."""
        matched = set()
        for match in self.tweets.values():
            matched.add(match.cause)
            matched.update(post_names(match.tweet))
        return [name for name in dict.fromkeys(self.names.values()) if name not in matched]


def plan_erasure(store: Store, given: Mapping[Name, Name], deletions_too: bool) -> ErasurePlan:
    """Plans to erase what the names cover and, with `deletions_too`, what notices say is deleted for good."""
    names: dict[Name, Name] = {}
    named: dict[int, Match] = {}
    with store.reading():
        if deletions_too:
            names, named = _deleted_by_notices(store)
        requested = with_aliases(store, given)
        names |= requested
        named |= named_tweets(store, requested)
        return plan_for_tweets(store, names, named | copies_of(store, named, names))


def _deleted_by_notices(store: Store) -> tuple[dict[Name, Name], dict[int, Match]]:
    """Returns the names to ban and the tweets to erase for the notices of deletion. A name in use again is spared."""
    notices = NoticeIndex(notice for notice in store.notices.in_force() if notice.reason in DELETIONS)
    names = with_aliases(store, notices.names)
    deleted = {}
    in_use: set[Name] = set()
    for row, match in named_tweets(store, names).items():
        if notices.reason_for(match):
            deleted[row] = match
        else:
            in_use.update(post_names(match.tweet), author_names(match.tweet))
    return {name: cause for name, cause in names.items() if name not in in_use}, deleted


def plan_for_tweets(store: Store, names: Mapping[Name, Name], tweets: Mapping[int, Match]) -> ErasurePlan:
    """Completes a plan with the snapshots, experiments and models that erasing these tweets touches."""
    texts = {match.tweet.text for match in tweets.values() if match.relation == "named"}
    same_text = sum(row not in tweets for (row,) in store.tweets.with_value("text", texts, "id"))
    experiments, models = trained_on_any(store, list(tweets))
    return ErasurePlan(names, tweets, same_text, store.erasure.snapshots_holding(tweets), experiments, models)
