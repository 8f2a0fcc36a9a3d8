"""A small organisation, and every way that it has to change an item and to read one."""

import html
import json
import re
import time
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import UTC, datetime, timedelta

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from adapters.mcp.stdio import tools_for
from adapters.settings import Settings
from tests.fakes.model import records
from tests.support import Api, Browser

OLD, NEW = "sprint retro is thursdays at 15:00", "sprint retro moved to fridays at 11:00"
_NO_SUCH_ITEM = 987654


def day(days_ago):
    return (datetime.now(UTC) - timedelta(days=days_ago)).date().isoformat()


def copy_in(shared, original):
    """The newest item that the reply to a share names."""
    assert "Undo" in shared.post.labels, shared.text
    return max({int(number) for number in re.findall(r"#(\d+)", shared.text)} - {original})


class Office:
    """All are in #ops and #dev. Ana and Cy are in the private #board, and Bo alone is in the private #legal."""

    def __init__(self, chat, api, model, stack):
        self.chat, self.api, self.model, self._stack = chat, api, model, stack
        self.ana, self.bo, self.cy = everyone = [chat.user(name) for name in ("Ana", "Bo", "Cy")]
        self.ops, self.dev = chat.channel("ops", *everyone), chat.channel("dev", *everyone)
        self.board = chat.channel("board", self.ana, self.cy, private=True)
        self.legal = chat.channel("legal", self.bo, private=True)
        self.mcp = tools_for(Settings(**api.settings), stack)
        self._browsers = {}

    async def said_earlier(self, user, channel, text, days_ago):
        """On Slack only."""
        return await self.chat.say(user, channel, text, ts=f"{time.time() - days_ago * 86400:.6f}")

    async def discuss(self, channel, *texts):
        """A thread in which Ana and Cy take turns."""
        sent = [await self.chat.say(self.ana, channel, texts[0])]
        for number, text in enumerate(texts[1:]):
            sent.append(await self.chat.say((self.cy, self.ana)[number % 2], channel, text, sent[0].id))
        return sent

    async def do(self, user, channel, command, item):
        return await self.chat.command(user, channel, f"/teamlore {command} {item}")

    async def share(self, item, user=None, channel=None):
        return copy_in(await self.do(user or self.ana, channel or self.board, "share", item), item)

    async def erase_all_of(self, user):
        await self.chat.erase_all_of(user, self.ops)

    async def browser(self, user):
        if user not in self._browsers:
            self._browsers[user] = await Browser.sign_in(self._stack, self.chat, user, self.chat.direct(user))
        return self._browsers[user]

    async def form(self, user, channel, item, about):
        """What Wrong opens, on an answer that cites the item."""
        self.model.script.append(f"It is on record. [#{item}]")
        answer = (await self.chat.ask(user, channel, f"what about {about}?")).posts[0]
        assert [card.id for card in answer.cards] == [item]
        return (await self.chat.click(user, answer, "Wrong")).post

    async def correct(self, user, channel, item, about, text):
        return await self.chat.click(user, await self.form(user, channel, item, about), "Save", form=text)

    async def correct_on_the_web(self, user, item, text, **parts):
        browser = await self.browser(user)
        version = re.search(r'name="version" value="(\d+)"', await browser.text(f"/items/{item}"))[1]
        status, page = await browser.post(f"/items/{item}/edit", text=text, version=version, **parts)
        assert status == 200, page

    async def item(self, item):
        return await self.api.get(f"/context/{item}")

    async def results(self, query="", **filters):
        """What the shared key finds, which leaves out #board and #legal."""
        return (await self.api.get("/search", query=query, **filters))["results"]

    async def memory_for(self, user, channel, question):
        """The records that the model is given."""
        await self.chat.ask(user, channel, question)
        return records(self.model.prompts[-1], "MEMORY")

    async def searches(self, query):
        """What each way of searching shows Bo, messages included."""
        page = await (await self.browser(self.bo)).text(f"/search?q={query}")
        found = await self.mcp.search(query, include_messages=True)
        return {
            "recall": "\n".join(await self.chat.recall(self.bo, self.dev, query)),
            "answer": json.dumps(await self.memory_for(self.bo, self.dev, f"what about {query}?")),
            "api": json.dumps(await self.results(query, include="messages")),
            "mcp": "".join(result.model_dump_json() for result in found.results),
            "web": html.unescape("".join(re.findall(r'<article class="card">.*?</article>', page, re.DOTALL))),
        }

    async def ways_showing(self, words, query):
        return {way for way, shown in (await self.searches(query)).items() if words in shown}

    async def _asking_for(self, item):
        """What Bo and an agent are told, with the number taken out. The changes come last."""
        told, browser = {}, await self.browser(self.bo)
        for path in ("", "/history"):
            told[f"api {path}"] = await self.api.call("GET", f"/context/{item}{path}")
        try:
            told["mcp"] = await self.mcp.get(item)
        except ToolError as error:
            told["mcp"] = error
        told["web"] = await browser.get(f"/items/{item}")
        for command in ("history", "share", "restore", "forget"):
            told[command] = (await self.do(self.bo, self.dev, command, item)).text
        told["web restore"] = await browser.post(f"/items/{item}/restore")
        told["api forget"] = await self.api.call("DELETE", f"/context/{item}")
        return {way: re.sub(rf"(#|/|item ){item}\b", r"\1", str(said)) for way, said in told.items()}

    async def ways_knowing(self, item):
        """Those in which, outside #board, an item differs from one that never was."""
        told, missing = await self._asking_for(item), await self._asking_for(_NO_SUCH_ITEM)
        return {way for way in told if told[way] != missing[way]}


WAYS = {"recall", "answer", "api", "mcp", "web"}


@asynccontextmanager
async def _opened(chat, serve, http, model):
    # These tests post more in one place than Teams takes in a second.
    chat.fake.enforce_rate = False
    running = await serve(chat, context_api_key=Api.KEY)
    async with AsyncExitStack() as stack:
        yield Office(chat, Api(http, running.url), model, stack)


@pytest.fixture
async def office(fake_slack, serve, http, model):
    async with _opened(fake_slack, serve, http, model) as opened:
        yield opened


@pytest.fixture(params=["slack", "teams"])
async def any_office(request, fake_slack, fake_teams, serve, http, model):
    async with _opened({"slack": fake_slack, "teams": fake_teams}[request.param], serve, http, model) as opened:
        yield opened
