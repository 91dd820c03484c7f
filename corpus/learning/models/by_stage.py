"""Which stage of `model train` each label is for: cues for a start, a model's labels next, and people's last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpus.classes import is_sentiment
from corpus.errors import CorpusError
from corpus.learning.examples import Examples, members_of, united
from corpus.learning.linear import NEUTRAL_CODE
from corpus.runtime.arrays import Mask
from corpus.scheme import MODEL, PEOPLE, UNKNOWN
from corpus.store import Store
from corpus.store.records import Snapshot


@dataclass(frozen=True)
class Labelled:
    """The examples for one stage, and the snapshots that gave any."""

    snapshots: list[Snapshot]
    examples: Examples

    @classmethod
    def of(cls, snapshots: Sequence[Snapshot], parts: Sequence[Examples]) -> "Labelled":
        return cls([snapshot for snapshot, part in zip(snapshots, parts, strict=True) if len(part)], united(parts))


class ByStage(NamedTuple):
    distant: Labelled
    teacher: Labelled
    last: Labelled


def by_stage(store: Store, snapshots: Sequence[Snapshot], vouched_for: Sequence[str]) -> ByStage:
    """Where there are no people's labels, given ones come last. Given labels and a model's need a neutral class."""
    parts = [members_of(store, snapshot) for snapshot in snapshots]
    for snapshot, members in zip(snapshots, parts, strict=True):
        if snapshot.name in vouched_for:
            members["origin"][members["origin"] == UNKNOWN] = PEOPLE
            if len(members) and PEOPLE not in members["origin"]:
                raise CorpusError(f"--people takes people's labels, and those of {snapshot.name} were computed.")
    has_people = any(PEOPLE in members["origin"] for members in parts)
    distant = []
    teacher = []
    last = []
    for snapshot, members in zip(snapshots, parts, strict=True):
        is_last = members["origin"] == PEOPLE if has_people else _if_complete(snapshot, members, UNKNOWN)
        is_teachers = _if_complete(snapshot, members, MODEL)
        distant.append(members[~is_last & ~is_teachers])
        teacher.append(members[is_teachers])
        last.append(members[is_last])
    return ByStage(*(Labelled.of(snapshots, stage) for stage in (distant, teacher, last)))


def _if_complete(snapshot: Snapshot, members: Examples, origin: str) -> Mask:
    """The members of this origin, unless their labels tell only positive from negative."""
    has_the_origin = members["origin"] == origin
    is_complete = not is_sentiment(snapshot.classes) or NEUTRAL_CODE in members["label"][has_the_origin]
    return np.asarray(has_the_origin & is_complete)
