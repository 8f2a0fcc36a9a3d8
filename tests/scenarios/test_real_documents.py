"""Files as real programs save them, shared in chat."""

from tests.documents import LAST_ANSWER, LAST_HEADING, LAST_QUESTION, SECRET
from tests.scenarios.content import cite_what_says, only_slack, where_files_arrive, why_unread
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


async def test_each_format_answers_a_question_about_its_last_page(chat, team, model, documents, database_url):
    chat.fake.enforce_rate, place = False, where_files_arrive(chat, team)
    for name, where in CITED_BY.items():
        shared = await chat.share_file(team.ana, place, name, documents[name])
        await cite_what_says(model, database_url, LAST_ANSWER)
        (card,) = (await chat.ask(team.ana, place, LAST_QUESTION)).cards
        assert (card.flags[0], card.flags[-1], LAST_ANSWER in card.text) == (name, where, True)
        assert await tables_holding(database_url, SECRET) == [], name
        # So that the next can't borrow its answer.
        await chat.delete(shared)
    assert await tables_holding(database_url, LAST_ANSWER) == []
    for name, reason in (("encrypted.pdf", "It is encrypted"), ("scanned.pdf", "It is a scan")):
        await chat.share_file(team.ana, place, name, documents[name])
        assert reason in await why_unread(chat, team.ana, place, name)


@only_slack
async def test_text_as_people_save_it_answers_as_clean_text_does(chat, team, documents):
    clean, answers = documents["handbook.md"].decode(), []
    windows = clean.replace("\n", "\r\n")
    for content in (clean.encode(), *map(windows.encode, ("utf-8-sig", "utf-16", "cp1252"))):
        shared = await chat.share_file(team.ana, team.ops, "handbook.md", content)
        found = await chat.command(team.bo, team.dev, f"/recall kind:document {LAST_QUESTION}")
        answers.append([(card.flags, card.text) for card in found.cards])
        await chat.delete(shared)
    assert ("behind the café" in answers[0][0][1], answers[1:]) == (True, answers[:1] * 3)
