"""Storing the labels and predictions that come with a file's records."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence

from corpus.identity.export_keys import ReturnedRow
from corpus.ingest.batches import DISAGREEING
from corpus.ingest.tallies import Tally
from corpus.labels.labellers import PREDICTED, claim_labeller
from corpus.readers.labels import label_named_among
from corpus.scheme import CLASSES, MIXED, OTHER_LABELS, PEOPLE
from corpus.store import Store

_CONTRADICTED = "had another label under {!r}, and are now mixed. To correct them, run it with --replace-labels"
_NO_CLASS = "have the label {!r}, which is no class and stays out of snapshots. For classes of your own: --classes"
_NO_GIVEN_CLASS = "have the label {!r}, which is none of the classes ({}) and stays out of snapshots"
_REPLACED = "had their label replaced"
_PREDICTION_STORED = "came back with a prediction, which is now their label under {!r}"


class LabelImporter:
    """Stores one ingest's labels. One that contradicts a stored label makes it mixed, unless it `replaces` it."""

    def __init__(self, store: Store, labeller: str, replaces: bool, origin: str | None, classes: Sequence[str]) -> None:
        self._store = store
        self._classes = classes
        self._labeller = labeller
        self._replaces = replaces
        self._origin = origin
        self._has_told_origin = origin is not None
        self._seen_rows: set[int] = set()  # in this ingest; kept only if it replaces

    def claim(self, tally: Tally) -> None:
        """Registers the labeller, and this source as one of its own. Call it before storing the source's labels."""
        if not tally.has_given_labels:
            self._claim(self._labeller, "imported", tally)
            tally.has_given_labels = True

    def remark_on(self, labels: Iterable[str | None], tally: Tally) -> None:
        remark_on_labels(labels, self._classes, tally)

    def add_new(self, rows: Sequence[int], labels: Sequence[str | None]) -> None:
        """Stores the labels of tweets that have just been added."""
        self._store.labels.add(self._labeller, {row: label for row, label in zip(rows, labels, strict=True) if label})
        if self._replaces:
            self._seen_rows.update(rows)

    def merge(self, labels: dict[int, str], tally: Tally) -> None:
        """Stores the labels of tweets that were stored already, and may have one."""
        stored = self._store.labels.of(self._labeller, labels)
        changes = {row: label for row, label in labels.items() if stored.get(row) != label}
        contradicted = [row for row in changes if row in stored]
        disputed = contradicted
        if self._replaces:
            # Even a correction is not believed where it contradicts itself.
            disputed = [row for row in contradicted if row in self._seen_rows]
            self._seen_rows.update(labels)
        self._store.labels.replace(self._labeller, changes | dict.fromkeys(disputed, MIXED))
        tally.remark(_CONTRADICTED.format(self._labeller), len(disputed))
        tally.remark(_REPLACED, len(contradicted) - len(disputed))

    def add_returned(self, rows: Sequence[tuple[int, ReturnedRow]], tally: Tally) -> None:
        """Stores the predictions beside an export's rows or, if there are none, their labels. Each has its row's id."""
        predictions = [
            (row, label_named_among(returned.prediction, self._classes))
            for row, returned in rows
            if returned.prediction
        ]
        labels = [(row, returned.tweet.label) for row, returned in rows if returned.tweet.label]
        if predictions:
            self._replace_predictions(self._agreed(predictions, tally), tally)
        elif labels:
            agreed = self._agreed(labels, tally)
            self.claim(tally)
            self.merge(agreed, tally)

    def _agreed(self, answers: Sequence[tuple[int, str]], tally: Tally) -> dict[int, str]:
        labels = _one_label_each(answers, tally)
        self.remark_on(labels.values(), tally)
        return labels

    def _replace_predictions(self, predictions: dict[int, str], tally: Tally) -> None:
        labeller = "predicted" if self._labeller == "imported" else self._labeller
        self._claim(labeller, PREDICTED, tally)
        self._store.labels.replace(labeller, predictions)
        tally.remark(_PREDICTION_STORED.format(labeller), len(predictions))

    def _claim(self, labeller: str, kind: str, tally: Tally) -> None:
        store = self._store
        claim_labeller(store, labeller, kind, self._origin, self._classes)
        store.labels.add_source(labeller, tally.source_id, replaces=self._replaces)
        if not self._has_told_origin and store.labels.labeller(labeller).origin == PEOPLE:
            store.say(
                f"The labels of {labeller!r} count as people's, so their tweets are held out of training. "
                f"If a model or a rule made them: corpus labeller set {shlex.quote(labeller)} --origin model"
            )
        self._has_told_origin = True


def remark_on_labels(labels: Iterable[str | None], classes: Sequence[str], tally: Tally) -> None:
    expected = {None, "", *(classes or CLASSES), *OTHER_LABELS}
    for label, count in Counter(labels).items():
        if label not in expected:
            remark = _NO_GIVEN_CLASS.format(label, ", ".join(classes)) if classes else _NO_CLASS.format(label)
            tally.remark(remark, count)


def _one_label_each(answers: Sequence[tuple[int, str]], tally: Tally) -> dict[int, str]:
    """Gives each row one label, which is mixed where its answers differ: a tool returns a row for each annotator."""
    labels: dict[int, str] = {}
    for row, label in answers:
        if labels.setdefault(row, label) not in (label, MIXED):
            labels[row] = MIXED
            tally.remarks[DISAGREEING] += 1
    return labels
