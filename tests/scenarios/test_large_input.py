import base64
import random

from tests.support import sql

BLOB = base64.b64encode(random.Random(0).randbytes(30_000)).decode()


async def test_a_thread_with_a_huge_paste_is_archived_read_and_answered(chat, team, script, database_url):
    script.finds("decision", "We go with sqs for label jobs", "go with", "to patch", rejected="rabbit")
    thread = await team.discuss(
        team.dev,
        "the label printer sends this, which queue should take it?",
        BLOB,
        "sqs or rabbit?",
        "rabbit means one more thing to patch",
        "ok let's go with sqs for label jobs",
        "sounds good",
    )
    archived = [text for (text,) in await sql(database_url, "SELECT text FROM entries WHERE role = 'chat' ORDER BY id")]
    assert (len(archived), archived[1]) == (6, BLOB)

    (noted,) = (await chat.rest()).saved
    assert ("sqs for label jobs" in noted, "rejected: rabbit" in noted) == (True, True)

    answer = await chat.ask(team.bo, team.dev, "which queue do label jobs use?", thread=thread[0].id)
    assert any("sqs for label jobs" in text for text in answer.shown)
