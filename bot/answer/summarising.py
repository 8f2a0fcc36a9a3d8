"""Has the model sum up talk. What is too long for one prompt is read in pieces, whose points are then merged."""

import asyncio
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import cached_property, partial

from pydantic import BaseModel

from bot.answer.filling import LONGEST_LINE
from bot.llm import prompts
from bot.llm.client import LanguageModel
from bot.llm.sheet import Sheet
from bot.turn.evidence import Log
from bot.turn.turn import Turn
from memory.values.entries import ArchivedMessage, Entry
from memory.views import budget

_MOST_PIECES, _MOST_POINTS = 6, 12
# A message that is not in the archive has no id, and is lent one from here on.
_LENT_IDS = 9_000_000_000
_CITATION = re.compile(r" ?[\[(]#\d{1,18}(?:, ?#?\d{1,18})*[\])]")


class Point(BaseModel):
    text: str
    ids: list[int]


class Points(BaseModel):
    happened: list[Point]
    decided: list[Point]
    open: list[Point]
    for_reader: list[Point]

    def resting_on(self, known: Collection[int]) -> "Points":
        """Without the points that cite nothing that was read."""
        checked = {
            name: [
                Point(text=_CITATION.sub("", point.text[:1000]), ids=ids)
                for point in points[:_MOST_POINTS]
                if point.text.strip() and (ids := [one for one in point.ids[:10] if one in known])
            ]
            for name, points in self
        }
        return Points(**checked)


@dataclass(frozen=True)
class Summary:
    points: Points
    # By the ids that the points cite.
    read: dict[int, Entry]
    left_out: list[str]

    @cached_property
    def cited(self) -> list[int]:
        return list(dict.fromkeys(one for _, points in self.points for point in points for one in point.ids))


async def summarise(
    turn: Turn, model: LanguageModel, question: str, logs: Sequence[Log], *, for_all: bool = False
) -> Summary:
    """`for_all` is whether it is written for a whole channel, and not for the asker."""
    tokens, name = turn.bot.settings.context_tokens, "the whole channel" if for_all else turn.person.name
    reader = {"name": name, "date": f"{turn.now:%a %Y-%m-%d}", "asked": budget.shorten(question, 100)}
    return await model.within_window(tokens, partial(_summarise, turn, model, reader, logs))


async def _summarise(
    turn: Turn, model: LanguageModel, reader: dict[str, str], logs: Sequence[Log], tokens: int
) -> Summary:
    async def ask(material: str, known: Collection[int]) -> Points:
        prompt = f"{prompts.section('READER', [reader])}\n\n{material}"
        return (await model.structured(prompts.load("catch_up"), prompt, Points)).resting_on(known)

    sheets = await asyncio.to_thread(_pieces, logs, tokens, turn.zone)
    read = {entry.id: entry for sheet in sheets for entry in sheet.entries}
    asked = (ask(prompts.titled("MATERIAL", one.render()), {entry.id for entry in one.entries}) for one in sheets)
    parts = []
    for part in await asyncio.gather(*asked, return_exceptions=True):
        if isinstance(part, BaseException):
            raise part
        parts.append(part)
    merging = prompts.section("POINTS", [part.model_dump() for part in parts])
    return Summary(parts[0] if len(parts) == 1 else await ask(merging, read), read, _left_out(logs, read, turn.zone))


def _pieces(logs: Sequence[Log], tokens: int, zone: tzinfo) -> list[Sheet]:
    """Oldest first. They are filled from the newest conversation back, so that it is the oldest that is left out."""
    groups: list[list[Entry]] = [[item] for log in logs for item in (*log.saved, *log.closed)]
    groups += [[*filter(None, [talk.root]), *talk.lines] for log in logs for talk in log.talks]
    ordered = [entry for group in sorted(groups, key=lambda group: group[-1].said_at) for entry in group]
    first = Sheet(tokens, zone, in_order=True)
    for log in logs:
        first.link(log.lines)
    sheets = [first]
    for number, entry in enumerate(reversed(ordered)):
        if isinstance(entry, ArchivedMessage) and entry.superseded:
            continue
        numbered = entry if entry.id else replace(entry, id=_LENT_IDS + number)
        if not sheets[-1].add(numbered, min(LONGEST_LINE, tokens // 4)):
            if len(sheets) == _MOST_PIECES:
                break
            sheets.append(Sheet(tokens, zone, in_order=True, before=first.before))
            sheets[-1].add(numbered, min(LONGEST_LINE, tokens // 4))
    return sheets[::-1]


def _left_out(logs: Sequence[Log], read: dict[int, Entry], zone: tzinfo) -> list[str]:
    taken = {(one.place_id, one.message_id) for one in read.values() if isinstance(one, ArchivedMessage)}
    lines = [line for log in logs for line in log.lines if line.superseded or (line.place_id, line.message_id) in taken]
    total = sum(log.messages for log in logs)
    if not lines or len(lines) >= total:
        return []
    start = sorted(line.said_at for line in lines)[len(lines) // 20].astimezone(zone)
    return [
        f"That covers {len(lines):,} of {total:,} messages. Most of what came before {start:%a %Y-%m-%d %H:%M} is "
        "left out: ask for that period, or for one channel."
    ]
