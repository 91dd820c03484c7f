"""A model's file: a zip of JSON and plain arrays, in which nothing can run and no text can be read."""

import json
import math
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.families import load_family_keys
from corpus.identity.training_records import TrainingRecord
from corpus.learning.models.kept import (
    check_new_model_name,
    description_of,
    find_model,
    keep_model,
    load_predictor,
    read_packed,
)
from corpus.learning.models.packing import FORMATS, PackedModel, unpack_model
from corpus.learning.models.predictor import Predictor, undamaged
from corpus.options import FilePath
from corpus.runtime.arrays import PACKED
from corpus.runtime.digests import to_json
from corpus.selection import digests_of
from corpus.store import Store
from corpus.store.records import KeptModel, model_hash
from corpus.workspace import Workspace

_DESCRIPTION = "model.json"
_ARRAYS = "arrays.npz"
_ENCODER = "encoder.zip"
_TRAINING = "training.npz"
_LARGEST = {_DESCRIPTION: 2**26, _ARRAYS: 2**30, _ENCODER: 2**33, _TRAINING: 2**30}


def save_file(workspace: Workspace, name: str, path: FilePath) -> None:
    store = workspace.store
    with store.reading():
        kept = find_model(store, name)
        if "format" not in description_of(store, name):
            raise CorpusError(
                f"an earlier version kept {name} with its tweets' words in it. Run its experiment again with --keep."
            )
        packed = read_packed(store, name)
        contents = {
            _DESCRIPTION: packed.description.encode(),
            _ARRAYS: packed.arrays,
            _ENCODER: packed.encoder,
            _TRAINING: store.models.training(name) or _training_of(workspace, kept).packed(),
        }
    try:
        with zipfile.ZipFile(path, "x") as archive:
            for part, content in contents.items():
                archive.writestr(part, content)
    except FileExistsError:
        raise CorpusError(f"{path} exists. Name another file.") from None


def _training_of(workspace: Workspace, kept: KeptModel) -> TrainingRecord:
    store = workspace.store
    tweets = np.frombuffer(store.results.training_set(kept.experiment), PACKED)
    extra_cues = tuple(description_of(store, kept.name)["tagging"]["extra_cues"])
    return TrainingRecord.of(load_family_keys(workspace, tweets, extra_cues), digests_of(store, tweets))


def load_file(store: Store, path: FilePath, name: str) -> None:
    """Keeps a file's model under this name, if it is whole and gives an answer."""
    check_new_model_name(store, name)
    packed, training, _ = _opened(path)
    with store.transaction():
        check_new_model_name(store, name)
        keep_model(store, name, packed, None, training)


def load_model(path: FilePath) -> Predictor:
    """Open a file of `corpus model save`, with no database. Its `predict` takes texts."""
    return _opened(path)[2]


def _opened(path: FilePath) -> tuple[PackedModel, bytes, Predictor]:
    """A file's parts, and its model if that gives an answer."""
    if not Path(path).is_file():
        raise CorpusError(f"there is no file {path}.")
    with undamaged(f"{path} is no file of corpus model save. It"), zipfile.ZipFile(path) as archive:
        packed, training = _read_parts(path, archive)
        content_hash = model_hash(packed.description, packed.arrays, packed.encoder)
        predictor = Predictor(Path(path).stem, unpack_model(packed), content_hash)
        predictor(["проверка"])
    return packed, training, predictor


def kept_or_saved(store: Store, name: FilePath | None) -> Predictor:
    """The kept model of this name or, if there is none, the one in this file."""
    if (
        name is not None
        and str(name) not in store.models.all()
        and (Path(name).is_file() or Path(name).suffix == ".zip")
    ):
        return replace(load_model(name), say=store.say)
    return load_predictor(store, None if name is None else str(name))


def _read_parts(path: FilePath, archive: zipfile.ZipFile) -> tuple[PackedModel, bytes]:
    """The model, and the record of what it trained on."""
    if any(part.file_size > _LARGEST.get(part.filename, math.inf) for part in archive.infolist()):
        raise CorpusError(f"{path} is over the limits of 1 GB of arrays and 8 GB of an encoder.")
    description = json.loads(archive.read(_DESCRIPTION))
    if description["format"] not in FORMATS:
        raise CorpusError(f"{path} was saved by a later version of senticorpus.")
    description["account"] = {part: list(map(str, lines)) for part, lines in description["account"].items()}
    arrays = archive.read(_ARRAYS)
    # A file of senticorpus_2 has no such part, but its arrays hold the keys of its training texts.
    training = archive.read(_TRAINING) if _TRAINING in archive.namelist() else arrays
    _check_arrays(path, arrays)
    _check_arrays(path, training)
    packed = PackedModel(to_json(description), arrays, archive.read(_ENCODER))
    return packed, TrainingRecord.unpacked(training).packed()


def _check_arrays(path: FilePath, packed: bytes) -> None:
    """Refuses arrays that are too large or hold no numbers. NumPy sets aside whatever memory a header asks for."""
    with zipfile.ZipFile(BytesIO(packed)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _LARGEST[_ARRAYS]:
            raise CorpusError(f"{path} is over the limit of 1 GB of arrays.")
        for part in archive.infolist():
            with archive.open(part) as file:
                np.lib.format.read_magic(file)
                shape, _, kind = np.lib.format.read_array_header_1_0(file)
            if math.prod(shape) * kind.itemsize > part.file_size:
                raise ValueError("an array is smaller than its header says")
    if not all(np.isfinite(array).all() for array in np.load(BytesIO(packed), allow_pickle=False).values()):
        raise ValueError("a weight is not a number")
