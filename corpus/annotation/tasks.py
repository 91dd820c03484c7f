"""Making a task, for a team or for one person. The task's outcome is the labeller of the same name."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from corpus.annotation.answers import Answer
from corpus.annotation.draws import Draw, draws_of
from corpus.annotation.people import ANNOTATOR, check_plain_name
from corpus.annotation.sampling import draw, share_out
from corpus.classes import Classes, checked_classes, classes_in, shared_classes
from corpus.errors import CorpusError
from corpus.labels.guidelines import LONGEST_GUIDELINES
from corpus.labels.labellers import claim_labeller
from corpus.learning.models.kept import description_of, find_model
from corpus.options import TaskOptions
from corpus.store import Store
from corpus.text.storable import storable
from corpus.workspace import Workspace

_MOST_ANNOTATORS = 100
_USUAL_OVERLAP = 2


def create_task(
    workspace: Workspace, name: str, annotators: Sequence[str], guidelines: str | None, options: TaskOptions
) -> None:
    store = workspace.store
    overlap = options.overlap or min(len(annotators), _USUAL_OVERLAP)
    check_plain_name("a task", name)
    _check_annotators(annotators, overlap)
    if len(guidelines or "") > LONGEST_GUIDELINES:
        raise CorpusError(f"the guidelines are over the limit of {LONGEST_GUIDELINES:,} characters.")
    _check_unused(store, name)
    options = replace(_with_fixed_snapshot(store, options), classes=_classes_for(store, options))
    shares = share_out(draw(workspace, options), annotators, overlap, options.seed)
    with store.brief_transaction():
        _check_unused(store, name)
        claim_labeller(store, name, "human", classes=options.classes)
        settings = asdict(options) | {"overlap": overlap, "draws": [asdict(Draw.today(store, options))]}
        store.tasks.add(name, storable(guidelines or "").strip() or None, settings)
        store.tasks.add_tweets(name, shares)
        for person in annotators:
            store.tasks.put_person(name, person, ANNOTATOR)


def _with_fixed_snapshot(store: Store, options: TaskOptions) -> TaskOptions:
    """A task remembers the version that it drew from, since NAME.latest moves on."""
    return replace(options, snapshot=options.snapshot and store.snapshots.resolve(options.snapshot))


def _classes_for(store: Store, options: TaskOptions) -> Classes:
    """Those that are given, or else those of the model or the snapshot that the tweets are drawn by."""
    given = checked_classes(options.classes)
    if options.unsure:
        return given or classes_in(description_of(store, find_model(store, options.unsure).name))
    if not options.snapshot:
        return given
    snapshot = store.snapshots.find(options.snapshot)
    if options.review and given:
        shared_classes({"the review": given, snapshot.name: snapshot.classes})
    return given or snapshot.classes


def _check_annotators(annotators: Sequence[str], overlap: int) -> None:
    for person in annotators:
        check_plain_name("an annotator", person)
    distinct = {person.casefold() for person in annotators}
    if not 0 < len(annotators) <= _MOST_ANNOTATORS or len(distinct) < len(annotators):
        raise CorpusError(f"a task takes 1 to {_MOST_ANNOTATORS} annotators, each named once.")
    if overlap > len(annotators):
        raise CorpusError(f"{overlap} annotators cannot see each tweet, as there are {len(annotators)}.")


def _check_unused(store: Store, name: str) -> None:
    if name in store.labels.labellers():
        raise CorpusError(f"a task or labeller named {name!r} exists. Choose another name.")


def is_own_task(store: Store, name: str) -> bool:
    """Whether this is the task of someone who annotates alone, which has their name."""
    task = store.tasks.all().get(name)
    return task is not None and bool(task.settings.get("alone"))


def add_to_own_task(store: Store, annotator: str, tweets: Sequence[int], options: TaskOptions | None = None) -> None:
    """Gives someone who annotates alone these tweets, in a task that grows with every sample that they draw."""
    with store.brief_transaction():
        if not is_own_task(store, annotator):
            is_new = annotator not in store.labels.labellers()
            if is_new:
                _check_letter_case(store, annotator)
            _start_own_task(store, annotator, _classes_for(store, options) if options and is_new else ())
        if options:
            options = _with_fixed_snapshot(store, options)
            claim_labeller(store, annotator, "human", classes=checked_classes(options.classes))
            earlier = store.tasks.find(annotator).settings
            # Once any label was given without its cues, the cues are no part of what was judged.
            hides_cues = options.hide_cues or earlier["hide_cues"]
            draws = list(map(asdict, dict.fromkeys([*draws_of(earlier), Draw.today(store, options)])))
            settings = asdict(options) | {"hide_cues": hides_cues, "overlap": 1, "draws": draws}
            store.tasks.change_settings(annotator, settings)
        store.tasks.add_tweets(annotator, [(tweet, [annotator]) for tweet in tweets])


def _check_letter_case(store: Store, annotator: str) -> None:
    """Or "Anna" would label again, as a second person, all that "anna" has."""
    for name in store.tasks.all():
        if name.casefold() == annotator.casefold() and is_own_task(store, name):
            raise CorpusError(f"{name!r} has begun already. To go on, write the name so; or else choose another.")


def _start_own_task(store: Store, annotator: str, classes: Classes) -> None:
    """Makes the task. Labels that they have already, from a recipe or an earlier version, become its first answers."""
    store.labels.check_no_task(annotator)
    claim_labeller(store, annotator, "human", classes=classes)
    store.tasks.add(annotator, None, {"alone": True, "hide_cues": False})
    store.tasks.put_person(annotator, annotator, ANNOTATOR)
    labels = [row for rows in store.labels.batches(annotator, store.tweets.last_id() + 1) for row in rows]
    store.tasks.add_tweets(annotator, [(tweet, [annotator]) for tweet, _ in labels])
    store.tasks.answer(annotator, [Answer(annotator, tweet, label)._asdict() for tweet, label in labels])


def labellers_to_freeze(store: Store, task: str, with_other_rounds: bool) -> list[str]:
    """For a review, the task and then its snapshot's labellers. For a round, the task and perhaps the earlier ones."""
    settings = store.tasks.find(task).settings
    if settings.get("review"):
        return [task, *(used["name"] for used in store.snapshots.find(settings["snapshot"]).recipe["labellers"])]
    labellers = store.labels.labellers()
    rounds = [
        name
        for name, other in reversed(store.tasks.all().items())
        if set(labellers[name].classes) == set(labellers[task].classes) and not other.settings.get("review")
    ]
    return list(dict.fromkeys([task, *rounds])) if with_other_rounds else [task]
