"""`teamlore remember`, `recall`, `boot` and `snapshot`."""

import json
import sys
from pathlib import Path

from adapters import briefing, knowledge
from adapters.files import opening
from adapters.settings import Settings
from adapters.terminal import display
from bot.chat import tags
from bot.chat.filters import split_filters
from bot.chat.replies import Card, Reply
from memory.agents import boot as booting
from memory.agents import progress, shapes
from memory.errors import InputError, NotFoundError, TeamloreError
from memory.formats import decoding
from memory.text.strings import readable
from memory.values import kinds
from memory.views import budget as tokens

_LARGEST_INPUT = 2**20
_FILTERS = {"kind": "context_type", "topic": "feature_name", "from": "author", "in": "channel"}


def _say(text: str) -> None:
    print(display.printable(text), flush=True)


def with_standard_input(words: list[str]) -> str:
    """What to remember. Where the text is only "-", with or without a kind and options, it is read."""
    if words.count("-") == 1 and tags.read(" ".join(words)).text == "-":
        content = sys.stdin.buffer.read(_LARGEST_INPUT + 1) if sys.stdin else b""
        if len(content) > _LARGEST_INPUT:
            raise InputError("That is too long for one item. Save it as a file, and run `teamlore import FILE`.")
        if not (text := decoding.to_text(content).strip()):
            raise InputError("Standard input is empty. Pipe the text in, as in `teamlore remember - < note.txt`.")
        words = [text if word == "-" else word for word in words]
    return " ".join(words)


async def remember(settings: Settings, text: str) -> None:
    tagged = tags.find(text) if text.lower().startswith("remember") else None
    found = tagged.tags if tagged and tagged.tags else (tags.read(text),)
    contexts = [shapes.Context.of_text(tag.text, tag.context_type, tag.topic, tag.key, tag.importance) for tag in found]
    async with knowledge.connect(settings) as memory:
        for context in contexts:
            done = await memory.put(context)
            _say(f"Saved #{done.id} ({kinds.name(context.context_type)}). {done.warning or ''}".rstrip())


async def recall(settings: Settings, text: str, *, as_json: bool) -> None:
    words, given = split_filters(text)
    filters = {_FILTERS.get(name, name): value for name, value in given.items()}
    search = shapes.parse(shapes.Search, {"query": words, "include": "messages,documents", **filters})
    async with knowledge.connect(settings, embed=bool(words)) as memory:
        found = await memory.search(search)
        if as_json:
            print(found.model_dump_json(indent=2))
            return
        cards = [_card(one, await memory.get(one.id), is_best=one is found.results[0]) for one in found.results]
    display.show(display.console(), Reply(text="" if cards else "Nothing found.", cards=tuple(cards)))


def _card(result: shapes.Result, item: shapes.Item, *, is_best: bool) -> Card:
    """The best match is shown whole if it is part of a document, since a snippet seldom holds all the steps."""
    text, where = readable(item.context_data), [result.feature_name]
    if document := result.document:
        text, where = item.context_data["content"], [*filter(None, (document.name, document.heading, document.page))]
    return Card(
        id=result.id,
        label=" · ".join([f"#{result.id} {kinds.name(result.context_type)}", *where]),
        text=text if len(text) < 700 or (document and is_best) else result.snippet,
        byline=f"{result.author} · {result.said_at.astimezone().date()}",
        url=result.source.url if result.source else None,
        notes=tuple(result.caveats),
    )


async def boot(settings: Settings, topic: str | None, budget: int) -> None:
    request = shapes.parse(shapes.BootRequest, {"feature_name": topic, "budget": budget})
    async with knowledge.connect(settings, embed=False) as memory:
        _say(briefing.of_boot(await memory.boot(request)))


async def snapshot(settings: Settings, topic: str) -> None:
    async with knowledge.connect(settings, embed=False) as memory:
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
        async with knowledge.connect(Settings.load(), embed=False) as memory:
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
            item = booting.fitted(_brief(await memory.at(pointer)), min(left, most))
        except NotFoundError:
            missing.append(pointer)
            continue
        if item is None:
            crowded_out.append(pointer)
        else:
            found.append(item)
            left -= booting.cost(item)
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
