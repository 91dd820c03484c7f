"""Vectors from word2vec's text or binary format, compressed or not. gensim's own files are pickles, and are refused."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from corpus.errors import CorpusError
from corpus.options import FilePath
from corpus.readers.files.containers import chunks_of, unpack
from corpus.runtime.arrays import Numbers
from corpus.russian.tokens import LONGEST_WORD
from corpus.terms.vectors.skip_gram import gensim_models
from corpus.terms.vectors.stored import Vectors
from corpus.text.folding import fold
from corpus.text.storable import storable

_SHAPE = re.compile(rb"(\d{1,9}) (\d{1,5}) ?\r?\n")
_LINE_OF_TEXT = re.compile(rb"\S+( -?[\d.e+-]+){2}")
_PART_OF_SPEECH = re.compile("_[A-Z]+$")  # RusVectōrēs: кот_NOUN


def read_word2vec(path: FilePath, unit: str | None) -> Vectors:
    """Without a `unit`, words that carry a part of speech are taken for lemmas."""
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "vectors")
        head = _uncompress(path, plain)
        try:
            loaded = _load(plain, head)
        except (ValueError, EOFError):
            raise CorpusError(
                f"{path} is damaged or cut off: it does not hold the vectors that it announces."
            ) from None

    by_word: dict[str, Numbers] = {}
    for word, vector in zip(loaded.index_to_key, loaded.vectors, strict=True):
        if word and len(word) < LONGEST_WORD and np.isfinite(vector).all():
            by_word.setdefault(fold(storable(_PART_OF_SPEECH.sub("", word))), vector)  # the commonest spelling is first
    is_tagged = any(_PART_OF_SPEECH.search(word or "") for word in loaded.index_to_key[:10])
    return Vectors.of(by_word, unit or ("lemma" if is_tagged else "form"), loaded.vector_size)


def _uncompress(path: FilePath, plain: Path) -> re.Match[bytes]:
    """Copies the vectors out of whatever holds them. Returns their first line, matched in their first bytes."""
    with Path(path).open("rb") as file:
        for member in unpack(chunks_of(file.read)):
            start = next(member.chunks, b"")
            if head := _SHAPE.match(start):
                with plain.open("wb") as copy:
                    copy.write(start)
                    copy.writelines(member.chunks)
                return head
    raise CorpusError(f"{path} is not a word2vec file, whose first line gives the number of words and the size.")


def _load(plain: Path, head: re.Match[bytes]) -> Any:
    numbers = int(head[1]) * int(head[2])
    if not 0 < 2 * numbers <= plain.stat().st_size:  # gensim would first set aside the memory that the head asks for
        raise EOFError
    is_text = _LINE_OF_TEXT.match(head.string, head.end())
    return gensim_models().KeyedVectors.load_word2vec_format(str(plain), binary=not is_text, unicode_errors="replace")
