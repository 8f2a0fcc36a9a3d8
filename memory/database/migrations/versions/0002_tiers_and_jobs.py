"""Tiers for entries, kinds and priorities for jobs, and a table of recurring jobs."""

from alembic import op

revision = "0002"
down_revision = "0001"

_STATEMENTS = (
    # Most rows are messages. Starting from that default, only the items are rewritten.
    "ALTER TABLE entries ADD tier text NOT NULL DEFAULT 'message' CHECK (tier IN ('item', 'document', 'message'))",
    "UPDATE entries SET tier = 'item' WHERE context_type <> 'message'",
    "ALTER TABLE entries ALTER tier DROP DEFAULT",
    "DROP INDEX entries_address, entries_message, entries_key, entries_thread, entries_kind",
    """CREATE UNIQUE INDEX entries_address ON entries (place_id, context_type, feature_name, context_key)
       WHERE tier = 'item'""",
    "CREATE UNIQUE INDEX entries_message ON entries (place_id, message_id) WHERE tier = 'message'",
    "CREATE INDEX entries_key ON entries (lower(context_key)) WHERE tier = 'item'",
    "CREATE INDEX entries_thread ON entries (place_id, coalesce(thread_id, ''), said_at, id) WHERE tier = 'message'",
    "CREATE INDEX entries_kind ON entries (context_type, said_at) WHERE tier = 'item'",
    "ALTER TABLE inbox ADD kind text NOT NULL DEFAULT 'unknown', ADD priority smallint NOT NULL DEFAULT 1",
    # A pattern and not a cast, since a job may be parked for the very reason that its payload is unreadable.
    """UPDATE inbox SET kind = CASE WHEN identity NOT LIKE '%/%' THEN 'rest'
           ELSE coalesce(substring(payload FROM '^\\{"type":"(\\w+)"'), kind) END
       WHERE payload IS NOT NULL""",
    """UPDATE inbox SET priority = CASE kind WHEN 'post' THEN 0 ELSE 2 END
       WHERE payload IS NOT NULL AND kind IN ('post', 'rest', 'reread', 'read_back')""",
    "DROP INDEX inbox_due",
    "CREATE INDEX inbox_due ON inbox (priority, id) WHERE state = 'pending'",
    """CREATE TABLE recurring_jobs (
           name text PRIMARY KEY, due_at timestamptz NOT NULL DEFAULT clock_timestamp(), lease uuid)""",
    "ALTER TABLE inbox RENAME lane TO ordering_key",
    "ALTER INDEX inbox_lane RENAME TO inbox_order",
    "ALTER TABLE people RENAME standing TO status",
    "ALTER TABLE marks RENAME TO tombstones",
    "ALTER TABLE tombstones RENAME CONSTRAINT marks_pkey TO tombstones_pkey",
    "ALTER TABLE tombstones RENAME CONSTRAINT marks_place_id_fkey TO tombstones_place_id_fkey",
    # Without statistics on the new column, the planner would misjudge every query that names it.
    "ANALYZE entries",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
