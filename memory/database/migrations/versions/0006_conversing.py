"""How questions fared, and what each reply cited."""

from alembic import op

revision = "0006"
down_revision = "0005"

_STATEMENTS = (
    """CREATE TABLE feedback (
           entry_id bigint REFERENCES entries ON DELETE CASCADE, person_id integer REFERENCES people,
           verdict text NOT NULL, PRIMARY KEY (entry_id, person_id))""",
    "ALTER TABLE outbox ADD thread_id text, ADD cited bigint[]",
    "CREATE INDEX outbox_citing ON outbox (place_id, made_at) WHERE cited IS NOT NULL",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
