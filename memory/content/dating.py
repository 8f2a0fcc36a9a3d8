"""Writing an item's deadline. A published copy has its original's."""

from sqlalchemy import select, update

from memory.database.expressions import param, params
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import ENTRIES, VERSIONS
from memory.text.deadlines import Deadline

COLUMNS = ("deadline", "deadline_zone")
_own = VERSIONS.alias("own")
_SET = update(VERSIONS).values(params(*COLUMNS))
_SET_ON_COPIES = Write[None](
    _SET.where(
        VERSIONS.c.copy_of.in_(select(_own.c.id).where(_own.c.item_id == param("item_id"))),
        VERSIONS.c.id.in_(select(ENTRIES.c.version_id).where(ENTRIES.c.id == VERSIONS.c.item_id)),
    )
)
_SET_ON_VERSION = Write[None](_SET.where(VERSIONS.c.id == param("version_id")))


def as_columns(deadline: Deadline | None) -> dict[str, object]:
    return dict(zip(COLUMNS, (deadline.at, deadline.zone) if deadline else (None, None), strict=True))


async def set_on_copies(session: Session, item_id: int, deadline: Deadline | None) -> None:
    await session.run(_SET_ON_COPIES, item_id=item_id, **as_columns(deadline))


async def set_on_version(session: Session, version_id: int, deadline: Deadline | None) -> None:
    """Its item must be settled next."""
    await session.run(_SET_ON_VERSION, version_id=version_id, **as_columns(deadline))
