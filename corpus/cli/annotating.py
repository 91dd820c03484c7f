"""corpus annotate, and corpus agreement"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.classes import answers_for
from corpus.cli.app import Collections, Output, Seed, Where, app
from corpus.cli.asking import answering, ask
from corpus.cli.commands import command
from corpus.cli.output import Format, print_sections, say
from corpus.errors import CorpusError
from corpus.runtime.frames import plain_rows

if TYPE_CHECKING:
    from corpus.corpus import Corpus


@command(app)
def annotate(
    corpus: "Corpus",
    annotator: Annotated[str, Option(metavar="NAME", help="The labeller to store the labels under.")],
    snapshot: Annotated[
        str | None, Argument(metavar="[SNAPSHOT]", help="Sample its members, rather than all tweets.")
    ] = None,
    size: Annotated[int, Option(min=1, help="Tweets in the sample.")] = 500,
    seed: Seed = 0,
    collection: Collections = None,
    where: Where = None,
    classes: Annotated[str | None, Option(metavar="joy,anger,none", help="Classes of your own.")] = None,
    hide_cues: Annotated[bool, Option("--hide-cues", help="Show clean text, without its emoticons.")] = False,
    to_table: Annotated[Path | None, Option(metavar="FILE", help="Write the sample as a CSV to fill in.")] = None,
    from_table: Annotated[Path | None, Option(metavar="FILE", help="Read a filled-in table or workbook back.")] = None,
    replace_labels: Annotated[
        bool, Option("--replace-labels", help="With --from-table: let it replace answers that were stored since.")
    ] = False,
) -> None:
    """Label a seeded sample yourself, one key a tweet. Each label is saved at once; run it again to go on."""
    if replace_labels and not from_table:
        raise CorpusError("--replace-labels goes only with --from-table.")
    if from_table:
        stored = corpus.labellers.annotate(annotator, from_table, classes=classes, replace_labels=replace_labels)
        say(f"Stored {stored:,} labels under {annotator!r}.")
        return
    sample = corpus.labellers.sample(
        annotator,
        snapshot,
        size=size,
        seed=seed,
        collections=collection,
        where=where,
        classes=classes,
        hide_cues=hide_cues,
        save=to_table,
    )
    if to_table:
        say(f"Wrote {len(sample):,} tweets to {to_table}. {how_to_fill_in(corpus, annotator)}")
        return
    items = {item.tweet: item for item in corpus.tasks.share(annotator, annotator, sample["tweet"].tolist()).items}
    shown = [replace(items[tweet], text=text) for tweet, text in plain_rows(sample[["tweet", "text"]])]
    ask(corpus, annotator, shown, answering(corpus, annotator, annotator))


def how_to_fill_in(corpus: "Corpus", task: str) -> str:
    return f"Fill in label with: {', '.join(answers_for(corpus.labellers.classes(task)).values())}."


@command(app)
def agreement(
    corpus: "Corpus",
    first: Annotated[str, Argument(help="A labeller.")],
    second: Annotated[str, Argument(help="Another.")],
    show: Annotated[str | None, Option(metavar="kappa|confusion", help="One table.")] = None,
    format: Output = Format.table,
) -> None:
    """Show Cohen's kappa and the confusion between two labellers."""
    sections = {
        "kappa": ("Agreement", corpus.labellers.agreement(first, second)),
        "confusion": (f"Confusion: {first} down, {second} across", corpus.labellers.confusion(first, second)),
    }
    print_sections(sections, show, format)
