"""Files, forwards and previews in a random life. Each step is true if it put the table in `world` to the test."""

import json

from tests.scenarios.world import Message, Repeat
from tests.scenarios.writers import Writers
from tests.support import sql

_PART = "SELECT id FROM entries WHERE tier = 'document' AND strpos(text, $1) > 0"


class Sharers(Writers):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        # The messages that files were shared in. Each has one fact, which is in its file.
        self.uploads, self.repeats = [], []

    async def _ask_under(self, world, sent):
        """The prompt, which then holds the thread as the platform still shows it."""
        thread = None if sent.channel in world.places[-2:] else sent.id
        person = self.chance.choice(world.inside(sent.channel))
        asked = world.chat.ask(person, sent.channel, "what does this say of the gateway?", thread=thread)
        await self.watch("reply", world, sent.channel, asked)
        return json.dumps(self.model.requests[-1])

    async def _look_for(self, fact):
        await self.read_in_chat(self.chance.choice(["reply", "recall"]), fact)
        await self.read_from_outside(self.chance.choice(["api", "shared key", "mcp", "web"]), fact)

    async def share_file(self):
        world, person, place = self.someone()
        message = Message(world, place, person)
        message.facts = [fact := self._fact(message, "chat")]
        self.facts.all.append(fact)
        shared = world.chat.share_file(person, place, f"{fact.handle}.txt", fact.words)
        message.sent = await self.watch("reply", world, place, shared)
        self.uploads.append(message)
        await self._look_for(fact)
        return fact.secret in await self._ask_under(world, message.sent)

    async def remove_file(self):
        there = [one for one in self.uploads if one.author in one.world.inside(one.place)]
        if not there:
            return False
        (fact,), chat = (message := self.chance.choice(there)).facts, message.world.chat
        parts = await sql(self.database_url, _PART, fact.secret)
        # Teams tells no bot that a file was deleted.
        how = self.chance.choice(["message", *["erase"] * bool(parts), *["file"] * (chat.platform == "slack")])
        if how == "erase":
            assert "Erased" in (await self._command(message.author, fact, f"erase {parts[0][0]}")).text
        else:
            await (chat.delete if how == "message" else chat.delete_file)(message.sent)
        self.uploads.remove(message)
        self.facts.remove([fact])
        await self._look_for(fact)
        return bool(parts)

    def _route(self, worlds, is_seen):
        """A message, someone who can read it, and another place of theirs that may or may not see its place."""
        routes = [
            (message, person, place)
            for message in self.messages
            if (world := message.world) in worlds
            for person in world.inside(message.place)
            for place in world.places
            if place != message.place
            and person in world.inside(place)
            and (message.place in world.for_place(place)) == is_seen
        ]
        return self.chance.choice(routes) if routes else (None, None, None)

    async def _repeated(self, source, sent):
        """Whether the source's words reached a prompt where they are repeated."""
        self.repeats.append((source, sent))
        world = source.world
        # An item that held the words of tags would be mistaken for theirs when a change is aimed.
        if source.facts[0].kind == "chat":
            await self.watch("reply", world, sent.channel, world.chat.shortcut(sent.user, sent, "Remember this"))
        await self._look_for(self.chance.choice(source.facts))
        prompt = await self._ask_under(world, sent)
        return any(fact.secret in prompt for fact in source.facts)

    async def forward(self):
        source, person, place = self._route(self.worlds, is_seen=False)
        if source is None:
            return False
        world = source.world
        is_traced = world.chat.platform == "slack" or place not in world.places[-2:]
        self.facts.forwarded += (passed := [Repeat(fact, fact.secret, place, is_traced) for fact in source.facts])
        sent = await self.watch("reply", world, place, world.chat.forward(person, place, source.sent, "look"))
        for one in passed:
            one.sent = sent
        return await self._repeated(source, sent)

    async def preview(self, *, is_seen):
        """The table stays as it is: a preview lets nobody see more. Only Slack has them."""
        source, person, place = self._route(self.worlds[:1], is_seen)
        if source is None:
            return False
        world = source.world
        asked = world.chat.paste_link(person, place, source.sent, "@bot what about this gateway?", at_once=True)
        await self.watch("reply", world, place, asked)
        sent = await self.watch("reply", world, place, world.chat.paste_link(person, place, source.sent, "look"))
        return await self._repeated(source, sent) == is_seen

    async def remove_repeat(self):
        if not self.repeats:
            return False
        self.repeats.remove(repeat := self.chance.choice(self.repeats))
        source, sent = repeat
        self.facts.forwarded = [one for one in self.facts.forwarded if one.sent is not sent]
        await source.world.chat.delete(sent)
        asked = source.world.chat.command(
            source.world.inside(sent.channel)[0], sent.channel, f"/recall {source.facts[0].handle} gateway"
        )
        await self.watch("recall", source.world, sent.channel, asked)
        return True

    async def remove_source(self):
        """The platform goes on showing its words where they were repeated."""
        standing = [(source, sent) for source, sent in self.repeats if source in self.changeable()]
        if not standing:
            return False
        source, sent = self.chance.choice(standing)
        await (self.delete(source) if self.chance.random() < 0.6 else self.edit(source, ["secret"]))
        await self._ask_under(source.world, sent)
        return True
