"""Models by name: those of `model train`, and those that an experiment kept."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from corpus.errors import CorpusError, check_choice, check_name
from corpus.learning.models.trained import FORMAT, Trained
from corpus.learning.scores import verdicts
from corpus.runtime.arrays import Ints, Numbers
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES
from corpus.store import Store

# What zipfile, json and NumPy raise for bytes that are not what they should be.
_DAMAGE = (
    *(ValueError, LookupError, TypeError, AttributeError, EOFError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)

Verdict = tuple[str | None, float | None]


@dataclass(frozen=True)
class Predictor:
    name: str
    tagging: Tagging
    keys: Ints  # of its training texts, where it knows them
    _judge: Callable[[list[str], list[str]], tuple[Ints, Numbers]]  # given texts, and the same cleaned
    experiment: int = 0
    content_hash: str = ""

    def __call__(self, texts: Sequence[str | None]) -> list[Verdict]:
        """Label and margin. A text without a word gets neither: its emoticons are not looked at."""
        scanner = self.tagging.make_scanner()
        clean = [scanner.clean(text) if text else "" for text in texts]
        places = [place for place, text in enumerate(clean) if any(map(str.isalnum, text))]
        answers: list[Verdict] = [(None, None)] * len(texts)
        if places:
            with undamaged(f"the model {self.name!r}"):
                labels, margins = self._judge([texts[at] or "" for at in places], [clean[at] for at in places])
                for place, label, margin in zip(places, labels.tolist(), margins.tolist(), strict=True):
                    answers[place] = CLASSES[label], margin
        return answers


@contextmanager
def undamaged(what: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE:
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
    with undamaged(f"the model {name!r}"):
        return dict(json.loads(store.results.model_description(chosen(store, name))))


def check_may_replace(store: Store, name: str) -> None:
    check_name("a model's", name)
    if name in (kept := store.results.models()) and description_of(store, name).get("format") != FORMAT:
        raise CorpusError(f"experiment {kept[name]} keeps a model named {name!r}. Choose another name, or drop it.")


def load(store: Store, name: str | None) -> Predictor:
    with store.reading():
        name = chosen(store, name)
        results = store.results
        stored = description_of(store, name), results.model_arrays(name), results.model_weights(name)
        predictor = predictor_of(store, name, *stored)
        return replace(predictor, experiment=results.models()[name], content_hash=results.model_hash(name))


def predictor_of(store: Store, name: str, description: Any, arrays: bytes, weights: bytes) -> Predictor:
    with undamaged(f"the model {name!r}"):
        tagging = Tagging.of(description["tagging"])
        if description.get("format") == FORMAT:
            model = Trained.unpacked(arrays, weights)
            return Predictor(name, tagging, model.keys, lambda _, clean: verdicts(model.scores(clean)))
        from corpus.learning.experiments.kept_models import judge_of

        judge = judge_of(store, description, arrays)
        return Predictor(name, tagging, np.empty(0, int), lambda texts, _: judge(texts))
