"""Progress files: where a topic stands, and pointers to what one needs to carry on."""

from memory.agents.shapes import LARGEST_BUDGET, BootRequest, Knowledge, Pointer, Progress, parse
from memory.errors import InputError
from memory.values import kinds

_MOST_POINTERS = 50


async def snapshot(knowledge: Knowledge, topic: str) -> Progress:
    """The topic's latest handoff. If that has no pointers of its own, it points at what `boot` gives."""
    booted = await knowledge.boot(parse(BootRequest, {"feature_name": topic, "budget": LARGEST_BUDGET}))
    own = [item for item in booted.items if item.feature_name.lower() == topic.lower()]
    handoff = next((item for item in own if item.context_type == kinds.HANDOFF), None)
    data = (await knowledge.get(handoff.id)).context_data if handoff else {}
    pointers = [Pointer(**item.model_dump()) for item in own if item is not handoff][:_MOST_POINTERS]
    fields = {"feature": topic, "stage": data.get("content"), "context_pointers": pointers}
    # A handoff written through the API can hold anything, so each field is taken only if it has the right shape.
    progress = Progress(feature=topic)
    for name, value in (*fields.items(), *data.items()):
        if name in Progress.model_fields and name != "feature":
            try:
                progress = parse(Progress, progress.model_dump() | {name: value})
            except InputError:
                continue
    return progress
