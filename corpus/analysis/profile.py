"""The 2014 paper's analyses: sizes, the growth of the lexicon, and parts of speech by class."""

import numpy as np
import pandas as pd

from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Ints
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from corpus.terms.token_table import PASSED_OVER, TokenTable
from corpus.terms.weights import log_odds

CONTRASTS = {
    "polarity": {POSITIVE: [POSITIVE], NEGATIVE: [NEGATIVE]},
    "emotion": {"emotional": [POSITIVE, NEGATIVE], NEUTRAL: [NEUTRAL]},
}
TAG_LEVELS = ("pos", "tags", "bigrams")

# The curve counts as level when a thousand more words bring under this many new lemmas.
LEVEL_RATE = 10


def sizes(table: TokenTable) -> pd.DataFrame:
    """Words are what clean text keeps: no cues, links, mentions or punctuation."""
    forms, lemmas = (table.term_ids(unit)[1] for unit in ("form", "lemma"))
    rows = []
    for name, chosen in [
        *((label, table.labels == code) for code, label in enumerate(CLASSES)),
        ("all", table.labels >= 0),
    ]:
        if chosen.any():
            words = chosen[table.rows] & (forms >= 0)
            authors = np.unique(table.authors[chosen])
            distinct = [np.count_nonzero(np.bincount(ids[words & (ids >= 0)])) for ids in (forms, lemmas)]
            rows.append((name, chosen.sum(), np.count_nonzero(authors), words.sum(), *distinct))
    return pd.DataFrame(rows, columns=["label", "tweets", "known_authors", "words", "unique_forms", "unique_lemmas"])


def growth(table: TokenTable, steps: int = 20) -> pd.DataFrame:
    """Figure 1: unique lemmas against size, adding tweets in digest order, which is as good as random."""
    names, lemmas = table.term_ids("lemma")
    ranks = np.argsort(np.argsort(table.digests))[table.rows[lemmas >= 0]]
    first_seen = np.full(len(names), len(table.tweets))
    np.minimum.at(first_seen, lemmas[lemmas >= 0], ranks)
    tweets = np.unique(np.linspace(0, len(table.tweets), steps + 1).astype(int))
    words, unique = (
        np.concatenate([[0], np.cumsum(np.bincount(values, minlength=len(table.tweets)))])[tweets]
        for values in (ranks, first_seen)
    )
    rate = 1000 * np.diff(unique) / np.maximum(np.diff(words), 1)
    columns = {"tweets": tweets[1:], "words": words[1:], "unique_lemmas": unique[1:], "new_per_1000_words": rate}
    return pd.DataFrame(columns | {"level": rate < LEVEL_RATE})


def growth_verdict(curve: pd.DataFrame) -> str:
    if curve.empty:
        return "There are no tweets."
    last = curve.iloc[-1]
    state = "has levelled off" if last["level"] else "has not levelled off"
    rate = f"{last['new_per_1000_words']:.0f} new lemmas per 1,000 words"
    return f"The lexicon {state}: the last tweets add {rate} (level is under {LEVEL_RATE})."


def contrasts_in(table: TokenTable) -> list[str]:
    present = {CLASSES[code] for code in np.unique(table.labels)}
    return [name for name, sides in CONTRASTS.items() if all(present.intersection(side) for side in sides.values())]


def compare_tags(table: TokenTable, level: str, contrast: str) -> pd.DataFrame:
    """Figure 2: each tag's share of either side's words. `z` is above 0 where it leans to the first side."""
    check_choice("level of tags", level, TAG_LEVELS)
    check_choice("contrast", contrast, CONTRASTS)
    if contrast not in contrasts_in(table):
        raise CorpusError(f"the snapshot lacks one side of {' against '.join(CONTRASTS[contrast])}.")
    names, tags, rows = _tags(table, level)
    first, second = (
        np.bincount(tags[np.isin(table.labels, [CLASSES.index(label) for label in side])[rows]], minlength=len(names))
        for side in CONTRASTS[contrast].values()
    )
    seen = np.flatnonzero(first + second)
    first = first[seen]
    second = second[seen]
    one, other = CONTRASTS[contrast]
    frame = pd.DataFrame(
        {
            "tag": [names[place] for place in seen],
            one: first,
            other: second,
            f"{one}_share": first / max(first.sum(), 1),
            f"{other}_share": second / max(second.sum(), 1),
            "z": log_odds(first, second, first.sum(), second.sum()),
        }
    )
    by = frame[f"{other}_share"] if level == "pos" else frame["z"].abs()
    return frame.loc[by.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def _tags(table: TokenTable, level: str) -> tuple[list[str], Ints, Ints]:
    """The tags' names, and the tag and row of each occurrence."""
    analyses = table.analyses
    full = [
        part if features == "_" else f"{part} {features}"
        for part, features in zip(analyses.parts, analyses.features, strict=True)
    ]
    codes, names = pd.factorize(np.array(full if level == "tags" else analyses.parts, object), sort=True)
    terms = table.term_ids("form")[1]
    counted = terms != PASSED_OVER
    tags = codes[table.tokens[counted]]
    rows = table.rows[counted]
    is_word = terms[counted] >= 0
    if level != "bigrams":
        return list(names), tags[is_word], rows[is_word]
    pairs = is_word[:-1] & is_word[1:] & (rows[:-1] == rows[1:])
    return (
        [f"{one} {other}" for one in names for other in names],
        (tags[:-1] * len(names) + tags[1:])[pairs],
        rows[1:][pairs],
    )
