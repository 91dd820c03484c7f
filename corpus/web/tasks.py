"""The page of whoever runs a task. Every action ends in a redirect, so a reload repeats none."""

from collections.abc import Callable, Iterator

from corpus import CorpusError
from corpus.annotation.progress import TaskDetails
from corpus.errors import check_choice
from corpus.labels.task_facts import way_of_drawing
from corpus.pages.blocks import Facts, Field, Form, Note, Page, PageBlock, Table, address, posting_form, to_tweet
from corpus.web.new_task import in_the_pages_words
from corpus.web.visit import Visit

_WAYS = {
    "random": "at random",
    "review": "the least believable labels first; they are not used for scores",
    "unsure": "where the model is least sure; they are not used for scores",
}


def _form(action: str, button: str, *fields: Field, title: str = "") -> Form:
    hidden = Field("name", "", "hidden"), Field("action", "", "hidden", usual=action)
    return posting_form("/task", button, [*hidden, *fields], title)


def task_page(visit: Visit) -> Page | str:
    news = visit.outcome(visit["done"])
    if isinstance(news, str):
        return news
    name = visit["name"]
    tasks = visit.corpus.tasks
    details = tasks.show(name)
    disputes = tasks.disputes(name)
    waiting = "It appears when two annotators have answered the same tweets."
    blocks: list[PageBlock] = [
        *(news if isinstance(news, list) else []),
        *_next_steps(details, has_disputes=len(disputes) > 0),
        Table("progress", "Progress", details.progress, "No class counts the tweets that came out mixed or skipped."),
        Facts("", _facts(details)),
        Table("people", "People", details.people, "Agreement is with all the others. Skips count as no opinion."),
        *_forms_for_people(details),
        Table("pairs", "Cohen's kappa", details.pairs, empty=waiting),
        Table("confusion", "Confusion", details.confusion, "Pairs of labels on one tweet.", waiting),
        Table("disputes", "Disputes", disputes, empty="None so far.", links={"tweet": to_tweet}),
        Table("history", "Earlier answers", tasks.history(name), empty="None has changed.", links={"tweet": to_tweet}),
        _form("drop", "Delete the task", Field("discard", "Even with people's labels", "switch"), title="Deleting"),
    ]
    return Page(name, "/tasks", blocks)


def _facts(details: TaskDetails) -> dict[str, str]:
    settings = details.settings
    names = "snapshot", "collections", "where", "stratify", "unsure", "again", "hide_cues", "overlap", "seed"
    given = {name: settings[name] for name in names if settings.get(name) or (name == "seed" and name in settings)}
    return {
        "Krippendorff's alpha": f"none: {details.why_no_alpha}" if details.alpha is None else f"{details.alpha:.3f}",
        "drawn": _WAYS[way_of_drawing(settings)],
        "settings": ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in given.items()),
    }


def _next_steps(details: TaskDetails, has_disputes: bool) -> Iterator[PageBlock]:
    state = details.progress.iloc[0]
    people = details.people
    if state["tweets"] < details.settings.get("size", 0) and not details.settings.get("alone"):
        new = "" if details.settings.get("again") else ", in no other task"
        reason = f"No more of the selected ones were whole, in Russian{new} and unlike the rest"
        yield Note(
            f"It has {state['tweets']:,} of the {details.settings['size']:,} tweets asked for. {reason}.", "warning"
        )
    has_work = (people["done"] < people["of"].fillna(0)) & (people["role"] == "annotator")
    if unlinked := people.loc[has_work & ~people["has_link"], "name"].tolist():
        yield Note(f"These have tweets to label and no link: {', '.join(unlinked)}. Make one below.", "warning")
    judging = address("/judge", name=details.name)
    if state["disputed"]:
        yield Note(
            f"Unsettled disputes stay out of snapshots: {state['disputed']:,}.", "warning", ("Settle them", judging)
        )
    elif has_disputes:
        yield Note("Every dispute so far is settled.", "plain", ("Change a ruling", judging))
    if not state["waiting"]:
        yield from _freezing(details)


def _freezing(details: TaskDetails) -> Iterator[PageBlock]:
    counts = ", ".join(f"{tweets:,} {label}" for label, tweets in details.classes.to_numpy())
    if details.settings.get("review"):
        old = details.settings["snapshot"]
        yield Note(
            f"All is answered. The corrected version is {old} made again, with these reviewed: {counts}. "
            "It leaves out what came out mixed, skipped or disputed, and may hold out what other tasks have labelled.",
            "ok",
        )
        yield _form("freeze", "Make the corrected snapshot", Field("snapshot", "Its name", usual=f"{old}-corrected"))
    else:
        yield Note(f"All is answered. A snapshot will have {counts}.", "ok")
        rounds = Field("rounds", "With the other tasks of these classes", "switch")
        yield _form("freeze", "Make the snapshot", Field("snapshot", "Its name", usual=details.name), rounds)


def _forms_for_people(details: TaskDetails) -> Iterator[Form]:
    people = details.people["name"].tolist()
    annotators = details.people.loc[details.people["role"] == "annotator", "name"].tolist()
    what = Field("do", "Link", choices=["make a new one", "revoke"])
    yield _form("link", "Apply", Field("person", "Person", choices=people), what, title="Links")
    yield _form("judge", "Add", Field("judge", "A judge, who sees only the disputes", hint="name"))
    leaver = Field("old", "Unanswered tweets of", choices=annotators)
    yield _form("hand over", "Hand over", leaver, Field("new", "go to", hint="name"))


def _link(visit: Visit) -> list[Note]:
    tasks = visit.corpus.tasks
    person = visit["judge"] or visit["person"]
    if visit["do"] == "revoke":
        tasks.revoke(visit["name"], person)
        return [Note(f"The link of {person} works no more.", "ok")]
    link = visit.origin + tasks.link(visit["name"], person, judge=visit["action"] == "judge")
    return [
        Note(f"Send this to {person}. It is not stored, and any earlier link works no more.", "ok"),
        Note(link, "secret"),
    ]


def _hand_over(visit: Visit) -> list[Note]:
    tasks = visit.corpus.tasks
    people = visit["name"], visit["old"], visit["new"]
    words = tasks.after_hand_over(*people, tasks.hand_over(*people))
    return [Note(words, "warning" if tasks.share(visit["name"], visit["old"]).left else "ok")]


def _freeze(visit: Visit) -> str:
    made = visit.corpus.tasks.freeze(visit["name"], visit["snapshot"], with_other_rounds=bool(visit["rounds"]))
    return address("/snapshot", name=made.name)


def _drop(visit: Visit) -> list[Note] | str:
    tasks = visit.corpus.tasks
    given = tasks.show(visit["name"]).people["done"].sum()
    if given and not visit["discard"]:
        return [
            Note(f"It holds {given:,} labels that people made. To lose them, tick the box beside the button.", "leak")
        ]
    tasks.drop(visit["name"], discard_labels=bool(visit["discard"]))
    return "/tasks"


# Each returns what to tell, or an address to go on to.
_ACTIONS: dict[str, Callable[[Visit], list[Note] | str]] = {
    "link": _link,
    "judge": _link,
    "hand over": _hand_over,
    "freeze": _freeze,
    "drop": _drop,
}


def change(visit: Visit) -> str:
    check_choice("action", visit["action"], _ACTIONS)

    def act() -> list[Note] | str:
        try:
            return _ACTIONS[visit["action"]](visit)
        except CorpusError as error:
            return [Note(in_the_pages_words(error), "leak")]

    return address("/task", name=visit["name"], done=visit.act("Working", act))
