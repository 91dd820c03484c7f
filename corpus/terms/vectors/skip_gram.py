"""The 2018 paper's trainer: skip-gram, by gensim."""

import tempfile
from functools import partial
from pathlib import Path
from types import ModuleType

from corpus.errors import missing_extra
from corpus.options import VectorOptions
from corpus.runtime.arrays import Ints
from corpus.store.records import in_batches
from corpus.terms.documents import quick_terms
from corpus.terms.vectors.stored import Vectors
from corpus.text.scanner import scanner_for
from corpus.workspace import Workspace


def gensim_models() -> ModuleType:
    try:
        from gensim import models
    except ImportError:
        raise missing_extra("making word vectors", "vectors") from None
    return models  # type: ignore[no-any-return]


def skip_gram_vectors(workspace: Workspace, tweets: Ints, options: VectorOptions) -> Vectors:
    models = gensim_models()
    model = models.Word2Vec(
        sg=1,
        workers=1,  # more threads give other vectors on each run
        vector_size=options.size,
        window=options.window,
        negative=options.negative,
        sample=options.sample,
        min_count=options.min_count,
        epochs=options.epochs,
        seed=options.seed,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "sentences")
        _write_sentences(workspace, tweets, options.unit, path)
        sentences = models.word2vec.LineSentence(str(path))
        model.build_vocab(sentences)
        if len(model.wv):
            with workspace.track("Training vectors", None):
                model.train(sentences, total_examples=model.corpus_count, epochs=model.epochs)
    return Vectors(model.wv.index_to_key, model.wv.vectors, options.unit)


def _write_sentences(workspace: Workspace, tweets: Ints, unit: str, path: Path) -> None:
    store = workspace.store
    batches = ([text for (text,) in store.tweets.fetch(ids, "text", order="digest")] for ids in in_batches(tweets))
    as_lines = partial(_as_lines, store.labels.cues().extra_cues, unit)
    with path.open("w", encoding="utf-8") as file, workspace.track("Reading tweets", len(tweets)) as advance:
        for lines in workspace.workers.map(as_lines, batches):
            file.writelines(lines)
            advance(len(lines))


def _as_lines(extra_cues: tuple[str, ...], unit: str, texts: list[str]) -> list[str]:
    return [" ".join(terms) + "\n" for terms in quick_terms(texts, scanner_for(extra_cues), unit)]
