"""`status`, `journal`, `catchup` and `brief`."""

import re
from datetime import datetime

from bot.answer import catch_up, journal, status
from bot.answer.scope import NO_SUCH_CHANNEL
from bot.brief import writer
from bot.chat.replies import Line, Reply, Section
from bot.turn.turn import Turn
from memory.errors import InputError
from memory.text import periods


async def show_status(turn: Turn, _: str) -> None:
    await status.show(turn, "command", private=True)


async def show_journal(turn: Turn, arguments: str) -> None:
    await show_catch_up(turn, arguments.rstrip(".!?") or "today")


async def show_catch_up(turn: Turn, arguments: str) -> None:
    """`[#where] [WHEN]`, in either order."""
    evidence = await turn.evidence(private=True)
    name, when = _where(turn, arguments.rstrip(".!?"))
    since, until = _when(when, turn.now)
    place_ids = journal.covered(turn, evidence)
    if name:
        async with turn.bot.store.reading() as session:
            if (place := await evidence.place_named(session, name)) is None:
                raise InputError(f"{NO_SUCH_CHANNEL} Check its name, or invite me there.")
        place_ids = [place.id]
    async with turn.platform.working(turn.message):
        reply = await catch_up.of_period(turn, evidence, "Catch me up.", place_ids, since, until)
    await turn.tell("command", reply, evidence)


async def show_brief(turn: Turn, arguments: str) -> None:
    """With no topic, this channel's."""
    evidence = await turn.evidence(private=True)
    topic = re.sub(r"(?i)^(?:me )?(?:on|about|for|of) ", "", arguments)
    async with turn.platform.working(turn.message):
        brief = await writer.write(
            turn.bot, evidence, topic or (turn.place.topic if turn.place.kind != "direct" else "")
        )
    sections = tuple(
        Section(
            title=part.title,
            lines=tuple(Line(text=f"{one.text} ({one.cited})", url=one.sources[0].url) for one in part.lines),
        )
        for part in brief.parts
    )
    text = f"Brief: {brief.topic}" if sections else f"I have nothing about “{brief.topic}” that can be shown here."
    await turn.tell("command", Reply(text=text, sections=sections, notes=tuple(brief.notes)), evidence)


def _where(turn: Turn, arguments: str) -> tuple[str, str]:
    """The channel's id or name, and the rest."""
    for one in turn.message.mentions:
        if one.kind == "place" and one.label in arguments:
            return one.id, arguments.replace(one.label, " ")
    written = re.search(r"#\S+", arguments)
    return (written[0], arguments.replace(written[0], " ")) if written else ("", arguments)


def _when(text: str, now: datetime) -> tuple[datetime | None, datetime | None]:
    said = [word for word in text.lower().split() if word not in ("on", "in", "for", "the", "me")]
    if not said:
        return None, None
    if said[0] == "since":
        return periods.parse(" ".join(said[1:]), now).start, None
    period = periods.parse(" ".join(said), now)
    return period.start, period.end if period.start < period.end != now else None
