"""A snapshot's polar terms as a lexicon, without function words and without one person's habits."""

import numpy as np
import pandas as pd

from corpus.errors import CorpusError, check_choice
from corpus.options import LexiconOptions
from corpus.russian.taggers import PARTS
from corpus.scheme import NEGATIVE, POSITIVE
from corpus.store import Store
from corpus.store.records import Snapshot
from corpus.terms.lexicons import load_lexicons
from corpus.terms.ranking import SIGNIFICANT, check_terms
from corpus.terms.token_table import TokenTable, load_tokens
from corpus.terms.weights import log_odds

# Taggers call these adverbs, adjectives or verbs, but they only point or link.
_POINTERS = (
    "так там тут здесь тогда где куда когда как почему зачем откуда туда сюда потом поэтому теперь сейчас уже еще "
    "тоже также очень быть это этот тот такой какой который весь сам самый свой нет можно надо мочь"
).split()


def _occurrences(table: TokenTable, unit: str, n: int) -> tuple[list[str], pd.DataFrame]:
    names, ids = table.term_ids(unit)
    found = pd.DataFrame(
        {"first": ids, "row": table.rows, "part": np.array(table.analyses.parts, object)[table.tokens]}
    )
    found = found[found["first"] >= -1]
    after = found.shift(1 - n, fill_value=-1)
    found = found.assign(last=after["first"])
    return names, found[(found["first"] >= 0) & (found["last"] >= 0) & (found["row"] == after["row"])]


def as_lexicon(store: Store, snapshot: Snapshot, unit: str, n: int, options: LexiconOptions) -> pd.DataFrame:
    """Terms that lean to a polar class beyond chance, weighted by that z-score."""
    check_terms(unit, n)
    parts = {part.upper() for part in options.pos}
    for part in parts - {"ALL"}:
        check_choice("part of speech", part, PARTS)
    table = load_tokens(store, snapshot)
    names, found = _occurrences(table, unit, n)
    is_wanted = np.ones(len(names), bool)
    if "ALL" not in parts:  # by what a word mostly is
        words = found if n == 1 else _occurrences(table, unit, 1)[1]
        is_wanted = np.bincount(words["first"], words["part"].isin(parts) - 0.5, len(names)) > 0
        is_wanted &= ~np.isin(names, _POINTERS) | ("PRON" in parts)
    found = found[is_wanted[found["first"]] | is_wanted[found["last"]]]
    # An author counts once for a term and a class, and a tweet by nobody known stands for itself.
    voices = np.where(table.authors != 0, table.authors, table.digests)
    votes = found.assign(voice=voices[found["row"]], label=table.labels[found["row"]])
    votes = votes[votes["label"] < 2].drop_duplicates(["first", "last", "voice", "label"])
    terms = votes.groupby(["first", "last"]).agg(
        all=("label", "size"), bad=("label", "sum"), authors=("voice", "nunique")
    )
    totals = np.bincount(votes["label"], minlength=2)
    z = pd.Series(0.0, terms.index)
    if totals.all():
        z[:] = log_odds((terms["all"] - terms["bad"]).to_numpy(), terms["bad"].to_numpy(), *totals)
    z = z[(z.abs() >= SIGNIFICANT) & (terms["authors"] >= options.min_authors)].round(3)
    if z.empty:
        raise CorpusError(
            f"no term of {snapshot.name} tells {POSITIVE} from {NEGATIVE} beyond chance. See --pos and --min-authors."
        )
    spelt = [names[first] if n == 1 else f"{names[first]} {names[last]}" for first, last in z.index.tolist()]
    lexicon = pd.DataFrame({"term": spelt, "weight": z.to_numpy()})
    _say_agreement(store, dict(zip(spelt, z, strict=True)))
    return lexicon.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


def _say_agreement(store: Store, ours: dict[str, float]) -> None:
    for other in load_lexicons(store):
        if signs := [weight * other.weights[term] > 0 for term, weight in ours.items() if other.weights.get(term)]:
            store.say(f"Agrees in sign with {other.name} on {np.mean(signs):.0%} of the {len(signs):,} terms in both.")
