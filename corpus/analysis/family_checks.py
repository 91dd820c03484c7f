"""The audit's checks of what stands on two sides of a split. They trust nothing that the snapshot stored of it."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from corpus.analysis.checks import LEAK, OK, WARNING, Check
from corpus.identity.families import (
    FamilyKeys,
    families,
    members_with_family_keys,
    near_copies_in,
    peoples_family_keys,
    related,
)
from corpus.options import FilterOptions
from corpus.scheme import COMPUTED_ORIGINS, SPLITS
from corpus.store.records import Snapshot
from corpus.text.folding import fold
from corpus.workspace import Workspace

_WORD = re.compile(r"\w+")
_MOST_TESTED = 2000
_TRAINED_AT_ONCE = 20_000
_LEAKING_SHARE = 0.005
_LARGE_FAMILY = 0.05


def family_checks(workspace: Workspace, snapshot: Snapshot) -> Iterator[Check]:
    columns = "split", "origin", "digest", "duplicate_key", "clean_text"
    members, family_keys = members_with_family_keys(workspace.store, snapshot, *columns)
    yield _copies_across_splits(family_keys, members["split"])
    texts: dict[str, list[str]] = {split: [] for split in SPLITS}
    for place in np.argsort(members["digest"]).tolist():  # which is as good as a random order
        texts[members["split"][place]].append(members["clean_text"][place])
    yield _near_copies_across_splits(texts["test"][:_MOST_TESTED], texts["train"], near_copies_in([snapshot]))
    yield _largest_family(members["duplicate_key"])
    yield from _held_out(workspace, snapshot, family_keys, np.isin(members["origin"], COMPUTED_ORIGINS))


def _copies_across_splits(family_keys: FamilyKeys, splits: Sequence[str]) -> Check:
    numbers = families(family_keys, near_copies=0).numbers
    placed = np.unique(np.stack([numbers, list(map(SPLITS.index, splits))]), axis=1)[0]
    if crossing := int((np.bincount(placed) > 1).sum()):
        finding = f"{crossing:,} posts, or their copies, stand in two splits"
        return Check("duplicates across splits", LEAK, crossing, finding)
    return Check(
        "duplicates across splits", OK, 0, f"none; {len(family_keys) - len(placed):,} copies stay within a split"
    )


def _near_copies_across_splits(test: list[str], train: list[str], threshold: float) -> Check:
    """Where the snapshot did not look for near copies, by the usual threshold."""
    threshold = threshold or FilterOptions.near_copies
    found = int((highest_similarities(test, train) >= threshold).sum())
    share = found / max(len(test), 1)
    finding = f"{found:,} of {len(test):,} test tweets share {threshold:.0%} of their word pairs with a tweet of train"
    if found:
        finding += "; a new snapshot keeps such tweets together, unless --near-copies is 0"
    status = LEAK if share >= _LEAKING_SHARE else WARNING if found else OK
    return Check("near copies across splits", status, round(share, 4), finding)


def _pairs_in(text: str) -> set[tuple[str, str]]:
    words = _WORD.findall(fold(text))
    return set(pairwise(words))


def highest_similarities(texts: Sequence[str], others: Sequence[str]) -> np.typing.NDArray[np.float64]:
    """For each text, its highest Jaccard similarity of word pairs to any of the others. Every two are compared."""
    from sklearn.feature_extraction.text import CountVectorizer

    highest = np.zeros(len(texts))
    ours = list(map(_pairs_in, texts))
    if not any(ours):
        return highest
    counter = CountVectorizer(analyzer=list, dtype=np.int32)
    matrix = counter.fit_transform(ours)
    sizes = np.array(list(map(len, ours)))
    for start in range(0, len(others), _TRAINED_AT_ONCE):
        theirs = list(map(_pairs_in, others[start : start + _TRAINED_AT_ONCE]))
        shared = (matrix @ counter.transform(theirs).T).tocoo()
        unions = sizes[shared.row] + np.array(list(map(len, theirs)))[shared.col] - shared.data
        np.maximum.at(highest, shared.row, shared.data / unions)
    return highest


def _largest_family(keys: Sequence[int]) -> Check:
    size = int(np.unique(keys, return_counts=True)[1].max())
    share = size / len(keys)
    finding = f"{size:,} of {len(keys):,} members, which share one split"
    # In a small snapshot, two copies are a large share.
    return Check("largest family", WARNING if share > _LARGE_FAMILY and size > 20 else OK, size, finding)


def _held_out(
    workspace: Workspace, snapshot: Snapshot, family_keys: FamilyKeys, is_computed: np.typing.NDArray[np.bool_]
) -> Iterator[Check]:
    extra_cues = tuple(snapshot.recipe["tagging"]["extra_cues"])
    for name in workspace.store.labels.people() if is_computed.any() else ():
        theirs = peoples_family_keys(workspace, extra_cues, [name])
        if held := int((related(family_keys, theirs, near_copies_in([snapshot])) & is_computed).sum()):
            finding = f"{held:,} members with computed labels are tweets that {name} labelled, or their copies"
            yield Check(f"held out: {name}", LEAK, held, f"{finding}; a new snapshot leaves them out")
        else:
            yield Check(f"held out: {name}", OK, 0, "none of their tweets is a member under a computed label")
