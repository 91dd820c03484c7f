"""Labels that follow from the text: distant ones from cues and news accounts, and quiet neutrals."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from corpus.classes import MIXED, NEUTRAL
from corpus.digests import to_json
from corpus.errors import CorpusError, check_choice
from corpus.morphology.taggers import load_tagger, tagger_version
from corpus.morphology.tokens import tag_text
from corpus.pipeline.context import Context
from corpus.pipeline.labellers import (
    COMPUTED,
    Labeller,
    check_free,
    claim_labeller,
    current_cues,
    current_news_accounts,
    find_labeller,
    stored_labellers,
)
from corpus.store.database import BATCH, Store
from corpus.store.dialect import Row
from corpus.terms.documents import document_of
from corpus.terms.lexicons import Lexicon, load_lexicons
from corpus.text.cues import CueTable
from corpus.text.retweets import looks_cut
from corpus.text.scanner import SCANNER_VERSION

Verdict = tuple[int, str, str]  # tweet, label, evidence

_QUIET_TAGGER = "pymorphy"  # every tweet is read, so speed counts
_POLAR_WEIGHT = 0.25  # of a lexicon's strongest weight; crowd lexicons give most words a little


@dataclass(frozen=True)
class LabelOptions:
    """None keeps what the labeller has stored."""

    kind: str | None = None
    cues: CueTable | None = None
    ignore_cues: Sequence[str] = ()
    news_accounts: Sequence[str] | None = None
    lexicons: Sequence[str] | None = None


def label(context: Context, name: str, options: LabelOptions) -> int:
    """Bring a labeller up to date, and return how many tweets it had to read."""
    store = context.store
    with store.writing():
        labeller = _configure(store, name, options)
        judge = _judge(store, labeller)
        last = store.last_id("tweets")
        starts = range(labeller.labelled_through, last, BATCH)
        sql = "SELECT id, text, author, truncated FROM tweets WHERE id > :start AND id <= :end AND text IS NOT NULL"
        batches = (store.rows(sql, start=start, end=start + BATCH) for start in starts)
        with context.track(f"Labelling ({name})", last - labeller.labelled_through) as advance:
            for verdicts, start in zip(context.workers.map(judge, batches), starts, strict=False):
                _store_verdicts(store, name, verdicts, start, min(start + BATCH, last))
                advance(min(BATCH, last - start))
    return last - labeller.labelled_through


def up_to_date(context: Context, name: str) -> Labeller:
    """The labeller, after it has read any new tweets, if it is one that reads."""
    stored = stored_labellers(context.store).get(name)
    if (stored.kind if stored else name) in COMPUTED:
        label(context, name, LabelOptions())
    return find_labeller(context.store, name)


def _store_verdicts(store: Store, name: str, verdicts: list[Verdict], start: int, end: int) -> None:
    with store.transaction():
        sql = "DELETE FROM labels WHERE labeller = :name AND tweet > :start AND tweet <= :end"
        store.run(sql, name=name, start=start, end=end)
        store.insert_rows("labels", "tweet label evidence", verdicts, labeller=name)
        store.run("UPDATE labellers SET labelled_through = :end WHERE name = :name", end=end, name=name)


def _configure(store: Store, name: str, options: LabelOptions) -> Labeller:
    old = stored_labellers(store).get(name)
    kind = options.kind or (old.kind if old and old.kind in COMPUTED else name if name in COMPUTED else "distant")
    check_choice("kind of labeller", kind, COMPUTED)
    check_free(store, name, kind)
    if options.lexicons and kind != "quiet":
        raise CorpusError("only a quiet labeller uses lexicons: add --kind quiet")
    # A new labeller starts from the news accounts and cues of the main one.
    inherited = name if old else "distant"
    cues = (options.cues or current_cues(store, inherited)).ignoring(options.ignore_cues)
    accounts = current_news_accounts(store, inherited)
    settings: dict[str, Any] = {
        "scanner": SCANNER_VERSION,
        "cues": dict(cues.polarities),
        "extra_cues": list(cues.extra_cues),
        "news_accounts": accounts if options.news_accounts is None else list(options.news_accounts),
    }
    if kind == "quiet":
        lexicons = load_lexicons(store, options.lexicons or (list(old.settings["lexicons"]) if old else None))
        if not lexicons:
            raise CorpusError("quiet neutrals need a lexicon. Add one: corpus lexicon add FILE --name NAME")
        settings["lexicons"] = {lexicon.name: lexicon.content_hash for lexicon in lexicons}
        settings["tagger"] = tagger_version(_QUIET_TAGGER)
    if old and old.settings == settings:
        return old
    with store.transaction():
        claim_labeller(store, name, kind)
        store.run("DELETE FROM labels WHERE labeller = :name", name=name)
        sql = "UPDATE labellers SET settings = :settings, labelled_through = 0 WHERE name = :name"
        store.run(sql, settings=to_json(settings), name=name)
    return Labeller(name, kind, settings, 0)


def _judge(store: Store, labeller: Labeller) -> Callable[[list[Row]], list[Verdict]]:
    accounts = frozenset(labeller.settings["news_accounts"])
    if labeller.kind == "distant":
        return partial(distant_labels, labeller.cues, accounts)
    lexicons = load_lexicons(store, list(labeller.settings["lexicons"]))
    polar = {term: 1.0 for lexicon in lexicons for term in lexicon.polar_terms(_POLAR_WEIGHT)}
    return partial(quiet_labels, labeller.cues, accounts, Lexicon("polar", polar).with_lemmas())


def distant_labels(cues: CueTable, accounts: frozenset[str], tweets: Iterable[Row]) -> list[Verdict]:
    verdicts = []
    for tweet, text, author, _ in tweets:
        verdict, evidence = cues.judge(text)
        if accounts and author and author.lower() in accounts:
            # A headline with a smiley is neither neutral nor one person's feeling.
            verdicts.append((tweet, MIXED, f"news account {evidence}") if verdict else (tweet, NEUTRAL, "news account"))
        elif verdict:
            verdicts.append((tweet, verdict, evidence))
    return verdicts


def quiet_labels(cues: CueTable, accounts: frozenset[str], lexicon: Lexicon, tweets: Iterable[Row]) -> list[Verdict]:
    """Ordinary tweets that show no feeling. A cut one may have lost its cue."""
    scanner, tagger = cues.scanner, load_tagger(_QUIET_TAGGER)
    return [
        (tweet, NEUTRAL, "no cue, lexicon word or exclamation")
        for tweet, text, author, truncated in tweets
        if "!" not in text
        and not (truncated or looks_cut(text) or (author or "").lower() in accounts or scanner.cues(text))
        and not lexicon.matches(document_of("", tag_text(text, scanner, tagger)))
    ]
