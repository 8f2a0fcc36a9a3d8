"""Saves, corrects, forgets and closes on someone's plain words, with their own rights. Each is confirmed with Undo.

Nothing here publishes, erases or writes a rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.answer import tools
from bot.answer.recall import Setting
from bot.chat import tags
from bot.chat.replies import Button, Reply
from bot.remember import acceptance, drafts, keeping
from bot.remember.confirmation import Confirmation
from bot.turn import cards
from bot.turn.evidence import Evidence
from bot.turn.turn import PAUSED, Turn
from memory.content import corrections, curation, tasks, write
from memory.errors import InputError, NotAllowedError, NotFoundError
from memory.text.strings import one_line
from memory.values import editing, kinds
from memory.values.details import Owner
from memory.values.entries import Entry, Item
from memory.values.records import Origin

PURPOSE = "acted"
# A button names one by its position here.
SAVED_KINDS = ("fact", "decision", "task", "failure", "lesson")


@dataclass
class Acting:
    turn: Turn
    evidence: Evidence
    # The asker's own words.
    said: str
    setting: Setting
    # How many replies it has made.
    count: int = 0

    def _purpose(self) -> str:
        return f"{PURPOSE}/{self.count}" if self.count else PURPOSE

    async def tell(self, reply: Reply) -> None:
        await self.turn.tell(self._purpose(), reply, self.evidence, private=self.turn.message.unseen)
        self.count += 1

    async def save(self, wanted: tools.Save, sources: Sequence[Entry] = (), *, at_once: bool = True) -> None:
        """`sources` gave it words, besides the asker's message."""
        if self.turn.paused:
            await self.tell(Reply(text=f"Not saved. {PAUSED}"))
        elif at_once:
            await self._write(self._draft(wanted), sources)
        else:
            save_it = Button(label="Save", action="note", arguments=(SAVED_KINDS.index(wanted.kind),))
            await self.tell(Reply(text=f"Shall I save this {wanted.kind}?", form=wanted.text, buttons=(save_it,)))

    async def save_above(self) -> None:
        """The message above, as it is."""
        try:
            if self.turn.paused:
                raise InputError(f"Not saved. {PAUSED}")
            await keeping.pointed_at(self.turn, tags.Tag(""))
        except (InputError, NotAllowedError) as error:
            await self.tell(Reply(text=str(error)))

    def _draft(self, wanted: tools.Save) -> write.Draft:
        turn, tag = self.turn, tags.Tag(wanted.text, kinds.WRITABLE[wanted.kind])
        if wanted.text in self.said:
            # A key replaces what it held, so it counts only where they typed it.
            tag = tags.keyed(tag)
        draft = replace(drafts.of_tag(tag, turn.place, turn.person, turn.message), method="message")
        owner = one_line(wanted.owner.lstrip("@"), 80)
        is_anothers = owner.casefold() not in ("", "me", turn.person.name.casefold())
        if is_anothers and draft.data.get("owner_id") == turn.person.ref.id:
            named = next((one for one in turn.message.mentions if owner.casefold() in one.label.casefold()), None)
            data = {name: value for name, value in draft.data.items() if name != "owner_id"}
            draft = replace(draft, data=data | Owner(owner, named.id if named else None).as_data())
        return draft

    async def _write(self, draft: write.Draft, sources: Sequence[Entry]) -> None:
        turn = self.turn
        confirmation = await Confirmation.prepare(turn, [draft])
        async with turn.bot.store.transaction() as session:
            if sources:
                own = Origin(turn.place.id, message_id=turn.message.id, author_id=turn.person.id)
                made_from = frozenset({own, *await self.evidence.origins_of(session, sources)})
                draft = replace(draft, method="inferred", origins=made_from)
            written = await drafts.save_from(session, draft, turn.started_at)
            await confirmation.send(turn, session, written, self._purpose())
        self.count += 1

    async def change(self, wanted: tools.Correct | tools.Forget | tools.CloseTask, *, at_once: bool = True) -> None:
        """At once only if the last reply showed the item. Otherwise they get a button."""
        try:
            async with self.turn.bot.store.reading() as session:
                item = await self.evidence.item(session, wanted.id)
            if at_once and any(one.id == item.id for one in self.setting.cited) and self._stays_put(wanted, item):
                await self._apply(wanted, item)
            else:
                await self.tell(self._offer(wanted, item))
        except (InputError, NotAllowedError, NotFoundError) as error:
            await self.tell(Reply(text=str(error)))

    def _stays_put(self, wanted: tools.Action, item: Item) -> bool:
        """New words for a rule or for everyone, or from a private channel for another, need a person's click."""
        if item.context_type == kinds.RULE:
            return False
        place = self.turn.place
        travels = item.organisation_wide or (item.place_id != place.id and place.kind != "direct" and not place.open_to)
        return not (isinstance(wanted, tools.Correct) and travels)

    def _offer(self, wanted: tools.Correct | tools.Forget | tools.CloseTask, item: Item) -> Reply:
        if isinstance(wanted, tools.Correct):
            # The model writes no rule, even as a draft.
            text = editing.as_text(item) if item.context_type == kinds.RULE else _edited(item, wanted.text)
            buttons = (Button(label="Save", action="correct", arguments=(item.id,)),)
            card = cards.card(item, self.turn.zone)
            return Reply(
                text=f"What should #{item.id} say?", cards=(card,), form=cards.form(item, text), buttons=buttons
            )
        return self.choice(tools.name_of(wanted), [item])

    def choice(self, action: str, items: Sequence[Item]) -> Reply:
        label, does = {"forget": ("Forget it", "forget"), "close_task": ("Done", "done")}.get(action, ("Wrong", "edit"))
        shown = [
            cards.card(item, self.turn.zone, buttons=[Button(label=label, action=does, arguments=(item.id,))])
            for item in items
        ]
        return Reply(text="Which one do you mean?" if len(items) > 1 else "Do you mean this one?", cards=tuple(shown))

    async def _apply(self, wanted: tools.Correct | tools.Forget | tools.CloseTask, item: Item) -> None:
        turn, actor = self.turn, await self.turn.actor()
        async with turn.bot.store.transaction() as session:
            if isinstance(wanted, tools.Correct):
                if turn.paused:
                    raise InputError(f"Not corrected. {PAUSED}")
                text = _edited(item, wanted.text)
                saved = await corrections.correct(session, actor, item.id, text, of_version=item.version_id)
                drawn = await Confirmation(self.evidence, turn.zone).draw(session, [saved])
                reply = Reply(
                    text="Corrected." if saved.is_fresh else f"#{item.id} says that already.", cards=tuple(drawn)
                )
            elif isinstance(wanted, tools.Forget):
                await curation.forget(session, actor, item.id)
                reply = self._undoable(f"Forgot #{item.id}.", replace(item, forgotten=True), "restore")
            else:
                was_closed = (closing := await tasks.close(session, actor, item.id)).was_closed
                if closing.is_handoff and not was_closed:
                    await acceptance.announce(turn.bot, session, turn.person, item)
                done = self._undoable(f"Closed #{item.id}.", replace(item, closed=True), "reopen")
                reply = Reply(text=f"#{item.id} is closed already.") if was_closed else done
            await turn.reply(session, self._purpose(), reply, self.evidence, private=turn.message.unseen)
        self.count += 1

    def _undoable(self, text: str, item: Item, action: str) -> Reply:
        undo = Button(label="Undo", action=action, arguments=(item.id,))
        return Reply(text=text, cards=(cards.card(item, self.turn.zone, buttons=[undo]),))


def _edited(item: Item, text: str) -> str:
    """`why` and the like stay, unless the text gives them anew."""
    if item.content not in editing.as_text(item):
        return text
    labels = {line.partition(":")[0].strip().casefold() for line in text.split("\n") if ":" in line}
    return "\n".join([text, *editing.part_lines(item, without=labels)])
