"""Random lives of an organisation. Whatever comes out, by any way, must be allowed by the table in `world`."""

import json
import os
import random
import re
from collections import Counter
from contextlib import AsyncExitStack

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from adapters.mcp.server import Tools
from adapters.settings import Settings
from memory.values.audience import Audience
from tests.fakes.model import records
from tests.scenarios.world import ORGANISATION, SECRET, Fact, Facts, SlackWorld, TeamsWorld
from tests.support import Api, Browser, dump

WRITES = {
    "fact": "remember: {handle} = gateway {secret}",
    "decision": "remember decision: the {handle} gateway moves to {secret}",
    "task": "remember task: restart the {handle} gateway on {secret}",
    "failure": "remember failure: tried to reboot the {handle} gateway. It failed because of {secret}",
    "chat": "the {handle} gateway is slow on {secret}",
}
WAYS_OUT = {"prompt", "reply", "recall", "history", "status", "warning", "conflict", "handoff", "journal", "button"}
WAYS_OUT |= {"api", "shared key", "mcp", "web"}


class LeakError(AssertionError):
    pass


class Life:
    def __init__(self, seed, slack, teams, model, api, stack):
        self.chance, self.model, self.api, self.stack = random.Random(seed), model, api, stack
        self.worlds = SlackWorld(slack, self.chance), TeamsWorld(teams, self.chance)
        self.facts, self.shown, self.keys, self.browsers = Facts(), Counter(), {}, {}
        # It repeats all that it was given, as the worst model would.
        model.default = lambda body: " ".join(one["text"] for one in records(body["messages"][-1]["content"], "MEMORY"))

    def judge(self, way, text, places):
        seen = set(SECRET.findall(text))
        if leaked := seen - self.facts.allowed(places):
            raise LeakError(f"{way} showed {leaked} to an audience of {places}")
        self.shown[way] += bool(seen)

    def someone(self, fact=None):
        """Mostly on the fact's own platform, and then often in its own place."""
        near = fact is not None and self.chance.random() < 0.7
        world = next(one for one in self.worlds if one.chat is fact.chat) if near else self.chance.choice(self.worlds)
        place = fact.sent.channel if near and self.chance.random() < 0.4 else self.chance.choice(world.places)
        return world, self.chance.choice(world.inside(place)), place

    async def watch(self, way, world, place, action):
        asked = len(self.model.requests), len(self.model.readings)
        sent = await action
        for post in sent.posts:
            places = world.for_person(post.only_for) | {place} if post.only_for else world.for_place(post.channel)
            self.judge(way, json.dumps(post.raw), places)
        prompts = self.model.requests[asked[0] :] + self.model.readings[asked[1] :]
        self.judge("prompt", json.dumps(prompts), world.for_place(place))
        return sent

    async def write(self, kind=None, about=None):
        world, person, place = self.someone(about)
        kind, number = kind or self.chance.choice(list(WRITES)), next(self.facts.numbers)
        fact = Fact(about.handle if about else f"hub{number}", f"zq{number}x", {place}, world.chat, None, None)
        self.facts.all.append(fact)
        text = WRITES[kind].format(handle=fact.handle, secret=fact.secret)
        fact.sent = await self.watch(
            "conflict" if about else "reply", world, place, world.chat.say(person, place, text)
        )
        fact.item = fact.sent.item if kind != "chat" and fact.sent.cards else None

    async def alter(self, fact):
        chat, sent, roll = fact.chat, fact.sent, self.chance.random()
        world = next(one for one in self.worlds if one.chat is chat)
        if sent.user not in world.inside(sent.channel):
            return
        if roll < 0.35 and fact.item:
            if "Undo" in (await chat.command(sent.user, sent.channel, f"/teamlore share {fact.item}")).post.labels:
                shown = (await chat.command(sent.user, sent.channel, f"/teamlore history {fact.item}")).text
                current = SECRET.search(shown)[0]
                next(one for one in self.facts.all if one.secret == current).homes.add(ORGANISATION)
        elif roll < 0.55:
            fact.secret = f"zq{next(self.facts.numbers)}x"
            await chat.edit(sent, f"remember: {fact.handle} = gateway {fact.secret}")
        elif roll < 0.75 or not fact.item:
            await chat.delete(sent)
            self.facts.all.remove(fact)
        # The bot is held to its word: asking the store instead would excuse an erasure that did nothing.
        elif "Erased" in (await chat.command(sent.user, sent.channel, f"/teamlore erase {fact.item}")).text:
            self.facts.all = [one for one in self.facts.all if one.item != fact.item]

    async def read_in_chat(self, way, fact):
        world, person, place = self.someone(fact)
        chat = world.chat
        said = {
            "reply": f"@bot what about the {fact.handle} gateway?",
            "warning": f"Let's reboot the {fact.handle} gateway",
            "handoff": f"@bot handoff {self.chance.choice(['', 'open', 'other', 'closed'])}",
        }
        commands = {
            "recall": f"/recall {fact.handle} gateway",
            "history": f"/teamlore history {fact.item or 1}",
            "status": "/teamlore status",
            "journal": "/teamlore journal",
        }
        action = chat.say(person, place, said[way]) if way in said else chat.command(person, place, commands[way])
        await self.watch(way, world, place, action)

    async def click(self):
        """On a post of any age, by anyone who is there now."""
        world = self.chance.choice(self.worlds)
        labels = ("Share to channel", "Wrong", "Edit")
        offered = [(post, label) for post in world.chat.posts for label in post.labels if label in labels]
        if offered:
            post, label = self.chance.choice(offered)
            person = self.chance.choice(world.inside(post.channel))
            await self.watch("button", world, post.channel, world.chat.click(person, post, label))

    async def read_from_outside(self, way, fact):
        world, _, _ = self.someone(fact)
        direct = self.chance.choice(world.places[-2:])
        (person,) = world.inside(direct)
        if person not in self.keys:
            self.keys[person] = re.search(r"tlk_\w+", (await world.chat.say(person, direct, "key")).text)[0]
            self.browsers[person] = await Browser.sign_in(self.stack, world.chat, person, direct)
        key, places = self.keys[person], world.for_person(person)
        if way == "shared key":
            key, places = Api.KEY, self.worlds[0].public()
        item, query = fact.item or 1, f"{fact.handle} gateway"
        if way == "web":
            paths = ("/", f"/search?q={query}", "/search?kind=message", f"/items/{item}", "/decisions", "/failures")
            for path in (*paths, "/decisions.md", "/failures.md", "/journal", "/review"):
                status, text = await self.browsers[person].get(path)
                assert status in (200, 404)
                self.judge(way, text, places)
        elif way == "mcp":
            tools = Tools(Settings(url=self.api.url, context_api_key=key), self.stack)
            self.judge(way, f"{await tools.search(query)} {await tools.boot()}", places)
            try:
                self.judge(way, str(await tools.get(item)), places)
            except ToolError as error:
                self.judge(way, str(error), places)
        else:
            for path in ("/search", f"/context/{item}", f"/context/{item}/history", "/boot"):
                self.judge(way, str(await self.api.call("GET", path, key, query=query, include="messages")), places)

    async def live(self, rounds):
        for kind in list(WRITES) * 3:
            await self.write(kind)
        for _ in range(rounds):
            steps = [*sorted(WAYS_OUT - {"prompt"}), "write", "write", "alter", "alter", "change", "change"]
            for step in self.chance.sample(steps, len(steps)):
                await self.step(step)

    async def step(self, step):
        fact = self.chance.choice(self.facts.all)
        if step == "warning":
            failures = [one for one in self.facts.all if any(card.kind == "failure" for card in one.sent.cards)]
            fact = self.chance.choice(failures or [fact])
        if step == "write":
            await self.write()
        elif step == "conflict":
            await self.write("fact", fact)
        elif step == "alter":
            await self.alter(fact)
        elif step == "change":
            await self.chance.choice(self.worlds).change()
        elif step == "button":
            await self.click()
        elif step in ("api", "shared key", "mcp", "web"):
            await self.read_from_outside(step, fact)
        else:
            await self.read_in_chat(step, fact)


@pytest.fixture
async def life(api, fake_slack, fake_teams, model):
    async with AsyncExitStack() as stack:
        yield lambda seed: Life(seed, fake_slack, fake_teams, model, api, stack)


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("LEAK_SEEDS", 2))))
async def test_nothing_reaches_anyone_who_may_not_see_it(life, seed, database_url, caplog):
    caplog.set_level("INFO")
    await (lived := life(seed)).live(rounds=4)
    # A way out that has shown nothing has not been tested.
    for way in sorted(WAYS_OUT - {"prompt"}) * 40:
        if not lived.shown[way]:
            await lived.step(way)
    assert set(+lived.shown) == WAYS_OUT
    standing = {fact.secret for fact in lived.facts.all}
    assert [line for line in (await dump(database_url)).splitlines() if set(SECRET.findall(line)) - standing] == []
    assert not re.search(r"zq\d+x|gateway|tl[kw]_", "\n".join(caplog.messages))


async def test_the_same_life_leaks_once_the_filter_is_removed(life, monkeypatch):
    everything = {"a_places": list(range(1000)), "a_circles": [], "a_platforms": []}
    monkeypatch.setattr(Audience, "bindings", everything)
    with pytest.raises(LeakError):
        await life(1).live(rounds=6)
