"""The page at which an annotator or a judge works, and the calls that it makes."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from corpus import Corpus, CorpusError
from corpus.annotation.items import Share
from corpus.classes import answers_for, is_sentiment
from corpus.errors import FatalError, StaleError
from corpus.runtime.digests import fingerprint
from corpus.web.rendering import html, refusal

_AHEAD = 10  # tweets that the page holds, so that it never waits for a save
_LISTED = 50
_ENDED = (
    "Ссылка больше не действует. Попросите новую у организатора.",
    "This link works no more. Ask whoever runs the task for a new one.",
)

Person = tuple[str, str, str]  # task, name and role


_Version = Annotated[str, msgspec.Meta(pattern="^[0-9a-z]{0,40}$")]


class _Answer(msgspec.Struct):
    """Without `seen`, it may only be the tweet's first answer."""

    tweet: Annotated[int, msgspec.Meta(gt=0, lt=2**31)]
    label: str | None
    note: str | None = None
    seconds: float | None = None
    seen: list[_Version] = msgspec.field(default_factory=lambda: [""])
    version: _Version = ""


def _share(corpus: Corpus, person: Person, tweets: list[int] | None = None) -> Share:
    task, name, role = person
    return corpus.tasks.share(task, None if role == "judge" else name, tweets)


def _next_items(corpus: Corpus, person: Person) -> dict[str, Any]:
    """The last that are done, and the first that are not."""
    share = _share(corpus, person)
    items = share.shown([*share.done[-_AHEAD:], *share.left[:_AHEAD]])
    return {"items": list(map(vars, items)), "done": len(share.done), "total": len(share.items)}


def _answers(corpus: Corpus, person: Person, query: Mapping[str, str]) -> dict[str, Any]:
    """Some of those that are done, the latest first."""
    share = _share(corpus, person)
    chosen = [item for item in reversed(share.done) if query.get("label", "") in ("", item.label)]
    skipped = msgspec.convert(query.get("skip", "0"), Annotated[int, msgspec.Meta(ge=0)], strict=False)
    return {"items": list(map(vars, share.shown(chosen[skipped:][:_LISTED]))), "total": len(chosen)}


def _save(corpus: Corpus, person: Person, body: bytes) -> Response:
    """Answers 409 with the item as it stands, if another answer has come since the page looked."""
    task, name, role = person
    answer = msgspec.json.decode(body, type=_Answer)
    tasks = corpus.tasks
    try:
        if role == "judge":
            tasks.settle(task, answer.tweet, answer.label, judge=name, seen=answer.seen, version=answer.version)
        else:
            tasks.annotate(task, name, **msgspec.structs.asdict(answer))
    except StaleError:
        share = _share(corpus, person, [answer.tweet])
        return JSONResponse({"items": list(map(vars, share.shown(share.items)))}, 409)
    return JSONResponse({})


def _page(corpus: Corpus, person: Person, link: str) -> Response:
    """The owner has no link."""
    task, name, role = person
    classes = corpus.labellers.classes(task)
    return html(
        "desk",
        task=task,
        name=name,
        role=role,
        is_owner=not link,
        guidelines=corpus.tasks.guidelines(task),
        answers=answers_for(classes),
        has_own_classes=not is_sentiment(classes),
        # What waits in the browser must not be sent to another task of the same name.
        outbox=fingerprint([*person, corpus.tasks.made_at(task)]),
        link=fingerprint(link)[:8],
    )


def routes(corpus: Corpus) -> list[Route]:
    def by_link(request: Request) -> Person | None:
        return corpus.tasks.holder(request.path_params["secret"])

    def as_owner(request: Request) -> Person | None:
        task = request.query_params.get("name", "").replace("\0", "")
        return (task, "owner", "judge") if task in corpus.tasks.names() else None

    def answer(who: Callable[[Request], Person | None], request: Request, body: bytes | None) -> Response:
        try:
            if (person := who(request)) is None:
                return refusal(403, *_ENDED)
            if body is not None:
                return _save(corpus, person, body)
            if "items" in request.query_params:
                return JSONResponse(_next_items(corpus, person))
            if "answers" in request.query_params:
                return JSONResponse(_answers(corpus, person, request.query_params))
            return _page(corpus, person, request.path_params.get("secret", ""))
        except FatalError:  # its message names the database
            return JSONResponse({"error": "the database does not answer"}, 503)
        except (CorpusError, msgspec.DecodeError, UnicodeError, RecursionError) as error:
            return JSONResponse({"error": str(error)}, 400)

    def route(path: str, who: Callable[[Request], Person | None]) -> Route:
        async def endpoint(request: Request) -> Response:
            return await run_in_threadpool(
                answer, who, request, await request.body() if request.method == "POST" else None
            )

        return Route(path, endpoint, methods=["GET", "POST"])

    return [route("/a/{secret}", by_link), route("/judge", as_owner)]
