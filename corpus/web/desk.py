"""The page at which an annotator or a judge works, and the two calls that it makes."""

from collections.abc import Callable
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from corpus import Corpus, CorpusError
from corpus.errors import FatalError
from corpus.runtime.digests import fingerprint
from corpus.web.rendering import html, refusal

_AHEAD = 10  # tweets that the page holds, so that it never waits for a save
_ENDED = (
    "Ссылка больше не действует. Попросите новую у организатора.",
    "This link works no more. Ask whoever runs the task for a new one.",
)

Person = tuple[str, str, str]  # task, name and role


class _Answer(msgspec.Struct):
    tweet: int
    label: str | None
    note: str | None = None
    seconds: float | None = None


def _work(corpus: Corpus, person: Person, body: bytes | None) -> Any:
    task, name, role = person
    if body is None:
        items, done, total = corpus.tasks.items(task, None if role == "judge" else name, around=_AHEAD)
        return {"items": list(map(vars, items)), "done": done, "total": total}
    answer = msgspec.json.decode(body, type=_Answer)
    if not 0 < answer.tweet < 2**31:
        raise CorpusError("there is no such tweet.")
    if role == "judge":
        corpus.tasks.settle(task, answer.tweet, answer.label, judge=name)
    else:
        corpus.tasks.annotate(task, name, answer.tweet, answer.label, note=answer.note, seconds=answer.seconds)
    return {}


def routes(corpus: Corpus) -> list[Route]:
    def by_link(request: Request) -> Person | None:
        return corpus.tasks.holder(request.path_params["secret"])

    def as_owner(request: Request) -> Person | None:
        return request.query_params.get("name", "").replace("\0", ""), "owner", "judge"

    def answer(who: Callable[[Request], Person | None], request: Request, body: bytes | None) -> Response:
        try:
            if (person := who(request)) is None:
                return refusal(403, *_ENDED)
            if body is not None or "items" in request.query_params:
                return JSONResponse(_work(corpus, person, body))
            task, name, role = person
            # The outbox outlives a link, and must not be sent to another task of the same name.
            outbox = fingerprint([*person, corpus.tasks.made_at(task)])
            guidelines = corpus.tasks.guidelines(task)
            return html(
                "desk", task=task, name=name, role=role, guidelines=guidelines, outbox=outbox, is_owner=who is as_owner
            )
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
