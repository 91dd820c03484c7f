"""What senticorpus_2 and the format before it stored under another identity.

They took any table for X's, and gave no id its file. Their digests stand in snapshots' hashes and in recipes, and
their bans must hold, so a record is also looked for as they would have known it.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from corpus.identity.posts import HANDLE, IDENTITY, POST, USER, Identified, Name, bare_id, tweet_digest
from corpus.ingest.batches import Batch
from corpus.readers.scopes import is_local
from corpus.readers.tables.table_platforms import LARGEST_ROW_NUMBER
from corpus.scheme import UNKNOWN
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.text.folding import wording


def _last_number(post_id: str | None) -> str | None:
    number = (post_id or "").rpartition("/")[2]
    return number if number.isdecimal() else None


def earlier_digest(
    text: str,
    platform: str,
    post_id: str | None,
    created_at: str | None,
    author: str | None,
    author_id: int | None,
    account: str | None = None,
) -> int:
    """The digest that those formats gave the same record."""
    if post_id and platform == UNKNOWN:
        post_id = _last_number(post_id)
    elif post_id:
        post_id = bare_id(post_id)
    return tweet_digest(text, platform, post_id, created_at, author, author_id)


def may_differ(post_id: str | None, account: str | None) -> bool:
    """Whether the earlier digest can be another than today's."""
    return is_local(account) or (post_id is not None and bare_id(post_id) != post_id)


def _earlier_names(tweet: Identified) -> Iterator[Name]:
    """The names under which those formats would have banned it, where today's are others."""
    if tweet.platform == "telegram" and (tweet.account or "").startswith("user"):
        yield Name(USER, str(tweet.author_id), "telegram")
    if tweet.platform not in (UNKNOWN, "mastodon"):
        return
    if tweet.author:
        yield Name(HANDLE, tweet.author.partition("@")[0].lower())
    if tweet.author_id:
        yield Name(USER, str(tweet.author_id))
    if int(number := _last_number(tweet.post_id) or 0) > LARGEST_ROW_NUMBER:
        yield Name(POST, str(number))


def adopt_earlier_digests(store: Store, batch: Batch, is_inherited: bool) -> dict[int, int]:
    """Gives records the digests under which an earlier format stored them, and returns those rows by digest.

    The new records of an inherited source get such digests too, and so do those beside a record that is adopted:
    a recipe then rebuilds its hash by giving them to the whole file.
    """
    earlier = {
        place: earlier_digest(*identity)
        for place, identity in enumerate(zip(*map(batch.column, IDENTITY), strict=True))
        if may_differ(identity[2], identity[-1])
    }
    if not earlier:
        return {}
    digests = batch.columns["digest"]
    authors = batch.column("author")
    post_ids = batch.column("post_id")
    numbers = [int(number) for place in earlier if (number := _last_number(post_ids[place])) and len(number) < 20]
    found = store.tweets.known([number for number in numbers if number < 2**63], [*earlier.values(), *digests])
    stored = {row.digest: row for row in store.tweets.fetch([row for _, row in found], "digest", "id", "author")}

    def is_anothers(place: int) -> bool:
        row = stored.get(earlier[place])
        return bool(row and row.author and authors[place] and row.author != authors[place])

    taken = set(digests)
    adopted = {}
    is_inherited = is_inherited or any(
        digest in stored and digests[place] not in stored and not is_anothers(place)
        for place, digest in earlier.items()
    )
    for place, digest in earlier.items():
        row = stored.get(digest)
        if digest in taken or digests[place] in stored or is_anothers(place) or not (row or is_inherited):
            continue
        digests[place] = digest
        taken.add(digest)
        if row:
            adopted[digest] = row.id
    return adopted


def banned_earlier(store: Store, batch: Batch) -> list[bool]:
    """For each record, whether a ban of an earlier format covers it by the names that it had then."""
    tweets = batch.as_records(Identified)
    digests = map(earlier_digest, *map(batch.column, IDENTITY))
    borne = [
        [digest, *(name.mark for name in _earlier_names(tweet))] for tweet, digest in zip(tweets, digests, strict=True)
    ]
    found = store.notices.bans_of(chain.from_iterable(borne), only_inherited=True)
    return [not found.keys().isdisjoint(marks) for marks in borne]


class Rereading:
    """A file that an earlier format ingested, while it is read again.

    A record that has no stored row's digest may be one that was misread at the time, or one that was passed over.
    It waits for the end of the file, which shows the rows that are left to compare it with.
    """

    def __init__(self, source: int, has_same_format: bool) -> None:
        self.source = source
        self.waiting: list[Batch] = []
        self._has_same_format = has_same_format
        self._met = array("q")

    def meet(self, batch: Batch) -> None:
        self._met.extend(batch.column("digest"))

    def must_wait(self, batch: Batch) -> bool:
        """X's own formats are read as they always were."""
        return bool(len(batch)) and not (self._has_same_format and set(batch.column("platform")) == {"x"})

    def unmet_rows(self, store: Store) -> tuple[dict[str, list[int]], bool]:
        """The source's rows that no digest has led to, by their wording, and whether any such row is erased."""
        met = set(self._met)
        unmet = [row for digest, row in store.sources.digests_in(self.source).items() if digest not in met]
        by_wording: dict[str, list[int]] = defaultdict(list)
        for ids in in_batches(unmet):
            for row, text in store.tweets.fetch(ids, "id", "text"):
                by_wording[wording(text)].append(row)
        return by_wording, sum(map(len, by_wording.values())) < len(unmet)
