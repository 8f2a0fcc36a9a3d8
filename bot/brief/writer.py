"""Puts a brief together. Its items are read afresh and told by code, so it is never behind a correction."""

import logging
from collections import Counter
from functools import partial

from bot.brief import by_model
from bot.brief import material as materials
from bot.brief.by_model import Additions, Points
from bot.brief.material import Material
from bot.brief.page import BriefLine, BriefPart, Citation, TopicBrief
from bot.llm.completions import ModelError
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence, Past
from memory.access import places
from memory.errors import InputError
from memory.text.masking import mask
from memory.text.strings import counted, one_line, storable
from memory.values import caveats, kinds
from memory.values.details import Decision, Failure, Handoff, Owner
from memory.values.entries import Entry, Item
from memory.values.records import LONGEST_NAME

_MOST_LINES, _MOST_DOCUMENTS, _MOST_PEOPLE, _QUOTED = 15, 5, 5, 5
_TITLES = {"now": "What is true now", "decided": "Decisions", "failed": "What failed", "open": "Open work"}
_BY_KIND = {kinds.DECISION: "decided", kinds.FAILURE: "failed"} | dict.fromkeys((*kinds.TO_DO, kinds.HANDOFF), "open")
logger = logging.getLogger(__name__)


async def write(bot: Bot, evidence: Evidence, topic: str) -> TopicBrief:
    topic = " ".join(mask(storable(topic)).strip(' #.!?"“”').casefold().split())
    if not 0 < len(topic) <= LONGEST_NAME:
        raise InputError("Which topic? Name a channel or a subject in a few words, as in `brief billing`.")
    async with bot.store.reading() as session:
        read_at = await places.now(session)
    material, added, notes = await materials.gather(bot, evidence, topic), None, []
    if bot.model is not None and (material.items or material.talk or material.parts):
        try:
            asking = partial(by_model.additions, bot, bot.model, evidence, topic, material, read_at)
            added = await bot.model.within_window(bot.settings.context_tokens, asking)
        except ModelError as error:
            logger.warning("The language model %s, so a brief only lists and quotes.", error)
            notes.append(f"The language model {error}, so this lists what is saved and quotes the latest talk.")
    parts = _parts(topic, material, added)
    for title, lines in parts.items():
        notes += [f"“{title}” shows {_MOST_LINES} of {len(lines)}."] * (len(lines) > _MOST_LINES)
    if expired := sum(item.expired for item in material.items):
        notes.append(f"It leaves out {counted(expired, 'expired item')}.")
    if material.unread:
        notes.append(f"It leaves out the topic's {counted(material.unread, 'oldest item')}.")
    if added is not None and (unread := sum(one.id not in added.read for one in material.talk)):
        notes.append(f"It leaves out {counted(unread, 'older message')}.")
    shown = [BriefPart(title=title, lines=lines[:_MOST_LINES]) for title, lines in parts.items() if lines]
    return TopicBrief(topic=topic, parts=shown, notes=notes)


def _line(text: str, *sources: Entry) -> BriefLine:
    return BriefLine(text=one_line(storable(text), 700), sources=list(map(Citation.of, sources)))


def _parts(topic: str, material: Material, added: Additions | None) -> dict[str, list[BriefLine]]:
    known = added or Additions(Points(), {})
    related = [one for one in material.items if one.topic.casefold() == topic or one.id not in known.points.unrelated]
    last_handoff = [one for one in related if one.context_type == kinds.HANDOFF][-1:]
    current = [one for one in related if one.context_type != kinds.HANDOFF and not (one.expired or one.closed)]
    found: dict[str, list[BriefLine]] = {name: [] for name in _TITLES}
    doubtful = []
    for item in sorted([*current, *last_handoff], key=lambda one: (one.importance, one.said_at), reverse=True):
        past, later = material.pasts.get(item.id, Past()), known.outdating(item)
        if later is not None and item.doubted_by is None:
            doubtful.append(
                _line(f"{_told(item, past)} {later.author} has since said: “{one_line(later.text, 200)}”", item, later)
            )
        else:
            line = _line(_told(item, past), item, *(old for old in past.replaced[:1] if old.id != item.id))
            (doubtful if item.doubted_by else found[_BY_KIND.get(item.context_type, "now")]).append(line)
    for name, lines in found.items():
        lines += [_line(text, *cited) for text, cited in known.checked(name)]
    documents = {(one.place_id, one.key): one for one in reversed(material.parts)}
    latest = [one for one in material.on_topic if not one.from_bot][-_QUOTED:] if added is None else []
    return {_TITLES[name]: lines for name, lines in found.items()} | {
        "Possibly outdated": doubtful,
        "Latest talk": [_line(f"“{one_line(one.text, 300)}”", one) for one in latest],
        "Documents": [_line(one.name, one) for one in list(reversed(documents.values()))[:_MOST_DOCUMENTS]],
        "Who has been active": _people([*related, *(one for one in material.on_topic if not one.from_bot)]),
    }


def _told(item: Item, past: Past) -> str:
    """With its reasons, what it replaced, and its caveats."""
    text, owner = item.content, Owner.of(item).name
    if item.context_type == kinds.HANDOFF:
        text = f"At the last handoff: {Handoff.of(item).stage or Handoff.of(item).headline}"
    elif owner and owner not in text:
        text = f"{owner}: {text}"
    decision = Decision.of(item)
    more = {"Why": decision.why, "Rejected": decision.rejected, "Instead": Failure.of(item).instead}
    sentences = [one_line(text, 300), *(f"{name}: {one_line(value, 150)}" for name, value in more.items() if value)]
    if item.context_type == kinds.DECISION:
        sentences += [f"It replaced “{one_line(old.content, 150)}”" for old in past.replaced[:1]]
    sentences += ["Inferred from talk"] * (item.inferred and item.context_type != kinds.HANDOFF)
    return " ".join(
        [*(one if one.endswith((".", "!", "?", "…")) else f"{one}." for one in sentences), *caveats.of(item)]
    )


def _people(entries: list[Entry]) -> list[BriefLine]:
    """Each is cited by their latest."""
    latest = {one.author_id: one for one in sorted(entries, key=lambda one: one.said_at)}
    counts = Counter(one.author_id for one in entries).most_common(_MOST_PEOPLE)
    return [
        _line(f"{latest[who].author}: {count} of {len(entries)} items and messages", latest[who])
        for who, count in counts
    ]
