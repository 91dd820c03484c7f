"""Labels that follow from the text: distant ones from cues and news accounts, and quiet neutrals."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from corpus.classes import as_settings, check_sentiment, checked_classes, classes_in, in_coding_order
from corpus.errors import CorpusError, check_choice
from corpus.identity.authors import AUTHOR, is_listed
from corpus.labels.labellers import COMPUTED_KINDS, check_free
from corpus.labels.new_tweets import AfterLabelling, LabelJob, Labelling, read_new_tweets
from corpus.options import LabelOptions
from corpus.readers.files.lists import read_accounts, read_cues
from corpus.runtime.arrays import Mask
from corpus.runtime.columns import mapped, matches, rewritten, text_column
from corpus.russian.taggers import load_tagger, tagger_version
from corpus.scheme import MIXED, NEUTRAL, RULE
from corpus.store import Store
from corpus.store.batches import TweetBatch
from corpus.store.records import Labeller
from corpus.terms.documents import documents_in
from corpus.terms.lexicons import Lexicon, load_lexicons
from corpus.text.cue_labels import NO_LABEL, CueLabels, cue_labels
from corpus.text.cues import CueTable
from corpus.text.runs import SCANNER_VERSION
from corpus.text.truncation import are_cut
from corpus.workspace import Workspace

_QUIET_TAGGER = "pymorphy"  # every tweet is read, so speed counts
_POLAR_WEIGHT = 0.25  # of a lexicon's strongest weight; crowd lexicons give most words a little


def label(
    workspace: Workspace, name: str, options: LabelOptions, kind: str | None = None, lexicons: Sequence[str] = ()
) -> int:
    """Brings a labeller up to date, and returns how many tweets it had to read."""
    store = workspace.store
    with store.writing():
        labeller = set_up(store, name, options, kind, lexicons)
        catch_up(workspace, labeller)
        return store.tweets.last_id() - labeller.labelled_through


def set_up(
    store: Store, name: str, options: LabelOptions, kind: str | None = None, lexicons: Sequence[str] = ()
) -> Labeller:
    """Stores a labeller's settings. If they change, its labels go."""
    labeller = configured(store, name, options, kind, lexicons)
    if labeller != store.labels.labellers().get(name):
        store.labels.start_afresh(name, labeller.kind, labeller.origin, labeller.settings)
    if options.news_accounts is not None:
        _warn_of_missing_accounts(store, labeller.news_accounts)
    return labeller


def catch_up(workspace: Workspace, labeller: Labeller, after_labelling: AfterLabelling | None = None) -> None:
    """Labels the tweets that a computed labeller has not read yet. Other kinds have nothing to do."""
    if labeller.kind in COMPUTED_KINDS:
        job = LabelJob(labeller.name, labeller.labelled_through, labelling_of(workspace.store, labeller))
        read_new_tweets(workspace, job, after_labelling)


def _warn_of_missing_accounts(store: Store, accounts: list[str]) -> None:
    if missing := sorted(set(accounts) - store.tweets.author_names()):
        share = "any of the" if len(missing) == len(accounts) else f"{len(missing):,} of the"
        store.say(f"No stored tweet is by {share} {len(accounts):,} news accounts, such as {', '.join(missing[:3])}.")


def is_computed(store: Store, name: str) -> bool:
    """Whether the labeller of this name computes its labels, or would if it were created."""
    stored = store.labels.labellers().get(name)
    return (stored.kind if stored else name) in COMPUTED_KINDS


def configured(
    store: Store, name: str, options: LabelOptions, kind: str | None = None, lexicons: Sequence[str] = ()
) -> Labeller:
    """The labeller as the options would leave it. Stores nothing."""
    stored = store.labels.labellers()
    old = stored.get(name)
    kind = kind or _default_kind(name, old)
    check_choice("kind of labeller", kind, COMPUTED_KINDS)
    check_free(store, name, kind)
    if lexicons and kind != "quiet":
        raise CorpusError("only a quiet labeller uses lexicons: add --kind quiet")
    # A new labeller starts from the news accounts and cues of the main one.
    inherited = old or stored.get("distant") or Labeller(name, kind, {}, 0, RULE)
    settings = _common_settings(inherited, options)
    if kind == "quiet":
        check_sentiment(classes_in(settings), "a quiet labeller")
        settings |= _quiet_settings(store, old, lexicons)
    if old and old.settings == settings:
        return old
    return Labeller(name, kind, settings, 0, RULE)


def _default_kind(name: str, old: Labeller | None) -> str:
    if old and old.kind in COMPUTED_KINDS:
        return old.kind
    return name if name in COMPUTED_KINDS else "distant"


def _common_settings(inherited: Labeller, options: LabelOptions) -> dict[str, Any]:
    """The cues and news accounts: those that the options give, or else the inherited ones."""
    classes = checked_classes(options.classes) or inherited.classes
    if options.cues is None and in_coding_order(classes) != in_coding_order(inherited.classes):
        raise CorpusError("say which cue means which class, in a table of cue and class: --cues FILE")
    cues = inherited.cues if options.cues is None else read_cues(options.cues, classes)
    cues = cues.ignoring(options.ignore_cues)
    if inherited.settings and inherited.settings.get("scanner") != SCANNER_VERSION:
        cues = CueTable.of(cues.polarities.items(), classes)  # what was a built-in cue may now be the user's own
    accounts = inherited.news_accounts if options.news_accounts is None else read_accounts(options.news_accounts)
    if NEUTRAL not in classes and accounts:
        if options.news_accounts:
            raise CorpusError(f"news accounts give the class {NEUTRAL}, which is not among {', '.join(classes)}.")
        accounts = []
    return as_settings(classes) | {
        "scanner": SCANNER_VERSION,
        "cues": dict(cues.polarities),
        "extra_cues": list(cues.extra_cues),
        "news_accounts": accounts,
    }


def _quiet_settings(store: Store, old: Labeller | None, names: Sequence[str]) -> dict[str, Any]:
    """The tagger and the lexicons: those that are named, or else the labeller's earlier ones, or else all."""
    earlier = list(old.settings["lexicons"]) if old else None
    lexicons = load_lexicons(store, names or earlier)
    if not lexicons:
        raise CorpusError("quiet neutrals need a lexicon. Add one: corpus lexicon add FILE --name NAME")
    return {
        "lexicons": {lexicon.name: lexicon.content_hash for lexicon in lexicons},
        "tagger": tagger_version(_QUIET_TAGGER),
    }


def labelling_of(store: Store, labeller: Labeller) -> Labelling:
    """The function that gives a computed labeller's labels. It can be sent to the workers."""
    cues = labeller.cues
    accounts = frozenset(labeller.news_accounts)
    if labeller.kind == "distant":
        return partial(distant_labels, cues, accounts)
    lexicons = load_lexicons(store, list(labeller.settings["lexicons"]))
    return partial(quiet_labels, cues, accounts, polar_words(lexicons))


def polar_words(lexicons: Iterable[Lexicon]) -> Lexicon:
    """One lexicon of all the terms that any of these takes for polar."""
    terms = {term: 1.0 for lexicon in lexicons for term in lexicon.polar_terms(_POLAR_WEIGHT)}
    return Lexicon("polar", terms).with_lemmas()


def _are_listed(accounts: frozenset[str], tweets: TweetBatch) -> Mask:
    if not accounts:
        return np.zeros(len(tweets), bool)
    return mapped(partial(is_listed, accounts), bool, *(tweets[name] for name in AUTHOR))


def distant_labels(cues: CueTable, accounts: frozenset[str], tweets: TweetBatch) -> CueLabels:
    """Labels tweets by their cues, and those of news accounts as neutral."""
    labels, evidence = cue_labels(cues, tweets.scanned(cues.scanner))
    is_news = _are_listed(accounts, tweets)
    # A headline with a smiley is neither neutral nor one person's feeling.
    labels[is_news] = np.where(labels[is_news] == NO_LABEL, NEUTRAL, MIXED)
    return CueLabels(labels, rewritten(evidence, is_news, lambda its_cues: f"news account {its_cues}".rstrip()))


def quiet_labels(cues: CueTable, accounts: frozenset[str], lexicon: Lexicon, tweets: TweetBatch) -> CueLabels:
    """Labels as neutral the ordinary tweets that show no feeling."""
    scanned = tweets.scanned(cues.scanner)
    shows_feeling = matches(tweets["text"], "!") | (scanned.cues.lengths > 0)
    may_have_lost_a_cue = are_cut(tweets["text"], tweets["truncated"])
    rows = np.flatnonzero(~(shows_feeling | may_have_lost_a_cue | _are_listed(accounts, tweets)))
    documents = documents_in(scanned.take(rows), load_tagger(_QUIET_TAGGER))
    labels = np.full(len(tweets), NO_LABEL, object)
    labels[rows] = [NO_LABEL if lexicon.matches(document) else NEUTRAL for document in documents]
    return CueLabels(labels, text_column(["no cue, lexicon word or exclamation"] * len(tweets)))
