"""An OpenAI-compatible server. Unless told otherwise, it repeats and cites the first thing recalled."""

import asyncio
import json
import zlib

from aiohttp import web


def records(prompt, title):
    section = next(part for part in prompt.split("\n\n") if part.startswith(title))
    return [json.loads(line) for line in section.split("\n")[1:] if line.startswith("{")]


def completion(content, finish_reason="stop", **message):
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "fake", "choices": [choice], "usage": usage}


def error(status, message="failed"):
    return web.json_response({"error": {"message": message}}, status=status, headers={"retry-after-ms": "10"})


class FakeModel:
    def __init__(self):
        # Requests for answers. Those for JSON are kept apart, and fail unless `reading` says what to reply.
        self.requests = []
        self.readings = []
        self.reading = lambda _: error(404)
        # Each is text, a whole body, a response, or a function of the request that gives one of those.
        self.script = []
        self.default = self.cite_first
        self.gate = asyncio.Event()
        self.gate.set()
        self.url = None
        self.embedded = []
        self.embeddings_fail = False
        # While it is clear, requests for embeddings hang.
        self.embedding_gate = asyncio.Event()
        self.embedding_gate.set()
        self.embedding_requests = 0
        # A request with this anywhere in its input is refused, for good and as a whole.
        self.unembeddable = None
        self.app = web.Application()
        self.app.add_routes([web.post("/v1/chat/completions", self._chat), web.post("/v1/embeddings", self._embed)])

    @property
    def settings(self):
        return {"openai_model": "fake", "openai_base_url": self.url, "openai_api_key": "model-key"}

    @property
    def prompts(self):
        return [request["messages"][-1]["content"] for request in self.requests]

    @staticmethod
    def cite_first(request):
        memory = records(request["messages"][-1]["content"], "MEMORY")
        return f"From memory: {memory[0]['text']} [#{memory[0]['id']}]" if memory else "I don't know."

    async def until_asked(self, count=1):
        async with asyncio.timeout(20):
            while len(self.requests) < count:
                await asyncio.sleep(0.01)

    async def _chat(self, request):
        body = await request.json()
        if request.headers.get("Authorization") != "Bearer model-key":
            return error(401)
        if body.get("model") != "fake" or not all(isinstance(one["content"], str) for one in body["messages"]):
            return error(404)
        if body["messages"][-1]["content"].startswith("RULES"):
            self.requests.append(body)
            await self.gate.wait()
            answer = self.script.pop(0) if self.script else self.default
        else:
            self.readings.append(body)
            answer = self.reading
        answer = answer(body) if callable(answer) else answer
        if isinstance(answer, web.Response):
            return answer
        return web.json_response(completion(answer) if isinstance(answer, str) else answer)

    async def _embed(self, request):
        """A bag of words, of the size that the model's name ends in."""
        body = await request.json()
        self.embedding_requests += 1
        await self.embedding_gate.wait()
        if self.embeddings_fail:
            return error(500)
        if self.unembeddable and any(self.unembeddable in text for text in body["input"]):
            return error(400, "invalid input")
        data = []
        self.embedded += body["input"]
        for index, text in enumerate(body["input"]):
            vector = [0.0] * int(body["model"].rpartition("-")[2])
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % len(vector)] += 1
            data.append({"object": "embedding", "index": index, "embedding": vector})
        return web.json_response({"object": "list", "model": body["model"], "data": data})
