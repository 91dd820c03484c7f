"""corpus.tasks"""

from __future__ import annotations

import builtins
from collections.abc import Collection
from pathlib import Path

from pandas import DataFrame

from corpus.annotation.answers import Answer, record_answers, record_ruling
from corpus.annotation.handing_out import write_shares
from corpus.annotation.items import Item, Share
from corpus.annotation.merging import merge_answers
from corpus.annotation.people import ANNOTATOR, JUDGE, hand_over, hashed, new_secret, revoke, stored_name
from corpus.annotation.progress import PROGRESS, TaskDetails, count_progress, task_details
from corpus.annotation.sheets import read_answers
from corpus.annotation.tasks import create_task, labellers_to_freeze
from corpus.errors import CorpusError
from corpus.labels.guidelines import guidelines_of
from corpus.labels.votes import by_tweet
from corpus.options import FilePath, Names, TaskOptions, listed
from corpus.runtime.frames import to_frame
from corpus.snapshots.api import SnapshotDetails, Snapshots
from corpus.workspace import Feature


class Tasks(Feature):
    def create(
        self,
        name: str,
        annotators: Names,
        *,
        size: int = 500,
        overlap: int | None = None,
        snapshot: str | None = None,
        collections: Names | None = None,
        where: str | None = None,
        stratify: str | None = None,
        review: bool = False,
        unsure: str | None = None,
        again: bool = False,
        classes: Names | None = None,
        hide_cues: bool = False,
        seed: int = 0,
        guidelines: str | None = None,
    ) -> TaskDetails:
        """Draw a sample and share it out. The outcome is the labeller of the same name."""
        create_task(self._workspace, name, listed(annotators), guidelines, TaskOptions.among(locals()))
        return self.show(name)

    def list(self) -> DataFrame:
        """Every task, with how far it has come."""
        tasks = self._store.tasks
        return to_frame(
            ["task", *PROGRESS], [(name, *count_progress(by_tweet(tasks.answers(name)))) for name in tasks.all()]
        )

    def names(self) -> builtins.list[str]:
        """The tasks' names, oldest first."""
        return list(self._store.tasks.all())

    def show(self, name: str) -> TaskDetails:
        """Progress, Krippendorff's alpha, each person's pace and agreement, kappa by pair, and the confusion."""
        return task_details(self._store, name)

    def made_at(self, name: str) -> str:
        """When the task was made, in UTC."""
        return str(self._store.tasks.find(name).created_at)

    def guidelines(self, name: str) -> dict[str, str]:
        """The task's guidelines, by language."""
        return guidelines_of(self._store, name)

    def items(self, name: str, annotator: str | None) -> tuple[builtins.list[Item], int, int]:
        """An annotator's tweets or, for None, the disputes; how many of them are done; and how many there are."""
        share = self.share(name, annotator)
        return share.shown(share.items), len(share.done), len(share.items)

    def share(self, name: str, annotator: str | None, tweets: Collection[int] | None = None) -> Share:
        """The same for a page, which shows a few at a time."""
        return Share(self._store, name, annotator and stored_name(self._store, name, annotator), tweets)

    def history(self, name: str) -> DataFrame:
        """List the answers and rulings that stand no more, with what became of each."""
        earlier = self._store.tasks.earlier(self._store.tasks.find(name).name)
        rows = [
            (row.tweet, row.person, JUDGE if row.votes else ANNOTATOR, row.label, row.fate, row.ended_at, row.note)
            for row in earlier
            if row.label or row.note
        ]
        return to_frame(["tweet", "person", "role", "label", "fate", "ended_at", "note"], rows)

    def annotate(
        self,
        name: str,
        annotator: str,
        tweet: int,
        label: str | None,
        *,
        note: str | None = None,
        seconds: float | None = None,
        seen: Names | None = None,
        version: str | None = None,
    ) -> None:
        """Save one label at once. None takes it back.

        `seen` is an item's `version`: the label is refused if another has come since. `version` names the new one.
        """
        person = stored_name(self._store, name, annotator)
        versions = None if seen is None else listed(seen)
        record_answers(self._store, name, [Answer(person, int(tweet), label, note, seconds, versions, version or "")])

    def export_answers(self, name: str, file: FilePath, *, annotator: str | None = None, format: str = "table") -> int:
        """Write each annotator's tweets, or one's, as a table or for label-studio or doccano. Returns how many rows."""
        return write_shares(
            self._store, name, Path(file), annotator and stored_name(self._store, name, annotator), format
        )

    def import_answers(
        self, name: str, file: FilePath, *, annotator: str | None = None, replace_labels: bool = False
    ) -> int:
        """Read a table, or an export of Label Studio or doccano, back by `key`. Returns how many answers it took."""
        store = self._store
        store.tasks.find(name)
        rows = read_answers(store, file, name, annotator, store.labels.labeller(name).classes)
        return merge_answers(store, name, rows, may_replace=replace_labels)

    def disputes(self, name: str) -> DataFrame:
        """List the tweets on which annotators differ, with their labels and notes, and the ruling if there is one."""
        items, _, _ = self.items(name, None)
        rows = [(item.tweet, item.label, "; ".join(map(str, item.votes)), item.text) for item in items]
        return to_frame(["tweet", "ruling", "labels", "text"], rows)

    def settle(
        self,
        name: str,
        tweet: int,
        label: str | None,
        *,
        judge: str = "owner",
        seen: Names | None = None,
        version: str | None = None,
    ) -> None:
        """Rule on a dispute. None opens it again. `seen` and `version` are as in `annotate`."""
        person = stored_name(self._store, name, judge)
        versions = None if seen is None else listed(seen)
        record_ruling(self._store, name, Answer(person, int(tweet), label, seen=versions, version=version or ""))

    def freeze(self, name: str, snapshot: str, *, with_other_rounds: bool = False) -> SnapshotDetails:
        """Make a snapshot of the task's labels or, for a review, the corrected version of the reviewed one."""
        settings = self._store.tasks.find(name).settings
        labellers = labellers_to_freeze(self._store, name, with_other_rounds)
        like = settings["snapshot"] if settings.get("review") else None
        return Snapshots(self._workspace).create(snapshot, labels=labellers, like=like)

    def link(self, name: str, person: str, *, judge: bool = False) -> str:
        """A new path in the workbench that opens only their work. It is not stored, and their earlier one ends."""
        return f"/a/{new_secret(self._store, name, stored_name(self._store, name, person), judge)}"

    def holder(self, secret: str) -> tuple[str, str, str] | None:
        """The task, name and role of the person whose link ends in this."""
        person = self._store.tasks.person_with(hashed(secret))
        return person and (person.task, person.name, person.role)

    def revoke(self, name: str, person: str) -> None:
        """End their link. Their labels stay."""
        revoke(self._store, name, stored_name(self._store, name, person))

    def hand_over(self, name: str, old: str, new: str) -> int:
        """Give one annotator's unanswered tweets to another, who may be new, and end their link. Returns how many."""
        return hand_over(self._store, name, *(stored_name(self._store, name, person) for person in (old, new)))

    def after_hand_over(self, name: str, old: str, new: str, given: int) -> str:
        """What a hand-over did and what it left, in words."""
        old, new = (stored_name(self._store, name, person) for person in (old, new))
        people = self._store.tasks.people(name)
        words = f"Gave {given:,} tweets to {new}."
        if people[old].link:
            words += f" The link of {old} still works."
        elif given:
            words += f" The link of {old} works no more."
        if left := len(self.share(name, old).left):
            words += f" {left:,} are still with {old}, since {new} has them already. Hand them to someone else."
        return words if people[new].link else f"{words} {new} has no link yet."

    def drop(self, name: str, *, discard_labels: bool = False) -> None:
        """Delete a task, its annotators' labels and its outcome. Snapshots keep theirs."""
        store = self._store
        with store.brief_transaction():
            given = sum(bool(answer.label) for answer in store.tasks.answers(store.tasks.find(name).name))
            if given and not discard_labels:
                raise CorpusError(
                    f"{name} holds {given:,} labels that people made. To lose them, add --discard-labels."
                )
            store.tasks.drop(name)
            store.labels.drop(name)
