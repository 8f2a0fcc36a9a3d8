"""What a decision rests on, what becomes of its source, and the caveats that go wherever it is read."""

import html
import json

import pytest

from tests.scenarios import offices
from tests.scenarios.offices import NEW, OLD, WAYS, day
from tests.support import tables_holding

office, any_office = offices.office, offices.any_office

LAUNCH, STRIPE = "we launch on March 3", "use Stripe"


async def decisions(office):
    found = await office.chat.command(office.bo, office.dev, "/recall kind:decision in:#ops")
    return {card.id: card.text for card in found.cards}


@pytest.mark.parametrize("line", ["decision: {}", "Long day.\nDecided: {}"])
async def test_a_decision_line_is_a_persons_word_and_waits_for_no_model(any_office, line):
    office = any_office
    said = await office.chat.say(office.ana, office.ops, line.format(LAUNCH))
    assert [(card.kind, card.text, card.flags, card.labels) for card in said.cards] == [
        ("decision", LAUNCH, [], ["Undo", "Edit"])
    ]
    assert office.model.readings == []
    assert (await office.chat.rest()).posts == []
    assert await decisions(office) == {said.item: LAUNCH}


@pytest.mark.parametrize("second", [STRIPE, "we launch the beta in Spain"])
async def test_two_decision_lines_in_a_thread_are_two_items(any_office, second):
    office = any_office
    one, other = await office.discuss(office.ops, f"decision: {LAUNCH}", f"decision: {second}")
    await office.chat.rest()
    assert one.item != other.item
    assert await decisions(office) == {one.item: LAUNCH, other.item: second}


async def test_decision_lines_and_tags_in_one_message_are_each_an_item(office):
    text = f"decision: {LAUNCH}\ndecided: {STRIPE}\nremember: lunch is at noon"
    said = await office.chat.say(office.ana, office.ops, text)
    assert [(card.kind, card.text) for card in said.cards] == [
        ("decision", LAUNCH),
        ("decision", STRIPE),
        ("fact", "lunch is at noon"),
    ]


@pytest.mark.parametrize(
    "text", [f"> decision: {LAUNCH}", f"```\ndecision: {LAUNCH}\n```", "it was a hard decision: no"]
)
async def test_a_decision_line_that_is_quoted_or_in_mid_sentence_is_not_saved(office, text):
    assert (await office.chat.say(office.ana, office.ops, text)).saved == []


@pytest.mark.parametrize("change", ["delete", "edit", "erase me"])
@pytest.mark.parametrize("earlier", ["which provider do we take for payments?", f"decision: {LAUNCH}"])
async def test_a_decision_line_rests_on_its_own_message_alone(office, earlier, change, database_url):
    first, said = await office.discuss(office.ops, earlier, f"decision: {STRIPE}")
    if change == "erase me":
        await office.erase_all_of(office.ana)
    else:
        await (office.chat.delete(first) if change == "delete" else office.chat.edit(first, "never mind"))
    assert await decisions(office) == {said.item: STRIPE}
    await office.chat.delete(said)
    assert await tables_holding(database_url, "Stripe") == []


async def test_editing_a_decision_line_keeps_its_number_date_and_author(office):
    said = await office.said_earlier(office.ana, office.ops, "decision: we lanch on March 3", days_ago=40)
    await office.chat.edit(said, f"decision: {LAUNCH}")
    await office.chat.rest()
    (card,) = (await office.chat.command(office.bo, office.dev, "/recall launch")).cards
    assert (card.id, card.text, card.author, card.date) == (said.item, LAUNCH, "Ana", day(40))


async def test_a_forgotten_decision_line_answers_nowhere(office):
    said = await office.chat.say(office.ana, office.ops, f"decision: {LAUNCH}")
    assert await office.ways_showing("March 3", "launch") == WAYS
    await office.do(office.ana, office.ops, "forget", said.item)
    assert await office.ways_showing("March 3", "launch") == set()


SOURCE = "we have decided to hold sprint retro on thursdays at 15:00"


async def messages_found(office):
    """The archived messages that each way of searching shows."""
    recalled = await office.chat.command(office.bo, office.dev, "/recall sprint retro")
    memory = await office.memory_for(office.bo, office.dev, "when do we hold sprint retro?")
    results = await office.results("sprint retro", include="messages")
    return {
        "recall": [card.text for card in recalled.cards if card.kind == "message"],
        "answer": [record["text"] for record in memory if record.get("kind") == "message"],
        "api": [result["snippet"] for result in results if result["context_type"] == "message"],
    }


@pytest.mark.parametrize("fate", ["forgotten", "undone", "corrected", "replaced"])
async def test_the_source_message_of_a_retired_inference_is_left_out_of_search(office, script, fate):
    script.finds("decision", SOURCE, SOURCE)
    script.relation = "replaces"
    chat, aside = office.chat, "somebody brought cake to sprint retro"
    await chat.say(office.ana, office.ops, SOURCE)
    note = await chat.rest()
    await chat.say(office.cy, office.dev, aside)

    if fate == "forgotten":
        await office.do(office.cy, office.ops, "forget", note.item)
    elif fate == "undone":
        await chat.click(office.cy, note.post, "Undo")
    elif fate == "corrected":
        await chat.click(office.cy, (await chat.click(office.cy, note.post, "Edit")).post, "Save", form=NEW)
    else:
        newer = await chat.say(office.cy, office.ops, "remember decision: hold sprint retro on fridays at 11:00")
        await chat.click(office.cy, newer.posts[1], "Replace")

    found = await messages_found(office)
    assert [way for way, texts in found.items() if SOURCE in texts] == []
    assert all(aside in texts for texts in found.values())


async def test_a_forgotten_inference_answers_nowhere_until_it_is_restored(office, script):
    script.finds("decision", SOURCE, SOURCE)
    await office.chat.say(office.ana, office.ops, SOURCE)
    item = (await office.chat.rest()).item
    await office.do(office.cy, office.ops, "forget", item)
    assert await office.ways_showing("thursdays", "sprint retro") == set()
    await office.do(office.cy, office.ops, "restore", item)
    assert await office.ways_showing("thursdays", "sprint retro") == WAYS


TALK = ("good morning, all", "Initech gives a discount", "we take SQS for the label jobs", "anyone hungry?")
NOTES = {
    "text": {"text": "We take SQS for the label jobs, with the Initech discount"},
    "why": {"text": "We take SQS for the label jobs", "why": "SQS for label jobs has the Initech discount"},
    "rejected": {"text": "We take SQS for the label jobs", "rejected": "label jobs without Initech"},
}


async def noted(office, evidence=(), **note):
    """The thread, and the model's note on its third message."""
    office.model.reading = json.dumps({"found": [{"kind": "decision", "from": [3, *evidence], **note}]})
    thread = await office.discuss(office.ops, *TALK)
    posted = await office.chat.rest()
    assert "Initech" in posted.text
    return thread, posted


@pytest.mark.parametrize("change", ["delete", "edit", "erase me"])
@pytest.mark.parametrize("part", NOTES)
async def test_a_models_note_goes_with_a_message_that_gave_it_words_uncited(office, part, change, database_url):
    thread, _ = await noted(office, **NOTES[part])
    if change == "erase me":
        await office.erase_all_of(office.cy)
    else:
        await (office.chat.delete(thread[1]) if change == "delete" else office.chat.edit(thread[1], "never mind"))
    assert await tables_holding(database_url, "Initech") == []


async def test_a_correction_of_a_models_note_goes_with_the_message_whose_words_it_kept(office, database_url):
    thread, note = await noted(office, **NOTES["text"], evidence=[2])
    form = (await office.chat.click(office.bo, note.post, "Edit")).post
    await office.chat.click(office.bo, form, "Save", form=form.form.replace("SQS", "SQS FIFO"))
    await office.chat.delete(thread[1])
    assert await tables_holding(database_url, "Initech") == []


@pytest.mark.parametrize("cited", [[2], [1, 2, 4]])
async def test_a_models_note_outlives_the_messages_that_gave_it_no_words(office, cited):
    thread, note = await noted(office, **NOTES["text"], evidence=cited)
    await office.chat.delete(thread[3])
    await office.chat.edit(thread[0], "good evening, all")
    assert list(await decisions(office)) == [note.item]


async def readings(office, item):
    """What each way of reading shows of the item, or of a list that has it."""
    chat, api, browser = office.chat, office.api, await office.browser(office.bo)

    def caveats(listed):
        (own,) = [one for one in listed if one["id"] == item]
        return " ".join(own.get("caveats", ()))

    async def command(line):
        return (await chat.command(office.bo, office.ops, line)).text

    office.model.script.append(f"It is on record. [#{item}]")
    shown = {
        "answer": (await chat.ask(office.bo, office.dev, "when is sprint retro?")).text,
        "prompt": office.model.prompts[-1],
        "/recall words": await command("/recall sprint retro"),
        "/recall kind": await command("/recall kind:decision"),
        "/recall from": await command("/recall from:@ana"),
        "history": await command(f"/teamlore history {item}"),
        "api item": caveats([await office.item(item)]),
        "api search": caveats(await office.results("sprint retro")),
        "api latest": caveats(await office.results()),
        "api boot": caveats((await api.get("/boot"))["items"]),
        "api boot of its topic": caveats((await api.get("/boot", feature_name="ops"))["items"]),
        "mcp get": caveats([(await office.mcp.get(item)).model_dump()]),
        "mcp search": caveats((await office.mcp.search("", kind="decision")).model_dump()["results"]),
        "mcp boot": await office.mcp.boot(),
    }
    for path in ("/", "/search", "/search?q=retro", "/decisions", "/decisions.md", f"/items/{item}"):
        shown[f"web {path}"] = html.unescape(await browser.text(path)).replace("\\#", "#")
    return shown


async def test_every_way_of_reading_shows_a_doubt_until_it_is_settled(office, script):
    script.relation = "replaces"
    old = await office.chat.say(office.ana, office.ops, f"remember decision: {OLD}")
    new = await office.chat.say(office.cy, office.dev, f"remember decision: {NEW}")
    shown = await readings(office, old.item)
    assert [way for way, text in shown.items() if f"#{new.item}" not in text.partition("Possibly outdated")[2]] == []
    (caveat,) = (await office.item(old.item))["caveats"]
    assert [way for way, text in shown.items() if caveat not in text] == []
    assert (await office.item(new.item))["caveats"] == []

    await office.chat.click(office.cy, new.posts[1], "Both true")

    assert [way for way, text in (await readings(office, old.item)).items() if "Possibly outdated" in text] == []


@pytest.mark.parametrize("newer", ["private", "forgotten"])
async def test_no_way_of_reading_shows_a_doubt_from_an_item_that_the_reader_cannot_find(office, script, newer):
    script.relation = "replaces"
    channel = office.board if newer == "private" else office.dev
    old = await office.chat.say(office.ana, office.ops, f"remember decision: {OLD}")
    new = await office.chat.say(office.cy, channel, f"remember decision: {NEW}")
    assert "Replace" in new.posts[1].labels
    if newer == "forgotten":
        await office.do(office.cy, channel, "forget", new.item)
    assert [way for way, text in (await readings(office, old.item)).items() if "Possibly outdated" in text] == []


async def test_every_way_of_searching_says_that_a_task_is_done(office):
    said = await office.chat.say(office.ana, office.ops, "remember task: renew the certificate")
    await office.do(office.ana, office.ops, "done", said.item)
    (caveat,) = (await office.item(said.item))["caveats"]
    shown = await office.searches("certificate")
    shown["recall"] = (await office.chat.command(office.bo, office.dev, "/recall certificate")).text
    assert {way for way, text in shown.items() if caveat in text} == WAYS
