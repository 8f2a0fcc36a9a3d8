"""A model server that answers from files, so that any model can be measured offline, tool calls included.

A request that has no answer yet is written to `requests/KEY.json`, and for reading to `requests/KEY.txt`. Its answer
goes in `answers/KEY.txt`, or if it calls tools in `answers/KEY.json`, as `[{"name": …, "arguments": {…}}]`. Each pass
of a benchmark then gets one request further with each case.
"""

import hashlib
import json
import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from aiohttp import web

from tests.fakes.http import on_loopback
from tests.fakes.model import calls, completion, error

Json = dict[str, Any]


class Replay:
    def __init__(self, folder: Path | None, stand_in: Callable[[Json], str] = lambda _: "Recorded.") -> None:
        """With no folder, `stand_in` answers, for benchmarks that only look at prompts."""
        self._folder, self._stand_in = folder, stand_in
        # Since `clear`: all that was asked, and whether any of it still waits for its answer.
        self.requests: list[Json] = []
        self.is_waiting = False

    def clear(self) -> None:
        self.requests, self.is_waiting = [], False

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[dict[str, str]]:
        """Yields the settings that name it."""
        if self._folder:
            shutil.rmtree(self._folder / "requests", ignore_errors=True)
            for name in ("requests", "answers"):
                (self._folder / name).mkdir(parents=True, exist_ok=True)
        app = web.Application(client_max_size=2**24)
        app.router.add_post("/v1/chat/completions", self._answer)
        async with on_loopback(app) as url:
            yield {"openai_model": "replay", "openai_base_url": f"{url}/v1", "openai_api_key": "replay"}

    async def _answer(self, request: web.Request) -> web.Response:
        self.requests.append(body := await request.json())
        if self._folder is None:
            return web.json_response(completion(self._stand_in(body)))
        key = hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()[:10]
        answer = self._folder / "answers" / key
        if (called := answer.with_suffix(".json")).exists():
            wanted = json.loads(called.read_text(encoding="utf-8"))
            return web.json_response(calls(*((one["name"], one["arguments"]) for one in wanted)))
        if (said := answer.with_suffix(".txt")).exists():
            return web.json_response(completion(said.read_text(encoding="utf-8")))
        (self._folder / "requests" / f"{key}.json").write_text(json.dumps(body, indent=1), encoding="utf-8")
        (self._folder / "requests" / f"{key}.txt").write_text(_readable(body), encoding="utf-8")
        self.is_waiting = True
        # A status that is not tried again.
        refusal: web.Response = error(403, "not answered yet")
        return refusal


def _readable(body: Json) -> str:
    parts = []
    if body.get("tools") and body.get("tool_choice") != "none":
        parts.append("\n".join(["=== tools", *(json.dumps(tool["function"]) for tool in body["tools"])]))
    for message in body["messages"]:
        made = [json.dumps(call["function"]) for call in message.get("tool_calls", ())]
        parts.append("\n".join([f"=== {message['role']}", *(made or [message["content"]])]))
    return "\n\n".join(parts) + "\n"
