"""The home page with the chat pane beside it, and the demo's own way in."""

import hmac
import secrets

from aiohttp import web

from adapters.demo import story
from adapters.demo.platform import CHANNEL, VISITOR, Demo
from adapters.web import overview
from adapters.web.drawing import redirect
from adapters.web.sessions import Sessions
from adapters.web.visit import Visit
from bot.chat.replies import read_button
from bot.turn.bot import Bot


class Pane:
    demo: Demo

    def __init__(self) -> None:
        # It works for as long as the demo runs, so that signing out locks nobody out.
        self.entrance = f"/demo/{secrets.token_urlsafe(16)}"
        self._taken: set[str] = set()

    def mount(self, app: web.Application, sessions: Sessions, bot: Bot) -> None:
        bot.platforms[Demo.name] = self.demo = Demo(bot, story.FILES)
        sessions.way_in = "Open the link that `teamlore demo` printed in your terminal. It works until the demo ends."
        app.router.add_get("/demo/{secret}", self._enter)
        app.router.add_get("/", sessions.guard(self._home))
        app.router.add_post("/chat", sessions.guard(self._send))

    async def _enter(self, request: web.Request) -> web.Response:
        is_right = hmac.compare_digest(request.raw_path.encode(errors="replace"), self.entrance.encode())
        return redirect(await self.demo.sign_in_link("") if is_right else "/")

    async def _home(self, visit: Visit) -> web.Response:
        chat = {"channel": CHANNEL, "bubbles": self.demo.bubbles, "steps": story.STEPS}
        return visit.page("demo.html", 200, **chat, **await overview.at_a_glance(visit))

    async def _send(self, visit: Visit) -> web.Response:
        text, name = visit.form.get("text", "").strip()[:4000], visit.form.get("step", "")
        if "button" in visit.form and (button := read_button(visit.form["button"])):
            await self.demo.click(*button, text)
        elif step := story.STEPS.get(name):
            is_repeat = name in self._taken
            self._taken.add(name)
            said = (is_repeat and step.again) or step.text
            await self.demo.say_in_pane(VISITOR, said, in_thread=step.in_thread and not (is_repeat and step.again))
        elif text:
            await self.demo.say_in_pane(VISITOR, text)
        return redirect("/")
