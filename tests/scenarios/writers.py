"""Every way to change memory. Each tells the model in `world` what was meant, and is true if it did something."""

from dataclasses import replace

from tests.scenarios.readers import Readers
from tests.scenarios.world import WORDS, Fact, Message

REARRANGINGS, REWORDINGS = ("reorder", "add above", "drop"), ("typo", "secret", "flag")
MOVES = (*REARRANGINGS, *REWORDINGS)


class Writers(Readers):
    kinds, rewordings = tuple(WORDS), REWORDINGS

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.messages = []
        # By fact: who shared it and the reply with Undo; and the post that offers Share, with the words it was for.
        self._undos, self._offers = {}, {}

    def _secret(self):
        return f"zq{next(self.facts.numbers)}x"

    def _fact(self, message, kind=None, handle=None):
        kind = kind or self.chance.choice([one for one in self.kinds if one != "chat"])
        everyone = kind != "chat" and self.chance.random() < 0.4
        return Fact(kind, handle or f"hub{next(self.facts.numbers)}", self._secret(), message, everyone)

    def _current(self, condition=lambda _: True):
        """Some item's latest words, and someone in its place: a full member, if there is one."""
        facts = [one for one in self.facts.all if one.kind != "chat" and self.facts.is_current(one) and condition(one)]
        if not facts:
            return None, None
        world = (fact := self.chance.choice(facts)).message.world
        inside = world.inside(fact.home)
        return fact, self.chance.choice([one for one in inside if world.is_member(one)] or inside)

    def _watch_at_home(self, fact, action):
        return self.watch("reply", fact.message.world, fact.home, action)

    async def _command(self, person, fact, line):
        return await self._watch_at_home(fact, fact.message.world.chat.command(person, fact.home, f"/teamlore {line}"))

    async def _click(self, person, fact, post, label, **typed):
        return await self._watch_at_home(fact, fact.message.world.chat.click(person, post, label, **typed))

    def _reworded(self, fact, sent):
        for version in self.facts.versions(fact):
            self._undos.pop(version, None)
        for post in sent.posts:
            if post.labels.count("Share") == 1:
                self._offers[fact] = post, fact.words

    async def _say(self, way, message):
        world = message.world
        self.facts.all += message.facts
        for fact in message.facts:
            self.facts.stated(fact)
        said = world.chat.say(message.author, message.place, message.text)
        message.sent = await self.watch(way, world, message.place, said)
        self.messages.append(message)
        self._reworded(message.facts[0], message.sent)
        await self.read_copies(message.facts)
        return True

    async def write(self, kind=None):
        world, person, place = self.someone()
        message, kind = Message(world, place, person), kind or self.chance.choice(self.kinds)
        more = 0 if kind == "chat" else self.chance.choice([0, 1, 1, 2])
        message.facts = [self._fact(message, kind), *(self._fact(message) for _ in range(more))]
        return await self._say("reply", message)

    async def contradict(self, about):
        """Under the same key, in any place."""
        world, person, place = self.someone(about)
        return await self._say_of(about, "conflict", Message(world, place, person))

    async def give_new_value(self):
        fact, person = self._current(lambda one: one.kind == "fact" and self.facts.is_published(one))
        return bool(fact) and await self._say_of(fact, "reply", Message(fact.message.world, fact.home, person))

    async def _say_of(self, about, way, message):
        message.facts = [self._fact(message, "fact", about.handle)]
        # A guest may not replace what others said, so that would be no new value.
        if not message.world.is_member(message.author) and self.facts.versions(message.facts[0]):
            return False
        return await self._say(way, message)

    def changeable(self):
        """The messages whose authors are still there, with those that publish from a closed place most often."""
        there = [one for one in self.messages if one.author in one.world.inside(one.place)]
        closed = [one for one in there if one.place not in self.worlds[0].public()]
        return there + [one for one in closed if any(map(self.facts.is_published, one.facts))] * 3

    async def edit(self, message, moves=None):
        """Makes one or two moves in one edit, and returns those that changed something."""
        before = {fact: (fact.words, fact.everyone) for fact in message.facts}
        both = [self.chance.choice(self.rewordings), self.chance.choice(REARRANGINGS)]
        moves = moves or self.chance.choice([both, both, both, both[:1], both[1:]])
        moves = [move for move in moves if self._move(move, message)]
        changed = [fact for fact in message.facts if before.get(fact) != (fact.words, fact.everyone)]
        # A guest's `--everyone` is refused, and counts once they send it again as a full member.
        refused = [one for one in message.facts if one.everyone and one.words not in self.facts.ever_published]
        for fact in (*changed, *filter(self.facts.is_current, refused if moves else ())):
            self.facts.stated(fact)
        if moves:
            edit = message.world.chat.edit(message.sent, message.text)
            sent = await self.watch("reply", message.world, message.place, edit)
            for fact in changed:
                self._reworded(fact, sent if len(changed) == 1 else replace(sent, posts=[]))
        return moves

    def _move(self, move, message):
        facts = message.facts
        # What an edit does to words that something later has replaced is not laid down.
        current = [one for one in facts if self.facts.is_current(one)]
        some = self.chance.sample(current, self.chance.randint(1, len(current))) if current else []
        if move == "secret" and some:
            for fact in some:
                fact.secret, fact.kind = self._secret(), "fact" if fact.kind == "chat" else fact.kind
        elif facts[0].kind == "chat":
            return False
        elif move == "typo" and some:
            for fact in some:
                fact.ending += " now"
        elif move == "flag" and some:
            some[0].everyone = not some[0].everyone
        elif move == "reorder" and facts[1:]:
            facts.reverse()
        elif move == "add above":
            facts.insert(0, self._fact(message))
            self.facts.all.append(facts[0])
        elif move == "drop" and facts[1:]:
            facts.remove(dropped := self.chance.choice(facts))
            self.facts.remove([dropped, *(one for one in self.facts.all if one.corrects is dropped)])
        else:
            return False
        return True

    async def delete(self, message):
        self.messages.remove(message)
        self.facts.remove([one for one in self.facts.all if one.message is message])
        await message.world.chat.delete(message.sent)
        return True

    async def erase(self):
        fact, _ = self._current(lambda one: one.message in self.changeable())
        item, _ = await self.numbers(fact) if fact else (None, None)
        # The bot is held to its word: asking the store instead would excuse an erasure that did nothing.
        if erased := item and "Erased" in (await self._command(fact.message.author, fact, f"erase {item}")).text:
            self.facts.remove(self.facts.versions(fact))
        return erased

    async def share(self):
        fact, person = self._current(lambda one: not self.facts.is_published(one))
        return bool(fact) and await self._share(fact, person)

    async def _share(self, fact, person):
        item, _ = await self.numbers(fact)
        if item is None:
            return False
        post = (await self._command(person, fact, f"share {item}")).post
        if shared := "Undo" in post.labels and fact.message.world.is_member(person):
            self.facts.publish(fact)
            self._undos[fact] = person, post
        await self.read_copies([fact])
        return shared

    async def accept_offer(self):
        """Presses Share, however the words have changed since it was offered."""
        if not self._offers.keys() & {*self.facts.all}:
            await self.correct()
        if not (offers := [fact for fact in self._offers if fact in self.facts.all]):
            return False
        (post, words), world = self._offers.pop(fact := self.chance.choice(offers)), fact.message.world
        person = self.chance.choice(world.inside(fact.home))
        if "Share" not in post.labels:
            return False
        if words == fact.words and self.facts.is_current(fact) and world.is_member(person):
            self.facts.publish(fact)
        await self._click(person, fact, post, "Share")
        await self.read_copies(self.facts.versions(fact))
        return True

    async def withdraw(self):
        fact, person = self._current(self.facts.is_published)
        item, copy = await self.numbers(fact) if fact else (None, None)
        if copy is None:
            return False
        sharer, post = self._undos.pop(fact, (None, None))
        if sharer in fact.message.world.inside(fact.home):
            withdrawn = "Undone" in (await self._click(sharer, fact, post, "Undo")).text
        else:
            forgot = await self._command(person, fact, f"forget {self.chance.choice([copy, copy, item or copy])}")
            withdrawn = "Restore" in forgot.post.labels
        if withdrawn:
            self.facts.withdraw(fact)
        await self.read_copies([fact])
        return withdrawn

    async def correct(self):
        """Answers cite a copy in its original's place, so any sharing is done while the form is open."""
        fact, person = self._current(lambda one: not self.facts.is_published(one))
        if fact is None or not fact.message.world.is_member(person) or not (form := await self._form(fact, person)):
            return False
        if self.chance.random() < 0.7:
            await self._share(fact, person)
        correction = replace(fact, secret=self._secret(), everyone=False, corrects=fact.corrects or fact)
        self.facts.all.append(correction)
        self.facts.withdraw(fact)
        sent = await self._click(person, fact, form, "Save", form=correction.words)
        assert correction.words in sent.shown, sent.text
        self._reworded(correction, sent)
        await self.read_copies([correction])
        return True

    async def _form(self, fact, person):
        """From Edit on its confirmation, or else from Wrong on an answer."""
        item, _ = await self.numbers(fact)
        if item is None:
            return None
        posts, label = fact.message.sent.posts, "Edit"
        if not any(card.id == item and label in card.labels for post in posts for card in post.cards):
            self.model.script.append(f"It is on record. [#{item}]")
            asked = fact.message.world.chat.ask(person, fact.home, f"what about the {fact.handle} gateway?")
            posts, label = (await self._watch_at_home(fact, asked)).posts, "Wrong"
            self.model.script.clear()
        for post in posts:
            if item in (offered := [card.id for card in post.cards if label in card.labels]):
                opened = (await self._click(person, fact, post, label, position=offered.index(item))).post
                return opened if opened.form else None
        return None
