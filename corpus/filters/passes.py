"""A filter pass: applying the rules in order."""

from corpus.deletion.withdrawal import apply_notices
from corpus.filters.aliases import Aliases
from corpus.filters.between_tweets import filter_groups
from corpus.filters.each_tweet import label_and_filter_each
from corpus.filters.group_rules import Facts
from corpus.filters.outcomes import Pass
from corpus.filters.requests import PassRequest, plan_of, recipe_of
from corpus.runtime.process import release_freed_memory
from corpus.selection import Selection, sources_of
from corpus.store import Store
from corpus.workspace import Workspace


def run_pass(workspace: Workspace, request: PassRequest, tagger: str | None = None) -> Pass:
    """Labels the selected tweets and decides which to keep. `store_pass` stores the verdicts.

    Hold the writer's lock around it.
    """
    store = workspace.store
    request.check(store)
    apply_notices(store)
    plan = plan_of(store, request)
    candidates = label_and_filter_each(workspace, plan, tagger)
    workspace.workers.close()  # comparing tweets needs their memory
    release_freed_memory()
    aliases = _unify_authors(store, request.selection, candidates.facts)
    split_keys = filter_groups(workspace, plan, candidates)
    return Pass(
        recipe=recipe_of(store, plan),
        cues=plan.cues,
        labellers=plan.labellers,
        classes=plan.classes,
        labels=candidates.labels,
        rules=plan.rules,
        facts=candidates.facts,
        winners=candidates.winners,
        split_keys=split_keys,
        aliases=aliases,
        unlabelled=int(candidates.is_unlabelled.sum()),
        in_sources=candidates.in_sources,
        is_withdrawn=candidates.is_withdrawn,
        tokenised=candidates.tokenised,
    )


def _unify_authors(store: Store, selection: Selection, facts: Facts) -> Aliases:
    """Gives each author one key in `facts`, whether their tweets name them by handle or by id."""
    aliases = Aliases.learn(store, sources_of(store, selection), facts)
    if aliases.ids:
        facts["author"] = aliases.authors(facts)
    return aliases
