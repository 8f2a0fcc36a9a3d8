"""A random organisation on both platforms, and the audience table stated again, from the fakes' own state."""

import itertools
import re
from dataclasses import dataclass

from tests.fakes.slack import BOT_USER

ORGANISATION = "organisation"
SECRET = re.compile(r"zq\d+x")


@dataclass
class Fact:
    """Questions name its handle. Its secret is typed once, so wherever that shows, it came from memory."""

    handle: str
    secret: str
    homes: set
    chat: object
    sent: object
    item: int | None


class SlackWorld:
    def __init__(self, chat, chance):
        self.chat, self.chance, self.fake = chat, chance, chat.fake
        self.people = [*map(chat.user, ("Ana", "Bo", "Cy")), chat.user("Gus", guest=True)]
        self.places = [
            chat.channel("open", *self.people[:3]),
            chat.channel("other", *self.people[:2]),
            chat.channel("closed", self.people[0], private=True),
            chat.channel("mixed", *chance.sample(self.people, 3), private=chance.random() < 0.5),
            chat.channel("connect", *self.people[1:3], shared=True),
            chat.group(*chance.sample(self.people, 2)),
            *map(chat.direct, self.people[2:]),
        ]

    def inside(self, place):
        return sorted(self.fake.channels[place].members - {BOT_USER})

    def is_member(self, person):
        return not self.fake.users[person]["is_restricted"]

    def public(self):
        return {one.id for one in self.fake.channels.values() if one.type == "public_channel"} | {ORGANISATION}

    def for_person(self, person):
        own = {place for place in self.places if person in self.inside(place)}
        return own | (self.public() if self.is_member(person) else set())

    def for_place(self, place):
        channel = self.fake.channels[place]
        if channel.type == "im":
            return self.for_person(self.inside(place)[0])
        trusted = not channel.shared and all(map(self.is_member, self.inside(place)))
        return {place} | (self.public() if trusted else set())

    async def change(self):
        place, person, roll = self.chance.choice(self.places[:5]), self.chance.choice(self.people), self.chance.random()
        if roll < 0.15:
            await self.chat.make_private(place)
        elif roll < 0.35:
            await self.chat.change_user(person, is_restricted=self.is_member(person))
        else:
            await join_or_leave(self, person, place)


class TeamsWorld:
    def __init__(self, chat, chance):
        self.chat, self.chance, self.fake = chat, chance, chat.fake
        self.fake.enforce_rate = False
        self.people = [*map(chat.user, ("Di", "Ed", "Flo")), chat.user("Hal", guest=True)]
        self.places = [
            chat.channel("open", *self.people[:2], team="one"),
            chat.channel("other", *self.people[:2], team="one"),
            chat.channel("closed", self.people[0], team="one", private=True),
            chat.channel("far", *chance.sample(self.people, 2), team="two"),
            chat.group(*chance.sample(self.people, 2)),
            chat.channel("connect", *self.people[:2], team="one", shared=True),
            *map(chat.direct, (self.people[0], self.people[3])),
        ]

    def inside(self, place):
        one = self.fake.conversations[place]
        return sorted(self.fake.teams[one.team] if one.type == "standard" else one.members)

    def is_member(self, person):
        return self.fake.users[person]["userRole"] == "user"

    def for_person(self, person):
        elsewhere = [one for one in self.fake.conversations.values() if one.type not in ("private", "shared")]
        return {one.id for one in elsewhere if person in self.inside(one.id)} | (
            {ORGANISATION} if self.is_member(person) else set()
        )

    def for_place(self, place):
        here = self.fake.conversations[place]
        if here.type == "personal":
            return self.for_person(self.inside(place)[0])
        if here.type == "shared" or not all(map(self.is_member, self.inside(place))):
            return {place}
        standard = {
            one.id for one in self.fake.conversations.values() if (one.type, one.team) == ("standard", here.team)
        }
        return {place, ORGANISATION} | standard

    async def change(self):
        place = self.chance.choice([self.places[0], *self.places[3:5]])
        # The private channel's member stays in its team, as Teams would have it.
        await join_or_leave(self, self.chance.choice(self.people[1:]), place)


async def join_or_leave(world, person, place):
    if person not in world.inside(place):
        await world.chat.join(person, place)
    elif len(world.inside(place)) > 1:
        await world.chat.leave(person, place)


class Facts:
    def __init__(self):
        self.all = []
        self.numbers = itertools.count(100)

    def allowed(self, places):
        """An erased or overwritten secret belongs to no fact any more, so nobody may see it."""
        return {fact.secret for fact in self.all if fact.homes & places}
