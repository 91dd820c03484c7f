"""Tagging: tokens with lemma, part of speech and features, and the clean text, stored once per tweet."""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from msgspec import json
from msgspec.structs import astuple

from corpus.runtime.arrays import Ints, Mask
from corpus.russian.taggers import CONTEXT_FREE
from corpus.russian.tagging import Tagging
from corpus.store import Store
from corpus.store.records import BATCH, by_column, in_batches, unpacked
from corpus.tagging.analysing import Analysed, each_span_once, in_context
from corpus.tagging.tokenised import SpanSpool, Tokenised, tokenise, unpack_tokenised
from corpus.text.folding import fold
from corpus.workspace import Workspace


def untagged(store: Store, tagging: Tagging) -> Mask:
    """A mask of the stored tweets that have no tags of this kind yet."""
    mask = np.ones(store.tweets.last_id() + 1, bool)
    if tagger := _registered(store, tagging):
        for ids in store.tags.tagged_by(tagger):
            mask[ids] = False
    return mask


def tag(workspace: Workspace, tagging: Tagging, tweets: Ints, spool: SpanSpool | None = None) -> tuple[int, int]:
    """Tags those of the tweets that are not tagged yet. Returns the tagger's id and how many there were.

    `spool` holds their spans, if a filter pass has just scanned them.
    """
    store = workspace.store
    with store.writing():
        is_missing = untagged(store, tagging)
        is_missing &= np.isin(np.arange(len(is_missing)), tweets, kind="table")
        missing = int(is_missing.sum())
        tagger = _registered(store, tagging) or _register(store, tagging)
        batches = _tokenised(workspace, tagging, is_missing, spool)
        known = store.tags.analysis_ids(tagger) if missing else {}
        analyse = each_span_once if tagging.tagger in CONTEXT_FREE else in_context
        is_bulk = missing > max(BATCH * 5, store.tags.count_tagged() / 10)
        with (
            workspace.track(f"Tagging ({tagging.tagger})", missing) as advance,
            store.tags.index.loading(is_bulk) as add_to_index,
        ):
            for batch in analyse(workspace.workers, tagging.make_tagger, batches):
                with store.transaction():  # an analysis without its tweet would outlive `forget`
                    tokens = batch.to_token_ids(_store_analyses(store, tagger, known, batch.analysed))
                    owners = _store_tokens(store, tagger, batch.tweets, tokens)
                add_to_index(tokens, owners)
                advance(len(batch.tweets))
    return tagger, missing


def _tokenised(
    workspace: Workspace, tagging: Tagging, wanted: Mask, spool: SpanSpool | None
) -> Iterator[list[Tokenised]]:
    """The wanted tweets in batches: from the spool, which holds others too, or else scanned now."""
    rows = (workspace.store.tweets.packed(ids, ("id", "text")) for ids in in_batches(np.flatnonzero(wanted)))
    packed_batches = spool or workspace.workers.map(partial(_tokenise, tagging), rows)
    is_wanted = wanted.tobytes()  # quicker to index
    for packed in packed_batches:
        if batch := [tokenised for tokenised in unpack_tokenised(packed) if is_wanted[tokenised.tweet]]:
            yield batch


def _registered(store: Store, tagging: Tagging) -> int | None:
    """The id of the stored tagger with these settings, if there is one."""
    return next((tagger.id for tagger in store.tags.taggers() if Tagging.of(tagger.settings) == tagging), None)


def _register(store: Store, tagging: Tagging) -> int:
    """Stores a tagger and returns its id. Its first version has its plain name; later ones are context#2 and so on."""
    earlier = sum(tagger.name.partition("#")[0] == tagging.tagger for tagger in store.tags.taggers())
    name = f"{tagging.tagger}#{earlier + 1}" if earlier else tagging.tagger
    return store.tags.add_tagger(name, vars(tagging))


def _tokenise(tagging: Tagging, tweets: bytes) -> bytes:
    return tokenise(tagging.make_scanner(), unpacked(tweets))


def _store_analyses(store: Store, tagger: int, known: dict[int, int], analysed: Analysed) -> Ints:
    """Stores the new analyses, and adds their ids to `known`, by digest. Returns the id of each token's analysis."""
    digests = analysed.digests
    lines = analysed.lines.split(b"\n")
    new = [index for index, digest in enumerate(digests) if digest not in known]
    rows = [_analysis_row(digests[index], lines[index].decode()) for index in new]
    new_ids = store.tags.add_analyses(tagger, rows)
    known.update(zip(map(digests.__getitem__, new), new_ids, strict=True))
    return np.fromiter(map(known.__getitem__, digests), np.int32)[analysed.tokens]


def _store_tokens(store: Store, tagger: int, batch: list[Tokenised], tokens: Ints) -> Ints:
    """Stores the tweets' tokens and clean texts. Returns each token's tweet."""
    columns = by_column(" ".join(Tokenised.__struct_fields__), list(map(astuple, batch)))
    ids = tokens.tolist()
    lengths = [spans.count(b"\n") for spans in columns.pop("spans")]
    bounds = pairwise(accumulate(lengths, initial=0))
    columns["tokens"] = [json.encode(ids[start:end]).decode() for start, end in bounds]
    store.tags.add_tweets(tagger, columns | {"length": lengths})
    return np.repeat(columns["tweet"], lengths)


def _analysis_row(digest: int, line: str) -> tuple[Any, ...]:
    """An analysis as it is stored. A folded form or lemma is left out where folding changes nothing."""
    form, kind, lemma, part, features = line.split("\t")
    folded_form = fold(form)
    folded_lemma = fold(lemma)
    return (
        digest,
        form,
        kind,
        lemma,
        part,
        features,
        None if folded_form == form else folded_form,
        None if folded_lemma == lemma else folded_lemma,
    )
