"""`model train`: the best model that the database allows, and a plain account of it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from corpus.classes import check_sentiment, is_sentiment
from corpus.errors import CorpusError, check_name
from corpus.identity.families import near_copies_in
from corpus.learning.cue_evidence import may_be_made_by_cues, with_their_cues
from corpus.learning.encoder import Encoder
from corpus.learning.examples import Examples, classes_of, members_of, united
from corpus.learning.linear import NEUTRAL_CODE, Linear, verdicts
from corpus.learning.models.kept import keep_model
from corpus.learning.models.model import Model
from corpus.learning.models.packing import pack
from corpus.learning.models.stages import HeldOut, Stages, shortage_of
from corpus.learning.models.word_table import FEWEST_WORDS, LearntWords, learn_words
from corpus.learning.outcomes import Outcome, family_keys_among, store_outcome
from corpus.options import ModelOptions
from corpus.runtime.arrays import PACKED
from corpus.russian.tagging import Tagging
from corpus.scheme import PEOPLE, UNKNOWN
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.lexicons import Lexicon, load_lexicons
from corpus.terms.vectors.stored import load_vectors
from corpus.workspace import Workspace

_GET_A_LEXICON = (
    "A lexicon. Get RuSentiLex (labinform.ru/pub/rusentilex) or Linis Crowd (linis-crowd.org), "
    "and run: corpus lexicon add FILE --name NAME"
)
_GET_LABELS = "People's labels, of which 1,000 are enough. Gather them with corpus task create, and add: --people"


@dataclass(frozen=True)
class _Labelled:
    """The examples for one stage, and the snapshots that gave any."""

    snapshots: list[Snapshot]
    examples: Examples

    @classmethod
    def of(cls, snapshots: Sequence[Snapshot], parts: Sequence[Examples]) -> "_Labelled":
        return cls([snapshot for snapshot, part in zip(snapshots, parts, strict=True) if len(part)], united(parts))


def train_model(workspace: Workspace, name: str, snapshot_names: Sequence[str], options: ModelOptions) -> None:
    store = workspace.store
    check_name("a model's", name)
    erasures = store.erasure.count()
    snapshots = list(map(store.snapshots.find, dict.fromkeys([*snapshot_names, *options.people])))
    if not snapshots:
        raise CorpusError("name a snapshot to train on. See: corpus snapshot list")
    classes = classes_of(snapshots)
    if options.neutral_share is not None or options.unlabelled:
        check_sentiment(classes, "setting a neutral threshold")
    distant, people = _by_stage(store, snapshots, options.people)
    if not distant.snapshots and not people.snapshots:
        raise CorpusError(f"no tweet of {', '.join(snapshot.name for snapshot in snapshots)} is left.")
    encoder = Encoder(options.encoder, options.seed, classes) if options.encoder else None
    lexicons = load_lexicons(store)
    with workspace.track("Learning words", None):
        words = learn_words(workspace, lexicons, load_vectors(store, options.vectors) if options.vectors else None)

    tagging = Tagging.of((distant.snapshots or snapshots)[0].recipe["tagging"])
    used = _sources_of_words(lexicons, words, options)
    stages = Stages(workspace, options, classes, tagging, words.table, near_copies_in(snapshots), used)
    scanner = tagging.make_scanner()
    reads_cues = not is_sentiment(classes) and len(people.examples) > 0
    reads_cues = reads_cues and not may_be_made_by_cues(store, people.examples, scanner)
    if reads_cues:
        people = replace(people, examples=with_their_cues(store, people.examples, scanner))
    linear, last = _run_stages(stages, distant, people, encoder)
    learnt_from = np.concatenate([stages.distant_examples, last])
    account = _account(name, stages, learnt_from, has_lexicons=bool(lexicons), words=words)
    configuration = asdict(options) | {
        "methods": [name],
        "plan": {},
        "snapshots": {snapshot.name: snapshot.content_hash for snapshot in snapshots},
        "lexicons": {lexicon.name: lexicon.content_hash for lexicon in lexicons},
    }
    packed = pack(
        Model(tagging, linear, np.unique(learnt_from["key"]), classes, words.table, encoder, reads_cues),
        account,
        configuration,
    )

    with store.transaction():
        store.erasure.check_none_since(erasures, "the model was trained")
        trained_on = np.unique(learnt_from["tweet"]).astype(PACKED).tobytes()
        experiment = store.results.add_experiment("model", configuration, trained_on)
        if stages.held_out:
            tested_on = people.snapshots if len(last) and not last["is_picked"].all() else distant.snapshots
            outcome = _outcome(name, stages.held_out, snapshots, tested_on, len(learnt_from))
            store_outcome(store, experiment, outcome, classes)
        keep_model(store, name, packed, experiment)


def _by_stage(store: Store, snapshots: Sequence[Snapshot], vouched_for: Sequence[str]) -> tuple[_Labelled, _Labelled]:
    """Parts the members into those for the first stage and those for the last one, which gives the score.

    People's labels come last. Where there are none, given labels do if they tell neutral tweets apart.
    """
    parts = [members_of(store, snapshot) for snapshot in snapshots]
    for snapshot, members in zip(snapshots, parts, strict=True):
        if snapshot.name in vouched_for:
            members["origin"][members["origin"] == UNKNOWN] = PEOPLE
            if len(members) and PEOPLE not in members["origin"]:
                raise CorpusError(f"--people takes people's labels, and those of {snapshot.name} were computed.")
    has_people = any(PEOPLE in members["origin"] for members in parts)
    first = []
    last = []
    for snapshot, members in zip(snapshots, parts, strict=True):
        is_last = members["origin"] == (PEOPLE if has_people else UNKNOWN)
        if not has_people and is_sentiment(snapshot.classes) and NEUTRAL_CODE not in members["label"][is_last]:
            is_last[:] = False
        first.append(members[~is_last])
        last.append(members[is_last])
    return _Labelled.of(snapshots, first), _Labelled.of(snapshots, last)


def _run_stages(
    stages: Stages, distant: _Labelled, people: _Labelled, encoder: Encoder | None
) -> tuple[Linear, Examples]:
    """The linear model, and the examples that its last stage learnt from."""
    last = people.examples
    linear = None
    with stages.workspace.track("Training", None):
        if distant.snapshots:
            linear = stages.learn_distant_labels(distant.snapshots[0], distant.examples, last)
            if len(last) and (shortage := shortage_of(last, stages.classes)):
                stages.not_measured.append(f"Nothing was learnt from the last stage's labels: {shortage}")
                last = last[:0]
        if len(last) and not encoder:
            linear = stages.learn_peoples_labels(last, linear)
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
        used.append(f"the vectors {options.vectors}, of {words.with_vectors:,} lemmas")
    elif words.with_vectors:
        used.append(f"vectors of {words.with_vectors:,} words, trained on {words.tweets:,} tweets")
    return used


def _account(
    name: str, stages: Stages, learnt_from: Examples, has_lexicons: bool, words: LearntWords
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
    if not words.with_vectors:
        would_help.append(
            f"More text: word vectors take {FEWEST_WORDS:,} words, and there are {words.running_words:,}."
        )
    return {"used": stages.used, "would_help": would_help, "not_measured": not_measured}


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
