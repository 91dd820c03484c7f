"""Near copies: texts whose sets of word pairs have a high Jaccard similarity, such as those of one template.

Most texts have too many pairs of their own to be near any other, and are set aside at once. Among the rest, MinHash
proposes a bounded number of neighbours for each text, and the similarity of each proposal is computed exactly.
"""

import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from corpus.runtime.digests import digest

Places = NDArray[np.intp]
Links = NDArray[np.intp]  # two rows: the texts at the two ends of each link

_WORD = re.compile(r"\w+")
_BANDS = 26
_MOST_MISSED = 0.001  # the chance that no band proposes two texts whose similarity is just the threshold
_NEIGHBOURS = 6  # that a text is compared with in one band, however many share its bucket
_TIE_BITS = 10
_LINKS_PER_STEP = 200_000
# A group that holds more of the texts than this is searched for chains, whose ends have nothing in common.
_LARGEST_SHARE = 0.05
_NEVER_CUT = 100
_STILL_ALIKE = 0.2


def word_pairs(clean_text: str) -> tuple[bytes, bytes]:
    """Its pairs of neighbouring words; and, if it has numbers, those without them, since a template varies these."""
    words = " ".join(_WORD.findall(clean_text.casefold().replace("ё", "е"))).encode().split()
    without_numbers = list(filterfalse(bytes.isdigit, words))
    return _packed_pairs(words), _packed_pairs(without_numbers) if len(without_numbers) < len(words) else b""


def _packed_pairs(words: list[bytes]) -> bytes:
    """Their distinct hashes, sorted. A checksum that starts from the first word's is that of both words."""
    return array("I", sorted(set(map(crc32, words[1:], map(crc32, words))))).tobytes()


@dataclass(frozen=True)
class NearCopies:
    texts: Places  # for each row, the numbers of its two sets of pairs among the distinct ones; -1 for an empty set
    groups: Places  # for each text, a number that is equal for those that near copies connect
    cut_links: Links  # near copies that are in different groups, since a chain was cut between them

    def across_a_cut(self, rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which rows are near copies of the given ones, though in another group."""
        one, other = self.cut_links
        given = self.texts[rows]
        near = np.concatenate([other[np.isin(one, given)], one[np.isin(other, given)]])
        return np.asarray(np.isin(self.texts, near).any(axis=1))


def find_near_copies(pairs_of_rows: NDArray[np.object_], threshold: float) -> NearCopies:
    """Each row is a result of `word_pairs`. What is found does not depend on the order of the rows."""
    every = pairs_of_rows.ravel().tolist()
    distinct = sorted(set(every) - {b""})
    numbers = {pairs: number for number, pairs in enumerate(distinct)}
    texts = np.array([numbers.get(pairs, -1) for pairs in every], np.intp).reshape(pairs_of_rows.shape)
    groups = np.arange(len(distinct))
    cut_links = np.empty((2, 0), np.intp)

    candidates = _with_enough_shared_pairs(distinct, threshold)
    if len(candidates):
        sets = _PairSets([distinct[text] for text in candidates], threshold)
        found, links = sets.connect()
        largest = max(_NEVER_CUT, _LARGEST_SHARE * len(distinct))
        if (in_chains := np.flatnonzero(np.bincount(found)[found] > largest)).size:
            found[in_chains] = len(found) + sets.cut_up(in_chains, links)
            cut_links = candidates[sets.links_between(found)]
        groups[candidates] = len(distinct) + found
    return NearCopies(texts, groups, cut_links)


def _unpacked(texts: Sequence[bytes]) -> tuple[NDArray[np.uint32], Places, Places]:
    """All pairs in a row, where each text's begin, and how many it has."""
    sizes = np.fromiter(map(len, texts), np.intp, len(texts)) // 4
    return np.frombuffer(b"".join(texts), np.uint32), np.cumsum(sizes) - sizes, sizes


def _with_enough_shared_pairs(texts: Sequence[bytes], threshold: float) -> Places:
    """A text's similarity to any other is at most the share of its pairs that occur elsewhere."""
    pairs, starts, sizes = _unpacked(texts)
    if not len(pairs):
        return np.empty(0, np.intp)
    order = np.argsort(pairs)
    is_repeat = np.diff(pairs[order]) == 0
    is_shared = np.zeros(len(pairs), bool)
    is_shared[order[1:][is_repeat]] = True
    is_shared[order[:-1][is_repeat]] = True
    return np.flatnonzero(np.add.reduceat(is_shared, starts, dtype=np.int32) / sizes >= threshold)


class _PairSets:
    """Texts as sets of word pairs."""

    def __init__(self, texts: Sequence[bytes], threshold: float) -> None:
        from scipy.sparse import csr_array

        self._threshold = threshold
        self._pairs, self._starts, self._sizes = _unpacked(texts)
        columns = np.unique(self._pairs, return_inverse=True)[1]
        self._matrix = csr_array((np.ones(len(columns), np.int8), columns, np.append(self._starts, len(columns))))

    def connect(self) -> tuple[Places, Links]:
        """Each text's group, and links enough to hold every group together."""
        groups = np.arange(len(self._sizes))
        links = [np.empty((2, 0), np.intp)]
        for proposed in self._proposals():
            found = self._near(proposed[:, groups[proposed[0]] != groups[proposed[1]]])
            if found.size:
                links.append(found)
                groups = components(len(groups), groups[found])[groups]
        return groups, np.concatenate(links, axis=1)

    def links_between(self, groups: Places) -> Links:
        links = [self._near(proposed[:, groups[proposed[0]] != groups[proposed[1]]]) for proposed in self._proposals()]
        return np.unique(np.concatenate(links, axis=1), axis=1)

    def cut_up(self, texts: Places, links: Links) -> Places:
        """New groups for these texts. Each grows along the links from a leader, as far as texts are still like it.

        Texts of the commonest pairs lead first, so that a template's many copies stay together.
        """
        neighbours: dict[int, list[int]] = {}
        for one, other in links.T.tolist():
            neighbours.setdefault(one, []).append(other)
            neighbours.setdefault(other, []).append(one)
        commonness = self._matrix @ np.bincount(self._matrix.indices) / self._sizes
        leaders: dict[int, int] = {}
        for leader in texts[np.argsort(-commonness[texts], kind="stable")].tolist():
            leading = self._set_of(leader)
            waiting = [leader]
            while waiting:
                text = waiting.pop()
                if text not in leaders and _jaccard(leading, self._set_of(text)) >= _STILL_ALIKE:
                    leaders[text] = leader
                    waiting += neighbours[text]
        return np.array([leaders[text] for text in texts.tolist()], np.intp)

    def _set_of(self, text: int) -> set[int]:
        return set(self._pairs[self._starts[text] : self._starts[text] + self._sizes[text]].tolist())

    def _proposals(self) -> Iterator[Links]:
        """For each band of MinHash, texts that stand close together in one of its buckets."""
        widths = (width for width in (4, 3, 2) if (1 - self._threshold**width) ** _BANDS < _MOST_MISSED)
        width = next(widths, 1)
        tie_breaker = self._min_hash("first")
        for band in range(_BANDS):
            buckets = np.zeros(len(self._sizes), np.uint64)
            for place in range(width):
                min_hash = self._min_hash(f"{band} {place}")
                buckets = (buckets + min_hash) * np.uint64(0x9E37_79B9_7F4A_7C15)
            order, ordered = _sorted_by_bucket(buckets, tie_breaker)
            tie_breaker = min_hash
            proposed = []
            for distance in range(1, _NEIGHBOURS + 1):
                places = np.flatnonzero(ordered[distance:] == ordered[:-distance])
                proposed.append(np.stack([order[places], order[places + distance]]))
            yield np.concatenate(proposed, axis=1)

    def _min_hash(self, seed: str) -> NDArray[np.uint32]:
        mask = np.uint32(digest(f"mask {seed}") % 2**32)
        factor = np.uint32(digest(f"factor {seed}") % 2**32 | 1)
        hashes = self._pairs ^ mask
        hashes *= factor
        return np.minimum.reduceat(hashes, self._starts)

    def _near(self, proposed: Links) -> Links:
        """Those of the proposals whose similarity reaches the threshold."""
        is_near = np.zeros(proposed.shape[1], bool)
        for start in range(0, len(is_near), _LINKS_PER_STEP):
            one, other = proposed[:, start : start + _LINKS_PER_STEP]
            shared = np.diff(self._matrix[one].multiply(self._matrix[other]).tocsr().indptr)
            similarity = shared / (self._sizes[one] + self._sizes[other] - shared)
            is_near[start : start + _LINKS_PER_STEP] = similarity >= self._threshold
        return proposed[:, is_near]


def _sorted_by_bucket(buckets: NDArray[np.uint64], tie_breaker: NDArray[np.uint32]) -> tuple[Places, NDArray[Any]]:
    """The texts in the order of their buckets, and those buckets. A hash puts a large bucket's likest side by side.

    Sorting numbers is several times quicker than sorting by them, so each text's place goes into its lowest bits.
    """
    place_bits = len(buckets).bit_length()
    low_bits = place_bits + _TIE_BITS
    numbers = buckets >> low_bits << _TIE_BITS | tie_breaker % 2**_TIE_BITS
    numbers = np.sort(numbers << place_bits | np.arange(len(buckets), dtype=np.uint64))
    return (numbers % 2**place_bits).astype(np.intp), numbers >> low_bits


def _jaccard(one: set[int], other: set[int]) -> float:
    return len(one & other) / len(one | other)


def components(size: int, links: NDArray[Any]) -> Places:
    """A number for each of `size` nodes, equal for those that the links connect."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (size, size))
    return np.asarray(csgraph.connected_components(graph, directed=False)[1], np.intp)
