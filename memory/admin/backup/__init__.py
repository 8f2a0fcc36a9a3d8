"""The export format: JSON Lines with a header, a line for each record, and a closing count.

An export takes no audience. It is the operator's copy of the whole store, and
is reached only by someone who can open the database itself.
"""

from dataclasses import dataclass

from sqlalchemy import Table

from memory.database import tables
from memory.database.expressions import Expression

FORMAT = "teamlore-export"
VERSION = 2
# The column behind each field that has another name.
_RENAMED = {"standing": "status"}


@dataclass(frozen=True)
class Kind:
    """A kind of record. Its fields are the format's, so they outlive any change to the table."""

    name: str
    table: Table
    fields: str

    @property
    def names(self) -> list[str]:
        return self.fields.split()

    @property
    def columns(self) -> list[Expression]:
        return [self.table.c[_RENAMED.get(name, name)] for name in self.names]


_SOURCE = "source_place_id message_id thread_id url"
# A record comes after those that it refers to. The search index is left out, and built again on import.
KINDS = (
    Kind("tenant", tables.TENANTS, "platform tenant bot_ids"),
    Kind(
        "place",
        tables.PLACES,
        "id platform tenant external_id kind name topic open_to removed paused warnings introduced details",
    ),
    Kind("gap", tables.GAPS, "place_id starts ends"),
    Kind("former_id", tables.FORMER_IDS, "platform tenant external_id place_id"),
    Kind(
        "person",
        tables.PEOPLE,
        "id platform tenant external_id name standing admin timezone erased_at handles reminded",
    ),
    Kind("key", tables.API_KEYS, "person_id place_id digest made_at"),
    Kind(
        "entry",
        tables.ENTRIES,
        "id place_id feature_name context_type context_key version_id text importance author_id said_at"
        f" stored_at {_SOURCE} role forgotten_at closed_at purged_at tier document is_partial",
    ),
    Kind(
        "version",
        tables.VERSIONS,
        f"id item_id context_data importance author_id said_at stored_at method {_SOURCE} copy_of undone confirmed_at"
        " corrects corrected_by deadline deadline_zone",
    ),
    Kind("link", tables.LINKS, "new_id new_version_id old_version_id relation"),
    Kind("origin", tables.ORIGINS, "entry_id version_id place_id item_id message_id author_id"),
    Kind("quotation", tables.QUOTATIONS, "entry_id version_id digest place_id message_id author_id"),
    Kind("reaction", tables.REACTIONS, "place_id message_id emoji person_id at"),
    Kind("feedback", tables.FEEDBACK, "entry_id person_id verdict"),
    Kind("reading", tables.READINGS, "place_id message_id thread_id said_at marked_at state times"),
    Kind("reminder", tables.REMINDERS, "item_id planned_at due_at"),
    Kind("schedule", tables.SCHEDULES, "id place_id person_id kind days minute zone recipient_id due_at covered_until"),
    Kind("mark", tables.TOMBSTONES, "place_id kind subject at stored_at"),
    Kind("change", tables.CHANGES, "id at person_id action place_id item_id"),
)
# Where these left off is kept, so that an erased item's number is never given to another.
COUNTERS = (tables.ENTRIES, tables.VERSIONS)
