"""What the model adds to a brief from talk and documents. It is asked again only when its prompt would differ."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel

from bot.brief.material import Material
from bot.llm import grounding, prompts
from bot.llm.client import LanguageModel
from bot.llm.shapes import Numbers, Several, Sparse, Words
from bot.llm.sheet import Sheet
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.errors import UnavailableError
from memory.queue import briefs
from memory.text.strings import digest
from memory.values.entries import Entry, Item

_LONGEST_LINE = 200


class Point(BaseModel):
    text: Words
    ids: Numbers
    until: Words = ""


class Outdated(BaseModel):
    id: int
    by: int


class Points(Sparse, BaseModel):
    now: Several[Point] = []
    decided: Several[Point] = []
    failed: Several[Point] = []
    open: Several[Point] = []
    unrelated: Numbers = []
    outdated: Several[Outdated] = []


@dataclass(frozen=True)
class Additions:
    points: Points
    read: dict[int, Entry]

    def checked(self, name: str) -> list[tuple[str, list[Entry]]]:
        """Those that still hold, that cite more than items, and whose sources have their words and numbers."""
        found, today = [], f"{datetime.now(UTC):%Y-%m-%d}"
        for point in getattr(self.points, name):
            cited = [self.read[one] for one in dict.fromkeys(point.ids[:8]) if one in self.read]
            is_over = (point.until and point.until < today) or any(
                isinstance(one, Item) and one.expired for one in cited
            )
            is_new = any(not isinstance(one, Item) for one in cited)
            if is_new and not is_over and grounding.has_known_numbers(point.text, grounding.told(cited)):
                found.append((point.text, cited))
        return found

    def outdating(self, item: Item) -> Entry | None:
        later = [self.read.get(one.by) for one in self.points.outdated if one.id == item.id]
        return next((one for one in later if one is not None and one.said_at > item.said_at), None)


def _sheet(material: Material, tokens: int) -> Sheet:
    """In UTC, so that everyone who may see the same gets the same prompt. The oldest is what is left out."""
    sheet = Sheet(2 * tokens, UTC, in_order=True)
    sheet.add_in_turn(reversed(material.items), _LONGEST_LINE, spare=tokens)
    sheet.add_in_turn(material.parts, _LONGEST_LINE, spare=tokens * 3 // 4)
    sheet.link(material.talk)
    sheet.add_in_turn(reversed(material.talk), _LONGEST_LINE)
    return sheet


async def additions(
    bot: Bot, model: LanguageModel, evidence: Evidence, topic: str, material: Material, read_at: datetime, tokens: int
) -> Additions:
    """Raises ModelError."""
    sheet, system = await asyncio.to_thread(_sheet, material, tokens), prompts.load("brief")
    prompt = f"{prompts.titled('TOPIC', [prompts.quoted(topic)])}\n\n{prompts.titled('MATERIAL', sheet.render())}"
    key, read = digest(bot.settings.openai_model or "", system, prompt), {one.id: one for one in sheet.entries}
    async with bot.store.writing() as session:
        if (kept := await briefs.use(session, key)) is not None:
            return Additions(Points.model_validate_json(kept), read)
    points = await model.structured(system, prompt, Points, described=True)
    async with bot.store.transaction() as session:
        made_from = await evidence.origins_of(session, read.values())
        if not await briefs.keep(session, key, points.model_dump_json(), made_from, read_at):
            raise UnavailableError("Something in that topic changed while its brief was written. Ask again.")
    return Additions(points, read)
