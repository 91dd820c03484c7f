"""What `Corpus.forget` and `Corpus.unban` are given, and what they answer."""

from collections.abc import Callable, Iterable

import pandas as pd

from corpus.deletion.forget import ErasurePlan, erase, finish_if_begun, plan_erasure
from corpus.deletion.naming import Names, Naming
from corpus.errors import CorpusError
from corpus.identity.posts import HANDLE, NAMED_USER, POST, USER, Name
from corpus.options import FilePath
from corpus.readers.files.lists import account_of, post_id_of, read_ids
from corpus.runtime.frames import to_frame
from corpus.store import Store

_WHY = {"named": "is {}", "version": "is a version of {}", "retweet": "retweets {}", "copy": "is a copy of {}"}


def names_of(
    naming: Naming,
    post_ids: Iterable[int | str],
    ids_file: FilePath | None,
    authors: Iterable[str],
    author_ids: Iterable[int | str],
) -> Names:
    names = naming.posts([*map(post_id_of, post_ids), *(read_ids(ids_file, post_id_of) if ids_file else ())])
    # Not only X's own handles: a table's authors may have any names.
    handles = [account_of(one) if "://" in one else one.strip().removeprefix("@") for one in authors]
    users = [str(author_id).strip() for author_id in author_ids]
    if not all(handles + users):
        raise CorpusError("an author's name is empty.")
    for found in (*map(naming.author, handles), *map(naming.author_id, users)):
        names |= found
    return names


def _spelt(name: Name) -> str:
    if name.kind == HANDLE:
        return f"@{name.value}"
    return f"the account {name.value}" if name.kind in (USER, NAMED_USER) else name.value


def listing(erasure: ErasurePlan) -> pd.DataFrame:
    """A row for each thing that would go, with the reason."""
    rows: list[tuple[object, ...]] = []
    for tweet, relation, cause in erasure.tweets.values():
        what = _spelt(cause) if cause.kind == POST else f"a tweet by {_spelt(cause)}"
        rows.append(("tweet", tweet.post_id, tweet.author, _WHY[relation].format(what), tweet.text))
    rows += [("model", name, None, "was trained on one of these tweets", None) for name in erasure.models]
    rows += [("members of snapshot", name, None, "are among these tweets", None) for name in erasure.snapshots]
    return to_frame(["what", "id", "author", "why", "text"], rows)


def counts(erasure: ErasurePlan) -> pd.DataFrame:
    named = sum(one.relation == "named" for one in erasure.tweets.values())
    row = named, len(erasure.tweets) - named, erasure.same_text, len(erasure.snapshots), len(erasure.models)
    return to_frame(["named", "copies", "same_text", "snapshots", "models"], [row])


def forget(
    store: Store,
    names: Names,
    noticed: bool,
    ban: bool,
    dry_run: bool,
    confirm: Callable[[pd.DataFrame], bool] | None,
) -> pd.DataFrame:
    if not (names or noticed):
        raise CorpusError("say what to forget: tweet ids, --author or --noticed.")
    erasure = plan_erasure(store, names, noticed)
    unmatched = [name for name in erasure.unmatched if name in names]
    if not erasure.tweets and not dry_run and finish_if_begun(store):
        if not store.erasure.is_unfinished():
            store.say("Finished an erasure that had been cut short.")
        # Whatever is banned already was that erasure's, or an earlier one's.
        unmatched = [name for name in unmatched if not store.notices.bans_of([name.mark])]
    if unmatched:
        shown = ", ".join(map(_spelt, unmatched[:5])) + f" and {len(unmatched) - 5:,} more" * (len(unmatched) > 5)
        if not (erasure.tweets or ban):
            advice = "To refuse such tweets from now on, and clear what other tweets quote of them, add --ban."
            raise CorpusError(f"no stored tweet matches {shown}, so nothing was changed. {advice}")
        outcome = "Any that does is refused from now on." if ban and not dry_run else "That is not banned."
        store.say(f"No stored tweet matches {shown}. {outcome}")
    if dry_run:
        return listing(erasure)
    if erasure.tweets and confirm and not confirm(listing(erasure)):
        raise CorpusError("nothing was erased.")
    if erasure.tweets or (ban and unmatched):
        with store.writing():  # only now, since a question may wait for long
            agreed = erasure
            erasure = plan_erasure(store, names, noticed)
            if confirm and erasure.tweets.keys() - agreed.tweets.keys():
                raise CorpusError("more such tweets were stored meanwhile, so nothing was erased. Run it again.")
            erase(store, erasure, names.values() if ban else ())
    if erasure.models:
        store.say(f"Deleted the models that had trained on these tweets: {', '.join(erasure.models)}.")
    return counts(erasure)
