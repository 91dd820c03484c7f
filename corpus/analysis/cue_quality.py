"""How far people agree with each cue."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import pandas as pd
from scipy.stats import binomtest

from corpus.analysis.checks import OK, WARNING, Check
from corpus.runtime.frames import to_frame
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.text.cues import NO_POLARITY

_COLUMNS = [
    *("cue", "polarity", "positive", "negative", "neutral", "coverage", "coverage_low", "coverage_high", "leans"),
    *("precision", "precision_low", "precision_high", "polar_precision", "polar_low", "polar_high"),
]


def _share(hits: int, total: int) -> tuple[float, float, float]:
    """With its 95% interval."""
    low, high = binomtest(hits, total).proportion_ci(method="wilson")
    return hits / total, float(low), float(high)


def _labelled_texts(store: Store, labeller: str) -> Iterator[tuple[str, str]]:
    store.labels.labeller(labeller)
    for ids in in_batches(store.labels.labelled_by([labeller])):
        labels = store.labels.of(labeller, ids)
        yield from (
            (labels[tweet], text)
            for tweet, text in store.tweets.shown(ids, "id", "text")
            if labels.get(tweet) in CLASSES
        )


def cue_quality(store: Store, labeller: str) -> pd.DataFrame:
    """Precision is that of the cue's polarity or, where it has none, of the side that it leans to.

    It counts the tweets that people called neutral as misses. Coverage and polar precision leave those out.
    """
    cues = store.labels.cues()
    polar = 0
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for label, text in _labelled_texts(store, labeller):
        polar += label != NEUTRAL
        for cue in {span.cue for span in cues.scanner.cues(text)}:
            counts[cue][label] += 1
    table = []
    for cue, seen in sorted(counts.items(), key=lambda item: (-item[1][POSITIVE] - item[1][NEGATIVE], item[0])):
        if total := seen[POSITIVE] + seen[NEGATIVE]:
            polarity = cues.polarities.get(cue, NO_POLARITY)
            leans = POSITIVE if seen[POSITIVE] >= seen[NEGATIVE] else NEGATIVE
            hits = seen[leans if polarity == NO_POLARITY else polarity]
            shares = *_share(total, polar), leans, *_share(hits, seen.total()), *_share(hits, total)
            table.append((cue, polarity, *(seen[label] for label in CLASSES), *shares))
    return to_frame(_COLUMNS, table)


def label_check(store: Store, labeller: str) -> Check:
    """How often people give a tweet the class that its cues give it."""
    judge = store.labels.cues().judge
    verdicts = ((label, judge(text)[0]) for label, text in _labelled_texts(store, labeller))
    outcomes = Counter(
        "same" if label == verdict else NEUTRAL if label == NEUTRAL else "opposite"
        for label, verdict in verdicts
        if verdict in (POSITIVE, NEGATIVE)
    )
    same, neutral, opposite = (outcomes[one] / max(outcomes.total(), 1) for one in ("same", NEUTRAL, "opposite"))
    finding = (
        f"of {outcomes.total():,} tweets that cues label, {labeller} gave {same:.0%} the same class, "
        f"{neutral:.0%} neutral and {opposite:.0%} the opposite"
    )
    return Check(
        f"labels against {labeller}", OK, round(same, 3), finding if outcomes else "no cue labels their tweets"
    )


def cue_checks(quality: pd.DataFrame, labeller: str) -> list[Check]:
    def listed(rows: pd.DataFrame, phrase: str) -> str:
        return "; ".join(phrase.format_map(row) for _, row in rows.head(5).iterrows())

    unused = quality["polarity"] == NO_POLARITY
    wrong = quality[~unused & (quality["polar_high"] < 0.5)]
    clear = quality[unused & (quality["polar_low"] > 0.5)]
    return [
        Check(
            f"cues against {labeller}",
            WARNING if len(wrong) else OK,
            len(wrong),
            listed(wrong, "{cue} is {polarity} only {precision:.0%} of the time") or "no cue is clearly wrong",
        ),
        Check(
            "cues without polarity",
            OK,
            len(clear),
            listed(clear, "{cue} leans {leans} ({precision:.0%}, counting neutral)")
            or "none clearly leans to one side",
        ),
    ]
