"""One annotator without a task: a seeded sample, labelled one tweet at a time or in a spreadsheet."""

import re
from dataclasses import dataclass

import numpy as np

from corpus.errors import CorpusError
from corpus.labels.labellers import check_free, claim_labeller
from corpus.options import FilePath
from corpus.readers.files.lists import read_table
from corpus.readers.headers import find_fields
from corpus.readers.labels import class_named
from corpus.runtime.arrays import Ints
from corpus.runtime.digests import digest
from corpus.scheme import KNOWN_LABELS, LABEL_KEYS
from corpus.selection import Selection, digests_of, select_within
from corpus.store import Store
from corpus.text.retweets import mask_handles

_LETTERS = "bcdfghjkmnpqrstv"  # a spreadsheet makes no number, date or word of these
_ROW_KEY = re.compile(f"row-([{_LETTERS}]{{7,14}})")
_CHECK_BITS = 24
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Sampled:
    """What an annotator sees, which never includes another labeller's label."""

    tweet: int
    key: str
    text: str
    label: str | None


def row_key(tweet: int, tweet_digest: int) -> str:
    check = tweet_digest % 2**_CHECK_BITS
    return "row-" + "".join(_LETTERS[int(digit, 16)] for digit in f"{(tweet << _CHECK_BITS) + check:x}")


def sample(
    store: Store, annotator: str, snapshot: str | None, selection: Selection, size: int, seed: int, hide_cues: bool
) -> list[Sampled]:
    """The same seed gives every annotator the same tweets, and a larger size only adds to them."""
    check_free(store, annotator, "human")
    if size < 1:
        raise CorpusError("the sample's size must be at least 1.")
    tweets = select_within(store, selection, snapshot)
    if not len(tweets):
        raise CorpusError("no tweet was selected.")
    ids = seeded_order(store, tweets, seed)[:size].tolist()
    labels = store.labels.of(annotator, ids)
    show = store.labels.cues().scanner.clean if hide_cues else mask_handles
    items = {
        tweet: Sampled(tweet, row_key(tweet, tweet_digest), show(text), labels.get(tweet))
        for tweet, tweet_digest, text in store.tweets.fetch(ids, "id", "digest", "text")
    }
    return [items[tweet] for tweet in ids]


def seeded_order(store: Store, tweets: Ints, seed: int) -> Ints:
    return tweets[np.argsort((digests_of(store, tweets) ^ digest(f"sample {seed}")).view(np.uint64) * _ODD)]


def save_labels(store: Store, annotator: str, labels: dict[int, str | None]) -> None:
    """None takes a label back. A tweet that was forgotten meanwhile gets none. It does not wait for a running build."""
    with store.brief_transaction():
        store.labels.check_no_task(annotator)
        claim_labeller(store, annotator, "human")
        store.labels.replace(annotator, {tweet: labels[tweet] for (tweet,) in store.tweets.fetch(labels, "id")})


def label_named(spelt: str) -> str:
    word = spelt.strip().casefold()
    label = LABEL_KEYS.get(word) or class_named(word) or {"пропуск": "skip", "пропустить": "skip"}.get(word, word)
    if label not in KNOWN_LABELS:
        raise CorpusError(
            f"{spelt[:30]!r} is not a label. Use {', '.join(LABEL_KEYS.values())}, or {' '.join(LABEL_KEYS)}."
        )
    return label


def read_filled_table(store: Store, path: FilePath) -> dict[int, str | None]:
    """All of it or an error, so that one typing slip does not leave a half-read table."""
    labels: dict[int, str | None] = {}
    column = None
    for line, row in enumerate(read_table(path), 1):
        key = next((found for cell in row if (found := _ROW_KEY.fullmatch(cell.lower()))), None)
        if column is None:
            column = find_fields(row, {}).get("label") if len(list(filter(None, row))) > 1 else None
        elif column < len(row) and row[column]:
            try:
                tweet = _tweet_of(store, key)
                label = label_named(row[column])
                if labels.setdefault(tweet, label) != label:
                    raise CorpusError("an earlier row gives the same tweet another label.")
            except CorpusError as error:
                raise CorpusError(f"{path}, row {line}: {error} Nothing was stored.") from None
    if not labels:
        raise CorpusError(f"{path}: " + ("no column is named label." if column is None else "no label is filled in."))
    return labels


def _tweet_of(store: Store, key: re.Match[str] | None) -> int:
    if key is None:
        raise CorpusError("its key is missing or was changed.")
    tweet = int("".join(f"{_LETTERS.index(letter):x}" for letter in key[1]), 16) >> _CHECK_BITS
    tweet_digest = store.tweets.digest_of(tweet)
    if tweet_digest is None or row_key(tweet, tweet_digest) != key[0]:
        raise CorpusError("its key was changed, or is from another database.")
    return tweet
