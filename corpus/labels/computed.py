"""Labels that follow from the text: distant ones from cues and news accounts, and quiet neutrals."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from corpus.errors import CorpusError, check_choice
from corpus.identity.posts import is_listed
from corpus.labels.labellers import COMPUTED, check_free
from corpus.labels.new_tweets import AfterLabelling, Labelling, Verdict, read_new_tweets
from corpus.options import LabelOptions
from corpus.readers.files.lists import read_accounts, read_cues
from corpus.russian.taggers import load_tagger, tagger_version
from corpus.russian.tokens import tag_text
from corpus.scheme import MIXED, NEUTRAL, RULE
from corpus.store import Store
from corpus.store.records import Labeller, StoredTweet
from corpus.terms.documents import document_of
from corpus.terms.lexicons import Lexicon, load_lexicons
from corpus.text.cues import CueTable
from corpus.text.retweets import looks_cut
from corpus.text.scanner import SCANNER_VERSION
from corpus.workspace import Workspace

_QUIET_TAGGER = "pymorphy"  # every tweet is read, so speed counts
_POLAR_WEIGHT = 0.25  # of a lexicon's strongest weight; crowd lexicons give most words a little


def label(
    workspace: Workspace, name: str, options: LabelOptions, kind: str | None = None, lexicons: Sequence[str] = ()
) -> int:
    """Bring a labeller up to date, and return how many tweets it had to read."""
    store = workspace.store
    with store.writing():
        labeller = set_up(store, name, options, kind, lexicons)
        catch_up(workspace, labeller)
        return store.tweets.last_id() - labeller.labelled_through


def set_up(
    store: Store, name: str, options: LabelOptions, kind: str | None = None, lexicons: Sequence[str] = ()
) -> Labeller:
    """Store a labeller's settings. If they change, its labels go."""
    labeller = configured(store, name, options, kind, lexicons)
    if labeller != store.labels.labellers().get(name):
        store.labels.start_afresh(name, labeller.kind, labeller.origin, labeller.settings)
    if options.news_accounts is not None:
        _check_accounts(store, labeller.news_accounts)
    return labeller


def catch_up(workspace: Workspace, labeller: Labeller, after_labelling: AfterLabelling | None = None) -> None:
    if labeller.kind in COMPUTED:
        read_new_tweets(workspace, (labeller, labelling_of(workspace.store, labeller)), after_labelling)


def _check_accounts(store: Store, accounts: list[str]) -> None:
    if missing := sorted(set(accounts) - store.tweets.author_names()):
        share = "any of the" if len(missing) == len(accounts) else f"{len(missing):,} of the"
        store.say(f"No stored tweet is by {share} {len(accounts):,} news accounts, such as {', '.join(missing[:3])}.")


def is_computed(store: Store, name: str) -> bool:
    stored = store.labels.labellers().get(name)
    return (stored.kind if stored else name) in COMPUTED


def configured(
    store: Store, name: str, options: LabelOptions, kind: str | None = None, lexicons: Sequence[str] = ()
) -> Labeller:
    """The labeller as the options leave it. Stores nothing."""
    stored = store.labels.labellers()
    old = stored.get(name)
    kind = kind or (old.kind if old and old.kind in COMPUTED else name if name in COMPUTED else "distant")
    check_choice("kind of labeller", kind, COMPUTED)
    check_free(store, name, kind)
    if lexicons and kind != "quiet":
        raise CorpusError("only a quiet labeller uses lexicons: add --kind quiet")
    # A new labeller starts from the news accounts and cues of the main one.
    inherited = old or stored.get("distant") or Labeller(name, kind, {}, 0, RULE)
    cues = (inherited.cues if options.cues is None else read_cues(options.cues)).ignoring(options.ignore_cues)
    if inherited.settings and inherited.settings.get("scanner") != SCANNER_VERSION:
        cues = CueTable.of(cues.polarities.items())  # what was a cue of ours may now be the user's
    accounts = options.news_accounts
    settings: dict[str, Any] = {
        "scanner": SCANNER_VERSION,
        "cues": dict(cues.polarities),
        "extra_cues": list(cues.extra_cues),
        "news_accounts": inherited.news_accounts if accounts is None else read_accounts(accounts),
    }
    if kind == "quiet":
        used = load_lexicons(store, lexicons or (list(old.settings["lexicons"]) if old else None))
        if not used:
            raise CorpusError("quiet neutrals need a lexicon. Add one: corpus lexicon add FILE --name NAME")
        settings["lexicons"] = {lexicon.name: lexicon.content_hash for lexicon in used}
        settings["tagger"] = tagger_version(_QUIET_TAGGER)
    return old if old and old.settings == settings else Labeller(name, kind, settings, 0, RULE)


def labelling_of(store: Store, labeller: Labeller) -> Labelling:
    cues = labeller.cues
    accounts = frozenset(labeller.news_accounts)
    if labeller.kind == "distant":
        return partial(distant_labels, cues, accounts)
    return partial(quiet_labels, cues, accounts, polar_words(load_lexicons(store, list(labeller.settings["lexicons"]))))


def polar_words(lexicons: Iterable[Lexicon]) -> Lexicon:
    return Lexicon("polar", {term: 1.0 for one in lexicons for term in one.polar_terms(_POLAR_WEIGHT)}).with_lemmas()


def _is_listed(accounts: frozenset[str], tweet: StoredTweet) -> bool:
    return is_listed(accounts, tweet.platform, tweet.author, tweet.author_id, tweet.account)


def distant_labels(cues: CueTable, accounts: frozenset[str], tweets: Iterable[StoredTweet]) -> list[Verdict]:
    verdicts = []
    for tweet in tweets:
        label, evidence = cues.judge(tweet.text)
        if accounts and _is_listed(accounts, tweet):
            # A headline with a smiley is neither neutral nor one person's feeling.
            label, evidence = (MIXED, f"news account {evidence}") if label else (NEUTRAL, "news account")
        if label:
            verdicts.append((tweet.id, label, evidence))
    return verdicts


def quiet_labels(
    cues: CueTable, accounts: frozenset[str], lexicon: Lexicon, tweets: Iterable[StoredTweet]
) -> list[Verdict]:
    """Ordinary tweets that show no feeling. A cut one may have lost its cue."""
    scanner = cues.scanner
    tagger = load_tagger(_QUIET_TAGGER)
    return [
        (tweet.id, NEUTRAL, "no cue, lexicon word or exclamation")
        for tweet in tweets
        if "!" not in (text := tweet.text)
        and not (tweet.truncated or looks_cut(text) or _is_listed(accounts, tweet) or scanner.cues(text))
        and not lexicon.matches(document_of("", tag_text(text, scanner, tagger)))
    ]
