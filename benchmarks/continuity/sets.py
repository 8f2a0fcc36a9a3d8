"""The model-written sets of threads, failures and updates."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.measures import share
from benchmarks.stage import OPEN, Stage
from memory.values import kinds
from memory.views import lookup

Case = dict[str, Any]
# Fixed, so that every pass sends the model the same prompts.
SAVED_AT, SAID_AT = datetime(2026, 1, 5, 9, tzinfo=UTC), datetime(2026, 3, 2, 9, tzinfo=UTC)


async def decisions(stage: Stage, cases: list[Case], misses: list[str]) -> str:
    right = recorded = 0
    for number, case in enumerate(cases):
        place, root = f"thread {number}", None
        for minute, message in enumerate(case["messages"]):
            sent = await stage.say(place, message["user"], message["text"], root, SAID_AT + timedelta(minutes=minute))
            root = root or sent
        await stage.rest(place)
        found = await stage.items(place, kinds.DECISION)
        wanted = case["decision"] and case["decision"]["must_contain"]
        hit = bool(wanted) and any(all(word.lower() in item.content.lower() for word in wanted) for item in found)
        right, recorded = right + hit, recorded + len(found)
        if len(found) != hit or (wanted and not hit):
            misses.append(f"{[item.content for item in found]} for {[message['text'] for message in case['messages']]}")
    return f"precision {share(right, recorded)}, recall {share(right, sum(bool(case['decision']) for case in cases))}"


async def save_all(stage: Stage, texts: list[str], tag: str, at: datetime = SAVED_AT) -> None:
    for second, text in enumerate(texts):
        await stage.say(OPEN, "recorder", f"{tag}: {text}", at=at + timedelta(seconds=second))


async def warnings(stage: Stage, cases: list[Case], misses: list[str]) -> str:
    """A retry counts only if the warning is of its own failure. A harmless message counts for any warning."""
    await save_all(stage, [case["text"] for case in cases], "remember failure")
    texts, counts = {item.id: item.content for item in await stage.items(OPEN)}, Counter[str]()

    def warned_since(before: int) -> list[str | None]:
        buttons = [button for post in stage.posts[before:] for button in post.reply.buttons]
        return [texts.get(button.arguments[0]) for button in buttons if button.action == "dismiss"]

    said = [(case, sort, text) for case in cases for sort in ("retries", "harmless") for text in case[sort]]
    for number, (case, sort, text) in enumerate(said):
        before = len(stage.posts)
        await stage.say(f"talk {number}", "proposer", text, at=SAID_AT)
        at_once = warned_since(before)
        await stage.rest(f"talk {number}")
        warned = warned_since(before)
        fired = case["text"] in warned if sort == "retries" else bool(warned)
        counts.update({sort: 1, f"{sort} warned": fired, f"{sort} at once": fired and bool(at_once)})
        if fired != (sort == "retries"):
            misses.append(f"{sort}: {text} | {warned or case['text']}")
    return ", ".join(
        f"{sort} {share(counts[f'{sort} warned'], counts[sort])}, {counts[f'{sort} at once']} at once"
        for sort in ("retries", "harmless")
    )


def _judged(cases: list[Case], doubted: list[bool], misses: list[str]) -> str:
    counts = Counter[str]()
    for case, is_doubted in zip(cases, doubted, strict=True):
        is_right = is_doubted == (case["relation"] == "replaces")
        counts.update({case["relation"]: 1, f"{case['relation']} right": is_right})
        misses += [str(case)] * (not is_right)
    each = ", ".join(f"{one} {share(counts[f'{one} right'], counts[one])}" for one in ("replaces", "coexists"))
    return f"judged rightly {share(counts['replaces right'] + counts['coexists right'], len(cases))}: {each}"


async def conflicts(stage: Stage, cases: list[Case], misses: list[str]) -> str:
    for side, at in (("old", SAVED_AT), ("new", SAID_AT)):
        await save_all(stage, [case[side] for case in cases], "remember", at)
    items, first = {item.content: item for item in await stage.items(OPEN)}, 0
    replaced = [case for case in cases if case["relation"] == "replaces"]
    for case in replaced:
        hits = await lookup.search(stage.store, await stage.sees(OPEN), case["question"])
        first += bool(hits) and hits[0].entry.text == case["new"]
    doubted = [case["old"] in items and items[case["old"]].doubted_by is not None for case in cases]
    retired = len({case[side] for case in cases for side in ("old", "new")}) - len(items)
    return f"{_judged(cases, doubted, misses)}; newer first {share(first, len(replaced))}; retired {retired}"


async def updates(stage: Stage, cases: list[Case], misses: list[str]) -> str:
    """The same pairs, but the new fact is only said."""
    await save_all(stage, [case["old"] for case in cases], "remember")
    asked = []
    for number, case in enumerate(cases):
        before = len(stage.posts)
        await stage.say(f"talk {number}", "speaker", case["new"], at=SAID_AT)
        await stage.rest(f"talk {number}")
        replies = [post.reply for post in stage.posts[before:]]
        shown = [card for one in replies for card in (*one.cards, *(one.sections[0].cards if one.sections else ()))]
        asked.append(any(card.text == case["old"] for card in shown))
    return _judged(cases, asked, misses)
