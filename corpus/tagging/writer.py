"""The writer's half of tagging: numbering analyses, and storing them with the tweets that have them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints
from corpus.runtime.columns import Column, Table, by_name, cells, glued, joined, text_column
from corpus.runtime.process import release_freed_memory
from corpus.russian.tagging import Tagging
from corpus.russian.tokens import LONGEST_WORD
from corpus.store.records import in_batches
from corpus.store.token_index import IndexLoad
from corpus.tagging.analyses import analyse_each_alone, analyse_texts
from corpus.tagging.tokenised import Tokenised
from corpus.text.span_table import Spans
from corpus.workspace import Workspace

_TWEETS_PER_TASK = 1000
_SPANS_PER_TASK = 4000
_BYTES_PER_TRANSACTION = 150_000_000
_UNKNOWN = -1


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
        for group in _for_each_transaction(batches):
            spans = Spans.joined([batch.spans for batch in group]).compacted()
            ids, new = self._number(spans.table, known)
            tasks = (spans.table.take(rows) for rows in in_batches(new, _SPANS_PER_TASK))
            results = self.workspace.workers.start(analyse, tasks)
            release_freed_memory()
            with store.transaction():
                start = 0
                for batch in group:
                    end = start + len(batch.spans.ids)
                    self._add_tweets(batch.tweets, batch.spans.lengths, ids[spans.ids[start:end]])
                    start = end
                group.clear()  # sorting the index needs the memory
                self.index.write()
                for analyses in results:  # in the order of the spans, so they get the ids that those were given
                    store.tags.add_analyses(self.tagger, by_name(analyses))

    def _number(self, spans: Table, known: dict[bytes, int]) -> tuple[Ints, Ints]:
        """Returns the id of each distinct span's analysis, and the indexes of those that are new to `known`."""
        keys = _keys(*spans.columns)
        ids = np.fromiter(map(known.get, keys, repeat(_UNKNOWN)), np.int32, len(keys))
        new = np.flatnonzero(ids == _UNKNOWN)
        ids[new] = self.workspace.store.tags.next_analysis_id() + np.arange(len(new))
        known.update(zip(map(keys.__getitem__, new.tolist()), ids[new].tolist(), strict=True))
        return ids, new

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


def _for_each_transaction(batches: Iterable[Tokenised]) -> Iterator[list[Tokenised]]:
    """Gathers many batches, since each transaction rewrites most of the index."""
    group: list[Tokenised] = []
    size = 0
    for batch in batches:
        group.append(batch)
        size += batch.tweets.nbytes + batch.spans.table.nbytes + batch.spans.ids.nbytes
        if size >= _BYTES_PER_TRANSACTION:
            yield group
            group = []
            size = 0
    if group:
        yield group


def _keys(kinds: Column, texts: Column, cues: Column) -> list[bytes]:
    """What tells spans apart. A cue's name is stored as its lemma, which has a limit."""
    keys = glued(kinds, texts, pc.utf8_slice_codeunits(cues, 0, LONGEST_WORD), separator="\t")
    return cells(keys.cast(pa.binary()))
