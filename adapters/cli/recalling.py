"""`teamlore recall`."""

from adapters import knowledge
from adapters.settings import Settings
from adapters.terminal import display
from bot.chat.filters import split_filters
from bot.chat.replies import Card, Reply
from memory.agents import shapes
from memory.text.strings import readable
from memory.values import kinds

_FILTERS = {"kind": "context_type", "topic": "feature_name", "from": "author", "in": "channel"}


async def recall(settings: Settings, text: str, *, as_json: bool) -> None:
    words, given = split_filters(text)
    filters = {_FILTERS.get(name, name): value for name, value in given.items()}
    search = shapes.parse(shapes.Search, {"query": words, "include": "messages,documents", **filters})
    async with knowledge.for_reading(settings, searches=bool(words)) as memory:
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
