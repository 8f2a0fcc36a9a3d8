"""Whether askers get their full audience in a large Slack workspace, under its rate limits. See docs/benchmarks.md.

python -m benchmarks.large_workspace [--warm-up 90]
"""

import argparse
import asyncio
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any

from benchmarks.measures import machine, percentiles
from benchmarks.product import Bench
from benchmarks.workspace import workspace
from tests.fakes.limits import RateLimits
from tests.fakes.slack import BOT_USER, TIERS

PUBLIC_CODE = "zq0x"
QUESTION = "what is the gate code?"
_CODE = re.compile(r"zq\d+x")
_PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class Size:
    # Full members, who are all in one channel.
    people: int = 10_000
    guests: int = 200
    channels: int = 2_000
    # The channels that the bot is in. Of those, some are private, and some are public and have guests.
    joined: int = 300
    private: int = 40
    with_guests: int = 5
    # The most members of any other channel.
    members: int = 500
    questions: int = 50
    recalls: int = 100


@dataclass(frozen=True)
class Ask:
    kind: str
    user: str
    channel: str
    text: str
    # The code that a full audience finds, and all those that this one may see.
    wanted: str | None
    allowed: frozenset[str]


@dataclass(frozen=True)
class Outcome:
    ask: Ask
    # None if no reply came.
    seconds: float | None
    seen: frozenset[str]

    @property
    def is_full(self) -> bool:
        return self.ask.wanted in self.seen

    @property
    def leaks(self) -> bool:
        return not self.seen <= self.ask.allowed


class Company:
    """One code is saved in a public channel, and another in each private one, so a reply shows whose it drew on."""

    def __init__(self, slack: Any, size: Size) -> None:
        self._slack, self._chance = slack, random.Random(1)
        people = [slack.user(f"Member{number}") for number in range(size.people)]
        guests = [slack.user(f"Guest{number}", guest=True) for number in range(size.guests)]
        askers = self._chance.sample(people, size.questions + size.recalls + size.with_guests)
        questioners, recallers = askers[: size.questions], askers[size.questions : size.questions + size.recalls]

        def channel(name: str, *members: str, **how: bool) -> str:
            crowd = self._chance.sample(people, self._chance.randint(2, size.members))
            return str(slack.channel(name, *members, *crowd, **how))

        general = slack.channel("general", *people)
        self._facts = {channel("facilities"): f"the gate code is {PUBLIC_CODE}"}
        self._private: dict[str, str] = {}
        self.asks: list[Ask] = []
        for number in range(1, size.private + 1):
            vault = channel(f"vault{number}", *recallers[number - 1 :: size.private], private=True)
            self._private[vault] = f"zq{number}x"
            self._facts[vault] = f"the code of vault{number} is zq{number}x"
        for number, user in enumerate(recallers):
            vault_number = number % size.private + 1
            words, allowed = f"code of vault{vault_number}", self._readable_by(user)
            self.asks.append(Ask("recall", user, general, words, f"zq{vault_number}x", allowed))
        for number, user in enumerate(questioners):
            where = channel(f"team{number}", user) if number % 10 else general
            self.asks.append(Ask("question", user, where, QUESTION, PUBLIC_CODE, frozenset({PUBLIC_CODE})))
        for number, host in enumerate(askers[size.questions + size.recalls :]):
            where = channel(f"vendors{number}", host, *guests[number :: size.with_guests])
            self.asks.append(Ask("question", host, where, QUESTION, None, frozenset()))
            self.asks.append(Ask("recall", guests[number], where, "code", None, frozenset()))
        for number in range(len(slack.fake.channels), size.channels):
            channel(f"room{number}", private=number % 10 == 0, bot=number < size.joined)
        self._chance.shuffle(self.asks)

    def _readable_by(self, user: str) -> frozenset[str]:
        own = (code for vault, code in self._private.items() if user in self._slack.fake.channels[vault].members)
        return frozenset({PUBLIC_CODE, *own})

    async def _reply(self, since: int, is_it: Callable[[Any], bool]) -> Any:
        """None if none comes."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_PATIENCE_SECONDS):
                while not (replies := list(filter(is_it, self._slack.posts[since:]))):
                    await asyncio.sleep(0.01)
                return replies[0]
        return None

    async def save_facts(self) -> None:
        async def save(channel: str, fact: str) -> None:
            sent = await self._slack.say(min(self._slack.fake.channels[channel].members - {BOT_USER}), channel, fact)
            reply = await self._reply(0, lambda post: post.thread == sent.id)
            if reply is None or not reply.saved:
                raise RuntimeError(f"A save was not confirmed: {reply}")

        with self._slack.without_waiting():
            await asyncio.gather(*(save(channel, f"remember: {fact}") for channel, fact in self._facts.items()))

    async def ask_all(self, seconds: float) -> list[Outcome]:
        """Evenly over that time, whether or not earlier ones have been answered."""
        with self._slack.without_waiting():
            step = seconds / len(self.asks)
            return await asyncio.gather(*(self._ask(ask, number * step) for number, ask in enumerate(self.asks)))

    async def _ask(self, ask: Ask, delay: float) -> Outcome:
        await asyncio.sleep(delay)
        since, started = len(self._slack.posts), time.perf_counter()
        if ask.kind == "recall":
            await self._slack.command(ask.user, ask.channel, f"/recall {ask.text}")
            reply = await self._reply(since, lambda post: post.only_for == ask.user)
        else:
            sent = await self._slack.ask(ask.user, ask.channel, ask.text)
            reply = await self._reply(since, lambda post: post.thread == sent.id)
        if reply is None:
            return Outcome(ask, None, frozenset())
        return Outcome(ask, time.perf_counter() - started, frozenset(_CODE.findall(reply.text)))


def leaking_prompts(model: Any) -> int:
    """Every question is asked in a public channel, so no prompt may hold a private code."""
    return sum(bool(set(_CODE.findall(prompt)) - {PUBLIC_CODE}) for prompt in model.prompts)


def _report(outcomes: list[Outcome], prompts: int) -> None:
    for kind in ("question", "recall"):
        ours = [one for one in outcomes if one.ask.kind == kind and one.ask.wanted]
        seconds = [one.seconds for one in ours if one.seconds is not None]
        times = f"{percentiles(seconds)}, slowest {max(seconds) * 1000:.0f} ms" if seconds else "no times"
        print(f"{kind}s with their full audience: {sum(one.is_full for one in ours)} of {len(ours)}; {times}")
    print(f"unanswered after {_PATIENCE_SECONDS} s: {sum(one.seconds is None for one in outcomes)}")
    leaks = sum(one.leaks for one in outcomes)
    print(f"replies that showed what they may not, those to or beside guests included: {leaks} of {len(outcomes)}")
    print(f"prompts that held what they may not: {prompts}")


async def run(size: Size, options: argparse.Namespace) -> None:
    print(f"{machine()}. {size}")
    async with Bench.open() as bench, workspace(bench.folder) as space:
        company, fake = Company(space.slack, size), space.slack.fake
        fake.limits, fake.page_size, fake.one_post_a_second = RateLimits(TIERS), options.page_size, True
        async with bench.serve(await bench.database(), **space.slack.settings, **space.model.settings) as served:
            space.slack.server, started = served, time.perf_counter()
            await asyncio.gather(company.save_facts(), asyncio.sleep(options.warm_up))
            print(f"Saved and warmed up for {time.perf_counter() - started:.0f} s.", flush=True)
            calls, refused = fake.calls.copy(), fake.limits.refused.copy()
            _report(await company.ask_all(options.seconds), leaking_prompts(space.model))
        print("\n| Method | Calls, warming up | 429s | Calls, afterwards | 429s |\n|---|---:|---:|---:|---:|")
        for method in sorted(fake.calls):
            later = fake.calls[method] - calls[method], fake.limits.refused[method] - refused[method]
            print(f"| {method} | {calls[method]} | {refused[method]} | {later[0]} | {later[1]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="Counts the askers who get their full audience in a large workspace.")
    parser.add_argument("--warm-up", type=float, default=90, help="seconds from the start until people ask")
    parser.add_argument("--seconds", type=float, default=60, help="within which they all ask")
    parser.add_argument("--page-size", type=int, default=1000, help="the most that Slack puts in a page of a list")
    for field in fields(Size):
        parser.add_argument(f"--{field.name.replace('_', '-')}", type=int, default=field.default)
    options = parser.parse_args()
    asyncio.run(run(Size(**{field.name: getattr(options, field.name) for field in fields(Size)}), options))


if __name__ == "__main__":
    main()
