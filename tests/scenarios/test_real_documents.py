"""Files that LibreOffice and pandoc made, shared in chat."""

from tests.documents import LAST_ANSWER, LAST_HEADING, LAST_QUESTION, SECRET
from tests.scenarios.content import cite_what_says, only_slack, why_unread
from tests.support import tables_holding

CITED_BY = {
    "handbook.pdf": "page 3",
    "handbook.docx": LAST_HEADING,
    "handbook.pptx": "slide 3",
    "handbook.xlsx": f"sheet {LAST_HEADING}",
    "handbook.html": LAST_HEADING,
    "handbook.md": LAST_HEADING,
    "handbook.txt": "handbook.txt",
}


@only_slack
async def test_each_format_answers_a_question_about_its_last_page(chat, team, model, documents, database_url):
    for name, where in CITED_BY.items():
        place = chat.channel(name.replace(".", "-"), team.ana, private=True)
        await chat.share_file(team.ana, place, name, documents[name])
        await cite_what_says(model, database_url, LAST_ANSWER)
        (card,) = (await chat.ask(team.ana, place, LAST_QUESTION)).cards
        assert (card.flags[0], card.flags[-1], LAST_ANSWER in card.text) == (name, where, True)
    assert await tables_holding(database_url, SECRET) == []
    for name, reason in (("encrypted.pdf", "It is encrypted"), ("scanned.pdf", "It is a scan")):
        await chat.share_file(team.ana, team.ops, name, documents[name])
        assert reason in await why_unread(chat, team.bo, team.dev, name)
