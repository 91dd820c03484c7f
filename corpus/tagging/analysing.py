"""The workers' half of tagging: from batches of spans to their analyses."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from corpus.runtime.arrays import Ints
from corpus.runtime.digests import digest
from corpus.runtime.workers import Workers
from corpus.russian.taggers import Tagger
from corpus.russian.tokens import Token, tag_spans
from corpus.tagging.tokenised import Tokenised
from corpus.text.spans import Span

MakeTagger = Callable[[], Tagger]

_REMEMBERED_SPANS = 500_000


class Analysed(NamedTuple):
    """A worker's result: the distinct analyses of some tokens, and which of them each token has."""

    tokens: Ints  # indexes into `lines`
    lines: bytes  # an analysis a line; one value, since the writer knows most of them and need not unpack those
    digests: list[int]  # of each line


class AnalysedBatch(NamedTuple):
    tweets: list[Tokenised]
    analysed: Analysed
    # Takes the stored ids of the tokens that the worker analysed, and gives those of all tokens of the tweets.
    to_token_ids: Callable[[Ints], Ints]


def in_context(
    workers: Workers, make_tagger: MakeTagger, batches: Iterable[list[Tokenised]]
) -> Iterator[AnalysedBatch]:
    """Analyses every tweet whole, for a tagger that looks at a word's neighbours."""
    waiting: deque[list[Tokenised]] = deque()

    def tasks() -> Iterator[list[bytes]]:
        for batch in batches:
            waiting.append(batch)
            yield [tweet.spans for tweet in batch]

    for analysed in workers.map(partial(_analyse, make_tagger), tasks()):
        yield AnalysedBatch(waiting.popleft(), analysed, np.asarray)


def each_span_once(
    workers: Workers, make_tagger: MakeTagger, batches: Iterable[list[Tokenised]]
) -> Iterator[AnalysedBatch]:
    """Analyses only the spans that no earlier batch had, as one text, for a tagger that ignores context."""
    waiting: deque[tuple[list[Tokenised], Callable[[Ints], Ints]]] = deque()

    def tasks() -> Iterator[list[bytes]]:
        seen = _SeenSpans()
        for batch in batches:
            if len(seen) >= _REMEMBERED_SPANS:
                seen = _SeenSpans()
            numbers, new_spans = seen.number(b"".join([tweet.spans for tweet in batch]))
            waiting.append((batch, partial(seen.ids_of, numbers)))
            yield [new_spans]

    for analysed in workers.map(partial(_analyse, make_tagger), tasks()):
        batch, to_token_ids = waiting.popleft()
        yield AnalysedBatch(batch, analysed, to_token_ids)


class _SeenSpans:
    """Numbers distinct spans as they come. The ids of their analyses follow later, in the same order."""

    def __init__(self) -> None:
        self._numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._ids: Ints = np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, spans: bytes) -> tuple[Ints, bytes]:
        """Returns each span's number, and the spans that were not seen before."""
        before = len(self)
        numbers = np.fromiter(map(self._numbers.__getitem__, spans.splitlines(keepends=True)), np.int32)
        newest_first = list(islice(reversed(self._numbers), len(self) - before))
        return numbers, b"".join(reversed(newest_first))

    def ids_of(self, numbers: Ints, new_ids: Ints) -> Ints:
        """Records the analysis ids of a batch's new spans, and returns those of all its spans."""
        self._ids = np.concatenate([self._ids, new_ids])
        return self._ids.take(numbers)


def _analyse(make_tagger: MakeTagger, texts: list[bytes]) -> Analysed:
    """Tags texts, each of which is given as its serialised spans. It runs in a worker."""
    tagger = make_tagger()
    span_of = cache(Span.parse)
    indexes: defaultdict[Token, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    for text in texts:
        spans = list(map(span_of, text.splitlines()))
        tokens += map(indexes.__getitem__, tag_spans(spans, tagger))
    lines = list(map("\t".join, indexes))
    return Analysed(np.array(tokens, np.int32), "\n".join(lines).encode(), list(map(digest, lines)))
