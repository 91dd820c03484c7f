"""The report: a snapshot's pages in one file that needs no server."""

from collections.abc import Iterable
from pathlib import Path

from corpus.errors import CorpusError
from corpus.pages import figures
from corpus.pages.blocks import PageBlock, Plot, Table
from corpus.pages.snapshot import SECTIONS, blocks_of
from corpus.pages.templating import STATIC, render
from corpus.store.records import Snapshot
from corpus.workspace import Workspace

_SIGNATURE = b'<meta name="generator" content="senticorpus">'


def write_report(workspace: Workspace, snapshot: Snapshot, path: Path, svg_folder: Path | None) -> None:
    if path.is_file() and path.stat().st_size and _SIGNATURE not in path.read_bytes()[:1000]:
        raise CorpusError(f"{path} exists and is not a report. Name another file with --output.")
    if not workspace.store.members.count(snapshot):
        raise CorpusError(f"every member of {snapshot.name} is withdrawn, so there is nothing to report.")
    sections = {
        section.title: _fit_to_pass_on(blocks_of(workspace, snapshot, page)) for page, section in SECTIONS.items()
    }
    plots = _plot_files(svg_folder, sections.values()) if svg_folder else {}

    style = (STATIC / "style.css").read_text(encoding="utf-8")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.partial")
    draft.write_text(render("report", name=snapshot.name, sections=sections, style=style), encoding="utf-8")
    draft.replace(path)
    for file, svg in plots.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(svg, encoding="utf-8")


def _fit_to_pass_on(blocks: list[PageBlock]) -> list[PageBlock]:
    return [block for block in blocks if not (isinstance(block, Table) and block.names_people)]


def _plot_files(folder: Path, sections: Iterable[list[PageBlock]]) -> dict[Path, str]:
    """Each plot by the file that it goes to, which must not be someone else's."""
    plots = {
        folder / f"{block.name}.svg": block.svg for blocks in sections for block in blocks if isinstance(block, Plot)
    }
    for file in plots:
        if file.exists() and figures.SIGNATURE.encode() not in file.read_bytes():
            raise CorpusError(f"{file} exists and is not a report's plot. Name another folder with --svg.")
    return plots
