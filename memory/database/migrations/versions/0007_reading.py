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
    # What a waiting job would have read.
    """INSERT INTO readings (place_id, message_id, thread_id, said_at, state)
       SELECT DISTINCT e.place_id, e.message_id, e.thread_id, e.said_at, 'due'
       FROM inbox job JOIN entries e ON e.place_id = job.place_id
       WHERE job.state = 'pending' AND strpos(job.payload, '{"type":"reread"') = 1 AND e.tier = 'message'
       AND e.role = 'chat' AND e.said_at > job.received_at - interval '1 minute'""",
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
