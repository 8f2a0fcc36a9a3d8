"""Puts search results and talk on a sheet, for the first prompt and for the tools."""

from collections.abc import Mapping, Sequence
from datetime import tzinfo

from bot.llm.sheet import Sheet
from bot.turn import cards
from bot.turn.evidence import Found, Past
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Entry, Hit, Item

# In tokens: of a line that matters.
LONGEST_LINE = 300
LEADING_LINES = 15


def history(entry: Entry, pasts: Mapping[int, Past], zone: tzinfo) -> list[str]:
    if not isinstance(entry, Item) or (past := pasts.get(entry.id)) is None:
        return []
    notes = [f"Replaces {cards.quote(old, zone)}" for old in past.replaced[:2]]
    if past.times > 1 and entry.context_type == kinds.FAILURE:
        notes.append(f"Failed {past.times} times.")
    return notes


def add_talk(sheet: Sheet, lines: Sequence[ArchivedMessage], spare: int = 0) -> int:
    """Returns how many of them it got through. One whose item was taken back is passed over."""
    for count, line in enumerate(lines):
        if not (line.superseded or sheet.add(line, LONGEST_LINE, spare=spare)):
            return count
    return len(lines)


def add_found(sheet: Sheet, found: Found, pasts: Mapping[int, Past]) -> None:
    """Best first, until the sheet is full."""
    for hit in found.hits:
        if hit.is_a_leading_item:
            notes = history(hit.entry, pasts, sheet.zone)
            sheet.add(hit.entry, LONGEST_LINE, notes=notes, passage=hit.passage, spare=sheet.left * 2 // 3)
    add_hits(sheet, found)
    for hit in found.hits:
        if not is_anothers_rule(hit):
            sheet.add(hit.entry, LONGEST_LINE, notes=history(hit.entry, pasts, sheet.zone), passage=hit.passage)


def is_anothers_rule(hit: Hit) -> bool:
    """This place's rules are in already. Another's is given only when it is asked about."""
    return isinstance(hit.entry, Item) and hit.entry.context_type == kinds.RULE and not hit.is_a_leading_item


def add_hits(sheet: Sheet, found: Found, count: int | None = None) -> None:
    sheet.before.update(found.before)
    for rank, hit in enumerate(found.in_context[:count]):
        most = LONGEST_LINE if isinstance(hit.entry, ArchivedMessage) else 2 * LONGEST_LINE
        sheet.add(hit.entry, most if rank < LEADING_LINES else most // 2, passage=hit.passage)
