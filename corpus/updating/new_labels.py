"""Labels for a line's new tweets, where a function, an LLM or a model gives them."""

import shlex

import numpy as np

from corpus.errors import CorpusError
from corpus.labels.labellers import FUNCTION, LLM, PREDICTED
from corpus.learning.models.kept import load_predictor
from corpus.learning.models.predicting import store_predictions
from corpus.runtime.arrays import Mask
from corpus.selection import Selection, select
from corpus.store import Store
from corpus.store.records import KeptModel, Labeller, Snapshot
from corpus.updating.lines import selection_of
from corpus.workspace import Workspace

_NEARLY_ALL = 0.95  # a model gives no label to a text without words


def label_new_tweets(workspace: Workspace, latest: Snapshot) -> None:
    """Runs the kept models that label the whole line. Refuses to go on if another such labeller has not been run."""
    store = workspace.store
    names = [used["name"] for used in latest.recipe["labellers"] if used["kind"] in (FUNCTION, LLM, PREDICTED)]
    if not names:
        return
    is_selected = select(store, selection_of(store, latest))
    is_old = is_selected & _could_have_taken(store, latest)
    is_new = is_selected & ~is_old
    for name in names:
        _bring_up_to_date(workspace, store.labels.labeller(name), is_old, is_new)


def _could_have_taken(store: Store, snapshot: Snapshot) -> Mask:
    """The tweets that its inputs held when it was frozen."""
    mask = select(store, Selection(sources=[frozen.source for frozen in store.recipes.inputs(snapshot)]))
    mask[snapshot.recipe.get("last_tweet", len(mask)) + 1 :] = False
    return mask


def _bring_up_to_date(workspace: Workspace, labeller: Labeller, is_old: Mask, is_new: Mask) -> None:
    store = workspace.store
    is_seen = np.zeros(len(is_new), bool)
    is_seen[store.labels.seen_by(labeller.name)] = True
    due = np.flatnonzero(is_new & ~is_seen)
    if not len(due):
        return
    # One that was given a sample, or one collection, is not meant for every new tweet.
    labels_everything = (is_old & is_seen).sum() >= _NEARLY_ALL * is_old.sum()
    if labels_everything and (model := _model_behind(store, labeller)):
        store_predictions(workspace, load_predictor(store, model.name), labeller.name, due)
    elif labels_everything and len(due) == is_new.sum():
        raise CorpusError(
            f"{labeller.name} has seen none of the {len(due):,} new tweets, so no version was frozen. "
            f"They are stored. Label them, and update again:\n  {_command_for(store, labeller)}"
        )
    else:
        store.say(
            f"{labeller.name} has not seen {len(due):,} of the {is_new.sum():,} new tweets, which go without its "
            f"labels. To give them: {_command_for(store, labeller)}"
        )


def _model_behind(store: Store, labeller: Labeller) -> KeptModel | None:
    """A model that was trained again under the same name is another."""
    content_hash = labeller.settings.get("content_hash")
    return next((model for model in store.models.all().values() if model.content_hash == content_hash), None)


def _command_for(store: Store, labeller: Labeller) -> str:
    name = shlex.quote(labeller.name)
    if labeller.kind == FUNCTION:
        return f"corpus label --name {name} --function FILE.py:{labeller.settings.get('function', 'NAME')}"
    if labeller.kind == LLM:
        return f"corpus label --name {name} --llm URL --limit N"
    if model := _model_behind(store, labeller):
        return f"corpus predict --model {shlex.quote(model.name)} --stored --save {name}"
    return f"corpus predict --model MODEL --stored --save {name} --replace-labels"
