"""A tweet's family keys: the hashes that tie it to its versions, retweets, copies and near copies."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpus.identity.posts import family_post_id
from corpus.identity.word_pairs import word_pairs
from corpus.readers.scopes import LOCAL
from corpus.runtime.arrays import Ints, Mask
from corpus.runtime.columns import Column, Table, as_mask, cells, mapped, mapped_where, matches
from corpus.runtime.digests import digest
from corpus.store.batches import TweetBatch
from corpus.text.folding import duplicate_key
from corpus.text.retweets import retweets_in
from corpus.text.scanner import Scanner, Texts, scanner_for

# In every hash, 0 stands for none.
FAMILY_HASHES = np.dtype(
    [
        ("key", np.int64),  # the duplicate key of the clean text
        ("plain_key", np.int64),  # what that would be without the user's own cues
        ("post", np.int64),
        ("repost_of", np.int64),
        ("first_version", np.int64),
        ("quoted_key", np.int64),  # the plain key of "мяу" in "ого RT @kot: мяу"
        ("first_line_key", np.int64),  # it links a text only to a copy that a dump has cut there
        ("is_cut", np.bool_),
    ]
)
FAMILY_KEYS = np.dtype([*FAMILY_HASHES.descr, ("word_pairs", object, 2)])
FAMILY_COLUMNS = ("text", "post_id", "repost_of", "first_version", "author", "account")  # that the keys depend on
WORD_PAIR_COLUMNS = ("word_pairs", "word_pairs_without_numbers")

FamilyKeys = NDArray[Any]  # of the dtype FAMILY_KEYS

_MOST_DIGITS = 18  # that always fit 64 bits
_PLAIN_NUMBER = f"^[0-9]{{1,{_MOST_DIGITS}}}$"


def family_columns_of(tweets: TweetBatch, scanner: Scanner, clean_texts: Column) -> Table:
    """Computes the tweets' family keys, as columns: those of FAMILY_HASHES, and WORD_PAIR_COLUMNS.

    The clean texts are those that the scanner gives.
    """
    texts = tweets["text"]
    keys = mapped(duplicate_key, np.int64, clean_texts)
    first_versions = pc.if_else(pc.equal(tweets["first_version"], 0), None, tweets["first_version"])
    columns = {
        "key": keys,
        "plain_key": keys if scanner.is_usual else _plain_keys(texts),
        "post": _own_post_numbers(tweets),
        "repost_of": _post_numbers(tweets["repost_of"]),
        "first_version": _post_numbers(first_versions.cast(pa.string())),
        "quoted_key": _keys_of_parts(texts, matches(texts, "(?s).RT @"), _innermost_retweet),
        "first_line_key": _keys_of_parts(texts, matches(texts, "\n"), _first_line),
        "is_cut": pc.ends_with(texts, "\\"),
    }
    return pa.record_batch(columns | dict(zip(WORD_PAIR_COLUMNS, word_pairs(clean_texts), strict=True)))


def as_family_keys(columns: Table) -> FamilyKeys:
    """Makes rows of what `family_columns_of` gives."""
    keys = np.empty(len(columns), FAMILY_KEYS)
    for name in FAMILY_HASHES.names or ():
        keys[name] = columns[name].to_numpy(zero_copy_only=False)
    for index, name in enumerate(WORD_PAIR_COLUMNS):
        keys["word_pairs"][:, index] = columns[name].to_numpy(zero_copy_only=False)
    return keys


def _own_post_numbers(tweets: TweetBatch) -> Ints:
    is_local = as_mask(pc.starts_with(tweets["post_id"], LOCAL))
    columns = tweets["post_id"], tweets["author"], tweets["account"]
    with_authors = mapped_where(is_local, lambda *post: _post_number(family_post_id(*post)), np.int64, *columns)
    return np.where(is_local, with_authors, _post_numbers(pc.if_else(is_local, None, tweets["post_id"])))


def _post_numbers(post_ids: Column) -> Ints:
    is_plain = matches(post_ids, _PLAIN_NUMBER)
    numbers = mapped_where(as_mask(post_ids.is_valid()) & ~is_plain, _post_number, np.int64, post_ids)
    numbers[is_plain] = post_ids.filter(is_plain).cast(pa.int64()).to_numpy()
    return numbers


def _post_number(post_id: str | None) -> int:
    if not post_id:
        return 0
    if post_id.isdigit() and len(post_id) <= _MOST_DIGITS:
        return int(post_id)
    return digest(post_id)


def _plain_keys(texts: Texts) -> Ints:
    return np.array([duplicate_key(text) if text else 0 for text in scanner_for().clean_texts(texts)], np.int64)


def _keys_of_parts(texts: Column, has_part: Mask, part_of: Callable[[str], str]) -> Ints:
    keys = np.zeros(len(texts), np.int64)
    if has_part.any():
        keys[has_part] = _plain_keys(list(map(part_of, cells(texts.filter(has_part)))))
    return keys


def _innermost_retweet(text: str) -> str:
    retweets = retweets_in(text)
    return retweets[-1][1] if retweets else ""


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
