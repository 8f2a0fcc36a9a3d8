import json
import re

import pytest

from tests.fakes.model import entries
from tests.scenarios.offices import any_office, office
from tests.scenarios.scripts import prompt_of
from tests.support import tables_holding

__all__ = ["any_office", "office"]


@pytest.fixture
def asked(model):
    """The prompts for briefs. The model makes a point of each message, and one of nothing."""
    prompts = []

    def write(request):
        if not (prompt := prompt_of(request)).startswith("TOPIC"):
            return "{}"
        prompts.append(prompt)
        said = [{"text": one["text"], "ids": [one["id"]]} for one in entries(prompt) if one["kind"] == "message"]
        return json.dumps({"now": [*said, {"text": "The moon is cheese.", "ids": [987]}]})

    model.reading = write
    return prompts


async def test_a_brief_with_no_model_lists_and_quotes(any_office):
    office, chat = any_office, any_office.chat
    chat.drop_model()
    billing = chat.channel("billing", office.ana, office.bo, office.cy)
    with chat.ago(days=18):
        await chat.say(office.ana, billing, "remember: Cy answers disputes until tomorrow")
        await chat.say(office.ana, billing, "remember decision: provider = Braintree")
    await chat.say(office.ana, billing, "remember decision: provider = Stripe, for its tax support")
    await chat.say(office.bo, billing, "remember: invoices go out on the 1st")
    await chat.say(office.bo, billing, "remember failure: tried retrying cards hourly, but banks blocked us")
    await chat.say(office.bo, billing, "remember task: @cy reconcile March")
    await chat.say(office.cy, billing, "the ledger looks fine to me")
    await chat.say(office.cy, office.dev, "remember: the billing service runs on Java 21")
    await chat.say(office.cy, office.dev, "remember: the office plants are watered on Mondays")
    await chat.say(office.cy, office.board, "remember: billing will be sold in spring")
    brief = (await chat.command(office.bo, office.dev, "/teamlore brief Billing")).post
    told = {title: section.text for title, section in brief.sections.items()}
    assert brief.only_for == office.bo
    assert all(re.search(r"\(#\d+", line) for section in brief.sections.values() for line in section.lines)
    assert sorted(line[:8] for line in brief.sections["What is true now"].lines) == ["invoices", "the bill"]
    assert re.search("Stripe, for its tax support.*replaced.*Braintree", told["Decisions"])
    assert "retrying cards" in told["What failed"]
    assert "reconcile March" in told["Open work"]
    assert "ledger looks fine" in told["Latest talk"]
    assert {line.split(":")[0] for line in brief.sections["Who has been active"].lines} == {"Ana", "Bo", "Cy"}
    assert brief.notes == ["It leaves out 1 expired item."]


async def test_a_brief_is_written_once_and_is_never_stale(office, asked, database_url):
    chat = office.chat

    async def brief(user=office.bo):
        return (await chat.command(user, office.dev, "/teamlore brief ops")).text

    item = (await chat.say(office.ana, office.ops, "remember: backups are kept for 30 days")).item
    said = await chat.say(office.ana, office.ops, "the pager goes to the quokka rota first")
    await chat.say(office.ana, office.ops, "graphs are on the wall screen")
    first = await brief()
    assert ("quokka" in first, "cheese" in first) == (True, False)
    await chat.say(office.ana, office.dev, "lunch is here")
    assert (await brief(), await brief(office.cy), len(asked)) == (first, first, 1)

    await office.correct_on_the_web(office.ana, item, "backups are kept for 90 days")
    assert re.findall(r"\d+ days", await brief()) == ["90 days"]
    assert "briefs" in await tables_holding(database_url, "quokka")
    await chat.delete(said)
    assert await tables_holding(database_url, "quokka") == []
    assert "quokka" not in await brief()


async def test_a_written_brief_is_not_served_once_its_source_goes_private(office, asked):
    chat = office.chat
    infra = chat.channel("infra", office.ana)
    await chat.say(office.ana, infra, "the pager goes to the quokka rota first")
    browser = await office.browser(office.bo)

    async def ways():
        shown = {
            "chat": (await chat.command(office.bo, office.dev, "/teamlore brief infra")).text,
            "api": str(await office.api.get("/brief", feature_name="infra")),
            "mcp": await office.mcp.brief("infra"),
            "web": await browser.text("/brief?topic=infra"),
            "download": await browser.text("/brief.md?topic=infra"),
        }
        return [way for way, text in shown.items() if "quokka" in text]

    assert (await ways(), len(asked)) == (["chat", "api", "mcp", "web", "download"], 1)
    await chat.make_private(infra)
    assert await ways() == []
    assert "quokka" in (await chat.command(office.ana, office.dev, "/teamlore brief infra")).text


async def test_a_brief_names_documents_and_says_when_the_model_is_down(office):
    chat = office.chat
    await chat.share_file(office.ana, office.ops, "runbook.md", "# Restoring\n\nStop the importer first.")
    brief = (await chat.command(office.bo, office.ops, "/teamlore brief")).post
    assert "runbook.md" in brief.sections["Documents"].text
    assert brief.notes[0].startswith("The language model was not found")
    assert "I have nothing about “zeppelins”" in (await chat.ask(office.bo, office.ops, "brief me on zeppelins")).text
