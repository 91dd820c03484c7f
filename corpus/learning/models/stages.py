"""The stages of `model train`: distant labels, a model's labels, people's labels, and an encoder beside them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from corpus.classes import Classes, is_sentiment
from corpus.errors import CorpusError
from corpus.identity.families import families, peoples_family_keys, related
from corpus.identity.family_keys import FamilyKeys
from corpus.learning.cue_evidence import cue_features, texts_of
from corpus.learning.encoder import Encoder
from corpus.learning.examples import Examples, as_neutral, family_keys_in, united
from corpus.learning.linear import (
    NEGATIVE_CODE,
    NEUTRAL_CODE,
    POSITIVE_CODE,
    Features,
    Linear,
    rows_of,
    verdicts,
    with_neutral_share,
)
from corpus.learning.models.features import features_in_parallel
from corpus.learning.models.fitting import fit_distant, fit_labels, source_groups
from corpus.learning.models.word_table import WordTable
from corpus.learning.unlabelled import sample_unlabelled
from corpus.options import ModelOptions
from corpus.runtime.arrays import Ints, Mask, Numbers
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, MODEL, listed_origins, whose_labels
from corpus.store.records import Snapshot
from corpus.workspace import Workspace

# More than these adds memory, and nothing to the score.
_MOST_LABELLED = 40_000
_MOST_UNLABELLED = 24_000
_MOST_FOR_THE_THRESHOLD = 6_000

_FEWEST_UNLABELLED = 200
_FEWEST_OF_A_CLASS = 5
_FOLDS = 5
_SHARE_OF_LABELLED = 0.4  # the neutral share, where only tweets with a cue are there to set it on
_EXAMPLES_ON_A_CPU = 3_000
_EXAMPLES_ON_A_GPU = 30_000
# How much the linear model's scores count beside an encoder's.
_DISTANT_WEIGHT = 4
_PEOPLES_WEIGHT = 3
_ONLY_COPIES = "Whether those predictions are right. A score on them shows only that it copies them."


class HeldOut(NamedTuple):
    """Tweets that a stage did not learn from, with its scores for them."""

    protocol: str
    examples: Examples
    scores: Numbers


@dataclass
class Stages:
    """Each stage adds to the account of what was used and what was not measured."""

    workspace: Workspace
    options: ModelOptions
    classes: Classes
    tagging: Tagging
    words: WordTable
    near_copies: float
    used: list[str]
    cues: Mapping[str, str] | None  # their polarities, if the model is to see them
    not_measured: list[str] = field(default_factory=list)
    distant_examples: Examples = field(default_factory=lambda: united([]))  # and unlabelled ones, as neutral
    threshold_examples: Examples = field(default_factory=lambda: united([]))
    teachers_examples: Examples = field(default_factory=lambda: united([]))
    seen_besides: Ints = field(default_factory=lambda: np.zeros(0, int))  # tweets that only the table of words has seen
    neutral_share: float = 0
    held_out: HeldOut | None = None  # of the latest stage

    def _features(self, examples: Examples) -> Features:
        return features_in_parallel(self.workspace, examples, self.words)

    def _features_with_cues(self, examples: Examples) -> Features:
        if self.cues is None:
            return self._features(examples)
        texts = texts_of(self.workspace.store, examples)
        return {**self._features(examples), "cues": cue_features(self.tagging.make_scanner().scan(texts), self.cues)}

    def apart_from_people(self, members: Examples, people: Examples) -> Examples:
        """Leaves out the families of these people's tweets, and of all else that people labelled."""
        peoples = np.concatenate([family_keys_in(people), peoples_family_keys(self.workspace, self.tagging.extra_cues)])
        return np.asarray(members[~related(members, peoples, self.near_copies)])

    def learn_distant_labels(self, snapshot: Snapshot, members: Examples, later: Examples) -> Linear:
        """Fits the first stage. `snapshot` says what is unlabelled, and `later` are the other stages' examples."""
        if not is_sentiment(self.classes):
            self.distant_examples = _thinned(members, self.classes)
            return self.learn_labels(self.distant_examples, None)
        train, test = self.split(members)
        train = _thinned(train, self.classes)
        self._account_for_distant(train)

        taken = np.concatenate([family_keys_in(members), family_keys_in(later)])
        calm = self._take_unlabelled(snapshot, taken, test if len(test) >= _FEWEST_UNLABELLED else members)
        self.distant_examples = train = np.concatenate([train, calm])
        for_the_threshold = self._features(self.threshold_examples)
        model = fit_distant(
            self._features(train), train["label"], train["source"], for_the_threshold, self.neutral_share
        )
        self._test_polarity(model, test)
        return model

    def split(self, examples: Examples) -> tuple[Examples, Examples]:
        """The test split, and before it all that is of no family with it."""
        test = examples[examples["split"] == "test"]
        return examples[~related(examples, test, self.near_copies)], test

    def _account_for_distant(self, train: Examples) -> None:
        counts = np.bincount(train["label"], minlength=len(CLASSES))
        if min(counts[POSITIVE_CODE], counts[NEGATIVE_CODE]) < _FEWEST_OF_A_CLASS:
            raise CorpusError(f"a model needs {_FEWEST_OF_A_CLASS} positive and as many negative tweets to train on.")
        self.used.append(f"{_by_class(train, self.classes)} tweets with {_whose(train)}, balanced within each source")
        if MODEL in train["origin"]:
            self.not_measured.append(_ONLY_COPIES)

    def _take_unlabelled(self, snapshot: Snapshot, taken: FamilyKeys, stand_ins: Examples) -> Examples:
        """Sets some unlabelled tweets aside for the neutral threshold, and returns the rest as examples of calm."""
        tweets = sample_unlabelled(self.workspace, snapshot, taken, _MOST_UNLABELLED, self.options.unlabelled)
        unlabelled = as_neutral(self.workspace, tweets, self.tagging)
        asked = self.options.neutral_share
        if len(unlabelled) >= _FEWEST_UNLABELLED:
            self.threshold_examples, calm = np.split(unlabelled, [min(len(unlabelled) // 2, _MOST_FOR_THE_THRESHOLD)])
            self.neutral_share = ModelOptions.USUAL_SHARE if asked is None else asked
            self.used.append(f"{len(calm):,} unlabelled tweets as examples of calm")
            self.used.append(
                f"{len(self.threshold_examples):,} more to set the threshold: "
                f"{self.neutral_share:.0%} of them are neutral"
            )
            return calm
        if self.options.unlabelled:
            raise CorpusError(f"it takes {_FEWEST_UNLABELLED} unlabelled tweets, and there are {len(unlabelled)}.")
        self.threshold_examples = stand_ins[:_MOST_FOR_THE_THRESHOLD]
        self.neutral_share = _SHARE_OF_LABELLED if asked is None else asked
        advice = "Ingest ordinary tweets, and train again."
        if self.workspace.store.labels.with_given_labels():
            advice += (
                " Those that a file or people have labelled do not count, since models are tested on them."
                " To learn from those labels, freeze them with snapshot create --labels, and train on that."
            )
        self.not_measured.append(
            f"Where neutral begins, for lack of unlabelled tweets: the mildest {self.neutral_share:.0%} of the "
            f"labelled ones are taken for it. {advice}"
        )
        return unlabelled[:0]

    def _test_polarity(self, model: Linear, test: Examples) -> None:
        """Scores equally many positive and negative tweets. Distant labels cannot test the neutral class."""
        counts = np.bincount(test["label"], minlength=len(CLASSES))
        each = min(counts[POSITIVE_CODE], counts[NEGATIVE_CODE], _MOST_FOR_THE_THRESHOLD)
        if each:
            test = test[_first_of_each_class(np.flatnonzero(test["label"] != NEUTRAL_CODE), test["label"], each)]
            scores = model(self._features(test))
            scores[:, NEUTRAL_CODE] = -np.inf
            self.held_out = HeldOut("held-out polarity", test, scores)

    def learn_teachers_labels(self, members: Examples, earlier: Linear | None, is_last: bool) -> Linear:
        """Learns from a model's labels, which are many and better than cues', but no measure of the truth."""
        self.teachers_examples = _thinned(members, self.classes)
        if is_last:
            self.not_measured.append(_ONLY_COPIES)
        return self.learn_labels(self.teachers_examples, earlier, are_noisy=True, is_scored=is_last)

    def learn_labels(
        self, examples: Examples, earlier: Linear | None, are_noisy: bool = False, is_scored: bool = True
    ) -> Linear:
        """Corrects the earlier stage's model, if there is one, by labels of every class."""
        if shortage := shortage_of(examples, self.classes):
            raise CorpusError(shortage)
        if absent := [name for code, name in enumerate(self.classes) if code not in examples["label"]]:
            self.not_measured.append(f"Among {_whose(examples)} no tweet is {absent[0]}, so the model calls none that.")
        self.used.append(f"{_by_class(examples, self.classes)} tweets with {_whose(examples)}")
        features = self._features_with_cues(examples)

        def fit(rows: Mask | slice) -> Linear:
            return fit_labels(rows_of(features, rows), examples["label"][rows], self.classes, earlier, are_noisy)

        if examples["is_picked"].all():
            self.not_measured.append("A score against people, since none of their tweets was drawn at random.")
        elif is_scored:
            self.held_out = HeldOut("cross-validation", examples, self._cross_validated(examples, features, fit))
        return fit(slice(None))

    def _cross_validated(self, examples: Examples, features: Features, fit: Callable[[Mask], Linear]) -> Numbers:
        """Each tweet's scores by a model that has seen nothing of its family."""
        grouped = families(examples, near_copies=self.near_copies)
        folds = grouped.numbers % _FOLDS
        scores = np.zeros((len(examples), len(self.classes)))
        for fold in np.unique(folds):
            is_train = ~grouped.related_to(np.flatnonzero(folds == fold))
            if len(set(examples["label"][is_train])) > 1:
                scores[folds == fold] = fit(is_train)(rows_of(features, folds == fold))
        return scores

    def fine_tune(self, encoder: Encoder, earlier: Linear | None, people: Examples) -> Linear:
        """Fine-tunes the encoder on whatever labels there are. Returns the linear model to stand beside it."""
        size = self.options.examples or (_EXAMPLES_ON_A_CPU if encoder.device == "cpu" else _EXAMPLES_ON_A_GPU)
        # Its stages for distant labels rest on calm and feeling, which a teacher or other classes make needless.
        of_every_class = self.teachers_examples
        if not len(of_every_class) and not is_sentiment(self.classes):
            of_every_class = self.distant_examples
        if len(of_every_class):
            taught = of_every_class[:size]
            encoder.fine_tune(taught["text"].tolist(), taught["label"], 1, "Computed labels", self.workspace.track)
            self.used.append(f"the encoder {self.options.encoder}, taught {len(taught):,} of those")
        elif earlier:
            self._fine_tune_on_distant(encoder, earlier, size)
        if len(people) or not earlier:
            return self._fine_tune_on_people(encoder, earlier, people)
        self.held_out = None  # it was the linear model's
        if len(of_every_class):
            return earlier.scaled(_PEOPLES_WEIGHT)
        linear = earlier.scaled(_DISTANT_WEIGHT)
        with self.workspace.track("Setting the threshold", None):
            scores = self._scores_together(linear, encoder, self.threshold_examples[: size // 2])
        return with_neutral_share(linear, scores, self.neutral_share)

    def _fine_tune_on_distant(self, encoder: Encoder, distant: Linear, size: int) -> None:
        """First on distant labels, and then on the linear model's surest verdicts on other unlabelled tweets."""
        texts = self.distant_examples["text"]
        labels = self.distant_examples["label"]
        guesses, margins = verdicts(distant(self._features_with_cues(self.distant_examples)))
        each = size // len(CLASSES)
        # An unlabelled tweet stands for neutral only where the linear model agrees.
        first = _first_of_each_class(np.flatnonzero((labels != NEUTRAL_CODE) | (guesses == NEUTRAL_CODE)), labels, each)
        encoder.fine_tune(texts[first].tolist(), labels[first], 1, "Distant labels", self.workspace.track)

        unseen = np.setdiff1d(np.flatnonzero(labels == NEUTRAL_CODE), first)
        surest = _first_of_each_class(unseen[np.argsort(-margins[unseen], kind="stable")], guesses, each)
        encoder.fine_tune(texts[surest].tolist(), guesses[surest], 1, "Surest verdicts", self.workspace.track)
        self.used.append(
            f"the encoder {self.options.encoder} on the {encoder.device.upper()}, taught {len(first):,} distant "
            f"labels and then the linear model's {len(surest):,} surest verdicts"
        )

    def _fine_tune_on_people(self, encoder: Encoder, distant: Linear | None, people: Examples) -> Linear:
        train, test = self.split(people)
        linear = self.learn_labels(train, distant).scaled(_PEOPLES_WEIGHT)
        encoder.fine_tune(train["text"].tolist(), train["label"], 3, _whose(train).capitalize(), self.workspace.track)
        self.used.append(f"the same to teach the encoder {self.options.encoder}")
        test = test[~test["is_picked"]]
        self.held_out = HeldOut("held-out", test, self._scores_together(linear, encoder, test)) if len(test) else None
        return linear

    def _scores_together(self, linear: Linear, encoder: Encoder, examples: Examples) -> Numbers:
        return np.asarray(linear(self._features_with_cues(examples)) + encoder(examples["text"].tolist()))


def shortage_of(people: Examples, classes: Classes) -> str | None:
    """Why these labels are too few to learn from, if they are."""
    if (np.bincount(people["label"]) >= _FEWEST_OF_A_CLASS).sum() >= 2:
        return None
    return (
        f"it takes {_FEWEST_OF_A_CLASS} labels in each of two classes, and there are only {len(people):,} tweets "
        f"with {_whose(people)}: {_by_class(people, classes)}."
    )


def _whose(examples: Examples) -> str:
    return whose_labels(listed_origins(examples["origin"].tolist()))


def _by_class(examples: Examples, classes: Classes) -> str:
    counts = np.bincount(examples["label"], minlength=len(classes))
    return ", ".join(f"{count:,} {name}" for name, count in zip(classes, counts, strict=True) if count)


def _first_of_each_class(rows: Ints, labels: Ints, each: int) -> Ints:
    return np.concatenate([rows[labels[rows] == code][:each] for code in range(len(CLASSES))])


def _thinned(examples: Examples, classes: Classes) -> Examples:
    """Keeps at most so many, and cuts the largest classes of the largest sources first, in digest order."""
    cells = source_groups(examples["label"] == POSITIVE_CODE, examples["source"]) * len(classes) + examples["label"]
    order = np.argsort(cells, kind="stable")
    rank_in_cell = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return np.asarray(examples[np.sort(order[np.argsort(rank_in_cell, kind="stable")[:_MOST_LABELLED]])])
