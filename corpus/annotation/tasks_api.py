"""corpus.tasks"""

from __future__ import annotations

import builtins
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from corpus.api.arguments import Names
from corpus.errors import CorpusError
from corpus.options import TaskOptions, listed
from corpus.runtime.frames import to_frame
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.annotation.agreement import TaskDetails
    from corpus.annotation.tasks import Item


@dataclass(frozen=True)
class Tasks:
    _workspace: Workspace

    def create(self, name: str, annotators: Names, *, guidelines: str | None = None, **options: Any) -> TaskDetails:
        """Draw a sample and share it out. The outcome is the labeller of the same name."""
        from corpus.annotation.tasks import create

        create(self._workspace, name, listed(annotators), guidelines, TaskOptions(**options))
        return self.show(name)

    def list(self) -> DataFrame:
        """Every task, with how far it has come."""
        from corpus.annotation.agreement import PROGRESS, progress
        from corpus.annotation.tasks import by_tweet

        tasks = self._workspace.store.tasks
        return to_frame(["task", *PROGRESS], [(name, *progress(by_tweet(tasks.answers(name)))) for name in tasks.all()])

    def show(self, name: str) -> TaskDetails:
        """Progress, Krippendorff's alpha, each person's pace and agreement, kappa by pair, and the confusion."""
        from corpus.annotation.agreement import details

        return details(self._workspace.store, name)

    def made_at(self, name: str) -> str:
        """In UTC."""
        return str(self._workspace.store.tasks.find(name).created_at)

    def guidelines(self, name: str) -> dict[str, str]:
        """By language."""
        from corpus.annotation.guidelines import DEFAULT

        own = self._workspace.store.tasks.find(name).guidelines
        return dict.fromkeys(DEFAULT, own) if own else dict(DEFAULT)

    def items(
        self, name: str, annotator: str | None, *, around: int | None = None
    ) -> tuple[builtins.list[Item], int, int]:
        """An annotator's tweets or, for None, the disputes; how many of them are done; and how many there are."""
        from corpus.annotation.tasks import items

        return items(self._workspace.store, name, annotator, around)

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
        from corpus.annotation.tasks import answer

        answer(self._workspace.store, name, annotator, int(tweet), label, note, seconds)

    def disputes(self, name: str) -> DataFrame:
        """The tweets on which annotators differ, with their labels and notes, and the ruling if there is one."""
        rows = [
            (
                one.tweet,
                one.label,
                "; ".join(f"{who}: {label}" + f" ({note})" * bool(note) for who, label, note in one.votes),
                one.text,
            )
            for one in self.items(name, None)[0]
        ]
        return to_frame(["tweet", "ruling", "labels", "text"], rows)

    def settle(self, name: str, tweet: int, label: str | None, *, judge: str = "owner") -> None:
        """Rule on a dispute. None opens it again."""
        from corpus.annotation.tasks import settle

        settle(self._workspace.store, name, judge, int(tweet), label)

    def link(self, name: str, person: str, *, judge: bool = False) -> str:
        """A new path in the workbench that opens only their work. It is not stored, and their earlier one ends."""
        from corpus.annotation.tasks import new_secret

        return f"/a/{new_secret(self._workspace.store, name, person, judge)}"

    def holder(self, secret: str) -> tuple[str, str, str] | None:
        """The task, name and role of the person whose link ends in this."""
        from corpus.annotation.tasks import hashed

        person = self._workspace.store.tasks.person_with(hashed(secret))
        return person and (person.task, person.name, person.role)

    def revoke(self, name: str, person: str) -> None:
        """End their link. Their labels stay."""
        from corpus.annotation.tasks import revoke

        revoke(self._workspace.store, name, person)

    def hand_over(self, name: str, old: str, new: str) -> int:
        """Give one annotator's unanswered tweets to another, who may be new. Returns how many."""
        from corpus.annotation.tasks import hand_over

        return hand_over(self._workspace.store, name, old, new)

    def drop(self, name: str, *, discard_labels: bool = False) -> None:
        """Delete a task, its annotators' labels and its outcome. Snapshots keep theirs."""
        store = self._workspace.store
        with store.brief_transaction():
            given = sum(bool(answer.label) for answer in store.tasks.answers(store.tasks.find(name).name))
            if given and not discard_labels:
                raise CorpusError(
                    f"{name} holds {given:,} labels that people made. To lose them, add --discard-labels."
                )
            store.tasks.drop(name)
            store.labels.drop(name)
