"""How far people agree with each cue, and with each other."""

import math
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from corpus.analysis.audit import OK, WARNING, Check
from corpus.classes import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from corpus.errors import CorpusError
from corpus.frames import to_frame
from corpus.pipeline.labellers import current_cues, find_labeller
from corpus.store.database import Store
from corpus.text.cues import NO_POLARITY

_Z = 1.96
_COLUMNS = [
    *("cue", "polarity", "positive", "negative", "neutral", "coverage", "coverage_low", "coverage_high"),
    *("leans", "precision", "precision_low", "precision_high"),
]


def wilson(hits: int, total: int) -> tuple[float, float, float]:
    """A share and its 95% interval."""
    share, pull = hits / total, _Z**2 / total
    spread = _Z * math.sqrt(share * (1 - share) / total + pull / (4 * total))
    return (share, max((share + pull / 2 - spread) / (1 + pull), 0), min((share + pull / 2 + spread) / (1 + pull), 1))


def cue_quality(store: Store, labeller: str) -> pd.DataFrame:
    """Coverage and precision count the tweets that people called positive or negative.

    Precision is that of the cue's polarity or, where it has none, of the side that it leans to.
    """
    find_labeller(store, labeller)
    cues, polar, after = current_cues(store), 0, 0
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    sql = """SELECT l.tweet, l.label, t.text FROM labels l JOIN tweets t ON t.id = l.tweet
        WHERE l.labeller = :labeller AND l.tweet > :after ORDER BY l.tweet LIMIT 20000"""
    while rows := store.rows(sql, labeller=labeller, after=after):
        after = rows[-1][0]
        for _, label, text in rows:
            polar += label in (POSITIVE, NEGATIVE)
            for cue in {span.cue for span in cues.scanner.cues(text)}:
                counts[cue][label] += 1
    table = []
    for cue, seen in sorted(counts.items(), key=lambda item: (-item[1][POSITIVE] - item[1][NEGATIVE], item[0])):
        if total := seen[POSITIVE] + seen[NEGATIVE]:
            polarity = cues.polarities.get(cue, NO_POLARITY)
            leans = POSITIVE if seen[POSITIVE] >= seen[NEGATIVE] else NEGATIVE
            precision = wilson(seen[leans if polarity == NO_POLARITY else polarity], total)
            table.append(
                (cue, polarity, seen[POSITIVE], seen[NEGATIVE], seen[NEUTRAL], *wilson(total, polar), leans, *precision)
            )
    return to_frame(_COLUMNS, table)


def cue_checks(quality: pd.DataFrame, labeller: str) -> list[Check]:
    def listed(rows: pd.DataFrame, phrase: str) -> str:
        return "; ".join(phrase.format_map(row) for _, row in rows.head(5).iterrows())

    unused = quality["polarity"] == NO_POLARITY
    wrong, clear = (
        quality[~unused & (quality["precision_high"] < 0.5)],
        quality[unused & (quality["precision_low"] > 0.5)],
    )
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
            listed(clear, "{cue} is mostly {leans} ({precision:.0%})") or "none clearly leans to one side",
        ),
    ]


def confusion(store: Store, first: str, second: str) -> pd.DataFrame:
    """Tweets that both have labelled: the first's labels down, the second's across."""
    rows = store.rows(
        """SELECT a.label, b.label, count(*) FROM labels a JOIN labels b ON b.tweet = a.tweet AND b.labeller = :second
        WHERE a.labeller = :first GROUP BY a.label, b.label""",
        first=first,
        second=second,
    )
    if not rows:
        raise CorpusError(f"{first} and {second} have labelled no tweet in common.")
    used = {label for row in rows for label in row[:2]}
    labels = [*(label for label in CLASSES if label in used), *sorted(used - set(CLASSES))]
    counts = {(one, other): count for one, other, count in rows}
    return to_frame(["label", *labels], [(one, *(counts.get((one, other), 0) for other in labels)) for one in labels])


def agreement(table: pd.DataFrame) -> dict[str, float | None]:
    """Cohen's kappa, which is undefined where both always give the same one label."""
    counts = table.iloc[:, 1:].to_numpy()
    total = int(counts.sum())
    observed, expected = float(np.trace(counts) / total), float(counts.sum(0) @ counts.sum(1) / total**2)
    return {
        "tweets": total,
        "agreement": observed,
        "kappa": (observed - expected) / (1 - expected) if expected < 1 else None,
    }
