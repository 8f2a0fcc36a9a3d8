"""Messages that are no plain question: thanks, a bare mention, a file without a word, a follow-up without a mention."""

import re
from itertools import takewhile

from bot.answer import acting, question, recall
from bot.chat.replies import Reply
from bot.english import requests
from bot.remember import files
from bot.turn import cards, delivery
from bot.turn.turn import Turn, begin
from memory.access import people
from memory.content import traces
from memory.queue import outbox
from memory.values import caveats

_COURTESIES = {"thanks": "You're welcome.", "greeting": "Hello. Ask me anything about the team's work, or say `help`."}
_CALLS_SOMEONE = re.compile(r"\A(?:(?:hey|hi|ok|so)[ ,]+)?(\w{2,40})[,:]|, (\w{2,40}) ?[?!.]*\Z", re.IGNORECASE)


async def return_courtesy(turn: Turn, courtesy: str) -> None:
    if text := _COURTESIES.get(courtesy):
        await turn.tell(delivery.ASIDE, Reply(text=text), private=turn.message.unseen)


async def answer_above(turn: Turn) -> bool:
    """For a bare mention. False if nothing above it still waits for an answer."""
    lines = (await recall.setting(turn, await turn.evidence(private=False))).lines
    waiting = [line for line in takewhile(lambda line: not line.is_answer, reversed(lines)) if not line.from_bot]
    asked = [line for line in waiting if requests.is_question(line.text)]
    # In a thread, a model can tell what is wanted from words that the rules take for no question.
    if not asked and turn.bot.model and turn.message.thread_id:
        asked = waiting
    if asked:
        await question.answer(turn, asked[0].text, may_act=False)
    return bool(asked)


async def follow_up(turn: Turn, text: str) -> None:
    """It is for the bot if its author is whom the bot has just answered in that thread, and it calls nobody else."""
    place_id, message = turn.place.id, turn.message
    async with turn.bot.store.reading() as session:
        before = await traces.said_before(session, place_id, message.thread, message.said_at)
        if before is None or before[1] != turn.person.id:
            return
        if not any([await outbox.has(session, place_id, before[0], one) for one in (question.PURPOSE, acting.PURPOSE)]):
            return
        for name in map("".join, _CALLS_SOMEONE.findall(text[:2000])):
            if await people.any_called(session, name):
                return
    await question.answer(await begin(turn.bot, turn.job, message), text)


async def acknowledge(turn: Turn) -> None:
    """For a file or a forward that comes without a question."""
    message = turn.message
    if await turn.has_replied("saved"):
        return
    evidence = await turn.evidence(private=False)
    async with turn.platform.working(message):
        await files.until_read(turn.bot, turn.place)
    async with turn.bot.store.reading() as session:
        parts = await evidence.shared_in(session, turn.place, [message.id], len(message.files))
    firsts = list({part.key: part for part in reversed(parts)}.values())
    if any(part.is_read for part in firsts) or message.role == "chat":
        text = "I have read it. Ask me about it."
    elif firsts:
        text = ""
    else:
        text = question.FILES_OFF if message.files else "What would you like to know about it?"
    shown = tuple(cards.card(part, turn.zone) for part in firsts if caveats.of(part))
    await turn.tell("saved", Reply(text=text, cards=shown), evidence, private=False)
