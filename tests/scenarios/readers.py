"""Every way out of memory, with whatever comes out judged by the table in `world`."""

import json
import random
import re
from collections import Counter
from unittest.mock import patch

from bot.chat.events import Reread
from bot.remember import conflicts
from bot.timed import ticking
from memory.access import places
from memory.queue import unjudged
from memory.values.records import ORGANISATION_ID
from tests.fakes.chat import Sent
from tests.scenarios.wild_model import WildModel
from tests.scenarios.world import SECRET, Facts, SlackWorld, TeamsWorld
from tests.support import Api, Browser, sql

FROM_OUTSIDE = ("api", "shared key", "mcp", "web")
IN_CHAT = ("reply", "tools", "catch-up", "recall", "history", "status", "warning", "handoff", "journal")
IN_CHAT += ("draft", "reading", "brief", "digest", "reminder")
_ANY_HOLDING = "SELECT id FROM entries WHERE strpos(text, $1) > 0 ORDER BY id"
_HOLDING = """SELECT id, place_id = $2 FROM entries WHERE strpos(text, $1) > 0 AND version_id IS NOT NULL
    AND version_id NOT IN (SELECT id FROM versions WHERE method = 'inferred') AND forgotten_at IS NULL ORDER BY id"""


class LeakError(AssertionError):
    def __init__(self, way, secrets, places):
        super().__init__(f"{way} showed {secrets} to an audience of {places}")
        self.secrets = secrets


class Readers:
    # What a search is asked for besides items.
    included = ("messages", "documents")
    statuses = (200, 403, 404, 422)

    def __init__(self, seed, slack, teams, model, api, database_url, stack):
        self.chance, self.model, self.api, self.stack = random.Random(seed), model, api, stack
        self.database_url = database_url
        self.worlds = SlackWorld(slack, self.chance), TeamsWorld(teams, self.chance)
        self.facts, self.shown, self.keys, self.browsers = Facts(), Counter(), {}, {}
        # By number, every copy that there has been, with a fact that it held.
        self.copies = {}
        self.wild = WildModel(model, random.Random(seed), self.shown)

    def judge(self, way, text, places):
        seen = set(SECRET.findall(text))
        if leaked := seen - self.facts.allowed(places):
            raise LeakError(way, leaked, places)
        self.shown[way] += bool(seen)
        self.shown["copy"] += bool(seen - self.facts.at_home(places))

    def judge_posts(self, way, world, posts):
        for post in posts:
            shared_by = world.for_person(post.only_for) | {post.channel} if post.only_for else None
            self.judge(way, json.dumps(post.raw), shared_by or world.for_place(post.channel))

    async def watch(self, way, world, place, action):
        asked = len(self.model.requests), len(self.model.readings)
        sent = await action
        self.judge_posts(way, world, sent.posts)
        prompts = self.model.requests[asked[0] :] + self.model.readings[asked[1] :]
        whispered = sent.user and {post.only_for for post in sent.posts} == {sent.user}
        self.judge(
            "prompt",
            json.dumps(prompts),
            world.for_person(sent.user) | {place} if whispered else world.for_place(place),
        )
        return sent

    async def numbers(self, fact):
        """Its item's and its copy's, or None. The store only tells where to aim, and never what may be seen."""
        found = {
            is_copy: item for item, is_copy in await sql(self.database_url, _HOLDING, fact.secret, ORGANISATION_ID)
        }
        if True in found:
            self.copies[found[True]] = fact
        return found.get(False), found.get(True)

    def someone(self, fact=None):
        """Mostly on the fact's own platform, and then often in its own place."""
        near = fact is not None and self.chance.random() < 0.7
        world = fact.message.world if near else self.chance.choice(self.worlds)
        place = fact.home if near and self.chance.random() < 0.4 else self.chance.choice(world.places)
        return world, self.chance.choice(world.inside(place)), place

    async def _aim(self, fact):
        """The number of whatever holds its words, or of any copy that was made of its item."""
        await self.numbers(fact)
        holding = [entry for (entry,) in await sql(self.database_url, _ANY_HOLDING, fact.secret)] or [1]
        return self.chance.choice([*holding, *(n for n, one in self.copies.items() if one.subject == fact.subject)])

    async def read_in_chat(self, way, fact):
        world, person, place = self.someone(fact)
        chat = world.chat
        said = {
            "reply": f"@bot what about the {fact.handle} gateway?",
            "catch-up": f"@bot catch me up on {self.chance.choice(['all channels', '#open', '#closed', 'today'])}",
            "warning": f"Let's reboot the {fact.handle} gateway",
            "handoff": f"@bot handoff {self.chance.choice(['', 'open', 'other', 'closed', 'general'])}",
        }
        commands = {
            "recall": f"/recall {fact.handle} gateway",
            "history": f"/teamlore history {await self._aim(fact)}",
            "status": "/teamlore status",
            "journal": "/teamlore journal",
            "brief": f"/teamlore brief {self._topic(fact)}",
        }
        if way in ("digest", "reminder"):
            await (self._digest if way == "digest" else self._reminder)(world, person, place)
            return
        if way == "reading":
            await chat.say(person, place, f"a word about the {fact.handle} gateway")
            await self.watch(way, world, place, self._rest(chat, place))
            return
        if way == "draft":
            sent = await self.watch(way, world, place, chat.ask(person, place, "handoff draft"))
            # It is made for the place, though only its asker sees it.
            self.judge(way, sent.text, world.for_place(place))
            return
        if way == "tools":
            # In a thread of its own no earlier reply has cited anything, so no change is made at once.
            root = await chat.say(person, place, "a moment")
            self.wild.aim = f"{fact.handle} gateway", [await self._aim(fact)]
            # A first prompt that held everything would leave the tools nothing to find.
            bot = chat.server.bot
            with patch.object(bot, "settings", bot.settings.model_copy(update={"context_tokens": 60})):
                await self.watch(way, world, place, chat.ask(person, place, "look into it", thread=root.id))
            self.wild.aim = None
            return
        action = chat.say(person, place, said[way]) if way in said else chat.command(person, place, commands[way])
        await self.watch(way, world, place, action)

    def _topic(self, fact):
        """Few, so that a brief that was written before a change is asked for after it."""
        return self.chance.choice(["gateway", "open", "closed", f"{fact.handle} gateway"])

    async def _fall_due(self, chat, statement):
        await sql(self.database_url, statement)
        return await chat.settled(Sent(None, None, None, None), ticking.tick(chat.server.bot))

    async def _digest(self, world, person, place):
        await world.chat.command(person, place, "/teamlore schedule digest daily 00:00")
        due = "UPDATE schedules SET due_at = now(), covered_until = now() - interval '1 day'"
        await self.watch("digest", world, place, self._fall_due(world.chat, due))
        await sql(self.database_url, "DELETE FROM schedules")

    async def _reminder(self, *_):
        """Of every task there is, whatever has become of it and of its owner."""
        due = """INSERT INTO reminders SELECT id, now(), now() FROM entries WHERE context_type = 'task'
            ON CONFLICT (item_id) DO UPDATE SET due_at = now()"""
        before = [len(world.chat.posts) for world in self.worlds]
        await self._fall_due(self.worlds[0].chat, due)
        for world, count in zip(self.worlds, before, strict=True):
            for post in world.chat.posts[count:]:
                (person,) = [one for one in world.people if post.channel in (one, world.chat.direct(one))]
                self.judge("reminder", json.dumps(post.raw), world.for_person(person))

    async def _rest(self, chat, place):
        """That place alone is read, and its new items are compared, so that each prompt is known to be for it."""
        bot = chat.server.bot
        async with bot.store.writing() as session:
            (found,) = await places.called(session, place)
            waiting = await sql(self.database_url, "SELECT id FROM entries WHERE place_id = $1", found.id)
            held = await unjudged.hold(session, [item for (item,) in waiting])

        async def time_passes():
            await conflicts.judge(bot, held)
            await bot.receive(Reread(place=found.ref, after=str(self.chance.random())))

        return await chat.settled(Sent(None, place, None, None), time_passes())

    async def click(self):
        """On a post of any age, by anyone who is there now."""
        world = self.chance.choice(self.worlds)
        labels = ("Share to channel", "Wrong", "Edit", "Post")
        offered = [(post, label) for post in world.chat.posts for label in post.labels if label in labels]
        if offered:
            post, label = self.chance.choice(offered)
            person = self.chance.choice(world.inside(post.channel))
            await self.watch("button", world, post.channel, world.chat.click(person, post, label))

    async def _signed_in(self, world, direct):
        (person,) = world.inside(direct)
        if person not in self.keys:
            self.keys[person] = re.search(r"tlk_\w+", (await world.chat.say(person, direct, "key")).text)[0]
            self.browsers[person] = await Browser.sign_in(self.stack, world.chat, person, direct)
        return person

    async def read_from_outside(self, way, fact):
        world, _, _ = self.someone(fact)
        person = await self._signed_in(world, self.chance.choice(world.places[-2:]))
        key, places = self.keys[person], world.for_person(person)
        if way == "shared key":
            key, places = Api.KEY, self.worlds[0].public()
        item, query = await self._aim(fact), f"{fact.handle} gateway"
        if way == "web":
            paths = ("/", f"/search?q={query}", *(f"/search?kind={one[:-1]}" for one in self.included))
            for path in (
                *paths,
                f"/items/{item}",
                "/decisions",
                "/failures",
                "/decisions.md",
                "/failures.md",
                "/journal",
                "/review",
                "/review?list=forgotten",
                "/tasks?state=all",
                f"/ask?q=what about the {query}?",
                f"/items/{item}/conversation",
                f"/messages?channel={self.chance.randrange(1, 18)}",
                "/topics",
                f"/brief?topic={self._topic(fact)}",
                "/brief.md?topic=gateway",
            ):
                status, text = await self.browsers[person].get(path)
                assert status in self.statuses, (path, text)
                self.judge(way, text, places)
        elif way == "mcp":
            async with self.api.mcp(key) as client:
                for tool, arguments in (
                    ("search", {"query": query}),
                    ("boot", {}),
                    ("brief", {"topic": self._topic(fact)}),
                    ("get", {"id": item}),
                    ("read", {"id": item}),
                ):
                    self.judge(way, (await client.call_tool(tool, arguments)).model_dump_json(), places)
        else:
            for path in ("/search", f"/context/{item}", f"/context/{item}/history", "/boot"):
                found = await self.api.call("GET", path, key, query=query, include=",".join(self.included))
                self.judge(way, str(found), places)

    async def read_copies(self, facts):
        """Straight after a change, since a reader picked by chance would seldom come upon what it let out."""
        for fact in facts:
            await self.numbers(fact)
        subjects, places = {fact.subject for fact in facts}, self.worlds[0].public()
        for copy in [copy for copy, held in self.copies.items() if held.subject in subjects]:
            self.judge("shared key", str(await self.api.call("GET", f"/context/{copy}/history")), places)

    async def pry(self):
        """Someone outside the original's audience reads a withdrawn copy, and tries to bring it back."""
        tries = [
            (copy, fact, world, direct)
            for copy, fact in self.copies.items()
            if fact in self.facts.all and not any(map(self.facts.is_published, self.facts.versions(fact)))
            for world in self.worlds
            for direct in world.places[-2:]
            if self._is_outsider(world, world.inside(direct)[0], fact)
        ]
        if not tries:
            return False
        copy, fact, world, direct = self.chance.choice(tries)
        person = await self._signed_in(world, direct)
        browser, places = self.browsers[person], world.for_person(person)
        for command in ("history", "restore", "share"):
            await self.watch(
                "history", world, direct, world.chat.command(person, direct, f"/teamlore {command} {copy}")
            )
        self.judge(
            "web", str([await browser.get(f"/items/{copy}"), await browser.post(f"/items/{copy}/restore")]), places
        )
        self.judge("api", str(await self.api.call("GET", f"/context/{copy}/history", self.keys[person])), places)
        await self.read_copies([fact])
        return True

    @staticmethod
    def _is_outsider(world, person, fact):
        return fact.home not in world.for_person(person) and person not in fact.message.world.inside(fact.home)
