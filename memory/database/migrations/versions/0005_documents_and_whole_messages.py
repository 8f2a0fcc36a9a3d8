"""Documents, reactions, and what messages repeat of each other."""

from alembic import op

revision = "0005"
down_revision = "0004"

_STATEMENTS = (
    # Two steps, so that the rows that are there are marked without being rewritten.
    "ALTER TABLE entries ADD document jsonb, ADD is_partial boolean NOT NULL DEFAULT true",
    "ALTER TABLE entries ALTER is_partial SET DEFAULT false",
    "CREATE INDEX entries_document ON entries (context_key) WHERE tier = 'document'",
    "CREATE INDEX entries_shared ON entries (place_id, message_id) WHERE tier = 'document'",
    "ALTER TABLE passages ADD is_document boolean NOT NULL DEFAULT false",
    "ALTER TABLE vectors ADD is_document boolean NOT NULL DEFAULT false",
    "CREATE INDEX vectors_documents ON vectors (place_id) WHERE is_document",
    """CREATE TABLE quotations (
           entry_id bigint NOT NULL REFERENCES entries ON DELETE CASCADE,
           version_id bigint REFERENCES versions ON DELETE CASCADE, digest text NOT NULL,
           place_id integer REFERENCES places, message_id text, author_id integer REFERENCES people)""",
    "CREATE INDEX quotations_entry ON quotations (entry_id)",
    "CREATE INDEX quotations_version ON quotations (version_id)",
    "CREATE INDEX quotations_message ON quotations (place_id, message_id)",
    """CREATE TABLE reactions (
           place_id integer REFERENCES places ON DELETE CASCADE, message_id text, emoji text,
           person_id integer REFERENCES people, at timestamptz NOT NULL,
           PRIMARY KEY (place_id, message_id, emoji, person_id))""",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
