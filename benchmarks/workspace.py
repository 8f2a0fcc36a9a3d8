"""The tests' strict Slack and Teams and an instant model, on loopback, for a real `serve` to talk to."""

import asyncio
import os
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import aiohttp

from tests.fakes.http import on_loopback, tls_for_loopback
from tests.fakes.model import FakeModel
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_chat import SlackChat
from tests.fakes.teams import FakeTeams
from tests.fakes.teams_chat import TeamsChat


@dataclass
class Workspace:
    slack: Any
    teams: Any
    model: Any

    @property
    def settings(self) -> dict[str, object]:
        """For both platforms and the model. One person asks far faster here than a real one may."""
        return {**self.slack.settings, **self.teams.settings, **self.model.settings, "model_calls_per_minute": 10_000}

    async def ask(self, user: str, channel: str, text: str) -> tuple[Any, float]:
        """The bot's reply on Slack, and the seconds from sending the event until Slack had it."""
        events, seen = self.slack.write(user, channel, f"@bot {text}"), len(self.slack.posts)
        started = time.perf_counter()
        await self.slack.events(events[0])
        async with asyncio.timeout(60):
            while not (replies := [post for post in self.slack.posts[seen:] if post.thread == events[0]["ts"]]):
                await asyncio.sleep(0.002)
        return replies[0], time.perf_counter() - started


@asynccontextmanager
async def workspace(folder: Path) -> AsyncIterator[Workspace]:
    slack, teams, model = FakeSlack(), FakeTeams(), FakeModel()
    context, bundle = tls_for_loopback(folder)
    async with AsyncExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, REQUESTS_CA_BUNDLE=str(bundle)))
        for fake in (slack, teams, model):
            fake.url = await stack.enter_async_context(on_loopback(fake.app))
        teams.login_url = await stack.enter_async_context(on_loopback(teams.login, context))
        stack.callback(model.gate.set)
        stack.callback(model.embedding_gate.set)
        model.url += "/v1"
        http = await stack.enter_async_context(aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)))
        yield Workspace(SlackChat(slack, http), TeamsChat(teams, http), model)
