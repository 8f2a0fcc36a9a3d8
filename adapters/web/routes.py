"""Where each page is."""

from importlib import resources

from aiohttp import web

from adapters.web import items, logs, overview, review, search, topics
from adapters.web.sessions import Page, Sessions
from bot.turn.bot import Bot

_ITEM = "/items/{id:[0-9]{1,18}}"
_PAGES: dict[tuple[str, str], Page] = {
    ("GET", "/"): overview.home,
    ("GET", "/journal"): overview.show_journal,
    ("GET", "/search"): search.search,
    ("GET", "/{log:decisions|failures}"): logs.timeline,
    ("GET", "/{log:decisions|failures}.md"): logs.download,
    ("GET", "/topics"): topics.listing,
    ("GET", "/brief"): topics.brief,
    ("GET", "/brief.md"): topics.download,
    ("GET", "/review"): review.show,
    ("GET", _ITEM): items.show,
    ("POST", _ITEM + "/dismiss"): review.dismiss,
    ("POST", _ITEM + "/{action}"): items.change,
}


def mount(app: web.Application, bot: Bot, more: dict[tuple[str, str], Page]) -> None:
    sessions = Sessions(bot)
    for (method, path), page in (_PAGES | {("POST", "/sign-out"): sessions.sign_out} | more).items():
        app.router.add_route(method, path, sessions.guard(page))
    app.router.add_get("/sign-in", sessions.sign_in)
    app.router.add_get("/sign-in/{token}", sessions.open_link)
    app.router.add_static("/static", str(resources.files("adapters.web") / "static"))
