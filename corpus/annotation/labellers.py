"""Comparing any two labellers, whoever made their labels."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from corpus.annotation.agreement import Pairs
from corpus.classes import shared_classes
from corpus.errors import CorpusError
from corpus.labels.computed import configured, is_computed, labelling_of
from corpus.labels.new_tweets import labels_of
from corpus.options import LabelOptions
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.store.records import in_batches

_MOST_LABELS = 100


def label_reader(store: Store, name: str) -> Callable[[list[int]], dict[int, str]]:
    """A function that gives a labeller's labels on some tweets. It computes those that are due, and stores nothing."""
    if not is_computed(store, name):
        store.labels.labeller(name)  # refuses an unknown one
        return partial(store.labels.of, name)
    labeller = configured(store, name, LabelOptions())
    if labeller.labelled_through >= store.tweets.last_id():
        return partial(store.labels.of, name)
    return partial(labels_of, store, labelling_of(store, labeller))


def count_pairs(store: Store, first: str, second: str) -> Pairs:
    """Counts the pairs of labels on the tweets that both have labelled."""
    pairs = Counter[tuple[str, str]]()
    with store.reading():
        read_first = label_reader(store, first)
        read_second = label_reader(store, second)
        stored = store.labels.labellers()
        shared_classes({name: stored[name].classes if name in stored else CLASSES for name in (first, second)})
        for ids in in_batches(_possibly_shared(store, first, second)):
            seconds = read_second(ids)
            pairs.update((label, seconds[tweet]) for tweet, label in read_first(ids).items() if tweet in seconds)
    if not pairs:
        raise CorpusError(f"{first} and {second} have labelled no tweet in common.")
    used = len({label for pair in pairs for label in pair})
    if used > _MOST_LABELS:
        raise CorpusError(f"they use {used:,} labels, over the limit of {_MOST_LABELS}. Was the right column read?")
    return pairs


def _possibly_shared(store: Store, *names: str) -> list[int]:
    """The tweets of one whose labels are all stored, or else every tweet."""
    for name in names:
        if not is_computed(store, name):
            return store.labels.labelled_by([name])
    ids, _ = store.tweets.digest_table()
    return list(ids.tolist())
