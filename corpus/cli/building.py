"""Commands that run the pipeline's stages."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.api.arguments import Filtering, Reading
from corpus.cli import app as shared
from corpus.cli.app import BUILD, DEFAULT_DB, Db, Output, Scheduler, Tagger, Workers, app, commas, opened, pairs
from corpus.cli.output import Format, print_facts, print_frame, print_rows, print_sections, say
from corpus.frames import plain_rows

if TYPE_CHECKING:
    from corpus.api.build import Build

Files = Annotated[list[str], Argument(metavar="FILE...", help="Files, archives or folders; - is standard input.")]
Collection = Annotated[str | None, Option(help="The collection to put them in. By default, the file's name.")]
LabelMap = Annotated[
    list[str] | None, Option(metavar="0=negative,1=positive", help="What a label column's values mean.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=NAME", help="A column that cannot be guessed, by name or number. Repeatable."),
]
Dates = Annotated[str | None, Option(metavar="day-first|month-first", help="How to read 01/02/2020.")]
Encoding = Annotated[str | None, Option(help="For files that are not UTF-8, UTF-16 or Windows-1251.")]
Language = Annotated[
    str | None, Option(metavar="ru", help="Count and leave out tweets that are tagged with another language.")
]

FUNNEL = "Funnel: the tweets that each rule dropped"


def _reading(
    collection: str | None,
    label_map: list[str] | None,
    columns: list[str] | None,
    dates: str | None,
    encoding: str | None,
    language: str | None,
) -> Reading:
    maps = pairs("--label-map", commas(label_map)), pairs("--column", columns or [])
    return Reading(
        collection=collection, label_map=maps[0], columns=maps[1], dates=dates, encoding=encoding, language=language
    )


@app.command(rich_help_panel=BUILD)
def demo(db: Db = DEFAULT_DB) -> None:
    """Build the bundled sample of made-up posts, and print what to try next."""
    with opened(db) as corpus:
        say("Building the bundled sample. Its posts, authors and ids are made up.")
        _print_build(corpus.demo(), db, Format.table, "experiment drift demo --by year")


@app.command(rich_help_panel=BUILD)
def build(
    files: Files,
    name: Annotated[str, Option(metavar="SNAPSHOT", help="The snapshot's name.")],
    news_accounts: shared.NewsAccounts = None,
    labels: shared.Labels = None,
    cues: shared.Cues = None,
    ignore_cue: shared.IgnoreCues = None,
    where: shared.Where = None,
    filters: shared.Filters = None,
    min_length: shared.MinLength = None,
    min_cyrillic: shared.MinCyrillic = None,
    max_per_author: shared.MaxPerAuthor = None,
    balance: shared.Balance = False,
    tagger: shared.TaggerName = Tagger.context,
    experiment: Annotated[bool, Option(help="Score a bag-of-words baseline.")] = True,
    collection: Collection = None,
    label_map: LabelMap = None,
    column: Columns = None,
    dates: Dates = None,
    encoding: Encoding = None,
    language: Language = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Ingest, label, filter, tag and freeze the files' tweets, count their terms and score a baseline."""
    reading = _reading(collection, label_map, column, dates, encoding, language)
    filtering = Filtering(
        where=where,
        filters=filters,
        min_length=min_length,
        min_cyrillic=min_cyrillic,
        max_per_author=max_per_author,
        balance=balance,
    )
    with opened(db, workers, scheduler) as corpus:
        built = corpus.build(
            files,
            name,
            labels=labels,
            tagger=tagger.value,
            experiment=experiment,
            news_accounts=news_accounts,
            cues=cues,
            ignore_cues=ignore_cue,
            **reading,
            **filtering,
        )
    _print_build(built, db, format, f"experiment run --train {shlex.quote(name)} --method best")


def _print_build(built: "Build", db: str, format: Format, experiment: str) -> None:
    if not built.changed:
        say(f"Nothing changed: the snapshot {built.name!r} already holds exactly this.")
    if format is not Format.table:
        print_frame(built.classes, format)
        for warning in built.warnings:
            say(warning)
        return
    print_frame(built.sources.assign(source=built.sources["source"].map(lambda name: Path(name).name)), title="Records")
    print_frame(built.funnel[(built.funnel["all"] > 0) | (built.funnel["step"] == "kept")], title=FUNNEL)
    print_frame(built.classes, title=f"Snapshot {built.name} ({built.content_hash[:12]})")
    print("\nTop terms by RF")
    print_facts({str(label): ", ".join(terms) for label, terms in built.terms.groupby("label", sort=False)["term"]})
    if built.scores is not None:
        row = built.scores.iloc[0]
        how = "five folds" if row["protocol"] == "cross-validation" else "the test split"
        interval = f"95% interval {row['f1_low']:.3f} to {row['f1_high']:.3f}"
        print(f"\nBaseline (bow, {how}): macro-F1 {row['macro_f1']:.3f}, {interval}")
    for warning in built.warnings:
        print(warning)
    # A URL may hold a password, so it is not repeated.
    place = (
        "" if db == os.environ.get("CORPUS_DB", DEFAULT_DB) else f" --db {'URL' if '://' in db else shlex.quote(db)}"
    )
    name = shlex.quote(built.name)
    print("\nNext")
    for command in (f"vocab {name}", f"audit {name}", f"report {name}", experiment, f"export {name} out/"):
        print(f"  corpus {command}{place}")


@app.command(rich_help_panel=BUILD)
def ingest(
    files: Files,
    collection: Collection = None,
    labels: Annotated[str, Option(metavar="LABELLER", help="The labeller to store a label column under.")] = "imported",
    label_map: LabelMap = None,
    column: Columns = None,
    dates: Dates = None,
    encoding: Encoding = None,
    language: Language = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Store the tweets of dumps, archives and tables. Formats are recognised by their content."""
    with opened(db, workers, scheduler) as corpus:
        print_frame(
            corpus.ingest(files, labels=labels, **_reading(collection, label_map, column, dates, encoding, language)),
            format,
        )


@app.command(rich_help_panel=BUILD)
def label(
    news_accounts: shared.NewsAccounts = None,
    cues: shared.Cues = None,
    ignore_cue: shared.IgnoreCues = None,
    name: Annotated[str | None, Option(metavar="LABELLER", help="The labeller's name. By default, its kind.")] = None,
    kind: Annotated[
        str | None, Option(metavar="distant|quiet", help="quiet calls tweets with no sign of feeling neutral.")
    ] = None,
    lexicon: Annotated[list[str] | None, Option(help="For quiet: the lexicons to use. By default, all.")] = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Label tweets by their cues and news accounts. Settings are stored, so a later plain run keeps them."""
    with opened(db, workers, scheduler) as corpus:
        counts = corpus.label(
            name, kind=kind, lexicons=commas(lexicon), news_accounts=news_accounts, cues=cues, ignore_cues=ignore_cue
        )
        print_frame(counts, format)


@app.command("filter", rich_help_panel=BUILD)
def filter_(
    collection: shared.Collections = None,
    labels: shared.Labels = None,
    where: shared.Where = None,
    filters: shared.Filters = None,
    min_length: shared.MinLength = None,
    min_cyrillic: shared.MinCyrillic = None,
    max_per_author: shared.MaxPerAuthor = None,
    balance: shared.Balance = False,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Run a filter pass and show its funnel. Nothing is deleted: the verdicts go to `dropped_tweets`."""
    filtering = Filtering(
        where=where,
        filters=filters,
        min_length=min_length,
        min_cyrillic=min_cyrillic,
        max_per_author=max_per_author,
        balance=balance,
    )
    with opened(db, workers, scheduler) as corpus:
        print_frame(corpus.filter(labels=labels, collections=collection, **filtering), format, FUNNEL)


@app.command(rich_help_panel=BUILD)
def tag(
    tagger: shared.TaggerName = Tagger.context,
    collection: shared.Collections = None,
    where: shared.Where = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Give every token a lemma, part of speech and features, in `tweet_tokens`. A snapshot tags its own members."""
    with opened(db, workers, scheduler) as corpus:
        print_frame(corpus.tag(tagger.value, collections=collection, where=where), format)


@app.command(rich_help_panel=BUILD, context_settings={"ignore_unknown_options": True})
def explain(
    text: Annotated[str, Argument(help="A tweet's text.")],
    author: Annotated[str | None, Option(help="Its author's handle, which may be a news account's.")] = None,
    tagger: shared.TaggerName = Tagger.context,
    format: Output = Format.table,
    db: Db = DEFAULT_DB,
) -> None:
    """Show the cues, label, filter verdicts and tags that a text would get."""
    with opened(db) as corpus:
        found = corpus.explain(text, author=author, tagger=tagger.value)
    facts = {"label": found.label, "evidence": found.evidence, "clean_text": found.clean_text, "split": found.split}
    tables = {"cues": found.cues, "verdicts": found.verdicts, "tokens": found.tokens}
    if format is Format.table:
        print_facts({name: value or "none" for name, value in facts.items()})
        print_sections({name: (name.capitalize(), frame) for name, frame in tables.items() if len(frame)}, None, format)
    else:
        nested = {
            name: [dict(zip(frame.columns, row, strict=True)) for row in plain_rows(frame)]
            for name, frame in tables.items()
        }
        row = facts | nested if format is Format.json else facts
        print_rows(list(row), [list(row.values())], format)
