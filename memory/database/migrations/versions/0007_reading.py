"""Which messages have been read, which items await a check for conflicts, and what awaits a person's click."""

from alembic import op

revision = "0007"
down_revision = "0006"

_STATEMENTS = (
    """CREATE TABLE readings (
           place_id integer REFERENCES places ON DELETE CASCADE, message_id text, thread_id text,
           said_at timestamptz NOT NULL, marked_at timestamptz NOT NULL DEFAULT clock_timestamp(),
           state text NOT NULL, times smallint NOT NULL DEFAULT 0, PRIMARY KEY (place_id, message_id))""",
    "CREATE INDEX readings_due ON readings (place_id, said_at) WHERE state = 'due'",
    """CREATE TABLE unjudged (
           item_id bigint PRIMARY KEY REFERENCES entries ON DELETE CASCADE,
           due_at timestamptz NOT NULL DEFAULT clock_timestamp(), asks boolean NOT NULL DEFAULT false)""",
    """CREATE TABLE offers (
           id bigint PRIMARY KEY, place_id integer NOT NULL REFERENCES places ON DELETE CASCADE,
           person_id integer REFERENCES people ON DELETE CASCADE, payload text NOT NULL, origins jsonb NOT NULL,
           made_at timestamptz NOT NULL)""",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
