"""The dataset card: README.md, with the header that Hugging Face `datasets` reads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from corpus.analysis.confounds import provenance, provenance_warnings
from corpus.exports.examples import Examples
from corpus.filters.funnel import funnel
from corpus.labels.labellers import COMPUTED, frozen_origin
from corpus.runtime.frames import escaped, plain_rows
from corpus.scheme import CLASSES, MODEL, PEOPLE, RULE, UNKNOWN
from corpus.snapshots.summary import describe

SIGNATURE = "Exported by senticorpus."

_LOADABLE = ("jsonl", "parquet", "csv")
_TERMS = {
    "x": ("X", "X's terms allow only ids to be passed on, and restrict training on its data."),
    "telegram": (
        "Telegram",
        "Its terms forbid training, validating or benchmarking models on its data, unless every user concerned "
        "consents. Research is no exception.",
    ),
    "vk": ("VK", "Its developer rules are said to restrict passing on what its API gives. We could not verify them."),
    "youtube": (
        "YouTube",
        "Its developer policies require API data to be deleted or refreshed within 30 days, restrict derived data, "
        "and forbid scraping.",
    ),
    "bluesky": (
        "Bluesky",
        "A service must be able to delete what users ask deleted. Its terms do not mention training.",
    ),
    "mastodon": ("Mastodon", "Each server has its own rules, and some forbid collecting posts or training on them."),
    UNKNOWN: ("platforms that the files do not name", "Find out where the posts are from, and read its terms."),
}
_BIASES = {
    "distant": "Labels come from emoticons, not from readers. They miss irony, and people who write no emoticons. "
    "Where neutral comes from news accounts, it is a genre rather than an absence of feeling.",
    "quiet": "Quiet neutrals are tweets without a cue, a lexicon word or an exclamation mark. "
    "Many carry a feeling all the same, and a model can learn the lexicon from its absence.",
    UNKNOWN: "Nothing says who made the given labels. Their source and its authors deserve the credit.",
    PEOPLE: "People's labels are as good as their agreement, and one annotator's reflect that one.",
    RULE: "Labels that a rule made carry its errors, and a model can learn the rule itself.",
    MODEL: "Model-labelled tweets carry the model's errors, which another model will learn.",
}


def dataset_card(examples: Examples, format: str, files: Mapping[str, str], written: Mapping[str, Counter[str]]) -> str:
    return "\n".join([*_header(examples, format, files, written), *_body(examples, format, written), ""])


def _header(
    examples: Examples, format: str, files: Mapping[str, str], written: Mapping[str, Counter[str]]
) -> Iterator[str]:
    yield from ("---", "language: [ru]", "task_categories: [text-classification]")
    if format in _LOADABLE:
        yield from ("configs:", "- config_name: default", "  data_files:")
        yield from (f"  - {{split: {split}, path: {name}}}" for split, name in files.items() if written[split])
        types = examples.contents.types
        if format == "csv":  # pandas would take the text NA for a gap, and read a column of ids with gaps as floats
            yield "  keep_default_na: false"
            yield f"  na_values: {{{', '.join(f'{name}: [{chr(34) * 2}]' for name in types if name != 'text')}}}"
            yield "  features:"
            yield from (f"  - {{name: {name}, dtype: {kind.replace('int', 'float')}}}" for name, kind in types.items())
        yield from ("dataset_info:", "  features:")
        yield from (f"  - {{name: {name}, dtype: {kind}}}" for name, kind in types.items())
    yield "---"


def _body(examples: Examples, format: str, written: Mapping[str, Counter[str]]) -> Iterator[str]:
    store = examples.store
    snapshot = examples.snapshot
    yield f"\n# {_text(snapshot.name)}\n\nRussian tweets labelled for sentiment. {SIGNATURE}\n"
    yield from _table(
        ["split", *CLASSES], ([split, *(counts[label] for label in CLASSES)] for split, counts in written.items())
    )
    yield f"\nMembers left out because they were deleted: {examples.deleted:,}."
    if unwritten := snapshot.tweets - examples.deleted - sum(counts.total() for counts in written.values()):
        yield f"Members left out for having no {'tweet id' if format == 'ids' else 'words'}: {unwritten:,}."
    if examples.contents.raw:
        yield "\n**The text is raw.** Its emoticons give the label away, and it names people."
    elif format != "ids":
        if examples.keeps_cues and format != "libsvm":
            yield "\nThe text has the emoticons that people saw as they labelled it, but no mentions or links."
        else:
            yield "\nThe text has no emoticons, brackets, mentions or links."
        yield "Authors, where given, are keyed pseudonyms."
    if format == "libsvm":
        yield "Labels are 1 (positive), -1 (negative) and 0 (neutral). Line N of features.txt names feature N."
    yield "\n## Recipe\n"
    yield from (f"- {name}: {_text(line)}" for name, line in describe(store, snapshot).items())
    yield "\nTo build it again from the same inputs: `corpus build FILE... --recipe recipe.toml --name NAME`"
    yield "\n## Funnel\n\nEach rule's row counts the tweets that it dropped.\n"
    steps = funnel(store, snapshot.filter_pass)
    yield from _table(list(steps.columns), plain_rows(steps))
    names = " and ".join(_TERMS[platform][0] for platform in sorted(examples.platforms))
    yield f"\n## Known biases\n\n- People who post on {names} are not a sample of those who speak Russian."
    makers = {one["kind"] if one["kind"] in COMPUTED else frozen_origin(one) for one in snapshot.recipe["labellers"]}
    yield from (f"- {_BIASES[maker]}" for maker in sorted(makers))
    yield from (f"- {warning}" for warning in provenance_warnings(provenance(store, snapshot)))
    yield "\n## Terms\n\nA summary as of August 2026, not legal advice.\n"
    for name, terms in (_TERMS[platform] for platform in sorted(examples.platforms)):
        yield f"- **{name[0].upper()}{name[1:]}.** {terms}"
    yield "\nThe sources' licences apply too."


def _text(line: str) -> str:
    """Names and conditions are the user's, and must not become Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>&|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", escaped(" ".join(line.split())))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(str, row))} |"
