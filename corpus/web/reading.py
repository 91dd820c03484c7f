"""The pages that are about the whole corpus, or one text."""

import pandas as pd

from corpus import CorpusError
from corpus.pages.blocks import Facts, Field, Form, Note, Page, PageBlock, Table, address, to_tweet
from corpus.web.visit import Visit

_LONGEST_TRIED = 20_000


def collections_of(visit: Visit) -> pd.DataFrame:
    return visit.slow("Counting tweets", visit.corpus.collections)


def home(visit: Visit) -> Page:
    corpus = visit.corpus
    snapshots = corpus.snapshots.list()
    blocks: list[PageBlock] = [
        Table(
            "snapshots",
            "Snapshots",
            snapshots.assign(content_hash=[whole[:12] for whole in snapshots["content_hash"]]),
            "Frozen corpora. Open one for its funnel, audit, plots and vocabulary.",
            "None yet. Build one from your files: corpus build FILE --name NAME. Or try: corpus demo",
            {"name": lambda row: address("/snapshot", name=row["name"])},
        ),
        Table(
            "collections",
            "Collections",
            collections_of(visit),
            empty="No tweets yet. Add some: corpus ingest FILE, or corpus collect bluesky",
            links={"collection": lambda row: address("/search", collection=row["collection"])},
        ),
        Table(
            "models",
            "Models",
            corpus.models.list(),
            empty="None yet. Train one: corpus model train NAME SNAPSHOT",
            links={
                "name": lambda row: address("/try", model=row["name"]),
                "experiment": lambda row: address("/experiment", id=row["experiment"]),
            },
        ),
    ]
    return Page("Corpus", "/", blocks)


def search(visit: Visit) -> Page:
    corpus = visit.corpus
    collections = collections_of(visit)["collection"]
    fields = [
        Field("q", "Words", hint='кот "не люблю" хорош*'),
        Field("label", "Label", choices=["", *corpus.labellers.known()], hint="any"),
        Field("collection", "Collection", choices=["", *collections], hint="any"),
        Field("since", "From", "date"),
        Field("until", "Before", "date"),
    ]
    page = Page("Search", "/search", [Form("/search", "Search", fields)])
    narrowing = [visit[name] or None for name in ("label", "since", "until", "collection")]
    if not visit["q"] and not any(narrowing):
        page.blocks.append(Note('A word finds all of its forms, "two words" a phrase, and хорош* a beginning.'))
        return page
    try:
        hits = visit.slow("Searching", corpus.hits, visit["q"], *narrowing)
    except CorpusError as error:
        page.blocks.append(Note(str(error), "leak"))
        return page
    empty = "No tweet matches. Try fewer words, or a beginning such as хорош*"
    title = f"Tweets: {hits.total:,}"
    table = Table("hits", title, hits, empty=empty, links={"tweet": to_tweet}, hidden=["post_id"], marks=hits.marks)
    page.blocks.append(table)
    return page


def tweet(visit: Visit) -> Page:
    number = visit.number("id", 0)
    details = visit.corpus.tweet(number)
    blocks: list[PageBlock] = [
        Note(details.text, "quote", ("Explain and predict", address("/try", tweet=number))),
        Facts("", details.facts | ({"clean text": details.clean_text} if details.clean_text else {})),
        Table("labels", "Labels", details.labels, empty="No labeller has labelled it."),
        Table(
            "thread",
            "Thread",
            details.thread,
            empty="No stored tweet answers it or is answered.",
            links={"tweet": to_tweet},
        ),
        Table(
            "tokens",
            "Tokens",
            details.tokens,
            empty="It is not tagged. A snapshot tags its members; so does corpus tag",
        ),
        Note(f"To erase this tweet for good: corpus forget --number {number}"),
    ]
    return Page(f"Tweet {number}", "/search", blocks)


def try_text(visit: Visit) -> Page:
    corpus = visit.corpus
    text = corpus.tweet(visit.number("tweet", 0)).text if visit["tweet"] else visit["text"].replace("\r\n", "\n")
    models = corpus.models.list().sort_values(["created_at", "experiment"], ascending=False)["name"].tolist()
    fields = [Field("text", "Text", "textarea", hint="Наконец-то выходные :)", usual=text)]
    if models:
        fields.append(Field("model", "Model", choices=models))
    page = Page("Try a text", "/try", [Form("/try", "Explain", fields, posts=True)])
    if not text:
        page.blocks.append(
            Note("Type any text to see its cues, its label, the filters' verdicts and a model's opinion.")
        )
        return page
    if len(text) > _LONGEST_TRIED and not visit["tweet"]:
        page.blocks.append(
            Note(f"The text has {len(text):,} characters, and this page reads {_LONGEST_TRIED:,}.", "leak")
        )
        return page
    details = corpus.explain(text)
    opinion = "No model yet. Train one: corpus model train NAME SNAPSHOT"
    if models:
        predict = visit.frozen("Loading the model", corpus.models.predictor, visit["model"] or models[0])
        [(label, margin)] = predict([text])
        opinion = f"{label}, by a margin of {margin:.2f}" if label else "none, as the text has nothing that it reads"
    facts = {"by its cues": details.label or "no label", "by the model": opinion, "clean text": details.clean_text}
    page.blocks += [
        Facts("", facts),
        Table(
            "cues",
            "Cues",
            details.cues.rename(columns={"text": "written"}),
            empty="It has no emoticon, bracket or emoji.",
            is_plain=True,
        ),
        Table("verdicts", "Filters", details.verdicts, is_plain=True),
        Table("tokens", "Tokens", details.tokens, is_plain=True),
    ]
    return page
