"""The routes."""

from collections.abc import Awaitable, Callable, Sequence
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from corpus import Corpus, CorpusError
from corpus.errors import FatalError
from corpus.pages.blocks import Note, Page
from corpus.pages.snapshot import SECTIONS
from corpus.pages.templating import STATIC
from corpus.web import desk, new_task, reading, shares, snapshots, tasks, vocabulary
from corpus.web.guard import Guard
from corpus.web.jobs import Jobs, UnfinishedError
from corpus.web.rendering import refusal, rendered
from corpus.web.visit import Visit

View = Callable[[Visit], Page | str]  # a string is an address to go on to

_VIEWS: dict[str, View] = {
    "/": reading.home,
    "/search": reading.search,
    "/shares": shares.shares,
    "/tweet": reading.tweet,
    "/try": reading.try_text,
    **dict.fromkeys(SECTIONS, snapshots.section),
    "/vocabulary": vocabulary.entries,
    "/experiment": snapshots.experiment,
    "/term": vocabulary.term,
    "/tasks": new_task.task_list,
    "/task": tasks.task_page,
    "/task/made": new_task.made,
}
_ACTIONS: dict[str, View] = {"/tasks": new_task.create, "/task": tasks.change, "/try": reading.try_text}


def _answer(view: View, visit: Visit) -> Response:
    try:
        page = view(visit)
        visit.finish()
        return RedirectResponse(page, 303) if isinstance(page, str) else rendered(page, visit)
    except UnfinishedError as job:
        waiting = Note(
            f"{job.seconds:.0f} s so far. This page will show the result, and keep it for next time.", "busy"
        )
        response = rendered(Page(f"{job.what}…", "", [waiting], status=202), visit)
        response.headers["Refresh"] = "1"
        return response
    except CorpusError as error:
        visit.finish()
        note = Note(str(error)[:1].upper() + str(error)[1:], "leak", ("To the corpus", "/"))
        return rendered(
            Page("That did not work", "", [note], status=503 if isinstance(error, FatalError) else 400), visit
        )


def make_app(corpus: Corpus, secret: str, origins: Sequence[str]) -> Starlette:
    """The first of `origins` is the one that people's links get."""
    jobs = Jobs()

    def endpoint(view: View) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            is_posted = request.method == "POST"
            form = parse_qsl((await request.body()).decode(errors="replace")) if is_posted else []
            query = dict([*request.query_params.items(), *form])
            visit = Visit(corpus, jobs, origins[0], request.url.path, query, is_posted)
            return await run_in_threadpool(_answer, view, visit)

        return answer

    routes = [
        *(Route(path, endpoint(view)) for path, view in _VIEWS.items()),
        *(Route(path, endpoint(view), methods=["POST"]) for path, view in _ACTIONS.items()),
        *desk.routes(corpus),
        Mount("/static", StaticFiles(directory=str(STATIC))),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(Guard, secret, origins)],
        exception_handlers={404: lambda request, error: refusal(404, "There is no such page.")},
    )
