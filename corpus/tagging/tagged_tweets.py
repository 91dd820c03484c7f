"""Tagging: tokens with lemma, part of speech and features, and the clean text, stored once per tweet."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpus.runtime.arrays import Ints, Mask
from corpus.runtime.process import release_freed_memory
from corpus.russian.taggers import CONTEXT_FREE
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.store.records import BATCH, PackedTweets
from corpus.tagging.tokenised import Tokenised, tokenise
from corpus.tagging.writer import TokenWriter
from corpus.workspace import Workspace


def untagged(store: Store, tagging: Tagging) -> Mask:
    """A mask of the stored tweets that have no tags of this kind yet."""
    mask = np.ones(store.tweets.last_id() + 1, bool)
    if tagger := _registered(store, tagging):
        for ids in store.tags.tagged_by(tagger):
            mask[ids] = False
    return mask


def tag(
    workspace: Workspace, tagging: Tagging, tweets: Ints, tokenised: list[Tokenised] | None = None
) -> tuple[int, int]:
    """Tags those of the tweets that are not tagged yet. Returns the tagger's id and how many there were.

    `tokenised` holds their spans, if a filter pass has just found them. It is emptied.
    """
    store = workspace.store
    with store.writing():
        release_freed_memory()
        is_missing = untagged(store, tagging)
        is_missing &= np.isin(np.arange(len(is_missing)), tweets, kind="table")
        missing = int(is_missing.sum())
        tagger = _registered(store, tagging) or _register(store, tagging)
        batches = _scan(workspace, tagging, is_missing) if tokenised is None else _among(tokenised, is_missing)
        is_bulk = missing > max(BATCH * 5, store.tags.count_tagged() / 10)
        with (
            workspace.track(f"Tagging ({tagging.tagger})", missing) as advance,
            store.tags.index.loading(is_bulk) as index,
        ):
            writer = TokenWriter(workspace, tagging, tagger, index, advance)
            write = writer.each_span_once if tagging.tagger in CONTEXT_FREE else writer.in_context
            if missing:
                write(batches)
    return tagger, missing


def _among(tokenised: list[Tokenised], wanted: Mask) -> Iterator[Tokenised]:
    while tokenised:
        batch = tokenised.pop(0)  # so that its memory is freed
        yield batch.take(np.flatnonzero(wanted[batch.ids]))


def _scan(workspace: Workspace, tagging: Tagging, wanted: Mask) -> Iterator[Tokenised]:
    batches = workspace.store.tweets.packed_batches(np.flatnonzero(wanted), ["text"])
    return workspace.workers.map(partial(_tokenise, tagging), (packed for _, packed in batches))


def _tokenise(tagging: Tagging, packed: PackedTweets) -> Tokenised:
    tweets = TweetBatch.unpacked(packed)
    return tokenise(tweets.ids, tweets.scanned(tagging.make_scanner()), np.arange(len(tweets)))


def _registered(store: Store, tagging: Tagging) -> int | None:
    """The id of the stored tagger with these settings, if there is one."""
    return next((tagger.id for tagger in store.tags.taggers() if Tagging.of(tagger.settings) == tagging), None)


def _register(store: Store, tagging: Tagging) -> int:
    """Stores a tagger and returns its id. Its first version has its plain name; later ones are context#2 and so on."""
    earlier = sum(tagger.name.partition("#")[0] == tagging.tagger for tagger in store.tags.taggers())
    name = f"{tagging.tagger}#{earlier + 1}" if earlier else tagging.tagger
    return store.tags.add_tagger(name, vars(tagging))
