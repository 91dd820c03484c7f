"""Near copies: texts whose sets of word pairs have a high Jaccard similarity, such as those of one template.

Most texts have too many pairs of their own to be near any other, and are set aside at once. Among the rest, MinHash
proposes a bounded number of neighbours for each text, and the similarity of each proposal is computed exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from corpus.runtime.arrays import Ints, changes, sorted_distinct, stable_order
from corpus.runtime.columns import Column, distinct
from corpus.runtime.digests import digest
from corpus.runtime.threads import made_ahead

Indices = NDArray[np.intp]
Links = NDArray[np.intp]  # two rows: the texts at the two ends of each link

_BANDS = 26
_MOST_MISSED = 0.001  # the chance that no band proposes two texts whose similarity is just the threshold
_NEIGHBOURS = 6  # that a text is compared with in one band, however many share its bucket
_TIE_BITS = 10  # of the hash that orders the texts within a bucket
_BUCKET_MULTIPLIER = np.uint64(0x9E37_79B9_7F4A_7C15)  # 2**64 over the golden ratio, which spreads hashes evenly
_LINKS_PER_STEP = 30_000
# A group that holds more of the texts than this is searched for chains, whose ends have nothing in common.
_LARGEST_SHARE = 0.05
_NEVER_CUT = 100  # texts in a group, however small the corpus
_STILL_ALIKE = 0.2  # the similarity to its leader that keeps a text in a piece of a chain


@dataclass(frozen=True)
class NearCopies:
    """Groups of near copies. A text here is a distinct set of word pairs, and each row has up to two."""

    texts: Indices  # for each row, the numbers of its two sets of pairs among the distinct ones; -1 for an empty set
    groups: Indices  # for each text, a number that is equal for those that near copies connect
    cut_links: Links  # near copies that are in different groups, since a chain was cut between them

    def across_a_cut(self, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Marks the rows that are near copies of the given ones, though in another group."""
        left, right = self.cut_links
        given = self.texts[rows]
        near = np.concatenate([right[np.isin(left, given)], left[np.isin(right, given)]])
        return np.asarray(np.isin(self.texts, near).any(axis=1))


def find_near_copies(pairs_of_rows: NDArray[np.object_], threshold: float) -> NearCopies:
    """Groups the near copies among results of `word_pairs`. The groups do not depend on the order of the rows."""
    all_sets = pa.array(pairs_of_rows.ravel(), pa.large_binary())
    is_set = pc.binary_length(all_sets).to_numpy() > 0
    sets, numbers = distinct(all_sets.filter(is_set))
    texts = np.full(len(all_sets), -1)
    texts[is_set] = numbers
    groups = np.arange(len(sets))
    cut_links = np.empty((2, 0), np.intp)

    candidates = _with_enough_shared_pairs(sets, threshold)
    if len(candidates):
        candidates = candidates[pc.sort_indices(sets.take(candidates)).to_numpy()]
        pair_sets = _PairSets(sets.take(candidates), threshold)
        candidate_groups, links = pair_sets.connect()
        largest = max(_NEVER_CUT, _LARGEST_SHARE * len(sets))
        group_sizes = np.bincount(candidate_groups)
        in_chains = np.flatnonzero(group_sizes[candidate_groups] > largest)
        # New groups are numbered after those that exist, so that no two meet by chance.
        if in_chains.size:
            candidate_groups[in_chains] = len(candidates) + pair_sets.cut_up(in_chains, links)
            cut_links = candidates[pair_sets.links_between(candidate_groups)]
        groups[candidates] = len(sets) + candidate_groups
    return NearCopies(texts.reshape(pairs_of_rows.shape), groups, cut_links)


def _unpacked(texts: Column) -> tuple[NDArray[np.uint32], Indices, Indices]:
    """Returns all the pairs in one array, where each text's pairs begin, and how many it has."""
    sizes = pc.binary_length(texts).to_numpy() // 4
    starts = np.cumsum(sizes) - sizes
    return np.frombuffer(texts.buffers()[2], np.uint32, sizes.sum()), starts, sizes


def _with_enough_shared_pairs(texts: Column, threshold: float) -> Indices:
    """Finds the texts that may have a near copy: no similarity exceeds the share of pairs that occur elsewhere."""
    if not len(texts):
        return np.empty(0, np.intp)
    pairs, starts, sizes = _unpacked(texts)
    _, numbers = sorted_distinct(pairs)
    is_shared = (np.bincount(numbers) > 1)[numbers]
    shared_counts = np.add.reduceat(is_shared, starts, dtype=np.int32)
    return np.flatnonzero(shared_counts / sizes >= threshold)


class _PairSets:
    """Texts as sets of word pairs."""

    def __init__(self, texts: Column, threshold: float) -> None:
        from scipy.sparse import csr_array

        self._threshold = threshold
        self._pairs, self._starts, self._sizes = _unpacked(texts)
        # A row for each text and a column for each distinct pair.
        _, columns = sorted_distinct(self._pairs)
        row_bounds = np.append(self._starts, len(columns)).astype(columns.dtype)
        self._matrix = csr_array((np.ones(len(columns), np.int8), columns, row_bounds))

    def connect(self) -> tuple[Indices, Links]:
        """Returns each text's group, and links enough to hold every group together."""
        groups = np.arange(len(self._sizes))
        links = [np.empty((2, 0), np.intp)]
        with made_ahead(self._proposals(), 2) as bands:
            for proposed in bands:
                new_links = self._near(_between_groups(proposed, groups))
                if new_links.size:
                    links.append(new_links)
                    groups = components(len(groups), groups[new_links])[groups]
        return groups, np.concatenate(links, axis=1)

    def links_between(self, groups: Indices) -> Links:
        """Finds the near copies that stand in different groups."""
        links = [self._near(_between_groups(proposed, groups)) for proposed in self._proposals()]
        return np.unique(np.concatenate(links, axis=1), axis=1)

    def cut_up(self, texts: Indices, links: Links) -> Indices:
        """Regroups these texts. A group grows along the links from a leader, as far as texts are still like it.

        Texts of the commonest pairs lead first, so that a template's many copies stay together.
        """
        neighbours: dict[int, list[int]] = {}
        for left, right in links.T.tolist():
            neighbours.setdefault(left, []).append(right)
            neighbours.setdefault(right, []).append(left)
        # For each text, the mean number of texts that have one of its pairs.
        commonness = self._matrix @ np.bincount(self._matrix.indices) / self._sizes
        leaders: dict[int, int] = {}
        for leader in texts[np.argsort(-commonness[texts], kind="stable")].tolist():
            leaders_pairs = self._set_of(leader)
            waiting = [leader]
            while waiting:
                text = waiting.pop()
                if text not in leaders and _jaccard(leaders_pairs, self._set_of(text)) >= _STILL_ALIKE:
                    leaders[text] = leader
                    waiting += neighbours[text]
        return np.array([leaders[text] for text in texts.tolist()], np.intp)

    def _set_of(self, text: int) -> set[int]:
        start = self._starts[text]
        return set(self._pairs[start : start + self._sizes[text]].tolist())

    def _band_width(self) -> int:
        """Chooses the most hashes for a band with which near copies are still hardly ever missed.

        Two texts of similarity s agree in a band of w hashes with the chance s**w.
        """
        for width in (4, 3, 2):
            if (1 - self._threshold**width) ** _BANDS < _MOST_MISSED:
                return width
        return 1

    def _proposals(self) -> Iterator[Links]:
        """Yields, for each band of MinHash, links between texts that stand close together in one of its buckets."""
        width = self._band_width()
        tie_breaker = self._min_hash("first")
        for band in range(_BANDS):
            buckets = np.zeros(len(self._sizes), np.uint64)
            for index in range(width):
                min_hash = self._min_hash(f"{band} {index}")
                buckets = (buckets + min_hash) * _BUCKET_MULTIPLIER
            order, sorted_buckets = _sorted_by_bucket(buckets, tie_breaker)
            tie_breaker = min_hash
            proposed = []
            for distance in range(1, _NEIGHBOURS + 1):
                positions = np.flatnonzero(sorted_buckets[distance:] == sorted_buckets[:-distance])
                proposed.append(np.stack([order[positions], order[positions + distance]]))
            yield self._of_like_size(np.concatenate(proposed, axis=1))

    def _of_like_size(self, links: Links) -> Links:
        """Keeps the links that may be near: no similarity exceeds the ratio of two texts' sizes."""
        left, right = self._sizes[links]
        return np.compress(np.minimum(left, right) / np.maximum(left, right) >= self._threshold, links, axis=1)

    def _min_hash(self, seed: str) -> NDArray[np.uint32]:
        """Returns each text's lowest hash of a pair, under the hash function that the seed picks."""
        mask = np.uint32(digest(f"mask {seed}") % 2**32)
        factor = np.uint32(digest(f"factor {seed}") % 2**32 | 1)
        lowest = np.empty(len(self._sizes), np.uint32)
        for texts, pairs in self._by_size:
            hashes = pairs ^ mask
            hashes *= factor
            lowest[texts] = hashes.min(0)
        return lowest

    @cached_property
    def _by_size(self) -> list[tuple[Ints, NDArray[np.uint32]]]:
        """The texts of each size, with a column of pairs for each. NumPy is far quicker down columns than in ranges."""
        order = stable_order(self._sizes)
        groups = np.split(order, np.flatnonzero(changes(self._sizes[order]))[1:])
        return [
            (texts, self._pairs[self._starts[texts] + np.arange(self._sizes[texts[0]])[:, None]]) for texts in groups
        ]

    def _near(self, proposed: Links) -> Links:
        """Keeps the proposed links whose similarity reaches the threshold."""
        is_near = np.zeros(proposed.shape[1], bool)
        for start in range(0, len(is_near), _LINKS_PER_STEP):
            left, right = proposed[:, start : start + _LINKS_PER_STEP]
            shared = np.diff(self._matrix[left].multiply(self._matrix[right]).tocsr().indptr)
            similarity = shared / (self._sizes[left] + self._sizes[right] - shared)
            is_near[start : start + _LINKS_PER_STEP] = similarity >= self._threshold
        return proposed[:, is_near]


def _between_groups(links: Links, groups: Indices) -> Links:
    """Keeps the links whose ends are in different groups."""
    return np.compress(groups[links[0]] != groups[links[1]], links, axis=1)


def _sorted_by_bucket(buckets: NDArray[np.uint64], tie_breaker: NDArray[np.uint32]) -> tuple[Indices, NDArray[Any]]:
    """Returns the texts in the order of their buckets, and those buckets.

    The tie breaker, a MinHash, puts the most similar texts of a large bucket side by side. Sorting numbers is several
    times quicker than sorting by them, so each text becomes one number: its bucket, its tie breaker and its index.
    """
    index_bits = len(buckets).bit_length()
    low_bits = index_bits + _TIE_BITS
    numbers = buckets >> low_bits
    numbers = (numbers << _TIE_BITS) | (tie_breaker % 2**_TIE_BITS)
    numbers = (numbers << index_bits) | np.arange(len(buckets), dtype=np.uint64)
    numbers.sort()
    order = (numbers % 2**index_bits).astype(np.intp)
    return order, numbers >> low_bits


def _jaccard(left: set[int], right: set[int]) -> float:
    return len(left & right) / len(left | right)


def components(size: int, links: NDArray[Any]) -> Indices:
    """Numbers each of `size` nodes by its connected component."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (size, size))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.intp)
