"""Looking after a line: renewing its models, and dropping its old versions."""

from corpus.annotation.draws import draws_of
from corpus.errors import CorpusError, FatalError
from corpus.learning.models.scoring import snapshots_behind
from corpus.options import ModelOptions
from corpus.store import Store
from corpus.store.records import KeptModel, Snapshot
from corpus.workspace import Workspace


def outdated_models(store: Store, latest: Snapshot) -> list[KeptModel]:
    """The kept models that were made from an earlier version of the line, and not from this one."""
    return [
        kept
        for kept in store.models.all().values()
        if versions_behind(store, kept, latest) and latest.name not in snapshots_behind(store, kept)
    ]


def versions_behind(store: Store, kept: KeptModel, latest: Snapshot) -> list[str]:
    """The names of the line's versions that a model was made from, whether or not they have been dropped."""
    others = {snapshot.name for snapshot in store.snapshots.all() if snapshot.line != latest.line}
    return [
        name for name in snapshots_behind(store, kept) if name not in others and _may_be_a_version(name, latest.line)
    ]


def _may_be_a_version(name: str, line: str) -> bool:
    stem, _, number = name.rpartition(".")
    return name == line or (stem == line and number.isdigit())


def retrain_models(workspace: Workspace, latest: Snapshot) -> tuple[list[str], list[str]]:
    """Trains each outdated model again. Returns the names of those that were renewed, and why any other failed."""
    store = workspace.store
    protocols = {experiment.id: experiment.protocol for experiment in store.results.experiments()}
    renewed = []
    failures = []
    for kept in outdated_models(store, latest):
        if protocols[kept.experiment] != "model":
            store.say(f"{kept.name} was kept by an experiment. To renew it, run that again on {latest.name}.")
            continue
        try:
            _retrain(workspace, kept, latest)
        except FatalError:
            raise
        except CorpusError as error:
            failures.append(f"{kept.name} could not be retrained, and stays as it was: {error}")
        else:
            renewed.append(kept.name)
    return renewed, failures


def _retrain(workspace: Workspace, kept: KeptModel, latest: Snapshot) -> None:
    """Trains with the same options and snapshots, but for the line's latest version in the place of its earlier one."""
    from corpus.learning.models.training import train_model  # scikit-learn takes a second to load

    store = workspace.store
    assert kept.experiment is not None
    configuration = store.results.configuration(kept.experiment)
    successor = dict.fromkeys(versions_behind(store, kept, latest), latest.name)
    # Of two snapshots that hold a tweet, the first gives its label. Only the score's row keeps their order.
    scores = store.results.scores(kept.experiment)
    names = scores[0].train.split(" + ") if scores else snapshots_behind(store, kept)
    people = [successor.get(name, name) for name in configuration.get("people", ())]
    options = ModelOptions.among(configuration | {"people": people})
    train_model(workspace, kept.name, [successor.get(name, name) for name in names], options)


def drop_old_versions(store: Store, line: str, keep: int) -> list[str]:
    """Drops all but the last `keep` versions, unless something needs them. Returns the names of the dropped."""
    dropped = []
    for version in store.snapshots.versions(line)[:-keep]:
        with store.transaction():
            if users := _users_of(store, version):
                store.say(f"{version.name} stays for {', '.join(users)}.")
            else:
                store.snapshots.drop(version.name)
                dropped.append(version.name)
    return dropped


def _users_of(store: Store, version: Snapshot) -> list[str]:
    """Any line's models and tasks. Snapshots need no other, since each holds its own members and recipe."""
    models = [name for name, kept in store.models.all().items() if version.name in snapshots_behind(store, kept)]
    tasks = [
        name
        for name, task in store.tasks.all().items()
        if any(draw.snapshot == version.name for draw in draws_of(task.settings))
    ]
    return [f"the model {name}" for name in models] + [f"the task {name}" for name in tasks]
