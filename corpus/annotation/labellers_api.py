"""corpus.labellers. It stands here because annotating alone and agreement are among its methods."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pandas import DataFrame

from corpus.annotation.agreement import confusion_table, pair_agreement
from corpus.annotation.answers import Answer, record_answers, with_stored_notes
from corpus.annotation.items import Share
from corpus.annotation.labellers import count_pairs
from corpus.annotation.merging import merge_answers, stamps_of
from corpus.annotation.sampling import draw
from corpus.annotation.sheets import keys_of, read_answers
from corpus.annotation.tasks import add_to_own_task, is_own_task
from corpus.classes import checked_classes
from corpus.labels.api import label_counts
from corpus.labels.labellers import check_free, claim_labeller, set_origin
from corpus.options import FilePath, Names, TaskOptions, listed
from corpus.runtime.frames import to_frame
from corpus.runtime.tables import one_row, rows_where, save_new
from corpus.scheme import CLASSES
from corpus.text.cues import default_cues
from corpus.workspace import Feature


class Labellers(Feature):
    def list(self) -> DataFrame:
        """List the labellers, with their numbers of labels by class and who made them."""
        return label_counts(self._store)

    def classes(self, name: str) -> Sequence[str]:
        """A labeller's classes. One that does not exist yet would have the usual ones."""
        stored = self._store.labels.labellers().get(name)
        return stored.classes if stored else CLASSES

    def known(self) -> Sequence[str]:
        """Every label that any labeller may give."""
        return self._store.labels.known()

    def set(self, name: str, *, origin: str) -> DataFrame:
        """Say who made its labels: people, rule, model or unknown. Snapshots keep what they were frozen with."""
        set_origin(self._store, name, origin)
        return rows_where(self.list(), "labeller", name)

    def drop(self, name: str) -> None:
        """Delete a labeller and its labels. Snapshots keep theirs."""
        with self._store.transaction():
            if is_own_task(self._store, name):
                self._store.tasks.drop(name)
            self._store.labels.drop(name)

    def cues(self, name: str | None = None, *, save: FilePath | None = None) -> DataFrame:
        """A labeller's cue table, or the built-in one. `save` writes it as a file to edit."""
        table = self._store.labels.labeller(name).cues if name else default_cues()
        frame = to_frame(["cue", "polarity"], table.polarities.items())
        if save:
            save_new(frame, save)
        return frame

    def sample(
        self,
        annotator: str,
        snapshot: str | None = None,
        *,
        size: int = 500,
        seed: int = 0,
        collections: Names | None = None,
        where: str | None = None,
        classes: Names | None = None,
        hide_cues: bool = False,
        save: FilePath | None = None,
    ) -> DataFrame:
        """Draw a seeded sample into the annotator's own task, and list it with their labels so far.

        `save` writes it as a table to fill in.
        """
        options = replace(TaskOptions.among(locals()), again=True)  # two people are to get the same tweets
        check_free(self._store, annotator, "human")
        tweets = draw(self._workspace, options)
        add_to_own_task(self._store, annotator, tweets, options)
        with self._store.reading():
            share = Share(self._store, annotator, annotator, tweets)
            by_number = {item.tweet: item for item in share.items}
            items = share.shown([by_number[tweet] for tweet in tweets if tweet in by_number], options.hide_cues)
            keys = keys_of(self._store, tweets)
            stamps = stamps_of(self._store, annotator, annotator, tweets)
        rows = [(item.tweet, keys[item.tweet], item.label, item.text) for item in items]
        sample = to_frame(["tweet", "key", "label", "text"], rows)
        if save:
            save_new(sample.assign(stamp=sample["tweet"].map(stamps)).drop(columns="tweet"), save)
        return sample

    def annotate(
        self,
        annotator: str,
        labels: Mapping[int, str | None] | FilePath,
        *,
        classes: Names | None = None,
        replace_labels: bool = False,
    ) -> int:
        """Store someone's labels, by `tweets.id` or from a filled-in table. None takes one back. Returns how many.

        With `replace_labels`, a table may replace answers that were stored after it was written.
        """
        store = self._store
        given = checked_classes(listed(classes or []))
        if isinstance(labels, Mapping):
            answers = [Answer(annotator, int(tweet), label) for tweet, label in labels.items()]
            with store.brief_transaction():
                self._take_on(annotator, answers, given)
                kept = with_stored_notes(store, annotator, answers)
                record_answers(store, annotator, kept)
            return len(kept)

        rows = read_answers(store, labels, annotator, annotator, given or self.classes(annotator))
        with store.brief_transaction():
            self._take_on(annotator, [row.answer for row in rows], given)
            return merge_answers(store, annotator, rows, may_replace=replace_labels)

    def _take_on(self, annotator: str, answers: Sequence[Answer], classes: Sequence[str]) -> None:
        """Puts the answers' tweets into the annotator's own task."""
        shown = [tweet for (tweet,) in self._store.tweets.shown([answer.tweet for answer in answers], "id")]
        add_to_own_task(self._store, annotator, shown)
        claim_labeller(self._store, annotator, "human", classes=classes)

    def confusion(self, first: str, second: str) -> DataFrame:
        """Count the tweets that both labelled, with the first labeller's labels down and the second's across."""
        return confusion_table(count_pairs(self._store, first, second))

    def agreement(self, first: str, second: str) -> DataFrame:
        """Measure the share of equal labels, and Cohen's kappa."""
        measures = pair_agreement(count_pairs(self._store, first, second))
        return one_row({"first": first, "second": second, **measures._asdict()})
