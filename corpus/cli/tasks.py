"""corpus task, and corpus serve"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.annotating import how_to_fill_in
from corpus.cli.app import Output, app, group
from corpus.cli.asking import answering, ask, ruling
from corpus.cli.commands import command, commas
from corpus.cli.output import Format, print_frame, print_rows, print_sections, printable, say
from corpus.options import TaskOptions

if TYPE_CHECKING:
    from corpus.corpus import Corpus

commands = group("task", "Annotate as a team: share a sample out, measure agreement and settle disputes.")

_PORT = 8765
Task = Annotated[str, Argument(help="The task's name.")]
Person = Annotated[str, Argument(help="A name in the task.")]
Address = Annotated[str, Option("--url", envvar="CORPUS_URL", help="Where people reach corpus serve.")]
_HERE = f"http://127.0.0.1:{_PORT}"


@command(commands, parallel=True)
def create(
    corpus: "Corpus",
    task: Task,
    annotator: Annotated[list[str], Option(metavar="NAME", help="Repeatable, or with commas.")],
    sampling: TaskOptions,
    guidelines: Annotated[Path | None, Option(metavar="FILE", help="Plain text, instead of the default ones.")] = None,
    url: Address = _HERE,
    format: Output = Format.table,
) -> None:
    """Draw a sample, share it out, and print each annotator's link. The outcome is a labeller of the task's name."""
    from corpus.readers.files.lists import read_text

    own = read_text(guidelines) if guidelines else None
    people = corpus.tasks.create(task, commas(annotator), guidelines=own, **vars(sampling)).people
    rows = [
        (name, int(size), url.rstrip("/") + corpus.tasks.link(task, name))
        for name, size in people[["name", "of"]].fillna(0).to_numpy()
    ]
    print_rows(["annotator", "tweets", "link"], rows, format)
    say("The links work while corpus serve runs. They are not stored: corpus task link makes a new one.")


@command(commands, name="list")
def list_(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the tasks, and how far each has come."""
    print_frame(corpus.tasks.list(), format)


@command(commands)
def show(
    corpus: "Corpus",
    task: Task,
    part: Annotated[
        str | None, Option("--show", metavar="PART", help="One table: progress, people, pairs or confusion.")
    ] = None,
    format: Output = Format.table,
) -> None:
    """Show progress, Krippendorff's alpha, each annotator's pace and agreement, kappa by pair and the confusion."""
    details = corpus.tasks.show(task)
    sections = {
        "progress": ("Progress, and Krippendorff's alpha", details.progress.assign(alpha=details.alpha)),
        "people": ("People", details.people),
        "pairs": ("Cohen's kappa", details.pairs),
        "confusion": ("Confusion: pairs of labels on one tweet", details.confusion),
    }
    print_sections(
        {name: (title, table) for name, (title, table) in sections.items() if len(table) or name == part}, part, format
    )
    if details.why_no_alpha:
        say(f"There is no alpha: {details.why_no_alpha}.")


@command(commands)
def annotate(corpus: "Corpus", task: Task, annotator: Person) -> None:
    """Label your share in the terminal, one key a tweet."""
    items = corpus.tasks.items(task, annotator)[0]
    print(*map(printable, corpus.tasks.guidelines(task)["en"].splitlines()), sep="\n")
    ask(corpus, task, items, answering(corpus, task, annotator))


@command(commands, name="export")
def export_(
    corpus: "Corpus",
    task: Task,
    file: Annotated[Path, Argument(help="A new file.")],
    as_: Annotated[str, Option("--as", metavar="table|label-studio|doccano", help="Who is to read it.")] = "table",
    annotator: Annotated[str | None, Option(metavar="NAME", help="Only this annotator's share.")] = None,
) -> None:
    """Write a task's tweets as a table to fill in, or for Label Studio or doccano."""
    rows = corpus.tasks.export_answers(task, file, annotator=annotator, format=as_)
    say(f"Wrote {rows:,} rows to {file}.")
    if as_ == "table":
        say(how_to_fill_in(corpus, task))


@command(commands, name="import")
def import_(
    corpus: "Corpus",
    task: Task,
    file: Annotated[Path, Argument(help="A filled-in table, or an export of Label Studio or doccano.")],
    annotator: Annotated[str | None, Option(metavar="NAME", help="Whose it is, if no column says.")] = None,
    replace_labels: Annotated[
        bool, Option("--replace-labels", help="Let these answers replace stored ones that differ.")
    ] = False,
) -> None:
    """Read answers back, by their keys."""
    stored = corpus.tasks.import_answers(task, file, annotator=annotator, replace_labels=replace_labels)
    say(f"Stored {stored:,} answers in {task!r}.")


@command(commands)
def disputes(corpus: "Corpus", task: Task, format: Output = Format.table) -> None:
    """List the tweets on which annotators differ."""
    print_frame(corpus.tasks.disputes(task), format)


@command(commands)
def history(corpus: "Corpus", task: Task, format: Output = Format.table) -> None:
    """List the answers and rulings that were replaced, lapsed or came too late."""
    print_frame(corpus.tasks.history(task), format)


@command(commands)
def judge(corpus: "Corpus", task: Task, name: Annotated[str, Option(help="The judge's name.")] = "owner") -> None:
    """Settle the disputes in the terminal, one key each."""
    items = corpus.tasks.items(task, None)[0]
    ask(corpus, task, items, ruling(corpus, task, name), judge=name)


@command(commands)
def link(
    corpus: "Corpus",
    task: Task,
    person: Person,
    judge: Annotated[bool, Option("--judge", help="Add them as a judge, who sees only the disputes.")] = False,
    url: Address = _HERE,
) -> None:
    """Print a new link for an annotator or a judge. Their earlier one stops working."""
    print(url.rstrip("/") + corpus.tasks.link(task, person, judge=judge))


@command(commands)
def revoke(corpus: "Corpus", task: Task, person: Person) -> None:
    """End someone's link. Their labels stay."""
    corpus.tasks.revoke(task, person)
    say(f"The link of {person} works no more.")


@command(commands)
def hand_over(corpus: "Corpus", task: Task, old: Person, new: Annotated[str, Argument(help="Who takes over.")]) -> None:
    """Give one annotator's unanswered tweets to another, who may be new to the task, and end their link."""
    say(corpus.tasks.after_hand_over(task, old, new, corpus.tasks.hand_over(task, old, new)))


@command(commands)
def drop(
    corpus: "Corpus",
    task: Task,
    discard_labels: Annotated[bool, Option("--discard-labels", help="Even though people have labelled.")] = False,
) -> None:
    """Delete a task with its labels. Snapshots keep theirs."""
    corpus.tasks.drop(task, discard_labels=discard_labels)
    say(f"Dropped the task {task!r}.")


@command(app)
def serve(
    corpus: "Corpus",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = _PORT,
    host: Annotated[str, Option(help="The address to listen on. Any other than loopback needs --url.")] = "127.0.0.1",
    url: Annotated[str | None, Option(envvar="CORPUS_URL", help="Where people reach it, such as a TLS proxy.")] = None,
    browser: Annotated[bool, Option(help="Open it in a browser.")] = True,
) -> None:
    """Start the workbench: annotate as a team, settle disputes and read the corpus in a browser."""
    from corpus.web.server import serve

    serve(corpus, host, port, url, browser, say)
