"""An OpenAI-compatible server. Unless told otherwise, it repeats and cites the first thing recalled."""

import asyncio
import json
import re
import zlib

from aiohttp import web

_LINE = re.compile(r'(?:#(?P<id>\d+) )?(?P<label>[^"]*): (?P<rest>".*)')
_WHEN = re.compile(r"(?:\w{3} [\d-]{10} )?(?:\d\d:\d\d )?")


def entries(text):
    """The items, parts and messages that a prompt or a tool's result shows."""
    found = []
    for line in text.split("\n"):
        if line.startswith("{"):
            found.append(json.loads(line))
        elif shown := _LINE.fullmatch(line):
            said, end = json.JSONDecoder().raw_decode(shown["rest"])
            kind, author, *_ = shown["label"].split(", ") if ", " in shown["label"] else ("message", shown["label"])
            record = {"kind": kind, "author": _WHEN.sub("", author), "text": said} | json.loads(
                shown["rest"][end:] or "{}"
            )
            found.append(record | ({"id": int(shown["id"])} if shown["id"] else {}))
    return found


def records(prompt, title):
    return entries(next(part for part in prompt.split("\n\n") if part.startswith(title)))


def calls(*wanted, **fields):
    """A completion that calls tools. Each is a name and its arguments."""
    made = [
        {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for number, (name, arguments) in enumerate(wanted)
    ]
    return completion(None, "tool_calls", tool_calls=made, **fields)


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def _is_well_formed(body):
    """Every call has its result, straight after it, and `tool_choice` needs tools."""
    awaited = []
    for message in body["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in awaited:
                return False
            awaited.remove(message["tool_call_id"])
        elif awaited:
            return False
        awaited += [call["id"] for call in message.get("tool_calls", ())]
        if not isinstance(message.get("content"), str) and not message.get("tool_calls"):
            return False
    return not awaited and ("tool_choice" not in body or bool(body.get("tools")))


def size_of(body):
    """In tokens."""
    return len(json.dumps([body["messages"], body.get("tools")])) // 4


def _is_strict(given):
    def holds(part):
        if isinstance(part, list):
            return all(map(holds, part))
        if not isinstance(part, dict):
            return True
        fields = part.get("properties")
        is_closed = fields is None or (part.get("additionalProperties") is False and part.get("required") == [*fields])
        inner = [*(fields or {}).values(), *(value for name, value in part.items() if name != "properties")]
        return is_closed and not part.keys() & {"default", "minimum", "maximum", "maxLength"} and holds(inner)

    return given.get("strict") is True and holds(given["schema"])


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
        self.reading_gate = None
        self.url = None
        self.names = {"fake"}
        # As Ollama does: it reads no more tokens than this, and only its count of them tells.
        self.context = None
        # As Anthropic does: it takes no `response_format` but a strict schema.
        self.is_strict = False
        self.queries = []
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
        self.app.router.add_get("/v1/models", self._list)

    @property
    def settings(self):
        return {"openai_model": "fake", "openai_base_url": self.url, "openai_api_key": "model-key"}

    @property
    def prompts(self):
        return [request["messages"][1]["content"] for request in self.requests]

    @staticmethod
    def cite_first(request):
        memory = records(request["messages"][1]["content"], "MEMORY")
        return f"From memory: {memory[0]['text']} [#{memory[0]['id']}]" if memory else "I don't know."

    async def until_asked(self, count=1):
        async with asyncio.timeout(20):
            while len(self.requests) < count:
                await asyncio.sleep(0.01)

    async def _list(self, request):
        if request.headers.get("Authorization") != "Bearer model-key":
            return error(401)
        return web.json_response({"object": "list", "data": [{"id": name, "object": "model"} for name in self.names]})

    async def _chat(self, request):
        body = await request.json()
        self.queries.append(dict(request.query))
        if request.headers.get("Authorization") != "Bearer model-key":
            return error(401)
        if body.get("model") not in self.names:
            return error(404)
        if not _is_well_formed(body):
            return error(400, "invalid messages")
        if self.is_strict and (wanted := body.get("response_format")) and not _is_strict(wanted.get("json_schema", {})):
            return error(400, "response_format.json_schema.strict: Input should be True")
        if any(one["role"] == "user" and one["content"].startswith("RULES") for one in body["messages"]):
            self.requests.append(body)
            await self.gate.wait()
            answer = self.script.pop(0) if self.script else self.default
        else:
            self.readings.append(body)
            if self.reading_gate:
                await self.reading_gate.wait()
            answer = self.reading
        answer = answer(body) if callable(answer) else answer
        if isinstance(answer, web.Response):
            return answer
        answer = completion(answer) if isinstance(answer, str) else answer
        if self.context:
            answer["usage"]["prompt_tokens"] = min(size_of(body), self.context)
        return web.json_response(answer)

    async def _embed(self, request):
        """A bag of words, of the size that the model's name ends in."""
        body = await request.json()
        self.embedding_requests += 1
        await self.embedding_gate.wait()
        if self.embeddings_fail:
            return error(500)
        if len(body["input"]) > 32:
            return error(413, "batch size > maximum allowed batch size 32")
        if self.unembeddable and any(self.unembeddable in text for text in body["input"]):
            return error(400, "invalid input")
        data = []
        self.embedded += body["input"]
        for index, text in enumerate(body["input"]):
            vector = [0.0] * int(body["model"].rpartition("-")[2])
            for word in text.lower().split():
                vector[zlib.crc32(word.encode()) % len(vector)] += 1
            # The limit above is TEI's, and Gemini leaves an index of 0 out.
            data.append({"object": "embedding", "embedding": vector} | ({"index": index} if index else {}))
        return web.json_response({"object": "list", "model": body["model"], "data": data})
