"""The 2014 paper's analyses: sizes, the growth of the lexicon, and parts of speech by class."""

import numpy as np
import pandas as pd

from corpus.classes import is_sentiment
from corpus.errors import CorpusError, check_choice
from corpus.runtime.arrays import Ints, offsets_of
from corpus.scheme import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from corpus.terms.token_table import PASSED_OVER, Analyses, TokenTable
from corpus.terms.weights import log_odds

CONTRASTS = {
    "polarity": {POSITIVE: [POSITIVE], NEGATIVE: [NEGATIVE]},
    "emotion": {"emotional": [POSITIVE, NEGATIVE], NEUTRAL: [NEUTRAL]},
}
TAG_LEVELS = ("pos", "tags", "bigrams")

# The curve counts as level when a thousand more words bring under this many new lemmas.
LEVEL_RATE = 10


def sizes(table: TokenTable) -> pd.DataFrame:
    """Tweets, authors and words by class. Words are what clean text keeps: no cues, links, mentions or punctuation."""
    _, forms = table.term_ids("form")
    _, lemmas = table.term_ids("lemma")
    groups = {label: table.labels == code for code, label in enumerate(table.classes)}
    groups["all"] = np.ones(len(table.labels), bool)
    rows = []
    for name, in_group in groups.items():
        if not in_group.any():
            continue
        is_word = in_group[table.rows] & (forms >= 0)
        authors = np.count_nonzero(np.unique(table.authors[in_group]))
        unique_forms = _count_distinct(forms[is_word])
        unique_lemmas = _count_distinct(lemmas[is_word])
        rows.append((name, in_group.sum(), authors, is_word.sum(), unique_forms, unique_lemmas))
    return pd.DataFrame(rows, columns=["label", "tweets", "known_authors", "words", "unique_forms", "unique_lemmas"])


def _count_distinct(term_ids: Ints) -> int:
    return int(np.count_nonzero(np.bincount(term_ids[term_ids >= 0])))


def growth(table: TokenTable, steps: int = 20) -> pd.DataFrame:
    """Figure 1: unique lemmas against size, adding tweets in digest order, which is as good as random."""
    size = len(table.tweets)
    names, lemmas = table.term_ids("lemma")
    is_word = lemmas >= 0
    tweet_ranks = np.argsort(np.argsort(table.digests))
    word_ranks = tweet_ranks[table.rows[is_word]]
    first_seen = np.full(len(names), size)  # for each lemma, the rank of its first tweet
    np.minimum.at(first_seen, lemmas[is_word], word_ranks)

    tweets = np.unique(np.linspace(0, size, steps + 1).astype(int))
    words = _counts_below(word_ranks, size)[tweets]
    unique_lemmas = _counts_below(first_seen, size)[tweets]
    rate = 1000 * np.diff(unique_lemmas) / np.maximum(np.diff(words), 1)
    return pd.DataFrame(
        {
            "tweets": tweets[1:],
            "words": words[1:],
            "unique_lemmas": unique_lemmas[1:],
            "new_per_1000_words": rate,
            "level": rate < LEVEL_RATE,
        }
    )


def _counts_below(ranks: Ints, size: int) -> Ints:
    """For each number from 0 to `size`, how many of the ranks are below it."""
    return offsets_of(np.bincount(ranks, minlength=size))


def growth_verdict(curve: pd.DataFrame) -> str:
    """Says in a sentence whether the curve of `growth` has levelled off."""
    if curve.empty:
        return "There are no tweets."
    last = curve.iloc[-1]
    state = "has levelled off" if last["level"] else "has not levelled off"
    rate = f"{last['new_per_1000_words']:.0f} new lemmas per 1,000 words"
    return f"The lexicon {state}: the last tweets add {rate} (level is under {LEVEL_RATE})."


def contrasts_in(table: TokenTable) -> list[str]:
    """The contrasts of which the snapshot has both sides."""
    present = {CLASSES[code] for code in np.unique(table.labels)} if is_sentiment(table.classes) else set()
    return [name for name, sides in CONTRASTS.items() if all(present.intersection(side) for side in sides.values())]


def compare_tags(table: TokenTable, level: str, contrast: str) -> pd.DataFrame:
    """Figure 2: each tag's share of either side's words. `z` is above 0 where it leans to the first side."""
    check_choice("level of tags", level, TAG_LEVELS)
    check_choice("contrast", contrast, CONTRASTS)
    if contrast not in contrasts_in(table):
        raise CorpusError(f"the snapshot lacks one side of {' against '.join(CONTRASTS[contrast])}.")
    names, tags, rows = _tags(table, level)
    counts = {}
    for side, labels in CONTRASTS[contrast].items():
        on_side = np.isin(table.labels, [CLASSES.index(label) for label in labels])
        counts[side] = np.bincount(tags[on_side[rows]], minlength=len(names))
    first_side, second_side = counts
    seen = np.flatnonzero(counts[first_side] + counts[second_side])
    first = counts[first_side][seen]
    second = counts[second_side][seen]
    frame = pd.DataFrame(
        {
            "tag": [names[index] for index in seen],
            first_side: first,
            second_side: second,
            f"{first_side}_share": first / max(first.sum(), 1),
            f"{second_side}_share": second / max(second.sum(), 1),
            "z": log_odds(first, second, first.sum(), second.sum()),
        }
    )
    sort_key = frame[f"{second_side}_share"] if level == "pos" else frame["z"].abs()
    return frame.loc[sort_key.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def _tags(table: TokenTable, level: str) -> tuple[list[str], Ints, Ints]:
    """The tags' names, and the tag and row of each occurrence."""
    codes, names = pd.factorize(np.array(_tag_names(table.analyses, level), object), sort=True)
    _, terms = table.term_ids("form")
    is_counted = terms != PASSED_OVER
    tags = codes[table.tokens[is_counted]]
    rows = table.rows[is_counted]
    is_word = terms[is_counted] >= 0
    if level != "bigrams":
        return list(names), tags[is_word], rows[is_word]
    is_pair = is_word[:-1] & is_word[1:] & (rows[:-1] == rows[1:])
    pair_names = [f"{first} {second}" for first in names for second in names]
    pair_tags = tags[:-1] * len(names) + tags[1:]
    return pair_names, pair_tags[is_pair], rows[1:][is_pair]


def _tag_names(analyses: Analyses, level: str) -> list[str]:
    """Each analysis's part of speech, followed by its features at the level `tags`."""
    if level != "tags":
        return analyses.parts
    return [
        part if features == "_" else f"{part} {features}"
        for part, features in zip(analyses.parts, analyses.features, strict=True)
    ]
