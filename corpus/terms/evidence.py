"""What a snapshot's labels say of each term, weighed so that no source, author or pasted text decides."""

from dataclasses import dataclass, fields

import numpy as np

from corpus.classes import is_sentiment
from corpus.runtime.arrays import Ints, Numbers, changes, numbered, sorted_distinct, stable_order
from corpus.scheme import CLASSES, NEGATIVE, POSITIVE
from corpus.terms.strata import has_both_sides, pool_one_sided
from corpus.terms.stream import TermStream
from corpus.terms.token_table import TokenTable

FEWEST_OF_A_SIDE = 30
SIDES = (CLASSES.index(POSITIVE), CLASSES.index(NEGATIVE))

# An author may weigh as much as the larger of these, in the corpus as a whole.
_SHARE_OF_THE_CORPUS = 0.02
_TIMES_THE_MEAN = 10
# And in one term's evidence, as much as this share of the term's authors would with a tweet each.
_SHARE_OF_A_TERM = 0.2
_EXAMPLE_TOKENS = range(6, 26)
_NO_STRATUM = -1


class Witnesses:
    """A snapshot's tweets, each with its voice, its weight and the stratum that it is compared within.

    A voice is an author. Where the author is unknown, a text and its copies are one voice.
    """

    def __init__(self, table: TokenTable, sources: Ints) -> None:
        self.table = table
        self.is_positive = table.labels == SIDES[0]
        self.families = numbered(table.families)
        self.has_copies = np.bincount(self.families)[self.families] > 1
        self.voices = numbered(np.where(table.authors != 0, table.authors, table.families))
        self.by_voice = np.lexsort((table.digests, self.voices))
        lengths = np.diff(table.offsets)
        self.has_odd_length = (lengths < _EXAMPLE_TOKENS.start) | (lengths >= _EXAMPLE_TOKENS.stop)
        self.weights = self._weights()
        self.strata = self._strata(sources)

        compared = self.by_voice[self.strata[self.by_voice] != _NO_STRATUM]
        cells = self.strata[compared] * 2 + self.is_positive[compared]
        self.totals = np.bincount(cells, self.weights[compared], 2 * self.strata.max(initial=0) + 2).reshape(-1, 2)

    @property
    def support_polarity(self) -> bool:
        return bool(self.totals.sum(0).min() >= FEWEST_OF_A_SIDE)

    def _weights(self) -> Numbers:
        """Copies share one tweet's weight, and a very prolific author's tweets weigh less."""
        weights = 1 / np.bincount(self.families)[self.families]
        of_voice = np.bincount(self.voices[self.by_voice], weights[self.by_voice])
        most = of_voice.sum() * max(_SHARE_OF_THE_CORPUS, _TIMES_THE_MEAN / max(len(of_voice), 1))
        return np.asarray(weights * np.minimum(1, most / of_voice)[self.voices])

    def _strata(self, sources: Ints) -> Ints:
        is_polar = np.isin(self.table.labels, SIDES) & is_sentiment(self.table.classes)
        sides = self.is_positive[is_polar]
        groups = pool_one_sided(sides, sources[is_polar])
        is_compared = has_both_sides(sides, groups)[groups]
        strata = np.full(len(is_polar), _NO_STRATUM)
        strata[np.flatnonzero(is_polar)[is_compared]] = numbered(groups[is_compared])
        return strata


@dataclass(frozen=True)
class Evidence:
    """The first five have a row for each term. The rest have one for each cell: a term's tweets in one stratum."""

    codes: Ints  # see TermStream
    tweets: Ints  # with a column for each class
    authors: Ints
    compared_authors: Ints  # those whose tweets count towards polarity
    examples: Ints  # tweets' ids, with a column for each class

    cell_codes: Ints
    cell_odds: Numbers  # the log-odds of being positive, for any tweet of the stratum
    cell_weights: Numbers
    cell_positives: Numbers


def gather_evidence(witnesses: Witnesses, stream: TermStream, n: int, min_authors: int) -> Evidence:
    nothing = np.zeros(0, np.int64)
    batches = [_evidence_in(witnesses, nothing, nothing, min_authors)]
    batches += (_evidence_in(witnesses, *held, min_authors) for held in stream.holdings(n, witnesses.by_voice))
    return Evidence(*(np.concatenate([getattr(batch, field.name) for batch in batches]) for field in fields(Evidence)))


def _evidence_in(witnesses: Witnesses, codes: Ints, rows: Ints, min_authors: int) -> Evidence:
    is_first = changes(codes)
    terms = np.cumsum(is_first) - 1
    authors = _count_authors(witnesses, terms, rows, int(is_first.sum()))
    is_common = authors >= min_authors
    authors = authors[is_common]
    codes = codes[is_first][is_common]
    is_kept = is_common[terms]
    terms = np.cumsum(is_first[is_kept]) - 1
    rows = rows[is_kept]
    classes = len(witnesses.table.classes)
    term_classes = terms * classes + witnesses.table.labels[rows]
    tweets = np.bincount(term_classes, minlength=len(codes) * classes).reshape(-1, classes)
    examples = _examples(witnesses, term_classes, rows, tweets.size).reshape(tweets.shape)

    is_compared = witnesses.strata[rows] != _NO_STRATUM
    compared_authors = authors
    if not is_compared.all():
        terms = terms[is_compared]
        rows = rows[is_compared]
        compared_authors = _count_authors(witnesses, terms, rows, len(codes))
    weights = _capped_weights(witnesses, terms, rows, compared_authors)
    cells, cell_of_row = sorted_distinct(terms * len(witnesses.totals) + witnesses.strata[rows])
    cell_terms, cell_strata = np.divmod(cells, len(witnesses.totals))
    negatives, positives = witnesses.totals[cell_strata].T
    return Evidence(
        codes=codes,
        tweets=tweets,
        authors=authors,
        compared_authors=compared_authors,
        examples=examples,
        cell_codes=codes[cell_terms],
        cell_odds=np.log(positives / negatives),
        cell_weights=np.bincount(cell_of_row, weights),
        cell_positives=np.bincount(cell_of_row, weights * witnesses.is_positive[rows]),
    )


def _count_authors(witnesses: Witnesses, terms: Ints, rows: Ints, size: int) -> Ints:
    """Each term's voices, but no more than its texts: a hundred people who paste one text are one."""
    voices = np.bincount(terms[changes(terms) | changes(witnesses.voices[rows])], minlength=size)
    has_copies = witnesses.has_copies[rows]
    with_family = np.sort(terms[has_copies] * len(witnesses.families) + witnesses.families[rows[has_copies]])
    copies = np.bincount(with_family[~changes(with_family)] // len(witnesses.families), minlength=size)
    texts: Ints = np.bincount(terms, minlength=size) - copies
    return np.minimum(voices, texts)


def _capped_weights(witnesses: Witnesses, terms: Ints, rows: Ints, authors: Ints) -> Numbers:
    weights = witnesses.weights[rows]
    term_voices = np.cumsum(changes(terms) | changes(witnesses.voices[rows])) - 1
    most = np.maximum(1, _SHARE_OF_A_TERM * authors[terms])
    return np.asarray(weights * np.minimum(1, most / np.bincount(term_voices, weights)[term_voices]))


def _examples(witnesses: Witnesses, groups: Ints, rows: Ints, size: int) -> Ints:
    """A tweet for each group: one of a sentence's length if there is one, and otherwise as good as random."""
    is_odd = witnesses.has_odd_length[rows]
    order = stable_order(groups * 2 + is_odd)
    starts = np.flatnonzero(changes(groups[order]))
    fitting = np.bincount(groups, ~is_odd).astype(int)[groups[order[starts]]]
    chosen = order[starts + fitting // 2]
    examples = np.zeros(size, np.int64)
    examples[groups[chosen]] = witnesses.table.tweets[rows[chosen]]
    return examples
