"""Corrections, what is needed to catch up after downtime, kept directories, and indexes for a cheap claim."""

from alembic import op

revision = "0003"
down_revision = "0002"

_STATEMENTS = (
    "ALTER TABLE versions ADD corrects bigint REFERENCES versions, ADD corrected_by integer REFERENCES people",
    "CREATE INDEX versions_corrections ON versions (corrects) WHERE corrects IS NOT NULL",
    "ALTER TABLE unembedded ADD refused_at timestamptz",
    "DROP INDEX inbox_due",
    "CREATE INDEX inbox_due ON inbox (priority, due_at, id) WHERE state = 'pending' AND priority >= 0",
    "CREATE INDEX inbox_leased ON inbox (ordering_key) WHERE lease IS NOT NULL",
    "CREATE INDEX inbox_barriers ON inbox (place_id, id) WHERE state = 'pending' AND kind = 'pause'",
    "ALTER TABLE places ADD joined boolean NOT NULL DEFAULT false, ADD opened_at timestamptz, ADD shared boolean",
    # A command can come from a place that the bot is not in, but a message can't.
    """UPDATE places SET joined = true
       WHERE id IN (SELECT place_id FROM inbox WHERE identity ~ '^[0-9]+/create/[0-9]')""",
    """CREATE TABLE listeners (
           platform text PRIMARY KEY, since timestamptz NOT NULL, heard_at timestamptz NOT NULL,
           missed_since timestamptz, resumed_at timestamptz)""",
    """INSERT INTO listeners SELECT platform, max(received_at), max(received_at)
       FROM inbox JOIN places ON places.id = place_id WHERE platform IN ('slack', 'teams') GROUP BY platform""",
    """CREATE TABLE catch_ups (
           place_id integer PRIMARY KEY REFERENCES places ON DELETE CASCADE, missed_since timestamptz NOT NULL,
           until timestamptz NOT NULL, is_new boolean NOT NULL, started timestamptz)""",
    """CREATE TABLE listings (
           platform text, tenant text, name text, cursor text, started_at timestamptz, pages integer NOT NULL DEFAULT 0,
           seen text[] NOT NULL DEFAULT '{}', completed_at timestamptz, last_pages integer NOT NULL DEFAULT 0,
           PRIMARY KEY (platform, tenant, name))""",
    """CREATE TABLE rosters (
           place_id integer PRIMARY KEY REFERENCES places ON DELETE CASCADE, members text[] NOT NULL DEFAULT '{}',
           read_at timestamptz, changed_at timestamptz NOT NULL DEFAULT '-infinity', tried_at timestamptz,
           moved_at timestamptz)""",
    "CREATE INDEX rosters_members ON rosters USING gin (members)",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
