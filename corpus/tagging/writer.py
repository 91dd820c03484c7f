"""The writer's half of tagging: numbering analyses, and storing them with the tweets that have them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints, offsets_of
from corpus.runtime.columns import Column, by_name, cells, glued, joined, text_column
from corpus.russian.tagging import Tagging
from corpus.russian.tokens import LONGEST_WORD
from corpus.store.token_index import IndexLoad
from corpus.tagging.analyses import analyse_each_alone, analyse_texts
from corpus.tagging.tokenised import Tokenised
from corpus.text.span_table import Spans
from corpus.workspace import Workspace

_TWEETS_PER_TASK = 1000
_SPANS_PER_TASK = 8000
_TOKENS_PER_LOAD = 5_000_000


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
                self._add_tweets(batch, np.fromiter(map(known.__getitem__, digests), np.int32)[tokens])
            self.index.write_if_many()

    def each_span_once(self, batches: Iterable[Tokenised]) -> None:
        """Analyses only the spans that are new, for a tagger that ignores context.

        A span then has one analysis, whose id is known beforehand. So the tweets are stored and indexed while the
        workers analyse.
        """
        store = self.workspace.store
        known_keys, known_ids = self._stored_spans()
        for load in _in_loads(batches):
            spans = Spans.concatenated([batch.spans for batch in load]).compacted()
            keys = _keys(*spans.table.columns)
            places = pc.index_in(keys, known_keys).fill_null(-1).to_numpy()
            new = np.flatnonzero(places < 0)
            tasks = [
                spans.table.take(new[start : start + _SPANS_PER_TASK]) for start in range(0, len(new), _SPANS_PER_TASK)
            ]
            results = self.workspace.workers.start(partial(analyse_each_alone, self.tagging.make_tagger), tasks)

            ids = np.empty(len(keys), np.int32)
            ids[places >= 0] = known_ids[places[places >= 0]]
            ids[new] = store.tags.next_analysis_id() + np.arange(len(new))
            starts = offsets_of(np.array([len(batch.spans.ids) for batch in load]))
            with store.transaction():
                for batch, tokens in zip(load, np.split(ids[spans.ids], starts[1:-1]), strict=True):
                    self._add_tweets(batch, tokens)
                self.index.write()
                for analyses in results:
                    store.tags.add_analyses(self.tagger, by_name(analyses))
            known_keys = pa.concat_arrays([known_keys, keys.take(new)])
            known_ids = np.concatenate([known_ids, ids[new]])

    def _stored_spans(self) -> tuple[Column, Ints]:
        """The key of the span behind each stored analysis, and that analysis's id."""
        keys = [text_column([])]
        ids = [np.zeros(0, np.int32)]
        for its_ids, *columns in self.workspace.store.tags.analysed_spans(self.tagger):
            keys.append(_keys(*map(text_column, columns)))
            ids.append(np.array(its_ids, np.int32))
        return pa.concat_arrays(keys), np.concatenate(ids)

    def _add_tweets(self, batch: Tokenised, tokens: Ints) -> None:
        lengths = batch.spans.lengths
        as_json = glued("[", joined(pa.array(tokens).cast(pa.string()), lengths, ","), "]")
        columns = by_name(batch.tweets) | {"length": lengths, "tokens": as_json}
        self.workspace.store.tags.add_tweets(self.tagger, columns)
        self.index.note(tokens, np.repeat(batch.ids, lengths))
        self.advance(len(batch))


def _keys(kinds: Column, texts: Column, cues: Column) -> Column:
    """What tells spans apart. A cue's name is stored as its lemma, which has a limit."""
    return glued(kinds, texts, pc.utf8_slice_codeunits(cues, 0, LONGEST_WORD), separator="\t")


def _in_loads(batches: Iterable[Tokenised]) -> Iterator[list[Tokenised]]:
    load: list[Tokenised] = []
    tokens = 0
    for batch in batches:
        load.append(batch)
        tokens += len(batch.spans.ids)
        if tokens >= _TOKENS_PER_LOAD:
            yield load
            load = []
            tokens = 0
    if load:
        yield load
