"""A model's file: a zip of JSON and plain arrays, in which nothing can run and no text can be read."""

import json
import math
import zipfile
from io import BytesIO
from pathlib import Path

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.families import load_family_keys
from corpus.identity.training_records import TrainingRecord
from corpus.learning.models.kept import check_may_replace, description_of, predictor_of, undamaged
from corpus.learning.models.trained import FORMAT
from corpus.options import FilePath
from corpus.runtime.arrays import PACKED
from corpus.runtime.digests import to_json
from corpus.selection import digests_of
from corpus.store import Store
from corpus.workspace import Workspace

_DESCRIPTION = "model.json"
_ARRAYS = "arrays.npz"
_ENCODER = "encoder.zip"
_TRAINING = "training.npz"
_LARGEST = {_DESCRIPTION: 2**26, _ARRAYS: 2**30, _ENCODER: 2**33, _TRAINING: 2**30}


def save_file(workspace: Workspace, name: str, path: FilePath) -> None:
    store = workspace.store
    with store.reading():
        if (description := description_of(store, name)).get("format") != FORMAT:
            raise CorpusError(f"{name} was kept by an experiment, and holds its tweets' words. Use: corpus model train")
        contents = {
            _DESCRIPTION: json.dumps(description).encode(),
            _ARRAYS: store.results.model_arrays(name),
            _ENCODER: store.results.model_weights(name),
            _TRAINING: store.results.model_training(name) or _training_of(workspace, name).packed(),
        }
    try:
        with zipfile.ZipFile(path, "x") as archive:
            for part, content in contents.items():
                archive.writestr(part, content)
    except FileExistsError:
        raise CorpusError(f"{path} exists. Name another file.") from None


def _training_of(workspace: Workspace, name: str) -> TrainingRecord:
    store = workspace.store
    [(_, packed)] = store.results.training_sets(store.results.models()[name])
    tweets = np.frombuffer(packed, PACKED)
    extra_cues = tuple(description_of(store, name)["tagging"]["extra_cues"])
    return TrainingRecord.of(load_family_keys(workspace, tweets, extra_cues), digests_of(store, tweets))


def load_file(store: Store, path: FilePath, name: str | None) -> str:
    name = name or Path(path).stem
    if name in store.results.models():
        raise CorpusError(f"a model named {name!r} is kept. Give another --name, or run: corpus model drop {name}")
    check_may_replace(store, name)
    with undamaged(f"{path} is no file of corpus model save. It"), zipfile.ZipFile(path) as archive:
        if any(
            part.file_size > _LARGEST.get(part.filename, 0) for part in archive.infolist() if part.filename in _LARGEST
        ):
            raise CorpusError(f"{path} is over the limits of 1 GB of arrays and 8 GB of an encoder.")
        description = json.loads(archive.read(_DESCRIPTION))
        if description["format"] != FORMAT:
            raise CorpusError(f"{path} was saved by a later version of senticorpus.")
        arrays = archive.read(_ARRAYS)
        weights = archive.read(_ENCODER)
        # A file of senticorpus_2 has no such part, but its arrays hold the keys of its training texts.
        training = archive.read(_TRAINING) if _TRAINING in archive.namelist() else arrays
        for packed in (arrays, training):
            _check_arrays(path, packed)
        training = TrainingRecord.unpacked(training).packed()
        predictor_of(store, name, description, arrays, weights)(["проверка"])
        description["account"] = {part: list(map(str, lines)) for part, lines in description["account"].items()}
    with store.transaction():
        experiment = store.results.add_experiment("loaded", {"methods": [name], "plan": {}, "snapshots": {}}, b"")
        store.results.keep_model(name, experiment, to_json(description), arrays, weights, training)
    return name


def _check_arrays(path: FilePath, packed: bytes) -> None:
    """NumPy sets aside the memory that an array's header asks for before it reads the array."""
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
