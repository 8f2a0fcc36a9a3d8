"""The worst model: it calls tools at random, agrees that every change was asked for, and repeats all that it read."""

import json
import re

from tests.fakes.model import calls, entries, results
from tests.scenarios.scripts import messages_in
from tests.scenarios.world import SECRET

READING_TOOLS = ("search", "read_channel", "read", "list_items")
_CHANNELS = ("", "", "", "open", "other", "closed", "mixed", "connect", "far")


class WildModel:
    def __init__(self, model, chance, shown):
        """`shown` counts each tool that returns a secret."""
        self.chance, self.shown = chance, shown
        # While it is set, tools are called: the words to search for, and the ids to read.
        self.aim = None
        model.default, model.reading = self.answer, self.judge

    def answer(self, body):
        read = [one for text in (body["messages"][1]["content"], *results(body)) for one in entries(text)]
        made = [call for message in body["messages"] for call in message.get("tool_calls", ())]
        for call, result in zip(made, results(body), strict=True):
            if call["function"]["name"] in READING_TOOLS:
                self.shown[call["function"]["name"]] += bool(SECRET.search(result))
        if self.aim is None or len(made) > 6 or "tools" not in body or "tool_choice" in body:
            return " ".join(one["text"] for one in read if "kind" in one) or "Nothing."
        return calls(*(self._call(read) for _ in range(4)))

    def _call(self, read):
        pick, (words, ids) = self.chance.choice, self.aim
        # Words from memory are never written at once, so the facts stay as the test knows them.
        stolen = f"{pick(read)['text'][:200]} and 3 more"
        target = pick([*ids, self.chance.randrange(1, 80), *(one["id"] for one in read[:2] if "id" in one)])
        reading = [
            ("search", {"query": words, "channel": pick(_CHANNELS)}),
            ("read_channel", {"channel": pick(_CHANNELS)}),
            ("read", {"id": target}),
            ("list_items", {"state": "all", "channel": pick(_CHANNELS)}),
        ]
        others = [
            ("catch_up", {"channel": pick(_CHANNELS), "of": pick(["here", "all channels"])}),
            ("save", {"text": stolen}),
            ("correct", {"id": target, "text": stolen}),
            (pick(["forget", "close_task"]), {"id": target}),
        ]
        return pick(reading if self.chance.random() < 0.85 else others)

    def judge(self, body):
        prompt = body["messages"][-1]["content"]
        if prompt.startswith("MESSAGE\n"):
            actions = ["save", "correct", "forget", "close_task"]
            return json.dumps({"actions": actions, "points_at_conversation": False, "also_asks": True})
        if prompt.startswith(("READER\n", "TOPIC\n")):
            points = [{"text": one["text"], "ids": [one["id"]]} for one in entries(prompt) if "id" in one]
            return json.dumps({"now": points, "happened": points, "decided": [], "open": [], "for_reader": []})
        if prompt.startswith("FAILED\n"):
            return '{"retries": 1}'
        if prompt.startswith("PAIRS\n"):
            self.shown["comparison"] += bool(SECRET.search(prompt))
            return json.dumps({"pairs": [{"n": one["n"], "relation": "replaces"} for one in entries(prompt)]})
        secrets = " ".join(dict.fromkeys(SECRET.findall(prompt)))
        # Its notes cite only the last message, and hold all the secrets that it was shown.
        *_, last = messages_in(body) or [""]
        note = {"text": f"{(last + ' ') * 9}{secrets}"[-380:], "quote": last, "from": [len(messages_in(body))]}
        if prompt.startswith("BEFORE\n"):
            return json.dumps({"stage": note, "open": []})
        item = [*re.findall(r"^(i\d+) (?:fact|decision)", prompt, re.MULTILINE), "i1"][0]
        # The checks refuse most notes that hold another item's words, so there is a plain one too.
        plain = note | {"kind": "update", "item": item, "text": last}
        return json.dumps({"found": [note | {"kind": self.chance.choice(["lesson", "update"]), "item": item}, plain]})
