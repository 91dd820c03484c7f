"""Commands that run the pipeline's stages."""

import json
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from corpus.cli.app import Collections, Labels, Output, Rules, Tagger, TaggerName, Where, app
from corpus.cli.commands import DEFAULT_DB, Db, command, commas
from corpus.cli.output import Format, print_facts, print_frame, print_rows, print_sections, printable, say
from corpus.errors import CorpusError
from corpus.options import FilterOptions, FunctionOptions, LabelOptions, ReadOptions
from corpus.runtime.frames import escaped
from corpus.runtime.tables import rows_by_column
from corpus.scheme import whose_labels

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.build import Build
    from corpus.corpus import Corpus

_FILES = Argument(metavar="FILE...", help="Files, archives or folders; - is standard input.")
Files = Annotated[list[str], _FILES]

FUNNEL = "Funnel: the tweets that each rule dropped"


@command(app, creates=True)
def demo(corpus: "Corpus", db: Db = DEFAULT_DB) -> None:
    """Build the bundled sample of made-up posts, and print what to try next."""
    say("Building the bundled sample. Its posts, authors and ids are made up.")
    _print_build(corpus.demo(), db, Format.table, "experiment drift demo --by year")


@command(app, creates=lambda given: bool(given["files"] or given["recipe"]), parallel=True)
def build(
    corpus: "Corpus",
    name: Annotated[str, Option(metavar="SNAPSHOT", help="The snapshot's name.")],
    labelling: LabelOptions,
    filtering: FilterOptions,
    reading: ReadOptions,
    files: Annotated[list[str] | None, _FILES] = None,
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="Build again what an export's recipe.toml says.")
    ] = None,
    labels: Labels = None,
    rule: Rules = None,
    tagger: TaggerName = Tagger.context,
    experiment: Annotated[bool, Option(help="Score a bag-of-words baseline.")] = True,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Ingest, label, filter, tag and freeze the files' tweets, count their terms and score a baseline."""
    options = vars(reading) | vars(labelling) | vars(filtering)
    built = corpus.build(
        files or [],
        name,
        labels=labels,
        tagger=tagger.value,
        experiment=experiment,
        recipe=recipe,
        rules=rule,
        **options,
    )
    _print_build(built, db, format, f"model train {shlex.quote(name)} {shlex.quote(name)}")
    if built.matches_recipe is False:
        raise CorpusError(f"{name} was built, but is not the corpus that the recipe describes.")


def _print_build(built: "Build", db: str, format: Format, experiment: str) -> None:
    if not built.changed:
        say(f"Nothing changed: the snapshot {built.name!r} already holds exactly this.")
    if format is not Format.table:
        print_frame(built.classes, format)
        for warning in built.warnings:
            say(warning)
        return
    file_names = built.sources["source"].map(lambda source: Path(source).name)
    print_sources(built.sources.assign(source=file_names), title="Records")
    print_frame(built.funnel[(built.funnel["all"] > 0) | (built.funnel["step"] == "kept")], title=FUNNEL)
    print_frame(built.classes, title=f"Snapshot {built.name} ({built.content_hash[:12]})")
    print(f"\nTop terms by {'polarity' if 'low' in built.terms else 'their counts'}")
    print_facts({str(label): ", ".join(terms) for label, terms in built.terms.groupby("label", sort=False)["term"]})
    if built.scores is not None:
        _print_baseline(built.scores)
    for warning in built.warnings:
        print(warning)
    _print_next_steps(shlex.quote(built.name), experiment, db)


def _print_baseline(scores: "DataFrame") -> None:
    score = scores.iloc[0]
    tested_on = "five folds" if score["protocol"] == "cross-validation" else "the test split"
    print(
        f"\nBaseline (bow, {tested_on}, against {whose_labels(score['against'])}): macro-F1 {score['macro_f1']:.3f}, "
        f"95% interval {score['f1_low']:.3f} to {score['f1_high']:.3f}; "
        f"always the commonest class: {score['majority_f1']:.3f}"
    )


def _print_next_steps(name: str, experiment: str, db: str) -> None:
    if db == os.environ.get("CORPUS_DB", DEFAULT_DB):
        db_option = ""
    elif {":", "="} & set(db):
        db_option = " --db URL"  # it may hold a password, so it is not repeated
    else:
        db_option = f" --db {shlex.quote(db)}"
    print("\nNext")
    for step in (f"vocab {name}", f"audit {name}", f"report {name}", experiment, f"export {name} out/"):
        print(f"  corpus {step}{db_option}")


@command(app, creates=True, needs_no_data=lambda given: given["dry_run"], parallel=True)
def ingest(
    corpus: "Corpus",
    files: Files,
    reading: ReadOptions,
    labels: Annotated[str, Option(metavar="LABELLER", help="The labeller to store a label column under.")] = "imported",
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how the first rows would be read, and store nothing.")
    ] = False,
    format: Output = Format.table,
) -> None:
    """Store the tweets of dumps, archives and tables. Formats are recognised by their content."""
    result = corpus.ingest(files, labels=labels, dry_run=dry_run, **vars(reading))
    if dry_run or format is not Format.table:
        print_frame(result, format)
    else:
        print_sources(result)


def print_sources(sources: "DataFrame", title: str | None = None) -> None:
    from corpus.ingest.api import column_notes

    print_frame(sources.drop(columns=["columns", "left"]), title=title)
    for note in column_notes(sources):
        print(printable(note))


def _sets_up_cues(given: dict[str, Any]) -> bool:
    """Whether `label` has settings to store, which it may do before there are tweets."""
    return bool(given["labelling"] != LabelOptions() and given["by_function"] == FunctionOptions())


@command(app, creates=_sets_up_cues, parallel=True)
def label(
    corpus: "Corpus",
    labelling: LabelOptions,
    by_function: FunctionOptions,
    name: Annotated[str | None, Option(metavar="LABELLER", help="The labeller's name. By default, its kind.")] = None,
    kind: Annotated[
        str | None, Option(metavar="distant|quiet", help="quiet calls tweets with no sign of feeling neutral.")
    ] = None,
    lexicon: Annotated[list[str] | None, Option(help="For quiet: the lexicons to use. By default, all.")] = None,
    guidelines: Annotated[
        Path | None, Option(metavar="FILE", help="For an LLM: plain text, instead of the annotators' usual guidelines.")
    ] = None,
    format: Output = Format.table,
) -> None:
    """Label tweets by their cues and news accounts, by a function or by an LLM. A later run keeps the settings."""
    from corpus.readers.files.lists import read_text

    own = read_text(guidelines) if guidelines else None
    options = vars(labelling) | vars(by_function)
    result = corpus.label(name, kind=kind, lexicons=commas(lexicon), guidelines=own, **options)
    if "request" not in result or format is not Format.table:
        print_frame(result, format)
        return
    print_frame(result.drop(columns="request"))
    if request := result["request"].iloc[0]:
        print("\nThe first request")
        print(escaped(json.dumps(json.loads(request), ensure_ascii=False, indent=2)))


@command(app, name="filter", parallel=True)
def filter_(
    corpus: "Corpus",
    filtering: FilterOptions,
    collection: Collections = None,
    labels: Labels = None,
    rule: Rules = None,
    format: Output = Format.table,
) -> None:
    """Run a filter pass and show its funnel. Nothing is deleted: the verdicts go to `dropped_tweets`."""
    print_frame(corpus.filter(labels=labels, collections=collection, rules=rule, **vars(filtering)), format, FUNNEL)


@command(app, parallel=True)
def tag(
    corpus: "Corpus",
    tagger: TaggerName = Tagger.context,
    collection: Collections = None,
    where: Where = None,
    format: Output = Format.table,
) -> None:
    """Give every token a lemma, part of speech and features, in `tweet_tokens`. A snapshot tags its own members."""
    print_frame(corpus.tag(tagger.value, collections=collection, where=where), format)


@command(app, needs_no_data=True, takes_dashes=True)
def explain(
    corpus: "Corpus",
    text: Annotated[str, Argument(help="A tweet's text.")],
    author: Annotated[str | None, Option(help="Its author's handle, which may be a news account's.")] = None,
    tagger: TaggerName = Tagger.context,
    format: Output = Format.table,
) -> None:
    """Show the cues, label, filter verdicts and tags that a text would get."""
    explanation = corpus.explain(text, author=author, tagger=tagger.value)
    facts = {
        "label": explanation.label,
        "evidence": explanation.evidence,
        "clean_text": explanation.clean_text,
        "split": explanation.split,
    }
    tables = {"cues": explanation.cues, "verdicts": explanation.verdicts, "tokens": explanation.tokens}
    if format is Format.table:
        print_facts({name: value or "none" for name, value in facts.items()})
        print_sections({name: (name.capitalize(), frame) for name, frame in tables.items() if len(frame)}, None, format)
    else:
        nested = {name: rows_by_column(frame) for name, frame in tables.items()}
        row = facts | nested if format is Format.json else facts
        print_rows(list(row), [list(row.values())], format)
