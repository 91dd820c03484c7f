"""A snapshot's members as a stream of examples, in an order that no database or ingestion can change."""

import hmac
import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.identity.export_keys import key_of
from corpus.identity.posts import AUTHOR, COUNTS, author_key, is_rounded
from corpus.readers.scopes import is_local
from corpus.russian.tokens import Token
from corpus.scheme import SPLITS
from corpus.store import Store
from corpus.store.records import Row, Snapshot, in_batches
from corpus.terms.token_table import load_analyses, unpack_tokens
from corpus.text.personal import personal_numbers, without_personal_numbers
from corpus.text.scanner import scanner_for
from corpus.text.spans import WORD_KINDS

KEY_VARIABLE = "CORPUS_PSEUDONYM_KEY"
_METADATA = {"created_at": "string", "lang": "string", **dict.fromkeys(COUNTS, "int64")}
_HIDES_NUMBERS_SINCE = 3  # the scanner's version

Example = dict[str, Any]


@dataclass(frozen=True)
class ExportOptions:
    raw: bool = False
    metadata: bool = False

    @property
    def types(self) -> dict[str, str]:
        """Ids are strings, since JavaScript and spreadsheets round them."""
        return dict.fromkeys(("text", "label", "tweet_id", "author", "key"), "string") | (
            _METADATA if self.metadata else {}
        )


class Examples:
    """Use it within one read transaction."""

    def __init__(self, store: Store, snapshot: Snapshot, contents: ExportOptions) -> None:
        self.store = store
        self.snapshot = snapshot
        self.contents = contents
        self._key = (os.environ.get(KEY_VARIABLE) or store.tweets.pseudonym_key()).encode()
        # Where people gave every label, cues give nothing away, and are part of what was judged.
        self.keeps_cues = snapshot.recipe.get("keeps_cues", False) and not contents.raw
        # An earlier version left phone and card numbers in the clean text that it froze.
        self._has_numbers_left = snapshot.recipe["tagging"]["scanner"] < _HIDES_NUMBERS_SINCE and not contents.raw
        self.sizes = Counter[str]()
        self.platforms = set[str]()
        parts = [np.zeros((0, 3), np.int64)]
        long_ids = Counter[tuple[int, bool]]()
        for rows in store.members.batches(snapshot, "digest", "split", "label", "platform", "source", "tweet_id"):
            parts.append(np.array([(one.tweet, one.digest, SPLITS.index(one.split)) for one in rows]))
            self.sizes.update(one.label for one in rows)
            self.platforms.update(one.platform for one in rows)
            long_ids.update((one.source, _looks_rounded(one.tweet_id)) for one in rows if one.tweet_id)
        self._rounding_sources = {
            source for source, _ in long_ids if long_ids[source, True] > max(long_ids[source, False], 1)
        }
        members = np.concatenate(parts)
        self._tweets, _, self._splits = members[np.argsort(members[:, 1])].T
        self.deleted = snapshot.tweets - len(members)

    def _rows(self, split: str, *columns: str) -> Iterator[list[Row]]:
        for ids in in_batches(self._tweets[self._splits == SPLITS.index(split)]):
            yield self.store.members.fetch(self.snapshot, ids, *columns, order="digest")

    def batches(self, split: str) -> Iterator[list[Example]]:
        text = "text" if self.contents.raw or self.keeps_cues else "clean_text"
        metadata = list(_METADATA) if self.contents.metadata else []
        for rows in self._rows(split, text, "label", "digest", "tweet_id", *AUTHOR, *metadata):
            yield [
                {
                    "text": self._as_exported(shown),
                    "label": label,
                    "tweet_id": tweet_id and str(tweet_id),
                    "author": self._pseudonym(author_key(platform, author, author_id, account)),
                    "key": key_of(digest),
                    **dict(zip(metadata, rest, strict=True)),
                }
                for shown, label, digest, tweet_id, platform, author, author_id, account, *rest in rows
            ]

    def _as_exported(self, text: str) -> str:
        if self.keeps_cues:
            return scanner_for().with_cues(text)
        return without_personal_numbers(text) if self._has_numbers_left else text

    def identified(self, split: str) -> Iterator[list[Row]]:
        """Platform, post id and label of those whose id leads to the post. A rounded or local one does not."""
        for rows in self._rows(split, "platform", "post_id", "label", "tweet_id", "source"):
            yield [
                (one.platform, one.post_id, one.label)
                for one in rows
                if one.post_id
                and not is_local(one.post_id)
                and not (one.source in self._rounding_sources and _looks_rounded(one.tweet_id))
            ]

    def tagged(self, split: str) -> Iterator[tuple[str, int | None, list[Token]]]:
        """Label, tweet id and the tokens of the text that is exported."""
        for rows in self._rows(split, "label", "tweet_id", "tokens", "clean_text"):
            ids = np.unique(unpack_tokens([member.tokens for member in rows])[0])
            found = load_analyses(self.store, ids)
            columns = (found.forms, found.kinds, found.lemmas, found.parts, found.features)
            tokens = dict(zip(ids.tolist(), zip(*columns, strict=True), strict=True))
            for label, tweet_id, listed, clean_text in rows:
                every = [tokens[token] for token in json.loads(listed)]
                if self._has_numbers_left and personal_numbers(clean_text):
                    every = [token for token in every if not any(map(str.isdigit, token[0]))]
                yield label, tweet_id, every if self.contents.raw else _without_sources(every, self.keeps_cues)

    def _pseudonym(self, identity: int) -> str | None:
        """Keyed, since anyone can hash a list of handles."""
        return "u" + hmac.digest(self._key, str(identity).encode(), "sha256").hex()[:16] if identity else None


def _without_sources(tokens: list[Token], keeps_cues: bool) -> list[Token]:
    """Those of the clean text. Marks at the ends go as they do there: the colon of "RT @kot:" would tell a retweet."""
    kinds = WORD_KINDS | ({"punctuation", "cue", "bracket"} if keeps_cues else {"punctuation"})
    kept = [token for token in tokens if token[1] in kinds]
    start = 0
    end = len(kept)
    while start < end and not kept[start][0].strip(",.!?…:"):
        start += 1
    while start < end and not kept[end - 1][0].strip(",:;-–—/"):
        end -= 1
    return kept[start:end]


def _looks_rounded(tweet_id: int | None) -> bool:
    """Some true ids look so too, so it takes most of a source to tell."""
    return tweet_id is not None and is_rounded(tweet_id)
