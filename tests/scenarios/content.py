"""What the scenarios about forwards, files and pointing have in common."""

import pytest

from tests.support import sql

NOT_READ = "This file was not read."
only_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
only_teams = pytest.mark.parametrize("chat", ["teams"], indirect=True)
_NEWEST_HOLDING = "SELECT max(id) FROM entries WHERE strpos(text, $1) > 0 AND role IS DISTINCT FROM 'answer'"


async def archive(database_url):
    """The text of each message that people or apps wrote, by its id."""
    return dict(await sql(database_url, "SELECT message_id, text FROM entries WHERE role <> 'answer' ORDER BY id"))


async def items(database_url):
    return [text for (text,) in await sql(database_url, "SELECT text FROM entries WHERE tier = 'item' ORDER BY id")]


def given(model):
    """All that the model was given for the last answer."""
    return "\n".join(one["content"] or "" for one in model.requests[-1]["messages"])


def missing(words, text):
    return [one for one in words if one not in text]


async def cite_what_says(model, database_url, words):
    """The next answer cites the newest entry that holds these words, if the model is given them."""
    ((entry,),) = await sql(database_url, _NEWEST_HOLDING, words)
    model.script.append(lambda _: f"It says so. [#{entry}]" if words in given(model) else "I don't know.")


def where_files_arrive(chat, team):
    """Teams gives a bot files in a 1:1 chat only."""
    return team.ops if chat.platform == "slack" else chat.direct(team.ana)


async def why_unread(chat, user, place, name):
    """What someone who asks about a file is told, though the model says nothing of it."""
    asked = await chat.ask(user, place, f"what is in {name}?")
    assert [name] in [card.flags for card in asked.cards if card.kind == "document"], asked.text
    return " ".join(note for note in asked.notes if note.startswith(NOT_READ))
