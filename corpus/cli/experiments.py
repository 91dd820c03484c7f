"""corpus experiment"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.app import Output, Where, group
from corpus.cli.commands import command
from corpus.cli.output import Format, print_facts, print_frame, print_sections, say
from corpus.options import TrainOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from corpus.corpus import Corpus

commands = group("experiment", "Train and score classifiers over snapshots.")

Number = Annotated[int, Argument(metavar="EXPERIMENT", help="Its number in the list.")]


@command(commands)
def run(
    corpus: "Corpus",
    train: Annotated[list[str], Option(metavar="SNAPSHOT", help="Train on it. Repeatable.")],
    training: TrainOptions,
    test: Annotated[
        list[str] | None, Option(metavar="SNAPSHOT", help="Test on all of it or, if it trains too, on its test split.")
    ] = None,
    train_where: Annotated[str | None, Option(metavar="SQL", help="A condition on the training tweets.")] = None,
    test_where: Annotated[str | None, Option(metavar="SQL", help="A condition on the test tweets.")] = None,
    keep: Annotated[str | None, Option(metavar="NAME", help="Keep the model, for corpus predict.")] = None,
    format: Output = Format.table,
) -> None:
    """Train and test. Without --test, cross-validate with a post's copies kept in one fold."""
    scores = corpus.experiments.run(
        train, test, train_where=train_where, test_where=test_where, keep=keep, **vars(training)
    )
    print_scores(scores, format)


@command(commands)
def drift(
    corpus: "Corpus",
    snapshots: Annotated[
        list[str], Argument(metavar="SNAPSHOT...", help="The periods, oldest first; or one snapshot with --by.")
    ],
    training: TrainOptions,
    by: Annotated[str | None, Option(metavar="month|year", help="Take the periods from the tweets' dates.")] = None,
    where: Where = None,
    equal_size: Annotated[bool, Option("--equal-size", help="Cut every training set to the smallest.")] = False,
    min_size: Annotated[int, Option(help="Leave out periods with fewer tweets.")] = 50,
    format: Output = Format.table,
) -> None:
    """Measure decay over time: each training period against each test period, static and updated."""
    scores = corpus.experiments.drift(
        snapshots, by=by, where=where, equal_size=equal_size, min_size=min_size, **vars(training)
    )
    print_scores(scores, format)


@command(commands)
def add(
    corpus: "Corpus",
    file: Annotated[Path, Argument(help="A table or JSON lines with the export's key, and prediction or label.")],
    test: Annotated[str, Option(metavar="SNAPSHOT", help="The snapshot that was exported.")],
    method: Annotated[str, Option(metavar="NAME", help="What to call the model.")],
    format: Output = Format.table,
) -> None:
    """Score an outside model's predictions, so that they can be shown and compared like our own."""
    print_scores(corpus.experiments.add(file, test, method), format)


def print_scores(scores: "DataFrame", format: Format) -> None:
    if format is not Format.table:
        print_frame(scores, format)
        return
    title = f"Experiment {scores['experiment'][0]}"
    if "static" not in scores["protocol"].to_numpy():
        print_frame(
            scores.drop(columns=["experiment", "protocol"]), title=f"{title}: {', '.join(scores['protocol'].unique())}"
        )
        return
    from corpus.learning.experiments.results import drift_matrix, majority_by_period, measured_against

    against = measured_against(scores)
    for method in scores["method"].unique():
        for protocol, meaning in (("static", "trained on one period"), ("updated", "trained on all periods so far")):
            matrix = drift_matrix(scores, method, protocol).rename_axis("train \\ test").reset_index()
            matrix.loc[len(matrix)] = ["commonest class", *majority_by_period(scores)[matrix.columns[1:]]]
            print_frame(matrix, title=f"{title}, {method}, {protocol} ({meaning}): macro-F1 against {against}")
    say("\nWhere a model is tested on a period that it trains on, the score is cross-validated.")
    say("The last row is what always answering a period's commonest class scores.")


@command(commands, name="list")
def list_(corpus: "Corpus", format: Output = Format.table) -> None:
    """List the experiments and their kept models."""
    print_frame(corpus.experiments.list(), format)


@command(commands)
def show(
    corpus: "Corpus",
    experiment: Number,
    part: Annotated[
        str | None, Option("--show", metavar="PART", help="One table: scores, classes, confusion, features or errors.")
    ] = None,
    top: Annotated[int, Option(min=1, help="How many features a class, up to 20, and how many errors.")] = 10,
    format: Output = Format.table,
) -> None:
    """Show an experiment's configuration, scores, confusion matrix, top features and worst errors."""
    details = corpus.experiments.show(experiment, top=top)
    sections = {
        "scores": ("Scores", details.scores),
        "classes": ("By class", details.classes),
        "confusion": ("Confusion", details.confusion),
        "features": ("Top features", details.features),
        "errors": ("The most confident errors", details.errors),
    }
    if part or format is not Format.table:
        print_sections(sections, part, format)
        return
    print_facts(
        {
            name: json.dumps(value, ensure_ascii=False)
            for name, value in details.configuration.items()
            if value not in (None, {})
        }
    )
    print_scores(details.scores, format)
    if "static" in details.scores["protocol"].to_numpy():
        say("For each cell's details: --show classes, confusion, features or errors")
        return
    for title, frame in list(sections.values())[1:]:
        print_frame(
            frame.drop(columns=[name for name in ("method", "train", "test") if details.scores[name].nunique() == 1]),
            title=title,
        )


@command(commands)
def compare(
    corpus: "Corpus",
    first: Number,
    second: Annotated[
        int | None, Argument(metavar="[OTHER]", help="Another experiment. Without it, the first's methods.")
    ] = None,
    format: Output = Format.table,
) -> None:
    """Compare results on the same test tweets, by a paired bootstrap of macro-F1."""
    print_frame(corpus.experiments.compare(first, second), format)


@command(commands)
def drop(corpus: "Corpus", experiment: Number) -> None:
    """Delete an experiment with its predictions and kept models."""
    corpus.experiments.drop(experiment)
    say(f"Dropped experiment {experiment}.")
