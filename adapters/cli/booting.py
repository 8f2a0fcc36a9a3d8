"""`teamlore boot` and `snapshot`."""

import json
import sys
from pathlib import Path

from adapters import briefing, knowledge
from adapters.files import opening
from adapters.settings import Settings
from memory.agents import layout, progress, shapes
from memory.errors import InputError, NotFoundError, TeamloreError
from memory.text.strings import printable, readable
from memory.views import budget as tokens


def _say(text: str) -> None:
    print(printable(text), flush=True)


async def boot(settings: Settings, topic: str | None, budget: int) -> None:
    request = shapes.parse(shapes.BootRequest, {"feature_name": topic, "budget": budget})
    async with knowledge.for_reading(settings) as memory:
        _say(briefing.of_boot(await memory.boot(request)))


async def snapshot(settings: Settings, topic: str) -> None:
    async with knowledge.for_reading(settings) as memory:
        taken = await progress.snapshot(memory, topic)
    if taken == shapes.Progress(feature=topic):
        print(f"No handoff, task, decision or failure is saved under “{topic}”. Check the topic.", file=sys.stderr)
    print(taken.model_dump_json(indent=2))


async def boot_from(path: Path, topic: str | None, budget: int) -> None:
    """The file is printed before anything is opened, so it comes through whatever else is down."""
    try:
        saved = shapes.parse(shapes.Progress, json.loads(opening.read_text(path, [])))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid JSON ({error}). `teamlore snapshot TOPIC` makes a progress file."
        ) from None
    _say(summary := briefing.of_progress(saved))
    unread = list(saved.context_pointers)
    try:
        async with knowledge.for_reading(Settings.load()) as memory:
            await _continue(memory, unread, topic or saved.feature, budget - tokens.tokens(summary))
    except TeamloreError as error:
        _say(f"\nThe team's memory could not be read, so this is only what the file says. {error}")
        _list_pointers("Pointers that were not read", unread)


async def _continue(memory: shapes.Knowledge, unread: list[shapes.Pointer], topic: str, left: int) -> None:
    """Prints what the pointers lead to, then the topic's boot in the room that is left."""
    found, missing, crowded_out = [], [], []
    most = max(left // 3, 200)
    for pointer in unread:
        try:
            item = layout.fitted(_brief(await memory.at(pointer)), min(left, most))
        except NotFoundError:
            missing.append(pointer)
            continue
        if item is None:
            crowded_out.append(pointer)
        else:
            found.append(item)
            left -= layout.cost(item)
    unread.clear()
    if found:
        _say("\n".join(briefing.section("What it points to", found)))
    _list_pointers("Pointers to items that are gone, or that you can't see", missing)
    _list_pointers("Pointers left out for lack of room", crowded_out)
    rest = await memory.boot(shapes.BootRequest(feature_name=topic, budget=max(left, shapes.SMALLEST_BUDGET)))
    rest.items = [item for item in rest.items if item.id not in {one.id for one in found}]
    if rest.items or rest.left_out:
        _say(f"\n{briefing.of_boot(rest)}")


def _brief(item: shapes.Item) -> shapes.Brief:
    told = {
        "text": readable(item.context_data),
        "date": str(item.said_at.date()),
        "url": item.source and item.source.url,
    }
    return shapes.Brief.model_validate(item.model_dump() | told)


def _list_pointers(heading: str, pointers: list[shapes.Pointer]) -> None:
    if pointers:
        lines = (f"- {one.feature_name} / {one.context_type} / {one.context_key}" for one in pointers)
        _say("\n".join([f"\n## {heading}", *lines]))
