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
    tokens: Ints  # places in `lines`
    lines: bytes  # packed into one value, since the writer knows most of them and need not unpack those
    digests: list[int]


# A batch, a worker's result, and the way from the ids of that result to those of the batch's tokens.
_Outcome = tuple[list[Tokenised], Analysed, Callable[[Ints], Ints]]


def in_context(workers: Workers, make_tagger: MakeTagger, batches: Iterable[list[Tokenised]]) -> Iterator[_Outcome]:
    waiting: deque[list[Tokenised]] = deque()

    def tasks() -> Iterator[list[bytes]]:
        for batch in batches:
            waiting.append(batch)
            yield [one.spans for one in batch]

    for analysed in workers.map(partial(_analyse, make_tagger), tasks()):
        yield waiting.popleft(), analysed, np.asarray


def each_span_once(workers: Workers, make_tagger: MakeTagger, batches: Iterable[list[Tokenised]]) -> Iterator[_Outcome]:
    """Where context does not count, a worker gets only the spans that no earlier batch had, as one text."""
    waiting: deque[tuple[list[Tokenised], Callable[[Ints], Ints]]] = deque()

    def tasks() -> Iterator[list[bytes]]:
        met = _MetSpans()
        for batch in batches:
            met = met if len(met) < _REMEMBERED_SPANS else _MetSpans()
            numbers, fresh = met.number(b"".join([one.spans for one in batch]))
            waiting.append((batch, partial(met.ids_of, numbers)))
            yield [fresh]

    for analysed in workers.map(partial(_analyse, make_tagger), tasks()):
        batch, as_tokens = waiting.popleft()
        yield batch, analysed, as_tokens


class _MetSpans:
    """Numbers the spans as they come. The ids of their analyses follow later, in the same order."""

    def __init__(self) -> None:
        self._numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._ids: Ints = np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, spans: bytes) -> tuple[Ints, bytes]:
        """Their numbers, and those of them that are new."""
        before = len(self)
        numbers = np.fromiter(map(self._numbers.__getitem__, spans.splitlines(keepends=True)), np.int32)
        latest = list(islice(reversed(self._numbers), len(self) - before))
        return numbers, b"".join(reversed(latest))

    def ids_of(self, numbers: Ints, fresh_ids: Ints) -> Ints:
        self._ids = np.concatenate([self._ids, fresh_ids])
        return self._ids.take(numbers)


def _analyse(make_tagger: MakeTagger, texts: list[bytes]) -> Analysed:
    tagger = make_tagger()
    span_of = cache(Span.read)
    places: defaultdict[Token, int] = defaultdict(count().__next__)
    tokens: list[int] = []
    for spans in texts:
        tokens += map(places.__getitem__, tag_spans(list(map(span_of, spans.splitlines())), tagger))
    lines = list(map("\t".join, places))
    return Analysed(np.array(tokens, np.int32), "\n".join(lines).encode(), list(map(digest, lines)))
