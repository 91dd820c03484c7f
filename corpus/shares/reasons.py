"""Why a group differs: the terms that set its posts of one class apart from the other groups' posts of that class."""

import numpy as np
import pandas as pd

from corpus.errors import check_choice
from corpus.runtime.arrays import Ints, changes, sorted_set
from corpus.runtime.frames import to_frame
from corpus.russian.spelling import is_russian_word
from corpus.russian.taggers import load_tagger
from corpus.shares.table import Shares
from corpus.store import Store
from corpus.store.records import in_batches
from corpus.terms.headwords import CONTENT_PARTS
from corpus.terms.weights import SIGNIFICANT, log_odds
from corpus.terms.words import SplitTexts
from corpus.text.folding import fold
from corpus.text.scanner import texts_with_cues

_MOST_POSTS = 20_000  # of each side
_FEWEST_POSTS = 3


def group_name(key: tuple[str, ...]) -> str:
    return " / ".join(key)


def posts_of(shares: Shares, group: str, label: str) -> Ints:
    by_name = {group_name(key): tweets for key, tweets in shares.groups.items()}
    check_choice("group", group, by_name)
    check_choice("class", label, shares.classes)
    return np.sort(by_name[group][shares.labels[by_name[group]] == shares.classes.index(label)])


def telling_terms(store: Store, shares: Shares, group: str, label: str, top: int | None) -> pd.DataFrame:
    """Lemmas by the z-score of their log-odds. Copies count once, or one pasted text would be the whole answer."""
    inside = posts_of(shares, group, label)
    every = sorted_set(np.concatenate(list(shares.groups.values())))
    outside = every[(shares.labels[every] == shares.classes.index(label)) & ~np.isin(every, inside)]
    own, others = (_texts_of_some(store, shares, tweets) for tweets in (inside, outside))
    columns = ["term", "tweets", "share", "elsewhere", "z", "example"]
    if not own or not others:
        store.say(f"There is nothing to compare: {'it has' if not own else 'the other groups have'} no {label} post.")
        return to_frame(columns, [])

    lemmas, terms, rows = _lemmas_in([*own, *others])
    here = np.bincount(terms[rows < len(own)], minlength=len(lemmas))
    elsewhere = np.bincount(terms[rows >= len(own)], minlength=len(lemmas))
    z = log_odds(here, elsewhere, np.array(len(own)), np.array(len(others)))
    examples = rows[changes(terms)]
    best = [term for term in np.argsort(-z, kind="stable") if z[term] >= SIGNIFICANT and here[term] >= _FEWEST_POSTS]
    return to_frame(
        columns,
        [
            (
                lemmas[term],
                int(here[term]),
                here[term] / len(own),
                elsewhere[term] / len(others),
                z[term],
                own[examples[term]],
            )
            for term in best[: top or None]
        ],
    )


def _texts_of_some(store: Store, shares: Shares, tweets: Ints) -> list[str]:
    """One of each text, without handles and links. The keys are hashes, so the first are as good as random."""
    _, firsts = np.unique(shares.copy_keys[tweets], return_index=True)
    chosen = tweets[firsts[:_MOST_POSTS]]
    texts = {tweet: text for ids in in_batches(chosen) for tweet, text in store.tweets.shown(ids, "id", "text")}
    return texts_with_cues([texts[tweet] for tweet in chosen.tolist() if tweet in texts])


def _lemmas_in(texts: list[str]) -> tuple[list[str], Ints, Ints]:
    """The lemmas of content words and names; and each pair of a lemma and a text that has it, in that order."""
    split = SplitTexts.of(texts)
    readings = zip(split.words, load_tagger("pymorphy").read(split.words), strict=True)
    of_word = [
        fold(lemma) if part in (*CONTENT_PARTS, "PROPN") and is_russian_word(word) and len(word) > 1 else ""
        for word, (lemma, part, _) in readings
    ]
    lemmas = sorted(set(of_word) - {""})
    index_of = {lemma: index for index, lemma in enumerate(lemmas)}
    terms = np.array([index_of.get(lemma, -1) for lemma in of_word], np.int64)[split.ids]
    pairs = sorted_set((terms * len(texts) + split.rows)[terms >= 0])
    return lemmas, pairs // len(texts), pairs % len(texts)
