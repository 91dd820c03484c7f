"""The page of shares, on which a point leads to its terms and its posts."""

from collections.abc import Iterator

from pandas import DataFrame

from corpus import CorpusError
from corpus.options import ShareOptions
from corpus.pages.blocks import Field, Form, Note, Page, PageBlock, Plot, Table, to_tweet
from corpus.pages.share_chart import linked_chart
from corpus.search.hits import Hits
from corpus.shares.groups import KINDS
from corpus.shares.table import Shares
from corpus.web.reading import collections_of
from corpus.web.visit import Visit

_MEANING = (
    "Counted is the labeller's share among the posts that it gave a class. Share is that corrected by people's labels, "
    "of which checked gives the number, and low and high are its 95% interval."
)


def _form(visit: Visit) -> Form:
    corpus = visit.corpus
    labellers = visit.slow("Counting labels", corpus.labellers.list)
    kinds = [kind for kind in KINDS if kind != "topic"]
    fields = [
        Field("labels", "Labels of", choices=list(dict.fromkeys([*labellers["labeller"], "distant"]))),
        Field(
            "people", "Corrected by", choices=["", *labellers.query("origin == 'people'")["labeller"]], hint="nobody"
        ),
        Field("by", "By", choices=["", *kinds], hint="nothing", usual="" if visit["labels"] else "month"),
        Field("and", "And by", hint="platform, or extra.FIELD"),
        Field("collection", "Collection", choices=["", *collections_of(visit)["collection"]], hint="any"),
        Field("snapshot", "Snapshot", choices=["", *corpus.snapshots.list()["name"]], hint="all tweets"),
        Field("topics", "Topics, one a line", "textarea", hint="ВТБ=втб OR vtb"),
        Field("copies", "Count every copy", "switch"),
    ]
    return Form("/shares", "Show", fields)


def _options(visit: Visit) -> ShareOptions:
    topics = (line.partition("=") for line in visit["topics"].splitlines() if line.strip())
    given = {name: [visit[name]] if visit[name] else [] for name in ("labels", "people", "by", "and", "collection")}
    return ShareOptions(
        labels=given["labels"],
        people=given["people"],
        by=given["by"] + given["and"],
        topics={name.strip(): query for name, _, query in topics},
        snapshot=visit["snapshot"] or None,
        collections=given["collection"],
        copies=bool(visit["copies"]),
    )


def shares(visit: Visit) -> Page:
    page = Page("Shares", "/shares", [_form(visit)])
    if not visit["labels"]:
        page.blocks.append(
            Note("Choose whose labels to count. With a random sample of people's, shares get intervals.")
        )
        return page
    try:
        found = visit.slow("Counting", visit.corpus.share_groups, _options(visit))
        page.blocks += _behind(visit, found) if visit["group"] else _overview(visit, found)
    except CorpusError as error:
        page.blocks.append(Note(str(error), "leak"))
    return page


def _overview(visit: Visit, found: Shares) -> Iterator[PageBlock]:
    table = found.table()
    if found.advice:
        yield Note(found.advice, "warning", ("Make a task", "/tasks"))
    chart = linked_chart(table, found.kinds, lambda group, label: visit.changed(group=group, label=label))
    yield Plot("shares", "A point leads to its terms and its posts.", chart, has_links=True)
    yield Table("shares", "", table, _MEANING, hidden=() if found.sample else ("checked", "share", "low", "high"))


def _behind(visit: Visit, found: Shares) -> Iterator[PageBlock]:
    group = visit["group"]
    label = visit["label"]

    def read(*_: object) -> tuple[DataFrame, Hits]:
        return visit.corpus.behind_a_share(found, group, label)

    terms, posts = visit.slow("Comparing", read, found.options, group, label)
    yield Note(f"The {label} posts of {group}.", action=("Back to the chart", visit.changed(group=None, label=None)))
    note = "The share of these posts that hold each term, against that in the other groups' posts of the class."
    yield Table("terms", "What sets them apart", terms, note, "No term stands out beyond chance.")
    yield Table("posts", f"Posts: {posts.total:,}", posts, links={"tweet": to_tweet}, hidden=["post_id"])
