"""The dataset card: README.md, with the header that Hugging Face `datasets` reads."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from corpus.analysis.confounds import provenance, provenance_warnings
from corpus.classes import is_sentiment
from corpus.exports.credit import account_of_task
from corpus.exports.examples import Examples
from corpus.exports.libsvm import label_numbers
from corpus.exports.tables import TABLE_FORMATS
from corpus.filters.funnel import funnel
from corpus.labels.labellers import COMPUTED_KINDS, frozen_origin
from corpus.runtime.frames import escaped, plain_rows
from corpus.scheme import MODEL, PEOPLE, RULE, UNKNOWN
from corpus.snapshots.summary import describe, public_names

SIGNATURE = "Exported by senticorpus."

# By platform: its name in a sentence, and a summary of its terms.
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
# By the kind of a computed labeller, or the origin of another.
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
    """The text of README.md. By split, `files` has the file's name and `written` its number of tweets by label."""
    classes = examples.snapshot.classes
    subject = "for sentiment" if is_sentiment(classes) else f"as {_text(', '.join(classes))}"
    lines = [
        *_header(examples, format, files, written),
        f"\n# {_text(examples.snapshot.name)}\n\nRussian tweets labelled {subject}. {SIGNATURE}\n",
        *_sizes(examples, format, written),
        *_contents(examples, format),
        *_annotation(examples),
        *_recipe(examples),
        *_funnel(examples),
        *_biases(examples),
        *_terms(examples),
    ]
    return "\n".join(lines) + "\n"


def _header(
    examples: Examples, format: str, files: Mapping[str, str], written: Mapping[str, Counter[str]]
) -> Iterator[str]:
    yield "---"
    yield "language: [ru]"
    yield "task_categories: [text-classification]"
    if format in TABLE_FORMATS:
        types = examples.options.types
        yield "configs:"
        yield "- config_name: default"
        yield "  data_files:"
        yield from (f"  - {{split: {split}, path: {name}}}" for split, name in files.items() if written[split])
        if format == "csv":
            yield from _csv_settings(types)
        yield "dataset_info:"
        yield from _features(types)
    yield "---"


def _csv_settings(types: Mapping[str, str]) -> Iterator[str]:
    """Keeps pandas from taking the text NA for a gap, and from reading a column of ids with gaps as floats."""
    gaps = ", ".join(f'{name}: [""]' for name in types if name != "text")
    yield "  keep_default_na: false"
    yield f"  na_values: {{{gaps}}}"
    yield from _features({name: kind.replace("int", "float") for name, kind in types.items()})


def _features(types: Mapping[str, str]) -> Iterator[str]:
    yield "  features:"
    yield from (f"  - {{name: {name}, dtype: {kind}}}" for name, kind in types.items())


def _sizes(examples: Examples, format: str, written: Mapping[str, Counter[str]]) -> Iterator[str]:
    classes = examples.snapshot.classes
    rows = [[split, *(counts[label] for label in classes)] for split, counts in written.items()]
    yield from _table(["split", *classes], rows)
    yield f"\nMembers left out because they were deleted: {examples.deleted:,}."
    unwritten = examples.sizes.total() - sum(counts.total() for counts in written.values())
    if unwritten:
        lacking = "tweet id" if format == "ids" else "words"
        yield f"Members left out for having no {lacking}: {unwritten:,}."


def _contents(examples: Examples, format: str) -> Iterator[str]:
    if examples.options.raw:
        yield "\n**The text is raw.** Its emoticons give the label away, and it names people."
    elif format != "ids":
        if examples.keeps_cues and format != "libsvm":
            yield "\nThe text has the emoticons that people saw as they labelled it, but no mentions or links."
        else:
            yield "\nThe text has no emoticons, brackets, mentions or links."
        yield "Authors, where given, are keyed pseudonyms."
    if format == "libsvm":
        numbers = ", ".join(f"{number} ({label})" for label, number in label_numbers(examples.snapshot.classes).items())
        yield f"Labels are {numbers}. Line N of features.txt names feature N."


def _annotation(examples: Examples) -> Iterator[str]:
    for name, facts in sorted(examples.snapshot.recipe.get("tasks", {}).items()):
        yield f"\n## Annotation: {_text(public_names(examples.snapshot)[name])}\n"
        yield from (f"- {sentence}" for sentence in account_of_task(facts))
        yield "\nThe guidelines:\n"
        yield from (f"    {escaped(line)}".rstrip() for line in facts["guidelines"].splitlines())  # as code, so as text


def _recipe(examples: Examples) -> Iterator[str]:
    yield "\n## Recipe\n"
    lines = describe(examples.store, examples.snapshot, for_others=True)
    yield from (f"- {name}: {_text(line)}" for name, line in lines.items())
    yield "\nTo build it again from the same inputs: `corpus build FILE... --recipe recipe.toml --name NAME`"


def _funnel(examples: Examples) -> Iterator[str]:
    yield "\n## Funnel\n\nEach rule's row counts the tweets that it dropped.\n"
    steps = funnel(examples.store, examples.snapshot.filter_pass)
    yield from _table(list(steps.columns), plain_rows(steps))


def _biases(examples: Examples) -> Iterator[str]:
    platforms = " and ".join(_TERMS[platform][0] for platform in sorted(examples.platforms))
    yield f"\n## Known biases\n\n- People who post on {platforms} are not a sample of those who speak Russian."
    makers = {
        labeller["kind"] if labeller["kind"] in COMPUTED_KINDS else frozen_origin(labeller)
        for labeller in examples.snapshot.recipe["labellers"]
    }
    yield from (f"- {_BIASES[maker]}" for maker in sorted(makers))
    yield from (f"- {warning}" for warning in provenance_warnings(provenance(examples.store, examples.snapshot)))


def _terms(examples: Examples) -> Iterator[str]:
    yield "\n## Terms\n\nA summary as of August 2026, not legal advice.\n"
    for platform in sorted(examples.platforms):
        name, terms = _TERMS[platform]
        yield f"- **{name[0].upper()}{name[1:]}.** {terms}"
    yield "\nThe sources' licences apply too."


def _text(line: str) -> str:
    """Escapes a line. Names and conditions are the user's, and must not become Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>&|]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", escaped(" ".join(line.split())))


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(str, row))} |"
