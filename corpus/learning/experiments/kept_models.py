"""Models kept in the database, as JSON and plain arrays. Nothing in them can run."""

import io
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from corpus.errors import CorpusError
from corpus.learning.experiments.features import TERM_KINDS, Features
from corpus.learning.experiments.models import Block, Linear, Model
from corpus.runtime.arrays import Ints, Numbers
from corpus.runtime.digests import to_json
from corpus.russian.tagging import Tagging
from corpus.russian.tokens import tag_text
from corpus.store import Store
from corpus.terms.documents import Document, document_of
from corpus.terms.lexicons import Lexicon
from corpus.terms.vectors import load_vectors


def documents_of(tagging: Tagging, texts: Iterable[str]) -> list[Document]:
    """Cleaned and tagged as a snapshot's members are."""
    scanner = tagging.make_scanner()
    tagger = tagging.make_tagger()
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
        "terms": {kind: features.terms(kind).names(columns) for kind, columns in used.items()},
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


def judge_of(store: Store, description: dict[str, Any], packed: bytes) -> Callable[[list[str]], tuple[Ints, Numbers]]:
    """From texts to their classes and margins."""
    model = _unpack(description, packed)
    tagging = Tagging.of(description["tagging"])
    vectors = description["vectors"] and load_vectors(store, description["vectors"][0])
    if vectors and vectors.content_hash != description["vectors"][1]:
        raise CorpusError(f"the vectors {vectors.name!r} have changed since the model was trained. Train it again.")

    def judge(texts: list[str]) -> tuple[Ints, Numbers]:
        return model.predict(
            Features(documents_of(tagging, texts), vectors, description["terms"]), np.arange(len(texts))
        )

    return judge
