"""`model train`: the best model that the database allows, and a plain account of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from corpus.errors import CorpusError
from corpus.identity.families import families, near_copies_in, peoples_family_keys, related
from corpus.learning.models import linear
from corpus.learning.models.encoder import Encoder
from corpus.learning.models.kept import check_may_replace
from corpus.learning.models.linear import NEUTRAL, POSITIVE, Linear
from corpus.learning.models.scoring import store_score
from corpus.learning.models.trained import FORMAT, Trained
from corpus.learning.models.training_data import (
    FEWEST_WORDS,
    ROW,
    Rows,
    family_keys_in,
    features_of,
    learn_words,
    members_of,
    united,
    unlabelled_rows,
)
from corpus.learning.scores import verdicts
from corpus.learning.unlabelled import ordinary_ids
from corpus.learning.word_table import WordTable
from corpus.options import ModelOptions
from corpus.runtime.arrays import PACKED, Ints, Numbers
from corpus.runtime.digests import to_json
from corpus.russian.tagging import Tagging
from corpus.scheme import CLASSES, MODEL, PEOPLE, UNKNOWN, listed_origins, whose_labels
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.lexicons import load_lexicons
from corpus.workspace import Workspace

# more adds memory, and nothing to the score
_MOST_LABELLED = 40_000
_MOST_UNLABELLED = 24_000
_MOST_ORDINARY = 6_000
_FEWEST_UNLABELLED = 200
_FEWEST_OF_A_CLASS = 5
_FOLDS = 5
_SHARE_OF_LABELLED = 0.4  # the neutral share, where only tweets with a cue are there to set it on
_EXAMPLES_ON_A_CPU = 3_000
_EXAMPLES_ON_A_GPU = 30_000
# of the linear model's scores, beside an encoder's
_DISTANT_WEIGHT = 4
_PEOPLES_WEIGHT = 3
_GET_A_LEXICON = (
    "A lexicon. Get RuSentiLex (labinform.ru/pub/rusentilex) or Linis Crowd (linis-crowd.org), "
    "and run: corpus lexicon add FILE --name NAME"
)
_GET_LABELS = "People's labels, of which 1,000 are enough. Gather them with corpus task create, and add: --people"


def _by_stage(store: Store, snapshots: Sequence[Snapshot], vouched_for: Sequence[str]) -> tuple[list[Rows], list[Rows]]:
    """Each snapshot's rows for the first stage, and its rows for the last one, which gives the score.

    People's labels come last. Where there are none, given labels do if they tell neutral tweets apart.
    """
    parts = [members_of(store, [snapshot]) for snapshot in snapshots]
    for snapshot, rows in zip(snapshots, parts, strict=True):
        if snapshot.name in vouched_for:
            rows["origin"][rows["origin"] == UNKNOWN] = PEOPLE
            if len(rows) and PEOPLE not in rows["origin"]:
                raise CorpusError(f"--people takes people's labels, and those of {snapshot.name} were computed.")
    are_last = [rows["origin"] == PEOPLE for rows in parts]
    if not any(is_last.any() for is_last in are_last):
        are_given = (rows["origin"] == UNKNOWN for rows in parts)
        are_last = [
            is_given & (NEUTRAL in rows["label"][is_given]) for rows, is_given in zip(parts, are_given, strict=True)
        ]
    first = [rows[~is_last] for rows, is_last in zip(parts, are_last, strict=True)]
    return first, [rows[is_last] for rows, is_last in zip(parts, are_last, strict=True)]


def _whose(rows: Rows) -> str:
    return whose_labels(listed_origins(rows["origin"].tolist()))


def _are_enough(people: Rows) -> bool:
    return bool((np.bincount(people["label"]) >= _FEWEST_OF_A_CLASS).sum() >= 2)


def _too_few(people: Rows) -> str:
    return (
        f"it takes {_FEWEST_OF_A_CLASS} labels in each of two classes, and there are only {len(people):,} tweets "
        f"with {_whose(people)}: {_by_class(people)}."
    )


@dataclass
class _Training:
    workspace: Workspace
    options: ModelOptions
    wording: WordTable
    used: list[str]
    near_copies: float
    unmeasured: list[str] = field(default_factory=list)
    distant: Rows = field(default_factory=lambda: np.empty(0, ROW))  # with the unlabelled tweets that it learnt from
    ordinary: Rows = field(default_factory=lambda: np.empty(0, ROW))
    share: float = 0
    result: tuple[str, Rows, Numbers] | None = None  # what was held out, and its scores

    def fit_distant(self, first: Snapshot, members: Rows, people: Rows) -> Linear:
        workspace = self.workspace
        scanner = Tagging.of(first.recipe["tagging"]).make_scanner()
        cues = Tagging.of(first.recipe["tagging"]).extra_cues
        held_out = np.concatenate([family_keys_in(people), peoples_family_keys(workspace, cues)])
        members = members[~related(family_keys_in(members), held_out, self.near_copies)]
        test = members[members["is_test"]]
        train = _thinned(
            members[~members["is_test"] & ~related(family_keys_in(members), family_keys_in(test), self.near_copies)]
        )
        counts = np.bincount(train["label"], minlength=len(CLASSES))
        if min(counts[:NEUTRAL]) < _FEWEST_OF_A_CLASS:
            raise CorpusError(f"a model needs {_FEWEST_OF_A_CLASS} positive and as many negative tweets to train on.")
        self.used.append(f"{_by_class(train)} tweets with {_whose(train)}, balanced within each source")
        if MODEL in train["origin"]:
            self.unmeasured.append(
                "Whether those predictions are right. A score on them shows only that it copies them."
            )
        taken = np.concatenate([family_keys_in(members), family_keys_in(people)])
        found = ordinary_ids(workspace, first, taken, _MOST_UNLABELLED, self.options.unlabelled)
        unlabelled = unlabelled_rows(workspace.store, found, scanner)
        asked = self.options.neutral_share
        if len(unlabelled) >= _FEWEST_UNLABELLED:
            self.ordinary, calm = np.split(unlabelled, [min(len(unlabelled) // 2, _MOST_ORDINARY)])
            self.share = ModelOptions.USUAL_SHARE if asked is None else asked
            train = np.concatenate([train, calm])
            self.used.append(f"{len(calm):,} unlabelled tweets as examples of calm")
            self.used.append(f"{len(self.ordinary):,} more to set the threshold: {self.share:.0%} of them are neutral")
        elif self.options.unlabelled:
            raise CorpusError(f"it takes {_FEWEST_UNLABELLED} unlabelled tweets, and there are {len(unlabelled)}.")
        else:
            self.ordinary = (test if len(test) >= _FEWEST_UNLABELLED else members)[:_MOST_ORDINARY]
            self.share = _SHARE_OF_LABELLED if asked is None else asked
            self.unmeasured.append(
                f"Where neutral begins, for lack of unlabelled tweets: the mildest {self.share:.0%} of the "
                "labelled ones are taken for it. Ingest ordinary tweets, and train again."
            )
        self.distant = train
        features, ordinary = (features_of(workspace, rows, self.wording) for rows in (train, self.ordinary))
        model = linear.fit_distant(features, train["label"], train["source"], ordinary, self.share)
        polar = np.flatnonzero(test["label"] != NEUTRAL)
        if each := min(*np.bincount(test["label"], minlength=NEUTRAL)[:NEUTRAL], _MOST_ORDINARY):
            test = test[_evenly(polar, test["label"], each * len(CLASSES))]
            scores = model(features_of(workspace, test, self.wording)) - [0, 0, np.inf]
            self.result = "held-out polarity", test, scores
        return model

    def fit_people(self, people: Rows, distant: Linear | None) -> Linear:
        if not _are_enough(people):
            raise CorpusError(_too_few(people))
        if absent := [name for code, name in enumerate(CLASSES) if code not in people["label"]]:
            self.unmeasured.append(f"Among {_whose(people)} no tweet is {absent[0]}, so the model calls none that.")
        self.used.append(f"{_by_class(people)} tweets with {_whose(people)}")
        features = features_of(self.workspace, people, self.wording)
        labels = people["label"]
        found = families(family_keys_in(people), near_copies=self.near_copies)
        folds = found.numbers % _FOLDS
        scores = np.zeros((len(people), len(CLASSES)))
        for fold in np.unique(folds):
            is_apart = ~found.related_to(np.flatnonzero(folds == fold))
            if len(set(labels[is_apart])) > 1:
                fitted = linear.fit_people(features[is_apart], labels[is_apart], distant)
                scores[folds == fold] = fitted(features[folds == fold])
        self.result = "cross-validation", people, scores
        return linear.fit_people(features, labels, distant)

    def teach(self, encoder: Encoder, distant: Linear | None, people: Rows) -> Linear:
        """Returns the linear model to stand beside it."""
        track = self.workspace.track
        wording = self.wording
        size = self.options.examples or (_EXAMPLES_ON_A_CPU if encoder.device == "cpu" else _EXAMPLES_ON_A_GPU)
        model = distant
        if distant:
            rows = self.distant
            labels = self.distant["label"]
            guesses, margins = verdicts(distant(features_of(self.workspace, rows, wording)))
            # An unlabelled tweet stands for neutral only where the linear model agrees.
            first = _evenly(np.flatnonzero((labels != NEUTRAL) | (guesses == NEUTRAL)), labels, size)
            encoder.teach(rows["text"][first].tolist(), labels[first], 1, "Distant labels", track)
            unseen = np.setdiff1d(np.flatnonzero(labels == NEUTRAL), first)
            surest = _evenly(unseen[np.argsort(-margins[unseen], kind="stable")], guesses, size)
            encoder.teach(rows["text"][surest].tolist(), guesses[surest], 1, "Surest verdicts", track)
            self.used.append(
                f"the encoder {self.options.encoder} on the {encoder.device.upper()}, taught {len(first):,} distant "
                f"labels and then the linear model's {len(surest):,} surest verdicts"
            )
            model = distant @ (np.eye(len(CLASSES)) * _DISTANT_WEIGHT)
        if len(people):
            is_test = related(family_keys_in(people), family_keys_in(people[people["is_test"]]), self.near_copies)
            train = people[~is_test]
            test = people[is_test]
            model = self.fit_people(train, distant) @ (np.eye(len(CLASSES)) * _PEOPLES_WEIGHT)
            encoder.teach(train["text"].tolist(), train["label"], 3, _whose(train).capitalize(), track)
            self.used.append(f"the same to teach the encoder {self.options.encoder}")
            scores = Trained(wording, model, test["key"], encoder).scores(test["text"].tolist()) if len(test) else None
            self.result = None if scores is None else ("held-out", test, scores)
            return model
        assert model is not None
        with track("Setting the threshold", None):
            scores = Trained(wording, model, people["key"], encoder).scores(self.ordinary["text"][: size // 2].tolist())
        self.result = None  # it was the linear model's
        return model.shifted(linear.neutral_bias(scores, self.share))


def _evenly(places: Ints, labels: Ints, size: int) -> Ints:
    """The first of each class."""
    return np.concatenate([places[labels[places] == code][: size // len(CLASSES)] for code in range(len(CLASSES))])


def _by_class(rows: Rows) -> str:
    counts = np.bincount(rows["label"], minlength=len(CLASSES))
    return ", ".join(f"{count:,} {name}" for name, count in zip(CLASSES, counts, strict=True) if count)


def _thinned(rows: Rows) -> Rows:
    """The largest classes of the largest sources are cut first. Digest order is as good as random."""
    cells = linear.groups_of(rows["label"] == POSITIVE, rows["source"]) * len(CLASSES) + rows["label"]
    order = np.argsort(cells, kind="stable")
    places = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
    return np.asarray(rows[np.sort(order[np.argsort(places, kind="stable")[:_MOST_LABELLED]])])


def train(workspace: Workspace, name: str, names: Sequence[str], options: ModelOptions) -> None:
    store = workspace.store
    check_may_replace(store, name)
    erasures = store.erasure.count()
    snapshots = {one: store.snapshots.find(one) for one in (*names, *options.people)}
    if not snapshots:
        raise CorpusError("name a snapshot to train on. See: corpus snapshot list")
    first_stage, last_stage = _by_stage(store, list(snapshots.values()), options.people)
    by_cues = [one for one, rows in zip(snapshots.values(), first_stage, strict=True) if len(rows)]
    by_people = [one for one, rows in zip(snapshots.values(), last_stage, strict=True) if len(rows)]
    people = united(last_stage)
    encoder = Encoder(options.encoder, options.seed) if options.encoder else None
    lexicons = load_lexicons(store)
    with workspace.track("Learning words", None):
        words = learn_words(workspace, lexicons)
    used = [f"the lexicons {', '.join(one.name for one in lexicons)}"] * bool(lexicons)
    used += [f"vectors of {words.vectors:,} words, trained on {words.tweets:,} tweets"] * bool(words.vectors)
    run = _Training(workspace, options, words.wording, used, near_copies_in(snapshots.values()))
    with workspace.track("Training", None):
        model = run.fit_distant(by_cues[0], united(first_stage), people) if by_cues else None
        if model and len(people) and not _are_enough(people):
            run.unmeasured.append(f"Nothing was learnt from the last stage's labels: {_too_few(people)}")
            people = people[:0]
        if len(people) and not encoder:
            model = run.fit_people(people, model)
    workspace.workers.close()
    model = run.teach(encoder, model, people) if encoder else model
    if model is None:
        raise CorpusError(f"no tweet of {', '.join(snapshots)} is left.")
    rows = np.concatenate([run.distant, people])
    trained = Trained(words.wording, model, np.unique(rows["key"]), encoder)
    has_peoples = PEOPLE in people["origin"]
    advice = [_GET_A_LEXICON] * (not lexicons) + [_GET_LABELS] * (not has_peoples)
    advice += [f"More text: word vectors take {FEWEST_WORDS:,} words, and there are {words.words:,}."] * (
        not words.vectors
    )
    if UNKNOWN in rows["origin"]:
        run.unmeasured.append("Who made the given labels. If people did, train with: --people SNAPSHOT")
    if not has_peoples:
        run.unmeasured.append(f"How often people agree with it. With their labels: corpus model test {name} SNAPSHOT")
    account = {"used": run.used, "would_help": advice, "not_measured": run.unmeasured}
    tagging = next(iter([*by_cues, *snapshots.values()])).recipe["tagging"]
    configuration: dict[str, Any] = asdict(options) | {
        "methods": [name],
        "plan": {},
        "snapshots": {one.name: one.content_hash for one in snapshots.values()},
        "lexicons": {one.name: one.content_hash for one in lexicons},
    }
    arrays = trained.arrays()
    weights = encoder.packed() if encoder else b""
    with store.transaction():
        store.erasure.check_none_since(erasures, "the model was trained")
        check_may_replace(store, name)
        tweets = np.unique(rows["tweet"]).astype(PACKED).tobytes()
        experiment = store.results.add_experiment("model", configuration, tweets)
        if run.result:
            protocol, tested, scores = run.result
            on = " + ".join(one.name for one in (by_people if len(people) else by_cues))
            labels, margins = verdicts(scores)
            titles = name, " + ".join(snapshots), on, protocol
            store_score(store, experiment, titles, len(rows), tested, labels, margins, run.near_copies)
        description = {"format": FORMAT, "tagging": tagging, "account": account, "configuration": configuration}
        store.results.keep_model(name, experiment, to_json(description), arrays, weights)
