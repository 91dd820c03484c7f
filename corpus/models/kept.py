"""Models by name: those of `model train`, and those that an experiment kept. Also their files."""

import json
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from corpus.classes import CLASSES
from corpus.errors import CorpusError, check_choice, check_name
from corpus.experiments.scores import verdicts
from corpus.models.trained import FORMAT, Trained
from corpus.options import FilePath
from corpus.pipeline.tag import Tagging
from corpus.store import Store
from corpus.terms.token_table import Ints
from corpus.terms.weights import Numbers

_PARTS = {"model.json": 2**26, "arrays.npz": 2**30, "encoder.zip": 2**33}  # of a file, with their largest sizes

Verdict = tuple[str | None, float | None]


@dataclass(frozen=True)
class Predictor:
    name: str
    experiment: int
    tagging: Tagging
    keys: Ints  # of its training texts, where it knows them
    _judge: Callable[[list[str], list[str]], tuple[Ints, Numbers]]  # given texts, and the same cleaned

    def __call__(self, texts: Sequence[str | None]) -> list[Verdict]:
        """Label and margin. A text without a word gets neither: its emoticons are not looked at."""
        scanner = self.tagging.make_scanner()
        clean = [scanner.clean(text) if text else "" for text in texts]
        places = [place for place, text in enumerate(clean) if any(map(str.isalnum, text))]
        answers: list[Verdict] = [(None, None)] * len(texts)
        if places:
            with _undamaged(f"the model {self.name!r}"):
                labels, margins = self._judge([texts[at] or "" for at in places], [clean[at] for at in places])
                for place, label, margin in zip(places, labels.tolist(), margins.tolist(), strict=True):
                    answers[place] = CLASSES[label], margin
        return answers


@contextmanager
def _undamaged(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, RecursionError, zipfile.BadZipFile):
        raise CorpusError(f"{what} is damaged, or holds something other than plain numbers.") from None


def chosen(store: Store, name: str | None) -> str:
    names = list(store.results.models())
    if not names:
        raise CorpusError("no model is kept. Train one: corpus model train NAME SNAPSHOT")
    if name is None and len(names) > 1:
        raise CorpusError(f"several models are kept. Name one with --model: {', '.join(names)}")
    check_choice("model", name or names[0], names)
    return name or names[0]


def description_of(store: Store, name: str) -> dict[str, Any]:
    with _undamaged(f"the model {name!r}"):
        return dict(json.loads(store.results.model_description(chosen(store, name))))


def check_may_replace(store: Store, name: str) -> None:
    check_name("a model's", name)
    if name in (kept := store.results.models()) and description_of(store, name).get("format") != FORMAT:
        raise CorpusError(f"experiment {kept[name]} keeps a model named {name!r}. Choose another name, or drop it.")


def load(store: Store, name: str | None) -> Predictor:
    with store.reading():
        name = chosen(store, name)
        stored = store.results.model_arrays(name), store.results.model_weights(name)
        return _predictor(store, name, store.results.models()[name], description_of(store, name), *stored)


def _predictor(store: Store, name: str, experiment: int, description: Any, arrays: bytes, weights: bytes) -> Predictor:
    with _undamaged(f"the model {name!r}"):
        tagging = Tagging.of(description["tagging"])
        if description.get("format") == FORMAT:
            model = Trained.unpacked(arrays, weights)
            return Predictor(name, experiment, tagging, model.keys, lambda _, clean: verdicts(model.scores(clean)))
        from corpus.experiments.kept_models import judge_of

        judge = judge_of(store, description, arrays)
        return Predictor(name, experiment, tagging, np.empty(0, int), lambda texts, _: judge(texts))


def save_file(store: Store, name: str, path: FilePath) -> None:
    with store.reading():
        if (description := description_of(store, name)).get("format") != FORMAT:
            raise CorpusError(f"{name} was kept by an experiment, and holds its tweets' words. Use: corpus model train")
        contents = json.dumps(description).encode(), store.results.model_arrays(name), store.results.model_weights(name)
    try:
        with zipfile.ZipFile(path, "x") as archive:
            for part, content in zip(_PARTS, contents, strict=True):
                archive.writestr(part, content)
    except FileExistsError:
        raise CorpusError(f"{path} exists. Name another file.") from None


def load_file(store: Store, path: FilePath, name: str | None) -> str:
    name = name or Path(path).stem
    if name in store.results.models():
        raise CorpusError(f"a model named {name!r} is kept. Give another --name, or run: corpus model drop {name}")
    check_may_replace(store, name)
    with _undamaged(f"{path} is no file of corpus model save. It"), zipfile.ZipFile(path) as archive:
        if any(archive.getinfo(part).file_size > limit for part, limit in _PARTS.items()):
            raise CorpusError(f"{path} is over the limits of 1 GB of arrays and 8 GB of an encoder.")
        spelt, arrays, weights = map(archive.read, _PARTS)
        if sum(array.file_size for array in zipfile.ZipFile(BytesIO(arrays)).infolist()) > _PARTS["arrays.npz"]:
            raise CorpusError(f"{path} is over the limit of 1 GB of arrays.")
        if (description := json.loads(spelt))["format"] != FORMAT:
            raise CorpusError(f"{path} was saved by a later version of senticorpus.")
        _predictor(store, name, 0, description, arrays, weights)(["проверка"])
        description["account"] = {part: list(map(str, lines)) for part, lines in description["account"].items()}
    with store.transaction():
        experiment = store.results.add_experiment("loaded", {"methods": [name], "plan": {}, "snapshots": {}}, b"")
        store.results.keep_model(name, experiment, json.dumps(description), arrays, weights)
    return name
