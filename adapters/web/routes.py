"""Where each page is."""

from collections.abc import Callable
from importlib import resources

from aiohttp import web
from aiohttp.typedefs import Handler

from adapters.web import asking, changes, days, items, logs, overview, review, search, topics
from adapters.web.sessions import Page, Sessions
from adapters.web.visit import Visit
from bot.turn.bot import Bot

# Adds routes, which go ahead of the usual ones.
Extension = Callable[[web.Application, Sessions, Bot], None]
_ITEM = "/items/{id:[0-9]{1,18}}"
_PAGES: dict[tuple[str, str], Page] = {
    ("GET", "/"): overview.home,
    ("GET", "/ask"): asking.ask,
    ("GET", "/search"): search.search,
    ("GET", "/topics"): topics.listing,
    ("GET", "/brief"): topics.brief,
    ("GET", "/brief.md"): topics.download,
    ("GET", "/tasks"): overview.tasks,
    ("GET", "/{log:decisions|failures}"): logs.timeline,
    ("GET", "/{log:decisions|failures}.md"): logs.download,
    ("GET", "/journal"): days.show_journal,
    ("GET", "/messages"): days.show_messages,
    ("GET", "/review"): review.show,
    ("GET", _ITEM): items.show,
    ("GET", _ITEM + "/conversation"): items.show_source,
    ("POST", _ITEM + "/dismiss"): review.dismiss,
    ("POST", _ITEM + "/{action}"): changes.change,
}


async def _missing(visit: Visit) -> web.Response:
    return visit.page("problem.html", 404, problem="There is no such page. Check its address.")


def mount(app: web.Application, bot: Bot, extension: Extension | None) -> None:
    sessions = Sessions(bot)
    if extension is not None:
        extension(app, sessions, bot)
    for (method, path), page in _PAGES.items():
        app.router.add_route(method, path, sessions.guard(page))
    app.router.add_post("/sign-out", sessions.sign_out)
    app.router.add_get("/sign-in", sessions.sign_in)
    app.router.add_get("/sign-in/{token}", sessions.open_link)
    app.router.add_static("/static", str(resources.files("adapters.web") / "static"))

    @web.middleware
    async def missing_as_a_page(request: web.Request, handler: Handler) -> web.StreamResponse:
        is_a_page = request.path.startswith("/items/") or "text/html" in request.headers.get("Accept", "")
        if request.match_info.http_exception and request.method == "GET" and is_a_page:
            return await sessions.guard(_missing)(request)
        return await handler(request)

    app.middlewares.append(missing_as_a_page)
