"""People's handles and changes of name, and words that are worked out again in place."""

from alembic import op

revision = "0004"
down_revision = "0003"

_STATEMENTS = (
    """ALTER TABLE people ADD handles text[] NOT NULL DEFAULT '{}', ADD named_at timestamptz,
       ADD renamed boolean NOT NULL DEFAULT false""",
    "CREATE INDEX people_renamed ON people (id) WHERE renamed",
    "CREATE TABLE stale_words (place_id integer, entry_id bigint, PRIMARY KEY (place_id, entry_id))",
    """CREATE FUNCTION recount_words() RETURNS trigger LANGUAGE plpgsql SET search_path = teamlore AS $$
       BEGIN
           INSERT INTO word_counts AS counts
           SELECT word, place_id, sum(change) FROM (
               SELECT id, place_id, unnest(words || is_item::integer) AS word, 1 AS change FROM added
               UNION SELECT id, place_id, unnest(words || is_item::integer), -1 FROM removed) changes
           GROUP BY 1, 2 HAVING sum(change) <> 0 ORDER BY 1, 2
           ON CONFLICT (word, place_id) DO UPDATE SET passages = counts.passages + excluded.passages;
           DELETE FROM word_counts WHERE passages = 0
               AND (word, place_id) IN (SELECT unnest(words), place_id FROM removed);
           RETURN NULL;
       END $$""",
    """CREATE TRIGGER count_changed AFTER UPDATE ON passages REFERENCING OLD TABLE AS removed NEW TABLE AS added
       FOR EACH STATEMENT EXECUTE FUNCTION recount_words()""",
    # Only words beyond ASCII, and those such as "l'an", are split differently now. Opening the store redoes them.
    """INSERT INTO stale_words SELECT place_id, entries.id FROM entries JOIN people ON people.id = author_id
       WHERE concat(text, feature_name, context_key, name) ~* '[^[:ascii:]]|[cdjlmnstu]''[aeiouh]'""",
    # Until now, a change of name never reached the index. Only those who were looked up can have had one.
    "UPDATE people SET renamed = true WHERE checked_at IS NOT NULL",
)


def upgrade() -> None:
    for statement in _STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
