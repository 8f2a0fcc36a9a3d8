"""A handoff that its asker sees first. Nothing is saved or closed until they post it."""

from dataclasses import replace

from bot.chat.replies import Button, Reply
from bot.handoff import posting
from bot.handoff.sheet import LONGEST_POINT, OPEN, TITLES, Point, Sheet
from bot.turn import cards
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.database.session import Reader, Session
from memory.errors import InputError, UnavailableError
from memory.provenance import origins
from memory.queue import offers
from memory.text import words
from memory.text.strings import one_line
from memory.values.details import Owner

_GONE = (
    "That draft is someone else's, has been posted, is over a week old, or rests on something that was changed "
    "or can't be seen here. Ask for `handoff draft` again."
)
_NAMES = list(TITLES)
_BY_TITLE = {title.casefold(): name for name, title in TITLES.items()}


async def show(turn: Turn, session: Session, evidence: Evidence, sheet: Sheet, *, amends: bool = False) -> None:
    await session.lock(turn.place.id)
    if not await origins.intact(session, sheet.made_from, sheet.read_at):
        raise UnavailableError("A message changed while its handoff was written.")
    offer_id = await offers.add(
        session, turn.place.id, turn.person.id, sheet.model_dump_json(), sheet.made_from, sheet.read_at
    )
    recipient = f", for {sheet.recipient.label.lstrip('@')}" if sheet.recipient else ""
    reply = Reply(
        text=f"Draft handoff of {sheet.name}{recipient}. Nothing is saved or closed until you post it.",
        sections=sheet.sections(),
        notes=tuple(sheet.notes),
        buttons=(_button("Edit", "edit_draft", offer_id), _button("Post", "post_draft", offer_id)),
    )
    await _whisper(turn, session, reply, evidence, amends=amends)


def _button(label: str, action: str, *arguments: int) -> Button:
    return Button(label=label, action=action, arguments=arguments)


async def _whisper(turn: Turn, session: Session, reply: Reply, evidence: Evidence, *, amends: bool = False) -> None:
    """Teams lets a bot answer any mention in private, though only a private message must be."""
    message = turn.message
    if message.route and turn.place.kind != "direct":
        turn = replace(turn, message=message.model_copy(update={"private_route": True}))
    await turn.reply(session, "command", reply, evidence, private=True, amends=amends)


async def _load(turn: Turn, session: Reader, evidence: Evidence, offer_id: int) -> Sheet:
    if (offer := await evidence.offer(session, offer_id, turn.place, turn.person.id)) is None:
        raise InputError(_GONE)
    return Sheet.model_validate_json(offer.payload)


async def _take(turn: Turn, session: Session, evidence: Evidence, offer_id: int) -> Sheet:
    await session.lock(turn.place.id)
    sheet = await _load(turn, session, evidence, offer_id)
    if not (await offers.take(session, offer_id) and await origins.intact(session, sheet.made_from, sheet.read_at)):
        raise InputError(_GONE)
    # Open work that has been closed meanwhile is only left out.
    listed = {
        one.item_id: one.version_id
        for name in ("decisions", "failures", "facts")
        for one in sheet.points[name]
        if one.item_id
    }
    if listed != {item.id: item.version_id for item in await evidence.items_among(session, list(listed))}:
        raise InputError(_GONE)
    return sheet


async def post(turn: Turn, offer_id: int) -> None:
    """It is for the place, whose audience may have changed since."""
    evidence = await turn.evidence(private=False)
    async with turn.bot.store.transaction() as session:
        await posting.post(turn, session, evidence, await _take(turn, session, evidence, offer_id))
        if turn.message.private_route:
            await turn.reply(session, "posted", Reply(text="Posted."), private=True, amends=True)


def _as_text(sheet: Sheet, names: list[str]) -> str:
    parts = [[f"{TITLES[name]}:", *(f"- {point.written}" for point in sheet.points[name])] for name in names]
    return "\n\n".join("\n".join(part) for part in parts)


async def offer_edit(turn: Turn, offer_id: int, part: int | None = None) -> None:
    """A draft that is too long for one box is edited a part at a time."""
    evidence = await turn.evidence(private=False)
    async with turn.bot.store.transaction() as session:
        sheet = await _load(turn, session, evidence, offer_id)
        filled = [name for name in _NAMES if sheet.points[name] or name in ("goal", "stage", "next_steps")]
        text = _as_text(sheet, filled if part is None else _NAMES[part : part + 1])
        if len(text) <= cards.LONGEST_FORM:
            save = _button("Save", "save_draft", offer_id, *([] if part is None else [part]))
            reply = Reply(text="Change, add or remove lines under their headings.", form=text, buttons=(save,))
        elif part is None:
            buttons = tuple(_button(TITLES[name], "edit_draft", offer_id, _NAMES.index(name)) for name in filled)
            reply = Reply(text="Which part do you want to edit?", buttons=buttons)
        else:
            raise InputError(
                "That part is too long to edit here. Post the handoff, and then correct or close its items."
            )
        await _whisper(turn, session, reply, evidence)


async def save_edit(turn: Turn, offer_id: int, text: str, part: int | None = None) -> None:
    evidence = await turn.evidence(private=False)
    async with turn.bot.store.transaction() as session:
        sheet = await _take(turn, session, evidence, offer_id)
        typed = _read(text, None if part is None else next(iter(_NAMES[part:]), None))
        # One line, as the terminal takes it, changes its own part and leaves the others.
        is_whole = part is None and "\n" in text.strip()
        before, lines = sheet.model_copy(deep=True), {line for some in typed.values() for line in some}
        lines |= {one.written for name in _NAMES if not is_whole and name not in typed for one in sheet.points[name]}
        for name in _NAMES if is_whole else typed:
            sheet.points[name] = [point for line in typed.get(name, []) if (point := _point(before, name, line, lines))]
        if not any(sheet.points.values()):
            raise InputError("That would leave the handoff empty. Keep some lines under their headings.")
        await show(turn, session, evidence, sheet, amends=True)


def _read(text: str, name: str | None) -> dict[str, list[str]]:
    typed: dict[str, list[str]] = {name: []} if name else {}
    for line in text.splitlines():
        title, _, rest = line.partition(":")
        if heading := _BY_TITLE.get(title.strip(" *#").casefold()):
            name, line = heading, rest
            typed.setdefault(name, [])
        if line := one_line(line.strip().lstrip("-•* "), LONGEST_POINT + 100):
            if name is None:
                raise InputError("Put each line under a heading, such as “Goal:” or “Next steps:”.")
            typed[name].append(line)
    return typed


def _point(sheet: Sheet, name: str, line: str, typed: set[str]) -> Point | None:
    """A line that is unchanged keeps its source. Any other depends on the lines whose words it has."""
    alike = [one for part in ([name, *OPEN] if name in OPEN else [name]) for one in sheet.points[part]]
    if same := next((one for one in alike if one.written == line), None):
        return same
    if name in ("finished", "said_done"):
        return None
    points = [one for some in sheet.points.values() for one in some]
    made_from = frozenset(origin for one in points if words.overlap(line, one.text) >= 0.3 for origin in one.made_from)
    if name not in OPEN:
        return Point(text=line, made_from=made_from, is_typed=True)
    called, colon, text = line.partition(": ")
    owner = next((one.owner for one in points if one.owner.name == called.lstrip("@")), Owner(called.lstrip("@")))
    if not colon or len(called.split()) > 2:
        owner, text = Owner(), line
    # A step whose line was reworded is still that step.
    gone = [one for one in alike if one.written not in typed and words.overlap(text, one.text) >= 0.6]
    if (was := max(gone, key=lambda one: words.overlap(text, one.text), default=None)) is None:
        return Point(text=text, owner=owner, made_from=made_from, is_typed=True)
    typed.add(was.written)
    now = {"text": text, "made_from": was.made_from | made_from, "is_typed": was.is_typed or text != was.text}
    return was.model_copy(update=now | {"owner": owner if owner.name or was.written != was.text else was.owner})
