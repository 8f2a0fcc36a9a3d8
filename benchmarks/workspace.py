"""The tests' strict Slack and an instant model, on loopback, for a real `serve` to talk to."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import aiohttp

from tests.fakes.http import on_loopback
from tests.fakes.model import FakeModel
from tests.fakes.slack import FakeSlack
from tests.fakes.slack_chat import SlackChat


@dataclass
class Workspace:
    slack: Any
    model: Any
    model_settings: dict[str, str]

    async def ask(self, user: str, channel: str, text: str) -> tuple[Any, float]:
        """The bot's reply, and the seconds from sending the event until Slack had it."""
        events, seen = self.slack.write(user, channel, f"@bot {text}"), len(self.slack.posts)
        started = time.perf_counter()
        await self.slack.events(events[0])
        async with asyncio.timeout(60):
            while not (replies := [post for post in self.slack.posts[seen:] if post.thread == events[0]["ts"]]):
                await asyncio.sleep(0.002)
        return replies[0], time.perf_counter() - started


@asynccontextmanager
async def workspace() -> AsyncIterator[Workspace]:
    slack, model = FakeSlack(), FakeModel()
    async with aiohttp.ClientSession() as http, on_loopback(slack.app) as slack.url, on_loopback(model.app) as url:
        settings = {"openai_model": "fake", "openai_base_url": f"{url}/v1", "openai_api_key": "model-key"}
        try:
            yield Workspace(SlackChat(slack, http), model, settings)
        finally:
            model.gate.set()
