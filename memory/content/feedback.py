"""How questions to the bot fared. A row holds no text, and goes with its question."""

from typing import Literal

from sqlalchemy import Integer, Text, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import equal, param
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import ENTRIES, FEEDBACK, IS_MESSAGE

# `unanswered` stands under the asker's name. `dismissed`: someone has seen to it in Review.
Verdict = Literal["unanswered", "helpful", "unhelpful", "dismissed"]
NEEDS_REVIEW = FEEDBACK.c.verdict.in_(("unanswered", "unhelpful"))

_giving = insert(FEEDBACK).from_select(
    ["entry_id", "person_id", "verdict"],
    select(ENTRIES.c.id, param("person_id", Integer), param("verdict", Text)).where(
        IS_MESSAGE, *equal(ENTRIES, "place_id"), ENTRIES.c.id == param("entry_id")
    ),
)
_GIVE = Write[None](
    _giving.on_conflict_do_update(index_elements=["entry_id", "person_id"], set_={"verdict": _giving.excluded.verdict})
)
_DISMISS = Write[None](update(FEEDBACK).where(*equal(FEEDBACK, "entry_id"), NEEDS_REVIEW).values(verdict="dismissed"))


async def give(session: Session, place_id: int, entry_id: int, person_id: int, verdict: Verdict) -> bool:
    """False if that place has no such question."""
    await session.lock(place_id)
    return bool(await session.run(_GIVE, place_id=place_id, entry_id=entry_id, person_id=person_id, verdict=verdict))


async def dismiss(session: Session, entry_id: int) -> None:
    await session.run(_DISMISS, entry_id=entry_id)
