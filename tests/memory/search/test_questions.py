"""Whole questions: in other languages, and with a date or an author."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from memory.values.audience import Audience
from memory.views import lookup

NOW = datetime(2026, 6, 17, 12, tzinfo=UTC)


async def cited(store, question):
    """What a reply would rest on."""
    return [hit.entry.text for hit in await lookup.search(store, Audience.shared(), question, now=NOW) if hit.close]


async def test_a_whole_question_in_another_language_finds_its_answer(seeds, store):
    lines = Path(__file__).with_name("languages.txt").read_text(encoding="utf-8").splitlines()
    rows, place = [line.split(" | ") for line in lines[1:]], await seeds.place()
    for fact, *_ in rows:
        if fact != "-":
            await seeds.item(place, fact)
    wanted = {question: [] if fact == "-" else [fact] for fact, *questions in rows for question in questions}
    assert {question: (await cited(store, question))[:1] for question in wanted} == wanted


async def test_a_date_or_an_author_narrows_a_search_and_makes_nothing_relevant(seeds, store):
    place, yesterday, earlier = await seeds.place(), NOW - timedelta(days=1), NOW - timedelta(days=20)
    unrelated = {"the gate code is 1234", "invoices are paid on Fridays", "Cy said the printer is out of toner"}
    for fact in unrelated:
        await seeds.item(place, fact, by="Bo", at=yesterday)
    await seeds.item(place, "the fax is broken", at=earlier)
    await seeds.message(place, old := "the rehearsal is in the main hall", by="Bo", at=earlier)
    await seeds.message(place, new := "the rehearsal ran long, so we cut the second song", at=yesterday)
    await seeds.message(await seeds.place("lobby"), chatter := "my train is late again", by="Cy", at=yesterday)

    for question, first in {
        "what was said about the rehearsal yesterday?": new,
        "rehearsal yesterday": new,
        "any news on the rehearsal since yesterday?": new,
        "what did Bo say about the rehearsal?": old,
    }.items():
        found = await seeds.found(question, now=NOW)
        assert (found[0], unrelated & set(found)) == (first, set()), question
        assert chatter not in found[:2] + await cited(store, question), question
    for question in ("what was said about the merger yesterday?", "what did Bo say about the merger?"):
        assert await cited(store, question) == [], question
    for question in ("what happened yesterday?", "yesterday", "what did we talk about yesterday?"):
        assert set((await seeds.found(question, now=NOW))[:5]) == {*unrelated, new, chatter}, question
    assert set((await seeds.found("what did Bo say yesterday?", now=NOW))[:3]) == unrelated
