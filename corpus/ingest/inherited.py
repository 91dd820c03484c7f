"""What senticorpus_2 and the format before it stored under another identity.

They took any table for X's, and gave no id its file. Their digests stand in snapshots' hashes and in recipes, and
their bans must hold, so a record is also looked for as they would have known it. A source that they stored is
called inherited.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import chain, compress

from corpus.identity.names import HANDLE, POST, USER, Name
from corpus.identity.posts import bare_id
from corpus.identity.tweets import IDENTITY, TweetIdentity, tweet_digest
from corpus.ingest.batches import Batch
from corpus.readers.scopes import is_local
from corpus.readers.tables.table_platforms import LARGEST_ROW_NUMBER
from corpus.scheme import UNKNOWN
from corpus.store import Store
from corpus.store.records import Row, in_batches
from corpus.text.folding import wording

_MOST_DIGITS = 19  # of an id that may fit 64 bits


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
    """Computes the digest that those formats gave a record. They left its account out."""
    if post_id and platform == UNKNOWN:
        post_id = _last_number(post_id)
    elif post_id:
        post_id = bare_id(post_id)
    return tweet_digest(text, platform, post_id, created_at, author, author_id)


def _digest_may_differ(post_id: str | None, account: str | None) -> bool:
    """Whether a record's earlier digest can be another than today's."""
    return is_local(account) or (post_id is not None and bare_id(post_id) != post_id)


def adopt_earlier_digests(store: Store, batch: Batch, is_inherited: bool) -> dict[int, int]:
    """Gives records the digests under which an earlier format stored them, and returns those rows by digest.

    The new records of an inherited source get such digests too, and so do those beside a record that is adopted:
    a recipe then rebuilds its hash by giving them to the whole file.
    """
    earlier = _earlier_digests(batch)
    if not earlier:
        return {}
    stored = _stored_under_either_digest(store, batch, earlier)
    digests = batch.column("digest")
    authors = batch.column("author")
    candidates = {
        index: digest
        for index, digest in earlier.items()
        if digests[index] not in stored and not _is_by_another(stored.get(digest), authors[index])
    }
    if not is_inherited and stored.keys().isdisjoint(candidates.values()):
        return {}

    taken = set(digests)
    adopted = {}
    for index, digest in candidates.items():
        if digest in taken:
            continue
        digests[index] = digest
        taken.add(digest)
        if digest in stored:
            adopted[digest] = stored[digest].id
    batch.put("digest", digests)
    return adopted


def _earlier_digests(batch: Batch) -> dict[int, int]:
    """Computes the earlier digests that may differ from today's, by index in the batch."""
    may_differ = map(_digest_may_differ, batch.column("post_id"), batch.column("account"))
    identities = zip(*map(batch.column, IDENTITY), strict=True)
    return {index: earlier_digest(*identity) for index, identity in compress(enumerate(identities), may_differ)}


def _stored_under_either_digest(store: Store, batch: Batch, earlier: Mapping[int, int]) -> dict[int, Row]:
    """Fetches the rows that may be these records, by digest. Those formats stored a table's own number as X's id."""
    post_ids = batch.column("post_id")
    tweet_ids = []
    for index in earlier:
        number = _last_number(post_ids[index])
        if number and len(number) <= _MOST_DIGITS and int(number) < 2**63:
            tweet_ids.append(int(number))
    known = store.tweets.known(tweet_ids, [*earlier.values(), *batch.column("digest")])
    rows = store.tweets.fetch([row for _, row in known], "digest", "id", "author")
    return {row.digest: row for row in rows}


def _is_by_another(row: Row | None, author: str | None) -> bool:
    return bool(row and row.author and author and row.author != author)


def banned_earlier(store: Store, batch: Batch) -> list[bool]:
    """Tells for each record whether a ban of an earlier format covers it, by the digest and names that it had then."""
    tweets = batch.as_records(TweetIdentity)
    digests = map(earlier_digest, *map(batch.column, IDENTITY))
    keys_of_tweets = [
        [digest, *(name.tombstone_key for name in _earlier_names(tweet))]
        for tweet, digest in zip(tweets, digests, strict=True)
    ]
    banned_keys = store.notices.bans_of(chain.from_iterable(keys_of_tweets), only_inherited=True).keys()
    return [not banned_keys.isdisjoint(keys) for keys in keys_of_tweets]


def _earlier_names(tweet: TweetIdentity) -> Iterator[Name]:
    """Yields the names under which those formats would have banned a tweet, where today's are others."""
    if tweet.platform == "telegram" and (tweet.account or "").startswith("user"):
        yield Name(USER, str(tweet.author_id), "telegram")
    if tweet.platform not in (UNKNOWN, "mastodon"):
        return
    if tweet.author:
        yield Name(HANDLE, tweet.author.partition("@")[0].lower())
    if tweet.author_id:
        yield Name(USER, str(tweet.author_id))
    number = _last_number(tweet.post_id)
    if number and int(number) > LARGEST_ROW_NUMBER:
        yield Name(POST, number)


class Reconciliation:
    """Compares a file that is read again with the rows that an earlier format stored from it.

    A record that has no stored row's digest may be one that was misread at the time, or one that was passed over.
    It waits for the end of the file, which shows the rows that are left to compare it with.
    """

    def __init__(self, source: int, has_same_format: bool) -> None:
        self.waiting: list[Batch] = []
        self._source = source
        self._has_same_format = has_same_format
        self._seen_digests = array("q")

    def note_digests(self, batch: Batch) -> None:
        self._seen_digests.extend(batch.column("digest"))

    def hold_back(self, batch: Batch) -> None:
        """Moves a batch's tweets to `waiting`, unless they are in one of X's own formats, which read as they did."""
        if not len(batch) or (self._has_same_format and batch.is_all_from_x()):
            return
        self.waiting.append(Batch(batch.table))
        batch.table = Batch().table

    def unmatched_rows(self, store: Store) -> tuple[dict[str, list[int]], bool]:
        """Returns the source's rows that no digest has led to, by their wording, and whether any such row is erased."""
        seen = set(self._seen_digests)
        unmatched = [row for digest, row in store.sources.digests_in(self._source).items() if digest not in seen]
        by_wording: dict[str, list[int]] = defaultdict(list)
        for ids in in_batches(unmatched):
            for row, text in store.tweets.fetch(ids, "id", "text"):
                by_wording[wording(text)].append(row)
        any_is_erased = sum(map(len, by_wording.values())) < len(unmatched)  # an erased row is not fetched
        return by_wording, any_is_erased
