"""`model train`: the best model that the database allows, and a plain account of it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

import numpy as np
from threadpoolctl import threadpool_limits

from corpus.classes import check_sentiment, is_sentiment
from corpus.errors import CorpusError, check_name
from corpus.identity.families import near_copies_in
from corpus.learning.calibration import FEWEST_LABELS, fit_temperature
from corpus.learning.cue_evidence import may_be_made_by_cues, with_their_cues
from corpus.learning.encoder import Encoder
from corpus.learning.examples import Examples, classes_of
from corpus.learning.familiarity import UsualWords
from corpus.learning.linear import Linear, verdicts
from corpus.learning.models.by_stage import ByStage, Labelled, by_stage
from corpus.learning.models.fitting import with_cue_votes
from corpus.learning.models.kept import keep_model
from corpus.learning.models.model import Model
from corpus.learning.models.own_lexicon import own_lexicon
from corpus.learning.models.packing import pack
from corpus.learning.models.stages import HeldOut, Stages, shortage_of
from corpus.learning.models.word_table import LearntWords, WordTable, learn_words
from corpus.learning.outcomes import Outcome, family_keys_among, store_outcome
from corpus.options import ModelOptions
from corpus.runtime.arrays import PACKED, sorted_set
from corpus.russian.tagging import Tagging
from corpus.scheme import PEOPLE, UNKNOWN
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.lexicons import Lexicon, load_lexicons
from corpus.terms.vectors.stored import load_vectors
from corpus.terms.vectors.svd import FEWEST_WORDS
from corpus.text.cues import default_cues
from corpus.workspace import Workspace

_GET_A_LEXICON = (
    "A lexicon. Get RuSentiLex (labinform.ru/pub/rusentilex) or Linis Crowd (linis-crowd.org), "
    "and run: corpus lexicon add FILE --name NAME"
)
_GET_LABELS = "People's labels, of which 1,000 are enough. Gather them with corpus task create, and add: --people"


def train_model(workspace: Workspace, name: str, snapshot_names: Sequence[str], options: ModelOptions) -> None:
    store = workspace.store
    check_name("a model's", name)
    erasures = store.erasure.count()
    options = replace(options, people=list(map(store.snapshots.resolve, options.people)))
    names = [*map(store.snapshots.resolve, snapshot_names), *options.people]
    snapshots = list(map(store.snapshots.find, dict.fromkeys(names)))
    if not snapshots:
        raise CorpusError("name a snapshot to train on. See: corpus snapshot list")
    classes = classes_of(snapshots)
    if options.neutral_share is not None or options.unlabelled:
        check_sentiment(classes, "setting a neutral threshold")
    labelled = by_stage(store, snapshots, options.people)
    if not any(stage.snapshots for stage in labelled):
        raise CorpusError(f"no tweet of {', '.join(snapshot.name for snapshot in snapshots)} is left.")
    encoder = Encoder(options.encoder, options.seed, classes) if options.encoder else None
    lexicons = load_lexicons(store)
    tagging = Tagging.of((labelled.distant.snapshots or snapshots)[0].recipe["tagging"])
    labelled, cues, reads_cues = _with_cues_if_fair(store, labelled, snapshots, tagging)
    stages = Stages(workspace, options, classes, tagging, WordTable.empty(), near_copies_in(snapshots), [], cues)
    labelled = _kept_apart(stages, labelled)
    # Sums are rounded by the number of threads, and only an encoder gains by having several.
    with threadpool_limits(None if encoder else 1, "blas"):
        with workspace.track("Learning words", None):
            words = _learn_words(stages, labelled.distant, lexicons)
        linear, last = _run_stages(stages, labelled, encoder)

    by_stages = [stages.distant_examples, stages.teachers_examples, last]
    learnt_from = np.concatenate(by_stages)
    model = Model(
        tagging=tagging,
        linear=linear,
        keys=sorted_set(learnt_from["key"]),
        classes=classes,
        words=stages.words,
        encoder=encoder,
        reads_cues=reads_cues,
        cues=cues if "cues" in linear.weights else None,
        temperature=_temperature(stages.held_out),
        usual=UsualWords.of([examples["text"].tolist() for examples in by_stages]),
    )
    account = _account(name, stages, model, learnt_from, has_lexicons=bool(lexicons), words=words)
    configuration = asdict(options) | {
        "methods": [name],
        "plan": {},
        "snapshots": {snapshot.name: snapshot.content_hash for snapshot in snapshots},
        "lexicons": {lexicon.name: lexicon.content_hash for lexicon in lexicons},
    }
    packed = pack(model, account, configuration)

    with store.transaction():
        store.erasure.check_none_since(erasures, "the model was trained")
        # The corpus's own lexicon has seen more of the distant labels than the regression has.
        seen = np.concatenate([learnt_from["tweet"], stages.seen_besides])
        experiment = store.results.add_experiment("model", configuration, sorted_set(seen).astype(PACKED).tobytes())
        if held_out := stages.held_out:
            tested = held_out.examples["tweet"]
            tested_on = next(stage for stage in reversed(labelled) if np.isin(tested, stage.examples["tweet"]).all())
            store_outcome(
                store, experiment, _outcome(name, held_out, snapshots, tested_on.snapshots, len(learnt_from)), classes
            )
        keep_model(store, name, packed, experiment)


def _with_cues_if_fair(
    store: Store, labelled: ByStage, snapshots: Sequence[Snapshot], tagging: Tagging
) -> tuple[ByStage, Mapping[str, str] | None, bool]:
    """How the model is to see cues: for sentiment by this table of polarities, or else within its texts."""
    scanner = tagging.make_scanner()
    later = np.concatenate([labelled.teacher.examples, labelled.last.examples])
    if may_be_made_by_cues(store, later, scanner):
        return labelled, None, False
    if is_sentiment(snapshots[0].classes):
        tables = (used["settings"].get("cues") for snapshot in snapshots for used in snapshot.recipe["labellers"])
        return labelled, dict(next(filter(None, tables), default_cues().polarities)), False
    teacher, last = (replace(stage, examples=with_their_cues(store, stage.examples)) for stage in labelled[1:])
    return ByStage(labelled.distant, teacher, last), None, len(later) > 0


def _kept_apart(stages: Stages, labelled: ByStage) -> ByStage:
    """No stage learns from the families that a later one is scored on."""
    teachers = stages.apart_from_people(labelled.teacher.examples, labelled.last.examples)
    if len(teachers) and (shortage := shortage_of(teachers, stages.classes)) and len(labelled.distant.examples):
        stages.not_measured.append(f"Nothing was learnt from the model's labels: {shortage}")
        teachers = teachers[:0]
    distant = stages.apart_from_people(labelled.distant.examples, np.concatenate([teachers, labelled.last.examples]))
    return ByStage(
        replace(labelled.distant, examples=distant), replace(labelled.teacher, examples=teachers), labelled.last
    )


def _learn_words(stages: Stages, distant: Labelled, lexicons: Sequence[Lexicon]) -> LearntWords:
    """Gives the stages their table of words. Without a stored lexicon, the corpus's own stands in if it has vectors."""
    store = stages.workspace.store
    options = stages.options
    words = learn_words(stages.workspace, load_vectors(store, options.vectors) if options.vectors else None)
    stages.used += _sources_of_words(lexicons, words, options)
    if not lexicons and words.vectors.words and distant.snapshots and is_sentiment(stages.classes):
        training = stages.split(distant.examples)[0]["tweet"]
        largest = max(distant.snapshots, key=lambda snapshot: snapshot.tweets)
        if own := own_lexicon(store, largest, training, words.vectors):
            lexicons = [own]
            stages.seen_besides = training
            stages.used.append(f"the corpus's own lexicon of {len(own.weights):,} terms")
    stages.words = words.table(lexicons)
    return words


def _temperature(held_out: HeldOut | None) -> float | None:
    """Only people's labels on random tweets can say how often the model is right."""
    if held_out is None:
        return None
    is_fair = (held_out.examples["origin"] == PEOPLE) & ~held_out.examples["is_picked"]
    if is_fair.sum() < FEWEST_LABELS:
        return None
    return fit_temperature(held_out.scores[is_fair], held_out.examples["label"][is_fair])


def _run_stages(stages: Stages, labelled: ByStage, encoder: Encoder | None) -> tuple[Linear, Examples]:
    """The linear model, and the examples that its last stage learnt from."""
    distant, teachers, last = (stage.examples for stage in labelled)
    has_a_start = bool(labelled.distant.snapshots) or len(teachers) > 0
    if has_a_start and len(last) and (shortage := shortage_of(last, stages.classes)):
        stages.not_measured.append(f"Nothing was learnt from the last stage's labels: {shortage}")
        last = last[:0]
    if not has_a_start and not len(last):
        raise CorpusError("people have labelled all of its tweets, or their copies. Name their snapshot to train on.")
    linear = None
    with stages.workspace.track("Training", None):
        if labelled.distant.snapshots:
            later = np.concatenate([teachers, labelled.last.examples])
            linear = stages.learn_distant_labels(labelled.distant.snapshots[0], distant, later)
            if stages.cues is not None:
                linear = with_cue_votes(linear)
        if len(teachers):
            linear = stages.learn_teachers_labels(teachers, linear, is_last=not len(last))
        if len(last) and not encoder:
            linear = stages.learn_labels(last, linear)
    stages.workspace.workers.close()
    if encoder:
        linear = stages.fine_tune(encoder, linear, last)
    assert linear is not None
    return linear, last


def _sources_of_words(lexicons: Sequence[Lexicon], words: LearntWords, options: ModelOptions) -> list[str]:
    used = []
    if lexicons:
        used.append(f"the lexicons {', '.join(lexicon.name for lexicon in lexicons)}")
    if options.vectors:
        used.append(f"the vectors {options.vectors}, of {len(words.vectors.words):,} lemmas")
    elif words.vectors.words:
        used.append(f"vectors of {len(words.vectors.words):,} words, trained on {words.tweets:,} tweets")
    return used


def _account(
    name: str, stages: Stages, model: Model, learnt_from: Examples, has_lexicons: bool, words: LearntWords
) -> dict[str, list[str]]:
    """What the model used, what would help it most, and what could not be measured."""
    would_help = []
    not_measured = list(stages.not_measured)
    if not has_lexicons and is_sentiment(stages.classes):
        would_help.append(_GET_A_LEXICON)
    if UNKNOWN in learnt_from["origin"]:
        not_measured.append("Who made the given labels. If people did, train with: --people SNAPSHOT")
    if PEOPLE not in learnt_from["origin"]:
        would_help.append(_GET_LABELS)
        not_measured.append(f"How often people agree with it. With their labels: corpus model test {name} SNAPSHOT")
    if not words.vectors.words:
        would_help.append(
            f"More text: word vectors take {FEWEST_WORDS:,} words, and there are {words.running_words:,}."
        )
    if model.temperature is None:
        not_measured.append(f"Probabilities, which take {FEWEST_LABELS} people's labels on random tweets.")
    used = ["a text's cues, as evidence", *stages.used] if model.sees_cues else stages.used
    return {"used": used, "would_help": would_help, "not_measured": not_measured}


def _outcome(
    name: str, held_out: HeldOut, trained_on: Sequence[Snapshot], tested_on: Sequence[Snapshot], train_size: int
) -> Outcome:
    predicted, margins = verdicts(held_out.scores)
    return Outcome(
        method=name,
        train=" + ".join(snapshot.name for snapshot in trained_on),
        test=" + ".join(snapshot.name for snapshot in tested_on),
        protocol=held_out.protocol,
        train_size=train_size,
        tested=held_out.examples,
        families=family_keys_among(held_out.examples, near_copies_in(trained_on)),
        predicted=predicted,
        margins=margins,
    )
