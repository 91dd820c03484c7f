"""Groups of tweets within which two classes can be compared, so that a source's topics are not taken for a class's."""

import numpy as np

from corpus.runtime.arrays import Ints, Mask, Numbers, numbered
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.token_table import TokenTable

# A source with less of a class has one side only.
_FEWEST = 5
_SMALLEST_SHARE = 0.02


def has_both_sides(sides: Numbers, groups: Ints) -> Mask:
    """Whether each group holds enough tweets of side 0 and of side 1."""
    totals = np.bincount(groups, minlength=1)
    on_one_side = np.bincount(groups, sides, minlength=1)
    return np.asarray(np.minimum(on_one_side, totals - on_one_side) >= np.maximum(_FEWEST, _SMALLEST_SHARE * totals))


def pool_one_sided(sides: Numbers, sources: Ints) -> Ints:
    """A number for each tweet's source. Sources that hold one side only, as positive.csv does, share the number 0."""
    groups = numbered(sources) + 1
    return np.where(has_both_sides(sides, groups)[groups], groups, 0)


def sources_by_content(store: Store, snapshot: Snapshot, table: TokenTable) -> Ints:
    """A number for each member's source that no order of ingestion changes.

    Sources are numbered by their checksums, and a tweet that several hold belongs to the first of them.
    """
    inputs = sorted(store.recipes.inputs(snapshot), key=lambda source: (source.checksum or "", source.name))
    number_of = np.full(store.sources.last_id() + 1, len(inputs))
    number_of[[source.source for source in inputs]] = np.arange(len(inputs))
    numbers = number_of[table.sources]
    if repeats := store.members.repeats(snapshot):
        tweets, sources = np.array([(repeat.tweet, repeat.source) for repeat in repeats]).T
        np.minimum.at(numbers, np.searchsorted(table.tweets, tweets), number_of[sources])
    return numbers
