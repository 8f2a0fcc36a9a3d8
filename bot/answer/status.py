"""Where things stand: `/teamlore status`, the status page, and the questions that mean it."""

from datetime import datetime, time, timedelta

from bot.answer import journal
from bot.chat.replies import Card, Line, Reply, Section
from bot.turn import cards
from bot.turn.turn import PAUSED, Turn
from memory.text.periods import Period
from memory.values import kinds
from memory.values.details import Handoff
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.values.records import ORGANISATION_ID

_MOST_OPEN, _QUOTED = 10, 5


async def show_page(turn: Turn) -> None:
    await show(turn, "page", private=True, amends=True)


async def show(turn: Turn, purpose: str, *, private: bool, amends: bool = False) -> None:
    evidence = await turn.evidence(private=private)
    here = Filters() if turn.place.kind == "direct" else Filters(place_id=turn.place.id)
    midnight = datetime.combine(turn.now.date(), time(), turn.zone)
    today = Period(midnight, midnight + timedelta(days=1))
    async with turn.bot.store.transaction() as session:
        tasks, handoffs, questions = [
            await evidence.open_items(session, kind, here, _MOST_OPEN + 1, of=turn.person)
            for kind in (kinds.TASK, kinds.HANDOFF, kinds.QUESTION)
        ]
        if turn.place.kind != "direct":
            # What agents save is organisation-wide, under the channel's topic.
            by_agents = Filters(feature_name=turn.place.topic, place_id=ORGANISATION_ID)
            found = await evidence.open_items(session, kinds.TASK, by_agents, _MOST_OPEN + 1)
            tasks += [item for item in found if item not in tasks]
        sections = [_waiting(turn, "Open tasks", tasks), _waiting(turn, "Handoffs not yet accepted", handoffs)]
        if questions:
            sections.append(_waiting(turn, "Open questions", questions))
        with evidence.sifting() as keep:
            for log in (logs := await evidence.journal(session, journal.covered(turn, evidence), today, 5)):
                section, shown = journal.section(log, "Today", turn.zone, _QUOTED)
                sections.append(section)
                keep(shown)
        if not logs:
            sections.append(Section(title="Today", lines=(Line(text="Nothing yet."),)))
        for last in await evidence.latest_items(session, Filters(kinds.HANDOFF, place_id=here.place_id), 1):
            if (stage := Handoff.of(last).stage) and last not in handoffs:
                sections.append(Section(title="At the last handoff", lines=(journal.line(stage, last),)))
        reply = Reply(sections=tuple(sections), notes=(PAUSED,) if turn.place.paused else ())
        await turn.reply(session, purpose, reply, evidence, private=private, amends=amends)


def _waiting(turn: Turn, title: str, found: list[Item]) -> Section:
    more = [Line(text=f"There are more. /recall kind:{found[0].kind} finds them.")] if len(found) > _MOST_OPEN else []
    return Section(
        title=title,
        cards=tuple(_card(turn, item) for item in found[:_MOST_OPEN]),
        lines=tuple(more if found else [Line(text="None.")]),
    )


def _card(turn: Turn, item: Item) -> Card:
    if item.context_type != kinds.HANDOFF:
        return cards.card(item, turn.zone, buttons=[cards.done_button(item)])
    return cards.handoff_card(item, turn.zone)
