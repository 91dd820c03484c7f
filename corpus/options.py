"""Options that several commands share, each declared once.

The command line and recipes are derived from these classes. A method of the API names them in its signature, so that
an editor can complete them, and a test keeps the two alike.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

from corpus.errors import CorpusError, check_choice
from corpus.scheme import ORIGINS, PLATFORMS

FilePath = str | PathLike[str]
Names = str | Iterable[str]


def listed(value: Any) -> list[Any]:
    """One value or several as a list. A string is never taken for a list of letters."""
    if value is None:
        return []
    return [value] if isinstance(value, str) or not isinstance(value, Iterable) else list(value)


@dataclass(frozen=True)
class Declaration:
    """`kind` is what the command line parses: a plain type, `list` for a repeatable one or `dict` for NAME=VALUE."""

    kind: type
    help: str
    flag: str | None = None
    metavar: str | None = None
    commas: bool = False  # several values may be given in one, with commas
    within: tuple[float, float] | None = None
    choices: Sequence[str] = ()
    rule: str | None = None  # the filter rule that giving the option turns on
    limit: float | None = None  # the threshold that the rule has where none is given

    def normalised(self, value: Any, default: Any) -> Any:
        if self.kind is list:
            return listed(value) or listed(default)
        if self.kind is dict:
            return {str(key): str(meaning) for key, meaning in (value or {}).items()}
        return default if value is None else value

    def check(self, flag: str, value: Any) -> None:
        if self.choices:
            for choice in listed(value):
                check_choice(f"value of {flag}", choice, self.choices)
        if self.within and value is not None:
            low, high = self.within
            if not low <= value <= high:
                raise CorpusError(f"{flag} must be from {low} to {high:,}.")


def option(kind: type, help: str, default: Any = None, **details: Any) -> Any:
    return field(default=default, metadata={"declared": Declaration(kind, help, **details)})


@dataclass(frozen=True)
class Options:
    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {declared.name: declared.metadata["declared"] for declared in fields(cls)}

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """Takes its own options from a method's arguments."""
        return cls(**{name: arguments[name] for name in cls.declarations() if name in arguments})

    def __post_init__(self) -> None:
        for name, declared in self.declarations().items():
            value = declared.normalised(getattr(self, name), default=getattr(type(self), name))
            declared.check(flag_of(name, declared), value)
            object.__setattr__(self, name, value)


def flag_of(name: str, declared: Declaration) -> str:
    return declared.flag or f"--{name.replace('_', '-')}"


_SEED = "Seeds everything that is random."
_CLASSES = "Classes of your own, instead of positive, negative and neutral."
_SEEDS = (0, 2**32 - 1)
_COUNT = (1, 2**31)


@dataclass(frozen=True)
class ReadOptions(Options):
    """What a user says where a file does not."""

    collection: str | None = option(str, "The collection to put them in. By default, the file's name.")
    label_map: Mapping[str, str] = option(
        dict, "What a label column's values mean.", metavar="0=negative,1=positive", commas=True
    )
    classes: Sequence[str] = option(list, _CLASSES, (), metavar="joy,anger,none", commas=True)
    replace_labels: bool = option(bool, "Let these labels replace stored ones that differ.", False)
    origin: str | None = option(
        str, "Who made the labels. By default people if --labels names them, or else unknown.", choices=ORIGINS
    )
    platform: str | None = option(str, "Where a table's posts are from, if it does not say.", choices=PLATFORMS)
    columns: Mapping[str, str] = option(
        dict, "A column that cannot be guessed, by name, path or number.", flag="--column", metavar="FIELD=NAME"
    )
    keep: Sequence[str] = option(
        list, "A field to keep in `extra`, such as user.location.", metavar="PATH", commas=True
    )
    private_chats: bool = option(bool, "Read private messages of Telegram, VK and Mastodon too.", False)
    dates: str | None = option(str, "How to read 01/02/2020.", choices=("day-first", "month-first"))
    encoding: str | None = option(str, "For files that are not UTF-8, UTF-16 or Windows-1251.")
    language: str | None = option(
        str, "Count and leave out tweets that are tagged with another language.", metavar="ru"
    )


@dataclass(frozen=True)
class LabelOptions(Options):
    """What is not given stays as the labeller has stored it."""

    news_accounts: FilePath | Sequence[str] | None = option(Path, "Accounts, one a line, whose tweets are neutral.")
    cues: FilePath | None = option(Path, "Your own cue table. Start from: corpus cues --save FILE")
    ignore_cues: Sequence[str] = option(list, "Take a weak cue's polarity away.", flag="--ignore-cue", metavar="CUE")
    classes: Sequence[str] = option(list, _CLASSES, (), metavar="joy,anger,none", commas=True)


@dataclass(frozen=True)
class FunctionOptions(Options):
    """Labelling by a function or an LLM."""

    function: Callable[..., Any] | str | None = option(
        str, "Label by this function, which takes a DataFrame of tweets.", metavar="FILE.py:NAME"
    )
    version: str | None = option(str, "The function's version. By default, the stored one or 1.")
    origin: str | None = option(str, "What the function's labels count as. By default rule.", choices=ORIGINS)
    llm: str | None = option(
        str, "Label by a server with OpenAI's chat API. Its key is read from CORPUS_LLM_KEY.", metavar="URL"
    )
    llm_model: str | None = option(str, "The server's model.", metavar="NAME")
    parallel: int | None = option(int, "Requests to the LLM at a time. By default 4.", within=(1, 64))
    collections: Sequence[str] = option(list, "Only this collection's tweets.", flag="--collection")
    where: str | None = option(str, "Only tweets that meet this condition on `tweets`.", metavar="SQL")
    snapshot: str | None = option(str, "Only its members.")
    limit: int | None = option(int, "Label at most this many more tweets. An LLM needs it.", within=_COUNT)
    seed: int | None = option(int, "Take the tweets in this random order. For an LLM the default is 0.", within=_SEEDS)
    batch_size: int | None = option(
        int, "Tweets in each commit: 500 for a function, or 10 times --parallel.", within=(1, 100_000)
    )
    replace_labels: bool = option(bool, "Delete the labels of another version, model or prompt.", False)
    dry_run: bool = option(bool, "Count the tweets and show an LLM's first request, but label none.", False)


@dataclass(frozen=True)
class FilterOptions(Options):
    where: str | None = option(str, "Only tweets that meet this condition on `tweets`.", metavar="SQL")
    filters: str | None = option(
        str, "By default: default for computed labels, else none.", choices=("default", "paper", "none")
    )
    min_length: int | None = option(int, "Drop shorter tweets.", within=(0, 2**31), rule="too_short", limit=40)
    min_cyrillic: float | None = option(
        float, "Drop tweets with a lower share of Cyrillic letters.", within=(0, 1), rule="non_cyrillic", limit=0.5
    )
    max_per_author: int | None = option(
        int, "Keep at most this many tweets of one author.", within=_COUNT, rule="author_cap"
    )
    balance: bool = option(bool, "Cut every class to the size of the smallest.", False, rule="balance")
    near_copies: float = option(
        float, "Texts that share this much of their word pairs are one family; 0 turns it off.", 0.7, within=(0, 1)
    )
    held_out: bool = option(bool, "Give no computed label to tweets that people labelled, nor to their copies.", True)

    def asked_rules(self) -> set[str]:
        """The filter rules whose option is given."""
        given = {declared.rule: getattr(self, name) for name, declared in self.declarations().items()}
        return {rule for rule, value in given.items() if rule and value is not None and value is not False}

    def with_limits(self) -> Self:
        """Fills in each rule's own threshold where none is given."""
        limits: dict[str, Any] = {name: declared.limit for name, declared in self.declarations().items()}
        return replace(self, **{name: limit for name, limit in limits.items() if getattr(self, name) is None})


@dataclass(frozen=True)
class TrainOptions(Options):
    methods: Sequence[str] = option(
        list,
        "bow (the default), tfidf, tficf, tfrf, lexicon, vectors or best; also like tficf:men_3 or bow+lexicon:NAME.",
        "bow",
        flag="--method",
        commas=True,
    )
    lexicons: Sequence[str] = option(
        list, "The lexicons for methods that name none. By default, all.", flag="--lexicon", commas=True
    )
    vectors: str | None = option(str, "The word vectors for vectors and best.", metavar="NAME")
    classes: Sequence[str] = option(list, "Train and test on these classes only.", (), commas=True)
    neutral_share: float | None = option(
        float, "For distant labels: call this share of ordinary tweets, the mildest, neutral.", within=(0, 0.99)
    )
    folds: int = option(int, "Folds of cross-validation.", 5, within=(2, 100))
    seed: int = option(int, _SEED, 0, within=_SEEDS)


@dataclass(frozen=True)
class ModelOptions(Options):
    USUAL_SHARE: ClassVar[float] = 0.7

    people: Sequence[str] = option(list, "A snapshot of people's labels to build on.", metavar="SNAPSHOT")
    vectors: str | None = option(str, "Use these stored word vectors, rather than train its own.", metavar="NAME")
    encoder: str | None = option(
        str, "Fine-tune this encoder too: a hub name or a folder. It needs the neural extra.", metavar="MODEL"
    )
    examples: int | None = option(
        int, "Tweets in each of the encoder's first two stages: 3,000, or 30,000 on a GPU.", within=(30, 10**6)
    )
    unlabelled: Sequence[str] = option(
        list, "Take the unlabelled tweets from this collection: texts like those to predict.", metavar="COLLECTION"
    )
    neutral_share: float | None = option(
        float, f"The share of unlabelled tweets to call neutral. By default {USUAL_SHARE}.", within=(0, 0.99)
    )
    seed: int = option(int, "Seeds the encoder's training.", 0, within=_SEEDS)


@dataclass(frozen=True)
class TermOptions(Options):
    """The defaults of `pos` and `min_authors` are those of the ranking by polarity. The other rankings have none."""

    rank: str = option(
        str,
        "rf is the 2014 paper's, and favours rare words; log-odds does not.",
        "polarity",
        choices=("polarity", "rf", "log-odds"),
    )
    label: str | None = option(str, "Only this class.", metavar="CLASS")
    pos: Sequence[str] = option(
        list,
        "These parts of speech, or all. By polarity, the default is content words without names.",
        (),
        commas=True,
    )
    min_count: int | None = option(int, "Only terms in this many tweets or more. By default 2.", within=_COUNT)
    min_authors: int | None = option(
        int, "Only terms of this many authors or more. By polarity, the default is 5.", within=_COUNT
    )
    slang: bool = option(bool, "Only words that the dictionary lacks.", False)
    unlisted: bool = option(bool, "Only terms that no stored lexicon has.", False)


@dataclass(frozen=True)
class TaskOptions(Options):
    size: int = option(int, "Tweets in the sample.", 500, within=(1, 100_000))
    overlap: int | None = option(int, "How many annotators see each tweet. By default 2.", within=(1, 100))
    snapshot: str | None = option(str, "Sample its members, rather than all tweets.")
    collections: Sequence[str] = option(list, "Only this collection's tweets.", flag="--collection")
    where: str | None = option(str, "Only tweets that meet this condition on `tweets`.", metavar="SQL")
    stratify: str | None = option(str, "Take equally many of each.", choices=("label", "month", "year", "collection"))
    review: bool = option(bool, "Take the snapshot's least believable labels first.", False)
    unsure: str | None = option(str, "Take the tweets that this model is least sure of.", metavar="MODEL")
    again: bool = option(bool, "Take tweets that another task has drawn too.", False)
    classes: Sequence[str] = option(list, _CLASSES, (), metavar="joy,anger,none", commas=True)
    hide_cues: bool = option(bool, "Show clean text, without its emoticons.", False)
    seed: int = option(int, "Another seed gives other tweets.", 0, within=_SEEDS)


@dataclass(frozen=True)
class VectorOptions(Options):
    """The defaults are the 2018 paper's."""

    method: str = option(
        str,
        "svd is quicker and needs no extra. It ignores --negative, --sample and --epochs.",
        "skip-gram",
        choices=("skip-gram", "svd"),
    )
    unit: str = option(str, "Words as written, or their lemmas.", "form", choices=("form", "lemma"))
    size: int = option(int, "Dimensions.", 300, within=(1, 5000))
    window: int = option(int, "Words of context on each side.", 5, within=_COUNT)
    negative: int = option(int, "Negative samples.", 10, within=_COUNT)
    sample: float = option(float, "The threshold for thinning out frequent words.", 1e-4, within=(0, 1))
    min_count: int = option(int, "Ignore rarer words.", 3, within=_COUNT)
    epochs: int = option(int, "Passes over the tweets.", 15, within=_COUNT)
    seed: int = option(int, _SEED, 0, within=_SEEDS)


@dataclass(frozen=True)
class ShareOptions(Options):
    labels: Sequence[str] = option(
        list, "Whose labels to count. By default, distant.", "distant", metavar="LABELLER", commas=True
    )
    people: Sequence[str] = option(
        list, "People's labels on a random sample, to correct the shares by.", (), metavar="LABELLER", commas=True
    )
    by: Sequence[str] = option(
        list, "day, week, month, quarter, year, collection, platform, hashtag or extra.FIELD.", (), metavar="GROUP"
    )
    topics: Mapping[str, str] = option(
        dict, "A group of the posts that a search finds.", flag="--topic", metavar="NAME=SEARCH"
    )
    snapshot: str | None = option(str, "Only this snapshot's members.")
    collections: Sequence[str] = option(list, "Only this collection's tweets.", (), flag="--collection")
    where: str | None = option(str, "Only tweets that meet this condition on `tweets`.", metavar="SQL")
    copies: bool = option(bool, "Count every retweet and copy, rather than each text once.", False)
