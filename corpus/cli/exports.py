"""corpus export"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from corpus.cli.app import Output, SnapshotName, app
from corpus.cli.commands import command
from corpus.cli.output import Format, print_frame

if TYPE_CHECKING:
    from corpus.corpus import Corpus


@command(app)
def export(
    corpus: "Corpus",
    snapshot: SnapshotName,
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    kind: Annotated[
        str, Option("--as", metavar="FORMAT", help="jsonl, parquet, csv, fasttext, libsvm, conllu or ids.")
    ] = "jsonl",
    raw: Annotated[bool, Option("--raw", help="The text as written. Its emoticons give the label away.")] = False,
    metadata: Annotated[bool, Option("--metadata", help="Add dates, language and counts.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier export in that folder.")] = False,
    format: Output = Format.table,
) -> None:
    """Write a snapshot's train, validation and test files, with a dataset card."""
    print_frame(corpus.export(snapshot, folder, kind.lower(), raw=raw, metadata=metadata, overwrite=overwrite), format)
