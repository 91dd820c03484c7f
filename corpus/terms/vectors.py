"""Word vectors: trained on the store's tweets, or loaded from a word2vec file."""

import hashlib
import json
import re
import tempfile
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from corpus.errors import CorpusError, check_choice, missing_extra
from corpus.identity.families import load_family_keys, peoples_family_keys, related
from corpus.options import FilePath, FilterOptions, SkipGram
from corpus.readers.files.containers import chunks_of, unpack
from corpus.runtime.arrays import Numbers
from corpus.russian.tokens import LONGEST_WORD
from corpus.selection import Selection, digests_of, select
from corpus.store import Store
from corpus.store.records import Row, in_batches
from corpus.terms.documents import UNITS, quick_terms
from corpus.text.folding import fold
from corpus.text.scanner import scanner_for
from corpus.text.storable import storable
from corpus.workspace import Workspace

_STORED = np.dtype("<f4")
_PART_OF_SPEECH = re.compile("_[A-Z]+$")  # RusVectōrēs: кот_NOUN


@dataclass(frozen=True)
class Vectors:
    name: str
    content_hash: str
    settings: dict[str, Any]
    words: list[str]
    matrix: Numbers

    @cached_property
    def places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}


def _gensim() -> ModuleType:
    try:
        from gensim import models
    except ImportError:
        raise missing_extra("making word vectors", "vectors") from None
    return models  # type: ignore[no-any-return]


def train_vectors(
    workspace: Workspace, name: str, selection: Selection, parameters: SkipGram, labelled_too: bool
) -> None:
    """Tweets with given or people's labels, and people's tweets' copies, stay out: models are tested on them."""
    store = workspace.store
    models = _gensim()
    with store.writing(), tempfile.TemporaryDirectory() as folder:
        _check_name(store, name)
        chosen = select(store, selection)
        if not labelled_too:
            chosen[store.labels.with_given_labels()] = False
            if len(held := peoples_family_keys(workspace, ())):
                family_keys = load_family_keys(workspace, np.flatnonzero(chosen), ())
                chosen[chosen] = ~related(family_keys, held, FilterOptions.near_copies)
        sentences = Path(folder, "sentences")
        tweets = np.flatnonzero(chosen)
        last_date = _write_sentences(
            workspace, tweets[np.argsort(digests_of(store, tweets))], parameters.unit, sentences
        )
        # More threads than one give other vectors on each run.
        model = models.Word2Vec(
            sg=1,
            workers=1,
            vector_size=parameters.size,
            **{name: value for name, value in vars(parameters).items() if name not in ("size", "unit")},
        )
        lines = models.word2vec.LineSentence(str(sentences))
        model.build_vocab(lines)
        if not len(model.wv):
            raise CorpusError(f"{chosen.sum():,} unlabelled tweets are too few to train on. Try --labelled-too.")
        with workspace.track("Training vectors", None):
            model.train(lines, total_examples=model.corpus_count, epochs=model.epochs)
        settings = {
            **vars(parameters),
            "tweets": int(chosen.sum()),
            "last_date": last_date,
            "gensim": version("gensim"),
        }
        settings |= {"where": selection.where, "collections": list(selection.collections)}
        _store(store, name, dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True)), settings)


def _write_sentences(workspace: Workspace, tweets: Numbers, unit: str, path: Path) -> str:
    store = workspace.store
    last_date = ""
    batches = (
        list(map(tuple, store.tweets.fetch(ids, "text", "created_at", order="digest"))) for ids in in_batches(tweets)
    )
    with path.open("w", encoding="utf-8") as file, workspace.track("Reading tweets", len(tweets)) as advance:
        for lines, latest in workspace.workers.map(partial(_sentences, store.labels.cues().extra_cues, unit), batches):
            file.writelines(lines)
            last_date = max(last_date, latest)
            advance(len(lines))
    return last_date


def _sentences(extra_cues: tuple[str, ...], unit: str, tweets: list[Row]) -> tuple[list[str], str]:
    scanner = scanner_for(extra_cues)
    lines = [" ".join(quick_terms(text, scanner, unit)) + "\n" for text, _ in tweets]
    return lines, max(date or "" for _, date in tweets)


def add_vectors(store: Store, name: str, path: FilePath, unit: str | None) -> None:
    """From word2vec's text or binary format, compressed or not. gensim's own files are pickles, and are refused."""
    models = _gensim()
    check_choice("unit", unit or "form", UNITS)
    _check_name(store, name)
    with Path(path).open("rb") as file, tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "vectors")
        for member in unpack(chunks_of(file.read)):
            head = next(member.chunks, b"")
            if shape := re.match(rb"(\d{1,9}) (\d{1,5}) ?\r?\n", head):
                with plain.open("wb") as copy:
                    copy.write(head)
                    copy.writelines(member.chunks)
                break
        else:
            raise CorpusError(
                f"{path} is not a word2vec file, whose first line gives the number of words and the size."
            )
        is_text = re.match(rb"\S+( -?[\d.e+-]+){2}", head[shape.end() :]) is not None
        try:
            if 2 * int(shape[1]) * int(shape[2]) > plain.stat().st_size or not int(shape[1]) * int(shape[2]):
                raise EOFError
            loaded = models.KeyedVectors.load_word2vec_format(str(plain), binary=not is_text, unicode_errors="replace")
        except (ValueError, EOFError):
            raise CorpusError(
                f"{path} is damaged or cut off: it does not hold the vectors that it announces."
            ) from None
    vectors: dict[str, Numbers] = {}
    for word, vector in zip(loaded.index_to_key, loaded.vectors, strict=True):
        if word and len(word) < LONGEST_WORD and np.isfinite(vector).all():
            vectors.setdefault(fold(storable(_PART_OF_SPEECH.sub("", word))), vector)  # the commonest spelling is first
    tagged = any(_PART_OF_SPEECH.search(word or "") for word in loaded.index_to_key[:10])
    _store(store, name, vectors, {"file": Path(path).name, "size": int(shape[2]), "unit": unit or UNITS[tagged]})


def _check_name(store: Store, name: str) -> None:
    if name in store.vectors.sets():
        raise CorpusError(f"vectors named {name!r} exist. Choose another name, or run: corpus vectors drop {name}")


def _store(store: Store, name: str, vectors: dict[str, Numbers], settings: dict[str, Any]) -> None:
    rows = [(word, vectors[word].astype(_STORED).tobytes()) for word in sorted(vectors)]
    content = hashlib.sha256()
    for word, vector in rows:
        content.update(word.encode() + vector)
    store.vectors.add(name, content.hexdigest()[:16], settings, rows)


def drop_vectors(store: Store, name: str) -> None:
    with store.transaction():
        for model in store.results.models():
            if name in (json.loads(store.results.model_description(model)).get("vectors") or ())[:1]:
                raise CorpusError(f"the model {model!r} needs these vectors. Drop it first.")
        store.vectors.drop(name)


def load_vectors(store: Store, name: str) -> Vectors:
    stored = store.vectors.find(name)
    rows = store.vectors.words_and_vectors(stored.id)
    matrix = np.frombuffer(b"".join([vector for _, vector in rows]), _STORED).reshape(
        len(rows), stored.settings["size"]
    )
    return Vectors(name, stored.content_hash, stored.settings, [word for word, _ in rows], matrix)
