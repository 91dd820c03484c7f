"""Asking for labels in the terminal, one key a tweet."""

import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from secrets import token_hex
from typing import TYPE_CHECKING

import typer

from corpus.classes import answers_for
from corpus.cli.output import printable, say
from corpus.errors import StaleError

if TYPE_CHECKING:
    from corpus.annotation.items import Item
    from corpus.corpus import Corpus

Save = Callable[["Item", str | None, str], None]  # takes an item, its new label and its new version

_UNDO = "z"
_QUIT = "q"
_RUSSIAN_LAYOUT = str.maketrans("йцукенгшщзфывапролдячсмить", "qwertyuiopasdfghjklzxcvbnm")  # the same keys


def answering(corpus: "Corpus", task: str, annotator: str) -> Save:
    def save(item: "Item", label: str | None, version: str) -> None:
        corpus.tasks.annotate(task, annotator, item.tweet, label, note=item.note, seen=item.version, version=version)

    return save


def ruling(corpus: "Corpus", task: str, judge: str) -> Save:
    def save(item: "Item", label: str | None, version: str) -> None:
        corpus.tasks.settle(task, item.tweet, label, judge=judge, seen=item.version, version=version)

    return save


def ask(corpus: "Corpus", task: str, items: list["Item"], save: Save, judge: str | None = None) -> None:
    """Shows each unanswered tweet, and saves the label of the key that is pressed. Undo takes back only one's own."""
    own = sorted((item for item in items if item.label and item.judge == judge), key=lambda item: item.turn)
    left = [item for item in reversed(items) if not item.label]
    labels = answers_for(corpus.labellers.classes(task))
    actions = labels | {_UNDO: "undo", _QUIT: "quit"}
    keys = "  ".join(f"[{key}] {action}" for key, action in actions.items())
    while left:
        print(f"\n{len(items) - len(left) + 1}/{len(items)}  {printable(_question(left[-1]))}\n{keys}", flush=True)
        key = _read_key(actions)
        if key == _QUIT:
            break
        source, target = (own, left) if key == _UNDO else (left, own)
        if source:
            target += _saved(source.pop(), labels.get(key), save)
    say(f"\n{len(items) - len(left):,} of {len(items):,} are labelled and saved under {task!r}.")


def _saved(item: "Item", label: str | None, save: Save) -> list["Item"]:
    """The item as it now is, or nothing if it was answered elsewhere meanwhile."""
    version = token_hex(8)
    try:
        save(item, label, version)
    except StaleError as error:
        print(f"Not saved: {printable(str(error))}")
        return []
    if label:
        print(f"→ {label}")
    return [replace(item, label=label, version=version)]


def _question(item: "Item") -> str:
    context = [f"(answers: {item.context})"] if item.context else []
    return "  ".join([*context, item.text, *(f"[{vote}]" for vote in item.votes)])


def _read_key(keys: Collection[str]) -> str:
    while True:
        try:
            key = typer.getchar() if sys.stdin.isatty() else sys.stdin.read(1) or _QUIT
        except EOFError:
            return _QUIT
        if (key := key.lower().translate(_RUSSIAN_LAYOUT)) in keys:
            return key
