"""corpus.forget and corpus.unban"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from corpus.deletion.forget import erase, finish_if_begun, lift_bans
from corpus.deletion.matching import values_of_kind
from corpus.deletion.naming import NameResolver
from corpus.deletion.plans import ErasurePlan, plan_erasure
from corpus.errors import CorpusError
from corpus.identity.names import HANDLE, NAMED_USER, NUMBER, POST, USER, Name
from corpus.options import FilePath, listed
from corpus.readers.files.lists import account_of, post_id_of, read_ids
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import one_row
from corpus.workspace import Feature

if TYPE_CHECKING:
    from pandas import DataFrame


Ids = int | str | Iterable[int | str]

_WHY = {"named": "is {}", "version": "is a version of {}", "retweet": "retweets {}", "copy": "is a copy of {}"}
_UNMATCHED_SHOWN = 5


class Forgetting(Feature):
    def forget(
        self,
        tweet_ids: Ids = (),
        *,
        ids_file: FilePath | None = None,
        numbers: Ids = (),
        authors: str | Iterable[str] = (),
        author_ids: Ids = (),
        platform: str | None = None,
        collections: str | Iterable[str] = (),
        noticed: bool = False,
        ban: bool = False,
        dry_run: bool = False,
        confirm: Callable[[DataFrame], bool] | None = None,
    ) -> DataFrame:
        """Erase tweets for good: by id, by author, or all that are known to be deleted. Returns the counts.

        `numbers` are those of `tweets.id`, which the workbench shows.
        `dry_run` returns what would go and why instead, and `confirm` is asked with the same list.
        `ban` refuses from now on the ids and authors that are not stored too.
        `platform` and `collections` say which is meant, where several have the name or number.
        """
        store = self._store
        names = _names_meant(
            NameResolver(store, platform, listed(collections)), tweet_ids, ids_file, authors, author_ids
        )
        names |= _numbered(numbers)
        if not (names or noticed):
            raise CorpusError("say what to forget: tweet ids, --number, --author or --noticed.")
        plan = plan_erasure(store, names, noticed)
        unmatched = [name for name in plan.unmatched if name in names]
        if not plan.tweets and not dry_run:
            unmatched = self._finish_earlier_erasure(unmatched)
        if missing := values_of_kind(NUMBER, unmatched):
            raise CorpusError(f"no stored tweet has the number {missing[0]}, so nothing was changed.")
        if unmatched:
            self._report_unmatched(unmatched, may_go_on=bool(plan.tweets or ban), are_banned=ban and not dry_run)
        if dry_run:
            return _listing(plan)
        if plan.tweets and confirm and not confirm(_listing(plan)):
            raise CorpusError("nothing was erased.")

        if plan.tweets or (ban and unmatched):
            with store.writing():  # only now, since a question may wait for long
                agreed = plan
                plan = plan_erasure(store, names, noticed)
                if confirm and plan.tweets.keys() - agreed.tweets.keys():
                    raise CorpusError("more such tweets were stored meanwhile, so nothing was erased. Run it again.")
                erase(store, plan, names.values() if ban else ())
        if plan.models:
            store.say(f"Deleted the models that had trained on these tweets: {', '.join(plan.models)}.")
        return _counts(plan)

    def _finish_earlier_erasure(self, unmatched: list[Name]) -> list[Name]:
        """Finishes an erasure that was cut short, if there is one. Returns the names that still match nothing."""
        if not finish_if_begun(self._store):
            return unmatched
        if not self._store.erasure.is_unfinished():
            self._store.say("Finished an erasure that had been cut short.")
        # Whatever is banned already was that erasure's, or an earlier one's.
        return [name for name in unmatched if not self._store.notices.bans_of([name.tombstone_key])]

    def _report_unmatched(self, unmatched: list[Name], may_go_on: bool, are_banned: bool) -> None:
        shown = ", ".join(map(_in_words, unmatched[:_UNMATCHED_SHOWN]))
        if len(unmatched) > _UNMATCHED_SHOWN:
            shown += f" and {len(unmatched) - _UNMATCHED_SHOWN:,} more"
        if not may_go_on:
            advice = "To refuse such tweets from now on, and clear what other tweets quote of them, add --ban."
            raise CorpusError(f"no stored tweet matches {shown}, so nothing was changed. {advice}")
        outcome = "Any that does is refused from now on." if are_banned else "That is not banned."
        self._store.say(f"No stored tweet matches {shown}. {outcome}")

    def unban(
        self,
        tweet_ids: Ids = (),
        *,
        numbers: Ids = (),
        authors: str | Iterable[str] = (),
        author_ids: Ids = (),
        platform: str | None = None,
    ) -> None:
        """Let these tweets or authors be ingested again. What was erased stays erased."""
        naming = NameResolver(self._store, platform, is_for_unban=True)
        lift_bans(self._store, _names_meant(naming, tweet_ids, None, authors, author_ids) | _numbered(numbers))


def _names_meant(
    naming: NameResolver, post_ids: Ids, ids_file: FilePath | None, authors: str | Iterable[str], author_ids: Ids
) -> dict[Name, Name]:
    posts = list(map(post_id_of, listed(post_ids)))
    if ids_file:
        posts += read_ids(ids_file, post_id_of)
    names = naming.posts(posts)
    # Not only X's own handles: a table's authors may have any names.
    handles = [
        account_of(author) if "://" in author else author.strip().removeprefix("@") for author in listed(authors)
    ]
    users = [str(author_id).strip() for author_id in listed(author_ids)]
    if not all(handles + users):
        raise CorpusError("an author's name is empty.")
    for handle in handles:
        names |= naming.author(handle)
    for user in users:
        names |= naming.author_id(user)
    return names


def _numbered(numbers: Ids) -> dict[Name, Name]:
    names = [Name(NUMBER, str(number).strip().lstrip("0")) for number in listed(numbers)]
    return {name: name for name in names}


def _in_words(name: Name) -> str:
    if name.kind == NUMBER:
        return f"number {name.value}"
    if name.kind == HANDLE:
        return f"@{name.value}"
    return f"the account {name.value}" if name.kind in (USER, NAMED_USER) else name.value


def _listing(plan: ErasurePlan) -> DataFrame:
    """A row for each thing that would go, with the reason."""
    rows: list[tuple[object, ...]] = []
    for tweet, relation, cause in plan.tweets.values():
        named = _in_words(cause) if cause.kind in (POST, NUMBER) else f"a tweet by {_in_words(cause)}"
        rows.append(("tweet", tweet.post_id, tweet.author, _WHY[relation].format(named), tweet.text))
    rows += [("model", name, None, "was trained on one of these tweets", None) for name in plan.models]
    rows += [("members of snapshot", name, None, "are among these tweets", None) for name in plan.snapshots]
    return to_frame(["what", "id", "author", "why", "text"], rows)


def _counts(plan: ErasurePlan) -> DataFrame:
    named = sum(match.relation == "named" for match in plan.tweets.values())
    return one_row(
        {
            "named": named,
            "copies": len(plan.tweets) - named,
            "same_text": plan.same_text,
            "snapshots": len(plan.snapshots),
            "models": len(plan.models),
        }
    )
