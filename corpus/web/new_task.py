"""The list of tasks, and the form that makes one."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from corpus import CorpusError
from corpus.options import TaskOptions
from corpus.pages.blocks import Field, Note, Page, Table, address, posting_form
from corpus.web.reading import collections_of
from corpus.web.visit import Visit

_LABELS = {
    "name": "Name",
    "annotators": "Annotators",
    "size": "Tweets",
    "overlap": "Annotators a tweet",
    "classes": "Classes",
    "snapshot": "Snapshot",
    "collection": "Collection",
    "stratify": "Equally many of each",
    "unsure": "Hardest for the model",
    "seed": "Seed",
    "review": "Review the snapshot's least believable labels",
    "again": "Allow tweets of other tasks",
    "hide_cues": "Hide emoticons",
    "guidelines": "Guidelines",
}


class _Refusal(NamedTuple):
    reason: str
    filled_in: Mapping[str, str]


def in_the_pages_words(error: CorpusError) -> str:
    """Names the form's fields where a message names flags."""
    words = re.sub(r"--(\w+)", lambda flag: f"“{_LABELS[flag[1]]}”" if flag[1] in _LABELS else flag[0], str(error))
    return words[:1].upper() + words[1:]


def _field(name: str, kind: str = "text", **details: Any) -> Field:
    return Field(name, _LABELS[name], kind, **details)


def task_list(visit: Visit) -> Page:
    corpus = visit.corpus
    refusal = visit.outcome(visit["refused"])
    fields = [
        _field("name"),
        _field("annotators", hint="names, with commas"),
        _field("size", "number", usual="500"),
        _field("overlap", "number", hint="2"),
        _field("classes", hint="your own, with commas"),
        _field("snapshot", choices=["", *corpus.snapshots.list()["name"]], hint="all tweets"),
        _field("collection", choices=["", *collections_of(visit)["collection"]], hint="any"),
        _field("stratify", choices=["", *TaskOptions.declarations()["stratify"].choices], hint="no"),
        _field("unsure", choices=["", *corpus.models.list()["name"]], hint="no: at random"),
        _field("seed", "number", usual="0"),
        *(_field(name, "checkbox") for name in ("review", "again", "hide_cues")),
        _field("guidelines", "textarea", hint="Leave it empty for the default ones, in Russian and English."),
    ]
    links = {"task": lambda row: address("/task", name=row["task"])}
    table = Table("tasks", "", corpus.tasks.list(), empty="None yet. Make the first one below.", links=links)
    page = Page("Annotation tasks", "/tasks", [table, posting_form("/tasks", "Make the task", fields, "A new task")])
    if isinstance(refusal, _Refusal):
        for field in fields:
            field.usual = refusal.filled_in.get(field.name, "")
        page.blocks.insert(1, Note(refusal.reason, "leak"))
        page.status = 400
    return page


def create(visit: Visit) -> str:
    return address("/task/made", name=visit["name"], job=visit.act("Drawing the sample", lambda: _create(visit)))


def _create(visit: Visit) -> _Refusal | None:
    try:
        options: dict[str, Any] = {
            name: visit[name] or None for name in ("snapshot", "stratify", "unsure", "classes", "guidelines")
        }
        options |= {name: visit.number(name, 0) for name in ("size", "overlap", "seed") if visit[name]}
        options |= {name: bool(visit[name]) for name in ("review", "again", "hide_cues")}
        names = [name.strip() for name in visit["annotators"].split(",") if name.strip()]
        visit.corpus.tasks.create(visit["name"], names, collections=visit["collection"] or None, **options)
    except CorpusError as error:
        return _Refusal(in_the_pages_words(error), visit.query)
    return None


def made(visit: Visit) -> str:
    """Waits for the draw. If it fails, the form comes back as it was filled in."""
    if visit.outcome(visit["job"]):
        return address("/tasks", refused=visit["job"])
    return address("/task", name=visit["name"])
