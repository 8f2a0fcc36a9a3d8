"""A model that says what a test tells it to. It names messages and items by words that they hold."""

import json
import re

from tests.fakes.model import error

_LINE = re.compile(r'^(i?\d+) ([^"\n]*): (".*)$', re.MULTILINE)


def prompt_of(request):
    return request["messages"][1]["content"]


def messages_in(request):
    return [json.JSONDecoder().raw_decode(rest)[0] for n, _, rest in _LINE.findall(prompt_of(request)) if n.isdigit()]


def _records(prompt):
    return [json.loads(line) for line in prompt.splitlines() if line.startswith("{")]


def note(text, *cites, **more):
    return {"text": text, "from": cites, **more}


class Script:
    def __init__(self, model):
        model.reading, self._model = self, model
        self.found, self.waiting = [], []
        # What it says of every pair of items, and whether every message retries its first failure.
        self.relation, self.retries = "both", False
        # Each part is a note or a list of them. An `id` is given as words of the open entry.
        self.handoff = {}
        self.is_down = False

    def finds(self, kind, text, *cites, **more):
        """Whenever a reading shows all those messages, and the `item`."""
        self.found.append(note(text, *cites, kind=kind, **more))

    def asked(self, *titles):
        return [one for one in self._model.readings if prompt_of(one).startswith(titles)]

    @property
    def readings(self):
        return self.asked("ITEMS", "THREAD", "TALK")

    def __call__(self, request):
        prompt = prompt_of(request)
        if self.is_down:
            return error(403)
        if prompt.startswith("PAIRS"):
            return json.dumps({"pairs": [{"n": one["n"], "relation": self.relation} for one in _records(prompt)]})
        if prompt.startswith("FAILED"):
            return json.dumps({"retries": int(self.retries)})
        if prompt.startswith("BEFORE"):
            parts = {name: self._resolved(part, prompt) for name, part in self.handoff.items()}
            return json.dumps({"open": []} | parts)
        waiting = [int(n) for words in self.waiting if (n := self._number(words, prompt))]
        return json.dumps({"found": self._resolved(self.found, prompt), "waiting": waiting})

    @staticmethod
    def _number(words, prompt, of_item=False):
        return next((n for n, _, rest in _LINE.findall(prompt) if words in rest and n.isdigit() != of_item), None)

    def _resolved(self, claim, prompt):
        if isinstance(claim, list):
            return [found for one in claim if (found := self._resolved(one, prompt))]
        numbers, named = [self._number(words, prompt) for words in claim["from"]], {}
        if "item" in claim:
            named["item"] = self._number(claim["item"], prompt, of_item=True)
        if "id" in claim:
            listed = [one for one in _records(prompt) if "id" in one]
            named["id"] = next((one["id"] for one in listed if claim["id"] in one["text"]), None)
        return claim | named | {"from": list(map(int, numbers))} if all([*numbers, *named.values()]) else None
