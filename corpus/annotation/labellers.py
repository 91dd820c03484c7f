"""How far two labellers agree."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from corpus.errors import CorpusError
from corpus.labels.computed import configured, is_computed, labelling_of
from corpus.labels.new_tweets import LABELLED_BY
from corpus.options import LabelOptions
from corpus.runtime.frames import to_frame
from corpus.scheme import CLASSES
from corpus.store import Store
from corpus.store.records import in_batches

_MOST_LABELS = 100


def reader_of(store: Store, name: str) -> Callable[[list[int]], dict[int, str]]:
    """A labeller's labels on some tweets. One that has not read them all yet does so here, and stores nothing."""
    labeller = configured(store, name, LabelOptions()) if is_computed(store, name) else store.labels.labeller(name)
    if not is_computed(store, name) or labeller.labelled_through >= store.tweets.last_id():
        return lambda ids: store.labels.of(name, ids)
    labelling = labelling_of(store, labeller)
    return lambda ids: {tweet: label for tweet, label, _ in labelling(store.tweets.fetch(ids, *LABELLED_BY))}


def confusion(store: Store, first: str, second: str) -> pd.DataFrame:
    """Tweets that both have labelled: the first's labels down, the second's across."""
    counts = Counter[tuple[str, str]]()
    with store.reading():
        readers = [reader_of(store, name) for name in (first, second)]
        given = [name for name in (first, second) if not is_computed(store, name)]
        every = [] if given else store.tweets.digest_table()[0].tolist()
        for ids in in_batches(store.labels.labelled_by(given[:1]) or every):
            ours, theirs = (read(ids) for read in readers)
            counts.update((label, theirs[tweet]) for tweet, label in ours.items() if tweet in theirs)
    if not counts:
        raise CorpusError(f"{first} and {second} have labelled no tweet in common.")
    used = {label for pair in counts for label in pair}
    if len(used) > _MOST_LABELS:
        raise CorpusError(
            f"they use {len(used):,} labels, over the limit of {_MOST_LABELS}. Was the right column read?"
        )
    labels = [*(label for label in CLASSES if label in used), *sorted(used - set(CLASSES))]
    return to_frame(["label", *labels], [(one, *(counts[one, other] for other in labels)) for one in labels])


def agreement(table: pd.DataFrame) -> dict[str, float | None]:
    """The measures of a confusion table."""
    counts = table.iloc[:, 1:].to_numpy()
    labels = table.iloc[:, 0].tolist()
    pairs = {(labels[row], labels[column]): int(counts[row, column]) for row, column in np.argwhere(counts)}
    return pair_agreement(pairs)


def pair_agreement(pairs: Mapping[tuple[str, str], int]) -> dict[str, float | None]:
    """How many tweets two labellers both judged, the share of equal labels, and Cohen's kappa.

    `pairs` counts the tweets with each pair of labels. To skip a tweet is to give no opinion, so it does not count.
    Kappa is undefined where both always give the same one label.
    """
    from sklearn.metrics import cohen_kappa_score

    judged = {pair: count for pair, count in pairs.items() if "skip" not in pair}
    tweets = sum(judged.values())
    equal = sum(count for (first, second), count in judged.items() if first == second)
    firsts = [first for first, _ in judged]
    seconds = [second for _, second in judged]
    kappa = None
    if len({*firsts, *seconds}) > 1:
        kappa = float(cohen_kappa_score(firsts, seconds, sample_weight=list(judged.values())))
    return {"tweets": tweets, "agreement": equal / tweets if tweets else None, "kappa": kappa}
