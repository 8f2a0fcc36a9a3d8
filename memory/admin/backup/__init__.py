"""The export format: JSON Lines with a header, a line for each record, and a closing count.

Unlike every other read, an export takes no audience. It is the operator's copy of the whole store, and
is reached only by someone who can open the database itself.
"""

from dataclasses import dataclass

FORMAT = "teamlore-export"
VERSION = 1


@dataclass(frozen=True)
class Kind:
    """A kind of record. Its fields are the format's, so they outlive any change to the table."""

    name: str
    table: str
    fields: str
    order: str

    @property
    def names(self) -> list[str]:
        return self.fields.replace(",", " ").split()


_SOURCE = "source_place_id, message_id, thread_id, url"
# A record comes after those that it refers to. The search index is left out, and built again on import.
KINDS = (
    Kind("tenant", "tenants", "platform, tenant, bot_ids", "platform, tenant"),
    Kind(
        "place",
        "places",
        "id, platform, tenant, external_id, kind, name, topic, open_to, removed, paused, warnings, introduced, details",
        "id",
    ),
    Kind("gap", "gaps", "place_id, starts, ends", "1, 2, 3"),
    Kind("former_id", "former_ids", "platform, tenant, external_id, place_id", "platform, tenant, external_id"),
    Kind("person", "people", "id, platform, tenant, external_id, name, standing, admin, timezone, erased_at", "id"),
    Kind("key", "api_keys", "person_id, place_id, digest, made_at", "person_id"),
    Kind(
        "entry",
        "entries",
        "id, place_id, feature_name, context_type, context_key, version_id, text, importance, author_id, said_at,"
        f" stored_at, {_SOURCE}, role, forgotten_at, closed_at, purged_at",
        "id",
    ),
    Kind(
        "version",
        "versions",
        f"id, item_id, context_data, importance, author_id, said_at, stored_at, method, {_SOURCE}, copy_of, undone,"
        " confirmed_at",
        "id",
    ),
    Kind("link", "links", "new_id, new_version_id, old_version_id, relation", "old_version_id, new_id"),
    Kind("origin", "origins", "entry_id, version_id, place_id, item_id, message_id, author_id", "1, 2, 3, 4, 5, 6"),
    Kind("mark", "marks", "place_id, kind, subject, at, stored_at", "place_id, subject, kind"),
    Kind("change", "changes", "id, at, person_id, action, place_id, item_id", "id"),
)
# Where these left off is kept, so that an erased item's number is never given to another.
COUNTERS = ("entries", "versions")
