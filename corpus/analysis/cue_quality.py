"""How far people agree with each cue."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd
from scipy.stats import binomtest

from corpus.analysis.checks import OK, WARNING, Check
from corpus.runtime.frames import to_frame
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.text.cue_labels import cue_labels
from corpus.text.cues import NO_POLARITY


class _CueQuality(NamedTuple):
    """A cue against people's labels. Each share is followed by the ends of its 95% interval."""

    cue: str
    polarity: str
    # The tweets with the cue, by the class that people gave them.
    positive: int
    negative: int
    neutral: int
    coverage: float
    coverage_low: float
    coverage_high: float
    leans: str
    precision: float
    precision_low: float
    precision_high: float
    polar_precision: float
    polar_low: float
    polar_high: float


def cue_quality(store: Store, labeller: str) -> pd.DataFrame:
    """Each cue's coverage and precision against a labeller, the commonest cue first.

    Precision is that of the cue's polarity or, where it has none, of the side that it leans to.
    It counts the tweets that people called neutral as misses. Coverage and polar precision leave those out.
    """
    cues = store.labels.cues()
    polar_tweets = 0
    labels_by_cue: dict[str, Counter[str]] = defaultdict(Counter)
    for labels, texts in _labelled_texts(store, labeller):
        polar_tweets += len(labels) - labels.count(NEUTRAL)
        for label, spans in zip(labels, cues.scanner.scan(texts).cues.by_text(), strict=True):
            for cue in {span.cue for span in spans}:
                labels_by_cue[cue][label] += 1
    rows = [
        _quality(cue, cues.polarities.get(cue, NO_POLARITY), labels, polar_tweets)
        for cue, labels in labels_by_cue.items()
        if labels[POSITIVE] or labels[NEGATIVE]
    ]
    rows.sort(key=lambda row: (-row.positive - row.negative, row.cue))
    return to_frame(_CueQuality._fields, rows)


def _quality(cue: str, polarity: str, labels: Counter[str], polar_tweets: int) -> _CueQuality:
    polar_with_cue = labels[POSITIVE] + labels[NEGATIVE]
    leans = POSITIVE if labels[POSITIVE] >= labels[NEGATIVE] else NEGATIVE
    hits = labels[leans if polarity == NO_POLARITY else polarity]
    return _CueQuality(
        cue,
        polarity,
        labels[POSITIVE],
        labels[NEGATIVE],
        labels[NEUTRAL],
        *_share(polar_with_cue, polar_tweets),
        leans,
        *_share(hits, labels.total()),
        *_share(hits, polar_with_cue),
    )


def _share(hits: int, total: int) -> tuple[float, float, float]:
    """A share, and the ends of its 95% interval."""
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return hits / total, float(low), float(high)


def _labelled_texts(store: Store, labeller: str) -> Iterator[tuple[list[str], list[str]]]:
    """Batches of the labels and texts of the tweets to which the labeller gave a class."""
    store.labels.labeller(labeller)  # refuses an unknown name
    for ids in in_batches(store.labels.labelled_by([labeller])):
        labels = store.labels.of(labeller, ids)
        rows = [row for row in store.tweets.shown(ids, "id", "text") if labels.get(row.id) in CLASSES]
        yield [labels[row.id] for row in rows], [row.text for row in rows]


def _beside_cue_labels(store: Store, labeller: str) -> Iterator[tuple[str, str]]:
    """Each class that the labeller gave, with the label that the tweet's cues give."""
    cues = store.labels.cues()
    for labels, texts in _labelled_texts(store, labeller):
        yield from zip(labels, cue_labels(cues, cues.scanner.scan(texts)).labels, strict=True)


def label_check(store: Store, labeller: str) -> Check:
    """How often people give a tweet the class that its cues give it."""
    same = neutral = opposite = 0
    for label, by_cues in _beside_cue_labels(store, labeller):
        if by_cues not in (POSITIVE, NEGATIVE):
            continue
        if label == by_cues:
            same += 1
        elif label == NEUTRAL:
            neutral += 1
        else:
            opposite += 1
    name = f"labels against {labeller}"
    total = same + neutral + opposite
    if not total:
        return Check(name, OK, 0.0, "no cue labels their tweets")
    finding = (
        f"of {total:,} tweets that cues label, {labeller} gave {same / total:.0%} the same class, "
        f"{neutral / total:.0%} neutral and {opposite / total:.0%} the opposite"
    )
    return Check(name, OK, round(same / total, 3), finding)


def cue_checks(quality: pd.DataFrame, labeller: str) -> list[Check]:
    """Names the cues whose polarity people clearly contradict, and those without one that clearly lean to a side."""
    has_polarity = quality["polarity"] != NO_POLARITY
    wrong = quality[has_polarity & (quality["polar_high"] < 0.5)]
    leaning = quality[~has_polarity & (quality["polar_low"] > 0.5)]
    of_wrong = _examples(wrong, "{cue} is {polarity} only {precision:.0%} of the time")
    of_leaning = _examples(leaning, "{cue} leans {leans} ({precision:.0%}, counting neutral)")
    status = WARNING if len(wrong) else OK
    return [
        Check(f"cues against {labeller}", status, len(wrong), of_wrong or "no cue is clearly wrong"),
        Check("cues without polarity", OK, len(leaning), of_leaning or "none clearly leans to one side"),
    ]


def _examples(cues: pd.DataFrame, template: str) -> str:
    return "; ".join(template.format_map(row) for _, row in cues.head(5).iterrows())
