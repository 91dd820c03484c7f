"""corpus annotate, and corpus agreement"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer
from typer import Argument, Option

from corpus.cli.app import ANNOTATE, Collections, Output, Seed, Where, app
from corpus.cli.commands import command
from corpus.cli.output import Format, print_sections, printable, say
from corpus.runtime.frames import plain_rows
from corpus.scheme import LABEL_KEYS

if TYPE_CHECKING:
    from corpus.corpus import Corpus


_UNDO = "z"
_QUIT = "q"
_RUSSIAN_LAYOUT = str.maketrans("зтгьыяй", "pnumszq")  # the same keys


@command(app, ANNOTATE)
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
    hide_cues: Annotated[bool, Option("--hide-cues", help="Show clean text, without its emoticons.")] = False,
    to_table: Annotated[Path | None, Option(metavar="FILE", help="Write the sample as a CSV to fill in.")] = None,
    from_table: Annotated[Path | None, Option(metavar="FILE", help="Read a filled-in table or workbook back.")] = None,
) -> None:
    """Label a seeded sample yourself, one key a tweet. Each label is saved at once; run it again to go on."""
    if from_table:
        say(f"Stored {corpus.labellers.annotate(annotator, from_table):,} labels under {annotator!r}.")
        return
    sample = corpus.labellers.sample(
        annotator,
        snapshot,
        size=size,
        seed=seed,
        collections=collection,
        where=where,
        hide_cues=hide_cues,
        save=to_table,
    )
    if to_table:
        say(f"Wrote {len(sample):,} tweets to {to_table}. Fill in label with: {', '.join(LABEL_KEYS.values())}.")
    else:
        questions = list(map(Question._make, plain_rows(sample[list(Question._fields)])))
        ask(questions, annotator, lambda tweet, label: corpus.labellers.annotate(annotator, {tweet: label}))


class Question(NamedTuple):
    tweet: int
    text: str
    label: str | None  # if it is answered already


def ask(sample: list[Question], labeller: str, save: Callable[[int, str | None], object]) -> None:
    """Shows each unanswered tweet in the terminal, and saves the label of the key that is pressed."""
    done = [question for question in sample if question.label]
    left = [question for question in reversed(sample) if not question.label]
    actions = {**LABEL_KEYS, _UNDO: "undo", _QUIT: "quit"}
    keys = "  ".join(f"[{key}] {action}" for key, action in actions.items())
    while left:
        print(f"\n{len(done) + 1}/{len(sample)}  {printable(left[-1].text)}\n{keys}", flush=True)
        key = _read_key()
        if key == _QUIT:
            break
        if key != _UNDO:
            save(left[-1].tweet, LABEL_KEYS[key])
            done.append(left.pop())
            print(f"→ {LABEL_KEYS[key]}")
        elif done:
            save(done[-1].tweet, None)
            left.append(done.pop())
    say(f"\n{len(done):,} of {len(sample):,} are labelled and saved under {labeller!r}.")


def _read_key() -> str:
    while True:
        try:
            key = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1) or _QUIT
        except EOFError:
            return _QUIT
        if (key := key.lower().translate(_RUSSIAN_LAYOUT)) in (*LABEL_KEYS, _UNDO, _QUIT):
            return key


@command(app, ANNOTATE)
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
