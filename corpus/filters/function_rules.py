"""Filter rules of the user's own: a function, or the verdicts that a recipe holds of one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpus.errors import CorpusError
from corpus.filters.group_rules import Facts, Verdicts
from corpus.filters.rules import RULES
from corpus.functions.calling import BATCH_SIZE, answers_of, how_to_see, tweet_frame
from corpus.functions.loading import GivenFunction, UserFunction, load_function
from corpus.options import listed
from corpus.workspace import Workspace

GivenRules = GivenFunction | Iterable[GivenFunction] | Mapping[str, GivenFunction]

_MOST_RULES = 50  # a tweet's rule is kept in a byte
_TAKEN = ("unlabelled", "labelled", "kept", *(rule.name for rule in RULES))  # the funnel's other lines


@dataclass(frozen=True)
class FunctionRule:
    """Without a function, it drops the tweets whose digests are in `dropped`."""

    name: str
    version: str
    function: UserFunction | None = None
    dropped: Sequence[int] = ()


def function_rules(given: GivenRules | None) -> list[FunctionRule]:
    """Loads the user's rules. Each is named as its function is, unless a mapping names it."""
    if isinstance(given, Mapping):
        functions = [replace(load_function(function), name=str(name)) for name, function in given.items()]
    else:
        functions = [load_function(function) for function in listed(given)]
    check_rule_names([function.name for function in functions])
    return [
        FunctionRule(function.name, function.version or function.source_hash or "unknown", function)
        for function in functions
    ]


def check_rule_names(names: Sequence[str]) -> None:
    if len(names) > _MOST_RULES:
        raise CorpusError(f"a snapshot takes at most {_MOST_RULES} rules of your own.")
    for name in names:
        if not name.isidentifier() or len(name) > 100:
            raise CorpusError(f"a rule needs a name like a function's, unlike {name[:50]!r}: rules={{'advert': ...}}")
        if name in _TAKEN or names.count(name) > 1:
            raise CorpusError(f"the funnel has a line {name!r} already. Give the function another name.")


def apply_function_rule(workspace: Workspace, rule: FunctionRule, facts: Facts, labels: Sequence[str]) -> Verdicts:
    """Says which rows to drop. A row's label indexes `labels`."""
    if rule.function is None:
        return np.isin(facts["digest"], np.array(rule.dropped, np.int64))
    verdicts = []
    with workspace.track(f"Filtering ({rule.name})", len(facts)) as advance:
        for start in range(0, len(facts), BATCH_SIZE):
            batch = facts[start : start + BATCH_SIZE]
            tweets = tweet_frame(workspace.store, batch["tweet"].tolist())
            tweets["label"] = [labels[code] for code in batch["label"]]
            verdicts += [_verdict(rule, tweet, answer) for tweet, answer in answers_of(rule.function, tweets)]
            advance(len(batch))
    return np.array(verdicts, bool)


def _verdict(rule: FunctionRule, tweet: int, answer: object) -> bool:
    if answer is not None and not isinstance(answer, bool | np.bool_):
        raise CorpusError(
            f"{rule.name} answered {str(answer)[:60]!r} for tweet {tweet}. "
            f"A rule returns True to drop a tweet, and False or None to keep it.\n{how_to_see(tweet)}"
        )
    return bool(answer)
