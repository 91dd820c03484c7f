"""Commands that read a snapshot."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.app import Collections, Output, Since, SnapshotName, Unit, UnitName, Until, app
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame, print_sections, say
from corpus.errors import CorpusError
from corpus.options import TermOptions

if TYPE_CHECKING:
    from corpus.corpus import Corpus


Label = Annotated[str | None, Option(metavar="CLASS", help="Only this class.")]
Top = Annotated[int, Option(min=0, help="How many rows of each kind; 0 for all.")]
Size = Annotated[int, Option("--n", "-n", min=1, max=2, help="1 for words, 2 for bigrams.")]

_LEVELS = {
    "pos": "Parts of speech",
    "tags": "Full tags that differ most",
    "bigrams": "Pairs of parts of speech that differ most",
}


@command(app)
def vocab(
    corpus: "Corpus",
    snapshot: SnapshotName,
    choosing: TermOptions,
    unit: UnitName = Unit.form,
    n: Size = 1,
    top: Annotated[
        int | None, Option(min=0, help="How many terms of each class; 0 for all. By default 15, or all with --save.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write the terms as a lexicon file instead.")] = None,
    format: Output = Format.table,
) -> None:
    """Show the most positive and the most negative terms, with their counts, weights and examples."""
    if save:
        lexicon = corpus.lexicons.from_snapshot(snapshot, unit=unit.value, n=n, top=top, save=save, **vars(choosing))
        say(f"Wrote {len(lexicon):,} terms to {save}.")
        return
    terms = corpus.vocab(snapshot, unit=unit.value, n=n, top=15 if top is None else top, **vars(choosing))
    if format is Format.table and "low" in terms:  # the example needs the room
        terms = terms.drop(columns=["neutral", "a", "c", "log_odds"])
    if format is Format.table and len(terms):
        terms = terms.dropna(axis=1, how="all")
    print_frame(terms, format)


@command(app)
def stats(
    corpus: "Corpus",
    snapshot: SnapshotName,
    show: Annotated[
        str | None,
        Option(metavar="PART", help="One table, whole: sizes, growth, or such as polarity-pos or emotion-tags."),
    ] = None,
    format: Output = Format.table,
) -> None:
    """Show sizes, the growth of unique lemmas, and parts of speech compared between classes."""
    found = corpus.analysis.stats(snapshot)
    sections = {
        "sizes": ("Sizes", found.sizes),
        "growth": (found.growth_verdict, found.growth if show else found.growth.iloc[1::2]),
    }
    for (contrast, level), frame in found.tags.items():
        title = f"{_LEVELS[level]}, {frame.columns[1]} (z above 0) against {frame.columns[2]}"
        sections[f"{contrast}-{level}"] = title, frame if show or level == "pos" else frame.head(8)
    print_sections(sections, show, format)


@command(app)
def trends(
    corpus: "Corpus",
    snapshot: SnapshotName,
    terms: Annotated[list[str] | None, Argument(metavar="[TERM]...", help="Words or quoted phrases.")] = None,
    against: Annotated[
        str | None, Option(metavar="SNAPSHOT", help="A later snapshot: show the terms that changed.")
    ] = None,
    by: Annotated[str, Option(metavar="month|year", help="The length of a period.")] = "month",
    unit: UnitName = Unit.lemma,
    n: Size = 1,
    top: Top = 15,
    format: Output = Format.table,
) -> None:
    """Show terms' share by month, or the terms that are new, gone or of another polarity in a later snapshot."""
    if bool(terms) == bool(against):
        raise CorpusError("give either terms to follow over time, or --against SNAPSHOT.")
    if against:
        print_frame(corpus.analysis.changes(snapshot, against, unit=unit.value, n=n, top=top), format)
    else:
        print_frame(corpus.analysis.trends(snapshot, terms or [], unit=unit.value, by=by), format)


@command(app)
def search(
    corpus: "Corpus",
    query: Annotated[
        list[str], Argument(help='Words by lemma, `"a phrase"`, `хорош*`, `a OR b` or `-word`. All must hold.')
    ],
    label: Annotated[str | None, Option(help="Only tweets with this label.")] = None,
    labels: Annotated[
        list[str] | None, Option(metavar="LABELLER", help="Whose labels. By default people's, then distant ones.")
    ] = None,
    since: Since = None,
    until: Until = None,
    collection: Collections = None,
    limit: Annotated[int, Option(min=0, help="How many tweets; 0 for all.")] = 30,
    format: Output = Format.table,
) -> None:
    """Find stored tweets, in any snapshot or none. The first search builds the index."""
    found = corpus.search(
        " ".join(query), label=label, labels=labels, since=since, until=until, collections=collection, limit=limit
    )
    print_frame(found, format)
    if limit and len(found) == limit:
        say(f"These are the first {limit} tweets. For all: --limit 0")


@command(app)
def concordance(
    corpus: "Corpus",
    snapshot: SnapshotName,
    query: Annotated[
        list[str],
        Argument(
            help="Tokens in a row: `кота`, `хорош*`, `lemma=кот`, `pos=ADJ`, `feat=Case=Gen` or `*`. Join them with &."
        ),
    ],
    label: Label = None,
    since: Since = None,
    until: Until = None,
    width: Annotated[int, Option(min=0, help="Tokens of context on each side.")] = 6,
    limit: Annotated[int, Option(min=0, help="How many lines; 0 for all.")] = 30,
    format: Output = Format.table,
) -> None:
    """Show a word or a sequence in context."""
    lines = corpus.analysis.concordance(
        snapshot, " ".join(query), label=label, since=since, until=until, width=width, limit=limit
    )
    print_frame(lines, format)
    if limit and len(lines) == limit:
        say(f"These are the first {limit} lines. For all: --limit 0")


@command(app)
def audit(
    corpus: "Corpus",
    snapshot: SnapshotName,
    human: Annotated[str | None, Option(metavar="LABELLER", help="Human labels to measure each cue against.")] = None,
    show: Annotated[str | None, Option(metavar="checks|authors|cues", help="One table, whole.")] = None,
    format: Output = Format.table,
) -> None:
    """Say whether a snapshot can be trusted. Fails on a leak; a confound is a warning."""
    found = corpus.analysis.audit(snapshot, human=human)
    sections = {"checks": ("Checks", found.checks), "authors": ("The most prolific authors", found.authors)}
    if found.cues is not None:
        sections["cues"] = ("Cues against people, with 95% intervals", found.cues if show else found.cues.head(25))
    print_sections({name: section for name, section in sections.items() if show or len(section[1])}, show, format)
    if found.leaks:
        raise CorpusError(f"the snapshot {snapshot!r} has a leak, which the checks above name.")
    warnings = (found.checks["status"] == "warning").sum()
    say(f"\nNo leak was found. Warnings: {warnings}.")


@command(app)
def report(
    corpus: "Corpus",
    snapshot: SnapshotName,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="By default, SNAPSHOT.html.")] = None,
    svg: Annotated[Path | None, Option(metavar="DIR", help="Save each plot there as SVG too.")] = None,
) -> None:
    """Write one self-contained HTML file: funnel, plots, vocabularies, audit and experiments."""
    say(f"Wrote {corpus.report(snapshot, output, svg=svg)}")
