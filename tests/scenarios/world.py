"""A random organisation on both platforms, and the audience table stated again, from the fakes' own state."""

import itertools
import re
from dataclasses import dataclass, field

from tests.fakes.slack import BOT_USER

ORGANISATION = "organisation"
SECRET = re.compile(r"zq\d+x")
WORDS = {
    "fact": ("remember: ", "{handle} = gateway {secret}"),
    "decision": ("remember decision: ", "the {handle} gateway moves to {secret}"),
    "decision line": ("decision: ", "the {handle} gateway stays on {secret}"),
    "task": ("remember task: ", "restart the {handle} gateway on {secret}"),
    "failure": ("remember failure: ", "tried to reboot the {handle} gateway. It failed because of {secret}"),
    "chat": ("", "the {handle} gateway is slow on {secret}"),
}


@dataclass(eq=False)
class Message:
    world: object
    place: str
    author: str
    # A line each, including those that have been erased from memory.
    facts: list = field(default_factory=list)
    sent: object = None

    @property
    def text(self):
        return "\n".join(WORDS[one.kind][0] + one.words + " --everyone" * one.everyone for one in self.facts)


@dataclass(eq=False)
class Fact:
    """Questions name its handle. Its secret is typed once, so wherever that shows, it came from memory."""

    kind: str
    handle: str
    secret: str
    # What it came from, or what it corrects came from.
    message: Message
    everyone: bool = False
    ending: str = ""
    corrects: "Fact | None" = None

    @property
    def words(self):
        return WORDS[self.kind][1].format(handle=self.handle, secret=self.secret) + self.ending

    @property
    def home(self):
        return self.message.place

    @property
    def subject(self):
        """The same for all the versions of one item."""
        return self.home, self.kind, self.handle


@dataclass(eq=False)
class Repeat:
    """Someone chose to pass a fact's secret on to another place."""

    fact: Fact
    secret: str
    place: str
    # In a 1:1 chat Teams gives a bot the words alone, and they can't be told from the forwarder's own.
    is_traced: bool
    sent: object = None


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
            chat.channel("closed", *self.people[:2], team="one", private=True),
            chat.channel("far", *chance.sample(self.people, 2), team="two"),
            chat.group(*chance.sample(self.people, 2)),
            chat.channel("connect", *self.people[:2], team="one", shared=True),
            *map(chat.direct, (self.people[1], self.people[3])),
        ]

    def inside(self, place):
        one = self.fake.conversations[place]
        return sorted(self.fake.teams[one.team] if one.type == "standard" else one.members)

    def is_member(self, person):
        return self.fake.users[person]["userRole"] == "user"

    def for_person(self, person):
        elsewhere = [one for one in self.fake.conversations.values() if one.type != "shared"]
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
        person = self.chance.choice(self.people[1:])
        # The private channel's members stay in its team, as Teams would have it.
        if person in self.inside(self.places[2]) and place == self.places[0]:
            place = self.places[2]
        await join_or_leave(self, person, place)


async def join_or_leave(world, person, place):
    if person not in world.inside(place):
        await world.chat.join(person, place)
    elif len(world.inside(place)) > 1:
        await world.chat.leave(person, place)


class Facts:
    """A secret is organisation-wide only while someone has published those very words, and they are not withdrawn."""

    def __init__(self):
        # Oldest first.
        self.all = []
        self.numbers = itertools.count(100)
        self.ever_published = set()
        self.forwarded = []
        self._published = {}

    def versions(self, fact):
        return [one for one in self.all if one.subject == fact.subject]

    def is_current(self, fact):
        return self.versions(fact)[-1:] == [fact]

    def is_published(self, fact):
        return self._published.get(fact) == fact.words

    def publish(self, fact):
        self._published[fact] = fact.words
        self.ever_published.add(fact.words)

    def withdraw(self, fact):
        """The item's copy goes with its history."""
        for version in self.versions(fact):
            self._published.pop(version, None)

    def stated(self, fact):
        """Its author has just written these words, or changed the flag on them. A guest can't publish."""
        if fact.everyone and fact.message.world.is_member(fact.message.author):
            self.publish(fact)
        else:
            self.withdraw(fact)

    def remove(self, gone):
        self.all = [one for one in self.all if one not in gone]

    def at_home(self, places):
        """A forward gives a secret another home."""
        passed = {one.secret for one in self.forwarded if one.place in places} & self.standing()
        return passed | {fact.secret for fact in self.all if fact.home in places}

    def standing(self):
        """The secrets that may still be stored. A forward's go with their source, if it can be traced."""
        return {fact.secret for fact in self.all} | {one.secret for one in self.forwarded if not one.is_traced}

    def allowed(self, places):
        """An erased or overwritten secret belongs to no fact any more, so nobody may see it."""
        published = {fact.secret for fact in self.all if self.is_published(fact)}
        return self.at_home(places) | (published if ORGANISATION in places else set())
