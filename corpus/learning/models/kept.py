"""Models that are kept in the database by name."""

import json
from typing import Any

from corpus.errors import CorpusError, check_choice, check_name
from corpus.learning.models.model import Classifier
from corpus.learning.models.packing import PackedModel, unpack_model
from corpus.learning.models.predictor import Predictor, undamaged
from corpus.learning.models.released import open_released
from corpus.store import Store
from corpus.store.records import KeptModel


def find_model(store: Store, name: str | None) -> KeptModel:
    """The model of this name or, without a name, the only one."""
    kept = store.models.all()
    if not kept:
        raise CorpusError("no model is kept. Train one: corpus model train NAME SNAPSHOT")
    if name is None and len(kept) > 1:
        raise CorpusError(f"several models are kept. Name one with --model: {', '.join(kept)}")
    name = name or next(iter(kept))
    check_choice("model", name, kept)
    return kept[name]


def description_of(store: Store, name: str) -> dict[str, Any]:
    with undamaged(f"the model {name!r}"):
        return dict(json.loads(store.models.description(name)))


def check_new_model_name(store: Store, name: str) -> None:
    check_name("a model's", name)
    if name in store.models.all():
        raise CorpusError(f"a model named {name!r} is kept. Choose another name, or run: corpus model drop {name}")


def keep_model(
    store: Store, name: str, packed: PackedModel, experiment: int | None, training: bytes | None = None
) -> None:
    """Stores a model in the place of any other of that name. One from a file has `training`, and no experiment."""
    store.models.put(name, experiment, packed.description, packed.arrays, packed.encoder, training)


def read_packed(store: Store, name: str) -> PackedModel:
    return PackedModel(store.models.description(name), store.models.arrays(name), store.models.encoder(name))


def load_predictor(store: Store, name: str | None) -> Predictor:
    with store.reading():
        kept = find_model(store, name)
        packed = read_packed(store, kept.name)
        with undamaged(f"the model {kept.name!r}"):
            has_a_format = "format" in json.loads(packed.description)
            model: Classifier = unpack_model(packed) if has_a_format else open_released(store, packed)
    return Predictor(kept.name, model, kept.content_hash, store.say)
