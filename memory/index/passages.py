"""Keeps the word index in step with entries. Vectors follow in `vectors`."""

import json

from memory.database import Session
from memory.index import glossary, traits
from memory.text import words
from memory.text.strings import is_fingerprint, split

# About 150 tokens: the embedding model reads little of anything longer.
PASSAGE_LENGTH = 700
# A condition on `entries e`. A message that was saved whole is found as its item instead.
IS_MISSING = """e.forgotten_at IS NULL AND (e.role IS NULL OR e.role IN ('chat', 'bot'))
    AND NOT EXISTS (SELECT FROM passages WHERE entry_id = e.id)
    AND (e.role IS NULL OR NOT EXISTS (SELECT FROM versions WHERE source_place_id = e.place_id
                                       AND message_id = e.message_id AND method = 'message'))"""


async def add(session: Session, entry_ids: list[int]) -> None:
    rows = await session.rows(
        """SELECT e.id, e.place_id, e.context_type <> 'message' AS is_item, e.text, e.context_key, p.name,
                  nullif(e.feature_name, coalesce(place.topic, 'general')) AS topic
           FROM entries e JOIN people p ON p.id = e.author_id JOIN places place ON place.id = e.place_id
           WHERE e.id = ANY(:ids) AND (e.role IS NULL OR e.role IN ('chat', 'bot')) ORDER BY e.id""",
        ids=entry_ids,
    )
    passages = []
    for row in rows:
        labels = words.of_author(row.name)
        if row.is_item:
            labels += words.of_text(row.topic or "")
            labels += [] if is_fingerprint(row.context_key) else words.of_text(row.context_key)
        for start, stop in split(row.text, PASSAGE_LENGTH):
            found = words.of_text(glossary.spell_out(row.text[start:stop]))
            codes = [words.code(word) for word in (*found, *(label for label in labels if label not in found))]
            passages.append(
                {"entry_id": row.id, "place_id": row.place_id, "is_item": row.is_item}
                | {"start": start, "stop": stop, "words": codes, "traits": traits.of(row.text[start:stop])}
            )
    if passages:
        session.new_passages += await session.column(
            """WITH added AS (
                   INSERT INTO passages (entry_id, place_id, is_item, start, stop, words, traits)
                   SELECT entry_id, place_id, is_item, start, stop, words, traits
                   FROM json_populate_recordset(NULL::passages, CAST(:passages AS json)) RETURNING id)
               INSERT INTO unembedded SELECT id FROM added RETURNING passage_id""",
            passages=json.dumps(passages),
        )


async def add_missing(session: Session) -> None:
    after = 0
    while ids := await session.column(
        f"SELECT id FROM entries e WHERE id > :after AND {IS_MISSING} ORDER BY id LIMIT 1000", after=after
    ):
        await add(session, ids)
        session.new_passages.clear()
        after = ids[-1]


async def remove(session: Session, entry_id: int) -> None:
    await session.run("DELETE FROM passages WHERE entry_id = :id", id=entry_id)
