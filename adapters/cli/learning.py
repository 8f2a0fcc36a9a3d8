"""`teamlore learn`. It works on the store itself, as its operator, and never posts."""

from datetime import UTC, datetime

from adapters.cli import progress
from adapters.settings import Settings
from bot.capture import learning
from bot.capture.learning import Estimate, Learner
from bot.commands.learn import NO_MODEL
from bot.llm.client import LanguageModel
from bot.llm.completions import ModelError
from bot.remember import conflicts
from bot.turn.bot import Bot
from memory.access import places
from memory.errors import InputError, UnavailableError
from memory.store import Store
from memory.text import periods
from memory.text.strings import counted, printable
from memory.values.records import Place


async def learn(settings: Settings, since: str | None, channel: str | None, *, dry_run: bool) -> None:
    settings.check_local("Learning from the archive")
    start = periods.parse(since, datetime.now(UTC)).start if since else learning.BEGINNING
    async with Store.open(settings, embed=not dry_run) as store, LanguageModel.open(settings, store) as model:
        bot = Bot(store, settings, model)
        sizes = [(place, await learning.estimate(bot, place, start)) for place in await _places(bot, channel)]
        if not (sizes := [(place, size) for place, size in sizes if size.messages]):
            return print("The archive holds no unread messages for that time. `teamlore import` adds a Slack export.")
        print(_plan(settings, [size for _, size in sizes]), flush=True)
        if not dry_run:
            await _read(bot, [Learner(bot, place, start) for place, _ in sizes], sum(one.messages for _, one in sizes))
    return None


async def _places(bot: Bot, channel: str | None) -> list[Place]:
    async with bot.store.reading() as session:
        found = await places.called(session, channel.removeprefix("#")) if channel else await places.every(session)
    if channel and len(found) != 1:
        cause = (
            f"That could be any of {', '.join(one.ref.id for one in found)}" if found else "No channel has that name"
        )
        raise InputError(printable(f"{cause}. Give its id instead."))
    usable = [place for place in found if bot.settings.allows(place) and not (place.paused or place.removed)]
    if channel and not usable:
        raise InputError("That channel is paused, is not in TEAMLORE_CHANNELS, or no longer has the bot in it.")
    return [place for place in usable if channel or place.kind == "channel"]


def _plan(settings: Settings, sizes: list[Estimate]) -> str:
    messages = counted(sum(one.messages for one in sizes), "unread message")
    plan = f"{messages} by people, in {counted(len(sizes), 'channel')}."
    if settings.openai_model is None:
        return f"{plan} {NO_MODEL} Set OPENAI_MODEL and run this again for the rest."
    cap = "" if settings.daily_tokens is None else f" It stops short of the daily cap of {settings.daily_tokens:,}."
    tokens = sum(one.tokens for one in sizes)
    return (
        f"{plan} Reading them takes about {tokens:,} tokens of {settings.reading_model or settings.openai_model}.{cap}"
    )


async def _read(bot: Bot, learners: list[Learner], total: int) -> None:
    stop = None
    with progress.bars() as bars:
        bar = bars.add_task("Reading", total=total)
        try:
            for learner in learners:
                while await learner.step():
                    bars.update(bar, completed=sum(one.read + one.skipped for one in learners))
            bars.update(bar, completed=total)
            await conflicts.judge_waiting(bot)
        except ModelError as error:
            stop = error
    read, found = sum(one.read for one in learners), sum(len(one.found) for one in learners)
    review = " They are marked as inferred. The web page's Review lists them, and any that conflict." if found else ""
    print(f"Read {counted(read, 'message')}, and noted {counted(found, 'item')}.{review}")
    if skipped := sum(one.skipped for one in learners):
        print(f"The model's answer on {counted(skipped, 'message')} was of no use. Run this again to retry them.")
    if stop is not None:
        raise UnavailableError(f"The language model {stop}. Run this again later, and it goes on from here.")
