"""Whether a snapshot can be trusted."""

from collections.abc import Iterator

import numpy as np

from corpus.analysis.authors import author_check
from corpus.analysis.checks import LEAK, OK, WARNING, Check
from corpus.analysis.confounds import Buckets, Predictability, predictability, provenance
from corpus.analysis.family_checks import family_checks
from corpus.analysis.text_checks import leftover_checks, marker_checks
from corpus.snapshots.verification import Verification, verify_snapshot
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.workspace import Workspace

_ABOVE_CHANCE = 0.15  # of macro-F1, from which a trait is a confound
_NOT_IN_CLEAN_TEXT = ("mentions", "links")


def audit(workspace: Workspace, snapshot: Snapshot) -> list[Check]:
    """Runs every check. Only the hash is checked if it does not match, or if no member is left."""
    store = workspace.store
    verification = verify_snapshot(store, snapshot.name)
    has_members = verification.erased + verification.deleted < verification.members
    if not verification.intact or not has_members:
        return [_hash_check(verification)]
    return [
        _hash_check(verification),
        *leftover_checks(store, snapshot),
        *family_checks(workspace, snapshot),
        *_confound_checks(_text_traits(store, snapshot)),
        *marker_checks(store, snapshot),
        *_confound_checks(provenance(store, snapshot)),
        author_check(store, snapshot),
    ]


def _hash_check(verification: Verification) -> Check:
    if verification.intact:
        return Check("content hash", OK, 0, f"matches; {verification.erased:,} members are erased")
    return Check("content hash", LEAK, verification.altered, "does not match the members")


def _text_traits(store: Store, snapshot: Snapshot) -> dict[str, Predictability]:
    """How well the class follows from a text's length, and from whether it has mentions or links."""
    traits = {"length": Buckets(), "mentions": Buckets(), "links": Buckets()}
    parts = []
    for rows in store.members.batches(snapshot, "label", "duplicate_key", "text", "clean_text"):
        traits["length"].add([min(len(member.clean_text) // 10, 30) for member in rows])
        traits["mentions"].add(["@" in member.text for member in rows])
        traits["links"].add(["://" in member.text for member in rows])
        parts.append(np.array([(snapshot.classes.index(member.label), member.duplicate_key) for member in rows]))
    labels, keys = np.concatenate(parts).T
    return {name: predictability(buckets.array(), labels, keys, snapshot.classes) for name, buckets in traits.items()}


def _confound_checks(traits: dict[str, Predictability]) -> Iterator[Check]:
    for name, result in traits.items():
        status = OK
        finding = f"macro-F1 {result.macro_f1:.2f} where chance is {result.chance:.2f}"
        if result.set_apart or result.macro_f1 >= result.chance + _ABOVE_CHANCE:
            status = WARNING
            finding = f"confounded by {name}: {finding}"
            if result.set_apart:
                finding += f"; it sets apart {', '.join(result.set_apart)}"
            if name in _NOT_IN_CLEAN_TEXT:
                finding += "; clean text hides them, raw text does not"
        yield Check(f"class from {name} alone", status, round(result.macro_f1, 3), finding)
