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

from corpus.digests import to_json
from corpus.errors import CorpusError, check_choice, missing_extra
from corpus.morphology.tokens import LONGEST_WORD
from corpus.pipeline.batches import storable
from corpus.pipeline.context import Context
from corpus.pipeline.labellers import COMPUTED, current_cues, stored_labellers
from corpus.pipeline.selection import Selection, digests_of, label_codes, select
from corpus.pipeline.withdrawal import withdrawn
from corpus.readers.containers import chunks_of, unpack
from corpus.readers.small_files import FilePath
from corpus.store.database import Store, in_batches
from corpus.store.dialect import Row
from corpus.terms.documents import UNITS, quick_terms
from corpus.terms.weights import Numbers
from corpus.text.folding import fold
from corpus.text.scanner import scanner_for

_STORED = np.dtype("<f4")
_PART_OF_SPEECH = re.compile("_[A-Z]+$")  # RusVectōrēs: кот_NOUN


@dataclass(frozen=True)
class SkipGram:
    """The 2018 paper's parameters."""

    size: int = 300
    window: int = 5
    negative: int = 10
    sample: float = 1e-4
    min_count: int = 3
    epochs: int = 15
    seed: int = 0
    unit: str = "form"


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


def train_vectors(context: Context, name: str, selection: Selection, parameters: SkipGram, labelled_too: bool) -> None:
    """Tweets with imported or human labels stay out unless asked for, since they are what models are tested on."""
    store, models = context.store, _gensim()
    check_choice("unit", parameters.unit, UNITS)
    if min(parameters.size, parameters.window, parameters.negative, parameters.min_count, parameters.epochs) < 1:
        raise CorpusError("the size, window, negative samples, minimum count and epochs must be at least 1.")
    if not 0 <= parameters.seed < 2**32:
        raise CorpusError("the seed must be from 0 to 4294967295.")
    with store.writing(), tempfile.TemporaryDirectory() as folder:
        _check_name(store, name)
        chosen = select(store, selection)
        chosen[list(withdrawn(store))] = False
        if not labelled_too:
            given = [labeller.name for labeller in stored_labellers(store).values() if labeller.kind not in COMPUTED]
            chosen &= label_codes(store, given, len(chosen))[1] < 0
        sentences, tweets = Path(folder, "sentences"), np.flatnonzero(chosen)
        last_date = _write_sentences(context, tweets[np.argsort(digests_of(store, tweets))], parameters.unit, sentences)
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
        with context.track("Training vectors", None):
            model.train(lines, total_examples=model.corpus_count, epochs=model.epochs)
        settings = {
            **vars(parameters),
            "tweets": int(chosen.sum()),
            "last_date": last_date,
            "gensim": version("gensim"),
        }
        settings |= {"where": selection.where, "collections": list(selection.collections)}
        _store(store, name, dict(zip(model.wv.index_to_key, model.wv.vectors, strict=True)), settings)


def _write_sentences(context: Context, tweets: Numbers, unit: str, path: Path) -> str:
    store, last_date = context.store, ""
    sql = "SELECT text, created_at FROM tweets WHERE id IN :ids ORDER BY digest"
    batches = (store.rows(sql, ids=ids) for ids in in_batches(tweets))
    with path.open("w", encoding="utf-8") as file, context.track("Reading tweets", len(tweets)) as advance:
        for lines, latest in context.workers.map(partial(_sentences, current_cues(store).extra_cues, unit), batches):
            file.writelines(lines)
            last_date = max(last_date, latest)
            advance(len(lines))
    return last_date


def _sentences(extra_cues: tuple[str, ...], unit: str, tweets: list[Row]) -> tuple[list[str], str]:
    scanner = scanner_for(extra_cues)
    return [" ".join(quick_terms(text, scanner, unit)) + "\n" for text, _ in tweets], max(
        date or "" for _, date in tweets
    )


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
    if store.value("SELECT id FROM vector_sets WHERE name = :name", name=name):
        raise CorpusError(f"vectors named {name!r} exist. Choose another name, or run: corpus vectors drop {name}")


def _store(store: Store, name: str, vectors: dict[str, Numbers], settings: dict[str, Any]) -> None:
    rows = [(word, vectors[word].astype(_STORED).tobytes()) for word in sorted(vectors)]
    content = hashlib.sha256()
    for word, vector in rows:
        content.update(word.encode() + vector)
    with store.transaction():
        row_id = store.add("vector_sets", name=name, content_hash=content.hexdigest()[:16], settings=to_json(settings))
        store.insert_rows("word_vectors", "word vector", rows, vector_set=row_id)


def drop_vectors(store: Store, name: str) -> None:
    with store.transaction():
        check_choice("set of vectors", name, sorted(store.column("SELECT name FROM vector_sets")))
        store.run("DELETE FROM vector_sets WHERE name = :name", name=name)


def load_vectors(store: Store, name: str) -> Vectors:
    check_choice("set of vectors", name, sorted(store.column("SELECT name FROM vector_sets")))
    row_id, content, settings = store.rows(
        "SELECT id, content_hash, settings FROM vector_sets WHERE name = :name", name=name
    )[0]
    rows = sorted(store.rows("SELECT word, vector FROM word_vectors WHERE vector_set = :id", id=row_id))
    settings = json.loads(settings)
    matrix = np.frombuffer(b"".join([vector for _, vector in rows]), _STORED).reshape(len(rows), settings["size"])
    return Vectors(name, content, settings, [word for word, _ in rows], matrix)
