"""Models kept in the database, as JSON and plain arrays. Nothing in them can run."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from corpus.classes import CLASSES
from corpus.digests import to_json
from corpus.errors import CorpusError, check_choice
from corpus.experiments.features import TERM_KINDS, Features
from corpus.experiments.models import Block, Linear, Model
from corpus.experiments.vectors import load_vectors
from corpus.morphology.tokens import tag_text
from corpus.pipeline.batches import storable
from corpus.pipeline.tag import Tagging
from corpus.readers.values import parse_text
from corpus.store import Store
from corpus.store.records import BATCH
from corpus.terms.documents import Document, document_of
from corpus.terms.lexicons import Lexicon
from corpus.terms.weights import Numbers


def documents_of(tagging: Tagging, texts: Iterable[str]) -> list[Document]:
    """Cleaned and tagged as a snapshot's members are."""
    scanner, tagger = tagging.make_scanner(), tagging.make_tagger()
    return [document_of(scanner.clean(text), tag_text(text, scanner, tagger)) for text in texts]


def keep_model(store: Store, name: str, experiment: int, model: Model, features: Features, tagging: Tagging) -> None:
    linears = [*model.voters, *([model.classifier] if model.classifier else [])]
    blocks = [block for linear in linears for block in linear.blocks]
    # Only terms of the training rows are kept, though `features` has counted the test rows too.
    used = {
        kind: np.unique(
            np.concatenate([block.columns for block in blocks if block.kind == kind and block.columns is not None])
        )
        for kind in {block.kind for block in blocks} & TERM_KINDS.keys()
    }
    arrays: list[Numbers] = []

    def put(array: Numbers | None) -> int | None:
        if array is not None:
            arrays.append(array)
        return None if array is None else len(arrays) - 1

    def describe(block: Block) -> dict[str, Any]:
        columns = None if block.columns is None else np.searchsorted(used[block.kind], block.columns)
        lexicon = block.lexicon and [block.lexicon.name, block.lexicon.weights]
        return vars(block) | {
            "scale": put(block.scale),
            "centre": put(block.centre),
            "columns": put(columns),
            "lexicon": lexicon,
        }

    uses_vectors = any(block.kind.endswith("vectors") for block in blocks)
    description = {
        "classes": model.classes,
        "threshold": model.threshold if np.isfinite(model.threshold) else None,
        "voters": len(model.voters),
        "linears": [[list(map(describe, one.blocks)), put(one.weights), put(one.bias)] for one in linears],
        "terms": {kind: features.terms(kind)[1][columns].tolist() for kind, columns in used.items()},
        "tagging": vars(tagging),
        "vectors": [features.vectors.name, features.vectors.content_hash] if uses_vectors else None,
    }
    packed = io.BytesIO()
    np.savez_compressed(packed, *arrays)
    store.results.keep_model(name, experiment, to_json(description), packed.getvalue())


def _unpack(description: dict[str, Any], packed: bytes) -> Model:
    archive = np.load(io.BytesIO(packed), allow_pickle=False)

    def get(place: int | None) -> Any:
        return None if place is None else archive[f"arr_{place}"]

    def block(fields: dict[str, Any]) -> Block:
        arrays: dict[str, Any] = {name: get(fields[name]) for name in ("scale", "centre", "columns")}
        return replace(Block(**fields | arrays), lexicon=fields["lexicon"] and Lexicon(*fields["lexicon"]))

    linears = [
        Linear(list(map(block, blocks)), get(weights), get(bias)) for blocks, weights, bias in description["linears"]
    ]
    voters = description["voters"]
    model = Model(description["classes"], next(iter(linears[voters:]), None), linears[:voters])
    return model if description["threshold"] is None else replace(model, threshold=description["threshold"])


def predict(store: Store, name: str | None, texts: Iterable[str]) -> Iterator[tuple[str, str, float]]:
    """Text, label and margin."""
    names = list(store.results.models())
    if not names:
        raise CorpusError("no model is kept. Keep one: corpus experiment run --train SNAPSHOT --keep NAME")
    if name is None and len(names) > 1:
        raise CorpusError(f"several models are kept. Name one with --model: {', '.join(names)}")
    name = name or names[0]
    check_choice("model", name, names)
    stored, packed = store.results.model_description(name), store.results.model_arrays(name)
    remaining = iter(texts)
    try:
        description = json.loads(stored)
        model, vectors = (
            _unpack(description, packed),
            description["vectors"] and load_vectors(store, description["vectors"][0]),
        )
        if vectors and vectors.content_hash != description["vectors"][1]:
            raise CorpusError(f"the vectors {vectors.name!r} have changed since the model was trained. Train it again.")
        tagging = Tagging.of(description["tagging"])
        while batch := [storable(text) for text in islice(remaining, BATCH)]:
            features = Features(documents_of(tagging, map(parse_text, batch)), vectors, description["terms"])
            labels, margins = model.predict(features, np.arange(len(batch)))
            yield from zip(batch, [CLASSES[label] for label in labels], margins.tolist(), strict=True)
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile):
        raise CorpusError(f"the model {name!r} is damaged, or holds something other than plain numbers.") from None
