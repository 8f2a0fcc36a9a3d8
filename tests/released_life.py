"""What two teams, one on Slack and one on Teams, do with the release before it is stopped."""

import asyncio
import copy
import re
from dataclasses import dataclass, field

from tests.fakes.chat import Sent
from tests.support import Api, Browser, eventually

PRIVATE = "the acquisition target is Initech"
ERASED = "On wombats. remember: the wombat code is 4711"
# A word each from an erased item, a deleted message, and what was said during a pause.
GONE = ("wombat", "quokka", "numbat")
RETRY = "how about we move the kafka brokers to spot?"
_FAILURE = "we tried the kafka brokers on spot instances yesterday, it lost 20 minutes of pings. use reserved instances"
_WORK = (
    "We need the invoices off the old ledger before March",
    "the dry run on staging passed",
    "I'll write the rollback script",
)
# Each has one clear best match. Fainter ones come and go after an import, whose new vectors differ slightly.
_QUERIES = ("staging-db", "when is sprint retro", "kafka on spot", "name of the wireless network", "recharts")


class Team:
    def __init__(self, chat, api):
        self.chat, self.api = chat, api
        self.ana, self.bo, self.cy = (chat.user(name) for name in ("Ana", "Bo", "Cy"))
        self.board = chat.channel("board", self.ana, private=True)
        self._channels = {}
        # By the name of their part in the story.
        self.items, self.posts, self.said = {}, {}, {}
        self.keys, self.browser, self.deleted = {}, None, None

    def channel(self, name):
        """Each story has its own, since Teams takes only a few posts a second in one."""
        if name not in self._channels:
            self._channels[name] = self.chat.channel(name, self.ana, self.bo, self.cy)
        return self._channels[name]

    async def save(self, name, channel, text, user=None, thread=None):
        said = await self.chat.say(user or self.ana, self.channel(channel), text, thread)
        self.said[name], self.items[name], self.posts[name] = said, said.item, said.post

    async def command(self, channel, line, user=None):
        return await self.chat.command(user or self.ana, self.channel(channel), line)

    async def discuss(self, channel, *texts):
        root = await self.chat.say(self.ana, self.channel(channel), texts[0])
        for number, text in enumerate(texts[1:]):
            await self.chat.say((self.bo, self.ana)[number % 2], root.channel, text, root.id)
        return root

    async def get(self, path, **query):
        return await self.api.get(path, self.keys[self.ana], **query)

    async def history(self, name):
        return await self.get(f"/context/{self.items[name]}/history")

    async def current(self, name):
        return await self.get(f"/context/{self.items[name]}")

    async def found(self, query, **filters):
        results = (await self.get("/search", query=query, limit=100, **filters))["results"]
        return {result["id"]: result for result in results}

    def posts_under(self, said):
        return [post for post in self.chat.posts if (post.channel, post.thread) == (said.channel, said.id)]


@dataclass
class Life:
    teams: list
    api: Api
    api_item: int | None = None
    # As the release left them.
    answers: dict = field(default_factory=dict)
    export: str = ""
    _platforms: list = field(default_factory=list)

    def connect(self, server):
        self.api.url = server.url
        for team in self.teams:
            team.chat.server = server
            if team.browser:
                team.browser.url = server.url

    async def each(self, step, *arguments):
        await asyncio.gather(*(step(team, *arguments) for team in self.teams))

    def _state(self):
        slack, teams = (team.chat.fake for team in self.teams)
        yield from ((slack, "posts"), (slack, "channels"), (teams, "posts"), (teams, "conversations"))
        yield from ((team, name) for team in self.teams for name in ("posts", "items"))

    def keep_platforms(self):
        self._platforms = copy.deepcopy([getattr(owner, name) for owner, name in self._state()])

    def rewind_platforms(self):
        """Slack and Teams are again as the release left them, so that one life serves several upgrades."""
        for (owner, name), value in zip(self._state(), copy.deepcopy(self._platforms), strict=True):
            setattr(owner, name, value)

    async def read_api(self):
        """The status and body of every read, for the shared key and each personal one."""
        keys = {"shared": Api.KEY} | {user: key for team in self.teams for user, key in team.keys.items()}
        reads = [("shared", f"/context/{self.api_item}/history", {})]
        for team in self.teams:
            reads += [(team.ana, f"/context/{item}/history", {}) for item in team.items.values()]
            reads += [(team.ana, "/search", {"query": text, "include": "messages", "limit": 1}) for text in _QUERIES]
        for who in keys:
            latest = {"query": "", "include": "messages", "limit": 100}
            reads += [(who, "/search", latest), (who, "/boot", {"budget": 100_000})]
        return {
            f"{who}: {path} {query}": list(await self.api.call("GET", path, keys[who], **query))
            for who, path, query in reads
        }


async def live(life, server, model, stack):
    """Ends with the server killed. `stack` keeps the browsers open."""
    life.connect(server)
    life.api_item = await life.api.put("invoice-day", "invoices go out on the 1st")
    await life.api.put("invoice-day", "invoices go out on the 3rd", details={"größe": [1, 2.5, None]})
    await life.api.put("tone", "answer briefly", "rule")
    await life.each(_sign_in, stack)
    for story in (_save_facts, _curate, _disagree, _fail, _carry_on, _keep_out):
        await life.each(story)
    await server.reschedule("now()")
    await server.settle()
    await life.each(_note_decision)
    await _leave_work_waiting(life, server, model)
    await server.until_embedded(life.api.http)
    life.answers = await life.read_api()
    server.process.kill()
    await server.process.wait()
    life.teams[0].chat.fake.faults.clear()
    model.gate.set()
    life.keep_platforms()


async def _sign_in(team, stack):
    for user in (team.ana, team.bo):
        team.keys[user] = re.search(r"key is `?([\w-]+)", (await team.command("lobby", "/teamlore key", user)).text)[1]
    team.browser = await Browser.sign_in(stack, team.chat, team.ana, team.channel("lobby"))


async def _save_facts(team):
    for region in ("eu1", "eu2", "eu3"):
        await team.save("versioned", "ops", f"remember: staging-db = stg_{region}")
    await team.save("mistake", "ops", "remember: the moon is made of cheese")
    await team.save("by Cy", "ops", "remember: the plants are watered on Mondays", team.cy)
    team.posts["erase Cy"] = (await team.command("ops", "/teamlore erase me", team.cy)).post
    team.said["private"] = await team.chat.say(team.ana, team.board, f"remember: {PRIVATE}")
    team.items["private"] = team.said["private"].item

    await team.save("wifi", "office", "remember: the wifi is called Lighthouse")
    team.posts["answer"] = (await team.chat.ask(team.bo, team.channel("office"), "what is the wifi called?")).post
    for name in ("form", "second form"):
        team.posts[name] = (await team.chat.click(team.bo, team.posts["answer"], "Wrong")).post
    team.posts["recall"] = (await team.command("office", "/recall wifi Lighthouse", team.bo)).post


async def _curate(team):
    await team.save("forgotten", "desk", "remember: the printer is on floor two")
    team.posts["forgotten"] = (await team.command("desk", f"/teamlore forget {team.items['forgotten']}")).post
    # What is shared is seen on both platforms, so each shares its own.
    text = {"slack": "expenses are due monthly", "teams": "badges are collected at reception"}[team.chat.platform]
    await team.save("original", "desk", f"remember: {text}")
    shared = await team.command("desk", f"/teamlore share {team.items['original']}")
    team.posts["copy"], team.items["copy"] = shared.post, int(re.findall(r"#(\d+)", shared.text)[1])


async def _disagree(team):
    await team.save("old retro", "rituals", "remember: sprint retro is thursdays at 15:00")
    await team.save("new retro", "rituals", "remember: sprint retro moved to fridays at 11:00", team.bo)
    await team.save("old limit", "rituals", "remember: the upload limit is 20 MB")
    await team.save("new limit", "rituals", "remember: the upload limit is 50 MB", team.bo)


async def _fail(team):
    await team.save("failure", "infra", f"remember failure: {_FAILURE}")
    await team.save(
        "repeat", "infra", "remember failure: ran kafka brokers on spot instances again. two were reclaimed", team.bo
    )
    for name in ("warning", "second warning"):
        team.posts[name] = (await team.chat.say(team.bo, team.channel("infra"), RETRY)).post


async def _carry_on(team):
    await team.save("task", "chores", "remember task: @bo renew the certificate")
    await team.save("closed task", "chores", "remember task: @bo order new chairs")
    team.posts["closed task"] = (await team.command("chores", f"/teamlore done {team.items['closed task']}")).post
    thread = await team.discuss("ledger", *_WORK)
    team.posts["handoff"] = (await team.chat.ask(team.ana, thread.channel, "handoff to @bo", thread=thread.id)).post
    (team.items["handoff"],) = await team.found("", context_type="handoff", channel=thread.channel)
    team.said["decision"] = await team.discuss(
        "labels", "which queue for the label jobs, sqs or rabbit?", "ok let's go with sqs for label jobs"
    )


async def _keep_out(team):
    chat = team.chat
    await team.save("erased", "vault", ERASED)
    await team.command("vault", f"/teamlore erase {team.items['erased']}")
    team.deleted = chat.write(team.ana, team.channel("vault"), "remember: the quokka cluster is in Perth")
    message_id = (await chat.send(team.deleted)).post.thread
    await chat.delete(Sent(message_id, team.channel("vault"), None, team.ana))
    await team.command("paused", "/teamlore pause")
    await chat.say(team.bo, team.channel("paused"), "the numbat is off the record")


async def _note_decision(team):
    (note,) = team.posts_under(team.said["decision"])
    team.posts["decision"], team.items["decision"] = note, Sent(None, None, None, None, [note]).item


async def _leave_work_waiting(life, server, model):
    slack = life.teams[0]
    await _park_a_tag(slack, server)
    await life.each(_leave_unread)
    asked = len(model.requests)
    model.gate.clear()
    await life.each(_queue_behind_a_question)
    await model.until_asked(asked + len(life.teams))

    refusals = slack.chat.fake.faults["chat.postMessage"] = [429] * 1000
    slack.said["unconfirmed"] = await slack.chat.say(
        slack.ana, slack.channel("busy"), "remember: the bike shed is green", wait=False
    )
    await eventually(lambda: len(refusals) < 1000)


async def _park_a_tag(team, server):
    """The release can't read a profile that has no id."""
    users, newcomer = team.chat.fake.users, team.chat.user("Dee")
    channel = team.chat.channel("welcome", team.ana, newcomer)
    written = team.chat.write(newcomer, channel, "remember: visitors park behind the bakery")
    del users[newcomer]["id"]
    await team.chat.send(written)
    users[newcomer]["id"] = newcomer
    team.said["parked"] = Sent(written[0]["ts"], channel, None, newcomer)
    assert await server.jobs("state = 'parked'") == 1


async def _leave_unread(team):
    team.said["unread"] = await team.discuss(
        "charts", "which library for the graphs, recharts or uplot?", "ok let's go with uplot for the graphs"
    )
    await team.save("lunch", "canteen", "remember: lunch is at noon")
    await team.save("to undo", "canteen", "remember: soup is free", thread=team.said["lunch"].id)


async def _queue_behind_a_question(team):
    """A thread's events run in order, so these all wait for the model."""
    chat, root = team.chat, team.said["lunch"]
    await chat.ask(team.bo, root.channel, "when is lunch?", thread=root.id, wait=False)
    await chat.say(team.bo, root.channel, "remember: dessert = tiramisu", root.id, wait=False)
    with chat.without_waiting():
        await chat.click(team.ana, team.posts["to undo"], "Undo")
