"""A snapshot's members as a stream of examples, in an order that no database or ingestion can change."""

import hmac
import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.identity.authors import AUTHOR, author_key
from corpus.identity.export_keys import key_of
from corpus.identity.posts import is_rounded
from corpus.identity.tweets import COUNTS
from corpus.readers.scopes import is_local
from corpus.runtime.arrays import Ints
from corpus.russian.tokens import Token
from corpus.scheme import SPLITS
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches
from corpus.terms.token_table import load_analyses, unpack_tokens
from corpus.text.personal import personal_numbers, without_personal_numbers
from corpus.text.scanner import texts_with_cues
from corpus.text.spans import WORD_KINDS

KEY_VARIABLE = "CORPUS_PSEUDONYM_KEY"
_METADATA = {"created_at": "string", "lang": "string", **dict.fromkeys(COUNTS, "int64")}
_HIDES_NUMBERS_SINCE = 3  # the scanner's version
_CLEAN_KINDS = WORD_KINDS | {"punctuation"}
_KINDS_WITH_CUES = _CLEAN_KINDS | {"cue", "bracket"}

Example = dict[str, Any]


@dataclass(frozen=True)
class ExportOptions:
    raw: bool = False
    metadata: bool = False

    @property
    def types(self) -> dict[str, str]:
        """Each column's type. Ids are strings, since JavaScript and spreadsheets round them."""
        types = dict.fromkeys(("text", "label", "tweet_id", "author", "key"), "string")
        return types | _METADATA if self.metadata else types


@dataclass(frozen=True)
class _Survey:
    """What an export must know of all members before it writes the first."""

    tweets: Ints  # in the order of their digests
    splits: Ints  # for each of them, an index into SPLITS
    sizes: Counter[str]  # by label
    platforms: set[str]
    rounding_sources: set[int]  # those whose ids a spreadsheet has rounded


def _survey(store: Store, snapshot: Snapshot) -> _Survey:
    parts = [np.zeros((0, 3), np.int64)]
    sizes = Counter[str]()
    platforms = set[str]()
    ids = Counter[tuple[int, bool]]()  # by source, and by whether they look rounded
    for rows in store.members.batches(snapshot, "digest", "split", "label", "platform", "source", "tweet_id"):
        parts.append(np.array([(row.tweet, row.digest, SPLITS.index(row.split)) for row in rows]))
        sizes.update(row.label for row in rows)
        platforms.update(row.platform for row in rows)
        ids.update((row.source, _looks_rounded(row.tweet_id)) for row in rows if row.tweet_id)
    # Some true ids look rounded too, so it takes most of a source to tell.
    rounding_sources = {source for source, _ in ids if ids[source, True] > max(ids[source, False], 1)}
    tweets, digests, splits = np.concatenate(parts).T
    order = np.argsort(digests)
    return _Survey(tweets[order], splits[order], sizes, platforms, rounding_sources)


class Examples:
    """Reads a snapshot's members in the forms that the writers need. Use it within one read transaction."""

    def __init__(self, store: Store, snapshot: Snapshot, options: ExportOptions) -> None:
        self.store = store
        self.snapshot = snapshot
        self.options = options
        self._key = (os.environ.get(KEY_VARIABLE) or store.tweets.pseudonym_key()).encode()
        # Where people gave every label, cues give nothing away, and are part of what they judged.
        self.keeps_cues = snapshot.recipe.get("keeps_cues", False) and not options.raw
        # An earlier version left phone and card numbers in the clean text that it froze.
        self._has_numbers_left = snapshot.recipe["tagging"]["scanner"] < _HIDES_NUMBERS_SINCE and not options.raw
        self._survey = _survey(store, snapshot)
        self.sizes = self._survey.sizes
        self.platforms = self._survey.platforms
        self.deleted = snapshot.tweets - self.sizes.total()

    def _rows(self, split: str, *columns: str) -> Iterator[list[Row]]:
        tweets = self._survey.tweets[self._survey.splits == SPLITS.index(split)]
        for ids in in_batches(tweets):
            yield self.store.members.fetch(self.snapshot, ids, *columns, order="digest")

    def batches(self, split: str) -> Iterator[list[Example]]:
        """The members of a split, each with the columns of `ExportOptions.types`."""
        text_column = "text" if self.options.raw or self.keeps_cues else "clean_text"
        metadata = list(_METADATA) if self.options.metadata else []
        for rows in self._rows(split, text_column, "label", "digest", "tweet_id", *AUTHOR, *metadata):
            texts = self._as_exported([row[0] for row in rows])
            yield [
                {
                    "text": text,
                    "label": label,
                    "tweet_id": tweet_id and str(tweet_id),
                    "author": self._pseudonym(author_key(platform, author, author_id, account)),
                    "key": key_of(digest),
                    **dict(zip(metadata, rest, strict=True)),
                }
                for text, (_, label, digest, tweet_id, platform, author, author_id, account, *rest) in zip(
                    texts, rows, strict=True
                )
            ]

    def _as_exported(self, texts: list[str]) -> list[str]:
        if self.keeps_cues:
            return texts_with_cues(texts)
        return list(map(without_personal_numbers, texts)) if self._has_numbers_left else texts

    def identified(self, split: str) -> Iterator[list[tuple[str, str, str]]]:
        """Platform, post id and label of the members whose id leads to the post. A rounded or local one does not."""
        rounding_sources = self._survey.rounding_sources
        for rows in self._rows(split, "platform", "post_id", "label", "tweet_id", "source"):
            yield [
                (row.platform, row.post_id, row.label)
                for row in rows
                if row.post_id
                and not is_local(row.post_id)
                and not (row.source in rounding_sources and _looks_rounded(row.tweet_id))
            ]

    def tagged(self, split: str) -> Iterator[tuple[str, int | None, list[Token]]]:
        """Each member's label, tweet id, and the tokens of the text that is exported."""
        for rows in self._rows(split, "label", "tweet_id", "tokens", "clean_text"):
            token_of = self._tokens_by_id(rows)
            for label, tweet_id, token_ids, clean_text in rows:
                tokens = [token_of[token_id] for token_id in json.loads(token_ids)]
                if self._has_numbers_left and personal_numbers(clean_text):
                    tokens = [token for token in tokens if not any(map(str.isdigit, token[0]))]
                if not self.options.raw:
                    tokens = _clean_tokens(tokens, self.keeps_cues)
                yield label, tweet_id, tokens

    def _tokens_by_id(self, members: list[Row]) -> dict[int, Token]:
        token_ids, _ = unpack_tokens([member.tokens for member in members])
        ids = np.unique(token_ids)
        analyses = load_analyses(self.store, ids)
        tokens = zip(analyses.forms, analyses.kinds, analyses.lemmas, analyses.parts, analyses.features, strict=True)
        return dict(zip(ids.tolist(), tokens, strict=True))

    def _pseudonym(self, author: int) -> str | None:
        """A stand-in for an author's key. It takes a secret to make, since anyone can hash a list of handles."""
        if not author:
            return None
        return "u" + hmac.digest(self._key, str(author).encode(), "sha256").hex()[:16]


def _clean_tokens(tokens: list[Token], keeps_cues: bool) -> list[Token]:
    """The tokens that clean text keeps."""
    kinds = _KINDS_WITH_CUES if keeps_cues else _CLEAN_KINDS
    kept = [token for token in tokens if token[1] in kinds]
    # Marks at the ends go, as they do in clean text: the colon of "RT @kot:" would tell a retweet.
    start = 0
    end = len(kept)
    while start < end and not kept[start][0].strip(",.!?…:"):
        start += 1
    while start < end and not kept[end - 1][0].strip(",:;-–—/"):
        end -= 1
    return kept[start:end]


def _looks_rounded(tweet_id: int | None) -> bool:
    return tweet_id is not None and is_rounded(tweet_id)
