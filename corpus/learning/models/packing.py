"""A model's stored form: JSON and plain arrays, in which nothing can run and no word can be read."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from corpus.classes import as_settings, checked_classes, classes_in
from corpus.learning.encoder import Encoder
from corpus.learning.familiarity import UsualWords
from corpus.learning.linear import Linear
from corpus.learning.methods.blocks import Block, MeasureBlock, TermBlock
from corpus.learning.methods.texts import HashedVectors
from corpus.learning.models.features import MEASURES
from corpus.learning.models.model import Model
from corpus.learning.models.word_table import WordTable
from corpus.runtime.digests import to_json
from corpus.russian.tagging import Tagging
from corpus.terms.lexicons import Lexicon

# Each later format adds parts that an earlier version would pass over, and so answer wrongly.
FORMATS = ("senticorpus model 1", "senticorpus model 2", "senticorpus model 3")
_PLAIN_FIELDS = ("reads_cues", "cues", "temperature")

Arrays = dict[str, Any]


@dataclass(frozen=True)
class PackedModel:
    description: str  # JSON
    arrays: bytes
    encoder: bytes = b""


def pack(model: Model, account: dict[str, list[str]], configuration: dict[str, Any]) -> PackedModel:
    """`account` and `configuration` say how it was made, and travel with it."""
    description: dict[str, Any] = {"tagging": vars(model.tagging), "account": account, "configuration": configuration}
    description |= as_settings(model.classes) | {name: getattr(model, name) for name in _PLAIN_FIELDS}
    description["format"] = FORMATS[-1]
    arrays: Arrays = {"keys": model.keys} | (vars(model.usual) if model.usual else {})
    if model.words:
        weights = model.linear.weights
        arrays |= {"cues": weights["cues"]} if "cues" in weights else {}
        arrays |= vars(model.words)
        arrays["ngrams"] = weights["ngrams"]
        arrays["dense"] = np.vstack([weights["measures"], weights["vectors"], model.linear.bias]).astype(np.float32)
    else:
        description["blocks"] = []
        arrays["bias"] = model.linear.bias
        for number, (block, block_weights) in enumerate(model.linear.weights.items()):
            fields = _fields_of(block) | {"weights": block_weights}
            own_arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
            description["blocks"].append({name: fields[name] for name in fields.keys() - own_arrays.keys()})
            arrays |= {f"{number}.{name}": array for name, array in own_arrays.items()}
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return PackedModel(to_json(description), file.getvalue(), model.encoder.packed() if model.encoder else b"")


def unpack_model(packed: PackedModel) -> Model:
    description = json.loads(packed.description)
    arrays: Arrays = dict(np.load(io.BytesIO(packed.arrays), allow_pickle=False))
    classes = checked_classes(classes_in(description))
    common: dict[str, Any] = {name: description[name] for name in _PLAIN_FIELDS if name in description}
    common |= {"tagging": Tagging.of(description["tagging"]), "keys": arrays.pop("keys"), "classes": classes}
    if "usual_words" in arrays:
        common["usual"] = UsualWords(arrays.pop("usual_words"), arrays.pop("profiles"))
    if "blocks" in description:
        return Model(linear=_linear_over_blocks(description["blocks"], arrays), **common)
    dense = arrays.pop("dense")
    weights: Arrays = {block: arrays.pop(block) for block in ("ngrams", "cues") if block in arrays}
    weights |= {"measures": dense[: len(MEASURES)], "vectors": dense[len(MEASURES) : -1]}
    encoder = Encoder.unpacked(packed.encoder, classes) if packed.encoder else None
    return Model(linear=Linear(weights, dense[-1]), words=WordTable(**arrays), encoder=encoder, **common)


def _fields_of(block: Block) -> dict[str, Any]:
    fields = dict(vars(block))
    source = fields.pop("source", None)
    if isinstance(source, Lexicon):
        return fields | {"lexicon": [source.name, source.weights]}
    return fields | vars(source) if source else fields


def _linear_over_blocks(described: list[dict[str, Any]], arrays: Arrays) -> Linear:
    weights = {}
    for number, plain in enumerate(described):
        prefix = f"{number}."
        fields = plain | {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
        block_weights = fields.pop("weights")
        weights[_block_of(fields)] = block_weights
    return Linear(weights, arrays["bias"])


def _block_of(fields: dict[str, Any]) -> Block:
    if "terms" in fields:
        return TermBlock(**fields)
    source: Lexicon | HashedVectors | None = None
    if "lexicon" in fields:
        source = Lexicon(*fields.pop("lexicon"))
    elif "matrix" in fields:
        source = HashedVectors(fields.pop("words"), fields.pop("matrix"), fields.pop("unit"))
    return MeasureBlock(source=source, **fields)
