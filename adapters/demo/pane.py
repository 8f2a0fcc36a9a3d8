"""The home page with the chat pane beside it."""

from aiohttp import web

from adapters.demo import story
from adapters.demo.platform import CHANNEL, VISITOR, Demo
from adapters.web import overview
from adapters.web.sessions import Page
from adapters.web.visit import Visit, redirect
from bot.chat.replies import read_button
from bot.turn.bot import Bot


def pages(bot: Bot) -> dict[tuple[str, str], Page]:
    bot.platforms[Demo.name] = demo = Demo(bot)

    async def home(visit: Visit) -> web.Response:
        chat = {"channel": CHANNEL, "bubbles": demo.bubbles, "suggestions": story.SUGGESTIONS}
        return visit.page("demo.html", **chat, **await overview.at_a_glance(visit))

    async def send(visit: Visit) -> web.Response:
        text = (visit.form.get("suggestion") or visit.form.get("text", "")).strip()[:4000]
        if "button" in visit.form and (button := read_button(visit.form["button"])):
            await demo.click(*button, text)
        elif text:
            await demo.say_in_pane(VISITOR, text)
        return redirect("/")

    return {("GET", "/"): home, ("POST", "/chat"): send}
