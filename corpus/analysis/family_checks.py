"""The audit's checks of what stands on two sides of a split. They work out the families afresh."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from corpus.analysis.checks import LEAK, OK, WARNING, Check
from corpus.identity.families import families, members_with_family_keys, near_copies_in, peoples_family_keys, related
from corpus.identity.family_keys import FamilyKeys
from corpus.options import FilterOptions
from corpus.runtime.arrays import Mask
from corpus.scheme import COMPUTED_ORIGINS, SPLITS
from corpus.store.records import Snapshot
from corpus.text.folding import fold
from corpus.workspace import Workspace

_WORD = re.compile(r"\w+")
_MOST_TESTED = 2000
_COMPARED_AT_ONCE = 20_000
_LEAKING_SHARE = 0.005
_LARGE_FAMILY_SHARE = 0.05
_LARGE_FAMILY_SIZE = 20  # in a small snapshot, two copies are a large share


def family_checks(workspace: Workspace, snapshot: Snapshot) -> Iterator[Check]:
    columns = "split", "origin", "digest", "duplicate_key", "clean_text"
    members, family_keys = members_with_family_keys(workspace.store, snapshot, *columns)
    yield _copies_across_splits(family_keys, members["split"])
    texts: dict[str, list[str]] = {split: [] for split in SPLITS}
    for row in np.argsort(members["digest"]).tolist():  # which is as good as a random order
        texts[members["split"][row]].append(members["clean_text"][row])
    yield _near_copies_across_splits(texts["test"][:_MOST_TESTED], texts["train"], near_copies_in([snapshot]))
    yield _largest_family(members["duplicate_key"])
    yield from _held_out(workspace, snapshot, family_keys, np.isin(members["origin"], COMPUTED_ORIGINS))


def _copies_across_splits(family_keys: FamilyKeys, splits: Sequence[str]) -> Check:
    """Counts the families, near copies aside, that have members in more than one split."""
    name = "duplicates across splits"
    numbers = families(family_keys, near_copies=0).numbers
    # A family's number, once for each split that it stands in.
    once_per_split = np.unique(np.stack([numbers, list(map(SPLITS.index, splits))]), axis=1)[0]
    if crossing := int((np.bincount(once_per_split) > 1).sum()):
        return Check(name, LEAK, crossing, f"{crossing:,} posts, or their copies, stand in two splits")
    return Check(name, OK, 0, f"none; {len(family_keys) - len(once_per_split):,} copies stay within a split")


def _near_copies_across_splits(test: list[str], train: list[str], threshold: float) -> Check:
    """Counts the test texts that have a near copy in train."""
    threshold = threshold or FilterOptions.near_copies  # the usual one, if the snapshot did not look for them
    copied = int((highest_similarities(test, train) >= threshold).sum())
    share = copied / max(len(test), 1)
    status = OK
    finding = f"{copied:,} of {len(test):,} test tweets share {threshold:.0%} of their word pairs with a tweet of train"
    if copied:
        status = LEAK if share >= _LEAKING_SHARE else WARNING
        finding += "; a new snapshot keeps such tweets together, unless --near-copies is 0"
    return Check("near copies across splits", status, round(share, 4), finding)


def _pairs_in(text: str) -> set[tuple[str, str]]:
    words = _WORD.findall(fold(text))
    return set(pairwise(words))


def highest_similarities(texts: Sequence[str], others: Sequence[str]) -> NDArray[np.float64]:
    """For each text, its highest Jaccard similarity of word pairs to any of the others. Every two are compared."""
    from sklearn.feature_extraction.text import CountVectorizer

    highest = np.zeros(len(texts))
    pairs = list(map(_pairs_in, texts))
    if not any(pairs):
        return highest
    vectorizer = CountVectorizer(analyzer=list, dtype=np.int32)
    matrix = vectorizer.fit_transform(pairs)
    sizes = np.array(list(map(len, pairs)))
    for start in range(0, len(others), _COMPARED_AT_ONCE):
        other_pairs = list(map(_pairs_in, others[start : start + _COMPARED_AT_ONCE]))
        other_sizes = np.array(list(map(len, other_pairs)))
        # A row for each text and a column for each other, with the number of pairs that they share.
        shared = (matrix @ vectorizer.transform(other_pairs).T).tocoo()
        unions = sizes[shared.row] + other_sizes[shared.col] - shared.data
        np.maximum.at(highest, shared.row, shared.data / unions)
    return highest


def _largest_family(keys: Sequence[int]) -> Check:
    size = int(np.unique(keys, return_counts=True)[1].max())
    share = size / len(keys)
    finding = f"{size:,} of {len(keys):,} members, which share one split"
    is_large = share > _LARGE_FAMILY_SHARE and size > _LARGE_FAMILY_SIZE
    return Check("largest family", WARNING if is_large else OK, size, finding)


def _held_out(workspace: Workspace, snapshot: Snapshot, family_keys: FamilyKeys, is_computed: Mask) -> Iterator[Check]:
    """For each labeller of people, counts the members under a computed label that it should have held out."""
    if not is_computed.any():
        return
    extra_cues = tuple(snapshot.recipe["tagging"]["extra_cues"])
    for name in workspace.store.labels.people():
        peoples_keys = peoples_family_keys(workspace, extra_cues, [name])
        is_related = related(family_keys, peoples_keys, near_copies_in([snapshot]))
        if leaked := int((is_related & is_computed).sum()):
            finding = f"{leaked:,} members with computed labels are tweets that {name} labelled, or their copies"
            yield Check(f"held out: {name}", LEAK, leaked, f"{finding}; a new snapshot leaves them out")
        else:
            yield Check(f"held out: {name}", OK, 0, "none of their tweets is a member under a computed label")
