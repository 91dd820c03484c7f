"""corpus.tasks"""

from __future__ import annotations

import builtins

from pandas import DataFrame

from corpus.annotation.answers import Answer, by_tweet, record_answers, record_ruling, with_stored_notes
from corpus.annotation.guidelines import DEFAULT
from corpus.annotation.items import Item, task_items
from corpus.annotation.people import hand_over, hashed, new_secret, revoke
from corpus.annotation.progress import PROGRESS, TaskDetails, count_progress, task_details
from corpus.annotation.sheets import check_against_stored, keys_of, read_sheet
from corpus.annotation.tasks import create_task
from corpus.errors import CorpusError
from corpus.options import FilePath, Names, TaskOptions, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import save_new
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

    def show(self, name: str) -> TaskDetails:
        """Progress, Krippendorff's alpha, each person's pace and agreement, kappa by pair, and the confusion."""
        return task_details(self._store, name)

    def made_at(self, name: str) -> str:
        """When the task was made, in UTC."""
        return str(self._store.tasks.find(name).created_at)

    def guidelines(self, name: str) -> dict[str, str]:
        """The task's guidelines, by language."""
        own = self._store.tasks.find(name).guidelines
        return dict.fromkeys(DEFAULT, own) if own else dict(DEFAULT)

    def items(
        self, name: str, annotator: str | None, *, around: int | None = None
    ) -> tuple[builtins.list[Item], int, int]:
        """An annotator's tweets or, for None, the disputes; how many of them are done; and how many there are."""
        return task_items(self._store, name, annotator, around)

    def annotate(
        self,
        name: str,
        annotator: str,
        tweet: int,
        label: str | None,
        *,
        note: str | None = None,
        seconds: float | None = None,
    ) -> None:
        """Save one label at once. None takes it back."""
        record_answers(self._store, name, [Answer(annotator, int(tweet), label, note, seconds)])

    def export_answers(self, name: str, file: FilePath, *, annotator: str | None = None) -> int:
        """Write a table to fill in, with a row for each tweet of each annotator, or of one. Returns how many rows."""
        with self._store.reading():
            people = self._store.tasks.people(self._store.tasks.find(name).name)
            rows = []
            for person in [annotator] if annotator else people:
                items, _, _ = task_items(self._store, name, person, None)
                keys = keys_of(self._store, [item.tweet for item in items])
                rows += [(keys[item.tweet], person, item.label, item.note, item.text, item.context) for item in items]
        save_new(to_frame(["key", "annotator", "label", "note", "text", "in_answer_to"], rows), file)
        return len(rows)

    def import_answers(
        self, name: str, file: FilePath, *, annotator: str | None = None, replace_labels: bool = False
    ) -> int:
        """Read a filled-in table back, by its `key` column. Returns how many answers it holds."""
        store = self._store
        store.tasks.find(name)
        answers = read_sheet(store, file, annotator)
        with store.brief_transaction():
            store.tasks.hold(name, {answer.tweet for answer in answers})
            check_against_stored(store, name, answers, may_replace=replace_labels)
            record_answers(store, name, with_stored_notes(store, name, answers))
        return len(answers)

    def disputes(self, name: str) -> DataFrame:
        """List the tweets on which annotators differ, with their labels and notes, and the ruling if there is one."""
        items, _, _ = self.items(name, None)
        rows = [(item.tweet, item.label, "; ".join(map(str, item.votes)), item.text) for item in items]
        return to_frame(["tweet", "ruling", "labels", "text"], rows)

    def settle(self, name: str, tweet: int, label: str | None, *, judge: str = "owner") -> None:
        """Rule on a dispute. None opens it again."""
        record_ruling(self._store, name, judge, int(tweet), label)

    def link(self, name: str, person: str, *, judge: bool = False) -> str:
        """A new path in the workbench that opens only their work. It is not stored, and their earlier one ends."""
        return f"/a/{new_secret(self._store, name, person, judge)}"

    def holder(self, secret: str) -> tuple[str, str, str] | None:
        """The task, name and role of the person whose link ends in this."""
        person = self._store.tasks.person_with(hashed(secret))
        return person and (person.task, person.name, person.role)

    def revoke(self, name: str, person: str) -> None:
        """End their link. Their labels stay."""
        revoke(self._store, name, person)

    def hand_over(self, name: str, old: str, new: str) -> int:
        """Give one annotator's unanswered tweets to another, who may be new. Returns how many."""
        return hand_over(self._store, name, old, new)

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
