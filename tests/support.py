"""Factories and probes that several tests share."""

import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import aiohttp
import asyncpg
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from yarl import URL

from memory.access import people, places
from memory.content import archive, write
from memory.database import programs
from memory.settings import StoreSettings
from memory.text.strings import fingerprint
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Item, as_data
from memory.values.filters import Filters
from memory.values.records import Actor, Address, Ref
from memory.views import lookup

# For what is the same on every platform, so that the suite stays quick.
slack_only = pytest.mark.parametrize("chat", ["slack"], indirect=True)


def an_item(number, kind="reference", text="the gate code is 1234", importance=3, **more):
    when = datetime(2026, 1, 1, tzinfo=UTC)
    said = {"author_id": 1, "author": "Ana", "said_at": when, "stored_at": when, "source": None}
    fields = {"address": Address(1, "t", kind, str(number)), "version_id": number, "data": as_data(text)}
    return Item(id=number, text=text, importance=importance, **said | fields | more)


def a_message(number, text, **more):
    when = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=number)
    said = {"author_id": 1, "author": "Ana", "said_at": when, "stored_at": when, "source": None}
    fields = {"place_id": 1, "topic": "t", "message_id": str(number), "thread_id": None, "role": "chat"}
    return ArchivedMessage(id=number, text=text, **said | fields | more)


class Seeds:
    """Puts things in a store directly."""

    def __init__(self, store):
        self.store = store

    async def place(self, name="general", *, public=True):
        async with self.store.transaction() as session:
            place = await places.ensure(session, Ref("slack", "T1", name.upper()))
            await places.set_privacy(session, place.id, "slack:T1" if public else None, await places.now(session))
            return await places.describe(session, place.id, name=name)

    async def person(self, name="Ana", standing="member", *, admin=False):
        async with self.store.transaction() as session:
            return (await people.record(session, [people.Profile(Ref("slack", "T1", name), name, standing, admin)]))[0]

    async def actor(self, place, name="Ana", **how):
        return Actor(await self.person(name, **how), Audience.shared(place.id))

    async def item(
        self, place, text, *, key=None, kind="reference", by="Ana", at=None, message=None, thread=None, **more
    ):
        address = Address(place.id, more.pop("topic", place.topic), kind, key or fingerprint(text))
        source = write.SaidIn(place.id, message or uuid4().hex, thread)
        draft = write.Draft(
            address,
            as_data(text),
            await self.person(by),
            at or datetime.now(UTC),
            source=source,
            **{"method": "tag"} | more,
        )
        async with self.store.transaction() as session:
            return await write.save(session, draft)

    async def message(self, place, text, *, by="Ana", at=None, message=None, thread=None):
        line = archive.Line(message or uuid4().hex, thread, (await self.person(by)).id, text, at or datetime.now(UTC))
        async with self.store.transaction() as session:
            return await archive.add(session, place, [line])

    async def found(self, query, audience=None, filters=None, **options):
        return [
            hit.entry.text
            for hit in await lookup.search(
                self.store, audience or Audience.shared(), query, filters or Filters(), **options
            )
        ]


async def sql(database_url, statement, *arguments):
    connection = await asyncpg.connect(database_url, server_settings={"search_path": "teamlore, public"})
    try:
        return [tuple(row) for row in await connection.fetch(statement, *arguments)]
    finally:
        await connection.close()


async def tables_holding(database_url, text):
    """Every table with that text anywhere in a row."""
    tables = await sql(database_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'teamlore' ORDER BY 1")
    searches = [f"SELECT '{name}' FROM {name} t WHERE strpos(lower(t::text), lower($1)) > 0" for (name,) in tables]
    return sorted(name for (name,) in await sql(database_url, " UNION ".join(searches), text))


async def postgres_program(name, *arguments, stdin=b""):
    program = await programs.ensure_installed(StoreSettings.load(os.environ).cache) / name
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(program, *arguments, **pipes)
    out, err = await process.communicate(stdin)
    assert process.returncode == 0, err.decode()
    return out


async def dump(database_url):
    return (await postgres_program("pg_dump", database_url)).decode()


async def eventually(condition, seconds=30):
    """It looks less and less often, since a look into the database starts a backend."""
    pause = 0.02
    async with asyncio.timeout(seconds):
        while not (result := await value if asyncio.iscoroutine(value := condition()) else value):
            await asyncio.sleep(pause := min(pause * 1.5, 0.3))
    return result


@dataclass
class Ran:
    code: int
    out: str
    err: str


async def spawn(*arguments, **settings):
    environment = os.environ | {f"TEAMLORE_{name.upper()}": str(value) for name, value in settings.items()}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    return await asyncio.create_subprocess_exec(
        sys.executable, "-m", "adapters.cli", *map(str, arguments), env=environment, **pipes
    )


async def teamlore(*arguments, stdin="", **settings):
    """Runs the command as a user would."""
    process = await spawn(*arguments, **settings)
    out, err = await asyncio.wait_for(process.communicate(stdin.encode()), 180)
    assert "Traceback" not in err.decode(), err.decode()
    return Ran(process.returncode, out.decode(), err.decode())


class Api:
    KEY = "shared-key"

    def __init__(self, http, url):
        self.http, self.url = http, url
        self.settings = {"url": url, "context_api_key": self.KEY}

    async def call(self, method, path, key=KEY, body=None, data=None, **query):
        headers = {} if key is None else {"X-API-Key": key}
        url = f"{self.url}/api/v1/knowledge{path}"
        async with self.http.request(method, url, headers=headers, json=body, data=data, params=query) as response:
            return response.status, await response.json()

    async def get(self, path, key=KEY, **query):
        status, body = await self.call("GET", path, key, **query)
        assert status == 200, body
        return body

    async def put(self, name, content, context_type="reference", topic="billing", key=KEY, **data):
        names = {"feature_name": topic, "context_type": context_type, "context_key": name}
        status, body = await self.call("POST", "/context", key, names | {"context_data": {"content": content, **data}})
        assert (status, body["ok"]) == (200, True), body
        return body["id"]

    @asynccontextmanager
    async def mcp(self, key=KEY, **options):
        """The official client, over HTTP."""
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60, verify=False) as http,
            Client(streamable_http_client(f"{self.url}/mcp", http_client=http), **options) as client,
        ):
            yield client

    async def found(self, query, key=KEY, **more):
        return [result["snippet"] for result in (await self.get("/search", key, query=query, **more))["results"]]


class Browser:
    """Someone on the web page, with no JavaScript."""

    def __init__(self, http, url):
        self.http, self.url = http, url

    @classmethod
    async def open(cls, stack, url):
        session = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))
        return cls(await stack.enter_async_context(session), url)

    @classmethod
    async def sign_in(cls, stack, chat, user, channel):
        browser = await cls.open(stack, chat.server.url)
        (link,) = (await chat.command(user, channel, "/teamlore web")).post.links
        assert (await browser.get(link.removeprefix(browser.url)))[0] == 200
        return browser

    def follow(self, url):
        """A restarted server gets another port here, where a real one would keep its own."""
        name, new = (f"teamlore_session_{URL(one).port}" for one in (self.url, url))
        self.http.cookie_jar.update_cookies([(new, one.value) for one in self.http.cookie_jar if one.key == name])
        self.url = url

    async def get(self, path):
        async with self.http.get(self.url + path) as response:
            return response.status, await response.text()

    async def text(self, path):
        status, text = await self.get(path)
        assert status == 200, text
        return text

    async def post(self, path, headers=None, **form):
        form = {"csrf": re.search(r'name="csrf" value="(\w+)"', await self.text("/search"))[1]} | form
        async with self.http.post(self.url + path, data=form, headers=headers) as response:
            return response.status, await response.text()
