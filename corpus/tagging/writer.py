"""The writer's half of tagging: numbering analyses, and storing them with the tweets that have them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints
from corpus.runtime.columns import Column, Table, by_name, cells, glued, joined, text_column
from corpus.runtime.process import release_freed_memory
from corpus.russian.tagging import Tagging
from corpus.russian.tokens import LONGEST_WORD
from corpus.store.token_index import IndexLoad
from corpus.tagging.analyses import analyse_each_alone, analyse_texts
from corpus.tagging.tokenised import Tokenised
from corpus.text.span_table import Spans
from corpus.workspace import Workspace

_TWEETS_PER_TASK = 1000
_TOKENS_PER_TRANSACTION = 5_000_000
_UNKNOWN = -1


class _Numbered(NamedTuple):
    """A batch whose tokens have the ids of their analyses."""

    tweets: Table
    lengths: Ints
    tokens: Ints


@dataclass(frozen=True)
class TokenWriter:
    """Analyses go into one transaction with their tweets: alone, they would outlive `forget`."""

    workspace: Workspace
    tagging: Tagging
    tagger: int
    index: IndexLoad
    advance: Callable[[int], object]

    def in_context(self, batches: Iterable[Tokenised]) -> None:
        """Analyses every tweet whole, for a tagger that looks at a word's neighbours."""
        store = self.workspace.store
        known = store.tags.analysis_ids(self.tagger)
        under_way: deque[Tokenised] = deque()

        def tasks() -> Iterator[Spans]:
            for batch in batches:
                for start in range(0, len(batch), _TWEETS_PER_TASK):
                    under_way.append(batch.take(np.arange(start, min(start + _TWEETS_PER_TASK, len(batch)))))
                    yield under_way[-1].spans.compacted()

        for analyses, tokens in self.workspace.workers.map(partial(analyse_texts, self.tagging.make_tagger), tasks()):
            batch = under_way.popleft()
            digests = cells(analyses["digest"])
            new = analyses.filter(np.array([digest not in known for digest in digests], bool))
            with store.transaction():
                known.update(zip(cells(new["digest"]), store.tags.add_analyses(self.tagger, by_name(new)), strict=True))
                self._add_tweets(
                    batch.tweets, batch.spans.lengths, np.fromiter(map(known.__getitem__, digests), np.int32)[tokens]
                )
            self.index.write_if_many()

    def each_span_once(self, batches: Iterable[Tokenised]) -> None:
        """Analyses only the spans that are new, for a tagger that ignores context.

        A span then has one analysis, whose id is known beforehand. So tweets are stored and indexed while the workers
        analyse.
        """
        store = self.workspace.store
        known = self._stored_spans()
        analyse = partial(analyse_each_alone, self.tagging.make_tagger)
        coming = iter(batches)
        for first in coming:
            numbered: deque[_Numbered] = deque()  # is filled as `start` takes all of the tasks
            results = self.workspace.workers.start(analyse, self._new_spans(chain([first], coming), known, numbered))
            release_freed_memory()
            with store.transaction():
                while numbered:
                    self._add_tweets(*numbered.popleft())
                self.index.write()
                for analyses in results:  # in the order of the spans, so they get the ids that those were given
                    store.tags.add_analyses(self.tagger, by_name(analyses))

    def _new_spans(
        self, batches: Iterator[Tokenised], known: dict[bytes, int], numbered: deque[_Numbered]
    ) -> Iterator[Table]:
        """Numbers batches enough for a transaction. Yields each one's new spans, which become known by their ids."""
        next_id = self.workspace.store.tags.next_analysis_id()
        tokens = 0
        for batch in batches:
            spans = batch.spans
            is_used = np.bincount(spans.ids, minlength=len(spans.table)) > 0
            keys = _keys(*spans.table.columns)
            ids = np.fromiter(map(known.get, keys, repeat(_UNKNOWN)), np.int32, len(keys))
            new = np.flatnonzero(is_used & (ids == _UNKNOWN))
            ids[new] = next_id + np.arange(len(new))
            next_id += len(new)
            known.update(zip(map(keys.__getitem__, new.tolist()), ids[new].tolist(), strict=True))
            numbered.append(_Numbered(batch.tweets, spans.lengths, ids[spans.ids]))
            yield spans.table.take(new)
            tokens += len(spans.ids)
            if tokens >= _TOKENS_PER_TRANSACTION:
                return

    def _stored_spans(self) -> dict[bytes, int]:
        """The id of each stored analysis, by the key of its span."""
        known: dict[bytes, int] = {}
        for ids, *columns in self.workspace.store.tags.analysed_spans(self.tagger):
            known.update(zip(_keys(*map(text_column, columns)), ids, strict=True))
        return known

    def _add_tweets(self, tweets: Table, lengths: Ints, tokens: Ints) -> None:
        as_json = glued("[", joined(pa.array(tokens).cast(pa.string()), lengths, ","), "]")
        self.workspace.store.tags.add_tweets(self.tagger, by_name(tweets) | {"length": lengths, "tokens": as_json})
        self.index.note(tokens, np.repeat(tweets["tweet"].to_numpy(), lengths))
        self.advance(len(tweets))


def _keys(kinds: Column, texts: Column, cues: Column) -> list[bytes]:
    """What tells spans apart. A cue's name is stored as its lemma, which has a limit."""
    keys = glued(kinds, texts, pc.utf8_slice_codeunits(cues, 0, LONGEST_WORD), separator="\t")
    return cells(keys.cast(pa.binary()))
