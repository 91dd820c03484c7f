"""A user's function as a labeller."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from corpus.classes import Classes, as_settings
from corpus.errors import CorpusError, check_name
from corpus.functions.calling import BATCH_SIZE, answers_of, how_to_see
from corpus.functions.loading import UserFunction
from corpus.functions.runs import Labels, Run, carry_out, classes_for, origin_for, plan_run
from corpus.labels.labellers import FUNCTION, check_free
from corpus.options import FunctionOptions
from corpus.scheme import MIXED, RULE, SKIP
from corpus.store import Store
from corpus.store.records import Labeller
from corpus.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame

_FIRST_VERSION = "1"


def plan_function(
    store: Store, name: str, function: UserFunction, given_classes: Sequence[str], options: FunctionOptions
) -> Run:
    """What the function is to label. Stores nothing."""
    check_free(store, name, FUNCTION)
    stored = store.labels.labellers().get(name)
    earlier = stored.settings if stored else {}
    classes = classes_for(stored, given_classes)
    given_version = function.version if options.version is None else str(options.version)
    version = earlier.get("version", _FIRST_VERSION) if given_version is None else given_version
    check_name("a version's", version)

    change = None
    if stored and classes != stored.classes:
        change = f"with the classes {', '.join(stored.classes)}"
    elif stored and version != earlier.get("version"):
        change = f"from version {earlier.get('version')}, and this is version {version}"
    elif stored and function.name != earlier.get("function") and options.version is None:
        change = f"from the function {earlier.get('function')}, and this is {function.name}"
    elif earlier.get("source_hash") not in (None, function.source_hash):
        store.say(
            f"The code of {function.name} has changed, but its version is still {version}, so its earlier labels stay. "
            "To label every tweet again, give another --version and --replace-labels."
        )

    settings = as_settings(classes) | {
        "function": function.name,
        "version": version,
        "source_hash": function.source_hash,
    }
    origin = origin_for(stored, options.origin, RULE, starts_afresh=change is not None)
    return plan_run(store, Labeller(name, FUNCTION, settings, 0, origin), change, options, options.seed)


def run_function(workspace: Workspace, run: Run, function: UserFunction, options: FunctionOptions) -> dict[str, int]:
    label_batch = partial(_label_batch, function, run.labeller.classes)
    return carry_out(workspace, run, label_batch, options.batch_size or BATCH_SIZE)


def _label_batch(function: UserFunction, classes: Classes, tweets: DataFrame, labels: Labels) -> None:
    """Takes every label that is known, and then refuses the first that is not."""
    unknown = []
    for tweet, answer in answers_of(function, tweets):
        label = None if answer is None else str(answer).strip().casefold()
        if label in (None, *classes, MIXED, SKIP):
            labels[tweet] = label
        else:
            unknown.append((tweet, str(answer)))
    if unknown:
        tweet, answer = unknown[0]
        raise CorpusError(
            f"{function.name} gave tweet {tweet} the label {answer[:60]!r}, which is not among {', '.join(classes)}. "
            f"Return None for no label, or name other classes with --classes.\n{how_to_see(tweet)}"
        )
