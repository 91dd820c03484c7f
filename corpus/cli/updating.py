"""The command that keeps a corpus current."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from corpus.cli.app import Output, Rules, SnapshotName, app
from corpus.cli.building import print_sources
from corpus.cli.commands import command
from corpus.cli.output import Format, print_facts, print_frame, printable, say
from corpus.errors import CorpusError, check_choice
from corpus.scheme import whose_labels

if TYPE_CHECKING:
    from corpus.corpus import Corpus
    from corpus.updating.api import Update

_PARTS = ("tweets", "terms", "models", "sources")


@command(app, parallel=True)
def update(
    corpus: "Corpus",
    name: SnapshotName,
    files: Annotated[
        list[str] | None, Argument(metavar="FILE...", help="Files, archives or folders; - is standard input.")
    ] = None,
    collection: Annotated[
        str | None, Option(help="The collection to put new files in. By default, the snapshot's own.")
    ] = None,
    rule: Rules = None,
    without_rule: Annotated[
        list[str] | None, Option(metavar="NAME", help="Go on without this function of the recipe. Repeatable.")
    ] = None,
    retrain: Annotated[bool, Option("--retrain", help="Train its kept models again on the latest version.")] = False,
    keep: Annotated[
        int | None, Option(metavar="N", help="Drop all but the last N versions, unless a model or task needs them.")
    ] = None,
    only: Annotated[str | None, Option(metavar="|".join(_PARTS), help="Print only this table.")] = None,
    format: Output = Format.table,
) -> None:
    """Ingest what is new, freeze the snapshot's next version by the same recipe, and test its models for decay."""
    if only:
        check_choice("part", only, _PARTS)
    updated = corpus.update(
        name, files, collection=collection, rules=rule, without_rules=without_rule, retrain=retrain, keep=keep
    )
    if not updated.changed:
        news = "What was read changes no member" if len(updated.sources) else "Nothing is new"
        say(f"{news}: the latest version is still {updated.name}.")
    if only or format is not Format.table:
        print_frame(getattr(updated, only or "tweets"), format)
    else:
        _print_update(updated)
    if updated.retrained:
        say(f"Retrained on {updated.name}: {', '.join(updated.retrained)}.")
    elif not retrain and "decayed" in updated.models["verdict"].tolist():
        say("To renew the models, run the update again with --retrain.")
    if updated.dropped:
        say(f"Dropped {', '.join(updated.dropped)}.")
    if updated.failures:
        raise CorpusError("\n".join(updated.failures))


def _print_update(updated: "Update") -> None:
    if len(updated.sources):
        file_names = updated.sources["source"].map(lambda source: Path(source).name)
        print_sources(updated.sources.assign(source=file_names), title="Records")
    if not updated.changed:
        return
    print_frame(
        updated.tweets, title=f"Snapshot {updated.name} ({updated.content_hash[:12]}), since {updated.previous}"
    )
    if len(updated.terms):
        print("\nTerms of the added tweets")
        by_change = updated.terms.groupby("change", sort=False)["term"]
        print_facts({str(change): ", ".join(terms) for change, terms in by_change})
    else:
        print("\nNo term is new or has changed sides.")
    for model in updated.models.to_dict("records"):
        _print_decay(model)


def _print_decay(model: dict[Any, Any]) -> None:
    print(f"\nModel {printable(model['model'])}: {model['verdict']}")
    if model["verdict"] == "not tested":
        print(printable(model["note"]))
        return
    print(f"Macro-F1 with 95% intervals ({model['protocol']}, against {whose_labels(model['against'])})")
    print_facts(
        {
            "held out": "{held_out_f1:.3f} ({held_out_low:.3f} to {held_out_high:.3f})".format_map(model),
            "new": "{new_f1:.3f} ({new_low:.3f} to {new_high:.3f}) on {tweets:,.0f} tweets".format_map(model),
            "change": "{change:+.3f} ({change_low:+.3f} to {change_high:+.3f})".format_map(model),
        }
    )
