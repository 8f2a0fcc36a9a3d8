"""Reads a conversation, and works out which of its findings are new."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo

from bot.capture import by_model
from bot.english import rules, speech
from bot.english.attribution import Attribution
from bot.english.findings import Finding
from bot.llm.completions import ModelError
from bot.turn.bot import Bot
from bot.turn.evidence import Earlier, Evidence
from memory.access import people
from memory.text import periods
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Entry
from memory.values.records import Address, Place

_SAME = 0.75
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Conversation:
    place: Place
    lines: Sequence[ArchivedMessage]
    threaded: bool


async def zones_of(bot: Bot, lines: Sequence[ArchivedMessage]) -> dict[int, tzinfo]:
    async with bot.store.reading() as session:
        authors = [await people.get(session, author_id) for author_id in {line.author_id for line in lines}]
    return {author.id: periods.zone(author.timezone) for author in authors}


async def new_findings(
    bot: Bot, evidence: Evidence, conversation: Conversation, *, use_model: bool = True
) -> list[tuple[Finding, Address]]:
    """Each with where it belongs. A reversal belongs at the address of what it reverses."""
    place, lines = conversation.place, conversation.lines
    found = await asyncio.to_thread(rules.read, lines, threaded=conversation.threaded)
    statements = [line for line in lines if not line.from_bot and not line.text.rstrip().endswith(("?", "？"))]
    # A lone question, or a lone remark to the bot, is not worth a model call.
    worth_asking = len(statements) > 1 or any(line.role == "chat" and len(line.text) > 20 for line in statements)
    model = bot.model if use_model and (found or worth_asking) else None
    if not found and model is None:
        return []
    zones = await zones_of(bot, lines)
    async with bot.store.reading() as session:
        earlier = await evidence.saved_from(session, place, lines)
    found = await asyncio.to_thread(_unless_settled_otherwise, found, conversation, earlier)
    shown: list[Entry] = []
    if model is not None:
        try:
            known = [one.item for one in earlier if not one.item.forgotten and one.item.context_type != kinds.HANDOFF]
            found = await by_model.read(model, lines, known, bot.settings.context_tokens, zones)
            shown = [*lines, *known]
        except ModelError as error:
            logger.warning("The language model %s, so a conversation was read by rules alone.", error)
    return await asyncio.to_thread(_placed, place, found, earlier, zones, shown) if found else []


def _unless_settled_otherwise(
    found: list[Finding], conversation: Conversation, earlier: list[Earlier]
) -> list[Finding]:
    """Decisions that people tagged are not among the lines, though they may overturn what the lines agreed on."""
    tagged = [one.item for one in earlier if one.item.context_type == kinds.DECISION and not one.item.inferred]
    if not (found and tagged):
        return found
    first = conversation.lines[0]
    said = [
        replace(first, text=f"decision: {item.content}", said_at=item.said_at, message_id="", role="chat")
        for item in tagged
    ]
    merged = sorted([*conversation.lines, *said], key=lambda line: line.said_at)
    standing = {finding.line.message_id for finding in rules.read(merged, threaded=conversation.threaded)}
    return [finding for finding in found if finding.line.message_id in standing]


def _placed(
    place: Place, found: list[Finding], earlier: list[Earlier], zones: dict[int, tzinfo], shown: list[Entry]
) -> list[tuple[Finding, Address]]:
    """`shown` is what the model saw. The rules take words only from what they cite."""
    placed, attribution = [], Attribution(shown)
    for finding in found:
        if address := _address(place, finding, earlier):
            text = " ".join([finding.text, *finding.details.values()])
            finding.sources = attribution.sources(text, finding.line, finding.evidence[1:])
            said_at = finding.line.said_at.astimezone(zones[finding.line.author_id])
            finding.text = periods.pin_down(finding.text, said_at)
            for name, value in finding.details.items():
                source = next(
                    (line for line in finding.evidence if value.rstrip("…") in " ".join(line.text.split())),
                    finding.line,
                )
                finding.details[name] = periods.pin_down(value, source.said_at.astimezone(zones[source.author_id]))
            placed.append((finding, address))
    return placed


def _address(place: Place, finding: Finding, earlier: list[Earlier]) -> Address | None:
    """None if it has been recorded before, whatever has become of that item since."""
    alike = [one for one in earlier if one.item.context_type == finding.context_type]
    if any(finding.line.message_id in one.message_ids for one in alike):
        return None
    overturned = {line.message_id for line in finding.overturns}
    words = rules.subject(finding.text)
    reversed_item = next((one.item for one in reversed(alike) if one.message_ids & overturned), None)
    for one in alike:
        content = one.item.content
        theirs = rules.subject(content)
        same = len(words & theirs) >= _SAME * len(words | theirs) or words <= theirs
        negated = bool(speech.NEGATED.search(speech.normal(finding.text))) != bool(
            speech.NEGATED.search(speech.normal(content))
        )
        if same and not negated and (reversed_item is None or words == theirs):
            return None
    if reversed_item is not None and reversed_item.inferred:
        return reversed_item.address
    first = (finding.overturns or [finding.line])[0]
    return Address(
        place.id, place.topic, finding.context_type, fingerprint(f"{finding.context_type} {first.message_id}")
    )
