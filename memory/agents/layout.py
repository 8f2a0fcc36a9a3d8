"""A boot's sections, and the room that an item takes in one. Clients use it too, so it needs no store."""

from memory.agents.shapes import Brief
from memory.values import kinds
from memory.views import budget

# In the order that the budget is spent.
SECTIONS = {
    "rules": (kinds.RULE,),
    "tasks": (kinds.TASK, kinds.QUESTION),
    "handoff": (kinds.HANDOFF,),
    "plan": (kinds.PLAN,),
    "decisions": (kinds.DECISION,),
    "failures": (kinds.FAILURE,),
    "patterns": (kinds.PATTERN, kinds.LESSON),
    "feedback": (kinds.FEEDBACK,),
}
_SHORTEST_CUT = 30


def cost(item: Brief) -> int:
    """As JSON or as Markdown, in which each line is indented."""
    return budget.tokens(item.model_dump_json()) + 6 + len(item.text.splitlines()) // 2


def fitted(item: Brief, room: int) -> Brief | None:
    """The item, cut if need be. None if too little of it would be left."""
    while (excess := cost(item) - room) > 0:
        if (allowed := budget.tokens(item.text) - excess) < _SHORTEST_CUT:
            return None
        item = item.model_copy(update={"text": budget.shorten(item.text, allowed)})
    return item
