"""What is answered and done without a model: explicit requests, lists, and the best matches as they are."""

from collections.abc import Sequence
from dataclasses import replace

from bot.answer import filling, journal, recall, tools
from bot.answer.acting import Acting
from bot.answer.recall import Setting
from bot.answer.scope import NO_SUCH_CHANNEL, Scope
from bot.chat.replies import Button, Card, Reply, Section
from bot.english import amendments, requests
from bot.english.requests import Request
from bot.turn import cards
from bot.turn.evidence import Evidence, Listing
from bot.turn.turn import Turn
from memory.values import kinds
from memory.values.entries import Entry, Hit, Item

NOTHING = "I found nothing about that in the team's memory. Teach me with `remember: …`."
_SHOWN, _SEARCHED, _LISTED, _MOST_CHOICES = 5, 20, 20, 5
_NO_ITEM = {
    "correct": "I don't know which item you mean. Choose Wrong on an answer, or save what is right with `remember: …`.",
    "forget": "I don't know which item you mean. /recall shows its number, for `/teamlore forget ID`.",
    "close_task": "I don't know which task you mean. `/teamlore status` lists them, each with a Done button.",
}


async def act(acting: Acting, request: Request) -> None:
    """On the item that the last reply showed. If it showed several, they choose."""
    if request == Request("save"):
        return await acting.save_above()
    if request.action == "save":
        return await acting.save(tools.Save.model_construct(text=request.text, kind="fact", owner=""))
    items = [one for one in acting.setting.cited if isinstance(one, Item)]
    if request.item_id is not None:
        async with acting.turn.bot.store.reading() as session:
            items = await acting.evidence.items_among(session, [request.item_id])
    wanted: list[tools.Correct | tools.Forget | tools.CloseTask]
    if request.action == "correct":
        texts = {item.id: amendments.apply(item.content, request) for item in items}
        wanted = [tools.Correct.model_construct(id=item_id, text=text) for item_id, text in texts.items() if text]
    elif request.action == "forget":
        wanted = [tools.Forget(id=item.id) for item in items]
    else:
        items = [item for item in items if item.context_type in kinds.TO_DO and not item.closed]
        wanted = [tools.CloseTask(id=item.id) for item in items]
    if len(wanted) == 1:
        return await acting.change(wanted[0])
    if len(items) == 1:
        return await acting.change(tools.Correct.model_construct(id=items[0].id, text=items[0].content), at_once=False)
    if items:
        return await acting.tell(acting.choice(request.action, items[:_MOST_CHOICES]))
    return await acting.tell(Reply(text=_NO_ITEM[request.action])) if acting.turn.message.to_bot else None


async def cited_cards(turn: Turn, evidence: Evidence, hits: Sequence[Hit]) -> list[Card]:
    async with turn.bot.store.reading() as session:
        pasts = await evidence.pasts(session, [hit.entry for hit in hits if isinstance(hit.entry, Item)])
    return [
        cards.card(
            hit.entry,
            turn.zone,
            passage=hit.passage,
            notes=filling.history(hit.entry, pasts, turn.zone),
            buttons=_buttons(hit.entry),
        )
        for hit in hits
    ]


def _buttons(entry: Entry) -> list[Button]:
    correctable = isinstance(entry, Item) and entry.context_type != kinds.HANDOFF
    return [Button(label="Wrong", action="edit", arguments=(entry.id,))] if correctable else []


async def answer(turn: Turn, evidence: Evidence, question: str, scope: Scope, around: Setting) -> Reply:
    if not scope.subject and (reply := await _in_order(turn, evidence, scope)):
        return reply
    filters = replace(recall.EVERYTHING, place_id=scope.talk.place_id)
    with evidence.sifting() as keep:
        found = await evidence.search(question, filters, limit=_SEARCHED, now=turn.now)
        # A search's long tail is for a person to judge, and is no answer.
        hits = [hit for hit in found if hit.close and hit.entry.key != turn.message.id][:_SHOWN]
        if not hits:
            async with turn.bot.store.reading() as session:
                at_hand: list[Entry] = [*await evidence.named_in(session, question, _SHOWN), *around.shared[:1]]
            hits = [Hit(entry, 1.0, entry.text) for entry in at_hand[:_SHOWN]]
        keep(hit.entry for hit in hits)
    pointer = requests.pointer(question) or (requests.pointer("catch up") if scope.reading.catches_up else None)
    if not hits:
        return Reply(text=pointer or NOTHING)
    shown = tuple(await cited_cards(turn, evidence, hits))
    return Reply(text="Here is what I have on that.", cards=shown, notes=(pointer,) if pointer else ())


async def _in_order(turn: Turn, evidence: Evidence, scope: Scope) -> Reply | None:
    if scope.lacks_place:
        return Reply(text=NO_SUCH_CHANNEL)
    async with turn.bot.store.reading() as session:
        if (listing := await recall.listed(session, evidence, scope, _LISTED)) is not None:
            return _list(turn, scope, listing)
        if not scope.names_talk or scope.reading.is_mine:
            return None
        talk = await recall.ordered(turn, session, evidence, scope, _LISTED)
    lines = [line for line in reversed(talk.entries) if not line.superseded]
    if not lines:
        return None
    title = f"The latest {len(lines)} of {talk.total:,} messages" if talk.total > _LISTED else "What was said"
    return Reply(sections=(Section(title=title, lines=tuple(journal.quote(line, turn.zone) for line in lines)),))


def _list(turn: Turn, scope: Scope, listing: Listing[Entry]) -> Reply:
    kind, count = kinds.name(scope.reading.kind or ""), listing.total
    state = f"{scope.reading.state} " if scope.reading.kind in kinds.TO_DO else ""
    whose = f" {'for' if scope.lists_by_owner else 'from'} {scope.person.name}" if scope.person.name else ""
    what = f"{state}{kind}{'' if count == 1 else 's'}{whose}"
    shown = [
        cards.card(
            one, turn.zone, buttons=[cards.done_button(one)] if state == "open " and isinstance(one, Item) else []
        )
        for one in listing.entries
    ]
    if len(shown) < count:
        text = f"The latest {len(shown)} of {count:,} {what}. Name a channel or a period for others."
    else:
        text = f"{count} {what}." if count else f"I have no {what}."
    return Reply(text=text, cards=tuple(shown))
