"""The workers' half of tagging: from spans to analyses, as they are stored."""

from collections.abc import Callable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from corpus.runtime.arrays import Ints
from corpus.runtime.columns import Table, text_column
from corpus.runtime.digests import digest
from corpus.russian.taggers import Tagger
from corpus.russian.tokens import Token, tag_each_alone, tag_spans
from corpus.text.folded_columns import folded_words
from corpus.text.span_table import Spans

MakeTagger = Callable[[], Tagger]

_FIELDS = ("form", "kind", "lemma", "pos", "feats")


def analyse_texts(make_tagger: MakeTagger, spans: Spans) -> tuple[Table, Ints]:
    """Tags whole texts. Returns their distinct analyses, and each token's index among those."""
    tagged = tag_spans(spans, make_tagger())
    return _as_stored(tagged.analyses), tagged.ids


def analyse_each_alone(make_tagger: MakeTagger, spans: Table) -> Table:
    """Gives each span its analysis, with a tagger that ignores context."""
    return _as_stored(tag_each_alone(spans, make_tagger()))


def _as_stored(analyses: Sequence[Token]) -> Table:
    """A folded form or lemma is left out where folding changes nothing."""
    columns = {name: text_column([analysis[index] for analysis in analyses]) for index, name in enumerate(_FIELDS)}
    columns["digest"] = pa.array(list(map(digest, map("\t".join, analyses))), pa.int64())
    for name in ("form", "lemma"):
        folded = folded_words(columns[name])
        columns[f"folded_{name}"] = pc.if_else(pc.equal(folded, columns[name]), None, folded)
    return pa.record_batch(columns)
