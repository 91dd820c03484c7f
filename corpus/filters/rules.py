"""Every filter rule, in the order in which they apply, and the presets that turn them on.

To add a rule, write its function in `tweet_rules.py` or `group_rules.py` and give it a line in RULES.
docs/development.md says where a threshold goes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from corpus.filters import group_rules, tweet_rules
from corpus.filters.group_rules import Facts, Verdicts
from corpus.filters.tweet_rules import Candidates
from corpus.options import FilterOptions

DELETED = "deleted"
HELD_OUT = "held_out"
NOT_A_CLASS = "not_a_class"
CHAIN = "chain"

TweetRule = Callable[[Candidates, FilterOptions], Verdicts]
GroupRule = Callable[[Facts, FilterOptions], Verdicts]


@dataclass(frozen=True)
class Rule:
    """A rule's name, its function, and when it applies.

    A rule that is in no preset applies where an option names it: see `rule=` in FilterOptions.
    """

    name: str  # stored in recipes and verdicts
    per_tweet: TweetRule | None = None
    per_group: GroupRule | None = None
    presets: tuple[str, ...] = ()
    always: bool = False  # the pass itself applies it, and no recipe lists it


# A tweet is dropped by the first rule that applies. Per-tweet rules run in the workers, so they precede group rules.
RULES = (
    Rule(DELETED, always=True),
    Rule(HELD_OUT, always=True),
    Rule("mixed", per_tweet=tweet_rules.mixed, presets=("default", "paper")),
    Rule("too_short", per_tweet=tweet_rules.too_short, presets=("default", "paper")),
    Rule("undecodable", per_tweet=tweet_rules.undecodable, presets=("default", "paper")),
    Rule("non_cyrillic", per_tweet=tweet_rules.non_cyrillic, presets=("default", "paper")),
    Rule("other_language", per_tweet=tweet_rules.other_language, presets=("default",)),
    Rule("truncated", per_tweet=tweet_rules.truncated, presets=("default",)),
    Rule("few_words", per_tweet=tweet_rules.few_words, presets=("default",)),
    Rule(NOT_A_CLASS, always=True),
    Rule("retweet", per_group=group_rules.retweet, presets=("default",)),
    Rule("edited", per_group=group_rules.edited, presets=("default",)),
    Rule("conflict", per_group=group_rules.conflict, presets=("default",)),
    Rule("duplicate", per_group=group_rules.duplicate, presets=("default",)),
    Rule(CHAIN, always=True),
    # These count what all the others have left, so they stay last.
    Rule("author_cap", per_group=group_rules.author_cap),
    Rule("balance", per_group=group_rules.balance),
)

TWEET_RULES = {rule.name: rule.per_tweet for rule in RULES if rule.per_tweet}
GROUP_RULES = {rule.name: rule.per_group for rule in RULES if rule.per_group}
STANDING_RULES = frozenset(rule.name for rule in RULES if rule.always)


def rules_for(preset: str, options: FilterOptions) -> tuple[str, ...]:
    """The rules that a recipe lists: those of the preset, and those whose threshold was given."""
    asked = options.asked_rules()
    return tuple(rule.name for rule in RULES if preset in rule.presets or rule.name in asked)


def with_standing_rules(chosen: tuple[str, ...], own: Sequence[str] = ()) -> tuple[str, ...]:
    """The rules that a pass applies, in order: the chosen ones, those that always apply, and the user's own.

    The user's precede the group rules, so that a tweet which they drop displaces no copy and fills no quota.
    """
    names = [rule.name for rule in RULES if rule.always or rule.name in chosen]
    place = names.index(NOT_A_CLASS) + 1
    return (*names[:place], *own, *names[place:])
