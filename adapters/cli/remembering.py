"""`teamlore remember`."""

import sys

from adapters import knowledge
from adapters.settings import Settings
from bot.chat import tags
from memory.agents import shapes
from memory.errors import InputError
from memory.formats import decoding
from memory.text.strings import printable
from memory.values import kinds

_LARGEST_INPUT = 2**20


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
            said = f"Saved #{done.id} ({kinds.name(context.context_type)}). {done.warning or ''}"
            print(printable(said.rstrip()), flush=True)
