"""The pages of whoever runs annotation tasks."""

import secrets
from contextlib import suppress
from typing import Any

from corpus import CorpusError
from corpus.options import TaskOptions
from corpus.pages.blocks import Facts, Field, Form, Note, Page, PageBlock, Table, address, to_tweet
from corpus.web.jobs import UnfinishedError
from corpus.web.reading import collections_of
from corpus.web.visit import Visit

_DRAWING = "Drawing the sample"


def task_list(visit: Visit) -> Page:
    corpus = visit.corpus
    fields = [
        Field("name", "Name"),
        Field("annotators", "Annotators", hint="names, with commas"),
        Field("size", "Tweets", "number", usual="500"),
        Field("overlap", "Annotators a tweet", "number", hint="2"),
        Field("snapshot", "Snapshot", choices=["", *corpus.snapshots.list()["name"]], hint="all tweets"),
        Field("collection", "Collection", choices=["", *collections_of(visit)["collection"]], hint="any"),
        Field(
            "stratify", "Equally many of each", choices=["", *TaskOptions.declarations()["stratify"].choices], hint="no"
        ),
        Field("seed", "Seed", "number", usual="0"),
        Field("review", "Review: the snapshot's least believable labels first", "checkbox"),
        Field("hide_cues", "Hide emoticons", "checkbox"),
        Field(
            "guidelines", "Guidelines", "textarea", hint="Leave it empty for the default ones, in Russian and English."
        ),
    ]
    links = {"task": lambda row: address("/task", name=row["task"])}
    table = Table("tasks", "", corpus.tasks.list(), empty="None yet. Make the first one below.", links=links)
    return Page("Annotation tasks", "/tasks", [table, Form("/tasks", "Make the task", fields, True, "A new task")])


def create(visit: Visit) -> Page | str:
    """The form comes back as it was filled in if anything is wrong with it."""
    try:
        options: dict[str, Any] = {name: visit[name] or None for name in ("snapshot", "stratify", "guidelines")}
        options |= {name: visit.number(name, 0) if visit[name] else None for name in ("size", "overlap", "seed")}
        options |= {name: bool(visit[name]) for name in ("review", "hide_cues")}
        names = [name.strip() for name in visit["annotators"].split(",") if name.strip()]
        job = secrets.token_hex(8)
        with suppress(UnfinishedError):
            visit.once(
                _DRAWING,
                job,
                lambda: visit.corpus.tasks.create(
                    visit["name"], names, collections=visit["collection"] or None, **options
                ),
            )
    except CorpusError as error:
        page = task_list(visit)
        page.blocks.insert(1, Note(str(error), "leak"))
        page.status = 400
        return page
    return address("/task/made", name=visit["name"], job=job)


def made(visit: Visit) -> str:
    visit.once(_DRAWING, visit["job"], lambda: None)
    return address("/task", name=visit["name"])


def task_page(visit: Visit, *news: Note) -> Page:
    name = visit["name"]
    tasks = visit.corpus.tasks
    details = tasks.show(name)
    hidden = Field("name", "", "hidden")
    state = details.progress.iloc[0]
    people = details.people["name"].tolist()
    if state["disputed"]:
        step = Note(
            f"Unsettled disputes stay out of snapshots: {state['disputed']:,}.",
            "warning",
            ("Settle them", address("/judge", name=name)),
        )
    elif state["waiting"]:
        step = Note(
            "Give each annotator a link of their own, below." if not details.people["has_link"].any() else "Under way."
        )
    else:
        step = Note(f"All done. Freeze the outcome: corpus snapshot create NAME --labels {name}", "ok")
    alpha = "not yet: it takes two answers on some tweets" if details.alpha is None else f"{details.alpha:.3f}"
    sample = ", ".join(
        f"{key.replace('_', ' ')} {value}" for key, value in details.settings.items() if value or key == "seed"
    )
    waiting = "It appears when two annotators have answered the same tweets."
    blocks: list[PageBlock] = [
        *news,
        step,
        Table("progress", "Progress", details.progress),
        Facts("", {"Krippendorff's alpha": alpha, "sample": sample}),
        Table("people", "People", details.people, "Agreement is with all the others. Skips count as no opinion."),
        Form(
            "/task",
            "Apply",
            [
                hidden,
                Field("person", "Person", choices=people),
                Field("do", "Link", choices=["make a new one", "revoke"]),
            ],
            True,
            "Links",
        ),
        Form("/task", "Add", [hidden, Field("judge", "A judge, who sees only the disputes", hint="name")], True),
        Form(
            "/task",
            "Hand over",
            [hidden, Field("old", "Unanswered tweets of", choices=people), Field("new", "go to", hint="name")],
            True,
        ),
        Table("pairs", "Cohen's kappa", details.pairs, empty=waiting),
        Table("confusion", "Confusion", details.confusion, "Pairs of labels on one tweet.", waiting),
        Table("disputes", "Disputes", tasks.disputes(name), empty="None so far.", links={"tweet": to_tweet}),
    ]
    return Page(name, "/tasks", blocks)


def change(visit: Visit) -> Page:
    name = visit["name"]
    tasks = visit.corpus.tasks
    person = visit["judge"] or visit["person"]
    if visit["old"]:
        news = [Note(f"Gave {tasks.hand_over(name, visit['old'], visit['new']):,} tweets to {visit['new']}.", "ok")]
    elif visit["do"] == "revoke":
        tasks.revoke(name, person)
        news = [Note(f"The link of {person} works no more.", "ok")]
    else:
        link = visit.origin + tasks.link(name, person, judge=bool(visit["judge"]))
        news = [
            Note(f"Send this to {person}. It is shown only now, and their earlier link works no more.", "ok"),
            Note(link, "secret"),
        ]
    visit.query = {"name": name}
    return task_page(visit, *news)
