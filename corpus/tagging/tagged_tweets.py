"""Tagging: tokens with lemma, part of speech and features, and the clean text, stored once per tweet."""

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
    mask = np.ones(store.tweets.last_id() + 1, bool)
    for ids in store.tags.tagged_by(tagger) if (tagger := _registered(store, tagging)) else ():
        mask[ids] = False
    return mask


def tag(workspace: Workspace, tagging: Tagging, tweets: Ints, spool: SpanSpool | None = None) -> tuple[int, int]:
    """Tag those that are not tagged yet. Returns the tagger's id and how many there were.

    `spool` holds their spans, if a filter pass has just scanned them.
    """
    store = workspace.store
    with store.writing():
        is_missing = untagged(store, tagging)
        is_missing &= np.isin(np.arange(len(is_missing)), tweets, kind="table")
        missing = np.flatnonzero(is_missing)
        tagger = _registered(store, tagging) or _register(store, tagging)
        rows = (store.tweets.packed(ids, ("id", "text")) for ids in in_batches(missing))
        packed = spool or workspace.workers.map(partial(_tokenise, tagging), rows)
        is_wanted = is_missing.tobytes()  # quicker to index
        wanted = ([one for one in unpack_tokenised(batch) if is_wanted[one.tweet]] for batch in packed)
        known = store.tags.analysis_ids(tagger) if len(missing) else {}
        analyse = each_span_once if tagging.tagger in CONTEXT_FREE else in_context
        is_bulk = len(missing) > max(BATCH * 5, store.tags.count_tagged() / 10)
        with (
            workspace.track(f"Tagging ({tagging.tagger})", len(missing)) as advance,
            store.tags.index.loading(is_bulk) as note,
        ):
            for batch, analysed, as_tokens in analyse(workspace.workers, tagging.make_tagger, filter(None, wanted)):
                with store.transaction():  # an analysis without its tweet would outlive `forget`
                    tokens = as_tokens(_stored_ids(store, tagger, known, analysed))
                    owners = _store_tokens(store, tagger, batch, tokens)
                note(tokens, owners)
                advance(len(batch))
    return tagger, len(missing)


def _registered(store: Store, tagging: Tagging) -> int | None:
    return next((one.id for one in store.tags.taggers() if Tagging.of(one.settings) == tagging), None)


def _register(store: Store, tagging: Tagging) -> int:
    """The first version of a tagger has its plain name; later ones are context#2 and so on."""
    earlier = sum(one.name.partition("#")[0] == tagging.tagger for one in store.tags.taggers())
    return store.tags.add_tagger(f"{tagging.tagger}#{earlier + 1}" if earlier else tagging.tagger, vars(tagging))


def _tokenise(tagging: Tagging, tweets: bytes) -> bytes:
    return tokenise(tagging.make_scanner(), unpacked(tweets))


def _stored_ids(store: Store, tagger: int, known: dict[int, int], analysed: Analysed) -> Ints:
    """The id of each token's analysis, which is stored if it is new."""
    digests = analysed.digests
    lines = analysed.lines.split(b"\n")
    fresh = [place for place, analysis in enumerate(digests) if analysis not in known]
    rows = [_analysis_row(digests[place], lines[place].decode()) for place in fresh]
    known.update(zip(map(digests.__getitem__, fresh), store.tags.add_analyses(tagger, rows), strict=True))
    return np.fromiter(map(known.__getitem__, digests), np.int32)[analysed.tokens]


def _store_tokens(store: Store, tagger: int, batch: list[Tokenised], tokens: Ints) -> Ints:
    """Returns each token's tweet."""
    columns = by_column(" ".join(Tokenised.__struct_fields__), list(map(astuple, batch)))
    ids = tokens.tolist()
    lengths = [spans.count(b"\n") for spans in columns.pop("spans")]
    columns["tokens"] = [
        json.encode(ids[start:end]).decode() for start, end in pairwise(accumulate(lengths, initial=0))
    ]
    store.tags.add_tweets(tagger, columns | {"length": lengths})
    return np.repeat(columns["tweet"], lengths)


def _analysis_row(analysis_digest: int, line: str) -> tuple[Any, ...]:
    form, kind, lemma, part, features = line.split("\t")
    folded = (None if (plain := fold(word)) == word else plain for word in (form, lemma))
    return analysis_digest, form, kind, lemma, part, features, *folded
